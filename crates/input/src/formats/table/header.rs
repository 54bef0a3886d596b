//! Finds where the data of a table starts, and what its columns are called and hold.
//!
//! A row is *foreign* if it is unlike the rows below it: it has a word where they have numbers or,
//! if all columns are words, a word that never comes again although the others do. The header is
//! the first foreign row that fills the columns. Titles may stand above it, and units below it.

use foldhash::{HashMap, HashSet};

use super::dialect::{Dialect, commonest};
use crate::ReadOptions;
use crate::formats::tokens::clean;
use crate::lines::lines;
use crate::value::{
    CONVINCING_TOKENS, Decimal, SAMPLE_TOKENS, Value, Vocabulary, is_comma_fraction,
};

/// The rows that may precede the data.
const PREAMBLE_ROWS: usize = 50;
/// The columns that are looked at to find the header.
const SAMPLE_COLUMNS: usize = 16;

/// A row of the sample.
pub(super) struct Line {
    pub start: usize,
    end: usize,
    follows_blank: bool,
    pub cells: Vec<String>,
}

impl Line {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether the cells from `first` on are `0`, `1` and so on, as pandas calls unnamed columns.
    fn is_numbered(&self, first: usize) -> bool {
        let mut cells = self.cells.iter().skip(first).zip(0..);
        self.cells.len() > first
            && cells.all(|(cell, number): (_, u32)| *cell == number.to_string())
    }
}

/// The top of a table.
pub(super) struct Top {
    /// The number of cells in a row.
    pub width: usize,
    /// The name of each column, or nothing.
    pub names: Vec<String>,
    /// Where the rows of data start, and the first of them.
    pub data_start: usize,
    pub data: Vec<Line>,
    /// Rows that were left out although they could have been data.
    pub doubtful: Vec<Line>,
    /// What a comma means in a column that does not show it.
    decimal: Decimal,
}

impl Top {
    pub fn new(head: &[u8], dialect: Dialect, options: &ReadOptions) -> Self {
        let mut rows = sample(head, dialect);
        let width = commonest(rows.iter().map(|row| row.cells.len())).0;
        let survey = Survey::new(&rows, width, options);
        let header = survey.header(options);
        let first = match header {
            Some(header) => header + 1 + survey.unit_rows(header + 1),
            None if options.header == Some(false) => 0,
            None => (0..rows.len()).find(|&i| !survey.is_title(i)).unwrap_or(0),
        };
        let by_name = wanted_names(options).next().is_some();
        let certain = by_name || options.header.is_some() || !survey.numeric.is_empty();
        let data = rows.split_off(first);
        let data_start = rows.last().map_or(0, |row| row.end);
        let mut names = match header {
            Some(header) => rows[header].cells.clone(),
            None => {
                commented_names(&head[..data.first().map_or(0, |row| row.start)], dialect, width)
            }
        };
        // R writes no name over its row names. With commas, the extra cell may be a fraction.
        let has_row_names = || {
            let is_quoted = data.iter().all(|row| head[row.start] == b'"');
            (is_quoted || dialect != Dialect(b',')) && data.iter().any(|row| row.filled() == width)
        };
        if header.is_some() && names.len() + 1 == width && has_row_names() {
            names.insert(0, String::new());
        }
        let width = if names.is_empty() { width } else { names.len() };
        if let Some(first) = names.first_mut() {
            *first = first.trim_start_matches(['#', ' ']).to_owned();
        }
        let doubtful = rows.split_off(header.map_or(0, |row| row + usize::from(certain)));
        let decimal = if dialect == Dialect(b';') { dialect.decimal(head) } else { Decimal::Point };
        Self { width, names, data_start, data, doubtful, decimal }
    }

    /// Whether the first row of data is `0,1,2` or longer and ends unlike all the others, so that it
    /// may as well be pandas' header over numbers.
    pub fn may_be_numbered(&self) -> bool {
        let [first, rest @ ..] = &self.data[..] else { return false };
        let last = first.cells.len() - 1;
        let is_alone =
            !rest.is_empty() && rest.iter().all(|row| row.cell(last) != first.cell(last));
        self.names.is_empty() && last >= 2 && first.is_numbered(0) && is_alone
    }

    /// The first cell of `column`, if it is read as data although it may be a name: a word that
    /// does not come again, over words that mostly do.
    pub fn possible_name(&self, column: usize) -> Option<&str> {
        let first = self.data.first()?.cell(column);
        let rest: HashSet<&str> = self.data[1..].iter().map(|row| row.cell(column)).collect();
        let is_odd = Vocabulary::default().is_word(first) && !rest.contains(first);
        (self.names.is_empty() && is_odd && 2 * rest.len() < self.data.len()).then_some(first)
    }

    /// Whether a column has a name or a value, unlike one that a trailing delimiter makes.
    pub fn uses(&self, column: usize) -> bool {
        let is_named = self.names.get(column).is_some_and(|name| !name.is_empty());
        is_named || self.data.iter().any(|row| !row.cell(column).is_empty())
    }

    /// The rules for reading a column, given what its first cells are.
    pub fn vocabulary(&self, column: usize, mut rules: Vocabulary) -> Vocabulary {
        let cells = || self.data.iter().map(|row| row.cell(column));
        if cells().any(is_comma_fraction) {
            rules.decimal = Decimal::Comma;
        } else if !cells().any(|cell| cell.contains('.') && cell != ".") {
            rules.decimal = self.decimal;
        }
        rules.numeric = rules.are_numbers(cells(), CONVINCING_TOKENS);
        rules
    }
}

fn sample(head: &[u8], dialect: Dialect) -> Vec<Line> {
    let (mut rows, mut cells_seen, mut blank) = (Vec::new(), 0, false);
    // A quote that the head leaves open ends the sample. If it is a fault, the parser will say so.
    let _ = dialect.each_row(head, |row| {
        let text = |cell| clean(cell).map_or_else(|_| String::from_utf8_lossy(cell), Into::into);
        let cells = row.cells.iter().map(|cell| text(cell).into_owned()).collect();
        let line =
            Line { start: row.start, end: row.end, follows_blank: blank || row.blanks > 0, cells };
        blank = line.filled() == 0;
        cells_seen += line.cells.len();
        rows.extend((!blank).then_some(line));
        Ok(rows.len()
            < if cells_seen < 4 * SAMPLE_TOKENS { SAMPLE_TOKENS } else { 2 * PREAMBLE_ROWS })
    });
    rows
}

/// The names in the last line of `comments`, where `numpy.savetxt` puts them, if there are enough.
fn commented_names(comments: &[u8], dialect: Dialect, width: usize) -> Vec<String> {
    let last = lines(comments).last().and_then(|(_, line)| line.strip_prefix(b"#"));
    let names = sample(last.unwrap_or_default(), dialect).pop().map(|row| row.cells);
    names.filter(|names| names.len() == width).unwrap_or_default()
}

fn wanted_names(options: &ReadOptions) -> impl Iterator<Item = &String> {
    let all = options.column.iter().chain(&options.group).chain(&options.sources);
    all.filter(|name| name.parse::<usize>().is_err())
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    Value::new(a).name.to_lowercase() == Value::new(b).name.to_lowercase()
}

/// What the first rows are like.
struct Survey<'a> {
    rows: &'a [Line],
    width: usize,
    /// The number of columns that are not empty throughout.
    used: usize,
    numeric: Vec<usize>,
    /// Whether each row that may precede the data is foreign.
    foreign: Vec<bool>,
}

impl<'a> Survey<'a> {
    fn new(rows: &'a [Line], width: usize, options: &ReadOptions) -> Self {
        let mut rules = Vocabulary::new(options, true).among_numbers();
        rules.decimal = Decimal::Either;
        let body = &rows[(rows.len() / 2).min(PREAMBLE_ROWS)..];
        let used = (0..width).filter(|&i| body.iter().any(|row| !row.cell(i).is_empty())).count();
        let columns = 0..width.min(SAMPLE_COLUMNS);
        let cells = |column| body.iter().map(move |row| row.cell(column));
        let numeric: Vec<usize> =
            columns.clone().filter(|&i| rules.are_numbers(cells(i), 1)).collect();
        let preamble = &rows[..rows.len().min(PREAMBLE_ROWS)];
        let mut foreign: Vec<bool> = if numeric.is_empty() {
            let novel = columns.map(|column| novel_rows(rows, column, &rules)).max().unwrap_or(0);
            (0..preamble.len()).map(|row| row < novel).collect()
        } else {
            let has_word = |row: &Line| numeric.iter().any(|&i| rules.is_word(row.cell(i)));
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

    /// Whether a row has most of the cells that the table has.
    fn is_full(&self, row: usize) -> bool {
        let row = &self.rows[row];
        // An index may have an empty name or none.
        let is_short = row.cells.len() + 1 == self.width && self.numeric.first() == Some(&0);
        2 * (row.filled() + usize::from(row.cell(0).is_empty() || is_short)) > self.used
    }

    fn is_title(&self, row: usize) -> bool {
        let Some(&foreign) = self.foreign.get(row) else { return false };
        let line = &self.rows[row];
        let is_text = line.cells.len() == 1 && line.cell(0).contains(char::is_alphabetic);
        foreign && line.filled() <= 2 || is_text && self.width > 1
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

        let names_all = |&i: &usize| {
            let cells = &self.rows[i].cells;
            let has = |name: &String| {
                cells.iter().any(|cell| same_name(cell.trim_start_matches('#'), name))
            };
            wanted_names(options).all(has)
        };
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
        let is_unit =
            |cell: &str| cell.starts_with(['(', '[']) && cell.contains(char::is_alphabetic);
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
