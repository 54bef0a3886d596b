//! Finds where the data of a table starts, and what its columns are called.
//!
//! A row is *foreign* if it is unlike the rows below it. The header is a foreign row; titles may
//! stand above it, and units below it.
//!
//! | A sequence runs | A foreign row has |
//! |---|---|
//! | down a column | a word where the others have numbers or dates; or, if all columns are words, a word that never comes again although the others do |
//! | along each row or path | none of the states that the others share; or numbers that count up, such as years |

use foldhash::{HashMap, HashSet};

use super::dialect::{Dialect, commonest};
use super::top::{Line, Top, counts_up, same_name};
use crate::formats::tokens::clean;
use crate::lines::lines;
use crate::value::{CONVINCING_TOKENS, Decimal, SAMPLE_TOKENS, Value, Vocabulary};
use crate::{Error, ReadOptions, Result, dates};

/// The rows that may precede the data.
const PREAMBLE_ROWS: usize = 50;
/// The columns that are looked at to find the header.
const SAMPLE_COLUMNS: usize = 16;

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
    let survey = Survey::new(&rows, options);
    let (headings, width) = (survey.headings(options), survey.width);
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
    let rows = sample(head, dialect);
    let states: Vec<Vec<&str>> = rows.iter().map(|row| row.filled().collect()).collect();
    let headings = above_states(&rows, &states, options);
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
    let survey = Survey::new(&rows, options);
    let states = rows
        .iter()
        .map(|row| row.filled().flat_map(|cell| cell.split(separator)).map(str::trim).collect());
    let headings = match survey.numeric[..] {
        [_, ..] if survey.width > 1 => survey.headings(options),
        _ => above_states(&rows, &states.collect::<Vec<_>>(), options),
    };
    let width = survey.width;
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

/// The headings of `rows`, each of which has a record of these `states`.
fn above_states(rows: &[Line], states: &[Vec<&str>], options: &ReadOptions) -> Headings {
    let rules = Vocabulary::new(options, true).among_numbers();
    let mut counts: HashMap<&str, usize> = HashMap::default();
    let different: Vec<HashSet<&str>> =
        states.iter().map(|row| row.iter().copied().collect()).collect();
    different.iter().flatten().for_each(|state| *counts.entry(state).or_default() += 1);
    // One other row may have a cell by chance, as when an id is also a year.
    let is_shared = |state: &str| counts[state] > if rows.len() > 3 { 2 } else { 1 };
    let shares = |row: usize| {
        states[row].iter().any(|state| is_shared(state) && rules.value(state).is_some())
    };
    let body = (rows.len() / 2).min(PREAMBLE_ROWS)..rows.len();
    let is_convincing = states.iter().skip(1).map(Vec::len).sum::<usize>() > 8;
    let do_share =
        is_convincing && 10 * body.clone().filter(|&row| shares(row)).count() >= 9 * body.len();
    let are_numbers =
        rules.starts_with_numbers(states[body].iter().flat_map(|row| row.iter().skip(1)).copied());
    let is_counting = |row: usize| {
        let cells =
            states.get(row).map_or(&[][..], |cells| &cells[usize::from(rules.is_word(cells[0]))..]);
        options.events.is_none()
            && (counts_up(cells.iter().copied()) || counts_up(cells.iter().rev().copied()))
    };
    let is_foreign = |row: usize| {
        let (cells, line) = (&states[row], &rows[row]);
        let is_beyond_chance = cells.len() > 7
            || !is_shared(cells[cells.len() - 1]) && is_convincing
            || line.cell(0).is_empty();
        let words = cells.iter().filter(|cell| rules.is_word(cell)).count();
        // Names such as `m1`, `m2`, `m3` are a header over however few rows.
        let numbers = cells
            .iter()
            .map(|cell| cell.trim_start_matches(|c: char| !c.is_ascii_digit()))
            .filter(|number| !number.is_empty());
        let is_series = words == cells.len()
            && counts_up(numbers)
            && cells.iter().all(|cell| counts[cell] == 1);
        is_series
            || do_share && words > 0 && !shares(row)
            || are_numbers && words == cells.len()
            || is_counting(row) && is_beyond_chance && row + 1 < rows.len() && !is_counting(row + 1)
    };
    // Metadata such as `version,2` may share a cell, but it is short and has a blank line below it.
    let preamble = rows.len().min(PREAMBLE_ROWS);
    let is_metadata = |row: usize| {
        states[row].len() <= 2 && rules.is_word(states[row][0]) && !is_shared(states[row][0])
    };
    let leading = (0..preamble).take_while(|&row| is_foreign(row) || is_metadata(row)).count();
    let start = (1..preamble.min(leading + 1))
        .rfind(|&row| rows[row].follows_blank && is_foreign(0))
        .unwrap_or(0);
    let candidates = (start..preamble)
        .take_while(|&row| is_foreign(row))
        .filter(|&row| different[row].len() == states[row].len());
    // Of two full rows the lower has the names, but a single word below a single word is a record.
    let found = candidates.max_by_key(|&row| {
        (states[row].len(), if states[row].len() > 1 { row } else { preamble - row })
    });
    let ends =
        options.columns.iter().flat_map(|range| range.split(':')).chain(options.column.as_deref());
    let names: Vec<&str> =
        ends.filter(|name| !name.is_empty() && name.parse::<usize>().is_err()).collect();
    let named = (0..preamble)
        .find(|&row| !names.is_empty() && names.iter().all(|name| has_name(&rows[row], name)));
    let header = match options.header {
        Some(false) => return Headings { header: None, first: 0, is_certain: true },
        Some(true) => named.or(found).or((start < rows.len()).then_some(start)),
        None => named.or(found),
    };
    let is_units = |&row: &usize| states[row].iter().all(|cell| is_unit(cell) || *cell == "-");
    let first = header.map_or(start, |header| {
        header + 1 + (header + 1..preamble).take(1).take_while(is_units).count()
    });
    Headings { header, first, is_certain: named.is_some() || options.header.is_some() }
}

fn has_name(row: &Line, name: &str) -> bool {
    row.cells.iter().any(|cell| same_name(cell, name))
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

fn wanted_names(options: &ReadOptions) -> impl Iterator<Item = &str> {
    let all = options.column.iter().chain(&options.group).chain(&options.sources);
    let all = all.map(String::as_str).chain(options.time_column());
    all.filter(|name| name.parse::<usize>().is_err())
}

/// What the first rows are like, column by column.
struct Survey<'a> {
    rows: &'a [Line],
    width: usize,
    /// The number of columns that are not empty throughout.
    used: usize,
    /// The columns of numbers or of dates.
    numeric: Vec<usize>,
    /// Whether each row that may precede the data is foreign.
    foreign: Vec<bool>,
}

impl<'a> Survey<'a> {
    fn new(rows: &'a [Line], options: &ReadOptions) -> Self {
        let width = commonest(rows.iter().map(|row| row.cells.len())).0;
        let mut rules = Vocabulary::new(options, true).among_numbers();
        rules.decimal = Decimal::Either;
        let body = &rows[(rows.len() / 2).min(PREAMBLE_ROWS)..];
        let used = (0..width).filter(|&i| body.iter().any(|row| !row.cell(i).is_empty())).count();
        let columns = 0..width.min(SAMPLE_COLUMNS);
        let cells = |column| body.iter().map(move |row| row.cell(column));
        let is_date = |cell: &str| dates::parse(cell).is_some();
        let is_numeric = |&i: &usize| {
            rules.are_numbers(cells(i), 1) || !body.is_empty() && cells(i).all(is_date)
        };
        let numeric: Vec<usize> = columns.clone().filter(is_numeric).collect();
        let preamble = &rows[..rows.len().min(PREAMBLE_ROWS)];
        let mut foreign: Vec<bool> = if numeric.is_empty() {
            let novel = columns.map(|column| novel_rows(rows, column, &rules)).max().unwrap_or(0);
            (0..preamble.len()).map(|row| row < novel).collect()
        } else {
            let has_word = |row: &Line| {
                numeric.iter().any(|&i| rules.is_word(row.cell(i)) && !is_date(row.cell(i)))
            };
            preamble.iter().map(has_word).collect()
        };
        // pandas numbers the columns that have no names. That shows beside an index, or over words.
        if let [first, rest @ ..] = rows {
            let is_indexed =
                first.cell(0).is_empty() && rest.iter().all(|row| !row.cell(0).is_empty());
            let is_over_words = |column: usize| {
                let cells = rest.iter().map(|row| row.cell(column));
                let mut cells = cells.filter(|cell| rules.value(cell).is_some()).peekable();
                !rules.declares(&Value::new(first.cell(column)))
                    && cells.peek().is_some()
                    && cells.all(|cell| !Value::new(cell).is_quantity())
            };
            foreign[0] |= first.is_numbered(1) && is_indexed
                || first.is_numbered(0) && (0..first.cells.len()).any(is_over_words);
        }
        Self { rows, width, used, numeric, foreign }
    }

    fn headings(&self, options: &ReadOptions) -> Headings {
        let header = self.header(options);
        let first = match header {
            Some(header) => header + 1 + self.unit_rows(header + 1),
            None if options.header == Some(false) => 0,
            None => (0..self.rows.len()).find(|&i| !self.is_title(i)).unwrap_or(0),
        };
        let is_named = wanted_names(options).next().is_some();
        Headings {
            header,
            first,
            is_certain: is_named || options.header.is_some() || !self.numeric.is_empty(),
        }
    }

    /// Whether a row has most of the cells that the table has.
    fn is_full(&self, row: usize) -> bool {
        let row = &self.rows[row];
        // An index may have an empty name or none.
        let is_short = row.cells.len() + 1 == self.width && self.numeric.first() == Some(&0);
        2 * (row.filled().count() + usize::from(row.cell(0).is_empty() || is_short)) > self.used
    }

    fn is_title(&self, row: usize) -> bool {
        let Some(&foreign) = self.foreign.get(row) else { return false };
        let line = &self.rows[row];
        let is_text = line.cells.len() == 1 && line.cell(0).contains(char::is_alphabetic);
        foreign && line.filled().count() <= 2 || is_text && self.width > 1
    }

    fn header(&self, options: &ReadOptions) -> Option<usize> {
        let rows = self.foreign.len();
        let is_data = |i: usize| {
            !self.foreign[i] && self.is_full(i) && self.rows[i].cells.len() + 1 >= self.width
        };
        let first_data = (0..rows).find(|&i| is_data(i)).unwrap_or(rows);
        // Whatever stands above a blank line is a title, if a header can follow that line.
        let candidates = (0..first_data).filter(|&i| self.foreign[i] && self.is_full(i));
        let is_remark = |i: usize| {
            let text = self.rows[i].cell(0);
            let is_title = self.width == 1 && text.contains(' ') && i + 1 < first_data;
            text.starts_with("sep=") || text.contains(": ") || is_title && self.numeric.is_empty()
        };
        let after_blank = candidates.clone().rfind(|&i| self.rows[i].follows_blank);
        let headings = candidates.clone().filter(|&i| !is_remark(i));
        let found = after_blank
            .or_else(|| headings.min_by_key(|&i| self.rows[i].cells.len() != self.width));

        let names_all =
            |&i: &usize| wanted_names(options).all(|name| has_name(&self.rows[i], name));
        // Over words, the header may look like data until the user's names point it out.
        let unproven = (first_data < rows && found.is_none()).then_some(first_data);
        match options.header {
            Some(false) => None,
            _ if wanted_names(options).next().is_some() => {
                let all = found.into_iter().chain(candidates).chain(unproven);
                let listed = unproven.filter(|_| self.numeric.is_empty() && self.width > 1);
                all.into_iter().find(names_all).or(found).or(listed)
            }
            Some(true) => found.or(unproven),
            None => found,
        }
    }

    /// How many rows from `first` on give units or further names. A row with a digit in a column of
    /// numbers is data, however faulty.
    fn unit_rows(&self, first: usize) -> usize {
        let is_units = |&i: &usize| {
            let row = &self.rows[i];
            let wordy = |&column: &usize| {
                is_unit(row.cell(column)) || !row.cell(column).contains(char::is_numeric)
            };
            let is_rule = row.cell(0).is_empty()
                && row.cells.iter().all(|cell| cell.is_empty() || cell == "-");
            is_rule
                || self.foreign[i]
                    && if self.numeric.is_empty() {
                        is_unit(row.cell(0))
                    } else {
                        self.numeric.iter().all(wordy)
                    }
        };
        (first..self.foreign.len()).take(2).take_while(is_units).count()
    }
}

/// How many rows at the top have a word in `column` that never comes again, if that is a surprise:
/// the later rows have next to no such words, or only single characters, or only declared ones.
fn novel_rows(rows: &[Line], column: usize, rules: &Vocabulary) -> usize {
    let cells: Vec<&str> = rows.iter().map(|row| row.cell(column)).collect();
    let mut counts: HashMap<&str, usize> = HashMap::default();
    cells.iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    let leading = |test: &dyn Fn(&str) -> bool| cells.iter().take_while(|cell| test(cell)).count();
    let once = |cell: &str| counts[cell] == 1 && rules.is_word(cell);
    let is_long = |cell: &str| cell.chars().nth(2).is_some() && rules.is_word(cell);

    let long = leading(&|cell| once(cell) && is_long(cell));
    let rest = &cells[long..];
    let declared = |cell: &&str| rules.declares(&Value::new(cell));
    let short = |cell: &&str| !is_long(cell);
    if rest.len() > 1 && (rest.iter().all(short) || rest.iter().all(declared)) {
        return long;
    }
    // R calls a column `x`, but any other single letter is more likely a rare symbol.
    let novel = leading(&|cell| once(cell) && (cell.len() > 1 || cell == "x"));
    let rest = &cells[novel..];
    let singles = rest.iter().filter(|cell| counts[*cell] == 1).count();
    if rest.len() >= CONVINCING_TOKENS && 50 * singles <= rest.len() { novel } else { 0 }
}
