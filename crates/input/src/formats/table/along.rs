//! Which cells are states, in a table that has a record in each row.
//!
//! A column is *odd* if its values are not those of the other columns, or if its name breaks their
//! pattern, as `sex` does beside `m1`, `m2`, `m3`. An odd column at either end whose cells all
//! differ names the rows, and is left out. Any other odd column is for the user to judge.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::top::{Top, counts_up};
use crate::dates;
use crate::error::quoted;
use crate::formats::tokens::Field;
use crate::reading::Reading;
use crate::value::{Value, Vocabulary, only_rise};
use crate::{Error, Result};

/// With fewer rows, it is no surprise if a column has values of its own.
const CONVINCING_ROWS: usize = 8;

/// Rows may be longer than the first ones.
pub(super) const ALL: Range<usize> = 0..usize::MAX;

/// How rows are read as records.
pub(super) struct Along {
    pub columns: Range<usize>,
    /// Whether a record runs from the last of them to the first.
    pub is_reversed: bool,
    pub field: Field,
}

impl Along {
    pub fn new(top: &Top, reading: &Reading) -> Result<Self> {
        let options = reading.options;
        let (columns, is_reversed) = match &options.columns {
            Some(range) => named(top, range)?,
            None => (without_labels(top, reading)?, false),
        };
        let rows = top.data.iter().map(|row| {
            &row.cells[columns.start.min(row.cells.len())..columns.end.min(row.cells.len())]
        });
        let cells: Vec<&str> = rows.clone().flatten().map(String::as_str).collect();
        let mut vocabulary = Vocabulary::new(options, true);
        vocabulary.decimal = top.decimal;
        let mut field = Field::of_states(&cells, vocabulary, options).map_err(Error::content)?;
        // A label that starts each row says nothing against the numbers after it.
        let rest = rows.clone().flat_map(|row| row.iter().skip(1)).map(String::as_str);
        field.vocabulary.numeric |= field.vocabulary.starts_with_numbers(rest);
        let numbers: Vec<Vec<f64>> =
            rows.map(|row| row.iter().filter_map(|cell| cell.parse().ok()).collect()).collect();
        field.rises = only_rise(numbers.iter().map(Vec::as_slice));
        Ok(Self { columns, is_reversed, field })
    }

    /// The columns of a row's states, oldest first, given where they end.
    #[inline]
    pub fn up_to(&self, end: usize) -> impl Iterator<Item = usize> {
        let start = self.columns.start;
        (start..end)
            .map(move |column| if self.is_reversed { end - 1 - (column - start) } else { column })
    }
}

/// The columns `A:B`, and whether B stands first. Either end may be left out, and a name may have a colon of its own.
fn named(top: &Top, range: &str) -> Result<(Range<usize>, bool)> {
    let by = |find: fn(&Top, &str) -> Result<usize>, (first, last): (&str, &str)| -> Result<_> {
        let start = if first.is_empty() { ALL.start } else { find(top, first)? };
        let last = if last.is_empty() { ALL.end - 1 } else { find(top, last)? };
        Ok((start.min(last)..start.max(last) + 1, last < start))
    };
    let mut outcome = Err(Error::InvalidArgument(
        "`columns` is a range of names or numbers, such as m1:m12 or 2:13".into(),
    ));
    for ends in range.match_indices(':').map(|(at, _)| (&range[..at], &range[at + 1..])) {
        outcome = outcome.or_else(|_| by(Top::find_named, ends)).or_else(|_| by(Top::find, ends));
    }
    outcome
}

/// The columns between those that name the rows.
fn without_labels(top: &Top, reading: &Reading) -> Result<Range<usize>> {
    let mut states = 0..(0..top.width).rfind(|&column| top.uses(column)).map_or(0, |last| last + 1);
    let is_even = top.data.iter().all(|row| !row.cell(states.end.saturating_sub(1)).is_empty());
    let mut end = ALL.end;
    while states.len() > 1 {
        let label = if is_label(top, states.start, &states) {
            states.next()
        } else if is_even && is_label(top, states.end - 1, &states) {
            end = states.end - 1;
            states.next_back()
        } else {
            break;
        };
        let name = quoted(&top.label(label.unwrap_or_default()));
        reading.notice(&format!(
            "left out column {name}, which names the rows; if it has states, give `columns`"
        ));
    }
    let pattern = pattern(top, &states);
    let is_odd = |&column: &usize| {
        let is_end = column == states.start || is_even && column + 1 == states.end;
        let varies = top.cells(column).any(|cell| cell != top.data[0].cell(column));
        breaks_pattern(top, column, pattern.as_deref())
            || is_end
                && varies
                && top.data.len() >= CONVINCING_ROWS
                && own_share(top, column, &states) == 1.0
    };
    if let Some(odd) = states.clone().find(is_odd) {
        let mut rest = states.clone().filter(|column| !is_odd(column));
        let first = rest.next().unwrap_or(states.start);
        let last = rest
            .next_back()
            .filter(|_| is_even || !top.names.is_empty())
            .map(|last| top.label(last));
        return Err(Error::content(format!(
            "column {} is unlike the others, so it may not hold states; name those that do, as in `columns={}:{}`, or choose one `column` to read downwards",
            quoted(&top.label(odd)),
            top.label(first),
            last.unwrap_or_default(),
        )));
    }
    let number =
        |column| top.name(column).replace(|c: char| !c.is_ascii_digit(), "").parse::<u64>().ok();
    if pattern.is_some()
        && states.clone().rev().map(number).is_sorted_by(|a, b| a.is_some() && a < b)
    {
        let (first, last) = (top.label(states.start), top.label(states.end - 1));
        return Err(Error::content(format!(
            "the names of its columns count down, so its rows may be newest first; give the oldest and the newest, as `columns={last}:{first}` or `columns={first}:{last}`"
        )));
    }
    Ok(states.start..end)
}

/// Whether `column`, at an end of `states`, names the rows.
fn is_label(top: &Top, column: usize, states: &Range<usize>) -> bool {
    let name = top.name(column).to_lowercase();
    let is_id = name.rsplit([' ', '_', '.', ':']).next() == Some("id");
    let all_differ = top.cells(column).collect::<HashSet<_>>().len() == top.data.len();
    let is_odd = breaks_pattern(top, column, pattern(top, states).as_deref())
        || top.data.len() > 2 && own_share(top, column, states) > 0.5;
    top.is_index(column)
        || is_id
        || all_differ && is_odd
        || top.data.len() >= CONVINCING_ROWS && counts_up(top.cells(column))
        || top
            .cells(column)
            .all(|cell| dates::parse(cell).is_some_and(|_| cell.parse::<f64>().is_err()))
}

fn stem(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "").to_lowercase()
}

/// What most names of `states` are without their digits, if they agree.
fn pattern(top: &Top, states: &Range<usize>) -> Option<String> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    top.names
        .get(states.clone())?
        .iter()
        .for_each(|name| *counts.entry(stem(name)).or_default() += 1);
    counts
        .into_iter()
        .find(|&(_, count)| count > 2 && 2 * count > states.len())
        .map(|(stem, _)| stem)
}

fn breaks_pattern(top: &Top, column: usize, pattern: Option<&str>) -> bool {
    pattern.is_some_and(|pattern| top.uses(column) && stem(top.name(column)) != pattern)
}

/// The share of the values of `column` that the other columns of `states` lack. Where those hardly
/// repeat, as real numbers do not, only a word among numbers counts.
fn own_share(top: &Top, column: usize, states: &Range<usize>) -> f64 {
    let others = top.data.iter().flat_map(|row| row.cells.iter().enumerate());
    let others = others
        .filter(|(other, cell)| *other != column && states.contains(other) && !cell.is_empty());
    let others: Vec<&str> = others.map(|(_, cell)| cell.as_str()).collect();
    let spellings: HashSet<&str> = others.iter().copied().collect();
    let known: HashSet<String> = spellings.into_iter().map(|cell| Value::new(cell).name).collect();
    let rules = Vocabulary::default().among_numbers();
    let (repeat, are_numbers) = (
        !others.is_empty() && 4 * known.len() <= others.len(),
        rules.starts_with_numbers(others.iter().copied()),
    );
    let own = top
        .cells(column)
        .filter(|cell| rules.value(cell).is_some_and(|value| !known.contains(&value.name)));
    own.filter(|cell| repeat || are_numbers && rules.is_word(cell)).count() as f64
        / top.data.len() as f64
}
