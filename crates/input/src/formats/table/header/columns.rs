//! The headings of a table that is read down its columns.

use foldhash::HashMap;

use super::{Headings, PREAMBLE_ROWS, has_name, is_unit};
use crate::formats::table::dialect::commonest;
use crate::formats::table::top::Line;
use crate::value::{CONVINCING_TOKENS, Decimal, Value, Vocabulary};
use crate::{ReadOptions, dates};

/// The columns that are looked at to find the header.
const SAMPLE_COLUMNS: usize = 16;

fn wanted_names(options: &ReadOptions) -> impl Iterator<Item = &str> {
    let all = options.column.iter().chain(&options.group).map(String::as_str);
    let all = all.chain(options.other_columns()).chain(options.time_column());
    all.filter(|name| name.parse::<usize>().is_err())
}

/// What the first rows are like, column by column.
pub(super) struct Evidence<'a> {
    rows: &'a [Line],
    pub width: usize,
    /// The number of columns that are not empty throughout.
    used: usize,
    /// The columns of numbers or of dates.
    pub numeric: Vec<usize>,
    /// Whether each row that may precede the data is foreign.
    foreign: Vec<bool>,
}

impl<'a> Evidence<'a> {
    pub fn new(rows: &'a [Line], options: &ReadOptions) -> Self {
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

    pub fn headings(&self, options: &ReadOptions) -> Headings {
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
