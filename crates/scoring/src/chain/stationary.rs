//! The stationary law of a chain, where it can be solved.

use super::Chain;
use crate::mtd::{Mtd, normalise, total_variation};

/// The most transition probabilities of a chain that is solved.
const MAX_CELLS: usize = 1 << 18;
/// How many of them the iteration may visit in all.
const MAX_WORK: usize = 1 << 28;

impl Chain {
    /// The probability of each block of [`Self::order`] symbols, by its code; or `None` if there
    /// are too many, or the chain forgets its start too slowly.
    pub fn stationary(&self) -> Option<&[f64]> {
        self.stationary.get_or_init(|| settle(&self.transition_matrix()?, self.alphabet)).as_deref()
    }

    /// The law that follows each block of [`Self::order`] symbols, if there are few enough.
    pub(crate) fn transition_matrix(&self) -> Option<Vec<f64>> {
        let cells = self.alphabet.checked_pow(self.order() as u32 + 1)?;
        let mut matrix = (cells <= MAX_CELLS).then(|| vec![0.0; cells])?;
        for (state, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
            let symbol = |lag: u64| state / self.alphabet.pow(lag as u32 - 1) % self.alphabet;
            self.law(self.lags.iter().map(|&lag| Some(symbol(lag) as u8)), law);
        }
        Some(matrix)
    }

    /// The stationary law of one symbol of this chain's MTD, which is that of the chain of order 1
    /// whose matrix is the sum of the terms.
    pub(super) fn marginal(&self, mtd: &Mtd) -> &[f64] {
        self.marginal.get_or_init(|| {
            let mut matrix = vec![0.0; self.alphabet * self.alphabet];
            for (symbol, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
                mtd.law(std::iter::repeat(symbol as u8), law);
            }
            let uniform = || vec![1.0 / self.alphabet as f64; self.alphabet];
            settle(&matrix, self.alphabet).unwrap_or_else(uniform)
        })
    }
}

/// Runs the chain from the uniform law until nothing changes. It stays put a part of the time, so
/// that a periodic chain settles too.
fn settle(matrix: &[f64], alphabet: usize) -> Option<Vec<f64>> {
    const STAY: f64 = 0.125;
    let states = matrix.len() / alphabet;
    let mut law = vec![1.0 / states as f64; states];
    if states == 1 {
        return Some(law);
    }
    let mut next = law.clone();
    for _ in 0..MAX_WORK / (matrix.len() + 32) {
        next.iter_mut().zip(&law).for_each(|(next, p)| *next = STAY * p);
        // The states that differ in their oldest symbol alone lead to the same states.
        for (rows, from) in matrix.chunks_exact(states).zip(law.chunks_exact(states / alphabet)) {
            let targets = next.chunks_exact_mut(alphabet).zip(rows.chunks_exact(alphabet));
            for ((next, row), p) in targets.zip(from) {
                next.iter_mut().zip(row).for_each(|(next, q)| *next += (1.0 - STAY) * p * q);
            }
        }
        std::mem::swap(&mut law, &mut next);
        if total_variation(&law, &next) < 1e-15 {
            keep_recurrent(&mut law, &next);
            return Some(law);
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
