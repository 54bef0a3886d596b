//! What a lag scan asks, and what it answers.

use std::ops::Range;

use crate::{Error, Result, Sequence};

/// A series, read `lag` positions before the present.
#[derive(Clone, Copy, Debug)]
pub struct Lagged<'a> {
    /// The target itself, or another series of the same length and records.
    pub series: Sequence<'a>,
    /// 1 is the previous symbol.
    pub lag: u64,
}

/// For each of many lags, the joint counts of a context, the symbol at that lag and the present one.
///
/// A position counts for a lag if the present symbol, the lagged one and all of the context are
/// there, in one record.
#[derive(Clone, Debug)]
pub struct LagScan<'a> {
    /// The series to predict. Its records hold for all the series; each has its own gaps.
    pub target: Sequence<'a>,
    /// What forms the context. The first is the most significant digit of its index.
    pub given: &'a [Lagged<'a>],
    /// The series whose past is scanned.
    pub source: Sequence<'a>,
    /// The lags to scan, from 1 up.
    pub lags: Range<u64>,
    /// The present positions to count. Their past may lie before the range.
    pub positions: Range<u64>,
    /// The answer to the same scan without the last of `given`, if it is at hand. A back end may
    /// then get part of the counts by subtraction.
    pub coarser: Option<&'a LagCounts>,
}

impl LagScan<'_> {
    /// The number of contexts, or `u64::MAX` if there are more.
    pub fn contexts(&self) -> u64 {
        self.given.iter().fold(1, |n, given| n.saturating_mul(given.series.alphabet() as u64))
    }

    /// The number of lags to scan.
    pub fn lag_count(&self) -> u64 {
        self.lags.end - self.lags.start
    }

    /// The counts of one lag, or `u64::MAX` if there are more.
    pub fn cells_per_lag(&self) -> u64 {
        self.contexts().saturating_mul((self.source.alphabet() * self.target.alphabet()) as u64)
    }

    /// The bytes that they take, or `u64::MAX` if they take more.
    pub fn bytes_per_lag(&self) -> u64 {
        self.cells_per_lag().saturating_mul(size_of::<u64>() as u64)
    }

    /// [`Self::coarser`] if it has all of this scan's lags in the right shape, and the lag that it
    /// lacks.
    pub(crate) fn usable_coarser(&self) -> Option<(&LagCounts, &Lagged<'_>)> {
        self.coarser.zip(self.given.last()).filter(|(coarser, last)| {
            let covers = coarser.lags.start <= self.lags.start && self.lags.end <= coarser.lags.end;
            let bytes = coarser.cells_per_lag() * last.series.alphabet() * size_of::<u64>();
            covers && bytes as u64 == self.bytes_per_lag()
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let len = self.target.len();
        let cause = if self.lags.start == 0 || self.given.iter().any(|given| given.lag == 0) {
            "lags start at 1, the previous symbol"
        } else if self.lags.is_empty() {
            "there is no lag to scan"
        } else if self.source.len() != len || self.given.iter().any(|g| g.series.len() != len) {
            "the series of a scan must be equally long"
        } else if self.positions.start > self.positions.end || self.positions.end > len {
            "the positions of a scan must lie inside the series"
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause.into()))
    }
}

/// The answer to a [`LagScan`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LagCounts {
    /// The lags that were scanned.
    pub lags: Range<u64>,
    /// The counts, indexed by `[lag][context][lagged symbol][present symbol]`.
    pub counts: Vec<u64>,
}

impl LagCounts {
    /// Counts of the shape that `scan` needs, all zero.
    pub fn zeros(scan: &LagScan) -> Self {
        let cells = scan.lag_count() * scan.cells_per_lag();
        Self { lags: scan.lags.clone(), counts: crate::zeroed::zeros(cells as usize) }
    }

    /// The number of counts that each lag has.
    pub fn cells_per_lag(&self) -> usize {
        self.counts.len() / (self.lags.end - self.lags.start) as usize
    }

    /// The counts of one lag, indexed by `[context][lagged symbol][present symbol]`.
    pub fn table(&self, lag: u64) -> &[u64] {
        let cells = self.cells_per_lag();
        &self.counts[(lag - self.lags.start) as usize * cells..][..cells]
    }
}
