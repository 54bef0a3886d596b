//! Which positions have their symbol, and those at a set of lags, in one record.

use std::ops::Range;

use lagscan_kernels::{Run, Sequence};

/// A record, and where it has symbols.
pub(crate) struct Record<'a> {
    pub positions: Range<u64>,
    pub present: &'a [Run],
    /// The positions that have all the lags too.
    pub covered: &'a [Run],
}

impl Record<'_> {
    /// Visits the stretches that are present but not covered.
    pub fn each_uncovered(&self, mut visit: impl FnMut(Range<u64>)) {
        let mut covered = self.covered.iter().peekable();
        for &Run { mut start, end } in self.present {
            while let Some(hole) = covered.next_if(|hole| hole.start < end) {
                visit(start..hole.start);
                start = hole.end;
            }
            visit(start..end);
        }
    }
}

/// The positions whose symbol is there with those at all of `lags`, in one record.
pub fn covered(sequence: Sequence, lags: &[u64]) -> Vec<Run> {
    let mut covered = Vec::new();
    each_record(sequence, Some(lags), |record| covered.extend(record.covered));
    covered
}

/// Visits the records in order. With no `lags`, nothing is covered.
pub(crate) fn each_record(sequence: Sequence, lags: Option<&[u64]>, mut visit: impl FnMut(Record)) {
    let largest = lags.map_or(u64::MAX, |lags| lags.iter().copied().fold(0, u64::max));
    let mut runs = sequence.runs().peekable();
    let (mut present, mut covered, mut common) = (Vec::new(), Vec::new(), Vec::new());
    for positions in sequence.records() {
        present.clear();
        covered.clear();
        while let Some(run) = runs.next_if(|run| run.start < positions.end) {
            present.push(run);
        }
        match (&present[..], lags) {
            (&[run], _) if run.symbols() > largest => {
                covered.push(Run { start: run.start + largest, ..run });
            }
            ([_, _, ..], Some(lags)) => {
                covered.extend(&present);
                for &lag in lags {
                    intersect(&covered, &present, lag, &mut common);
                    std::mem::swap(&mut covered, &mut common);
                }
            }
            _ => {}
        }
        visit(Record { positions, present: &present, covered: &covered });
    }
}

/// Replaces `common` by the positions of `now` that lie `lag` after one of `then`.
fn intersect(now: &[Run], then: &[Run], lag: u64, common: &mut Vec<Run>) {
    common.clear();
    let (mut i, mut j) = (0, 0);
    while let (Some(now), Some(then)) = (now.get(i), then.get(j)) {
        let (start, end) = (then.start.saturating_add(lag), then.end.saturating_add(lag));
        let both = Run { start: now.start.max(start), end: now.end.min(end) };
        common.extend((both.start < both.end).then_some(both));
        *if now.end < end { &mut i } else { &mut j } += 1;
    }
}
