//! The Markov order by BIC, KT and NML (Csiszár and Shields, Annals of Statistics, 2000).

mod likelihood;
pub mod nml;

use std::f64::consts::{LN_2, PI};

use lagscan_kernels::{OrderCounts, Sequence, longest_block, symbol_width};
use serde::Serialize;

use self::likelihood::{kt_floor, kt_regret, log_ratio};
use crate::{Error, Result};

/// The bits in a block of the first, cheap count, which bounds how deep the second must go.
const PILOT_BITS: usize = 6;

/// What the criteria need to know of a sample besides its counts.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The size of the alphabet.
    pub alphabet: usize,
    /// The number of symbols.
    pub symbols: u64,
    /// The number of runs: stretches of one record with nothing missing.
    pub runs: u64,
    /// The symbols in the longest run.
    pub longest_run: u64,
}

impl From<Sequence<'_>> for Extent {
    fn from(sequence: Sequence) -> Self {
        Self::of_runs(sequence.alphabet(), sequence.runs().map(|run| run.symbols()))
    }
}

/// A value for each criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Criteria<T> {
    /// The Bayesian information criterion, which gives the verdict.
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
    /// How many bits a symbol that is under the entropy rate of the order before.
    pub gain: f64,
}

/// The order of a sample by each criterion.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OrderEstimate {
    /// The order of least score; of equals, the smallest.
    pub order: Criteria<usize>,
    /// Whether no order beyond those in `scores` could win.
    pub exhaustive: Criteria<bool>,
    /// The deepest order that BIC could have preferred to order 0 with this much data.
    pub deepest_detectable: usize,
    /// The scores of orders 0, 1, and so on.
    pub scores: Vec<Score>,
}

/// Scores orders `0..=max_order`, or without a bound every order that could win by BIC.
///
/// `count_orders(k)` gives the counts of orders `0..=k`. It is called at most twice.
pub fn estimate(
    extent: Extent,
    max_order: Option<usize>,
    mut count_orders: impl FnMut(usize) -> Result<Vec<OrderCounts>>,
) -> Result<OrderEstimate> {
    extent.check(max_order.unwrap_or(0))?;
    let counts = match max_order {
        Some(max_order) => count_orders(max_order)?,
        None => {
            let (pilot, needed) = pilot(extent, &mut count_orders)?;
            if needed < pilot.len() { pilot } else { count_orders(needed)? }
        }
    };

    let scores = extent.scores(&counts);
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
    Ok(OrderEstimate {
        order,
        exhaustive,
        deepest_detectable: extent.deepest_under(scores[0].bic),
        scores,
    })
}

/// The counts of the lowest orders, and the deepest order that could beat them by BIC.
pub fn pilot(
    extent: Extent,
    count_orders: impl FnOnce(usize) -> Result<Vec<OrderCounts>>,
) -> Result<(Vec<OrderCounts>, usize)> {
    // No likelihood is negative, so an order whose penalty reaches the best score is out.
    let worst = extent.symbols as f64 * libm::log(extent.alphabet as f64) + extent.penalty(0);
    let pilot_order = (PILOT_BITS / symbol_width(extent.alphabet)).saturating_sub(1);
    let pilot = count_orders(pilot_order.min(extent.deepest_under(worst)))?;
    let scores = extent.scores(&pilot);
    let needed = extent.deepest_under(scores[least(&scores, |score| score.bic)].bic);
    Ok((pilot, needed))
}

/// -ln of the maximum likelihood of the symbols that have a whole context.
pub fn neg_log_likelihood(counts: &OrderCounts) -> f64 {
    log_ratio(&counts.contexts, &counts.blocks, |count| count)
}

impl Extent {
    /// The extent of runs of these lengths.
    pub fn of_runs(alphabet: usize, lengths: impl IntoIterator<Item = u64>) -> Self {
        let empty = Self { alphabet, symbols: 0, runs: 0, longest_run: 0 };
        lengths.into_iter().fold(empty, |sum, len| Self {
            alphabet,
            symbols: sum.symbols + len,
            runs: sum.runs + 1,
            longest_run: sum.longest_run.max(len),
        })
    }

    fn check(self, max_order: usize) -> Result<()> {
        let Self { alphabet, longest_run, .. } = self;
        let limit = longest_block(alphabet) - 1;
        let cause = if longest_run == 0 {
            "there are no symbols".into()
        } else if max_order > limit {
            format!(
                "order {max_order} is past the limit of {limit} for {alphabet} different symbols; lower `max_order`"
            )
        } else if max_order as u64 >= longest_run {
            format!(
                "order {max_order} needs more than {max_order} symbols in a row, but the longest unbroken stretch has {longest_run}; lower `max_order`"
            )
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause))
    }

    /// BIC's penalty.
    fn penalty(self, order: usize) -> f64 {
        let alphabet = self.alphabet as f64;
        libm::pow(alphabet, order as f64) * (alphabet - 1.0) / 2.0 * libm::log(self.symbols as f64)
    }

    /// The deepest order that some run can show and whose penalty is under `score`, or else 0.
    fn deepest_under(self, score: f64) -> usize {
        (1..self.longest_run as usize).take_while(|&order| self.penalty(order) < score).count()
    }

    fn scores(self, counts: &[OrderCounts]) -> Vec<Score> {
        let mut scores = Vec::<Score>::with_capacity(counts.len());
        // What the first k symbols of all runs cost, each by the frequencies of its shorter context.
        let mut heads = 0.0;
        for (k, counts) in counts.iter().enumerate() {
            // With one run, Csiszár and Shields leave them free in the likelihood, and uniform in the codes.
            let (free_start, coded_start) = match self.runs {
                1 => (0.0, k as f64 * libm::log(self.alphabet as f64)),
                _ => (heads, heads),
            };
            let (fit, transitions) = (neg_log_likelihood(counts), counts.blocks.total());
            let coded = fit + coded_start + prior_cost(k);
            let normaliser = nml::normaliser(self.alphabet, k, transitions);
            let entropy_rate = fit / transitions as f64 / LN_2;
            scores.push(Score {
                k,
                neg_log_likelihood: fit + free_start,
                bic: fit + free_start + self.penalty(k),
                kt: coded + kt_regret(counts, self.alphabet),
                nml: coded + normaliser.nats,
                nml_error: normaliser.error,
                entropy_rate,
                gain: scores
                    .last()
                    .map_or(0.0, |before| (before.entropy_rate - entropy_rate).max(0.0)),
            });
            heads += log_ratio(&counts.head_contexts, &counts.head_blocks, |_| 1);
        }
        scores
    }
}

/// -ln of the prior 6 / (π² (k + 1)²).
fn prior_cost(order: usize) -> f64 {
    2.0 * libm::log(PI * (order + 1) as f64) - libm::log(6.0)
}

fn least(scores: &[Score], criterion: impl Fn(&Score) -> f64) -> usize {
    let best = scores.iter().min_by(|a, b| criterion(a).total_cmp(&criterion(b)));
    best.expect("order 0 is always scored").k
}
