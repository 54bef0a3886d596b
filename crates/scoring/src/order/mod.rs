//! The Markov order by BIC, KT and NML (Csiszár and Shields, Annals of Statistics, 2000).

mod extent;
mod likelihood;
pub mod nml;
mod significance;
mod verdict;

use std::f64::consts::{LN_2, PI};

pub use extent::Extent;
use lagscan_kernels::{BlockCounts, OrderCounts, symbol_width};
use likelihood::{kt_floor, kt_regret, log_ratio};
use serde::Serialize;
pub use verdict::{Basis, KT_MARGIN, KT_VISITS, Unit, Verdict};
use verdict::{Support, overruling};

use crate::Result;
use crate::law::normalise;

/// The bits in a block of the first, cheap count, which bounds how deep the second must go.
const PILOT_BITS: usize = 6;
/// The tables behind sparse orders' p-values may cost as much as sorting this many symbols, or a
/// sixteenth of the sample.
const P_VALUE_SYMBOLS: u64 = 1 << 21;
/// A table of at most this many cells is counted that many times faster.
const SMALL_TABLE: (u64, u64) = (1 << 16, 32);
/// A bound on a p-value that is under this is not worth sharpening.
const DECISIVE_P: f64 = 1e-12;

/// A value for each criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Criteria<T> {
    /// The Bayesian information criterion.
    pub bic: T,
    /// The Krichevsky-Trofimov mixture.
    pub kt: T,
    /// The normalised maximum likelihood.
    pub nml: T,
}

/// The scores of one order, in nats; the least wins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The order.
    pub k: usize,
    /// -ln of the maximum likelihood.
    pub neg_log_likelihood: f64,
    /// That plus ½ ln n for each free parameter.
    pub bic: f64,
    /// The KT code length, with the cost of the order's prior.
    pub kt: f64,
    /// The NML code length, with the cost of the order's prior.
    pub nml: f64,
    /// The estimated error of NML's normaliser.
    pub nml_error: f64,
    /// The empirical entropy of a symbol given the `k` before it, in bits.
    pub entropy_rate: f64,
    /// How many bits a symbol it saves over the order before.
    pub gain: f64,
    /// Its probability given the data, by KT's code lengths.
    pub posterior: f64,
    /// How likely the order before is to let this one fit so much better.
    pub p_value: Option<f64>,
    /// Whether `p_value` is only an upper bound.
    #[serde(skip)]
    is_bound: bool,
}

/// The order of a sample by each criterion.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OrderEstimate {
    /// The order to act on.
    pub verdict: Verdict,
    /// The order of least score; of equals, the smallest.
    pub order: Criteria<usize>,
    /// Whether no order beyond those in `scores` could win.
    pub exhaustive: Criteria<bool>,
    /// The deepest order that BIC could have preferred to order 0 with this much data.
    pub deepest_detectable: usize,
    /// The scores of orders 0, 1, and so on.
    pub scores: Vec<Score>,
    #[serde(skip)]
    support: Vec<Support>,
    /// The cost of the sample under the uniform law.
    #[serde(skip)]
    uniform: f64,
}

/// Scores orders `0..=max_order`, or without a bound every order that could win by BIC, and those
/// with which KT could overrule it.
///
/// `count_orders(k)` gives the counts of orders `0..=k`. With a bound it is called once.
pub fn estimate(
    extent: Extent,
    max_order: Option<usize>,
    mut count_orders: impl FnMut(usize) -> Result<Vec<OrderCounts>>,
) -> Result<OrderEstimate> {
    extent.check(max_order.unwrap_or(0))?;
    let counts = match max_order {
        Some(max_order) => count_orders(max_order)?,
        None => search(extent, count_orders)?,
    };

    let (mut scores, support) = scores(extent, &counts);
    let order = Criteria {
        bic: least(&scores, |score| score.bic),
        kt: least(&scores, |score| score.kt),
        nml: least(&scores, |score| score.nml),
    };
    let (last, deepest) = (scores.len() - 1, &counts[scores.len() - 1]);
    // Both floors, and the rule that one successor for each context ends the search, hold for one run.
    let is_final = |floor: f64, best: f64| {
        let is_determined = deepest.blocks.cells() == deepest.contexts.cells();
        last as u64 + 1 == extent.longest_run
            || extent.runs == 1 && (is_determined || floor + prior_cost(last + 1) >= best)
    };
    let start = last as f64 * libm::log(extent.alphabet as f64);
    let normaliser = nml::normaliser(extent.alphabet, last, deepest.blocks.total());
    let exhaustive = Criteria {
        bic: extent.deepest_under(scores[order.bic].bic) <= last,
        kt: is_final(start + kt_floor(&deepest.contexts, extent.alphabet), scores[order.kt].kt),
        nml: is_final(start + normaliser.nats - normaliser.error, scores[order.nml].nml),
    };
    let deepest_detectable = extent.deepest_under(scores[0].bic);
    // KT's failure on orders that neither criterion can judge is kept out of the posterior.
    let judged = support.iter().rposition(Support::is_well_visited).unwrap_or(0);
    let uniform = extent.uniform_cost();
    weigh(&mut scores[..=judged.max(deepest_detectable).min(last)], uniform);
    let verdict = verdict(&scores, &support, uniform, 1.0);
    Ok(OrderEstimate { verdict, order, exhaustive, deepest_detectable, scores, support, uniform })
}

impl OrderEstimate {
    /// Decides anew, knowing that the sample is so many `copies` of a shorter one.
    pub fn discount_copies(&mut self, copies: f64) {
        self.verdict = verdict(&self.scores, &self.support, self.uniform, copies);
    }

    /// The deepest order whose contexts occur often enough for KT to be heard.
    pub fn deepest_well_visited(&self) -> usize {
        self.support.iter().rposition(Support::is_well_visited).unwrap_or(0)
    }

    /// Replaces the p-values that are only bounds, as those of sparse tables are, from the lowest
    /// order up for as long as that is cheap. `count_blocks(k)` gives the counts of the `k`-blocks.
    pub fn sharpen_p_values(
        &mut self,
        extent: Extent,
        mut count_blocks: impl FnMut(usize) -> Result<BlockCounts>,
    ) -> Result<()> {
        let mut budget = P_VALUE_SYMBOLS.max(extent.symbols / 16);
        for score in self.scores.iter_mut().filter(|s| s.is_bound && s.p_value > Some(DECISIVE_P)) {
            let speed = if extent.blocks_of(score.k) <= SMALL_TABLE.0 { SMALL_TABLE.1 } else { 1 };
            let Some(left) = budget.checked_sub(extent.symbols / speed) else { break };
            let blocks = count_blocks(score.k + 1)?;
            score.p_value = Some(significance::of_blocks(&blocks, extent.alphabet, score.k));
            (score.is_bound, budget) = (false, left);
        }
        Ok(())
    }
}

fn verdict(scores: &[Score], support: &[Support], uniform: f64, copies: f64) -> Verdict {
    let bic = least(scores, |score| score.bic);
    let (order, by) =
        overruling(uniform, support, bic, copies).map_or((bic, Basis::Bic), |k| (k, Basis::Kt));
    Verdict { order, by, unit: Unit::Symbol, given: None, entropy: scores[order].entropy_rate }
}

/// Sets the posteriors. Half of the prior of order 0 lies on the uniform law, whose cost is given.
fn weigh(scores: &mut [Score], uniform: f64) {
    let uniform = uniform + prior_cost(0);
    let best = scores[least(scores, |score| score.kt)].kt.min(uniform);
    let mut weights: Vec<f64> = scores.iter().map(|score| libm::exp(best - score.kt)).collect();
    weights[0] = (weights[0] + libm::exp(best - uniform)) / 2.0;
    normalise(&mut weights);
    scores.iter_mut().zip(weights).for_each(|(score, weight)| score.posterior = weight);
}

/// The counts of every order that the verdict needs.
fn search(
    extent: Extent,
    mut count_orders: impl FnMut(usize) -> Result<Vec<OrderCounts>>,
) -> Result<Vec<OrderCounts>> {
    let (pilot, needed) = pilot(extent, &mut count_orders)?;
    let mut counts = if needed < pilot.len() { pilot } else { count_orders(needed)? };
    let kt = |counts: &[OrderCounts]| least(&scores(extent, counts).0, |score| score.kt);
    while let Some(deeper) = extent.deeper_for_kt(&counts, || kt(&counts)) {
        let last = counts.len() - 1;
        counts = count_orders(deeper)?;
        let enough = (last..deeper).find(|&order| !extent.kt_needs_next(order, &counts[order]));
        counts.truncate(enough.unwrap_or(deeper) + 1);
    }
    Ok(counts)
}

/// The counts of the lowest orders, and the deepest order that could beat them by BIC.
pub fn pilot(
    extent: Extent,
    count_orders: impl FnOnce(usize) -> Result<Vec<OrderCounts>>,
) -> Result<(Vec<OrderCounts>, usize)> {
    // No likelihood is negative, so an order whose penalty reaches the best score is out.
    let worst = extent.uniform_cost() + extent.penalty(0);
    let pilot_order = (PILOT_BITS / symbol_width(extent.alphabet)).saturating_sub(1);
    let pilot = count_orders(pilot_order.min(extent.deepest_under(worst)))?;
    let (scores, _) = scores(extent, &pilot);
    let needed = extent.deepest_under(scores[least(&scores, |score| score.bic)].bic);
    Ok((pilot, needed))
}

/// -ln of the maximum likelihood of the symbols that have a whole context.
pub fn neg_log_likelihood(counts: &OrderCounts) -> f64 {
    log_ratio(&counts.contexts, &counts.blocks, |count| count)
}

fn scores(extent: Extent, counts: &[OrderCounts]) -> (Vec<Score>, Vec<Support>) {
    let (mut scores, mut support) = (Vec::<Score>::new(), Vec::new());
    let is_one_run = extent.runs == 1;
    // What the first k symbols of all runs cost, each by the frequencies of its shorter context.
    let mut heads = 0.0;
    // Of the order before: the cost of all symbols, those included, and KT's regret.
    let (mut cost_before, mut regret_before) = (0.0, 0.0);
    for (k, own) in counts.iter().enumerate() {
        // With one run, Csiszár and Shields leave them free in the likelihood, and uniform in the codes.
        let uniform = k as f64 * libm::log(extent.alphabet as f64);
        let (free_start, coded_start) = if is_one_run { (0.0, uniform) } else { (heads, heads) };
        let (fit, transitions) = (neg_log_likelihood(own), own.blocks.total());
        let (coded, regret) = (fit + coded_start + prior_cost(k), kt_regret(own, extent.alphabet));
        let normaliser = nml::normaliser(extent.alphabet, k, transitions);
        let entropy_rate = fit / transitions as f64 / LN_2;

        let saved = (cost_before - (fit + heads)).max(0.0);
        let gain = match scores.last() {
            Some(before) if is_one_run => (before.entropy_rate - entropy_rate).max(0.0),
            _ => saved / extent.symbols as f64 / LN_2,
        };
        let shorter = counts[..k].last().filter(|_| is_one_run);
        let full =
            shorter.and_then(|before| significance::of_full_tables(2.0 * saved, before, own));
        // Under the shorter order, no code beats its likelihood by x nats more often than e^-x.
        let bound = libm::exp(regret + if is_one_run { 0.0 } else { regret_before } - saved);
        scores.push(Score {
            k,
            neg_log_likelihood: fit + free_start,
            bic: fit + free_start + extent.penalty(k),
            kt: coded + regret,
            nml: coded + normaliser.nats,
            nml_error: normaliser.error,
            entropy_rate,
            gain,
            posterior: 0.0,
            p_value: (k > 0).then(|| full.unwrap_or(bound.min(1.0))),
            is_bound: full.is_none(),
        });
        support.push(Support::new(own, fit + coded_start, regret + prior_cost(k), support.last()));
        (cost_before, regret_before) = (fit + heads, regret);
        heads += log_ratio(&own.head_contexts, &own.head_blocks, |_| 1);
    }
    (scores, support)
}

/// -ln of the prior 6 / (π² (k + 1)²).
fn prior_cost(order: usize) -> f64 {
    2.0 * libm::log(PI * (order + 1) as f64) - libm::log(6.0)
}

fn least(scores: &[Score], criterion: impl Fn(&Score) -> f64) -> usize {
    let best = scores.iter().min_by(|a, b| criterion(a).total_cmp(&criterion(b)));
    best.expect("order 0 is always scored").k
}
