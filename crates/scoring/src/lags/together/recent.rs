//! Searches all xors of recent bits, for the price of one count of blocks.

use lagscan_kernels::{Engine, Phases, Sequence, WalshScan, WalshSum};

use super::simplest::simplest;
use super::{Known, Part, Proposal, Proposals, Reach, Search};
use crate::Result;

/// The largest lag. Its table takes 64 MiB.
const MAX_DEPTH: u64 = 23;
/// The positions that are counted: this many, or one in so many if that is more.
const POSITIONS: u64 = 1 << 27;
const ONE_IN: u64 = 32;
/// Weights are whole multiples of one over this, so that the sums are exact.
const UNIT: f64 = (1 << 24) as f64;
/// How many finds help to tell a relation from its multiples, and on how many positions at most.
const COMPARED: usize = 12;
const COMPARED_POSITIONS: u64 = 1 << 24;

pub(super) fn search(
    bits: Sequence,
    max_lag: u64,
    known: &Known,
    engine: &Engine,
    found: &mut Proposals,
) -> Result<()> {
    // A table of a few sums for each position takes about as long as the other searches.
    let depth = MAX_DEPTH.min(max_lag).min(u64::from(bits.len().max(1).ilog2()) + 2);
    let (bits, known) = (bits.slice(0..POSITIONS.max(bits.len() / ONE_IN)), known.within(depth));
    let positions = bits.blocks(depth as usize + 1);
    if positions == 0 {
        return Ok(());
    }
    let weights = known.chances().map(|chance| (chance * UNIT).round() as i64);
    let weights = Vec::from_iter(weights.map(|chance| [-chance, UNIT as i64 - chance]));
    let scan = WalshScan {
        bits,
        depth: depth as usize,
        given: &known.lags,
        weights: &weights,
        kept: COMPARED,
    };

    let visits = known.counts.as_chunks().0.iter().map(|&[zeros, ones]| (zeros + ones) as f64);
    let spread = known.chances().zip(visits.clone()).map(|(p, visits)| p * (1.0 - p) * visits);
    let noise = UNIT * (spread.sum::<f64>() / visits.sum::<f64>() * positions as f64).sqrt();
    let sets = (1_u64 << depth) as f64;
    let part = Part::new(positions, sets);
    let sums = engine.largest_walsh_sums(&scan)?.into_iter();
    let finds = sums
        .filter(|found| found.sum.abs() as f64 >= part.score * noise)
        .map(|WalshSum { lags, .. }| Proposal::new(Search::Recent, lags, Phases::ALL, sets));
    found.all.extend(simplest(finds.collect(), bits, COMPARED_POSITIONS, &engine.quiet())?);
    found.reach.push(Reach { search: Search::Recent, max_lag: depth, part: Some(part) });
    Ok(())
}
