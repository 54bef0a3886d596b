//! The stationary law of a chain, where it can be solved.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::rule::Chain;
use crate::law::{mean_row, normalise, total_variation};
use crate::mtd::Mtd;

/// The most transition probabilities of a chain that is solved.
const MAX_CELLS: usize = 1 << 18;
/// How many of them the iteration may visit in all.
const MAX_WORK: usize = 1 << 28;

impl Chain {
    /// The probability of each block of [`Self::order`] symbols, by its code; or `None` if there
    /// are too many, or the chain forgets its start too slowly.
    pub fn stationary(&self) -> Option<&[f64]> {
        self.stationary.get_or_init(|| solve(&self.transition_matrix()?, self.alphabet)).as_deref()
    }

    /// After how many symbols nothing is left of the start, if the chain is solved and that takes at
    /// most `limit`. The start is uneven, so that no symmetry hides a slow part of the chain.
    pub(crate) fn settling_time(&self, limit: usize) -> Option<usize> {
        let (stationary, mut random) = (self.stationary()?, SplitMix64::seed_from_u64(0));
        let mut law: Vec<f64> = stationary.iter().map(|_| random.next_u64() as f64).collect();
        normalise(&mut law);
        let steps = settle(&self.transition_matrix()?, &mut law, 0.0, limit)?;
        (total_variation(&law, stationary) < 1e-9).then_some(steps)
    }

    /// The law that follows each block of [`Self::order`] symbols, if there are few enough.
    pub(crate) fn transition_matrix(&self) -> Option<Vec<f64>> {
        let cells = self.alphabet.checked_pow(self.order() as u32 + 1)?;
        let mut matrix = (cells <= MAX_CELLS).then(|| vec![0.0; cells])?;
        let mut scratch = vec![0.0; self.alphabet];
        for (state, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
            let symbol = |lag: u64| state / self.alphabet.pow(lag as u32 - 1) % self.alphabet;
            let past = self.lags.iter().map(|&lag| Some(symbol(lag) as u8));
            law.copy_from_slice(self.forecast(past, &mut scratch).p);
        }
        Some(matrix)
    }

    /// The mean row of each matrix of this chain's MTD, under the stationary law of one symbol. That
    /// is the law of the chain of order 1 whose matrix is the sum of the terms.
    pub(super) fn mean_rows(&self, mtd: &Mtd) -> &[Vec<f64>] {
        self.mean_rows.get_or_init(|| {
            let mut matrix = vec![0.0; self.alphabet * self.alphabet];
            for (symbol, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
                mtd.law(std::iter::repeat(symbol as u8), law);
            }
            let uniform = || vec![1.0 / self.alphabet as f64; self.alphabet];
            let law = solve(&matrix, self.alphabet).unwrap_or_else(uniform);
            mtd.matrices.iter().map(|rows| mean_row(rows, &law)).collect()
        })
    }
}

/// The law that the chain reaches from the uniform one. It stays put a part of the time, so that a
/// periodic chain settles too.
fn solve(matrix: &[f64], alphabet: usize) -> Option<Vec<f64>> {
    let states = matrix.len() / alphabet;
    let mut law = vec![1.0 / states as f64; states];
    settle(matrix, &mut law, 0.125, usize::MAX).map(|_| law)
}

/// Runs the chain from `law` until nothing changes, and returns the steps, unless they pass `limit`.
/// With probability `stay` it does not move.
fn settle(matrix: &[f64], law: &mut Vec<f64>, stay: f64, limit: usize) -> Option<usize> {
    let (states, alphabet) = (law.len(), matrix.len() / law.len());
    if states == 1 {
        return Some(0);
    }
    let mut next = law.clone();
    for step in 1..=limit.min(MAX_WORK / (matrix.len() + 32)) {
        next.iter_mut().zip(&*law).for_each(|(next, p)| *next = stay * p);
        // The states that differ in their oldest symbol alone lead to the same states.
        for (rows, from) in matrix.chunks_exact(states).zip(law.chunks_exact(states / alphabet)) {
            let targets = next.chunks_exact_mut(alphabet).zip(rows.chunks_exact(alphabet));
            for ((next, row), p) in targets.zip(from) {
                next.iter_mut().zip(row).for_each(|(next, q)| *next += (1.0 - stay) * p * q);
            }
        }
        std::mem::swap(law, &mut next);
        if total_variation(law, &next) < 1e-15 {
            keep_recurrent(law, &next);
            return Some(step);
        }
    }
    None
}

/// Zeroes what is left in the states that the chain only leaves: next to nothing, and still falling.
fn keep_recurrent(law: &mut [f64], before: &[f64]) {
    for (p, before) in law.iter_mut().zip(before) {
        if *p < 1e-13 && *p < before * (1.0 - 1e-3) {
            *p = 0.0;
        }
    }
    normalise(law);
}
