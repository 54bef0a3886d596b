//! The positions that have all of a set of lags. Every count of lags is over these.
//!
//! A position has a lag if the symbol that far back is there, and lies in the same record:
//!
//! ```text
//! position     0 1 2 3 4 5 | 6 7 8 9     two records
//! symbol       a b - a b b | a a b a     one value is missing
//! has lag 2    . . x x . x | . . x x
//! covered      . . . x . x | . . x x     it also needs a symbol of its own
//! ```
//!
//! The functions that take `positions` count their answers from the first of them.

use std::ops::Range;

use crate::{Lagged, Run, Sequence};

impl Sequence<'_> {
    /// The positions whose symbol is there with those at all of `lags`, in one record.
    pub fn covered(self, lags: &[u64]) -> Vec<Run> {
        let mut lags = [lags, &[0]].concat();
        lags.sort_unstable();
        if self.symbols() == self.len() {
            // With nothing missing, a position that has the largest lag has them all.
            lags.drain(..lags.len() - 1);
        }
        let needed: Vec<_> = lags.iter().map(|&lag| Lagged { series: self, lag }).collect();
        let ranges = covered(self, &needed, &(0..self.len()));
        ranges.into_iter().map(|Range { start, end }| Run { start, end }).collect()
    }

    /// Visits the positions of each record, with its runs.
    pub fn for_each_record(self, mut visit: impl FnMut(Range<u64>, &[Run])) {
        let (mut runs, mut own) = (self.runs().peekable(), Vec::new());
        for positions in self.records() {
            own.clear();
            own.extend(std::iter::from_fn(|| runs.next_if(|run| run.start < positions.end)));
            visit(positions, &own);
        }
    }
}

/// Those of `positions` that have all that is `needed`, in one record of `target`.
pub(crate) fn covered(
    target: Sequence,
    needed: &[Lagged],
    positions: &Range<u64>,
) -> Vec<Range<u64>> {
    let largest = needed.iter().map(|needed| needed.lag).max().unwrap_or(0);
    let start = far_into_record(target, largest, positions).filter(|range| !range.is_empty());
    needed.iter().fold(start.collect(), |so_far, &one| intersect(&so_far, present(one, positions)))
}

/// For each record within reach, those of `positions` that lie at least `lag` into it.
pub(crate) fn far_into_record<'a>(
    target: Sequence<'a>,
    lag: u64,
    positions: &Range<u64>,
) -> impl ExactSizeIterator<Item = Range<u64>> + use<'a> {
    let before = lag.min(positions.start);
    target.slice(positions.start - before..positions.end).records().map(move |record| {
        let start = record.start.saturating_add(lag).min(record.end);
        start.saturating_sub(before)..record.end.saturating_sub(before)
    })
}

/// Those of `positions` at which a lagged series has a symbol, whatever its record.
pub(crate) fn present<'a>(
    Lagged { series, lag }: Lagged<'a>,
    positions: &Range<u64>,
) -> impl Iterator<Item = Range<u64>> + use<'a> {
    let read = positions.start.saturating_sub(lag)..positions.end.saturating_sub(lag);
    let skipped = lag.saturating_sub(positions.start);
    series.slice(read).runs().map(move |run| run.start + skipped..run.end + skipped)
}

/// The positions that lie in both of two ascending lists of ranges.
pub(crate) fn intersect(
    mut first: &[Range<u64>],
    second: impl Iterator<Item = Range<u64>>,
) -> Vec<Range<u64>> {
    let mut both = Vec::new();
    for b in second {
        first = &first[first.iter().take_while(|a| a.end <= b.start).count()..];
        let overlapping = first.iter().take_while(|a| a.start < b.end);
        both.extend(overlapping.map(|a| a.start.max(b.start)..a.end.min(b.end)));
    }
    both
}
