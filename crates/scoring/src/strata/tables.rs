//! What follows each context in each stratum, and whether the strata differ in that.

use lagscan_kernels::{Engine, Sequence, Strata};

use crate::Result;
use crate::lags::{Table, ln_p_value};
use crate::law::{dirichlet_cost, free_parameters, row_cost};
use crate::tail::ln_chi_square_tail;

/// The most counts in all tables together.
pub(super) const MAX_CELLS: usize = 1 << 22;

pub(super) struct Tables {
    labels: usize,
    alphabet: usize,
    /// For each stretch, counts indexed by `[label][context][present symbol]`.
    pub stretches: Vec<Vec<u64>>,
    /// The lags of the contexts; the first is the lowest digit.
    pub lags: Vec<u64>,
}

impl Tables {
    /// Counts on as many of `lags`, from the first, as there is room for.
    pub fn count(
        sequence: Sequence,
        strata: &Strata,
        lags: &[u64],
        engine: &Engine,
    ) -> Result<Self> {
        let (labels, alphabet, all) =
            (strata.labels.count(), sequence.alphabet(), 0..sequence.len());
        let room = MAX_CELLS / (strata.stretches(all).len() * labels * alphabet);
        let lags = &lags[..(room.max(1).ilog(alphabet.max(2)) as usize).clamp(1, lags.len())];
        let mut stretches = Vec::new();
        engine.count_strata(sequence, strata, lags, |counts| stretches.push(counts.to_vec()))?;
        Ok(Self { labels, alphabet, stretches, lags: lags.into() })
    }

    /// The counts of each label, in which the stretches are contexts.
    pub fn by_label(&self) -> Vec<Vec<u64>> {
        let of_label = |label: usize| {
            let parts = self
                .stretches
                .iter()
                .map(|all| &all[label * all.len() / self.labels..][..all.len() / self.labels]);
            parts.flatten().copied().collect()
        };
        (0..self.labels).map(of_label).collect()
    }

    /// The logarithm of the p-value for all `rows` having one law after each context.
    pub fn ln_p(&self, rows: &[Vec<u64>]) -> f64 {
        let (columns, cells) = (self.alphabet, rows[0].len());
        let mut counts = Vec::with_capacity(cells * rows.len());
        for first in (0..cells).step_by(columns) {
            rows.iter().for_each(|row| counts.extend(&row[first..first + columns]));
        }
        ln_p_value(Table { counts: &counts, rows: rows.len(), columns })
    }

    /// Drops, weakest first, each cut whose two sides are not told apart at the logarithm of a level
    /// that `ln_level` gives it, and joins their tables.
    pub fn prune(&mut self, cuts: &mut Vec<u64>, ln_level: impl Fn(u64) -> f64) {
        let margin = |tables: &Self, cuts: &[u64], at: usize| {
            tables.ln_p(&tables.stretches[at..at + 2]) - ln_level(cuts[at])
        };
        let mut margins = Vec::from_iter((0..cuts.len()).map(|at| margin(self, cuts, at)));
        while let Some(at) = (0..cuts.len())
            .filter(|&at| margins[at] > 0.0)
            .max_by(|&a, &b| margins[a].total_cmp(&margins[b]))
        {
            let later = self.stretches.remove(at + 1);
            add(&mut self.stretches[at], &later);
            cuts.remove(at);
            margins.remove(at);
            for (at, own) in margins.iter_mut().enumerate().take(at + 1).skip(at.saturating_sub(1))
            {
                *own = margin(self, cuts, at);
            }
        }
    }
}

pub(super) fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

/// The sum of `rows` of so many `cells`.
pub(super) fn total<'a>(rows: impl IntoIterator<Item = &'a [u64]>, cells: usize) -> Vec<u64> {
    let mut sums = vec![0; cells];
    rows.into_iter().for_each(|row| add(&mut sums, row));
    sums
}

/// Minus the greatest log-likelihood of `counts` with a law for each row of so many `columns`.
pub(super) fn nats(counts: &[u64], columns: usize) -> f64 {
    counts.chunks_exact(columns).map(|row| row_cost(row.iter().copied())).sum()
}

/// The length of their Krichevsky-Trofimov code.
pub(super) fn kt_nats(counts: &[u64], columns: usize) -> f64 {
    let seen = counts.chunks_exact(columns).filter(|row| row.iter().any(|&count| count > 0));
    seen.map(|row| dirichlet_cost(row, |_| 0.5)).sum()
}

/// The free parameters of the laws that `counts` show.
pub(super) fn freedom(counts: &[u64], columns: usize) -> f64 {
    counts.chunks_exact(columns).map(free_parameters).sum::<u64>() as f64
}

/// As [`Tables::ln_p`], by the ratio of likelihoods: less well calibrated, but fit to rank strata that
/// are all significant.
pub(super) fn ln_p_by_ratio(rows: &[Vec<u64>], columns: usize) -> f64 {
    let all = total(rows.iter().map(Vec::as_slice), rows[0].len());
    let gain = nats(&all, columns) - rows.iter().map(|row| nats(row, columns)).sum::<f64>();
    ln_chi_square_tail(2.0 * gain, (freedom(&all, columns) * (rows.len() - 1) as f64).max(1.0))
}
