//! The first rows of a table and the names of its columns, from which all else is judged.

use foldhash::HashSet;

use crate::error::quoted;
use crate::value::{Decimal, Value, Vocabulary, is_comma_fraction, may_be_thousands};
use crate::{Error, Result};

/// A row of the top.
#[derive(Default)]
pub(super) struct Line {
    /// Where it starts and ends in the text.
    pub start: usize,
    pub end: usize,
    pub follows_blank: bool,
    pub cells: Vec<String>,
}

impl Line {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The cells that are not empty.
    pub fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Whether the cells from `first` on are `0`, `1` and so on, as pandas calls unnamed columns.
    pub fn is_numbered(&self, first: usize) -> bool {
        let mut cells = self.cells.iter().skip(first).zip(0..);
        self.cells.len() > first
            && cells.all(|(cell, number): (_, u32)| *cell == number.to_string())
    }
}

/// The top of a table.
#[derive(Default)]
pub(super) struct Top {
    /// The number of cells in a row; in the longest, if each row is a record.
    pub width: usize,
    /// The name of each column, or nothing.
    pub names: Vec<String>,
    /// Whether a name that is a number goes before the column with that number.
    pub prefers_names: bool,
    /// Where the rows of data start, and the first of them.
    pub data_start: usize,
    pub data: Vec<Line>,
    /// Rows that were left out although they could have been data.
    pub doubtful: Vec<Line>,
    /// What a comma means in a column that does not show it.
    pub decimal: Decimal,
}

impl Top {
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.data.iter().map(move |row| row.cell(column))
    }

    pub fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    /// The name of a column, or else its number.
    pub fn label(&self, column: usize) -> String {
        Some(self.name(column))
            .filter(|name| !name.is_empty())
            .map_or((column + 1).to_string(), String::from)
    }

    /// Whether a column has a name or a value, unlike one that a trailing delimiter makes.
    pub fn uses(&self, column: usize) -> bool {
        !self.name(column).is_empty() || self.cells(column).any(|cell| !cell.is_empty())
    }

    /// Whether `column` is what R and pandas put first: row names under an empty name.
    pub fn is_index(&self, column: usize) -> bool {
        column == 0
            && self.width > 1
            && !self.names.is_empty()
            && matches!(self.name(0), "" | "Unnamed: 0")
    }

    /// The first cell of `column`, if it is read as data although it may be a name: a word that
    /// does not come again, over words that mostly do.
    pub fn possible_name(&self, column: usize) -> Option<&str> {
        let first = self.data.first()?.cell(column);
        let rest: HashSet<&str> = self.cells(column).skip(1).collect();
        let is_odd = Vocabulary::default().is_word(first) && !rest.contains(first);
        (self.names.is_empty() && is_odd && 2 * rest.len() < self.data.len()).then_some(first)
    }

    /// What a comma means in `cells`.
    pub fn decimal_of(&self, cells: &[&str]) -> Decimal {
        // Between semicolons, `1.234` is likely to be thousands if the other numbers are whole.
        let (pointed, whole): (Vec<&str>, Vec<_>) =
            cells.iter().partition(|cell| cell.contains('.') && **cell != ".");
        let are_thousands = self.decimal != Decimal::Point
            && !pointed.is_empty()
            && pointed.iter().all(|cell| may_be_thousands(cell, '.'))
            && whole.iter().any(|cell| cell.parse::<i64>().is_ok_and(|number| number != 0));
        if are_thousands || cells.iter().copied().any(is_comma_fraction) {
            Decimal::Comma
        } else if !pointed.is_empty() {
            Decimal::Point
        } else {
            self.decimal
        }
    }

    /// The column with this number from 1, or this name.
    pub fn find(&self, name: &str) -> Result<usize> {
        let number = name.parse().ok().filter(|number| (1..=self.width).contains(number));
        match number.filter(|_| !(self.prefers_names && self.find_named(name).is_ok())) {
            Some(number) => Ok(number - 1),
            None => self.find_named(name),
        }
    }

    pub fn find_named(&self, name: &str) -> Result<usize> {
        let named = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&i| same(&self.names[i])).collect()
        };
        if let [column] = named(&|own| own == name)[..] {
            return Ok(column);
        }
        let (all, name_shown) = (self.listed(), quoted(name));
        match named(&|own| same_name(own, name))[..] {
            [column] => Ok(column),
            [] => {
                Err(Error::content(format!("there is no column {name_shown}; choose one of {all}")))
            }
            _ => Err(Error::content(format!(
                "several columns are called {name_shown}; give the number of one: {all}"
            ))),
        }
    }

    /// The columns, as a message offers them.
    pub fn listed(&self) -> String {
        const SHOWN: usize = 60;
        if self.names.is_empty() {
            return format!("1 to {} (there is no header)", self.width);
        }
        let entry = |(name, number): (&String, usize)| format!("{number} {}", quoted(name));
        let names: Vec<String> = self.names.iter().zip(1..).take(SHOWN).map(entry).collect();
        names.join(", ") + if self.names.len() > SHOWN { ", ..." } else { "" }
    }
}

/// Whether two names differ at most in letter case, or in the mark that makes a header a comment.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    let plain = |name: &str| Value::new(name.trim_start_matches(['#', '%'])).name.to_lowercase();
    plain(a) == plain(b)
}

/// Whether `cell` stands for no number and no time.
pub(super) fn is_missing(cell: &str) -> bool {
    cell == "NaT" || Vocabulary::default().among_numbers().value(cell).is_none()
}

pub(super) const REPEATED_HEADER: &str =
    "the header comes again; remove it, or give the parts as separate files";
pub(super) const ROW_OF_TOTALS: &str = "this is a row of totals, not of data; remove it";

/// Whether `cell` labels a row of totals.
pub(super) fn is_total(cell: &[u8]) -> bool {
    [&b"total"[..], b"totals", b"sum", b"grand total"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether `cells` are integers that count up by equal steps, as years and row numbers do.
pub(super) fn counts_up<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let integers: Option<Vec<f64>> =
        cells.map(|cell| cell.parse().ok().filter(|number: &f64| number.fract() == 0.0)).collect();
    integers.is_some_and(|all| {
        all.len() > 2
            && all[1] > all[0]
            && all.windows(2).all(|pair| pair[1] - pair[0] == all[1] - all[0])
    })
}
