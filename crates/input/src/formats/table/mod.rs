//! Numbers or words in a column, in rows, or in a table with a header.

mod cells;
mod columns;
mod dialect;
mod header;
mod quotes;
mod rows;

use dialect::{Dialect, HEAD_BYTES};

use crate::Result;
use crate::input::Input;
use crate::lines::{count_lines, last_line_start};
use crate::parser::Parser;
use crate::reading::Reading;

/// How much of a table is judged if its rows are long and columns are named.
const WIDE_HEAD_BYTES: usize = 1 << 22;

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let options = reading.options;
    let mut wanted = HEAD_BYTES;
    if options.names_columns() && count_lines(input.head(wanted)) < 8 {
        wanted = WIDE_HEAD_BYTES;
        input.peek(wanted)?;
    }
    let is_all = input.is_complete() && input.peek(0)?.len() <= wanted;
    let head = input.head(wanted);
    let whole_lines = if is_all { head } else { &head[..last_line_start(head)] };
    let dialect =
        Dialect::guess(if count_lines(whole_lines) < 8 { head } else { whole_lines }, options);
    if options.per_line || !options.names_columns() && rows::is_one_row(head, dialect) {
        let len = head.len();
        Ok(rows::open(input, len, dialect, reading))
    } else {
        let len = whole_lines.len();
        columns::open(input, len, dialect, reading)
    }
}
