//! The flags that say how to read the input.

use std::path::PathBuf;

use crate::{BitOrder, Format, ReadOptions};
use clap::builder::BoolishValueParser;

use super::run::{length, word};

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// The input, plain or in gzip or zstd; several files are records of one sample, and - is
    /// standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// auto, bits (8 symbols a byte), bytes (one a byte), text (one a character), table (numbers
    /// or words), fasta, fastq or npy
    #[arg(long, default_value = "auto", value_parser = word::<Format>)]
    format: Format,

    /// Which end of a byte of packed bits comes first: msb or lsb
    #[arg(long, value_name = "END", default_value = "msb", value_parser = word::<BitOrder>)]
    bit_order: BitOrder,

    /// The column of a table to read, by name or by number from 1
    #[arg(long, value_name = "NAME|N")]
    column: Option<String>,

    /// The column that says which record a row belongs to
    #[arg(long, value_name = "NAME|N")]
    group: Option<String>,

    /// Whether a table's first row names its columns [default: its content decides]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,

    /// Make each line of text or of a table a record
    #[arg(long)]
    per_line: bool,

    /// Cut numbers into N equally frequent classes
    #[arg(long, value_name = "N")]
    bins: Option<usize>,

    /// Cut numbers at these values; a number equal to one falls in the class below it
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    breaks: Vec<f64>,

    /// What marks a missing value, instead of the usual NA, NaN, N in DNA and the like
    #[arg(long, value_name = "TOKEN,...", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,

    /// The symbols, where some may not occur
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    alphabet: Vec<String>,

    /// Read only the first N symbols, such as 5000, 1e9 or 2^33
    #[arg(long, value_name = "N", value_parser = length)]
    limit: Option<u64>,
}

impl InputArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            bit_order: self.bit_order,
            column: self.column.clone(),
            group: self.group.clone(),
            sources: Vec::new(),
            header: self.header,
            per_line: self.per_line,
            bins: self.bins,
            breaks: self.breaks.clone(),
            missing: self.missing.clone(),
            alphabet: self.alphabet.clone(),
            limit: self.limit,
        }
    }
}
