//! How the input was read.

use std::fmt;

use crate::Format;

/// How the input was read.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Summary {
    /// The format; never [`Format::Auto`].
    pub format: Format,
    /// The number of symbols, missing values aside.
    pub symbols: u64,
    /// The number of records.
    pub records: u64,
    /// The number of missing values.
    pub missing: u64,
    /// The name of each symbol, sorted: numbers by value, then words.
    pub alphabet: Vec<String>,
    /// Where numbers were cut into the classes `0`, `1`, ...: class `i` ends with `breaks[i]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<f64>,
}

/// One line.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let names = self.alphabet.iter().map(|name| name.escape_debug());
        write!(f, "Read {} symbol{} ({})", self.symbols, plural(self.symbols), listed(names))?;
        if self.records > 1 {
            write!(f, " in {} records", self.records)?;
        }
        f.write_str(match self.format {
            Format::Bits => " as packed bits",
            Format::Auto | Format::Bytes => " as one symbol a byte",
            Format::Text => " as text, one symbol a character",
            Format::Table => " as a table",
            Format::Fasta => " as FASTA",
            Format::Fastq => " as FASTQ",
            Format::Npy => " as an array",
        })?;
        if !self.breaks.is_empty() {
            write!(f, ", cut at {}", listed(self.breaks.iter()))?;
        }
        if self.missing > 0 {
            write!(f, ", with {} missing value{}", self.missing, plural(self.missing))?;
        }
        f.write_str(".")
    }
}

/// A list with commas, or the ends of a long one.
fn listed(items: impl Iterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.map(|item| item.to_string()).collect();
    match &items[..] {
        [first, second, .., last] if items.len() > 8 => {
            format!("{first}, {second}, ..., {last}: {} in all", items.len())
        }
        _ => items.join(", "),
    }
}
