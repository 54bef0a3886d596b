//! How often each symbol follows each context on a set of lags.
//!
//! ```text
//! sequence       0 1 1 0 1 0         lags 1 and 3
//! position 3     0 . 1 0             context 01, then 0
//! position 4       1 . 0 1           context 10, then 1
//! position 5         1 . 1 0         context 11, then 0
//! ```
//!
//! Adjacent lags are counted as blocks, and others by a lag scan, both on the engine's back end.
//! A table with more cells than there are positions is made by sorting the positions' codes.

use std::ops::Range;

use rayon::prelude::*;

use crate::blocks::count_codes;
use crate::cover::{covered, intersect};
use crate::{
    Engine, Entry, Error, LagScan, Lagged, Layout, MAX_BLOCK_BITS, Result, Run, Sequence,
    longest_block,
};

/// The contexts that occur, and what follows them. A context's code has a digit for each lag, the
/// largest lag the most significant; the digits of other series stand above the sequence's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transitions {
    alphabet: usize,
    lags: Vec<u64>,
    bases: Vec<usize>,
    contexts: Vec<u64>,
    counts: Vec<u64>,
}

impl Engine {
    /// Counts on `lags`, which ascend, at every position that they [cover](Sequence::covered), or
    /// at those of them that are `only`.
    pub fn count_transitions(
        &self,
        sequence: Sequence,
        lags: &[u64],
        only: Option<&[Run]>,
    ) -> Result<Transitions> {
        self.count_joint_transitions(sequence, lags, &[], only)
    }

    /// The same with lags of `others`, which are as long as `sequence`, in the context too. The last
    /// is its most significant digit. A position counts only if it has them all.
    pub fn count_joint_transitions(
        &self,
        sequence: Sequence,
        lags: &[u64],
        others: &[Lagged],
        only: Option<&[Run]>,
    ) -> Result<Transitions> {
        let alphabet = sequence.alphabet();
        Transitions::check_size(alphabet, lags.len())?;
        let own = lags.iter().map(|&lag| Lagged { series: sequence, lag });
        let past: Vec<Lagged> = own.chain(others.iter().copied()).rev().collect();
        let bits = past.iter().fold(sequence.width(), |bits, lagged| bits + lagged.series.width());
        if bits > MAX_BLOCK_BITS {
            return Err(Error::InvalidArgument(format!(
                "these lags and the present symbol take {bits} bits, and a table has at most {MAX_BLOCK_BITS}; give fewer lags"
            )));
        } else if others.iter().any(|other| other.series.len() != sequence.len()) {
            return Err(Error::InvalidArgument("the series must be equally long".into()));
        }
        let bases = past.iter().map(|lagged| lagged.series.alphabet()).collect();
        let (contexts, counts) = Default::default();
        let mut table = Transitions { alphabet, lags: lags.to_vec(), bases, contexts, counts };
        if only.is_some_and(<[Run]>::is_empty) {
            return Ok(table);
        } else if others.is_empty() && lags.last().is_none_or(|&last| last == lags.len() as u64) {
            table.count_blocks(sequence, only, self)?;
        } else if table.context_space().saturating_mul(alphabet as u64) <= sequence.len() {
            table.scan(sequence, &past, only, self)?;
        } else {
            let own = only.map_or_else(|| sequence.covered(lags), <[Run]>::to_vec);
            let own = own.into_iter().map(|run| run.start..run.end);
            let positions = intersect(&covered(sequence, others, &(0..sequence.len())), own);
            table.gather(sequence, &past, positions, self)?;
        }
        Ok(table)
    }
}

impl Transitions {
    /// Checks that a context of so many lags fits in a code.
    pub fn check_size(alphabet: usize, lags: usize) -> Result<()> {
        let most = longest_block(alphabet) - 1;
        if lags <= most {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!(
            "a table over {alphabet} symbols takes at most {most} lags, not {lags}; give fewer, or use `tree` for deep contexts"
        )))
    }

    fn count_blocks(
        &mut self,
        sequence: Sequence,
        only: Option<&[Run]>,
        engine: &Engine,
    ) -> Result<()> {
        let order = self.lags.len();
        let with_past = |run: &Run| sequence.slice(run.start - order as u64..run.end);
        let parts = only.map_or(vec![sequence], |runs| runs.iter().map(with_past).collect());
        engine.visit_blocks(&parts, order + 1, |shard| {
            let mut scratch = Vec::new();
            let mut ranges = shard.slice_ranges().into_iter();
            ranges.try_for_each(|codes| {
                self.extend(shard.slice(codes, &mut scratch).entries(), engine)
            })
        })
    }

    /// Scans the last of `past`, with the others as its context.
    fn scan(
        &mut self,
        sequence: Sequence,
        past: &[Lagged],
        only: Option<&[Run]>,
        engine: &Engine,
    ) -> Result<()> {
        let (&Lagged { series: source, lag }, given) =
            past.split_last().expect("no lags make blocks");
        let offset = sequence.offset();
        let shifted = |run: &Run| Run { start: run.start + offset, end: run.end + offset };
        let breaks = || sequence.records().skip(1).map(|record| record.start + offset).collect();
        let layout: Option<(Vec<Run>, Vec<u64>)> = only
            .filter(|runs| runs.len() > 1)
            .map(|runs| (runs.iter().map(shifted).collect(), breaks()));
        let scan = LagScan {
            target: layout.as_ref().map_or(sequence, |(runs, record_breaks)| {
                sequence.with_layout(Layout { runs, record_breaks })
            }),
            given,
            source,
            lags: lag..lag + 1,
            positions: only
                .map_or(0..sequence.len(), |runs| runs[0].start..runs[runs.len() - 1].end),
            coarser: None,
        };
        let cells = (0..).zip(engine.scan_lags(&scan)?.counts).filter(|&(_, count)| count > 0);
        self.extend(cells.map(|(code, count)| Entry { code, count }), engine)
    }

    fn gather(
        &mut self,
        sequence: Sequence,
        past: &[Lagged],
        positions: Vec<Range<u64>>,
        engine: &Engine,
    ) -> Result<()> {
        let total: u64 = positions.iter().map(|range| range.end - range.start).sum();
        // Each position has a code, and may come to have a cell.
        engine.reserve("the table of these lags", 24 * total)?;
        let digits = [past, &[Lagged { series: sequence, lag: 0 }]].concat();
        let code = |now: &mut u64| {
            *now = digits.iter().fold(0, |code, Lagged { series, lag }| {
                code * series.alphabet() as u64 + u64::from(series.symbol(*now - lag))
            });
        };
        let mut codes: Vec<u64> = positions.into_iter().flatten().collect();
        let cells = engine.install(|| {
            codes.par_iter_mut().with_min_len(1 << 14).for_each(code);
            count_codes(codes, u64::MAX)
        });
        self.extend(cells.into_iter(), engine)
    }

    /// Adds cells in ascending order.
    fn extend(&mut self, cells: impl Iterator<Item = Entry>, engine: &Engine) -> Result<()> {
        let alphabet = self.alphabet as u64;
        for Entry { code, count } in cells {
            if self.contexts.last().is_none_or(|last| code - last * alphabet >= alphabet) {
                // The kernels, and then the estimates, need as much again, and an index.
                let bytes = 16 * (2 * self.contexts.len() + self.counts.len()) as u64;
                engine.reserve("the table of the contexts seen so far", bytes)?;
                self.contexts.push(code / alphabet);
                self.counts.resize(self.contexts.len() * self.alphabet, 0);
            }
            let row = self.contexts.len() - 1;
            self.counts[row * self.alphabet + (code - self.contexts[row] * alphabet) as usize] =
                count;
        }
        Ok(())
    }

    /// The number of symbols.
    pub fn alphabet(&self) -> usize {
        self.alphabet
    }

    /// The base of each digit of a context, from the most significant down.
    pub fn bases(&self) -> &[usize] {
        &self.bases
    }

    /// The symbols of the context with this code, from the most significant down.
    pub fn symbols(&self, mut code: u64) -> Vec<u8> {
        let mut symbols = vec![0; self.bases.len()];
        for (symbol, &base) in symbols.iter_mut().zip(&self.bases).rev() {
            (*symbol, code) = ((code % base as u64) as u8, code / base as u64);
        }
        symbols
    }

    /// The sequence's own lags, ascending.
    pub fn lags(&self) -> &[u64] {
        &self.lags
    }

    /// The codes of the contexts that occur, ascending.
    pub fn contexts(&self) -> &[u64] {
        &self.contexts
    }

    /// The number of contexts that could occur.
    pub fn context_space(&self) -> u64 {
        self.bases.iter().map(|&base| base as u64).product()
    }

    /// How often each symbol follows the context that is number `row` of [`Self::contexts`].
    pub fn row(&self, row: usize) -> &[u64] {
        &self.counts[row * self.alphabet..][..self.alphabet]
    }

    /// Each context that occurs, with its row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (u64, &[u64])> + Clone {
        self.contexts.iter().copied().zip(self.counts.chunks_exact(self.alphabet))
    }

    /// The number of positions counted.
    pub fn positions(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The count of each context and symbol, by the code that the two make together.
    pub fn cells(&self) -> impl Iterator<Item = (u64, u64)> {
        self.rows().flat_map(|(context, counts)| {
            let first = context * counts.len() as u64;
            counts.iter().enumerate().map(move |(symbol, &count)| (first + symbol as u64, count))
        })
    }
}
