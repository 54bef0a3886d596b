//! How the input was read.

use std::fmt;

use lagscan_kernels::{BitOrder, Sequence};

use crate::Format;
use crate::timing::Timing;
use crate::wording::{counted, listed};

/// How the input was read.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Summary {
    /// The format; never [`Format::Auto`].
    pub format: Format,
    /// Which end of a byte came first, if the symbols are all the bits of bytes.
    #[serde(skip)]
    pub bit_order: Option<BitOrder>,
    /// The number of symbols, missing values aside.
    pub symbols: u64,
    /// The number of records.
    pub records: u64,
    /// The number of missing values.
    pub missing: u64,
    /// The name of each symbol, sorted: numbers by value, then words. The levels of a categorical
    /// column keep their order.
    pub alphabet: Vec<String>,
    /// Where numbers were cut into the classes `0`, `1`, ...: class `i` ends with `breaks[i]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<f64>,
    /// The numbers, such as -9999, that were taken for missing values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sentinels: Vec<f64>,
    /// Which bits of each integer are its symbol, as in `0-3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<String>,
    /// The width of a bin, if the numbers were the times of events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<f64>,
    /// Whose events those were, as in `neuron=B`, if not everyone's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The position of each record at which reading began, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<u64>,
    /// The distance between the positions that were kept, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<u64>,
    /// What a table's column of times has shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
}

impl Summary {
    /// The summary of no symbols, read in this format with nothing more to say.
    pub fn new(format: Format, alphabet: Vec<String>) -> Self {
        Self { format, alphabet, ..Self::default() }
    }

    /// Which bit of a word of `cycle` bits lies at this `phase`, where the format tells; 0 is the
    /// lowest. Packed words are taken to be little-endian, and hex may spell them either way.
    pub fn bit_of_word(&self, phase: u64, cycle: u64) -> Option<u64> {
        let order = self.bit_order.filter(|_| cycle.is_multiple_of(8))?;
        if cycle > 8 && self.from.is_some_and(|from| !from.is_multiple_of(cycle)) {
            return None;
        }
        match self.format {
            Format::Hex if cycle > 8 => None,
            Format::Dieharder => Some(cycle - 1 - phase),
            _ if order == BitOrder::Msb => Some(phase ^ 7),
            _ => Some(phase),
        }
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
            Format::Words => " as binary words",
            Format::Hex => " as hex",
            Format::Base64 => " as base64",
            Format::Dieharder => " as a dieharder file",
        })?;
        if let Some(bits) = &self.bits {
            write!(f, ", keeping {} {bits}", if bits.contains('-') { "bits" } else { "bit" })?;
        }
        if let Some(width) = self.events {
            write!(f, " of event times, in bins of {width}")?;
        }
        if let Some(unit) = &self.unit {
            write!(f, ", for {}", unit.escape_debug())?;
        }
        if let Some(from) = self.from {
            write!(f, ", from position {from}")?;
        }
        if let Some(every) = self.every {
            write!(f, ", one position in {every}")?;
        }
        if !self.breaks.is_empty() {
            write!(f, ", cut at {}", listed(&self.breaks, 8))?;
        }
        if self.missing > 0 {
            write!(f, ", with {}", counted(self.missing, "missing value"))?;
        }
        if !self.sentinels.is_empty() {
            let spell = |number: &f64| format!("{number:?}").trim_end_matches(".0").to_owned();
            write!(f, " (taking {} as missing)", listed(self.sentinels.iter().map(spell), 8))?;
        }
        f.write_str(".")?;
        self.time.iter().try_for_each(|timing| write!(f, " {timing}"))
    }
}
