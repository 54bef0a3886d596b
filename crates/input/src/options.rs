//! How to read input, in the words of the command's flags. The comments are their help.

use std::fmt;

use lagscan_kernels::BitOrder;

#[cfg(feature = "clap")]
use crate::wording::word;
use crate::{Error, Result};

/// How symbols are laid out in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Whichever the content shows.
    #[default]
    Auto,
    /// Eight symbols a byte.
    Bits,
    /// One symbol a byte.
    Bytes,
    /// One symbol a character, white space ignored.
    Text,
    /// Numbers or words in one column, one row or a CSV or TSV.
    Table,
    /// Sequences under `>` lines.
    Fasta,
    /// Reads of four lines each.
    Fastq,
    /// A NumPy array.
    Npy,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

/// How to read input.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// auto, bits (8 symbols a byte), bytes (one a byte), text (one a character), table (numbers
    /// or words), fasta, fastq or npy
    #[cfg_attr(feature = "clap", arg(long, default_value = "auto", value_parser = word::<Format>))]
    pub format: Format,
    /// Which end of a byte of packed bits comes first: msb or lsb
    #[cfg_attr(feature = "clap", arg(long, value_name = "END", default_value = "msb"))]
    #[cfg_attr(feature = "clap", arg(value_parser = word::<BitOrder>))]
    pub bit_order: BitOrder,
    /// The column of a table to read, by name in any letter case or by number from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|N"))]
    pub column: Option<String>,
    /// The column that says which record a row belongs to
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|N"))]
    pub group: Option<String>,
    /// Other columns to read beside the main one, aligned with it in positions and records.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(alias = "source")]
    pub sources: Vec<String>,
    /// Whether a table's first row names its columns [default: its content decides]
    #[cfg_attr(feature = "clap", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::builder::BoolishValueParser::new()))]
    pub header: Option<bool>,
    /// Make each line of text or of a table a record
    #[cfg_attr(feature = "clap", arg(long))]
    pub per_line: bool,
    /// Cut numbers into N equally frequent classes
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub bins: Option<usize>,
    /// Cut numbers at these ascending values; a number equal to one falls in the class below it
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub breaks: Vec<f64>,
    /// What marks a missing value, instead of the usual NA, NaN, N in DNA and the like
    #[cfg_attr(feature = "clap", arg(long, value_name = "TOKEN,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub missing: Option<Vec<String>>,
    /// The symbols, where some may not occur [default: those that occur]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub alphabet: Vec<String>,
    /// Read only the first N symbols, such as 5000, 1e9 or 2^33
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub limit: Option<u64>,
}

impl ReadOptions {
    /// The number of classes that numbers are cut into, if they are.
    pub(crate) fn classes(&self) -> Option<usize> {
        self.bins.or((!self.breaks.is_empty()).then_some(self.breaks.len() + 1))
    }

    /// Whether columns of a table are asked for.
    pub(crate) fn names_columns(&self) -> bool {
        self.column.is_some() || self.group.is_some() || !self.sources.is_empty()
    }

    /// Refuses options that contradict each other.
    pub(crate) fn check(&self) -> Result<()> {
        let ascending = self.breaks.is_sorted_by(|a, b| a < b);
        let cause = if self.limit == Some(0) {
            "`limit` must be at least 1"
        } else if self.bins.is_some() && !self.breaks.is_empty() {
            "give `bins` or `breaks`, not both"
        } else if self.classes().is_some_and(|classes| !(2..=256).contains(&classes)) {
            "`bins` and `breaks` make 2 to 256 classes"
        } else if !ascending || !self.breaks.iter().all(|at| at.is_finite()) {
            "`breaks` must be finite numbers in ascending order"
        } else if self.alphabet.len() > 256 {
            "`alphabet` can name at most 256 symbols"
        } else if self.alphabet.iter().any(|name| name.trim().is_empty()) {
            "`alphabet` names an empty symbol; remove the extra comma"
        } else if self.per_line && self.names_columns() {
            "`per_line` reads along rows, so it cannot go with `column`, `group` or `source`"
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause.into()))
    }

    /// Refuses options that would have no effect on this format.
    pub(crate) fn check_for(&self, format: Format) -> Result<()> {
        use Format::{Bits, Bytes, Npy, Table, Text};
        let flags = if self.names_columns() && format != Table {
            "`column`, `group` or `source`"
        } else if self.per_line && !matches!(format, Text | Table) {
            "`per_line`"
        } else if self.classes().is_some() && !matches!(format, Bytes | Table | Npy) {
            "`bins` or `breaks`"
        } else if self.missing.is_some() && format == Bits {
            "`missing`"
        } else {
            return Ok(());
        };
        Err(Error::content(format!(
            "it is read as {format}, which takes no {flags}; leave that out or give another `format`"
        )))
    }
}
