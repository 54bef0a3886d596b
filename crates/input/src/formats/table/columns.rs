//! Reads chosen columns of a table, a position for each row.

use lagscan_kernels::Level;

use super::cells::Cells;
use super::dialect::{Dialect, ONE_COLUMN, Row, whole_rows};
use super::down::{Down, GroupSpellings};
use super::top::{REPEATED_HEADER, ROW_OF_TOTALS, Top, is_total};
use crate::dates::{self, Timebase};
use crate::error::Fault;
use crate::formats::tokens::{Field, Spellings, clean};
use crate::lines::count_lines;
use crate::parser::{Chunk, Heading, Numbering, Parser, Totals};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::Vocabulary;
use crate::{Error, Result};

/// The parser of the rows below `top`, which was found in `head`.
pub(super) fn open(
    top: &Top,
    head: &[u8],
    dialect: Dialect,
    reading: &Reading,
) -> Result<Box<dyn Parser>> {
    let (options, down) = (reading.options, Down::new(top, reading)?);
    let starts_with_words = top.cells(0).any(|cell| {
        Vocabulary::default().among_numbers().is_word(cell) && dates::parse(cell).is_none()
    });
    let least_width = (0..top.width).rfind(|&column| top.uses(column)).map_or(1, |last| last + 1);
    let has_paths = down.fields[0].1.separator.is_some();
    let empty_rows = if has_paths || options.missing.iter().flatten().any(|mark| mark.is_empty()) {
        EmptyRows::Missing
    } else if least_width > 1 {
        EmptyRows::LeftOut
    } else if is_double_spaced(&head[top.data_start..], dialect) {
        EmptyRows::Spacing
    } else {
        EmptyRows::MissingBetween
    };
    Ok(Box::new(Columns {
        dialect,
        level: reading.level,
        down,
        width: top.width,
        least_width,
        header: top.names.clone(),
        refuses_totals: top.width > 1
            && !top.data.iter().rev().skip(1).any(|row| is_total(row.cell(0).as_bytes())),
        refuses_comments: options.comments.is_none()
            && top.width > 1
            && !dialect.is(" ")
            && starts_with_words,
        empty_rows,
        lines_before: count_lines(&head[..top.data_start]),
    }))
}

/// What the rows without a value stand for.
#[derive(Clone, Copy, PartialEq)]
enum EmptyRows {
    /// Nothing, in a table of several columns.
    LeftOut,
    /// Missing values, because the user says so; or empty paths.
    Missing,
    /// Missing values where they stand between values: the empty cells of a single column.
    MissingBetween,
    /// Nothing, as long as there is one between any two values.
    Spacing,
}

/// Whether `row` has no value. A lone `""` is how a `single` column says that one is missing.
#[inline]
fn is_empty(row: &Row, text: &[u8], single: bool) -> bool {
    row.cells.iter().all(|cell| cell.trim_ascii().is_empty())
        && !(single && text[row.start] == b'"')
}

/// Whether there is exactly one empty row between any two values of the single column `text`.
fn is_double_spaced(text: &[u8], dialect: Dialect) -> bool {
    let (mut values, mut empty, mut even) = (0, 0, true);
    // Faults are left to the parser.
    let _ = dialect.each_row(text, |row| {
        empty += row.blanks;
        if row.is_comment {
            return Ok(true);
        } else if is_empty(&row, text, true) {
            empty += 1;
        } else {
            even = std::mem::take(&mut empty) == 1 || values == 0;
            values += 1;
        }
        Ok(even)
    });
    even && values > 1
}

struct Columns {
    dialect: Dialect,
    level: Level,
    down: Down,
    /// The cells of a row, and how many of them are not a trailing delimiter's.
    width: usize,
    least_width: usize,
    header: Vec<String>,
    refuses_totals: bool,
    /// Whether a comment with the cells of a row may as well be one.
    refuses_comments: bool,
    empty_rows: EmptyRows,
    lines_before: u64,
}

impl Columns {
    /// How each line is read, if it is one cell and nothing more.
    fn only_field(&self) -> Option<&Field> {
        match (&self.down.fields[..], self.dialect.delimiter, self.down.group, &self.down.time) {
            ([(_, field)], ONE_COLUMN, None, None) => Some(field),
            _ => None,
        }
    }

    /// How many missing values `rows` empty rows before a row stand for.
    #[inline]
    fn gap(
        &self,
        rows: u64,
        is_first: bool,
        sheet: &mut Sheet,
    ) -> std::result::Result<u64, String> {
        match self.empty_rows {
            EmptyRows::Missing => return Ok(rows),
            EmptyRows::LeftOut => sheet.skipped.empty_rows += rows,
            _ if is_first => {}
            EmptyRows::MissingBetween => {
                sheet.skipped.empty_rows += rows;
                return Ok(rows);
            }
            EmptyRows::Spacing if rows == 1 => sheet.skipped.empty_rows += rows,
            EmptyRows::Spacing => {
                return Err("the column is double-spaced until here; remove the blank lines, or give `missing=''` if they are missing values".into());
            }
        }
        Ok(0)
    }

    /// Counts a comment that has the shape of a row, or refuses it if it may be one.
    fn skip_comment(&self, cells: Cells, sheet: &mut Sheet) -> std::result::Result<(), String> {
        let is_like_row = (self.least_width..=self.width).contains(&cells.len());
        if is_like_row && self.refuses_comments {
            return Err("this line starts like a comment, but has the cells of a row; give `comments=no` if it is data, or `comments=yes` if it is not".into());
        }
        sheet.skipped.comments += u64::from(is_like_row);
        Ok(())
    }

    /// Adds one row. The main column comes last, so that it has only whole rows.
    #[inline]
    fn push(
        &self,
        cells: Cells,
        spellings: &mut [Spellings],
        groups: &mut GroupSpellings,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), String> {
        if let Some(cell) = self.down.group.map(|column| cells.get(column)) {
            groups.push(cell, &mut sheet.groups, || clean(cell).map(String::from))?;
        }
        if let Some(time) = &self.down.time {
            sheet.times.push(time.read_row(cells)?);
        }
        for (((column, field), spellings), piece) in
            self.down.fields.iter().zip(spellings).zip(&mut sheet.pieces).rev()
        {
            field.push(cells.get(*column), spellings, piece)?;
        }
        Ok(())
    }

    /// Refuses a row that would be misread as data.
    #[inline]
    fn check(&self, cells: Cells) -> std::result::Result<(), String> {
        let (len, width) = (cells.len(), self.width);
        let overflows = || cells.iter().skip(width).any(|cell| !cell.trim_ascii().is_empty());
        if len < self.least_width || len > width && overflows() {
            return Err(format!(
                "this row has {len} cells but the table has {width} columns; correct it, or give `per_line` if each row is a record"
            ));
        }
        let repeats = |(name, cell): (&String, &[u8])| name.as_bytes() == cell;
        if self.header.len() > 1 && self.header.iter().zip(cells.iter()).all(repeats) {
            return Err(REPEATED_HEADER.into());
        }
        if self.refuses_totals && is_total(cells.get(0)) {
            return Err(ROW_OF_TOTALS.into());
        }
        Ok(())
    }
}

impl Parser for Columns {
    fn cut(&self, ahead: &[u8]) -> usize {
        let rows = |ahead: &[u8]| match self.empty_rows {
            EmptyRows::LeftOut | EmptyRows::Missing => whole_rows(ahead),
            // Only the next value shows that empty rows do not end the file.
            EmptyRows::MissingBetween | EmptyRows::Spacing => self.dialect.filled_rows(ahead),
        };
        // No number spans lines, and looking for quotes would hold up the other threads.
        match self.only_field().is_some_and(|field| field.binned) {
            true => rows(ahead),
            false => self.dialect.cut_outside_quotes(ahead, rows),
        }
    }

    fn parse(
        &self,
        Chunk { bytes, offset }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        if let Some(field) = self.only_field().filter(|_| self.empty_rows != EmptyRows::Spacing) {
            let (piece, line_end): (_, &[u8]) =
                (&mut sheet.pieces[0], if bytes.ends_with(b"\r\n") { b"\r\n" } else { b"\n" });
            let numbers = field.push_numbers(self.level, bytes, piece).map(Ok);
            if let Some(outcome) =
                numbers.or_else(|| field.push_characters(self.level, bytes, line_end, piece))
            {
                return outcome;
            }
        }
        let mut spellings: Vec<_> = self.down.fields.iter().map(|_| Spellings::default()).collect();
        let mut groups = GroupSpellings::default();
        let (mut empty_rows, mut is_first) = (0, offset == 0);
        self.dialect.each_row(bytes, |row| {
            if row.is_comment {
                return self
                    .skip_comment(row.cells, sheet)
                    .map(|()| true)
                    .map_err(Fault::at(row.start));
            }
            empty_rows += row.blanks;
            if is_empty(&row, bytes, self.least_width == 1) {
                if self.empty_rows != EmptyRows::Missing {
                    empty_rows += 1;
                    return Ok(true);
                }
            } else {
                self.check(row.cells).map_err(Fault::at(row.start))?;
            }
            let mut push = |cells: Cells, sheet: &mut Sheet| {
                self.push(cells, &mut spellings, &mut groups, sheet)
            };
            self.gap(std::mem::take(&mut empty_rows), std::mem::take(&mut is_first), sheet)
                .and_then(|gap| (0..gap).try_for_each(|_| push(Cells::default(), sheet)))
                .and_then(|()| push(row.cells, sheet))
                .map_err(Fault::at(row.start))?;
            Ok(true)
        })
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(self.lines_before)
    }

    fn headings(&self) -> Vec<Heading> {
        self.down.headings()
    }

    fn timebase(&self) -> Option<Timebase> {
        self.down.time.as_ref().map(|time| time.base.clone())
    }

    fn finish(&self, totals: Totals, reading: &Reading) -> Result<()> {
        if totals.positions == 0 {
            return Err(Error::content("the table has no rows of values"));
        }
        totals.notice_comments(reading);
        match totals.skipped.empty_rows {
            0 => {}
            rows if self.empty_rows == EmptyRows::MissingBetween => reading.notice(&format!(
                "took the empty rows between values ({rows}) for missing values; remove them if they are not"
            )),
            rows => reading.notice(&format!(
                "left out the empty rows between values ({rows}); if they are missing values, give `missing=''`"
            )),
        }
        Ok(())
    }
}
