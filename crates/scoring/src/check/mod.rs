//! Whether a sequence is typical of a chain, in the sense of Csiszár and Shields (equation 1.4):
//! every block's frequency is close to its probability, as a ratio.
//!
//! How close it must be is a matter of how much the chain's own paths vary. Beyond the chain's
//! order that is known, because a block's last symbol is a binomial trial given the others. Up to
//! the order it is measured on simulated paths (`simulated`), as are the probabilities themselves
//! where the stationary law cannot be solved.

mod pattern;
mod simulated;

use lagscan_kernels::{Engine, Sequence, longest_block};
use simulated::Simulated;

use crate::chain::{Chain, Forecast, Forecaster};
use crate::order::Extent;
use crate::{Error, Result};

/// By default, blocks are examined while each possible one is expected this often.
const ENOUGH: f64 = 10.0;
/// The most blocks of one length that are examined by default, and that are ever simulated.
const DEFAULT_CELLS: u64 = 1 << 22;
const DEFAULT_SIMULATED_CELLS: u64 = 1 << 14;
const MAX_SIMULATED_CELLS: u64 = 1 << 20;

/// The result of a check. Each p-value allows for all the comparisons made, and errs on the high
/// side.
#[derive(Clone, Debug, PartialEq)]
pub struct Typicality {
    /// The blocks of each length from 1 up.
    pub blocks: Vec<BlockFit>,
    /// What follows the chain's own contexts.
    pub contexts: ContextFit,
    /// Whether the blocks' probabilities were solved for, not simulated.
    pub solved: bool,
}

/// The blocks of one length.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockFit {
    /// The largest |frequency / probability - 1| among the blocks that have a probability.
    pub max_ratio_error: f64,
    /// The code of the block that has it.
    pub worst: u64,
    /// How many different blocks occur that the chain cannot produce.
    pub impossible: u64,
    /// How likely the chain is to stray as far.
    pub p_value: f64,
}

/// The chain's own contexts.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct ContextFit {
    /// How many of them occur.
    pub seen: u64,
    /// How many symbols follow one that rules them out.
    pub impossible: u64,
    /// How likely the chain is to stray as far.
    pub p_value: f64,
}

/// Checks the blocks of up to `longest` symbols, by default those that are expected often enough,
/// and the chain's contexts. `sequence` has the chain's alphabet.
pub fn typicality(
    chain: &Chain,
    sequence: Sequence,
    longest: Option<usize>,
    engine: &Engine,
) -> Result<Typicality> {
    let (alphabet, solved) = (chain.alphabet(), chain.stationary().is_some());
    let mut len = block_length(sequence, longest, solved, engine)?;
    let expected_enough = |k: usize, law: &[f64]| {
        let blocks = sequence.blocks(k) as f64;
        longest.is_some() || k == 1 || law.iter().all(|&p| p == 0.0 || p * blocks >= ENOUGH)
    };
    let mut laws = solved_laws(chain, len, expected_enough);
    len = if solved { laws.len() } else { len };
    let simulated_len = if solved { len.min(chain.order()) } else { len };
    let simulated = simulated::simulate(chain, sequence, simulated_len, engine)?;
    if !solved {
        let usable = |&(k, spread): &(usize, &Simulated)| {
            spread.law.iter().any(|&p| p > 0.0)
                && expected_enough(k, &spread.law)
                && (longest.is_some() || k == 1 || spread.is_ample())
        };
        laws = (1..)
            .zip(&simulated)
            .take_while(usable)
            .map(|(_, spread)| spread.law.clone())
            .collect();
    }

    // Half of the chance of a false alarm goes to the contexts, and the lengths share the rest.
    let shares = 2.0 * laws.len() as f64;
    let mut blocks = Vec::new();
    engine.visit_lengths(sequence, laws.len(), |k, counts| {
        let (law, total) = (&laws[k - 1], counts.iter().sum::<u64>() as f64);
        let mut fit = ratios(counts, law, total);
        fit.impossible *= u64::from(solved);
        let p_value = match simulated.get(k - 1) {
            _ if fit.impossible > 0 => 0.0,
            Some(spread) => spread.p_value(counts, total, solved.then_some(law)),
            None => trials_p_value(counts.chunks(alphabet).zip(law.chunks(alphabet))),
        };
        blocks.push(BlockFit { p_value: (shares * p_value).min(1.0), ..fit });
    })?;
    blocks.reverse();
    Ok(Typicality { blocks, contexts: contexts(chain, sequence, engine)?, solved })
}

/// The longest blocks that are asked for, or else that could be expected often enough.
fn block_length(
    sequence: Sequence,
    asked: Option<usize>,
    solved: bool,
    engine: &Engine,
) -> Result<usize> {
    let base = sequence.alphabet().max(2) as u64;
    let Extent { longest_run, symbols, .. } = sequence.into();
    let room = longest_run.min(longest_block(sequence.alphabet()) as u64) as usize;
    let most = if solved { room } else { room.min(MAX_SIMULATED_CELLS.ilog(base) as usize) };
    let cells = if solved { DEFAULT_CELLS } else { DEFAULT_SIMULATED_CELLS };
    let cells = cells.min(symbols / ENOUGH as u64).min(engine.memory() / 64);
    let len = asked.unwrap_or_else(|| (cells.max(base).ilog(base) as usize).min(most));
    if !(1..=most).contains(&len) {
        return Err(Error::InvalidArgument(format!(
            "blocks of {len} symbols cannot be checked with this model and data; choose a `max_order` from 1 to {most}"
        )));
    }
    engine.reserve(
        "checking blocks of this length",
        base.saturating_pow(len as u32).saturating_mul(64),
    )?;
    Ok(len)
}

/// The probabilities of the blocks of each length from 1 to `longest`, for as long as they are
/// `usable`; none if the stationary law is not known.
fn solved_laws(
    chain: &Chain,
    longest: usize,
    usable: impl Fn(usize, &[f64]) -> bool,
) -> Vec<Vec<f64>> {
    let mut laws: Vec<Vec<f64>> = Vec::new();
    let Some((states, matrix)) = chain.stationary().zip(chain.transition_matrix()) else {
        return laws;
    };
    let alphabet = chain.alphabet();
    for k in 1..=longest {
        let law: Vec<f64> = if k <= chain.order() {
            states
                .chunks(states.len() / alphabet.pow(k as u32))
                .map(|same| same.iter().sum())
                .collect()
        } else {
            let shorter = laws.last().map_or(states, Vec::as_slice).iter();
            let rows = shorter.zip(matrix.chunks(alphabet).cycle());
            rows.flat_map(|(p, row)| row.iter().map(move |q| p * q)).collect()
        };
        if !usable(k, &law) {
            break;
        }
        laws.push(law);
    }
    laws
}

fn ratios(counts: &[u64], law: &[f64], total: f64) -> BlockFit {
    let mut fit = BlockFit { max_ratio_error: -1.0, worst: 0, impossible: 0, p_value: 1.0 };
    for (code, (&count, &p)) in (0..).zip(counts.iter().zip(law)) {
        let error = (count as f64 / (total * p) - 1.0).abs();
        if p == 0.0 {
            fit.impossible += u64::from(count > 0);
        } else if error > fit.max_ratio_error {
            (fit.max_ratio_error, fit.worst) = (error, code);
        }
    }
    fit
}

/// For rows of counts, each with masses in proportion to the law that it should follow: a bound on
/// the chance that any count strays as far as the worst (Chernoff's, times the number of tails).
fn trials_p_value<'a>(rows: impl Iterator<Item = (&'a [u64], &'a [f64])>) -> f64 {
    let (mut worst, mut tails) = (0.0, 0.0);
    for (counts, masses) in rows {
        let (trials, mass) = (counts.iter().sum::<u64>() as f64, masses.iter().sum::<f64>());
        if trials == 0.0 {
            continue;
        }
        // With two symbols, one count is high when the other is low.
        tails += if counts.len() == 2 { 2.0 } else { 2.0 * counts.len() as f64 };
        for (&count, own) in counts.iter().zip(masses) {
            let term = |count: f64, p: f64| {
                if count > 0.0 { count * libm::log(count / (trials * p)) } else { 0.0 }
            };
            let (count, p) = (count as f64, own / mass);
            // Pearson's square is never less than the two terms, and needs no logarithm.
            if (count - trials * p).powi(2) >= worst * trials * p * (1.0 - p) {
                worst = f64::max(worst, term(count, p) + term(trials - count, 1.0 - p));
            }
        }
    }
    if tails == 0.0 { 1.0 } else { tails * libm::exp(-worst) }
}

fn contexts(chain: &Chain, sequence: Sequence, engine: &Engine) -> Result<ContextFit> {
    let (alphabet, cells) = (chain.alphabet(), chain.context_space() * chain.alphabet());
    let new = || (vec![0u64; cells], vec![0.0; cells], 0);
    let add =
        |totals: &mut (Vec<u64>, Vec<f64>, u64), forecast: Forecast, symbol: usize, count: u64| {
            let (Some(context), (counts, expected, impossible)) = (forecast.context, totals) else {
                return;
            };
            counts[context * alphabet + symbol] += count;
            let row = expected[context * alphabet..].iter_mut().zip(forecast.p);
            row.for_each(|(expected, p)| *expected += count as f64 * p);
            *impossible += count * u64::from(forecast.p[symbol] == 0.0);
        };
    let (mut counts, mut expected, mut impossible) = new();
    for part in Forecaster::new(chain, sequence).survey(engine, new, add)? {
        counts.iter_mut().zip(part.0).for_each(|(sum, more)| *sum += more);
        expected.iter_mut().zip(part.1).for_each(|(sum, more)| *sum += more);
        impossible += part.2;
    }
    let seen =
        counts.chunks(alphabet).filter(|row| row.iter().any(|&count| count > 0)).count() as u64;
    let p_value = 2.0 * trials_p_value(counts.chunks(alphabet).zip(expected.chunks(alphabet)));
    Ok(ContextFit {
        seen,
        impossible,
        p_value: if impossible > 0 { 0.0 } else { p_value.min(1.0) },
    })
}
