//! The table of a report, which is defined once for its text and for data frames.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

/// A value, and how it is printed.
pub(crate) struct Cell {
    value: Value,
    /// It has none if the text of another cell includes it.
    text: Option<String>,
}

impl Cell {
    pub fn new(value: impl Serialize, text: impl ToString) -> Self {
        Self { value: json!(value), text: Some(text.to_string()) }
    }

    /// A value that prints as itself.
    pub fn plain(value: impl Serialize + ToString) -> Self {
        Self::new(&value, value.to_string())
    }

    /// A number that is printed by `spell`, or nothing.
    pub fn number(value: impl Into<Option<f64>>, spell: impl Fn(f64) -> String) -> Self {
        let value = value.into();
        Self::new(value, value.map(spell).unwrap_or_default())
    }

    /// A value that has a column in a data frame only.
    pub fn unprinted(value: impl Serialize) -> Self {
        Self { value: json!(value), text: None }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.text.as_deref().unwrap_or_default())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::plain(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::plain(text)
    }
}

/// Rows under a header. They print in right-aligned columns.
pub(crate) struct Table(Vec<Vec<Cell>>);

impl Table {
    pub fn new<C: Into<Cell>>(header: impl IntoIterator<Item = C>) -> Self {
        let mut table = Self(Vec::new());
        table.row(header);
        table
    }

    pub fn row<C: Into<Cell>>(&mut self, cells: impl IntoIterator<Item = C>) {
        self.0.push(cells.into_iter().map(Into::into).collect());
    }

    /// The values as a JSON array of rows, of which the first is the header.
    pub fn json(&self) -> String {
        let values = self.0.iter().map(|row| Vec::from_iter(row.iter().map(|cell| &cell.value)));
        serde_json::to_string(&Vec::from_iter(values)).expect("cells are plain data")
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = || self.0.iter().map(|row| row.iter().filter_map(|cell| cell.text.as_ref()));
        let mut widths = vec![0; self.0[0].len()];
        for (text, column) in rows().flat_map(|row| row.zip(0..self.0[0].len())) {
            widths[column] = widths[column].max(text.chars().count());
        }
        for row in rows() {
            let cells = row.zip(&widths).map(|(cell, &width)| format!("{cell:>width$}"));
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
