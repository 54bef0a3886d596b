//! Drift: the mean moves over the whole data by more than its movements at short range explain.
//!
//! A sticky chain wanders too, so the slow movement is measured both against the noise at
//! shorter range and against the most that a chain with the same correlations would wander.

use std::f64::consts::{PI, SQRT_2};

use super::periodogram::{Correlations, inflation};
use super::probe::{Coding, Excerpts};
use crate::Finding;

/// The excerpts are pooled into this many blocks.
const BLOCKS: usize = 32;
/// The slow movement is that of the first few cosines, the last of which has two cycles.
const COSINES: usize = 4;
/// By chance it is χ² with a degree for each cosine, which passes this once in 10^7 times.
const THRESHOLD: f64 = 38.0;
/// Memory that is spread over many lags makes a chain wander far more than its largest correlation
/// tells. This power of the inflation covers ten lags whose effects add up to 0.98.
const SPREAD_POWER: i32 = 4;
/// The finding compares this many parts of the data.
const PARTS: usize = 8;

/// `memory` gives that of a stretch of the data; it is seldom needed.
pub(super) fn find(
    excerpts: &Excerpts,
    coding: Coding,
    memory: impl FnOnce() -> Correlations,
    alphabet: &[String],
) -> Option<Finding> {
    let deviations = excerpts.deviations(coding);
    let filled: Vec<usize> = (0..excerpts.count).filter(|&i| deviations.filled[i]).collect();
    let fine: Vec<f64> = filled.iter().map(|&i| deviations.values[i].into()).collect();
    if fine.len() < BLOCKS {
        return None;
    }
    let pool = |block: &[f64]| block.iter().sum::<f64>() / (block.len() as f64).sqrt();
    let blocks: Vec<f64> = equal_parts(&fine, BLOCKS).map(pool).collect();
    let slow = slow_movement(&blocks);
    if slow <= THRESHOLD * roughness(&blocks) {
        return None;
    }
    let (census, memory) = (Census::new(excerpts, &filled, alphabet.len()), memory());
    let wander = census.variance(coding)
        * inflation(census.stickiness().max(memory.first))
        * inflation(memory.beyond).powi(SPREAD_POWER);
    (slow > THRESHOLD * wander).then(|| census.finding(alphabet))
}

fn equal_parts<T>(items: &[T], parts: usize) -> impl Iterator<Item = &[T]> {
    (0..parts).map(move |part| &items[items.len() * part / parts..items.len() * (part + 1) / parts])
}

/// The sum of the squared coefficients of the slowest cosines.
fn slow_movement(blocks: &[f64]) -> f64 {
    let n = blocks.len() as f64;
    let square = |k: usize| {
        let cosine = |i: usize| SQRT_2 * libm::cos(PI * k as f64 * (i as f64 + 0.5) / n);
        blocks.iter().enumerate().map(|(i, y)| y * cosine(i)).sum::<f64>().powi(2) / n
    };
    (1..=COSINES).map(square).sum()
}

/// The variance of the noise in `values`, from their second differences. These ignore a trend, and
/// the largest eighth is left out to ignore a jump.
fn roughness(values: &[f64]) -> f64 {
    /// The mean of the lower seven eighths of χ² with one degree.
    const TRIMMED_MEAN: f64 = 0.568;
    let square = |y: &[f64]| (y[0] - 2.0 * y[1] + y[2]).powi(2) / 6.0;
    let mut squares: Vec<f64> = values.windows(3).map(square).collect();
    let kept = squares.len() * 7 / 8;
    squares.select_nth_unstable_by(kept, f64::total_cmp);
    squares[..kept].iter().sum::<f64>() / (kept as f64 * TRIMMED_MEAN)
}

/// The symbols of the excerpts.
struct Census {
    /// For each part of the data, the share of each symbol.
    parts: Vec<Vec<f64>>,
    /// The share of symbols that equal the one before.
    repeating: f64,
}

impl Census {
    fn new(excerpts: &Excerpts, filled: &[usize], alphabet: usize) -> Self {
        let (mut pairs, mut repeats) = (0u64, 0u64);
        let shares = |part: &[usize]| {
            let mut counts = [0u64; 256];
            for &excerpt in part {
                excerpts.for_each_pair(excerpt, |before, symbol| {
                    counts[usize::from(symbol)] += 1;
                    pairs += u64::from(before.is_some());
                    repeats += u64::from(before == Some(symbol));
                });
            }
            let total = counts.iter().sum::<u64>() as f64;
            counts[..alphabet].iter().map(|&count| count as f64 / total).collect()
        };
        let parts = equal_parts(filled, PARTS).map(shares).collect();
        Self { parts, repeating: repeats as f64 / pairs.max(1) as f64 }
    }

    fn shares_of(&self, symbol: usize) -> impl Iterator<Item = f64> {
        self.parts.iter().map(move |part| part[symbol])
    }

    /// The mean of `value(symbol, its share)` over all symbols.
    fn mean(&self, value: impl Fn(u8, f64) -> f64) -> f64 {
        let term = |symbol: usize| {
            let share = self.shares_of(symbol).sum::<f64>() / PARTS as f64;
            share * value(symbol as u8, share)
        };
        (0..self.parts[0].len()).map(term).sum()
    }

    fn variance(&self, coding: Coding) -> f64 {
        let mean = self.mean(|symbol, _| coding.of(symbol).into());
        self.mean(|symbol, _| (f64::from(coding.of(symbol)) - mean).powi(2))
    }

    /// The correlation at lag 1: 0 if symbols repeat only by chance, and 1 if they always do.
    fn stickiness(&self) -> f64 {
        let chance = self.mean(|_, share| share);
        ((self.repeating - chance) / (1.0 - chance)).max(0.0)
    }

    /// Names the symbol whose share moves most; of two, the later.
    fn finding(&self, alphabet: &[String]) -> Finding {
        let range = |symbol| {
            self.shares_of(symbol).fold((1.0, 0.0), |(least, most), s| (s.min(least), s.max(most)))
        };
        let width = |&symbol: &usize| ((range(symbol).1 - range(symbol).0) * 1e9).round() as u64;
        let symbol = (0..alphabet.len()).max_by_key(width).expect("there are symbols");
        let (least, most) = range(symbol);
        Finding::Drift { symbol: alphabet[symbol].clone(), least, most }
    }
}
