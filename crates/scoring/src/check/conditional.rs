//! The blocks of data whose probabilities no stationary law gives: the records of a panel, a cycle,
//! and a series that others drive. Each block's last symbol is judged against its forecasts, so that it
//! does not matter how long the records are, nor why they end.

use lagscan_kernels::Engine;

use super::blocks::{BlockFit, ENOUGH, block_length};
use super::trials::Trials;
use crate::Result;
use crate::chain::{Forecaster, Observed};

/// The most blocks of one length that are examined by default, and at all.
const DEFAULT_CELLS: u64 = 1 << 16;
const MAX_CELLS: u64 = 1 << 20;

/// The blocks of each length from 1 up, given the `doubts` of the chain's contexts.
pub(super) fn blocks(
    forecaster: &Forecaster,
    longest: Option<usize>,
    doubts: &[f64],
    engine: &Engine,
) -> Result<Vec<BlockFit>> {
    let alphabet = forecaster.chain().alphabet();
    let len = block_length(forecaster.sequence(), longest, DEFAULT_CELLS, MAX_CELLS)?;
    let cells = 2 * alphabet.pow(len as u32);
    engine.reserve("checking blocks of this length (`max_order`)", 64 * cells as u64)?;
    // A position is entered under the most symbols that it has before it.
    let new = || {
        Vec::from_iter((0..len).map(|before| Trials::new(alphabet, alphabet.pow(before as u32))))
    };
    let add = |trials: &mut Vec<Trials>, observed: Observed| {
        if let (Some(context), (before, code)) = (observed.forecast.context, observed.recent) {
            trials[before].add(code, observed, doubts[context]);
        }
    };
    let mut trials = new();
    for part in forecaster.observe(len - 1, cells, engine, new, add)? {
        trials.iter_mut().zip(&part).for_each(|(sum, more)| sum.merge(more));
    }
    for before in (1..len).rev() {
        let (shorter, longer) = trials.split_at_mut(before);
        shorter[before - 1].merge(&longer[0]);
    }
    let fit = |trials: &Trials| {
        let enough = trials.expected.iter().copied().fold(0.0, f64::max).min(ENOUGH);
        let shown = trials.expected.iter().map(|&mean| if mean >= enough { mean } else { 0.0 });
        let fit = BlockFit::new(&trials.counts, &Vec::from_iter(shown), 1.0);
        (enough > 0.0).then(|| BlockFit { impossible: 0, p_value: trials.p_value(), ..fit })
    };
    Ok(trials.iter().map_while(fit).collect())
}
