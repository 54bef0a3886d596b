//! The pieces that text reports are made of.

use std::fmt;

/// Rows under a header, in right-aligned columns.
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new<S: ToString>(header: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self(Vec::new());
        table.row(header);
        table
    }

    pub fn row<S: ToString>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| {
            let cells = self.0.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for row in &self.0 {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}"));
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// Spells blocks and contexts, oldest symbol first: joined if every name is one character, and
/// otherwise with spaces between them.
pub(crate) struct Speller {
    names: Vec<String>,
    separator: &'static str,
}

impl Speller {
    pub fn new(alphabet: &[String]) -> Self {
        let names: Vec<String> = alphabet.iter().map(|name| quote(name)).collect();
        let separator = if names.iter().all(|name| name.chars().count() == 1) { "" } else { " " };
        Self { names, separator }
    }

    /// What stands between two symbols.
    pub fn separator(&self) -> &'static str {
        self.separator
    }

    /// The `k`-block with this code.
    pub fn block(&self, code: u64, k: usize) -> String {
        let base = self.names.len() as u64;
        let digits = (0..k as u32).rev().map(|place| code / base.pow(place) % base);
        let names: Vec<&str> = digits.map(|digit| &*self.names[digit as usize]).collect();
        names.join(self.separator)
    }
}

/// A symbol's name, as a JSON string if it would otherwise be taken for several symbols or break
/// its line.
fn quote(name: &str) -> String {
    let unclear =
        name.starts_with('"') || name.contains(|c: char| c.is_whitespace() || c.is_control());
    if unclear || name.is_empty() { serde_json::Value::from(name).to_string() } else { name.into() }
}
