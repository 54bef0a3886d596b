//! Paths of a chain. They depend on the seed alone, and a shorter path is the start of a longer.

use lagscan_kernels::PackedSequence;

use super::bits::BitSampler;
use super::contexts::Contexts;
use super::rule::{Chain, Rule};
use super::symbols::SymbolSampler;
use crate::law::total_variation;

/// The most symbols in a [`Stretch`].
const STRETCH: u64 = 1 << 21;
/// A chain that may forget slowly runs in for this many symbols in all, and this many a record.
const UNBOUNDED_BURN_IN: u64 = 1 << 18;
const LEAST_BURN_IN: u64 = 1 << 12;
/// The most probabilities that are compared for each lag, to learn how soon a table forgets.
const MAX_COMPARED: usize = 1 << 18;

/// A part of a path. Every part of a record but its last is a whole number of bytes of bits.
#[derive(Clone, Copy, Debug)]
pub enum Stretch<'a> {
    /// This many bits, the oldest the highest of the first word.
    Bits(&'a [u64], usize),
    /// One symbol a byte.
    Symbols(&'a [u8]),
}

impl<'a> Stretch<'a> {
    /// The number of symbols.
    pub fn count(self) -> usize {
        match self {
            Self::Bits(_, len) => len,
            Self::Symbols(symbols) => symbols.len(),
        }
    }

    /// One symbol a byte.
    pub fn symbols(self, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        match self {
            Self::Symbols(symbols) => symbols,
            Self::Bits(words, len) => {
                scratch.resize(64 * words.len(), 0);
                for (symbols, word) in scratch.chunks_exact_mut(64).zip(words) {
                    for (eight, byte) in symbols.chunks_exact_mut(8).zip(word.to_be_bytes()) {
                        let spread = u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7;
                        eight.copy_from_slice(&(spread & 0x0101_0101_0101_0101).to_le_bytes());
                    }
                }
                &scratch[..len]
            }
        }
    }

    /// The whole bytes of a binary path, eight symbols each, the oldest the highest bit.
    pub fn bits(self) -> Vec<u8> {
        match self {
            Self::Bits(words, len) => {
                let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
                bytes.truncate(len / 8);
                bytes
            }
            Self::Symbols(symbols) => {
                let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x8040_2010_0804_0201);
                symbols.as_chunks().0.iter().map(|&eight| (gather(eight) >> 56) as u8).collect()
            }
        }
    }
}

impl Chain {
    /// A path of `n` symbols: from the start if the chain has one, and otherwise stationary. The
    /// chain must read no other series.
    pub fn sample(&self, n: u64, seed: u64) -> PackedSequence {
        self.sample_records(1, n, seed)
    }

    /// So many independent paths, each a record.
    pub fn sample_records(&self, records: u64, n: u64, seed: u64) -> PackedSequence {
        let mut path = PackedSequence::new(self.alphabet).expect("the alphabet was checked");
        let (mut scratch, mut drawn) = (Vec::new(), 0);
        let push = |stretch: Stretch| {
            if drawn % n == 0 {
                path.end_record();
            }
            drawn += stretch.count() as u64;
            path.push(stretch.symbols(&mut scratch))
        };
        self.stream_records(records, n, seed, push).expect("a chain draws only its own symbols");
        path
    }

    /// Hands the same path as [`Self::sample`] to `visit`, stretch by stretch.
    pub fn stream<E>(
        &self,
        n: u64,
        seed: u64,
        visit: impl FnMut(Stretch) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream_records(1, n, seed, visit)
    }

    /// The same for [`Self::sample_records`]. No stretch spans two records.
    pub fn stream_records<E>(
        &self,
        records: u64,
        n: u64,
        seed: u64,
        mut visit: impl FnMut(Stretch) -> Result<(), E>,
    ) -> Result<(), E> {
        assert!(self.sources.is_empty(), "a chain cannot draw the series that it reads");
        let lengths =
            |n: u64| (0..n).step_by(STRETCH as usize).map(move |at| STRETCH.min(n - at) as usize);
        let burn_in = self.burn_in((UNBOUNDED_BURN_IN / records.max(1)).max(LEAST_BURN_IN));
        if let (Rule::Mtd(mtd, _), 2, [], None) =
            (&self.rule, self.alphabet, self.start(), self.labels())
        {
            return (0..records).try_for_each(|record| {
                let seed = seed ^ record.wrapping_mul(0xd134_2543_de82_ef95);
                let mut sampler = BitSampler::new(&self.lags, mtd, seed);
                lengths(burn_in).for_each(|len| _ = sampler.draw(len));
                lengths(n).try_for_each(|len| visit(Stretch::Bits(sampler.draw(len), len)))
            });
        }
        let mut sampler = SymbolSampler::new(self, seed);
        (0..records).try_for_each(|_| {
            sampler.begin(burn_in);
            lengths(burn_in).for_each(|len| _ = sampler.draw(len));
            lengths(n).try_for_each(|len| visit(Stretch::Symbols(sampler.draw(len))))
        })
    }

    /// The symbols to discard so that an arbitrary past is forgotten; where no bound on that is
    /// known, at least `least`.
    fn burn_in(&self, least: u64) -> u64 {
        const REMAINING: f64 = 1e-9;
        let order = self.order() as f64;
        let without_bound = (256.0 * order).max(least as f64);
        // A symbol depends on the past with a probability of at most the sum of the oscillations, so
        // every `order` symbols shrink the start's influence by that factor.
        let bound = |shrink: f64| match shrink {
            _ if shrink > 1.0 - REMAINING => without_bound,
            _ => order * (libm::log(REMAINING / order.max(1.0)) / libm::log(shrink)).ceil(),
        };
        let symbols = match &self.rule {
            _ if !self.start().is_empty() => 0.0,
            _ if self.varying.is_some() => without_bound,
            Rule::Contexts(_) if self.stationary().is_some() => 0.0,
            Rule::Contexts(contexts) if without_bound > UNBOUNDED_BURN_IN as f64 => {
                bound(self.oscillation_sum(contexts)).min(without_bound)
            }
            Rule::Contexts(_) => without_bound,
            Rule::Mtd(mtd, _) => bound(mtd.oscillations().iter().sum()),
        };
        symbols.min(2f64.powi(31)) as u64
    }

    /// The sum over the lags of the most that each can move the law, in total variation; or 1 if there
    /// are too many pasts to compare.
    fn oscillation_sum(&self, contexts: &Contexts) -> f64 {
        let (alphabet, lags) = (self.alphabet, self.lags.len() as u32);
        let is_few = |&pasts: &usize| pasts.saturating_mul(alphabet * alphabet) <= MAX_COMPARED;
        let Some(pasts) = alphabet.checked_pow(lags).filter(is_few) else { return 1.0 };
        let digit = |past: usize, lag| past / alphabet.pow(lag) % alphabet;
        let law =
            |past| contexts.law(contexts.descend(0, (0..lags).map(|lag| digit(past, lag) as u8)).0);
        let laws: Vec<&[f64]> = (0..pasts).map(law).collect();
        let distance = |(a, b): (usize, usize)| total_variation(laws[a], laws[b]);
        let oscillation = |lag| {
            let lower =
                |past| (1..=digit(past, lag)).map(move |by| (past, past - by * alphabet.pow(lag)));
            (0..pasts).flat_map(lower).map(distance).fold(0.0, f64::max)
        };
        (0..lags).map(oscillation).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain::Context;

    #[test]
    fn a_table_with_a_far_lag_runs_in_only_as_long_as_its_oscillations_demand() {
        let chain = |ones: [f64; 4]| {
            let context = |past: u8| {
                let p = ones[usize::from(past)];
                Context { symbols: vec![past / 2, past % 2], count: None, p: vec![1.0 - p, p] }
            };
            Chain::contexts(2, &[1, 1_000_000], (0..4).map(context).map(Ok)).unwrap()
        };
        // The lags move the law by up to 0.1 and 0.2, and 0.3^29 is the first power under 10^-15.
        assert_eq!(chain([0.3, 0.4, 0.5, 0.55]).burn_in(UNBOUNDED_BURN_IN), 29_000_000);
        assert_eq!(chain([0.1, 0.9, 0.9, 0.1]).burn_in(UNBOUNDED_BURN_IN), 256_000_000);
    }
}
