//! Reads a data frame by the rules of a table, straight from its columns.
//!
//! The pipeline deals in bytes. Here they are those of the first column that is read, and a chunk of
//! them stands for the same rows of every column.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::along::Along;
use super::down::{Down, GroupSpellings};
use super::top::{Line, Top};
use crate::dates::{self, SECOND, Timebase, UNDATED};
use crate::error::Fault;
use crate::formats::array::Array;
use crate::formats::tokens::{Field, Spellings};
use crate::frame::{Content, Frame, FrameColumn};
use crate::input::SharedBytes;
use crate::parser::{Chunk, Heading, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::{Fixed, SAMPLE_TOKENS};
use crate::{Error, Result};

/// The most columns times rows that are judged, and the least rows.
const SAMPLE_CELLS: usize = 1 << 14;
const LEAST_ROWS: usize = 20;

type Parsed = std::result::Result<(), Fault>;

/// The parser of `frame`, and the bytes to give it.
pub(crate) fn open(frame: &dyn Frame, reading: &Reading) -> Result<(Box<dyn Parser>, SharedBytes)> {
    let (options, top) = (reading.options, top(frame)?);
    let rows = Cell::new(None);
    let column = |index: usize| {
        let column = Column::new(frame.column(index, None)?);
        let has_mask_len =
            column.own.mask.as_deref().is_none_or(|mask| mask.as_ref().len() == column.len);
        match rows.replace(Some(column.len)).is_none_or(|rows| rows == column.len) && has_mask_len {
            true => Ok(column),
            false => Err(Error::content("its columns differ in length")),
        }
    };
    if options.per_line && options.separator.is_none() || options.columns.is_some() {
        let along = Along::new(&top, reading)?;
        let mut field = along.field.clone();
        let columns: Vec<Column> =
            along.up_to(along.columns.end.min(top.width)).map(column).collect::<Result<_>>()?;
        let shared = columns[0]
            .levels()
            .filter(|&levels| columns.iter().all(|other| other.levels() == Some(levels)));
        let levels = shared
            .filter(|_| !field.binned)
            .map(|levels| field.vocabulary.declare(levels))
            .unwrap_or_default();
        let bytes = columns[0].own.bytes.clone();
        return Ok((Box::new(Rows { columns, field, levels }), bytes));
    }
    let down = Down::new(&top, reading)?;
    let (mut headings, mut fields) = (down.headings(), Vec::new());
    for ((index, mut field), heading) in down.fields.iter().cloned().zip(&mut headings) {
        let column = column(index)?;
        if let Some(levels) = column.levels().filter(|_| !field.binned && field.separator.is_none())
        {
            heading.levels = field.vocabulary.declare(levels);
        }
        let is_plain =
            field.separator.is_none() && !matches!(column.own.content, Content::Times { .. });
        let array = is_plain.then(|| {
            Array::of_column(column.own.word, column.names().map(<[_]>::to_vec), &field, reading)
        });
        fields.push((column, field, array));
    }
    let times = down.time.iter().flat_map(|time| time.columns());
    let parser = Columns {
        group: down.group.map(column).transpose()?,
        times: times.map(|index| Ok((index, column(index)?))).collect::<Result<_>>()?,
        down,
        headings,
        fields,
    };
    let bytes = parser.fields[0].0.own.bytes.clone();
    Ok((Box::new(parser), bytes))
}

/// The names and the first rows of `frame`, as a file would spell them.
fn top(frame: &dyn Frame) -> Result<Top> {
    let names = frame.names();
    let rows = (SAMPLE_CELLS / names.len().max(1)).clamp(LEAST_ROWS, SAMPLE_TOKENS);
    let mut data: Vec<Line> = Vec::new();
    for index in 0..names.len() {
        let column = Column::new(frame.column(index, Some(rows))?);
        data.resize_with(column.len.min(rows), Line::default);
        for (row, line) in data.iter_mut().enumerate() {
            line.cells.push(column.token(row).trim().into());
        }
    }
    if data.is_empty() {
        return Err(Error::content("it is empty; give at least one symbol"));
    }
    Ok(Top { width: names.len(), names, prefers_names: true, data, ..Top::default() })
}

/// A column, and its number of rows.
struct Column {
    own: FrameColumn,
    len: usize,
}

impl Column {
    fn new(own: FrameColumn) -> Self {
        Self { len: (*own.bytes).as_ref().len() / own.word.bytes, own }
    }

    fn levels(&self) -> Option<&[String]> {
        if let Content::Levels(levels) = &self.own.content { Some(levels) } else { None }
    }

    /// The tokens that the numbers stand for, if they do.
    fn names(&self) -> Option<&[String]> {
        if let Content::Tokens(tokens) = &self.own.content { Some(tokens) } else { self.levels() }
    }

    fn words(&self, rows: Range<usize>) -> &[u8] {
        let size = self.own.word.bytes;
        (*self.own.bytes).as_ref().get(rows.start * size..rows.end * size).unwrap_or_default()
    }

    fn mask(&self, rows: Range<usize>) -> &[u8] {
        self.own.mask.as_deref().and_then(|mask| mask.as_ref().get(rows)).unwrap_or_default()
    }

    /// The number in `row`, or no bytes if it is masked.
    fn word(&self, row: usize) -> &[u8] {
        if matches!(self.mask(row..row + 1), [1..=255]) { &[] } else { self.words(row..row + 1) }
    }

    /// The time in `row`, if the column has times.
    fn time(&self, row: usize) -> Option<f64> {
        let Content::Times { unit, .. } = self.own.content else { return None };
        let number = Some(self.word(row))
            .filter(|word| !word.is_empty())
            .and_then(|word| self.own.word.number(word));
        Some(number.map_or(UNDATED, |number| (number * (unit * SECOND)).round()))
    }

    /// The cell in `row`, as a file would spell it.
    fn token(&self, row: usize) -> Cow<'_, str> {
        let word = self.word(row);
        match (&self.own.content, self.names()) {
            _ if word.is_empty() => "".into(),
            (_, Some(names)) => self.own.word.index(word, names).map_or("", String::as_str).into(),
            (&Content::Times { zoned, .. }, _) => {
                let time = self.time(row).and_then(dates::civil);
                time.map_or(String::new(), |time| format!("{time}{}", if zoned { "Z" } else { "" }))
                    .into()
            }
            _ => self.own.word.token(word).unwrap_or_default().into(),
        }
    }

    /// The rows that a chunk of this column stands for, and a way to say that one has a fault.
    fn rows(&self, chunk: Chunk) -> (Range<usize>, impl Fn(usize, String) -> Fault) {
        let size = self.own.word.bytes;
        let first = chunk.offset as usize / size;
        (first..first + chunk.bytes.len() / size, move |row, cause| Fault {
            offset: (row - first) * size,
            cause,
        })
    }
}

/// Reads down the columns.
struct Columns {
    down: Down,
    headings: Vec<Heading>,
    /// The main column and the sources, each with the parser of its numbers if they are plain.
    fields: Vec<(Column, Field, Option<Array>)>,
    group: Option<Column>,
    /// The columns of the time, each with its index.
    times: Vec<(usize, Column)>,
}

impl Parser for Columns {
    fn cut(&self, ahead: &[u8]) -> usize {
        ahead.len() - ahead.len() % self.fields[0].0.own.word.bytes
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> Parsed {
        let (rows, fault) = self.fields[0].0.rows(chunk);
        if let Some(column) = &self.group {
            let mut groups = GroupSpellings::default();
            for row in rows.clone() {
                let name = || Ok(column.token(row).trim().into());
                groups
                    .push(column.word(row), &mut sheet.groups, name)
                    .map_err(|cause| fault(row, cause))?;
            }
        }
        if let Some(((_, column), time)) = self.times.first().zip(self.down.time.as_ref()) {
            for row in rows.clone() {
                let cell = |index: usize| {
                    let column = self.times.iter().find(|(own, _)| *own == index);
                    column
                        .map(|(_, column)| column.token(row).trim().to_owned())
                        .unwrap_or_default()
                };
                let readings =
                    column.time(row).map_or_else(|| time.read(cell), |time| Ok([time; 2]));
                sheet.times.push(readings.map_err(|cause| fault(row, cause))?);
            }
        }
        for ((column, field, array), piece) in self.fields.iter().zip(&mut sheet.pieces).rev() {
            if let Some(array) = array {
                let pushed =
                    array.push(column.words(rows.clone()), column.mask(rows.clone()), piece);
                pushed.map_err(|Fault { offset, cause }| {
                    fault(rows.start + offset / column.own.word.bytes, field.advise(cause))
                })?;
                continue;
            }
            let mut spellings = Spellings::default();
            for row in rows.clone() {
                field
                    .push(column.token(row).as_bytes(), &mut spellings, piece)
                    .map_err(|cause| fault(row, cause))?;
            }
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(self.fields[0].0.own.word.bytes)
    }

    fn headings(&self) -> Vec<Heading> {
        self.headings.clone()
    }

    fn timebase(&self) -> Option<Timebase> {
        self.down.time.as_ref().map(|time| time.base.clone())
    }
}

/// Reads a record from each row.
struct Rows {
    columns: Vec<Column>,
    field: Field,
    levels: Fixed,
}

impl Parser for Rows {
    /// So few rows that all their cells are about as many as a chunk's.
    fn cut(&self, ahead: &[u8]) -> usize {
        let size = self.columns[0].own.word.bytes;
        (ahead.len() / size / self.columns.len()).max(1) * size
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> Parsed {
        let ((rows, fault), piece) = (self.columns[0].rows(chunk), &mut sheet.pieces[0]);
        let (mut spellings, mut cells) = (Spellings::default(), Vec::new());
        for row in rows {
            cells.clear();
            cells.extend(self.columns.iter().map(|column| column.token(row)));
            // As in a file, empty cells after the last state only fill the row.
            let len = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            for cell in &cells[..len] {
                self.field
                    .push(cell.as_bytes(), &mut spellings, piece)
                    .map_err(|cause| fault(row, cause))?;
            }
            piece.end_record();
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(self.columns[0].own.word.bytes)
    }

    fn headings(&self) -> Vec<Heading> {
        vec![Heading {
            name: String::new(),
            binned: self.field.binned,
            levels: self.levels.clone(),
        }]
    }
}
