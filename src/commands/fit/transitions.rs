//! The rows of a fit. They are made as they are read, since there may be millions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lagscan_scoring::chain::{Chain, Source};
use lagscan_scoring::ctw::Mixture;
use lagscan_scoring::fit::{Estimate, Intervals, Law};
use serde::{Serialize, Serializer};

use crate::text::{Speller, spell_context};

/// Contexts that never occur are listed too, if there are at most this many in all.
const MAX_LISTED: u64 = 1 << 12;

/// What follows each context of a fit.
#[derive(Clone, Debug)]
pub struct TransitionTable {
    pub(super) laws: Laws,
    pub(super) intervals: Intervals,
    /// How many times more the estimates vary for being pooled, by the last symbols of their context.
    pub(super) design_effects: Vec<f64>,
    pub(super) alphabet: Vec<String>,
    /// The alphabet of each symbol of a context that is another column's. These come first.
    pub(super) others: Vec<Vec<String>>,
}

#[derive(Clone, Debug)]
pub(super) enum Laws {
    Table(Box<Estimate>),
    /// The code of a context is its index.
    Mixture(Mixture),
}

impl Laws {
    /// The chain, which reads these `sources`.
    pub(super) fn chain(&self, sources: Vec<Source>) -> lagscan_scoring::Result<Chain> {
        match self {
            Self::Table(estimate) => estimate.chain_reading(sources),
            Self::Mixture(mixture) => mixture.chain(),
        }
    }
}

/// What follows one context.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transition<'a> {
    /// The symbols at the lags, from the largest lag to the smallest; before them those of any sources,
    /// from the last to the first.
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
        let (all, seen) = match &self.laws {
            Laws::Table(estimate) if self.space() > MAX_LISTED => {
                (0..0, estimate.table().contexts())
            }
            _ => (0..self.space(), &[][..]),
        };
        all.chain(seen.iter().copied())
    }

    /// The number of contexts, whether they occur or not.
    fn space(&self) -> u64 {
        match &self.laws {
            Laws::Table(estimate) => estimate.table().context_space(),
            Laws::Mixture(mixture) => mixture.contexts.len() as u64,
        }
    }

    /// The code and the count of each context that has an estimate of its own.
    pub(super) fn counts(&self) -> Box<dyn ExactSizeIterator<Item = (u64, u64)> + '_> {
        match &self.laws {
            Laws::Table(estimate) => {
                Box::new(estimate.table().rows().map(|(code, row)| (code, row.iter().sum())))
            }
            Laws::Mixture(mixture) => {
                let contexts = mixture.contexts.iter().enumerate();
                Box::new(contexts.map(|(code, context)| (code as u64, context.count.unwrap_or(0))))
            }
        }
    }

    /// The number of contexts that never occur.
    pub(super) fn unseen(&self) -> u64 {
        self.space() - self.counts().len() as u64
    }

    pub(super) fn estimate(&self) -> Option<&Estimate> {
        if let Laws::Table(estimate) = &self.laws { Some(estimate) } else { None }
    }

    /// Whether the probabilities of `law` mean anything.
    pub(super) fn is_known(&self, law: &Law) -> bool {
        law.count > 0 || self.estimate().is_none_or(|estimate| estimate.mtd().is_some())
    }

    /// The codes of all contexts if they are at most `most`, and otherwise of the most frequent.
    pub(crate) fn shown(&self, most: usize) -> Vec<u64> {
        if self.space() <= most as u64 {
            return self.codes().collect();
        }
        let mut kept = BinaryHeap::new();
        for (code, count) in self.counts() {
            let row = (Reverse(count), code);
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
        match &self.laws {
            Laws::Table(estimate) => {
                for (_, counts) in estimate.table().rows() {
                    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
                }
            }
            Laws::Mixture(mixture) => sums.clone_from(&mixture.frequencies),
        }
        sums
    }

    pub(crate) fn law(&self, code: u64) -> Law {
        let intervals =
            self.intervals.widened(self.design_effects[code as usize % self.design_effects.len()]);
        match &self.laws {
            Laws::Table(estimate) => estimate.law(code, &intervals),
            Laws::Mixture(mixture) => mixture.law(code as usize, &intervals),
        }
    }

    fn symbols(&self, code: u64) -> Vec<u8> {
        match &self.laws {
            Laws::Table(estimate) => estimate.table().symbols(code),
            Laws::Mixture(mixture) => mixture.contexts[code as usize].symbols.clone(),
        }
    }

    pub(super) fn context(&self, code: u64) -> Vec<&str> {
        let alphabets = self.others.iter().chain(std::iter::repeat(&self.alphabet));
        alphabets
            .zip(self.symbols(code))
            .map(|(names, symbol)| &*names[usize::from(symbol)])
            .collect()
    }

    /// The context as text. `speller` has the fit's alphabet.
    pub(super) fn spell(&self, code: u64, speller: &Speller) -> String {
        if self.others.is_empty() {
            speller.context(&self.symbols(code))
        } else {
            spell_context(&self.context(code))
        }
    }
}

impl Serialize for TransitionTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
