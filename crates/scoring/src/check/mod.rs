//! Whether a sequence is typical of a chain, in the sense of Csiszár and Shields (equation 1.4):
//! every block's frequency is close to its probability, as a ratio.
//!
//! How close it must be is a matter of how much the chain's own paths vary (`stationary`,
//! `conditional`), and of how well a fitted chain is known (`doubt`).

mod blocks;
mod conditional;
mod doubt;
mod pattern;
mod simulated;
mod stationary;
mod trials;

pub use blocks::BlockFit;
use lagscan_kernels::{Engine, Sequence};
use trials::Trials;

use crate::Result;
use crate::chain::{Chain, Forecaster, Observed};

/// The result of a check. Each p-value allows for all the comparisons made, and errs on the high
/// side.
#[derive(Clone, Debug, PartialEq)]
pub struct Typicality {
    /// The blocks of each length from 1 up.
    pub blocks: Vec<BlockFit>,
    /// What follows the chain's own contexts.
    pub contexts: ContextFit,
    /// Whether the blocks' probabilities were computed, not simulated.
    pub solved: bool,
    /// Whether the p-values allow for the chain being an estimate.
    pub fitted: bool,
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
    typicality_by(&Forecaster::new(chain, sequence), longest, engine)
}

/// The same for the chain and the series of `forecaster`.
pub fn typicality_by(
    forecaster: &Forecaster,
    longest: Option<usize>,
    engine: &Engine,
) -> Result<Typicality> {
    let (chain, sequence) = (forecaster.chain(), forecaster.sequence());
    let (mut trials, impossible) = contexts(forecaster, engine)?;
    let visits: Vec<u64> = trials.visits().collect();
    let doubts = doubt::doubts(chain, &visits);
    trials.doubts =
        doubts.iter().zip(&visits).map(|(doubt, &visits)| doubt * visits as f64).collect();
    let fitted = doubts.iter().any(|&doubt| doubt > 0.0);

    let is_stationary =
        chain.start().is_empty() && chain.sources().is_empty() && chain.labels().is_none();
    let mut blocks = if is_stationary {
        let symbols = sequence.symbols() as f64;
        let overall = chain.observations().map_or(0.0, |fitted| symbols / fitted.max(1) as f64);
        let doubt = overall.max(trials.doubts.iter().sum::<f64>() / symbols);
        stationary::blocks(chain, sequence, longest, (&doubts, doubt), engine)?
    } else {
        conditional::blocks(forecaster, longest, &doubts, engine)?
    };
    // Half of the chance of a false alarm goes to the contexts, and the lengths share the rest.
    let shares = 2.0 * blocks.len() as f64;
    blocks.iter_mut().for_each(|fit| fit.p_value = (shares * fit.p_value).min(1.0));
    let impossible = if fitted { 0 } else { impossible };
    let contexts = ContextFit {
        seen: visits.iter().filter(|&&visits| visits > 0).count() as u64,
        impossible,
        p_value: if impossible > 0 { 0.0 } else { (2.0 * trials.p_value()).min(1.0) },
    };
    let solved = !is_stationary || chain.stationary().is_some();
    Ok(Typicality { blocks, contexts, solved, fitted })
}

/// What follows each of the chain's contexts, and how many symbols had no probability.
fn contexts(forecaster: &Forecaster, engine: &Engine) -> Result<(Trials, u64)> {
    let (alphabet, rows) = (forecaster.chain().alphabet(), forecaster.chain().context_space());
    let new = || (Trials::new(alphabet, rows), 0);
    let add = |(trials, impossible): &mut (Trials, u64), observed: Observed| {
        if let Some(context) = observed.forecast.context {
            trials.add(context, observed, 0.0);
            *impossible += observed.count * u64::from(observed.forecast.p[observed.symbol] == 0.0);
        }
    };
    let (mut trials, mut impossible) = new();
    for part in forecaster.observe(0, rows * alphabet, engine, new, add)? {
        trials.merge(&part.0);
        impossible += part.1;
    }
    Ok((trials, impossible))
}
