//! The scores of a chain that has a table for each stratum.

use super::{Intervals, Size, Summary};
use crate::chain::FittedContexts;
use crate::law::{free_parameters, row_cost};

/// What the strata of a chain make of the positions that they were fitted to.
#[derive(Clone, Debug)]
pub struct StrataScores {
    /// The number of those positions.
    pub positions: u64,
    /// The number of free parameters.
    pub parameters: u64,
    /// The greatest log-likelihood, in nats.
    pub log_likelihood: f64,
    /// The mean over the strata.
    pub summary: Summary,
    /// The context that has the min-entropy.
    pub most_predictable: Vec<u8>,
}

impl StrataScores {
    /// Those of `strata` on so many `lags`, unless they have no position.
    pub fn new(strata: &[FittedContexts], lags: usize, intervals: &Intervals) -> Option<Self> {
        let rows = Vec::from_iter(strata.iter().flatten().filter(|row| row.0.count > Some(0)));
        let alphabet = rows.first()?.1.len();
        let size = Size {
            alphabet,
            contexts: rows.len(),
            lags,
            parameters: rows.iter().map(|row| free_parameters(&row.1)).sum(),
        };
        let row = |index: usize, law: &mut [f64]| {
            law.copy_from_slice(&rows[index].0.p);
            rows[index].1.iter().sum()
        };
        let summary = Summary::new(size, row, None, intervals);
        Some(Self {
            positions: rows.iter().flat_map(|row| &row.1).sum(),
            parameters: (strata.iter().flatten().count() * (alphabet - 1)) as u64,
            log_likelihood: 0.0
                - rows.iter().map(|row| row_cost(row.1.iter().copied())).sum::<f64>(),
            most_predictable: rows[summary.most_predictable].0.symbols.clone(),
            summary,
        })
    }
}
