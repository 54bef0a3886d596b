//! The headings of a table in which each row, or each row's path, is a record of states.
//!
//! | A row is foreign if | As in |
//! |---|---|
//! | its cells are numbered names | `m1,m2,m3` |
//! | it has words, and none of the states that the other rows share | `id,Jan,Feb` over `7,job,none` |
//! | it is all words, over numbers | `start,end` over `1,2` |
//! | its numbers count, unlike those of the next row | `1990,1991,1992` |

use foldhash::{HashMap, HashSet};

use super::{Headings, PREAMBLE_ROWS, has_name, is_unit};
use crate::ReadOptions;
use crate::formats::table::top::{Line, counts_up};
use crate::value::Vocabulary;

/// A row of this many numbers does not count up by chance.
const CONVINCING_COUNT: usize = 8;
/// The rows below the first must have more states than this to show which are shared.
const CONVINCING_STATES: usize = 8;

/// The headings of `rows`, each of which has a record of these `states`.
pub(super) fn headings(rows: &[Line], states: &[Vec<&str>], options: &ReadOptions) -> Headings {
    let (records, preamble) = (Records::new(rows, states, options), rows.len().min(PREAMBLE_ROWS));
    let start = records.after_metadata(preamble);
    let candidates = (start..preamble)
        .take_while(|&row| records.is_foreign(row))
        .filter(|&row| states[row].iter().collect::<HashSet<_>>().len() == states[row].len());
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

/// What the first records have in common.
struct Records<'a> {
    rows: &'a [Line],
    states: &'a [Vec<&'a str>],
    rules: Vocabulary,
    /// In how many rows each state occurs.
    counts: HashMap<&'a str, usize>,
    is_convincing: bool,
    /// Whether nearly all later rows have a state that others have too.
    do_share: bool,
    are_numbers: bool,
    /// Whether they are the times of events, which may well count up.
    are_events: bool,
}

impl<'a> Records<'a> {
    fn new(rows: &'a [Line], states: &'a [Vec<&'a str>], options: &ReadOptions) -> Self {
        let (rules, mut counts) =
            (Vocabulary::new(options, true).among_numbers(), HashMap::default());
        for state in states.iter().flat_map(|row| row.iter().copied().collect::<HashSet<_>>()) {
            *counts.entry(state).or_default() += 1;
        }
        let body = (rows.len() / 2).min(PREAMBLE_ROWS)..rows.len();
        let after_labels = states[body.clone()].iter().flat_map(|row| row.iter().skip(1));
        let mut records = Self {
            rows,
            states,
            counts,
            is_convincing: states.iter().skip(1).map(Vec::len).sum::<usize>() > CONVINCING_STATES,
            do_share: false,
            are_numbers: rules.starts_with_numbers(after_labels.copied()),
            are_events: options.events.is_some(),
            rules,
        };
        let sharing = body.clone().filter(|&row| records.shares(row)).count();
        records.do_share = records.is_convincing && 10 * sharing >= 9 * body.len();
        records
    }

    /// One other row may have a cell by chance, as when an id is also a year.
    fn is_shared(&self, state: &str) -> bool {
        self.counts[state] > if self.rows.len() > 3 { 2 } else { 1 }
    }

    fn shares(&self, row: usize) -> bool {
        self.states[row]
            .iter()
            .any(|state| self.is_shared(state) && self.rules.value(state).is_some())
    }

    fn is_foreign(&self, row: usize) -> bool {
        let words = self.states[row].iter().filter(|cell| self.rules.is_word(cell)).count();
        words == self.states[row].len() && (self.are_numbers || self.has_numbered_names(row))
            || words > 0 && self.do_share && !self.shares(row)
            || self.counts_alone(row)
    }

    fn has_numbered_names(&self, row: usize) -> bool {
        let cells = &self.states[row];
        let numbers =
            cells.iter().map(|cell| cell.trim_start_matches(|c: char| !c.is_ascii_digit()));
        counts_up(numbers.filter(|number| !number.is_empty()))
            && cells.iter().all(|cell| self.counts[cell] == 1)
    }

    /// Whether the numbers of `row` count up or down beyond chance, and those of the next do not.
    fn counts_alone(&self, row: usize) -> bool {
        let is_counting = |cells: &Vec<&str>| {
            let numbers = cells[usize::from(self.rules.is_word(cells[0]))..].iter().copied();
            counts_up(numbers.clone()) || counts_up(numbers.rev())
        };
        let [cells, next, ..] = &self.states[row..] else { return false };
        let is_beyond_chance = cells.len() >= CONVINCING_COUNT
            || self.is_convincing && !self.is_shared(cells[cells.len() - 1])
            || self.rows[row].cell(0).is_empty();
        !self.are_events && is_beyond_chance && is_counting(cells) && !is_counting(next)
    }

    /// The row below any metadata among the first `rows`. A line such as `version,2` may share a cell,
    /// but it is short and has a blank line below it.
    fn after_metadata(&self, rows: usize) -> usize {
        let is_metadata = |cells: &[&str]| {
            cells.len() <= 2 && self.rules.is_word(cells[0]) && !self.is_shared(cells[0])
        };
        let leading =
            (0..rows).take_while(|&row| self.is_foreign(row) || is_metadata(&self.states[row]));
        (1..rows.min(leading.count() + 1))
            .rfind(|&row| self.rows[row].follows_blank && self.is_foreign(0))
            .unwrap_or(0)
    }
}
