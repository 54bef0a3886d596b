//! Reads along the rows of a table: one long row, or a record for each.

use lagscan_kernels::Level;

use super::along::{ALL, Along};
use super::dialect::{Dialect, Row, whole_rows};
use super::top::{REPEATED_HEADER, ROW_OF_TOTALS, Top, is_total};
use crate::error::{Fault, quoted};
use crate::formats::tokens::{Field, Spellings, clean, unbracketed};
use crate::lines::{count_lines, is_line_end, lines};
use crate::parser::{Chunk, Numbering, Parser, Totals};
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::value::{SAMPLE_TOKENS, Vocabulary};
use crate::{Error, Result};

/// The parser of the rows below `top`, which was found in `head`. Each is a record.
pub(super) fn open(
    top: &Top,
    head: &[u8],
    dialect: Dialect,
    reading: &Reading,
) -> Result<Box<dyn Parser>> {
    let (along, lines_before) = (Along::new(top, reading)?, count_lines(&head[..top.data_start]));
    Ok(Box::new(Rows {
        dialect,
        level: reading.level,
        along,
        header: top.names.clone(),
        is_one: false,
        lines_before,
    }))
}

/// Whether `head` is one row of values, perhaps under a title.
pub(super) fn is_one_row(head: &[u8], dialect: Dialect) -> bool {
    let data = lines(head).filter(|(_, line)| !dialect.is_comment(line));
    match data.take(3).map(|(_, line)| dialect.width(line)).collect::<Vec<_>>()[..] {
        [width] => width > 1,
        [title, width] => title == 1 && width > 8,
        _ => false,
    }
}

/// The parser of the one row in `head`, and where its values start. Its name may be on the line
/// above it, or be a word before its numbers.
pub(super) fn of_one_row(
    head: &[u8],
    dialect: Dialect,
    reading: &Reading,
) -> Result<(Box<dyn Parser>, usize)> {
    let options = reading.options;
    let data: Vec<_> = lines(head).filter(|(_, line)| !dialect.is_comment(line)).collect();
    let (row_start, row) = data[data.len() - 1];
    let cells: Vec<&str> =
        dialect.split(row).take(SAMPLE_TOKENS).flat_map(|cell| clean(unbracketed(cell))).collect();
    let mut vocabulary = Vocabulary::new(options, true);
    if !dialect.is(",") {
        vocabulary.decimal = dialect.decimal(&head[row_start..]);
    }
    let mut field = Field::new(&cells, vocabulary, options);
    field.vocabulary.numeric |= field.vocabulary.starts_with_numbers(cells.iter().skip(1).copied());

    let (mut start, line) = data[0];
    let indent = if dialect.is(" ") { line.len() - line.trim_ascii_start().len() } else { 0 };
    let len = indent + dialect.split(&line[indent..]).next().map_or(0, <[u8]>::len);
    let name = clean(&line[..len]).unwrap_or_default();
    let is_name = match data.len() {
        1 => field.vocabulary.numeric && !name.starts_with('['),
        _ => !cells.contains(&name),
    };
    if options.header.unwrap_or(is_name && field.vocabulary.is_word(name)) {
        start = if data.len() == 1 { (start + len + 1).min(head.len()) } else { row_start };
        if options.header.is_none() {
            let name = quoted(name);
            reading.notice(&format!(
                "took {name} for the row's name; if it is data, give `header=no`"
            ));
        }
    }
    let (along, lines_before) =
        (Along { columns: ALL, is_reversed: false, field }, count_lines(&head[..start]));
    Ok((
        Box::new(Rows {
            dialect,
            level: reading.level,
            along,
            header: Vec::new(),
            is_one: true,
            lines_before,
        }),
        start,
    ))
}

struct Rows {
    dialect: Dialect,
    level: Level,
    along: Along,
    header: Vec<String>,
    /// Whether there is to be only one row.
    is_one: bool,
    lines_before: u64,
}

impl Rows {
    /// Adds the states of `row`, which goes on in the next chunk unless it `is_whole`.
    #[inline]
    fn push(
        &self,
        row: &Row,
        is_whole: bool,
        spellings: &mut Spellings,
        piece: &mut Piece,
    ) -> std::result::Result<(), String> {
        let Along { columns, field, .. } = &self.along;
        let repeats = |(name, cell): (&String, &[u8])| name.as_bytes() == cell;
        if self.header.len() > 1
            && self.header.len() == row.cells.len()
            && self.header.iter().zip(row.cells.iter()).all(repeats)
        {
            return Err(REPEATED_HEADER.into());
        }
        if columns.start > 0 && is_total(row.cells.get(0)) {
            return Err(ROW_OF_TOTALS.into());
        }
        // Empty cells after the last state only fill the row, and a chunk ends with a delimiter.
        let states = columns.start..columns.end.min(row.cells.len());
        let last = states.clone().rfind(|&column| !unbracketed(row.cells.get(column)).is_empty());
        let end = last.map_or(0, |last| last + 1).max(if is_whole {
            0
        } else {
            states.end.saturating_sub(1)
        });
        self.along
            .up_to(end)
            .try_for_each(|column| field.push(unbracketed(row.cells.get(column)), spellings, piece))
    }
}

impl Parser for Rows {
    /// After the last whole row, or else, if all cells are states, after the last delimiter.
    fn cut(&self, ahead: &[u8]) -> usize {
        self.dialect.cut_outside_quotes(ahead, |ahead| match whole_rows(ahead) {
            0 if self.along.columns == ALL => {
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
        if self.along.columns == ALL
            && let Some(outcome) = self.along.field.push_characters(
                self.level,
                bytes,
                &[self.dialect.delimiter],
                piece,
            )
        {
            return outcome;
        }
        if bytes.first().copied().is_some_and(is_line_end) {
            piece.end_record();
        }
        let mut spellings = Spellings::default();
        self.dialect.each_row(bytes, |row| {
            if row.is_comment {
                sheet.skipped.comments += u64::from(!self.is_one && row.cells.len() > 1);
                return Ok(true);
            }
            let ends_line = is_line_end(bytes[row.end - 1]);
            let is_whole = ends_line || self.along.columns != ALL;
            self.push(&row, is_whole, &mut spellings, piece).map_err(Fault::at(row.start))?;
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
        totals.notice_comments(reading);
        if self.is_one && totals.records > 1 {
            return Err(Error::content(
                "it has several long rows; give `per_line` to read each as a record, or choose a `column`",
            ));
        }
        Ok(())
    }
}
