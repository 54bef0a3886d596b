//! How the input was read.

use std::fmt;

use lagscan_kernels::Sequence;

use crate::Format;
use crate::wording::{counted, listed};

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

impl Summary {
    /// The summary of no symbols, read in this format with nothing more to say.
    pub fn new(format: Format, alphabet: Vec<String>) -> Self {
        Self { format, symbols: 0, records: 0, missing: 0, alphabet, breaks: Vec::new() }
    }

    pub(crate) fn with_sizes_of(self, sequence: Sequence) -> Self {
        let (symbols, records) = (sequence.symbols(), sequence.records().len() as u64);
        Self { symbols, records, missing: sequence.len() - symbols, ..self }
    }
}

/// One line.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = self.alphabet.iter().map(|name| name.escape_debug());
        write!(f, "Read {} ({})", counted(self.symbols, "symbol"), listed(names, 8))?;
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
            write!(f, ", cut at {}", listed(&self.breaks, 8))?;
        }
        if self.missing > 0 {
            write!(f, ", with {}", counted(self.missing, "missing value"))?;
        }
        f.write_str(".")
    }
}
