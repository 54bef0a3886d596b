//! Dates and clock times, in the spellings that people use.
//!
//! A time is a number of microseconds from 1970, which an `f64` holds exactly for 285 years either
//! way, and whole seconds far beyond that.

use std::ops::Range;

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub(crate) const SECOND: f64 = 1e6;
pub(crate) const HOUR: f64 = 3600.0 * SECOND;
pub(crate) const DAY: f64 = 24.0 * HOUR;
pub(crate) const WEEK: f64 = 7.0 * DAY;
/// The mean month of the Gregorian calendar.
pub(crate) const MONTH: f64 = 30.436_875 * DAY;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The years of a spelling that could as well be something else.
const YEARS: Range<i16> = 1600..2200;

/// A row's time if the day comes before the month, and if it comes after. Only dates such as
/// `01/02/2024` make the two differ.
pub(crate) type Readings = [f64; 2];

/// Both readings of a row that has no time.
pub(crate) const UNDATED: f64 = f64::NAN;
/// The reading that would make `31/01/2024` a date in month 31.
pub(crate) const IMPOSSIBLE: f64 = f64::INFINITY;

/// What times are measured on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    /// Dates with a zone, so they are instants.
    Universal,
    /// Dates on a wall clock, which daylight saving may set back and forward.
    Local,
    /// The time of day alone.
    Clock,
    /// Plain numbers, in a unit of their own.
    Number,
}

/// A column of times, as far as putting rows in order needs to know it.
#[derive(Clone)]
pub(crate) struct Timebase {
    /// What messages call the column.
    pub name: String,
    pub scale: Scale,
    /// Whether years have two digits, so that `24/01/02` may also start with its year.
    pub has_short_years: bool,
}

/// What a cell says of time.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub readings: Readings,
    pub scale: Scale,
    pub has_short_year: bool,
}

/// The spellings that are no date and clock time [`in_fields`]: those of file names, cameras, SAS
/// and statistical offices.
const PATTERNS: [&str; 17] = [
    "%Y%m%d %H%M%S",
    "%Y%m%d_%H%M%S",
    "%Y%m%d-%H%M%S",
    "%Y-%m-%d %H-%M-%S",
    "%Y-%m-%d_%H-%M-%S",
    "%Y-%m-%dT%H-%M-%S",
    "%Y:%m:%d %H:%M:%S",
    "%d.%m.%Y %H.%M",
    "%d.%m.%Y %H.%M.%S",
    "%d%b%Y",
    "%d%b%Y:%H:%M:%S",
    "%d%b%Y %H:%M:%S",
    "%G-W%V-%u",
    "%G-W%V",
    "%YM%m",
    "%Y-M%m",
    "%b-%y",
];

/// Reads a date, a clock time, or both.
#[inline]
pub(crate) fn parse(cell: &str) -> Option<Moment> {
    let other = || in_fields(cell).or_else(|| by_pattern(cell)).or_else(|| quarter(cell));
    iso(cell).or_else(|| run_together(cell)).or_else(other)
}

/// The time in `cell` if it is spelt as most large tables have it: `2024-01-31`, perhaps with
/// `10:00:00`, a fraction and a `Z`. This gives what [`parse`] does, several times sooner.
#[inline]
pub(crate) fn parse_usual(cell: &[u8]) -> Option<f64> {
    let number = |digits: &[u8]| {
        let add = |sum: i32, digit: &u8| {
            digit.is_ascii_digit().then(|| 10 * sum + i32::from(digit - b'0'))
        };
        digits.iter().try_fold(0, add)
    };
    let pair = |tens, ones| number(&[tens, ones]).map(|pair| pair as i8);
    let (&[year @ .., b'-', m, n, b'-', d, e], clock) = cell.split_first_chunk::<10>()? else {
        return None;
    };
    let date = Date::new(number(&year)? as i16, pair(m, n)?, pair(d, e)?).ok()?;
    let midnight = length(date.duration_since(EPOCH.date()));
    let [b'T' | b' ', h, i, b':', m, n, b':', s, t, ref rest @ ..] = *clock else {
        return clock.is_empty().then_some(midnight);
    };
    let time = Time::new(pair(h, i)?, pair(m, n)?, pair(s, t)?, 0).ok()?;
    let micros = match rest.strip_suffix(b"Z").unwrap_or(rest) {
        [] => 0,
        [b'.', digits @ ..] if (1..=6).contains(&digits.len()) => {
            number(digits)? * 10_i32.pow(6 - digits.len() as u32)
        }
        _ => return None,
    };
    Some(midnight + (length(time.duration_since(Time::midnight())) + f64::from(micros)))
}

/// A date, a clock time or both, whose numbers and names stand between marks.
fn in_fields(cell: &str) -> Option<Moment> {
    // JavaScript ends with the name of the zone.
    let (date, clock) = split(cell.split_once(" (").map_or(cell, |(time, _)| time));
    let (time, offset, year) = if clock.is_empty() { (0.0, None, "") } else { time_of_day(clock)? };
    if date.is_empty() {
        let moment = Moment { readings: [time; 2], scale: Scale::Clock, has_short_year: false };
        return (!clock.is_empty()).then_some(moment);
    }
    let (dates, has_short_year) = dates(date, year)?;
    let readings =
        dates.map(|date| date.map_or(IMPOSSIBLE, |date| micros(date.into(), offset) + time));
    let scale = if offset.is_some() { Scale::Universal } else { Scale::Local };
    dates.iter().any(Option::is_some).then_some(Moment { readings, scale, has_short_year })
}

/// The date and clock time of `time`, if it lies within the years -9999 to 9999.
pub(crate) fn civil(time: f64) -> Option<DateTime> {
    let stamp = Timestamp::from_microsecond(time.round() as i64).ok().filter(|_| time.is_finite());
    stamp.map(|stamp| Offset::UTC.to_datetime(stamp))
}

pub(crate) fn micros(time: DateTime, offset: Option<Offset>) -> f64 {
    let since = time.duration_since(EPOCH);
    length(since) - offset.map_or(0.0, |offset| f64::from(offset.seconds()) * SECOND)
}

#[inline]
fn length(duration: SignedDuration) -> f64 {
    duration.as_secs() as f64 * SECOND + f64::from(duration.subsec_micros())
}

fn moment(time: DateTime, offset: Option<Offset>) -> Moment {
    let scale = if offset.is_some() { Scale::Universal } else { Scale::Local };
    Moment { readings: [micros(time, offset); 2], scale, has_short_year: false }
}

/// ISO 8601 and RFC 3339.
fn iso(cell: &str) -> Option<Moment> {
    let ([_, _, _, _, b'-', ..] | [_, _, _, _, _, _, _, _, b'T', ..]) = cell.as_bytes() else {
        return None;
    };
    let pieces = Pieces::parse(cell).ok()?;
    let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(moment(time, pieces.to_numeric_offset()))
}

/// `20240131`, perhaps with hours, minutes and seconds after it.
fn run_together(cell: &str) -> Option<Moment> {
    let is_digits =
        matches!(cell.len(), 8 | 10 | 12 | 14) && cell.bytes().all(|byte| byte.is_ascii_digit());
    let format = is_digits.then(|| &"%Y%m%d%H%M%S"[..cell.len() - 2])?;
    let time = DateTime::strptime(format, cell).ok()?;
    YEARS.contains(&time.year()).then(|| moment(time, None))
}

/// A week or a month stands for its first day.
fn by_pattern(cell: &str) -> Option<Moment> {
    if !cell.ends_with(|last: char| last.is_ascii_digit()) {
        return None;
    }
    PATTERNS.into_iter().find_map(|pattern| {
        let mut fields = strtime::parse(pattern, cell).ok()?;
        match fields.iso_week() {
            Some(_) => fields.set_weekday(fields.weekday().or(Some(Weekday::Monday))),
            None => fields.set_day(fields.day().or(Some(1))).ok()?,
        }
        let time = fields.to_datetime().ok().filter(|time| YEARS.contains(&time.year()))?;
        Some(Moment { has_short_year: pattern.ends_with("%y"), ..moment(time, None) })
    })
}

/// `2024Q1`, `2024-Q1` or `Q1 2024`.
fn quarter(cell: &str) -> Option<Moment> {
    let (before, after) = cell.split_once('Q')?;
    let (number, year) =
        if before.is_empty() { after.split_at_checked(1)? } else { (after, before) };
    let year =
        year.trim_matches([' ', '-', '/']).parse().ok().filter(|year| YEARS.contains(year))?;
    let number: i8 = number.parse().ok().filter(|number| (1..=4).contains(number))?;
    Some(moment(Date::new(year, 3 * number - 2, 1).ok()?.into(), None))
}

/// The date and the clock time of `cell`. Either may be empty.
fn split(cell: &str) -> (&str, &str) {
    let Some(colon) = cell.find(':') else { return (cell, "") };
    let hour = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    // A web server's log has a colon after the year as well.
    let start = if colon - hour == 4 { colon + 1 } else { hour };
    let date = cell[..start].trim_start_matches('[').trim_end_matches([' ', 'T', ',', '_', ':']);
    (date.trim_end_matches(" at"), cell[start..].trim_end_matches(']'))
}

/// The time of day in `clock`, its zone, and the year that C's `ctime` puts after them.
fn time_of_day(clock: &str) -> Option<(f64, Option<Offset>, &str)> {
    let end = clock.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(clock.len());
    let (digits, rest) = clock.split_at(end);
    let format = if digits.len() > 5 { "%H:%M:%S%.f" } else { "%H:%M" };
    let mut time = match digits {
        "24:00" | "24:00:00" => DAY,
        _ if digits.contains(',') => {
            return time_of_day(&clock.replace(',', "."))
                .map(|(time, offset, _)| (time, offset, ""));
        }
        _ => length(Time::strptime(format, digits).ok()?.duration_since(Time::midnight())),
    };
    let (mut offset, mut year) = (None, "");
    for word in rest.split_whitespace() {
        let shift = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
        match word {
            "AM" | "am" => time %= 12.0 * HOUR,
            "PM" | "pm" => time = time % (12.0 * HOUR) + 12.0 * HOUR,
            "Z" | "UTC" | "GMT" => offset = offset.or(Some(Offset::UTC)),
            // A name such as CEST says no more than the wall clock does.
            _ if shift.is_empty() => {}
            _ if word.len() == 4 && word.starts_with(['1', '2']) => year = word,
            _ => {
                let format = if shift.len() == 5 { "%z" } else { "%:::z" };
                offset = Some(strtime::parse(format, shift).ok()?.offset()?);
            }
        }
    }
    Some((time, offset, year))
}

/// The two readings of a date, and whether its year has two digits. `year` is one that stood apart.
fn dates(date: &str, year: &str) -> Option<([Option<Date>; 2], bool)> {
    let is_weekday =
        |field: &&str| field.starts_with(char::is_alphabetic) && named(field, "%a", "%A").is_some();
    let is_latin = |c: char| c.is_ascii_alphanumeric() || matches!(c, 'à'..='ü');
    let fields = date.split(|c| !is_latin(c)).chain([year]);
    let mut fields = fields.filter(|field| !matches!(*field, "" | "de")).skip_while(is_weekday);
    let fields =
        [fields.next()?, fields.next()?, fields.next().unwrap_or(""), fields.next().unwrap_or("")];
    let is_name = |field: &str| field.starts_with(char::is_alphabetic);
    // A number with a point, such as `2024.01`, is no date.
    let has_points = date.contains('.');
    let has_two_marks = || ['/', '.', '-', '_'].iter().any(|&mark| date.matches(mark).count() >= 2);
    let (year, month, day, may_swap) = match fields {
        [year, month, "", _]
            if year.len() == 4 && month.len() > 1 && !has_points && !is_name(year) =>
        {
            (year, month, "1", false)
        }
        [month, year, "", _] if year.len() == 4 && !has_points => (year, month, "1", false),
        [year, month, day, ""] if year.len() == 4 && !is_name(year) => (year, month, day, false),
        [month, day, year, ""] if is_name(month) => (year, month, day, false),
        [day, month, year, ""] if is_name(month) => (year, month, day, false),
        // Nobody puts the month first between points.
        [day, month, year, ""] if has_two_marks() => (year, month, day, !has_points),
        _ => return None,
    };
    let full_year = match year.len() {
        2 => strtime::parse("%y", year).ok()?.year()?,
        4 => year.parse().ok().filter(|year| (1000..3000).contains(year))?,
        _ => return None,
    };
    let date = |month: &str, day: &str| {
        let month = match month.parse().ok().or_else(|| named(month, "%b", "%B")?.month()) {
            Some(number) => number,
            // Without a day before it, another word may well start like a month.
            None => foreign_month(month).filter(|_| month == fields[1] && day == fields[0])?,
        };
        Date::new(
            full_year,
            month,
            day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?,
        )
        .ok()
    };
    let first = date(month, day);
    Some((
        [first, if may_swap { date(day, month) } else { first }],
        year.len() == 2 && !is_name(month),
    ))
}

/// The month in German, Dutch, French, Spanish, Portuguese or Italian, by how `name` starts.
fn foreign_month(name: &str) -> Option<i8> {
    const STARTS: [&str; 12] = [
        "jan jän ene gen",
        "feb fév fev",
        "mar mär mrz maa mrt",
        "apr avr abr",
        "mai may mei mag",
        "jun juin giu",
        "jul juil lug",
        "aug aoû ago",
        "sep set",
        "oct okt out ott",
        "nov",
        "dec dez déc dic",
    ];
    let name = name.to_lowercase();
    (1..)
        .zip(STARTS)
        .find(|(_, all)| all.split(' ').any(|start| name.starts_with(start)))
        .map(|(month, _)| month)
}

/// `name` as an English month or weekday, in its short or its long form.
pub(crate) fn named(name: &str, short: &str, long: &str) -> Option<strtime::BrokenDownTime> {
    let name = if name.eq_ignore_ascii_case("sept") { &name[..3] } else { name };
    strtime::parse(if name.len() == 3 { short } else { long }, name).ok()
}
