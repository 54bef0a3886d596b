//! Which positions of each record `from` and `every` keep.

use std::ops::Range;

use crate::ReadOptions;

/// The positions `from`, `from + every` and so on, counted from the start of each record.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Selection {
    pub from: u64,
    pub every: u64,
}

impl Selection {
    pub const ALL: Self = Self { from: 0, every: 1 };

    pub fn new(options: &ReadOptions) -> Self {
        Self { from: options.from.unwrap_or(0), every: options.every.unwrap_or(1) }
    }

    /// The first position kept among `positions` of a record that starts at `record_start`, and
    /// how many are kept.
    pub fn among(self, positions: Range<u64>, record_start: u64) -> (u64, u64) {
        let origin = record_start.saturating_add(self.from);
        let kept_before = |end: u64| end.saturating_sub(origin).div_ceil(self.every);
        let (before, all) = (kept_before(positions.start), kept_before(positions.end));
        (origin.saturating_add(before.saturating_mul(self.every)), all - before)
    }
}
