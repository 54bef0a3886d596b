//! Finds the column that orders a table's rows, and reads its cells.
//!
//! A column has times if nearly all its cells are dates or clock times. Numbers are times only if
//! the user says so, or if the column's name does and they are dates as a computer or a spreadsheet
//! counts them.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};

use super::cells::Cells;
use super::date_parts::DateParts;
use super::top::{Top, is_missing};
use crate::dates::{self, DAY, Readings, SECOND, Scale, Timebase, UNDATED};
use crate::error::quoted;
use crate::formats::tokens::clean;
use crate::reading::Reading;
use crate::value::CONVINCING_TOKENS;
use crate::{Error, Result};

/// Dates as numbers: the least and the greatest that are likely, their unit, and that of 1970.
const COUNTS: [(f64, f64, f64, f64); 5] = [
    // A spreadsheet's days, from 1927 to 2119.
    (1e4, 8e4, DAY, 25_569.0),
    // Unix time, from 1985 to 2096.
    (5e8, 4e9, SECOND, 0.0),
    (5e11, 4e12, SECOND / 1e3, 0.0),
    (5e14, 4e15, SECOND / 1e6, 0.0),
    (5e17, 4e18, SECOND / 1e9, 0.0),
];

/// What a column of plain numbers is called if they may be times.
const TIME_NAMES: [&str; 7] = ["t", "time", "timestamp", "date", "day", "week", "year"];

#[derive(Clone)]
enum Spelling {
    Text,
    Parts(DateParts),
    /// Dates that are counted in this unit, given the count of 1970.
    Count {
        unit: f64,
        epoch: f64,
    },
    Number,
}

/// How the time of a row is read.
#[derive(Clone)]
pub(super) struct TimeColumn {
    pub column: usize,
    /// The column that has the clock times of its dates.
    clock: Option<usize>,
    pub base: Timebase,
    spelling: Spelling,
}

/// The column of times, given the columns that are `read` and the `group`.
pub(super) fn choose(
    top: &Top,
    read: &[usize],
    group: Option<usize>,
    reading: &Reading,
) -> Result<Option<TimeColumn>> {
    let options = reading.options;
    if let Some(name) = options.time_column() {
        let column = top.find(name)?;
        let found = TimeColumn::recognise(top, column)
            .or_else(|| TimeColumn::of_parts(top, read).filter(|time| time.column == column))
            .unwrap_or_else(|| TimeColumn::of_numbers(top, column));
        return Ok(Some(found.with_clock(top)));
    } else if options.time.is_some() {
        return Ok(None);
    }
    let free = || (0..top.width).filter(|column| !read.contains(column) && Some(*column) != group);
    let found = free().filter_map(|column| TimeColumn::recognise(top, column));
    let (clocks, dated): (Vec<_>, Vec<_>) = found.partition(|time| time.base.scale == Scale::Clock);
    let mut dated: Vec<_> = dated.into_iter().map(|time| time.with_clock(top)).collect();
    if dated.iter().all(|time| time.trend(top, group) == (0, 0)) {
        dated = TimeColumn::of_parts(top, read).map_or(dated, |time| vec![time]);
    }
    // A date that never changes within a group, such as a date of birth, orders nothing.
    let changing: Vec<_> = dated.iter().filter(|time| time.trend(top, group) != (0, 0)).collect();
    let refuse = |cause: String| {
        Err(Error::content(format!(
            "{cause}; name the column that orders the rows with `time`, or give `time=none` to keep them as they are"
        )))
    };
    match changing[..] {
        [only] => return Ok(Some(only.clone())),
        [first, second, ..] => {
            let (a, b) = (quoted(&first.base.name), quoted(&second.base.name));
            return match changing.iter().find(|time| time.trend(top, group).1 == 0) {
                Some(&rising) => Ok(Some(rising.clone())),
                None => refuse(format!(
                    "{a} and {b} both have dates, and its rows are in the order of neither"
                )),
            };
        }
        [] if dated.len() == 1 => return Ok(dated.into_iter().next()),
        [] => {}
    }
    let named =
        free().filter(|&column| TIME_NAMES.contains(&top.name(column).to_lowercase().as_str()));
    let mut counters = named.map(|column| TimeColumn::of_numbers(top, column));
    if let Some(falling) =
        counters.find(|time| matches!(time.trend(top, group), (0, CONVINCING_TOKENS..)))
    {
        let name = quoted(&falling.base.name);
        return refuse(format!("the numbers of {name} only fall, so its rows may be newest first"));
    }
    if let Some(column) = free().find(|&column| has_unread_dates(top, column)) {
        let (name, first) = (quoted(top.name(column)), quoted(top.data[0].cell(column)));
        reading.notice(&format!(
            "cannot read the dates of {name}, such as {first}, so the rows are taken to be oldest first with none absent; if they are not, spell dates as 2024-01-31"
        ));
    }
    Ok(clocks.into_iter().next())
}

/// What the name of a column says of its cells.
#[derive(Clone, Copy, PartialEq)]
enum Named {
    Dates,
    /// Dates or durations.
    Times,
    Other,
}

impl Named {
    fn new(top: &Top, column: usize) -> Self {
        let name = top.name(column).to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let last_word = name.rsplit([' ', '_', '.']).next().unwrap_or_default();
        if says(&["date", "datum", "fecha", "stamp"]) {
            Self::Dates
        } else if says(&["time", "day", "unix", "created"])
            || ["at", "ts", "utc"].contains(&last_word)
        {
            Self::Times
        } else {
            Self::Other
        }
    }
}

/// Whether `column` is named for dates, and has varied cells with digits that are neither those nor
/// numbers.
fn has_unread_dates(top: &Top, column: usize) -> bool {
    let is_spelt =
        |cell: &&str| cell.contains(|c: char| c.is_ascii_digit()) && number(cell).is_none();
    Named::new(top, column) == Named::Dates
        && !has_times(top, column)
        && top.cells(column).filter(is_spelt).collect::<HashSet<_>>().len() >= CONVINCING_TOKENS
}

/// Whether `column` has dates or clock times.
pub(super) fn has_times(top: &Top, column: usize) -> bool {
    TimeColumn::recognise(top, column).is_some()
}

fn number(cell: &str) -> Option<f64> {
    cell.parse()
        .or_else(|_| cell.replacen(',', ".", 1).parse())
        .ok()
        .filter(|number: &f64| number.is_finite())
}

impl TimeColumn {
    fn of_numbers(top: &Top, column: usize) -> Self {
        let base =
            Timebase { name: top.label(column), scale: Scale::Number, has_short_years: false };
        Self { column, clock: None, base, spelling: Spelling::Number }
    }

    fn of_parts(top: &Top, read: &[usize]) -> Option<Self> {
        let parts = DateParts::find(top, read)?;
        let name = parts.columns().map(|column| top.name(column)).collect::<Vec<_>>().join("-");
        let base = Timebase { name, scale: Scale::Local, has_short_years: false };
        Some(Self { column: parts.year, clock: None, base, spelling: Spelling::Parts(parts) })
    }

    /// All the columns that it reads, starting with its own.
    pub fn columns(&self) -> Vec<usize> {
        match &self.spelling {
            Spelling::Parts(parts) => parts.columns().collect(),
            _ => [self.column].into_iter().chain(self.clock).collect(),
        }
    }

    fn recognise(top: &Top, column: usize) -> Option<Self> {
        let (mut time, named) = (Self::of_numbers(top, column), Named::new(top, column));
        let cells: Vec<&str> = top.cells(column).filter(|cell| !is_missing(cell)).collect();
        let moments: Vec<_> = cells.iter().filter_map(|cell| dates::parse(cell)).collect();
        let numbers: Option<Vec<f64>> = cells.iter().map(|cell| number(cell)).collect();
        // 20240131 may be any number and 1.2.10 a version, unless there are many and all are dates.
        let is_short = |cell: &&str| cell.len() < 8 && cell.matches(['.', '-']).count() == 2;
        let is_plain = numbers.is_none() && !cells.iter().any(is_short);
        let is_varied = moments.len() == cells.len()
            && cells.iter().collect::<HashSet<_>>().len() >= CONVINCING_TOKENS;
        if 10 * moments.len() > 9 * cells.len() && (is_plain || named != Named::Other || is_varied)
        {
            time.base.scale = moments[moments.len() / 2].scale;
            time.base.has_short_years = moments.iter().any(|moment| moment.has_short_year);
            return Some(Self { spelling: Spelling::Text, ..time });
        }
        let numbers = numbers?.into_iter();
        let (least, most) = (numbers.clone().reduce(f64::min)?, numbers.reduce(f64::max)?);
        let (.., unit, epoch) =
            COUNTS.into_iter().find(|&(low, high, ..)| low <= least && most < high)?;
        time.base.scale = if unit == DAY { Scale::Local } else { Scale::Universal };
        // A "time" may be a duration, but durations vary far more than dates do.
        (named == Named::Dates || named == Named::Times && most < 1.1 * least)
            .then_some(Self { spelling: Spelling::Count { unit, epoch }, ..time })
    }

    /// The same dates with the clock times that stand next to them, if they have none of their own.
    fn with_clock(mut self, top: &Top) -> Self {
        let is_clock = |&column: &usize| {
            let name = top.name(column).to_lowercase();
            let is_named = name.is_empty()
                || ["time", "hour", "clock", "zeit", "heure", "hora"]
                    .iter()
                    .any(|word| name.contains(word));
            is_named
                && Self::recognise(top, column).is_some_and(|time| time.base.scale == Scale::Clock)
        };
        if self.base.scale == Scale::Local
            && self.columns().len() == 1
            && !top.cells(self.column).any(|cell| cell.contains(':'))
        {
            self.clock =
                [self.column + 1, self.column.saturating_sub(1)].into_iter().find(is_clock);
        }
        self
    }

    /// How often the time rises, and how often it falls, from a row to the next of its group.
    fn trend(&self, top: &Top, group: Option<usize>) -> (usize, usize) {
        let trend = |which: usize| {
            let (mut last, mut rises, mut falls) = (HashMap::default(), 0, 0);
            for row in &top.data {
                let Ok(readings) = self.read(|column| row.cell(column)) else {
                    continue;
                };
                let before = last.insert(group.map(|group| row.cell(group)), readings[which]);
                match before.and_then(|before: f64| readings[which].partial_cmp(&before)) {
                    Some(Ordering::Greater) => rises += 1,
                    Some(Ordering::Less) => falls += 1,
                    _ => {}
                }
            }
            (rises, falls)
        };
        let (day_first, month_first) = (trend(0), trend(1));
        if month_first.1 < day_first.1 { month_first } else { day_first }
    }

    /// The time of a row of text.
    #[inline]
    pub fn read_row(&self, cells: Cells) -> std::result::Result<Readings, String> {
        let cell = cells.get(self.column);
        if matches!(
            (&self.spelling, self.base.scale),
            (Spelling::Text, Scale::Local | Scale::Universal)
        ) && self.clock.is_none()
            && let Some(time) = dates::parse_usual(cell)
        {
            return Ok([time; 2]);
        }
        clean(cell)?;
        self.read(|column| clean(cells.get(column)).unwrap_or("\u{fffd}"))
    }

    /// The time of a row, given its cell in each column.
    pub fn read<S: AsRef<str>>(
        &self,
        cells: impl Fn(usize) -> S,
    ) -> std::result::Result<Readings, String> {
        let own = cells(self.column);
        let cell = own.as_ref();
        let readings = match self.spelling {
            Spelling::Parts(ref parts) => parts.read(&cells).map(|time| [time; 2]),
            Spelling::Text => {
                let is_alike = |scale| (scale == Scale::Clock) == (self.base.scale == Scale::Clock);
                dates::parse(cell)
                    .filter(|moment| is_alike(moment.scale))
                    .map(|moment| moment.readings)
            }
            // A spreadsheet's fraction of a day is good to a millisecond.
            Spelling::Count { unit: DAY, epoch } => {
                number(cell).map(|days| [((days - epoch) * DAY / 1e3).round() * 1e3; 2])
            }
            Spelling::Count { unit, .. } => number(cell).map(|count| [(count * unit).round(); 2]),
            Spelling::Number => number(cell).map(|number| [number; 2]),
        };
        let of_day = match self.clock {
            Some(clock) => dates::parse(cells(clock).as_ref())
                .filter(|moment| moment.scale == Scale::Clock)
                .map(|moment| moment.readings[0]),
            None => Some(0.0),
        };
        if let Some((readings, of_day)) = readings.zip(of_day) {
            return Ok(readings.map(|time| time + of_day));
        }
        let faulty: Vec<String> =
            self.columns().into_iter().map(|column| cells(column).as_ref().into()).collect();
        // What looked like clock times may be durations, which go past 24 hours.
        if faulty.iter().any(|cell| is_missing(cell)) || self.base.scale == Scale::Clock {
            return Ok([UNDATED; 2]);
        }
        Err(format!(
            "{} is no time, but {} orders the rows; correct it, or give `time=none` to keep the rows as they are",
            quoted(&faulty.join(" ")),
            quoted(&self.base.name)
        ))
    }
}
