//! Reads along the rows of a table: one long row, or a record for each.

use std::io::BufRead;

use lagscan_kernels::Level;

use super::dialect::{Dialect, whole_rows};
use crate::error::{Fault, quoted};
use crate::formats::tokens::{Field, Spellings, clean};
use crate::input::Input;
use crate::lines::{count_lines, is_comment, is_line_end, lines};
use crate::parser::{Chunk, Numbering, Parser, Totals};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::{CONVINCING_TOKENS, SAMPLE_TOKENS, Value, Vocabulary};
use crate::{Error, Result};

/// Whether `head` is one row of values, perhaps under a title.
pub(super) fn is_one_row(head: &[u8], dialect: Dialect) -> bool {
    let data = lines(head).filter(|(_, line)| !is_comment(line));
    match data.take(3).map(|(_, line)| dialect.width(line)).collect::<Vec<_>>()[..] {
        [width] => width > 1,
        [title, width] => title == 1 && width > 8,
        _ => false,
    }
}

pub(super) fn open(
    input: &mut Input,
    head_len: usize,
    dialect: Dialect,
    reading: &Reading,
) -> Box<dyn Parser> {
    let options = reading.options;
    let head = input.head(head_len);
    let data: Vec<_> = lines(head).filter(|(_, line)| !is_comment(line)).take(20).collect();
    // The name of a lone row is not a line above it, but its first cell.
    let is_lone = !options.per_line && data.len() == 1;
    let has_header = !is_lone && options.header.unwrap_or_else(|| is_header(&data, dialect));
    if let (true, None, [(_, header), ..]) = (has_header, options.header, &data[..]) {
        let header = quoted(&String::from_utf8_lossy(header));
        reading.notice(&format!("took {header} for a heading; if it is data, give `header=no`"));
    }
    let data = &data[usize::from(has_header).min(data.len())..];
    let mut start = data.first().map_or(head.len(), |&(start, _)| start);
    let mut vocabulary = Vocabulary::new(options, true);
    if dialect != Dialect(b',') {
        vocabulary.decimal = dialect.decimal(&head[start..]);
    }
    // A row may start with a label, which says nothing against the numbers after it.
    vocabulary.numeric = [0, 1].into_iter().any(|labels| {
        let sample = data.iter().flat_map(|(_, line)| dialect.split(line).skip(labels));
        let sample = sample.take(SAMPLE_TOKENS).flat_map(|cell| clean(unbracketed(cell)));
        vocabulary.are_numbers(sample, CONVINCING_TOKENS)
    });
    if is_lone {
        let line = data[0].1;
        let indent =
            if dialect == Dialect::SPACES { line.len() - line.trim_ascii_start().len() } else { 0 };
        let len = indent + dialect.split(&line[indent..]).next().map_or(0, <[u8]>::len);
        let name = clean(&line[..len]).unwrap_or_default();
        let is_name = || vocabulary.numeric && !name.starts_with('[') && vocabulary.is_word(name);
        if len < line.len() && options.header.unwrap_or_else(is_name) {
            start += len + 1;
            if options.header.is_none() {
                let name = quoted(name);
                reading.notice(&format!(
                    "took {name} for the row's name; if it is data, give `header=no`"
                ));
            }
        }
    }
    let parser = Rows {
        dialect,
        level: reading.level,
        field: Field { vocabulary, binned: options.classes().is_some() },
        lines_before: count_lines(&head[..start]),
    };
    input.consume(start);
    Box::new(parser)
}

/// A cell without the bracket that starts or ends a list in Python or JSON.
#[inline]
fn unbracketed(cell: &[u8]) -> &[u8] {
    let cell = cell.trim_ascii();
    match (cell.strip_prefix(b"["), cell.strip_suffix(b"]")) {
        (Some(inner), None) | (None, Some(inner)) => inner,
        _ => cell,
    }
}

/// Whether the first line is all different words, none of which comes again.
fn is_header(lines: &[(usize, &[u8])], dialect: Dialect) -> bool {
    let values = |line: &[u8]| -> Vec<Value> {
        dialect
            .split(line)
            .filter(|cell| !cell.is_empty())
            .take(64)
            .map(|cell| Value::new(String::from_utf8_lossy(cell).trim_matches(['"', ' '])))
            .collect()
    };
    let [(_, first), rest @ ..] = lines else { return false };
    let (first, rest): (_, Vec<_>) =
        (values(first), rest.iter().flat_map(|(_, line)| values(line)).collect());
    let is_name = |(i, cell): (usize, &Value)| {
        let is_word = cell.number.is_none() && cell.name.len() > 1 && cell.name != "NA";
        is_word && !first[..i].contains(cell) && !rest.contains(cell)
    };
    rest.len() > 8 && first.iter().enumerate().all(is_name)
}

struct Rows {
    dialect: Dialect,
    level: Level,
    field: Field,
    lines_before: u64,
}

impl Parser for Rows {
    /// After the last whole row, or else after the last delimiter.
    fn cut(&self, ahead: &[u8]) -> usize {
        self.dialect.cut_outside_quotes(ahead, |ahead| match whole_rows(ahead) {
            0 => {
                ahead.iter().rposition(|&byte| self.dialect.separates(byte)).map_or(0, |at| at + 1)
            }
            len => len,
        })
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        if let Some(outcome) =
            self.field.push_characters(self.level, bytes, &[self.dialect.0], piece)
        {
            return outcome;
        }
        if bytes.first().copied().is_some_and(is_line_end) {
            piece.end_record();
        }
        let mut spellings = Spellings::default();
        self.dialect.each_row(bytes, |row| {
            let ends_line = is_line_end(bytes[row.end - 1]);
            // A delimiter at the end of a row or of a chunk starts no cell.
            let trailing =
                row.cells.iter().next_back().is_some_and(|cell| cell.trim_ascii().is_empty());
            for cell in row.cells.iter().take(row.cells.len() - usize::from(trailing)) {
                let cell = unbracketed(cell);
                self.field.push(cell, &mut spellings, piece).map_err(Fault::at(row.start))?;
            }
            if ends_line {
                piece.end_record();
            }
            Ok(true)
        })
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(self.lines_before)
    }

    fn finish(&self, totals: Totals, reading: &Reading) -> Result<()> {
        if !reading.options.per_line && totals.records > 1 {
            return Err(Error::content(
                "it has several long rows; give `per_line` to read each as a record, or choose a `column`",
            ));
        }
        Ok(())
    }
}
