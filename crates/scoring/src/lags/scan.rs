//! Scans every candidate lag, in ranges that fit the memory, and keeps a step's counts for the next.

use std::ops::Range;

use lagscan_kernels::LagCounts;
use rayon::prelude::*;

use super::table::{Joint, Table};
use super::{Candidate, Counter, Request, Shape};
use crate::Result;

/// Fewer counts than this are scored sooner than other threads wake.
const PARALLEL_CELLS: usize = 1 << 15;
/// Tables larger than this gain nothing from being scanned at once.
const MAX_SCAN_BYTES: u64 = 1 << 31;

/// Where a lag's table is about as large as the data, it is the table that takes the time, and few
/// enough lags are scanned at once to stay in the cache.
const CACHED_BYTES: u64 = 1 << 23;

/// With more symbols than this, a scan gains little from the counts of the one before, or from
/// taking more than [`LARGE_ALPHABET_BYTES`] of them at once.
const LARGE_ALPHABET: u64 = 64;
const LARGE_ALPHABET_BYTES: u64 = 1 << 26;

/// The part of the data that is counted: see [`Request`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub positions: Range<u64>,
    pub origin: u64,
}

impl Span {
    /// `part` as a sample of its own. As on the slides, the first `max_lag` symbols of an unbroken
    /// one are only context.
    pub fn published(shape: &Shape, part: Range<u64>, max_lag: u64) -> Self {
        let context = if shape.unbroken { max_lag } else { 0 };
        Self { positions: part.start + context..part.end, origin: part.start }
    }

    pub fn len(&self) -> u64 {
        self.positions.end - self.positions.start
    }
}

/// The tables of a range of lags.
pub(super) struct Tables {
    counts: LagCounts,
    series: usize,
    rows: usize,
    columns: usize,
}

impl Tables {
    /// Appends the score of each lag to `scores`.
    pub fn score(&self, score: impl Fn(Candidate, Table) -> f64 + Sync, scores: &mut Vec<f64>) {
        let Self { series, rows, columns, counts: LagCounts { ref lags, ref counts } } = *self;
        let cells = self.counts.cells_per_lag();
        let score = |(i, counts): (usize, &[u64])| {
            score(Candidate { lag: lags.start + i as u64, series }, Table { counts, rows, columns })
        };
        if counts.len() < PARALLEL_CELLS {
            scores.extend(counts.chunks_exact(cells).enumerate().map(score));
        } else {
            scores.par_extend(counts.par_chunks_exact(cells).enumerate().map(score));
        }
    }
}

/// Asks a [`Counter`] for what a search needs.
pub(super) struct Scanner<'a> {
    pub counter: &'a dyn Counter,
    pub shape: &'a Shape,
    pub max_lag: u64,
    /// What the last scan was given and where it counted.
    last: (Vec<Candidate>, Span),
    /// That scan's counts for each series, if they all fit the memory.
    kept: Vec<LagCounts>,
}

impl<'a> Scanner<'a> {
    pub fn new(counter: &'a dyn Counter, max_lag: u64) -> Self {
        let (last, kept) = Default::default();
        Self { counter, shape: counter.shape(), max_lag, last, kept }
    }

    /// The number of lags that [`scan`](Self::scan) visits.
    pub fn candidates(&self) -> usize {
        self.max_lag as usize * self.shape.alphabets.len()
    }

    /// The lag that [`scan`](Self::scan) visits at this place.
    pub fn candidate(&self, place: usize) -> Candidate {
        let max_lag = self.max_lag as usize;
        Candidate { lag: (place % max_lag) as u64 + 1, series: place / max_lag }
    }

    /// Visits the tables of lags 1 to `max_lag` of each series in turn.
    pub fn scan(
        &mut self,
        given: &[Candidate],
        span: &Span,
        mut visit: impl FnMut(&Tables),
    ) -> Result<()> {
        let cells = self.shape.cells_given(given);
        let worthwhile = if cells > span.len() / 16 {
            CACHED_BYTES
        } else if self.shape.largest_alphabet() > LARGE_ALPHABET {
            LARGE_ALPHABET_BYTES
        } else {
            MAX_SCAN_BYTES
        };
        // The rest is for the counts of the step before, for the scores and for the kernels.
        let bytes = (self.counter.memory() / 4).min(worthwhile);
        let at_once = (bytes / cells.saturating_mul(8)).max(1);
        let keep = at_once >= self.candidates() as u64;
        let mut coarser = std::mem::take(&mut self.kept);
        if !(keep && self.extends_last(given, span)) {
            coarser.clear();
        }
        self.last = (given.to_vec(), span.clone());
        for (series, &rows) in self.shape.alphabets.iter().enumerate() {
            for first in (1..=self.max_lag).step_by(at_once as usize) {
                let lags = first..(first + at_once).min(self.max_lag + 1);
                let counts = self.count(given, series, lags, span, coarser.get(series))?;
                let tables = Tables { counts, series, rows, columns: self.shape.alphabets[0] };
                visit(&tables);
                self.kept.extend(keep.then_some(tables.counts));
            }
        }
        Ok(())
    }

    /// The joint counts of at least one lag. They cost nothing after a scan given all but the last.
    pub fn joint(&self, lags: &[Candidate], span: &Span) -> Result<Joint> {
        let (&Candidate { lag, series }, given) = lags.split_last().expect("there is a lag");
        let counts = match self.kept.get(series) {
            Some(kept) if lag <= self.max_lag && self.extends_last(lags, span) => {
                kept.table(lag).to_vec()
            }
            _ => self.count(given, series, lag..lag + 1, span, None)?.counts,
        };
        Ok(Joint { lags: lags.to_vec(), alphabets: self.shape.alphabets.clone(), counts })
    }

    /// Whether the last scan was over `span`, given all but the last of `lags`.
    fn extends_last(&self, lags: &[Candidate], span: &Span) -> bool {
        lags.split_last().is_some_and(|(_, given)| given == self.last.0 && *span == self.last.1)
    }

    fn count(
        &self,
        given: &[Candidate],
        series: usize,
        lags: Range<u64>,
        span: &Span,
        coarser: Option<&LagCounts>,
    ) -> Result<LagCounts> {
        let Span { positions, origin } = span.clone();
        self.counter.count(&Request { given, series, lags, positions, origin, coarser })
    }
}
