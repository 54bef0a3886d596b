//! Numbers or words in a column, in rows, or in a table with a header.

mod cells;
mod columns;
mod dialect;
mod header;
mod quotes;
mod rows;

use dialect::Dialect;

use super::last_line_start;
use crate::Result;
use crate::pipeline::count_lines;
use crate::reader::Reader;
use crate::source::Source;

/// How much of a table is looked at to find its layout: more if rows are long and columns are named.
const HEAD_BYTES: usize = 1 << 16;
const WIDE_HEAD_BYTES: usize = 1 << 22;

pub(super) fn read(mut source: Source, reader: &mut Reader) -> Result<()> {
    let options = reader.options;
    let mut wanted = HEAD_BYTES;
    if options.names_columns() && count_lines(super::head(&mut source, wanted)?) < 8 {
        wanted = WIDE_HEAD_BYTES;
        source.peek(wanted)?;
    }
    let is_all = source.is_complete() && source.peek(0)?.len() <= wanted;
    let head = super::head(&mut source, wanted)?;
    let whole_lines = if is_all { head } else { &head[..last_line_start(head)] };
    let dialect =
        Dialect::guess(if count_lines(whole_lines) < 8 { head } else { whole_lines }, options);
    if options.per_line || !options.names_columns() && rows::is_one_row(head, dialect) {
        let len = head.len();
        rows::read(source, len, dialect, reader)
    } else {
        let len = whole_lines.len();
        columns::read(source, len, dialect, reader)
    }
}
