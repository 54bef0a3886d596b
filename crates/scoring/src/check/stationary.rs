//! The blocks of a stationary path.
//!
//! Beyond the chain's order, a block's last symbol is a binomial trial given the others. Up to the
//! order, how much a count varies is measured on simulated paths, as are the probabilities
//! themselves where the stationary law cannot be solved.

use lagscan_kernels::{Engine, Sequence};

use super::blocks::{BlockFit, ENOUGH, block_length};
use super::simulated::{Simulated, simulate};
use super::trials;
use crate::Result;
use crate::chain::Chain;

/// The most blocks of one length that are examined by default, and that are ever simulated.
const DEFAULT_CELLS: u64 = 1 << 22;
const DEFAULT_SIMULATED_CELLS: u64 = 1 << 14;
const MAX_SIMULATED_CELLS: u64 = 1 << 20;

/// The blocks of each length from 1 up. `doubts` are those of the chain's contexts, and `doubt` that
/// of its blocks' probabilities.
pub(super) fn blocks(
    chain: &Chain,
    sequence: Sequence,
    longest: Option<usize>,
    (doubts, doubt): (&[f64], f64),
    engine: &Engine,
) -> Result<Vec<BlockFit>> {
    let (alphabet, solved) = (chain.alphabet(), chain.stationary().is_some());
    let (usual, most) = if solved {
        (DEFAULT_CELLS, u64::MAX)
    } else {
        (DEFAULT_SIMULATED_CELLS, MAX_SIMULATED_CELLS)
    };
    let len = block_length(sequence, longest, usual, most)?;
    let expected_enough = |k: usize, law: &[f64]| {
        let blocks = sequence.blocks(k) as f64;
        longest.is_some() || k == 1 || law.iter().all(|&p| p == 0.0 || p * blocks >= ENOUGH)
    };
    if longest.is_some() || !solved {
        reserve(alphabet, len, engine)?;
    }
    let mut laws = solved_laws(chain, len, expected_enough, engine)?;
    let simulated = simulate(
        chain,
        sequence,
        if solved { laws.len().min(chain.order()) } else { len },
        engine,
    )?;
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

    let (matrix, mut scratch) =
        (chain.transition_matrix().unwrap_or_default(), vec![0.0; alphabet]);
    let of_state =
        |state| chain.forecast_state(state, &mut scratch).context.map_or(0.0, |at| doubts[at]);
    let doubts: Vec<f64> = (0..matrix.len() / alphabet).map(of_state).collect();
    let mut blocks = Vec::new();
    engine.visit_lengths(sequence, laws.len(), |k, counts| {
        let (law, total) = (&laws[k - 1], counts.iter().sum::<u64>() as f64);
        let mut fit = BlockFit::new(counts, law, total);
        fit.impossible *= u64::from(solved && doubt == 0.0);
        fit.p_value = match simulated.get(k - 1) {
            _ if fit.impossible > 0 => 0.0,
            Some(spread) => spread.p_value(counts, total, solved.then_some(law), doubt),
            None => {
                let rows = counts.chunks(alphabet).zip(matrix.chunks(alphabet).cycle());
                trials::p_value(rows.zip(doubts.iter().copied().cycle()))
            }
        };
        blocks.push(fit);
    })?;
    blocks.reverse();
    Ok(blocks)
}

fn reserve(alphabet: usize, len: usize, engine: &Engine) -> Result<()> {
    let bytes = (alphabet as u64).saturating_pow(len as u32).saturating_mul(64);
    Ok(engine.reserve("checking blocks of this length (`max_order`)", bytes)?)
}

/// The probabilities of the blocks of each length from 1 to `longest`, for as long as they are
/// `usable`; none if the stationary law is not known.
fn solved_laws(
    chain: &Chain,
    longest: usize,
    usable: impl Fn(usize, &[f64]) -> bool,
    engine: &Engine,
) -> Result<Vec<Vec<f64>>> {
    let mut laws: Vec<Vec<f64>> = Vec::new();
    let Some((states, matrix)) = chain.stationary().zip(chain.transition_matrix()) else {
        return Ok(laws);
    };
    let alphabet = chain.alphabet();
    for k in 1..=longest {
        reserve(alphabet, k, engine)?;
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
    Ok(laws)
}
