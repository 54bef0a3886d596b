//! Finds where the data of a table starts, and what its columns are called.
//!
//! A row is *foreign* if it is unlike the rows below it. The header is a foreign row; titles may
//! stand above it, and units below it.
//!
//! | A sequence runs | A foreign row has |
//! |---|---|
//! | down one of the `columns` | a word where the others have numbers or dates; or, if all columns are words, a word that never comes again although the others do |
//! | along `records`, which are rows or paths | none of the states that the others share; or numbers that count up, such as years |

mod columns;
mod records;

use self::columns::Evidence;
use super::dialect::Dialect;
use super::top::{Line, Top, same_name};
use crate::formats::tokens::{clean, unbracketed};
use crate::lines::lines;
use crate::value::{Decimal, SAMPLE_TOKENS};
use crate::{Error, ReadOptions, Result};

/// The rows that may precede the data.
const PREAMBLE_ROWS: usize = 50;

/// Which rows are not data.
struct Headings {
    header: Option<usize>,
    /// The first row of data.
    first: usize,
    /// Whether the header could not be data.
    is_certain: bool,
}

/// The top of a table that is read down its columns.
pub(super) fn above_columns(head: &[u8], dialect: Dialect, options: &ReadOptions) -> Result<Top> {
    let rows = sample(head, dialect);
    let evidence = Evidence::new(&rows, options);
    let (headings, width) = (evidence.headings(options), evidence.width);
    let top = top(head, dialect, rows, width, headings);
    if options.header.is_none() && may_be_numbered(&top) {
        return Err(Error::content(
            "its first row, 0,1,2..., may number the columns or be data; give `header=yes` or `header=no`",
        ));
    }
    Ok(top)
}

/// The top of a table in which each row is a record.
pub(super) fn above_rows(head: &[u8], dialect: Dialect, options: &ReadOptions) -> Top {
    let mut rows = sample(head, dialect);
    // A row may be a list, as Python prints it.
    for row in rows.iter_mut().filter(|row| row.cell(0).starts_with('[')) {
        for cell in &mut row.cells {
            *cell = clean(unbracketed(cell.as_bytes())).unwrap_or(cell).to_owned();
        }
    }
    rows.retain(|row| row.filled().next().is_some());
    let states: Vec<Vec<&str>> = rows.iter().map(|row| row.filled().collect()).collect();
    let headings = records::headings(&rows, &states, options);
    let longest = rows[headings.first..].iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut top = top(head, dialect, rows, longest, headings);
    top.width = top.width.max(longest);
    if !dialect.is(",") {
        top.decimal = dialect.decimal(&head[top.data_start..]);
    }
    top
}

/// The top of a table that has paths in a column.
pub(super) fn above_paths(
    head: &[u8],
    dialect: Dialect,
    separator: &str,
    options: &ReadOptions,
) -> Top {
    let rows = sample(head, dialect);
    let evidence = Evidence::new(&rows, options);
    let states = rows
        .iter()
        .map(|row| row.filled().flat_map(|cell| cell.split(separator)).map(str::trim).collect());
    let headings = match evidence.numeric[..] {
        [_, ..] if evidence.width > 1 => evidence.headings(options),
        _ => records::headings(&rows, &states.collect::<Vec<_>>(), options),
    };
    let width = evidence.width;
    top(head, dialect, rows, width, headings)
}

fn top(
    head: &[u8],
    dialect: Dialect,
    mut rows: Vec<Line>,
    width: usize,
    headings: Headings,
) -> Top {
    let Headings { header, first, is_certain } = headings;
    let data = rows.split_off(first);
    let above = &head[..data.first().map_or(0, |row| row.start)];
    let mut names = header.map_or_else(
        || commented_names(above, dialect, width),
        |header| rows[header].cells.clone(),
    );
    // R writes no name over its row names. With commas, the extra cell may be a fraction.
    let has_row_names = || {
        let is_quoted = data.iter().all(|row| head[row.start] == b'"');
        (is_quoted || !dialect.is(",")) && data.iter().any(|row| row.filled().count() == width)
    };
    if header.is_some() && names.len() + 1 == width && has_row_names() {
        names.insert(0, String::new());
    }
    if let Some(first) = names.first_mut() {
        *first = first.trim_start_matches(['#', ' ']).to_owned();
    }
    // Without a header, the comments above the first row are no part of the data.
    let last_line = lines(above).last().filter(|_| header.is_none());
    let after_comments = last_line.map(|(start, line)| {
        start + line.len() + 1 + usize::from(head[start + line.len()..].starts_with(b"\r\n"))
    });
    Top {
        width: if names.is_empty() { width } else { names.len() },
        names,
        prefers_names: false,
        data_start: rows
            .last()
            .map_or(0, |row| row.end)
            .max(after_comments.unwrap_or(0).min(above.len())),
        data,
        doubtful: rows.split_off(header.map_or(0, |row| row + usize::from(is_certain))),
        decimal: if dialect.is(";") { dialect.decimal(head) } else { Decimal::Point },
    }
}

/// Whether the first row of data is `0,1,2` or longer and ends unlike all the others, so that it
/// may as well be pandas' header over numbers.
fn may_be_numbered(top: &Top) -> bool {
    let [first, rest @ ..] = &top.data[..] else { return false };
    let last = first.cells.len() - 1;
    let is_alone = !rest.is_empty() && rest.iter().all(|row| row.cell(last) != first.cell(last));
    top.names.is_empty() && last >= 2 && first.is_numbered(0) && is_alone
}

fn has_name(row: &Line, name: &str) -> bool {
    // The exact search is far quicker, and thousands of names may be wanted.
    row.cells.iter().any(|cell| cell == name) || row.cells.iter().any(|cell| same_name(cell, name))
}

fn is_unit(cell: &str) -> bool {
    cell.starts_with(['(', '[']) && cell.contains(char::is_alphabetic)
}

fn sample(head: &[u8], dialect: Dialect) -> Vec<Line> {
    let (mut rows, mut cells_seen, mut blank) = (Vec::new(), 0, false);
    // A quote that the head leaves open ends the sample. If it is a fault, the parser will say so.
    let _ = dialect.each_row(head, |row| {
        if row.is_comment {
            return Ok(true);
        }
        let text = |cell| clean(cell).map_or_else(|_| String::from_utf8_lossy(cell), Into::into);
        let cells = row.cells.iter().map(|cell| text(cell).into_owned()).collect();
        let line =
            Line { start: row.start, end: row.end, follows_blank: blank || row.blanks > 0, cells };
        blank = line.filled().count() == 0;
        cells_seen += line.cells.len();
        rows.extend((!blank).then_some(line));
        Ok(rows.len()
            < if cells_seen < 4 * SAMPLE_TOKENS { SAMPLE_TOKENS } else { 2 * PREAMBLE_ROWS })
    });
    rows
}

/// The names in the last line of `comments`, where `numpy.savetxt` puts them, if there are enough.
fn commented_names(comments: &[u8], dialect: Dialect, width: usize) -> Vec<String> {
    let last = lines(comments)
        .last()
        .and_then(|(_, line)| line.strip_prefix(b"#").or(line.strip_prefix(b"%")));
    let names = sample(last.unwrap_or_default(), dialect).pop().map(|row| row.cells);
    names.filter(|names| names.len() == width).unwrap_or_default()
}
