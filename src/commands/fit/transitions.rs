//! The rows of a fit. They are made as they are read, since there may be millions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lagscan_kernels::block_symbols;
use lagscan_scoring::fit::{Estimate, Intervals, Law};
use serde::{Serialize, Serializer};

use crate::text::names;

/// Contexts that never occur are listed too, if there are at most this many in all.
const MAX_LISTED: u64 = 1 << 12;

/// What follows each context of a fit.
#[derive(Clone, Debug)]
pub struct TransitionTable {
    pub(super) estimate: Estimate,
    pub(super) intervals: Intervals,
    pub(super) alphabet: Vec<String>,
}

/// What follows one context.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transition<'a> {
    /// The symbols at the lags, from the largest lag to the smallest.
    pub context: Vec<&'a str>,
    /// Whether it occurs.
    pub seen: bool,
    /// Its count and its probabilities.
    #[serde(flatten)]
    pub law: Law,
}

impl TransitionTable {
    /// The contexts in order: all of them if they are at most 4,096, and otherwise those that occur.
    pub fn iter(&self) -> impl Iterator<Item = Transition<'_>> {
        self.codes().map(|code| {
            let law = self.law(code);
            Transition { context: self.context(code), seen: law.count > 0, law }
        })
    }

    fn codes(&self) -> impl Iterator<Item = u64> {
        let table = self.estimate.table();
        let space = table.context_space();
        let (all, seen) =
            if space <= MAX_LISTED { (0..space, &[][..]) } else { (0..0, table.contexts()) };
        all.chain(seen.iter().copied())
    }

    /// The codes of all contexts if they are at most `most`, and otherwise of the most frequent.
    pub(crate) fn shown(&self, most: usize) -> Vec<u64> {
        let table = self.estimate.table();
        if table.context_space() <= most as u64 {
            return self.codes().collect();
        }
        let mut kept = BinaryHeap::new();
        for (code, counts) in table.rows() {
            let row = (Reverse(counts.iter().sum::<u64>()), code);
            if kept.len() < most {
                kept.push(row);
            } else if let Some(mut rarest) = kept.peek_mut().filter(|rarest| row < **rarest) {
                *rarest = row;
            }
        }
        kept.into_sorted_vec().into_iter().map(|(_, code)| code).collect()
    }

    /// How often each symbol is the present one.
    pub(crate) fn frequencies(&self) -> Vec<u64> {
        let mut sums = vec![0; self.alphabet.len()];
        for (_, counts) in self.estimate.table().rows() {
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        sums
    }

    pub(crate) fn law(&self, code: u64) -> Law {
        self.estimate.law(code, &self.intervals)
    }

    pub(crate) fn symbols(&self, code: u64) -> Vec<u8> {
        block_symbols(code, self.alphabet.len(), self.estimate.table().lags().len())
    }

    pub(super) fn context(&self, code: u64) -> Vec<&str> {
        names(&self.alphabet, &self.symbols(code))
    }
}

impl Serialize for TransitionTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
