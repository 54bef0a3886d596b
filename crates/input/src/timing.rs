//! What a table's column of times has shown, and what was done about it.

use std::fmt;
use std::sync::Arc;

use crate::dates::{self, DAY, HOUR, MONTH, SECOND, Scale, WEEK};
use crate::wording::counted;

/// What was done to put rows in the order of their times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowOrder {
    /// They are in the order of the input.
    Kept,
    /// Those of some or all records came newest first.
    Reversed,
    /// Those of some or all records were shuffled.
    Sorted,
}

/// How a table's rows lie in time.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Timing {
    /// The column of times.
    pub column: String,
    /// What was done to the order of the rows.
    pub rows: RowOrder,
    /// The time of position 0 in ISO 8601, where [`Timing::seconds_at`] knows it.
    pub start: Option<String>,
    /// The time from one position to the next, if the series is regular: in seconds, or in the
    /// column's own unit if it has plain numbers. A month is 30.436875 days.
    pub step: Option<f64>,
    /// The steps that had no row, and became missing values.
    pub absent: u64,
    /// Whether the series passes over the same times of each day or week, such as weekends.
    pub calendar: bool,
    #[serde(skip)]
    pub(crate) scale: Scale,
    /// The first position of each record and its time in seconds, where positions follow the dates.
    #[serde(skip)]
    pub(crate) starts: Arc<[(u64, Option<f64>)]>,
}

impl Timing {
    /// The time of `position` in seconds from 1970, if the rows have dates with a regular step and
    /// no calendar. Each record has its own start. Dates without a zone count as UTC.
    pub fn seconds_at(&self, position: u64) -> Option<f64> {
        let record = self.starts.partition_point(|&(first, _)| first <= position).checked_sub(1)?;
        let (first, start) = self.starts[record];
        Some(start? + (position - first) as f64 * self.step?)
    }

    pub(crate) fn with_starts(mut self, starts: Arc<[(u64, Option<f64>)]>) -> Self {
        self.starts = starts;
        let zone = if self.scale == Scale::Universal { "Z" } else { "" };
        let start = self.seconds_at(0).and_then(|seconds| dates::civil(seconds * SECOND));
        Self { start: start.map(|start| format!("{start}{zone}")), ..self }
    }

    /// The timing of a part that has every `every`th position, given the first position of each of
    /// its records: in the part, and here.
    pub(crate) fn of_part(&self, firsts: impl Iterator<Item = (u64, u64)>, every: u64) -> Self {
        let starts = firsts.map(|(new, old)| (new, self.seconds_at(old))).collect();
        Self { step: self.step.map(|step| step * every as f64), ..self.clone() }.with_starts(starts)
    }
}

/// One sentence.
impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let column = self.column.escape_debug();
        match self.rows {
            _ if self.scale == Scale::Clock => {
                write!(f, "Kept the rows as they came, since {column} has clock times alone")?
            }
            RowOrder::Kept => write!(f, "The rows are in the order of {column}")?,
            RowOrder::Reversed => {
                write!(f, "Reversed the rows, which {column} shows to be newest first")?
            }
            RowOrder::Sorted => write!(f, "Sorted the rows by {column}")?,
        }
        if let Some(step) = self.step {
            let step = if self.scale == Scale::Number {
                format!("{}", step as f32)
            } else {
                duration(step * SECOND)
            };
            write!(f, ", in steps of {step}")?;
        }
        if self.calendar {
            f.write_str(" on a calendar, such as working days")?;
        }
        match self.absent {
            0 => f.write_str("."),
            1 => f.write_str("; 1 absent step is a missing value."),
            absent => write!(f, "; {absent} absent steps are missing values."),
        }
    }
}

/// `time` in the largest unit that divides it.
fn duration(time: f64) -> String {
    let units = [
        (12.0 * MONTH, "year"),
        (MONTH, "month"),
        (WEEK, "week"),
        (DAY, "day"),
        (HOUR, "hour"),
        (60.0 * SECOND, "minute"),
        (SECOND, "second"),
    ];
    let divides =
        |&(unit, _): &(f64, &str)| (time / unit / (time / unit).round() - 1.0).abs() < 1e-9;
    match units.into_iter().find(divides) {
        Some((unit, name)) => counted((time / unit).round() as u64, name),
        None => format!("{} seconds", (time / SECOND) as f32),
    }
}
