//! A table whose columns lie in memory, as those of pandas, polars and Arrow do.

use crate::Result;
use crate::input::SharedBytes;
use crate::word::Word;

/// A table that hands out its columns when they are asked for, so that only those in use are
/// converted.
pub trait Frame {
    /// The name of each column.
    fn names(&self) -> Vec<String>;

    /// The column with this index from 0: its first `rows`, or all of them.
    fn column(&self, index: usize, rows: Option<usize>) -> Result<FrameColumn>;
}

/// A column of a [`Frame`]: a number for each row, and what the numbers mean.
pub struct FrameColumn {
    /// The numbers.
    pub bytes: SharedBytes,
    /// Their type.
    pub word: Word,
    /// A byte for each row that is not 0 if the row's value is missing. NaN is missing in any case.
    pub mask: Option<SharedBytes>,
    /// What the numbers mean.
    pub content: Content,
}

/// What the numbers of a [`FrameColumn`] mean.
pub enum Content {
    /// Themselves.
    Numbers,
    /// Indices of these tokens, which are read as cells. A negative one is missing.
    Tokens(Vec<String>),
    /// The same for the levels of a categorical column, which are all symbols, in this order.
    Levels(Vec<String>),
    /// Times from 1970.
    Times {
        /// The seconds in one unit.
        unit: f64,
        /// Whether they have a time zone, and are then in UTC.
        zoned: bool,
    },
}
