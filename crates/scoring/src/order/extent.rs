//! The size of a sample, and how deep it is worth counting.

use lagscan_kernels::{OrderCounts, Sequence, longest_block};

use super::verdict::KT_VISITS;
use crate::{Error, Result};

/// Up to this many symbols, or cells, a deeper count is cheap enough to be made on spec.
const CHEAP_SYMBOLS: u64 = 1 << 18;
const CHEAP_CELLS: u64 = 1 << 22;
/// In a full table of up to four symbols, BIC itself reaches the contexts that occur this many times
/// ln n.
const BIC_VISITS_PER_LOG: f64 = 1.1;

/// What the criteria need to know of a sample besides its counts.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The size of the alphabet.
    pub alphabet: usize,
    /// The number of symbols.
    pub symbols: u64,
    /// The number of runs: stretches of one record with nothing missing.
    pub runs: u64,
    /// The symbols in the longest run.
    pub longest_run: u64,
}

impl From<Sequence<'_>> for Extent {
    fn from(sequence: Sequence) -> Self {
        Self::of_runs(sequence.alphabet(), sequence.runs().map(|run| run.symbols()))
    }
}

impl Extent {
    /// The extent of runs of these lengths.
    pub fn of_runs(alphabet: usize, lengths: impl IntoIterator<Item = u64>) -> Self {
        let empty = Self { alphabet, symbols: 0, runs: 0, longest_run: 0 };
        lengths.into_iter().fold(empty, |sum, len| Self {
            alphabet,
            symbols: sum.symbols + len,
            runs: sum.runs + 1,
            longest_run: sum.longest_run.max(len),
        })
    }

    /// The deepest order that can be counted.
    pub fn deepest(self) -> usize {
        longest_block(self.alphabet).min(self.longest_run.max(1) as usize) - 1
    }

    pub(super) fn check(self, max_order: usize) -> Result<()> {
        let Self { alphabet, longest_run, .. } = self;
        let limit = longest_block(alphabet) - 1;
        let cause = if longest_run == 0 {
            "there are no symbols".into()
        } else if max_order > limit {
            format!(
                "order {max_order} is past the limit of {limit} for {alphabet} different symbols; lower `max_order`"
            )
        } else if max_order as u64 >= longest_run {
            format!(
                "order {max_order} needs more than {max_order} symbols in a row, but the longest unbroken stretch has {longest_run}; lower `max_order`"
            )
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause))
    }

    /// The code length of the sample under the uniform law.
    pub(super) fn uniform_cost(self) -> f64 {
        self.symbols as f64 * libm::log(self.alphabet as f64)
    }

    /// BIC's penalty.
    pub(super) fn penalty(self, order: usize) -> f64 {
        let alphabet = self.alphabet as f64;
        libm::pow(alphabet, order as f64) * (alphabet - 1.0) / 2.0 * libm::log(self.symbols as f64)
    }

    /// The deepest order that some run can show and whose penalty is under `score`, or else 0.
    pub(super) fn deepest_under(self, score: f64) -> usize {
        (1..self.longest_run as usize).take_while(|&order| self.penalty(order) < score).count()
    }

    /// Whether KT must hear the order after this one, whose contexts are this one's blocks.
    pub(super) fn kt_needs_next(self, order: usize, counts: &OrderCounts) -> bool {
        let cells = counts.blocks.cells();
        let visits = counts.blocks.total() as f64 / cells as f64;
        let is_sparse = 2 * cells < self.blocks_of(order);
        self.check(order + 1).is_ok()
            && cells > counts.contexts.cells()
            && visits >= KT_VISITS
            && (is_sparse || visits >= BIC_VISITS_PER_LOG * libm::log(self.symbols as f64))
    }

    /// The order to count next for KT's sake, if there is one. A dear count is made only while
    /// `kt`, the best order so far, is the last.
    pub(super) fn deeper_for_kt(
        self,
        counts: &[OrderCounts],
        kt: impl FnOnce() -> usize,
    ) -> Option<usize> {
        let (last, deepest) = (counts.len() - 1, counts.last()?);
        if !self.kt_needs_next(last, deepest) {
            return None;
        }
        let is_rising = kt() == last;
        // If the contexts go on multiplying as they do, they are too many after so many more orders.
        let cells = deepest.blocks.cells() as f64;
        let growth = cells / deepest.contexts.cells() as f64;
        let room = deepest.blocks.total() as f64 / cells / KT_VISITS;
        let more = ((libm::log(room) / libm::log(growth)) as usize).min(last + 1) + 1;
        let is_affordable = |order: usize| {
            let is_cheap = self.symbols <= CHEAP_SYMBOLS || self.blocks_of(order) <= CHEAP_CELLS;
            self.check(order).is_ok() && (is_cheap || is_rising && order <= last + 2)
        };
        (last + 1..=last + more).rfind(|&order| is_affordable(order))
    }

    /// How many different blocks an order could have.
    pub(super) fn blocks_of(self, order: usize) -> u64 {
        (self.alphabet as u64).saturating_pow(order as u32 + 1)
    }
}
