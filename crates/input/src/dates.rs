//! Dates and clock times, in the spellings that people use.
//!
//! A time is a number of microseconds from 1970, which an `f64` holds exactly for 285 years either
//! way, and whole seconds far beyond that.

use jiff::civil::{Date, DateTime, Time};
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

/// Reads a date, a clock time, or both.
pub(crate) fn parse(cell: &str) -> Option<Moment> {
    if let Some(moment) = iso(cell).or_else(|| run_together(cell)) {
        return Some(moment);
    }
    let (date, clock) = split(cell);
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

fn micros(time: DateTime, offset: Option<Offset>) -> f64 {
    let since = time.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
    length(since) - offset.map_or(0.0, |offset| f64::from(offset.seconds()) * SECOND)
}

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
    (1600..2200).contains(&time.year()).then(|| moment(time, None))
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
    let fields = date.split(|c: char| !c.is_ascii_alphanumeric()).chain([year]);
    let mut fields = fields.filter(|field| !field.is_empty()).skip_while(is_weekday);
    let fields =
        [fields.next()?, fields.next()?, fields.next().unwrap_or(""), fields.next().unwrap_or("")];
    let is_name = |field: &str| field.starts_with(char::is_alphabetic);
    // Numbers with points, as in `2024.01` or `1.2.10`, are no dates.
    let has_points = date.contains('.');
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
        [day, month, year, ""] if date.len() >= 8 || date.contains('/') => {
            (year, month, day, !has_points)
        }
        _ => return None,
    };
    let full_year = match year.len() {
        2 => strtime::parse("%y", year).ok()?.year()?,
        4 => year.parse().ok().filter(|year| (1000..3000).contains(year))?,
        _ => return None,
    };
    let date = |month: &str, day: &str| {
        let month =
            if is_name(month) { named(month, "%b", "%B")?.month()? } else { month.parse().ok()? };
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

/// `name` as an English month or weekday, in its short or its long form.
fn named(name: &str, short: &str, long: &str) -> Option<strtime::BrokenDownTime> {
    let name = if name.eq_ignore_ascii_case("sept") { &name[..3] } else { name };
    strtime::parse(if name.len() == 3 { short } else { long }, name).ok()
}
