//! Puts the rows of each record in the order of their times.
//!
//! Rising rows stay, falling rows are reversed whole, so that rows of one time keep their sense,
//! and shuffled rows are sorted if their times are nearly all distinct. Anything else is refused.

use std::ops::Range;

use super::rewrite::rewrite;
use super::steps::{Gap, Steps};
use crate::dates::{self, DAY, HOUR, IMPOSSIBLE, Readings, SECOND, Scale, Timebase};
use crate::error::quoted;
use crate::reading::Reading;
use crate::spool::Spool;
use crate::timing::{RowOrder, Timing};
use crate::{Error, Result};

/// Shuffled rows are sorted if at most one in this many has the time of another.
const ROWS_PER_TIE: usize = 20;

/// The memory that sorting takes for a row: its number, and at worst a stretch of its own.
const SORTING_BYTES: u64 = 8 + size_of::<Stretch>() as u64;

/// Neighbouring rows that stay neighbours.
#[derive(PartialEq)]
struct Stretch {
    starts_record: bool,
    /// The absent steps before it.
    absent: u64,
    /// Its first and its last row, in the new order.
    first: u64,
    last: u64,
}

/// Where all rows go.
pub(crate) struct Arrangement {
    stretches: Vec<Stretch>,
    pub timing: Timing,
}

impl Arrangement {
    /// The arrangement of `records`, given the time of each row.
    pub fn new(
        times: &[Readings],
        records: &[Range<u64>],
        base: &Timebase,
        reading: &Reading,
    ) -> Result<Self> {
        let name = quoted(&base.name);
        let arrange = |which| {
            Timeline::new(times, which, records, base, reading).map(|line| line.arrange(base))
        };
        let is_possible = |which: &usize| times.iter().all(|time| time[*which] != IMPOSSIBLE);
        let given = reading.options.day_first.map(|day_first| usize::from(!day_first));
        let possible: Vec<usize> = given.map_or(vec![0, 1], |which| vec![which]);
        match possible.into_iter().filter(is_possible).collect::<Vec<_>>()[..] {
            [] => Err(Error::content(format!(
                "the dates of {name} do not all have the day on {} side of the month; correct them, or give `time=none` to keep the rows as they are",
                if given.is_some() { "the `day_first`" } else { "one" }
            ))),
            [which] => arrange(which),
            _ if times.iter().all(|[a, b]| a == b || a.is_nan()) => arrange(0),
            _ => match (arrange(0), arrange(1)) {
                (Ok(Self { stretches, timing }), Ok(other)) if stretches == other.stretches => {
                    let step = timing.step.filter(|_| timing.step == other.timing.step);
                    Ok(Self { stretches, timing: Timing { step, ..timing }.with_starts([].into()) })
                }
                (Err(error), Err(_)) => Err(error),
                _ => Err(Error::content(format!(
                    "the dates of {name} may have the day or the month first, and the result depends on it; give `day_first=yes` or `day_first=no`, or `time=none` to keep the rows as they are"
                ))),
            },
        }
    }

    /// `spool` with its rows where they belong.
    pub fn apply(&self, spool: Spool, reading: &Reading) -> Result<Spool> {
        if self.timing.rows == RowOrder::Kept && self.timing.absent == 0 {
            return Ok(spool);
        }
        rewrite(spool, reading, |_, lookup, writer| {
            for &Stretch { starts_record, absent, first, last } in &self.stretches {
                if starts_record {
                    writer.end_record();
                }
                (0..absent).try_for_each(|_| writer.push(f64::NAN))?;
                for index in 0..=first.abs_diff(last) {
                    writer.push(lookup.get(if first < last {
                        first + index
                    } else {
                        first - index
                    }))?;
                }
            }
            Ok(())
        })
    }
}

/// The order of one record's rows.
#[derive(PartialEq)]
enum Order {
    /// All have the same time.
    Level,
    Rising,
    Falling,
    /// The rows, sorted.
    Shuffled(Vec<u64>),
}

/// All rows in the order of one reading of their times.
struct Timeline<'a> {
    times: &'a [Readings],
    which: usize,
    scale: Scale,
    records: Vec<(Range<u64>, Order)>,
}

impl<'a> Timeline<'a> {
    fn new(
        times: &'a [Readings],
        which: usize,
        records: &[Range<u64>],
        base: &Timebase,
        reading: &Reading,
    ) -> Result<Self> {
        let mut line = Self { times, which, scale: base.scale, records: Vec::new() };
        let refuse = |cause: &str, cure: &str| {
            let name = quoted(&base.name);
            Err(Error::content(format!(
                "its rows are not in the order of {name}, and {cause}; {cure}, or give `time=none` to keep the rows as they are"
            )))
        };
        let (mut shuffled, mut ties) = (0, 0);
        for rows in records {
            let order = match line.order_of(rows.clone()) {
                Some(order) => order,
                None if rows.clone().any(|row| line.time(row).is_nan()) => {
                    return refuse("some have no time", "fill in their times");
                }
                None => {
                    shuffled += (rows.end - rows.start) as usize;
                    reading
                        .engine
                        .reserve("sorting the rows by time", SORTING_BYTES * shuffled as u64)?;
                    let mut sorted: Vec<u64> = rows.clone().collect();
                    sorted.sort_by(|&a, &b| line.time(a).total_cmp(&line.time(b)));
                    ties += sorted
                        .windows(2)
                        .filter(|pair| line.time(pair[0]) == line.time(pair[1]))
                        .count();
                    Order::Shuffled(sorted)
                }
            };
            line.records.push((rows.clone(), order));
        }
        let options = reading.options;
        if ROWS_PER_TIE * ties > shuffled {
            let cure = match options.group {
                None => "give `group` if they are several series",
                Some(_) => "name a finer column with `time`",
            };
            return refuse("too many share a time to be sorted", cure);
        } else if shuffled > 0 && base.has_short_years && options.day_first.is_none() {
            return refuse(
                "a year of two digits may stand first or last",
                "give `day_first` if it is last",
            );
        } else if shuffled > 0 && reading.is_cut_off {
            return refuse("the first of them are no stretch of time", "leave out `limit`");
        }
        // In a table that is newest first, so are the rows of a record that share one time.
        let has = |wanted| line.records.iter().any(|(_, order)| *order == wanted);
        if has(Order::Falling) && !has(Order::Rising) && shuffled == 0 {
            let is_dated = |rows: &Range<u64>| !times[rows.start as usize][which].is_nan();
            line.records
                .iter_mut()
                .filter(|(rows, _)| is_dated(rows))
                .for_each(|record| record.1 = Order::Falling);
        }
        Ok(line)
    }

    fn time(&self, row: u64) -> f64 {
        self.times[row as usize][self.which]
    }

    /// The order of `rows`, unless they are shuffled.
    fn order_of(&self, rows: Range<u64>) -> Option<Order> {
        let times = rows.map(|row| self.time(row)).filter(|time| !time.is_nan());
        match (times.clone().is_sorted(), times.clone().rev().is_sorted()) {
            _ if self.scale == Scale::Clock => Some(Order::Rising),
            (true, true) => Some(Order::Level),
            (true, _) => Some(Order::Rising),
            (_, true) => Some(Order::Falling),
            _ if self.scale != Scale::Local => None,
            _ if rises_but_for_autumn(times.clone()) => Some(Order::Rising),
            _ => rises_but_for_autumn(times.rev()).then_some(Order::Falling),
        }
    }

    /// Calls `visit` with each row in order, whether it starts a record, and its distance from the
    /// last row of that record that has a time.
    fn walk(&self, mut visit: impl FnMut(u64, bool, Option<Gap>)) {
        for (rows, order) in &self.records {
            let (mut from, mut undated) = (f64::NAN, 0);
            for index in 0..rows.end - rows.start {
                let row = match order {
                    Order::Level | Order::Rising => rows.start + index,
                    Order::Falling => rows.end - 1 - index,
                    Order::Shuffled(sorted) => sorted[index as usize],
                };
                let time = self.time(row);
                let mut length = time - from;
                if self.scale == Scale::Clock && length < 0.0 {
                    length += DAY;
                }
                visit(row, index == 0, (!length.is_nan()).then_some(Gap { from, length, undated }));
                (from, undated) = if time.is_nan() { (from, undated + 1) } else { (time, 0) };
            }
        }
    }

    fn arrange(self, base: &Timebase) -> Arrangement {
        let steps = Steps::find(self.scale, |visit| {
            self.walk(|_, _, gap| gap.into_iter().for_each(&mut *visit))
        });
        let follows_dates = matches!(self.scale, Scale::Local | Scale::Universal)
            && steps.as_ref().is_some_and(|steps| !steps.has_calendar());
        let (mut stretches, mut starts) = (Vec::<Stretch>::new(), Vec::new());
        let (mut rows, mut all_absent) = (0, 0);
        self.walk(|row, starts_record, gap| {
            let absent = steps.as_ref().zip(gap).map_or(0, |(steps, gap)| steps.absent(gap));
            if starts_record && follows_dates {
                starts.push((
                    rows + all_absent,
                    Some(self.time(row) / SECOND).filter(|time| !time.is_nan()),
                ));
            }
            (rows, all_absent) = (rows + 1, all_absent + absent);
            match stretches.last_mut() {
                // No row comes twice, so a neighbour of the last one goes on in the same direction.
                Some(open) if !starts_record && absent == 0 && row.abs_diff(open.last) == 1 => {
                    open.last = row
                }
                _ => stretches.push(Stretch { starts_record, absent, first: row, last: row }),
            }
        });
        let done = self.records.iter().map(|(_, order)| match order {
            Order::Level | Order::Rising => RowOrder::Kept,
            Order::Falling => RowOrder::Reversed,
            Order::Shuffled(_) => RowOrder::Sorted,
        });
        let unit = if self.scale == Scale::Number { 1.0 } else { SECOND };
        let timing = Timing {
            column: base.name.clone(),
            rows: done.max().unwrap_or(RowOrder::Kept),
            start: None,
            step: steps.as_ref().map(|steps| steps.step / unit),
            absent: all_absent,
            calendar: steps.is_some_and(|steps| steps.has_calendar()),
            scale: self.scale,
            starts: [].into(),
        };
        Arrangement { stretches, timing: timing.with_starts(starts.into()) }
    }
}

/// Whether `times` rise except where a wall clock is set back: by up to an hour, once in a night
/// of the months in which either hemisphere has its autumn.
fn rises_but_for_autumn(times: impl Iterator<Item = f64>) -> bool {
    let (mut before, mut set_back) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    for time in times {
        if time < before {
            let is_autumn_night = dates::civil(time).is_some_and(|time| {
                matches!((time.month(), time.hour()), (2..=4 | 9..=11, 0..=3 | 23))
            });
            if !is_autumn_night || before - time > HOUR || time - set_back < DAY {
                return false;
            }
            set_back = time;
        }
        before = time;
    }
    true
}
