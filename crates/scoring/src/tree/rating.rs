//! What a context costs as a leaf, and what the best subtree under it costs.

use std::f64::consts::LN_2;

use super::chance::Chance;
use crate::costs::{Costs, RowCost};

/// What a tree minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    /// BIC, unless the caller finds that KT overrules it.
    #[default]
    Auto,
    /// Minus the log-likelihood, and (|A| - 1) / 2 · ln n for each leaf.
    Bic,
    /// The Krichevsky-Trofimov code length, and one bit for each node to describe the tree.
    Kt,
}

/// The costs of one context, in nats. Each pair is for trees within the depth limit, and then a
/// lower bound for trees of any depth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rating {
    leaf: f64,
    /// The best subtree of two leaves or more.
    split: [f64; 2],
    /// The KT probability of the symbols that follow the context.
    kt: Chance,
    /// Their probability under the mixture of all subtrees.
    pub ctw: Chance,
}

impl Rating {
    /// Whether the best tree that reaches this context goes on. A tie goes to the leaf.
    pub fn splits(&self) -> bool {
        beats(self.split[0], self.leaf)
    }

    /// The cost of the best subtree.
    pub fn best(&self) -> f64 {
        self.leaf.min(self.split[0])
    }

    /// Whether no subtree beyond the depth limit could cost less.
    pub fn is_final(&self) -> bool {
        !beats(self.split[1], self.best())
    }
}

fn beats(cost: f64, other: f64) -> bool {
    cost < other * (1.0 - 1e-13) - 1e-9
}

/// The sum over the contexts that are one symbol longer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Below {
    pub children: usize,
    best: [f64; 2],
    /// The last child's split.
    split: [f64; 2],
    ctw: Chance,
}

impl Below {
    #[inline(always)]
    pub fn add(&mut self, child: &Rating) {
        self.children += 1;
        for (best, split) in self.best.iter_mut().zip(child.split) {
            *best += if split < child.leaf { split } else { child.leaf };
        }
        self.split = child.split;
        self.ctw = self.ctw.and(child.ctw);
    }
}

/// Rates contexts by one criterion.
pub(super) struct Rater {
    criterion: Criterion,
    costs: Costs,
    /// What a leaf and an inner node pay for being there.
    leaf_price: f64,
    inner_price: f64,
    /// The least that two leaves and their parent can cost.
    least_split: f64,
    /// What a symbol with too short a past costs, in a sample of one run.
    head_price: Option<f64>,
}

impl Rater {
    pub fn new(criterion: Criterion, alphabet: usize, symbols: u64, runs: usize) -> Self {
        let (size, guess) = (alphabet as f64, libm::log(alphabet as f64));
        let (leaf_price, inner_price, first_symbol) = match criterion {
            Criterion::Auto | Criterion::Bic => {
                ((size - 1.0) / 2.0 * libm::log(symbols as f64), 0.0, 0.0)
            }
            Criterion::Kt => (LN_2, LN_2, guess),
        };
        Self {
            criterion,
            costs: Costs::new(alphabet, symbols),
            leaf_price,
            inner_price,
            least_split: inner_price + 2.0 * (leaf_price + first_symbol),
            head_price: (runs == 1).then_some(first_symbol),
        }
    }

    /// The symbols' number, their cost by the criterion, and their KT probability.
    #[inline(always)]
    fn costs(&self, counts: &[u64]) -> (u64, f64, Chance) {
        let RowCost { total, likelihood, kt, kt_chance } = self.costs.of(counts);
        let cost = if self.criterion == Criterion::Kt { kt } else { likelihood };
        (total, cost, Chance::new(kt_chance, || kt))
    }

    /// A context that is not split, at the depth limit or for want of data.
    #[inline(always)]
    pub fn leaf(&self, counts: &[u64]) -> Rating {
        let (total, cost, kt) = self.costs(counts);
        let leaf = self.leaf_price + cost;
        let beyond = if total > 1 { self.least_split } else { f64::INFINITY };
        Rating { leaf, split: [f64::INFINITY, beyond], kt, ctw: kt }
    }

    /// A context with `counts`, of which `heads` have no longer past in their run, and the others
    /// are `below`. `heads` may be empty.
    #[inline(always)]
    pub fn inner(&self, counts: &[u64], heads: &[u64], below: &Below) -> Rating {
        let own = self.leaf(counts);
        let (mut price, mut ctw) = (self.inner_price, below.ctw);
        if !heads.is_empty() {
            price += self.head_cost(counts, heads);
            ctw = ctw.and(self.costs(heads).2);
        }
        // A context that is always preceded by the same symbol is only split on the way to a fork.
        let under = match below.children {
            0 => [f64::INFINITY; 2],
            1 => below.split,
            _ => below.best,
        };
        Rating { split: under.map(|cost| cost + price), ctw: own.kt.or(ctw, 1), ..own }
    }

    /// The context that is `levels` symbols shorter than the one rated, and has the same counts.
    #[inline(always)]
    pub fn shorter(&self, longer: Rating, levels: usize) -> Rating {
        let mut ctw = longer.ctw;
        if levels > 0 && ctw != longer.kt {
            ctw = longer.kt.or(ctw, levels);
        }
        let split = longer.split.map(|cost| cost + levels as f64 * self.inner_price);
        Rating { split, ctw, ..longer }
    }

    fn head_cost(&self, counts: &[u64], heads: &[u64]) -> f64 {
        let total = counts.iter().sum::<u64>() as f64;
        let price = |count: u64| self.head_price.unwrap_or_else(|| libm::log(total / count as f64));
        let charged = heads.iter().zip(counts).filter(|&(&heads, _)| heads > 0);
        charged.map(|(&heads, &count)| heads as f64 * price(count)).sum()
    }
}
