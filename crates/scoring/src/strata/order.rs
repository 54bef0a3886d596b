//! The order given strata: the criteria of the pooled sample, summed over strata.

use std::f64::consts::LN_2;

use lagscan_kernels::{Engine, Sequence, Strata};

use super::tables::{MAX_CELLS, total};
use crate::Result;
use crate::costs::Costs;
use crate::lags::{Counter, LocalCounter, single_lags};
use crate::order::{Basis, KT_MARGIN, OrderEstimate};

/// The counts of all stretches together are at most so many for each position, within these bounds.
const CELLS_PER_POSITION: usize = 4;
const ALL_CELLS: (usize, usize) = (1 << 20, 1 << 24);
/// Whatever the pooled order is, contexts of this many bits are examined on up to so many positions,
/// and on more those of one symbol.
const LEAST_BITS: usize = 5;
const CHEAP_POSITIONS: u64 = 1 << 26;

/// A lag raises the order if it is significant at this share of the level. Fewer lags share that than
/// in `lags`, whose answer this should not contradict.
const TEST_SHARE: f64 = 0.1;

/// The best model that knows no strata.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pooled {
    /// Its order.
    pub order: usize,
    /// The length of its code, in nats a symbol.
    pub cost: f64,
}

impl Pooled {
    /// The verdict of an `estimate` from so many `symbols`.
    pub fn of(estimate: &OrderEstimate, symbols: u64) -> Self {
        let score = estimate.scores[estimate.verdict.order];
        Self { order: score.k, cost: score.kt / symbols as f64 }
    }
}

/// The order within strata.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrderGiven {
    /// How many symbols of the past matter.
    pub order: usize,
    /// What decided it.
    pub by: Basis,
    /// The entropy of a symbol given its stratum and that many before it, in bits.
    pub entropy: f64,
    /// Whether the pooled model is too deep to be tried within the strata, and beats all that were.
    pub is_outdone: bool,
}

#[derive(Clone, Copy, Default)]
struct Score {
    fit: f64,
    bic: f64,
    kt: f64,
}

/// The order of `sequence` given `strata`, up to the `pooled` one that they may explain. All orders are
/// scored on the positions that have the deepest.
pub fn order_given(
    sequence: Sequence,
    strata: &Strata,
    pooled: Pooled,
    max_order: Option<usize>,
    level: f64,
    engine: &Engine,
) -> Result<OrderGiven> {
    let counter = LocalCounter::new(engine, sequence, &[]).given(strata);
    let part = counter.strata().map_or(sequence, |within| sequence.slice(0..within.positions()));
    let (alphabet, labels) = (part.alphabet(), strata.labels.count());
    let all_cells = (CELLS_PER_POSITION * part.len() as usize).clamp(ALL_CELLS.0, ALL_CELLS.1);
    let room =
        MAX_CELLS.min(all_cells / strata.stretches(0..part.len()).len()) / (labels * alphabet);
    let room = (room.max(1).ilog(alphabet.max(2)) as usize).max(1);
    let least = if part.len() <= CHEAP_POSITIONS { LEAST_BITS / part.width() } else { 1 };
    let wanted = pooled.order.max(least).max(1).min(max_order.unwrap_or(usize::MAX));
    let depths =
        (2..=wanted.min(room)).take_while(|&depth| 2 * part.blocks(depth + 1) >= part.symbols());

    let (mut scores, positions) = scores(part, strata, depths.last().unwrap_or(1), engine)?;
    scores.truncate(wanted + 1);
    let least = |of: fn(&Score) -> f64| {
        (0..scores.len())
            .min_by(|&a, &b| of(&scores[a]).total_cmp(&of(&scores[b])))
            .expect("order 0 is scored")
    };
    let (bic, kt) = (least(|score| score.bic), least(|score| score.kt));
    let is_overruled =
        kt > bic && kt <= pooled.order.max(1) && scores[kt].kt + KT_MARGIN < scores[bic].kt;
    let (mut order, mut by) = if is_overruled { (kt, Basis::Kt) } else { (bic, Basis::Bic) };
    let are_small = counter.strata().is_some_and(|within| within.is_shuffled());
    let is_outdone = !are_small && pooled.order > room && pooled.cost * positions < scores[kt].kt;
    // Each stratum pays for its own contexts, which hides a faint lag that all of them share.
    let reach = pooled.order.min(part.longest_record().len().saturating_sub(1) as usize);
    if reach > order && !is_outdone {
        let (lags, are_all) = single_lags(&counter, reach as u64, reach, TEST_SHARE * level)?;
        let furthest = lags.iter().fold(0, |most, &lag| most.max(lag as usize));
        let furthest = if are_all || furthest <= order { furthest } else { reach };
        (order, by) = if furthest > order { (furthest, Basis::Test) } else { (order, by) };
    }
    // The likelihood of small strata flatters them, so there the entropy is the length of a code.
    let length = if are_small {
        scores[kt].kt.min(pooled.cost * positions)
    } else {
        scores[order.min(scores.len() - 1)].fit
    };
    let entropy = (length / positions / LN_2).min(libm::log2(alphabet as f64));
    Ok(OrderGiven { order, by, entropy, is_outdone })
}

/// The scores of orders 0 to `depth`, and the number of positions that they are of.
fn scores(
    sequence: Sequence,
    strata: &Strata,
    depth: usize,
    engine: &Engine,
) -> Result<(Vec<Score>, f64)> {
    let (alphabet, mut scores, mut positions) =
        (sequence.alphabet(), vec![Score::default(); depth + 1], 0);
    let costs = Costs::new(alphabet, sequence.len());
    engine.monitor().begin("counting within strata", sequence.len());
    engine.count_strata(sequence, strata, &Vec::from_iter(1..=depth as u64), |counts| {
        for counts in counts.chunks(counts.len() / strata.labels.count()) {
            let (mut counts, n) = (counts.to_vec(), counts.iter().sum::<u64>());
            positions += n;
            for score in scores.iter_mut().rev().filter(|_| n > 0) {
                let rows = counts.chunks_exact(alphabet).map(|row| costs.of(row));
                let (fit, kt) =
                    rows.fold((0.0, 0.0), |sum, row| (sum.0 + row.likelihood, sum.1 + row.kt));
                let parameters = counts.len() / alphabet * (alphabet - 1);
                score.fit += fit;
                score.bic += fit + parameters as f64 / 2.0 * libm::log(n.max(2) as f64);
                score.kt += kt;
                // The oldest symbol is the highest digit.
                let cells = (counts.len() / alphabet).max(1);
                counts = total(counts.chunks(cells), cells);
            }
        }
    })?;
    Ok((scores, positions.max(1) as f64))
}
