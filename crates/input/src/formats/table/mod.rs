//! Numbers or words in a column, in rows, or in a table with a header.
//!
//! The first rows are judged once, by one question after another:
//!
//! | Module | Asks |
//! |---|---|
//! | `dialect` | What divides the cells? |
//! | `header` | Where does the data start, and what are the columns called? The answer is a `Top` |
//! | `down` | If a sequence runs down a column: which, and which has the groups and the `time`? |
//! | `along` | If each row is a sequence: which of its cells are states? |
//!
//! Then `columns` or `rows` parses text by those answers, and `frame` does so for a data frame,
//! whose `Top` needs no guessing.

mod along;
mod cells;
mod columns;
mod date_parts;
mod dialect;
mod down;
mod frame;
mod header;
mod quotes;
mod rows;
mod time;
mod top;

use std::io::BufRead;

use dialect::{Dialect, HEAD_BYTES};
pub(crate) use frame::open as open_frame;

use crate::Result;
use crate::error::quoted;
use crate::formats::paths;
use crate::input::Input;
use crate::lines::{count_lines, last_line_start};
use crate::parser::Parser;
use crate::reading::Reading;

/// How much of a table is judged if its rows are long and columns are named.
const WIDE_HEAD_BYTES: usize = 1 << 22;

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let options = reading.options;
    let mut wanted = HEAD_BYTES;
    if (options.names_columns() || options.columns.is_some()) && count_lines(input.head(wanted)) < 8
    {
        wanted = WIDE_HEAD_BYTES;
        input.peek(wanted)?;
    }
    let is_all = input.is_complete() && input.at_hand().len() <= wanted;
    let head = input.head(wanted);
    let whole_lines = if is_all { head } else { &head[..last_line_start(head)] };
    // Where lines are very long, the start of one is better evidence than none.
    let evidence = if count_lines(whole_lines) < 8 { head } else { whole_lines };
    let separator = paths::with_lines(head, |lines| paths::separator(lines, options));
    let dialect = Dialect::guess(evidence, separator, options);
    // A separator that divides the cells makes each line a record, like any wide table's.
    let has_paths =
        separator.is_some_and(|separator| !dialect.is(separator) || options.column.is_some());
    let is_wide =
        options.columns.is_some() || !has_paths && (options.per_line || separator.is_some());

    if !is_wide && !has_paths && !options.names_columns() && rows::is_one_row(head, dialect) {
        let (parser, start) = rows::of_one_row(head, dialect, reading)?;
        input.consume(start);
        return Ok(parser);
    }
    let top = match is_wide {
        true => header::above_rows(evidence, dialect, options),
        false if has_paths => {
            header::above_paths(evidence, dialect, separator.unwrap_or_default(), options)
        }
        false => header::above_columns(whole_lines, dialect, options)?,
    };
    for row in &top.doubtful {
        let (line, text) =
            (count_lines(&head[..row.start]) + 1, quoted(row.cells.join(" ").trim()));
        reading.notice(&format!(
            "took line {line}, {text}, for a heading; if it is data, give `header=no`"
        ));
    }
    let parser = if is_wide {
        rows::open(&top, head, dialect, reading)?
    } else {
        columns::open(&top, evidence, dialect, reading)?
    };
    input.consume(top.data_start);
    Ok(parser)
}
