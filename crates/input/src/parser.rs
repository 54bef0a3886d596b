//! What a format provides: how to cut its bytes into chunks, and how to parse one.

use crate::Result;
use crate::dates::Timebase;
use crate::error::Fault;
use crate::piece::{Sheet, Skipped};
use crate::reading::Reading;
use crate::value::{Fixed, Value};
use crate::word::Word;

/// Part of the input that can be parsed on its own.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub bytes: &'a [u8],
    /// How many bytes of data precede it.
    pub offset: u64,
}

/// How messages say where a fault is.
#[derive(Clone, Copy)]
pub(crate) enum Numbering {
    /// By line, given how many precede the data.
    Lines(u64),
    /// By the number of an item of this many bytes.
    Items(usize),
}

/// What parsing one input came to.
pub(crate) struct Totals {
    /// The bytes of data, unless the limit ended the reading.
    pub bytes: Option<u64>,
    pub positions: u64,
    pub records: u64,
    pub skipped: Skipped,
}

impl Totals {
    pub fn notice_comments(&self, reading: &Reading) {
        if self.skipped.comments > 0 && reading.options.comments.is_none() {
            let count = self.skipped.comments;
            reading.notice(&format!("left out the lines that start with # or % ({count}) as comments; if they are data, give `comments=no`"));
        }
    }
}

/// A column of a table that is read.
#[derive(Clone)]
pub(crate) struct Heading {
    pub name: String,
    /// Whether it is kept as numbers.
    pub binned: bool,
    /// The levels of a categorical column.
    pub levels: Fixed,
}

/// Reads the data of one input.
pub(crate) trait Parser: Sync {
    /// How much of `ahead`, which is not the end of the input, is a chunk. With 0 it asks for more.
    fn cut(&self, ahead: &[u8]) -> usize;

    /// Adds the symbols of `chunk` to `sheet`, as far as the first fault.
    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault>;

    fn numbering(&self) -> Numbering;

    /// The symbols that the format has whether they occur or not.
    fn alphabet(&self) -> Vec<Value> {
        Vec::new()
    }

    /// Of a table, the main column and the sources.
    fn headings(&self) -> Vec<Heading> {
        Vec::new()
    }

    /// Of a table, the column whose times the sheets have.
    fn timebase(&self) -> Option<Timebase> {
        None
    }

    /// The words that the parser's bits spell, if those and not the bits are the data.
    fn words(&self) -> Option<Word> {
        None
    }

    /// If all of `data` is packed symbols as it stands, the size of their alphabet.
    fn packed_alphabet(&self, _data: &[u8]) -> Option<usize> {
        None
    }

    /// Reports what only the end of the input shows.
    fn finish(&self, _totals: Totals, _reading: &Reading) -> Result<()> {
        Ok(())
    }
}
