//! Dates that stand in several columns, such as `year`, `month` and `day`.

use jiff::civil::Date;

use super::top::{Top, is_missing};
use crate::dates::{self, DAY, HOUR, SECOND};

/// A part of a date: what its column may be called, and its least and greatest value.
type Part = (&'static str, f64, f64);

const YEAR: Part = ("year yr yyyy yy jahr jaar année annee año ano anno", 0.0, 2999.0);
const MONTH: Part = ("month mon mo mm monat maand mois mes mês mese", 1.0, 12.0);
const DAY_OF_MONTH: Part =
    ("day dy da dd dom mday dayofmonth tag dag jour día dia giorno", 1.0, 31.0);
const DAY_OF_YEAR: Part = ("doy yday jday dayofyear", 1.0, 366.0);
/// The parts of a clock time, each with its unit.
const CLOCK: [(Part, f64); 3] = [
    (("hour hr hh stunde uur heure hora ora", 0.0, 24.0), HOUR),
    (("minute min mn mm", 0.0, 59.0), 60.0 * SECOND),
    (("second sec ss", 0.0, 60.0), SECOND),
];

/// The columns of a date.
#[derive(Clone)]
pub(super) struct DateParts {
    pub year: usize,
    month: Option<usize>,
    /// The finer parts, each with its least value and its unit.
    finer: Vec<(usize, f64, f64)>,
}

impl DateParts {
    /// A year, its month or its day, and as many finer parts as follow without a gap. Their names
    /// and their first values must both fit, and none is among the columns that are `read`.
    pub fn find(top: &Top, read: &[usize]) -> Option<Self> {
        let mut taken = read.to_vec();
        let mut find = |(names, least, most): Part| {
            let fits = |&column: &usize| {
                let name = top.name(column).to_lowercase().replace(['#', '_', ' '], "");
                let mut values = top.cells(column).filter(|cell| !is_missing(cell)).peekable();
                names.split(' ').any(|known| known == name)
                    && values.peek().is_some()
                    && values.all(|cell| value(cell).is_some_and(|x| (least..=most).contains(&x)))
            };
            let column = (0..top.width).filter(|column| !taken.contains(column)).find(fits)?;
            taken.push(column);
            Some(column)
        };
        let (year, month) = (find(YEAR)?, find(MONTH));
        let day = if month.is_some() { DAY_OF_MONTH } else { DAY_OF_YEAR };
        let finer = [(day, DAY)].into_iter().chain(CLOCK);
        let finer: Vec<_> =
            finer.map_while(|(part, unit)| Some((find(part)?, part.1, unit))).collect();
        (month.is_some() || !finer.is_empty()).then_some(Self { year, month, finer })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        [self.year].into_iter().chain(self.month).chain(self.finer.iter().map(|part| part.0))
    }

    /// The time of a row, if its cells make a date.
    pub fn read<S: AsRef<str>>(&self, cell: impl Fn(usize) -> S) -> Option<f64> {
        let value = |column| value(cell(column).as_ref());
        let month = self.month.map_or(Some(1.0), value)?;
        let first = Date::new(value(self.year)? as i16, month as i8, 1).ok()?;
        let days =
            if self.month.is_some() { first.days_in_month().into() } else { first.days_in_year() };
        self.finer.iter().try_fold(
            dates::micros(first.into(), None),
            |time, &(column, least, unit)| {
                let count = value(column)? - least;
                (count >= 0.0 && (unit < DAY || count < days.into()))
                    .then(|| time + (count * unit).round())
            },
        )
    }
}

/// A number, or that of a month's name.
fn value(cell: &str) -> Option<f64> {
    let number = fast_float2::parse(cell).ok().filter(|number: &f64| number.is_finite());
    number.or_else(|| dates::named(cell, "%b", "%B")?.month().map(f64::from))
}
