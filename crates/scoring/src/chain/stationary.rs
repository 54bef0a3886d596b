//! The stationary law of a chain, where it can be solved.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::rule::Chain;
use crate::law::{entropy, mean_row, normalise, total_variation};
use crate::mtd::Mtd;

/// The most transition probabilities of a chain that is solved.
const MAX_CELLS: usize = 1 << 18;
/// How many of them the iteration may visit in all.
const MAX_WORK: usize = 1 << 28;
const MAX_EXCESS_WORK: usize = 1 << 23;
/// The iterations stay put this share of the time, so that a periodic chain settles too.
const STAY: f64 = 0.125;

impl Chain {
    /// The probability of each block of [`Self::order`] symbols, by its code; or `None` if there
    /// are too many, or the chain forgets its start too slowly, or it reads other series.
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
        let mut matrix =
            (cells <= MAX_CELLS && self.sources.is_empty()).then(|| vec![0.0; cells])?;
        let mut scratch = vec![0.0; self.alphabet];
        for (state, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
            law.copy_from_slice(self.forecast_state(state, &mut scratch).p);
        }
        Some(matrix)
    }

    /// The entropy rate in nats, and the variance that each position adds to a path's total
    /// surprise, if the chain is solved and forgets soon enough.
    pub(crate) fn entropy_rate(&self) -> Option<(f64, Option<f64>)> {
        let (states, matrix) = (self.stationary()?, self.transition_matrix()?);
        let rows = || matrix.chunks_exact(self.alphabet).enumerate();
        let entropies: Vec<f64> = rows().map(|(_, row)| entropy(row).0).collect();
        let rate: f64 = entropies.iter().zip(states).map(|(entropy, p)| entropy * p).sum();
        let next = |state: usize, symbol: usize| (state * self.alphabet + symbol) % states.len();
        // For each state, how much more than the rate all later symbols are expected to surprise.
        let mut excess = vec![0.0; states.len()];
        let is_settled = (0..MAX_EXCESS_WORK / (matrix.len() + 32)).any(|_| {
            let change = |(state, row): (usize, &[f64])| {
                let later = row.iter().enumerate().map(|(a, p)| p * excess[next(state, a)]);
                let change = entropies[state] - rate + later.sum::<f64>() - excess[state];
                if states[state] > 0.0 { (1.0 - STAY) * change } else { 0.0 }
            };
            let changes: Vec<f64> = rows().map(change).collect();
            excess.iter_mut().zip(&changes).for_each(|(excess, change)| *excess += change);
            changes.iter().all(|change| change.abs() <= 1e-4 * rate)
        });
        let variance = |(state, row): (usize, &[f64])| {
            let possible = row.iter().enumerate().filter(|&(_, &p)| p > 0.0);
            let step = |a, p: f64| -libm::log(p) - rate + excess[next(state, a)] - excess[state];
            states[state] * possible.map(|(a, &p)| p * step(a, p).powi(2)).sum::<f64>()
        };
        Some((rate, is_settled.then(|| rows().map(variance).sum())))
    }

    /// The mean row of each matrix of this chain's MTD, under the stationary law of one symbol. That
    /// is the law of the chain of order 1 whose matrix is the sum of the terms, those of the sources
    /// at their means.
    pub(super) fn mean_rows(&self, mtd: &Mtd) -> &[Vec<f64>] {
        self.mean_rows.get_or_init(|| {
            let (own, others) = mtd.matrices.split_at(self.lags.len());
            let shares = self.sources.iter().flat_map(|s| s.lags.iter().map(|_| &s.shares));
            let others: Vec<_> =
                others.iter().zip(shares).map(|(rows, p)| mean_row(rows, p)).collect();
            let mut matrix = vec![0.0; self.alphabet * self.alphabet];
            for (symbol, law) in matrix.chunks_exact_mut(self.alphabet).enumerate() {
                mtd.law(std::iter::repeat_n(symbol as u8, own.len()), law);
                for (weight, row) in mtd.weights[1 + own.len()..].iter().zip(&others) {
                    law.iter_mut().zip(row).for_each(|(p, q)| *p += weight * q);
                }
            }
            let uniform = || vec![1.0 / self.alphabet as f64; self.alphabet];
            let law = solve(&matrix, self.alphabet).unwrap_or_else(uniform);
            own.iter().map(|rows| mean_row(rows, &law)).chain(others).collect()
        })
    }
}

/// The law that the chain reaches from the uniform one.
fn solve(matrix: &[f64], alphabet: usize) -> Option<Vec<f64>> {
    let states = matrix.len() / alphabet;
    let mut law = vec![1.0 / states as f64; states];
    settle(matrix, &mut law, STAY, usize::MAX).map(|_| law)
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
