//! How to read input, in the words of the command's flags. The comments are their help.

use std::collections::BTreeMap;
use std::fmt;

use lagscan_kernels::BitOrder;

use crate::value::Value;
use crate::word::{BitRange, Word};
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
    /// Reads under `@` lines, with their qualities.
    Fastq,
    /// A NumPy array.
    Npy,
    /// Binary numbers of the type that `word` names.
    Words,
    /// Four bits a digit.
    Hex,
    /// Six bits a character.
    Base64,
    /// The bits of the integers in a text file of the dieharder test suite.
    Dieharder,
}

/// Where a sample comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// A file, or bytes that are read as one.
    File,
    Packed,
    Array,
    List,
    Frame,
}

impl Format {
    /// Whether the symbols are the bits of bytes, eight in a row from each.
    pub fn is_bits(self) -> bool {
        matches!(self, Self::Bits | Self::Hex | Self::Base64 | Self::Dieharder)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

/// How to read input.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// auto, bits (8 symbols a byte), bytes (one a byte), text (one a character), table (numbers
    /// or words), hex, base64, dieharder, words (binary numbers), fasta, fastq or npy
    #[cfg_attr(feature = "clap", arg(long, default_value = "auto", value_parser = word::<Format>))]
    pub format: Format,
    /// Which end of a byte of packed bits comes first: msb or lsb
    #[cfg_attr(feature = "clap", arg(long, value_name = "END", default_value = "msb"))]
    #[cfg_attr(feature = "clap", arg(value_parser = word::<BitOrder>))]
    pub bit_order: BitOrder,
    /// Read a binary file of such numbers: u8, i8, u16, i16, ..., i64, f32 or f64, with be appended
    /// for big-endian
    #[cfg_attr(feature = "clap", arg(long, value_name = "TYPE"))]
    pub word: Option<Word>,
    /// Keep these bits of each integer as its symbol: at most 8, and 0 is the lowest
    #[cfg_attr(feature = "clap", arg(long, value_name = "A-B"))]
    pub bits: Option<BitRange>,
    /// The column of a table to read, by name in any letter case or by number from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|N"))]
    pub column: Option<String>,
    /// The column that says which record a row belongs to
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|N"))]
    pub group: Option<String>,
    /// The column that orders the rows, or none [default: the one with dates or times]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|N|none"))]
    pub time: Option<String>,
    /// Whether 01/02/2024 is in February [default: the other dates decide]
    #[cfg_attr(feature = "clap", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::builder::BoolishValueParser::new()))]
    pub day_first: Option<bool>,
    /// Other columns to read beside the main one, aligned with it in positions and records.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(alias = "source")]
    pub sources: Vec<String>,
    /// Whether a table's first row names its columns [default: its content decides]
    #[cfg_attr(feature = "clap", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::builder::BoolishValueParser::new()))]
    pub header: Option<bool>,
    /// Whether lines that start with "# " or "% " are comments [default: unless they may be rows]
    #[cfg_attr(feature = "clap", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::builder::BoolishValueParser::new()))]
    pub comments: Option<bool>,
    /// Make each line of text or of a table a record
    #[cfg_attr(feature = "clap", arg(long))]
    pub per_line: bool,
    /// Make these columns of each row a record, by name or by number from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "A:B"))]
    pub columns: Option<String>,
    /// What divides the states within a cell or a line, each of which is then a record [default: >
    /// or -> where it stands between states]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub separator: Option<String>,
    /// Take the numbers for the times of events, and read bins of this width: 1 with an event, 0
    /// without
    #[cfg_attr(feature = "clap", arg(long, value_name = "WIDTH"))]
    pub events: Option<f64>,
    /// Read only the events with this value in that column, such as neuron=B. A source is then another
    /// of its values
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN=VALUE"))]
    pub unit: Option<String>,
    /// Cut numbers into N equally frequent classes
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub bins: Option<usize>,
    /// Cut numbers at these ascending values; a number equal to one falls in the class below it
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub breaks: Vec<f64>,
    /// Where to cut each source of these names, which is otherwise cut into equally frequent classes
    #[cfg_attr(feature = "clap", arg(skip))]
    pub source_breaks: BTreeMap<String, Vec<f64>>,
    /// What marks a missing value, instead of the usual NA, NaN, -9999, N in DNA and the like
    #[cfg_attr(feature = "clap", arg(long, value_name = "TOKEN,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub missing: Option<Vec<String>>,
    /// The symbols, where some may not occur [default: those that occur]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B,..."))]
    #[cfg_attr(feature = "clap", arg(value_delimiter = ',', allow_hyphen_values = true))]
    pub alphabet: Vec<String>,
    /// Start at this position of each record, counted from 0
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[serde(alias = "from_")]
    pub from: Option<u64>,
    /// Keep every Nth position of each record
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub every: Option<u64>,
    /// Read only the first N symbols, such as 5000, 1e9 or 2^33
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub limit: Option<u64>,
}

impl ReadOptions {
    /// The number of classes that numbers are cut into, if they are.
    pub(crate) fn classes(&self) -> Option<usize> {
        self.bins.or((!self.breaks.is_empty()).then_some(self.breaks.len() + 1))
    }

    /// Whether the input is numbers that become symbols only once all are known.
    pub(crate) fn keeps_numbers(&self) -> bool {
        self.classes().is_some() || self.events.is_some()
    }

    /// The column that the user has named to order the rows.
    pub(crate) fn time_column(&self) -> Option<&str> {
        self.time.as_deref().filter(|name| !name.eq_ignore_ascii_case("none"))
    }

    /// The column that says whose each event is, and the value of the main series there.
    pub(crate) fn unit(&self) -> Option<(&str, &str)> {
        self.unit.as_deref()?.split_once('=')
    }

    /// The values in that column of the main series and of each source.
    pub(crate) fn units(&self) -> Vec<String> {
        self.unit().map_or(Vec::new(), |(_, main)| [&[main.into()], &self.sources[..]].concat())
    }

    /// The columns that are read beside the main one.
    pub(crate) fn other_columns(&self) -> Vec<&str> {
        match self.unit() {
            Some((column, _)) => vec![column],
            None => self.sources.iter().map(String::as_str).collect(),
        }
    }

    /// Whether columns of a table are asked for, to be read downwards.
    pub(crate) fn names_columns(&self) -> bool {
        self.column.is_some()
            || self.group.is_some()
            || self.unit.is_some()
            || !self.sources.is_empty()
            || self.time_column().is_some()
    }

    /// Whether text is a table, whatever it looks like.
    pub(crate) fn wants_table(&self) -> bool {
        let separates = self.separator.as_ref().is_some_and(|separator| !separator.is_empty());
        self.names_columns() || self.keeps_numbers() || self.columns.is_some() || separates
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
        } else if self.columns.is_some() && self.names_columns() {
            "`columns` reads along rows, so it cannot go with `column`, `group`, `source` or `time`"
        } else if self.per_line && self.separator.is_none() && self.names_columns() {
            "`per_line` reads along rows, so it cannot go with `column`, `group`, `source` or `time`"
        } else if self.every == Some(0) {
            "`every` must be at least 1"
        } else if self.events.is_some_and(|width| !(width > 0.0 && width.is_finite())) {
            "`events` is the width of a bin, and must be above 0"
        } else if [self.classes().is_some(), self.events.is_some(), self.bits.is_some()]
            .into_iter()
            .filter(|&given| given)
            .count()
            > 1
        {
            "give only one of `bins`, `breaks`, `events` and `bits`"
        } else if self.events.is_some()
            && (self.time_column().is_some() || !self.alphabet.is_empty())
        {
            "`events` makes bins of 0 and 1, so it cannot go with `time` or `alphabet`"
        } else if self.unit.is_some() && (self.unit().is_none() || self.events.is_none()) {
            "`unit` goes with `events`, and takes a column and its value, as in neuron=B"
        } else if self.events.is_some() && self.unit.is_none() && !self.sources.is_empty() {
            "with `events`, a `source` is a value of the column that `unit` names; give that too, as in neuron=B"
        } else if self
            .unit()
            .is_some_and(|(_, main)| Value::all(&self.sources).contains(&Value::new(main)))
        {
            "a `source` must be another value than that of `unit`"
        } else if self.format == Format::Words && self.word.is_none() {
            "`format=words` needs the type of the numbers; give `word`"
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause.into()))
    }

    /// Refuses options that would have no effect on input of this format and origin.
    pub(crate) fn check_for(&self, format: Format, origin: Origin) -> Result<()> {
        use Format::{Auto, Base64, Bits, Bytes, Dieharder, Hex, Npy, Table, Text, Words};
        let (is_file, is_text) = (origin == Origin::File, matches!(format, Text | Table));
        let has_columns = format == Table && origin != Origin::List;
        let spells_bits = matches!(format, Hex | Base64 | Dieharder);
        let has_words = matches!(format, Bytes | Words)
            || spells_bits && (self.word.is_some() || self.bits.is_some());
        let has_numbers = has_words || matches!(format, Table | Npy);
        // Each option, whether it is given, and whether it applies.
        let uses = [
            ("format", self.format != Auto, self.format == format),
            ("bit_order", self.bit_order != BitOrder::Msb, format == Bits),
            ("word", self.word.is_some(), has_words && format != Bytes),
            ("bits", self.bits.is_some(), has_numbers),
            ("column", self.column.is_some(), has_columns),
            ("group", self.group.is_some(), has_columns),
            ("unit", self.unit.is_some(), has_columns),
            ("source", !self.sources.is_empty(), has_columns),
            ("columns", self.columns.is_some(), has_columns),
            ("time", self.time_column().is_some(), has_columns),
            ("day_first", self.day_first.is_some(), has_columns),
            ("header", self.header.is_some(), is_text && is_file),
            ("comments", self.comments.is_some(), is_text && is_file),
            (
                "per_line",
                self.per_line,
                has_columns || format == Text || format == Hex && !has_words,
            ),
            (
                "separator",
                self.separator.as_ref().is_some_and(|given| !given.is_empty()),
                format == Table,
            ),
            ("events", self.events.is_some(), has_numbers),
            ("bins", self.bins.is_some(), has_numbers),
            ("breaks", !self.breaks.is_empty(), has_numbers),
            ("missing", self.missing.is_some(), has_words || !(spells_bits || format == Bits)),
        ];
        let Some((option, ..)) =
            uses.into_iter().find(|&(_, is_given, applies)| is_given && !applies)
        else {
            return Ok(());
        };
        let what = match origin {
            Origin::File => format!("it is read as {format}"),
            Origin::Packed => "it is packed bits".into(),
            Origin::Array => "it is an array".into(),
            Origin::List => "it is a list".into(),
            Origin::Frame => "it is a data frame".into(),
        };
        let other = match (is_file, format) {
            (true, Bits) if self.keeps_numbers() => ", or give `word` if it has binary numbers",
            (true, _) => ", or check `format`",
            _ => "",
        };
        Err(Error::content(format!("{what}, which takes no `{option}`; leave that out{other}")))
    }
}
