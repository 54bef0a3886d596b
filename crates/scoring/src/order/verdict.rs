//! Which order to believe.
//!
//! BIC charges for every context that could occur, so it is blind where few do: on 50 states with 3
//! successors each, or on bits with a few stray digits. KT charges only for those that occur, but it
//! is taken in by contexts that occur once or twice, as in deep tables of fair symbols, and by data
//! that is there twice. So KT overrules BIC only by a wide margin, on contexts that are well visited,
//! and with the copies discounted. It must also beat the uniform law: on a large alphabet, contexts
//! that learn next to nothing code fair symbols better than order 0, which pays for what it learns.

use lagscan_kernels::OrderCounts;
use serde::{Deserialize, Serialize};

use crate::strata::Given;

/// By how many nats KT must prefer a larger model to BIC's choice.
pub const KT_MARGIN: f64 = 20.0;
/// How often the contexts that occur must do so, on average, for KT to be heard.
pub const KT_VISITS: f64 = 10.0;

/// Counts are searched for a common divisor up to this one, if there are enough of them to tell.
const MAX_DIVISOR: u64 = 16;
const DIVISIBLE_CELLS: u64 = 32;
/// A cycle through at most this many contexts is a pattern. A longer one is a copy.
const PATTERN_CONTEXTS: u64 = 256;

/// The order to act on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// How many symbols of the past matter.
    pub order: usize,
    /// What decided it.
    pub by: Basis,
    /// What `order` and `entropy` count in.
    pub unit: Unit,
    /// What each position is judged given, besides its past.
    pub given: Option<Given>,
    /// The entropy of a unit under the verdict's model, in bits. More memory could only lower it.
    pub entropy: f64,
}

/// What decided a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The order of least BIC.
    Bic,
    /// KT shows decisively an order that BIC's penalty hides.
    Kt,
    /// The bits follow a linear recurrence, whose largest lag is the order.
    Recurrence,
    /// Within strata, the test of lags shows one that both criteria miss.
    Test,
}

/// What a verdict counts in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unit {
    /// The symbols as they were read.
    #[default]
    Symbol,
    /// Eight packed bits, which are really one sample.
    Byte,
}

impl Unit {
    /// How many of the symbols that were read it has.
    pub fn symbols(self) -> u64 {
        if self == Self::Byte { 8 } else { 1 }
    }
}

/// What KT has to say for one order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Support {
    /// Minus the log-likelihood of all symbols.
    fit: f64,
    /// What KT adds to that.
    price: f64,
    /// The mean count of the contexts that occur.
    visits: f64,
    /// What nearly all counts are multiples of, as when each record is there twice.
    divisor: u64,
    /// Whether the sequence is a short cycle, which is no evidence of copying.
    is_pattern: bool,
}

impl Support {
    /// `before` is the support of the order before. This one's price is no lower, although short
    /// records leave it fewer contexts to pay for.
    pub fn new(counts: &OrderCounts, fit: f64, price: f64, before: Option<&Self>) -> Self {
        let (cells, contexts) = (counts.blocks.cells(), counts.contexts.cells());
        let divides_nearly_all = |divisor: &u64| {
            let others = counts.blocks.iter().filter(|(count, _)| count % divisor != 0);
            cells >= DIVISIBLE_CELLS && others.map(|(_, times)| times).sum::<u64>() <= cells / 10
        };
        Self {
            fit,
            price: before.map_or(price, |before| before.price.max(price)),
            visits: counts.contexts.total() as f64 / contexts as f64,
            divisor: (2..=MAX_DIVISOR).rfind(divides_nearly_all).unwrap_or(1),
            is_pattern: cells == contexts && contexts <= PATTERN_CONTEXTS,
        }
    }

    pub fn is_well_visited(&self) -> bool {
        self.visits >= KT_VISITS
    }

    /// By how many nats KT prefers this order to a `shorter`, in one of so many `copies` of the data.
    fn lead(&self, shorter: &Self, copies: f64) -> Option<f64> {
        let copies = if self.is_pattern { 1.0 } else { copies.max(self.divisor as f64) };
        (self.visits >= KT_VISITS * copies)
            .then(|| (shorter.fit - self.fit) / copies - (self.price - shorter.price))
    }
}

/// The order with which KT overrules the order `bic`, if it does. `uniform` is the cost of the
/// sample under the uniform law.
pub(super) fn overruling(
    uniform: f64,
    support: &[Support],
    bic: usize,
    copies: f64,
) -> Option<usize> {
    let uniform = Support { fit: uniform, price: 0.0, ..support[0] };
    let lead = |order: usize| {
        let over = |rival| support[order].lead(rival, copies);
        Some((order, over(&support[bic])?.min(over(&uniform)?)))
    };
    let decisive = (bic + 1..support.len()).filter_map(lead).filter(|&(_, lead)| lead >= KT_MARGIN);
    decisive.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(order, _)| order)
}
