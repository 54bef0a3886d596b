//! Reads chosen columns of a table, a position for each row.

use std::io::BufRead;

use foldhash::HashMap;
use lagscan_kernels::Level;

use super::cells::Cells;
use super::dialect::{Dialect, Row, whole_rows};
use super::header::{Line, Top, same_name};
use crate::error::{Fault, quoted};
use crate::formats::tokens::{Field, Spellings, clean};
use crate::input::Input;
use crate::lines::count_lines;
use crate::parser::{Chunk, Numbering, Parser, Totals};
use crate::piece::{RowGroups, Sheet};
use crate::reading::Reading;
use crate::value::{Value, Vocabulary};
use crate::{Error, Result};

pub(super) fn open(
    input: &mut Input,
    head_len: usize,
    dialect: Dialect,
    reading: &Reading,
) -> Result<Box<dyn Parser>> {
    let options = reading.options;
    let head = input.head(head_len);
    let top = Top::new(head, dialect, options);
    if options.header.is_none() && top.may_be_numbered() {
        return Err(Error::content(
            "its first row, 0,1,2..., may number the columns or be data; give `header=yes` or `header=no`",
        ));
    }
    for row in &top.doubtful {
        let (line, text) =
            (count_lines(&head[..row.start]) + 1, quoted(row.cells.join(" ").trim()));
        reading.notice(&format!(
            "took line {line}, {text}, for a heading; if it is data, give `header=no`"
        ));
    }

    let main = match &options.column {
        Some(name) => find(&top, name)?,
        None => {
            only_column(&top, options.group.as_deref().map(|name| find(&top, name)).transpose()?)?
        }
    };
    if let Some(word) = top.possible_name(main).filter(|_| options.header.is_none()) {
        let word = quoted(word);
        reading.notice(&format!("took {word} for data; if it names the column, give `header=yes`"));
    }
    let mut fields = vec![(main, field(&top, main, 0, reading))];
    let mut names = vec![String::new()];
    for (index, name) in options.sources.iter().enumerate() {
        let column = find(&top, name)?;
        let name = top.names.get(column).filter(|name| !name.is_empty()).unwrap_or(name);
        names.push(name.clone());
        fields.push((column, field(&top, column, index + 1, reading)));
    }
    let is_total = |row: &&Line| is_total(row.cell(0).as_bytes());
    let least_width = (0..top.width).rfind(|&column| top.uses(column)).map_or(1, |last| last + 1);
    let empty_rows = if options.missing.iter().flatten().any(|mark| mark.is_empty()) {
        EmptyRows::Missing
    } else if least_width > 1 {
        EmptyRows::LeftOut
    } else if is_double_spaced(&head[top.data_start..], dialect) {
        EmptyRows::Spacing
    } else {
        EmptyRows::MissingBetween
    };
    let parser = Columns {
        dialect,
        level: reading.level,
        group: options.group.as_deref().map(|name| find(&top, name)).transpose()?,
        width: top.width,
        least_width,
        header: top.names.clone(),
        refuses_totals: top.width > 1
            && top.data.iter().rev().skip(1).filter(is_total).count() == 0,
        empty_rows,
        lines_before: count_lines(&head[..top.data_start]),
        fields,
        names,
    };
    input.consume(top.data_start);
    Ok(Box::new(parser))
}

/// How `column` is read as the sample's column of this index. Classes are for the columns that hold
/// numbers, and for the main one in any case if it is alone.
fn field(top: &Top, column: usize, index: usize, reading: &Reading) -> Field {
    let options = reading.options;
    let vocabulary = top.vocabulary(column, Vocabulary::new(options, index == 0));
    let binned = reading.binned.get(index).copied().unwrap_or_else(|| {
        let values = top.data.iter().filter_map(|row| vocabulary.value(row.cell(column)));
        let (numbers, words): (Vec<_>, Vec<_>) = values.partition(|value| value.number.is_some());
        let must = index == 0 && (options.sources.is_empty() || options.bins.is_none());
        options.classes().is_some() && (must || numbers.len() >= 10 * words.len())
    });
    Field { vocabulary, binned }
}

/// The column with this number from 1, or this name.
fn find(top: &Top, name: &str) -> Result<usize> {
    if let Some(number) = name.parse().ok().filter(|number| (1..=top.width).contains(number)) {
        return Ok(number - 1);
    }
    let named = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..top.names.len()).filter(|&i| same(&top.names[i])).collect()
    };
    match (&named(&|own| own == name)[..], &named(&|own| same_name(own, name))[..]) {
        ([column], _) | (_, [column]) => Ok(*column),
        (_, []) => Err(Error::content(format!(
            "there is no column {}; choose one of {}",
            quoted(name),
            listed(top)
        ))),
        _ => Err(Error::content(format!(
            "several columns are called {}; give the number of one: {}",
            quoted(name),
            listed(top)
        ))),
    }
}

/// The one column that holds anything, the groups and an index without a name aside.
fn only_column(top: &Top, group: Option<usize>) -> Result<usize> {
    let is_index =
        |column| column == 0 && top.width > 1 && top.names.first().is_some_and(String::is_empty);
    let used = (0..top.width).filter(|&column| Some(column) != group && !is_index(column));
    match used.filter(|&column| top.uses(column)).collect::<Vec<_>>()[..] {
        [] => Ok(0),
        [column] => Ok(column),
        _ => Err(Error::content(format!(
            "it has several columns; choose one with `column`: {}. Or read each row as a record with `per_line`, or single characters with `format=text`",
            listed(top)
        ))),
    }
}

fn listed(top: &Top) -> String {
    const SHOWN: usize = 60;
    if top.names.is_empty() {
        return format!("1 to {} (there is no header)", top.width);
    }
    let entry = |(name, number): (&String, usize)| format!("{number} {}", quoted(name));
    let names: Vec<String> = top.names.iter().zip(1..).take(SHOWN).map(entry).collect();
    names.join(", ") + if top.names.len() > SHOWN { ", ..." } else { "" }
}

fn is_total(cell: &[u8]) -> bool {
    [&b"total"[..], b"totals", b"sum", b"grand total"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// What the rows without a value stand for.
#[derive(Clone, Copy, PartialEq)]
enum EmptyRows {
    /// Nothing, in a table of several columns.
    LeftOut,
    /// Missing values, because the user says so.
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
        if is_empty(&row, text, true) {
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
    /// The main column, then the sources.
    fields: Vec<(usize, Field)>,
    names: Vec<String>,
    group: Option<usize>,
    /// The cells of a row, and how many of them are not a trailing delimiter's.
    width: usize,
    least_width: usize,
    header: Vec<String>,
    refuses_totals: bool,
    empty_rows: EmptyRows,
    lines_before: u64,
}

impl Columns {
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
            EmptyRows::LeftOut => sheet.empty_rows += rows,
            _ if is_first => {}
            EmptyRows::MissingBetween => {
                sheet.empty_rows += rows;
                return Ok(rows);
            }
            EmptyRows::Spacing if rows == 1 => sheet.empty_rows += rows,
            EmptyRows::Spacing => {
                return Err("the column is double-spaced until here; remove the blank lines, or give `missing=''` if they are missing values".into());
            }
        }
        Ok(0)
    }

    /// Refuses a row that would be misread as data.
    #[inline]
    fn check(&self, cells: Cells) -> std::result::Result<(), String> {
        let (len, width) = (cells.len(), self.width);
        let overflows = || cells.iter().skip(width).any(|cell| !cell.trim_ascii().is_empty());
        if len < self.least_width || len > width && overflows() {
            return Err(format!(
                "this row has {len} cells but the table has {width} columns; correct it, or give `per_line` if each row is a record, or `format=text` for single characters"
            ));
        }
        let repeats = |(name, cell): (&String, &[u8])| name.as_bytes() == cell;
        if self.header.len() > 1 && self.header.iter().zip(cells.iter()).all(repeats) {
            return Err(
                "the header comes again; remove it, or give the parts as separate files".into()
            );
        }
        if self.refuses_totals && is_total(cells.get(0)) {
            return Err("this is a row of totals, not of data; remove it".into());
        }
        Ok(())
    }
}

impl Parser for Columns {
    fn cut(&self, ahead: &[u8]) -> usize {
        self.dialect.cut_outside_quotes(ahead, |ahead| match self.empty_rows {
            EmptyRows::LeftOut | EmptyRows::Missing => whole_rows(ahead),
            // Only the next value shows that empty rows do not end the file.
            EmptyRows::MissingBetween | EmptyRows::Spacing => self.dialect.filled_rows(ahead),
        })
    }

    fn parse(
        &self,
        Chunk { bytes, offset }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        if let ([(_, field)], Dialect::ONE_COLUMN, None) =
            (&self.fields[..], self.dialect, self.group)
            && self.empty_rows != EmptyRows::Spacing
        {
            let line_end: &[u8] = if bytes.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
            if let Some(outcome) =
                field.push_characters(self.level, bytes, line_end, &mut sheet.pieces[0])
            {
                return outcome;
            }
        }
        let mut spellings: Vec<Spellings> =
            self.fields.iter().map(|_| Spellings::default()).collect();
        let mut groups = HashMap::default();
        let (mut empty_rows, mut is_first) = (0, offset == 0);
        self.dialect.each_row(bytes, |row| {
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
                let cell = |column| cells.get(column);
                let columns = self.fields.iter().zip(&mut spellings).zip(&mut sheet.pieces);
                for (((column, field), spellings), piece) in columns {
                    field.push(cell(*column), spellings, piece)?;
                }
                self.group.map_or(Ok(()), |column| {
                    push_group(cell(column), &mut groups, &mut sheet.groups)
                })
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

    fn columns(&self) -> Vec<(&str, bool)> {
        self.names
            .iter()
            .zip(&self.fields)
            .map(|(name, (_, field))| (&**name, field.binned))
            .collect()
    }

    fn finish(&self, totals: Totals, reading: &Reading) -> Result<()> {
        if totals.positions == 0 {
            return Err(Error::content("the table has no rows of values"));
        }
        match totals.empty_rows {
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

/// Adds a row of the group that is spelt `cell`.
fn push_group(
    cell: &[u8],
    known: &mut HashMap<Vec<u8>, u32>,
    groups: &mut RowGroups,
) -> std::result::Result<(), String> {
    if let Some(&index) = known.get(cell) {
        groups.rows.push(index);
        return Ok(());
    }
    let name = clean(cell)?;
    if name.is_empty() {
        return Err("the row has no group; fill in the `group` column".into());
    }
    // `1.0` is the group `1`, but `1.10` is not the group `1.1`.
    let value = Value::new(name);
    let is_whole = value.number.is_none_or(|number| number.fract() == 0.0);
    groups.names.push(if is_whole { value.name } else { name.to_owned() });
    known.insert(cell.to_vec(), groups.names.len() as u32 - 1);
    push_group(cell, known, groups)
}
