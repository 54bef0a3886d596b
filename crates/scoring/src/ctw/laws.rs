//! What the mixture predicts after each context that matters.
//!
//! The contexts of a past, from the empty one on, each add their own estimate, weighted by the
//! probability that a tree has its leaf there. The trees that go on to a context never seen add the
//! uniform law. A context is left out if the one before it predicts its positions nearly as well.

use lagscan_kernels::Engine;

use super::evidence::Posterior;
use super::trie::{Cell, Trie};
use crate::Result;
use crate::chain::Context;
use crate::law::row_cost;

/// A context must be worth this many nats, on a sample as large as the fitted one; and this many for
/// each of that sample's symbols.
const LEAST_WORTH: f64 = 0.01;
const LEAST_WORTH_PER_SYMBOL: f64 = 2e-7;

#[derive(Default)]
pub(super) struct Laws {
    pub contexts: Vec<Context>,
    /// The posterior means of a tree's leaves, and of their log-likelihood.
    pub leaves: f64,
    pub log_likelihood: f64,
}

struct Walk<'a> {
    trie: &'a Trie,
    posterior: &'a Posterior,
    engine: &'a Engine,
    least_worth: f64,
    laws: Laws,
}

/// What the shorter contexts of a past have added up to.
struct Partial {
    masses: Vec<f64>,
    /// The probability that a tree goes on.
    reach: f64,
}

impl Partial {
    /// The probability of `symbol` if the trees that go on know nothing more.
    fn p(&self, symbol: usize) -> f64 {
        self.masses[symbol] + self.reach / self.masses.len() as f64
    }
}

pub(super) fn of(trie: &Trie, posterior: &Posterior, engine: &Engine) -> Result<Laws> {
    let least_worth = LEAST_WORTH.max(LEAST_WORTH_PER_SYMBOL * Cell::total(trie.cells(0)) as f64);
    let mut walk = Walk { trie, posterior, engine, least_worth, laws: Laws::default() };
    walk.visit(0, 0, &Partial { masses: vec![0.0; trie.alphabet], reach: 1.0 })?;
    let mut laws = walk.laws;
    laws.contexts.sort_by(|a, b| a.symbols.iter().rev().cmp(b.symbols.iter().rev()));
    Ok(laws)
}

impl Walk<'_> {
    /// Visits the context of `len` symbols in `node`, and says whether it was kept.
    fn visit(&mut self, node: usize, len: usize, shorter: &Partial) -> Result<bool> {
        let Self { trie, posterior, .. } = *self;
        let (cells, alphabet) = (trie.cells(node), trie.alphabet);
        let count = Cell::total(cells);
        let reach = shorter.reach * posterior.split(trie, node, len);
        let reach = if count as f64 * reach < self.least_worth { 0.0 } else { reach };
        let (weight, dirichlet) = (shorter.reach - reach, posterior.prior.dirichlet());
        self.laws.leaves += weight;
        self.laws.log_likelihood -= weight * row_cost(cells.iter().map(|cell| cell.count()));
        let unit = weight / (count as f64 + dirichlet * alphabet as f64);
        let mut masses: Vec<f64> =
            shorter.masses.iter().map(|mass| mass + unit * dirichlet).collect();
        cells.iter().for_each(|cell| masses[cell.symbol()] += unit * cell.count() as f64);
        let own = Partial { masses, reach };

        // The longer contexts that are kept, and the positions that they leave to this one.
        let (mut kept, mut left) = (0, count);
        let mut visit = |longer: usize| {
            if self.visit(longer, len + 1, &own)? {
                (kept, left) = (kept + 1, left - Cell::total(trie.cells(longer)));
            }
            Ok::<_, crate::Error>(())
        };
        match reach > 0.0 {
            true if len < usize::from(trie.nodes[node].depth) => visit(node)?,
            true => trie.children(node).try_for_each(visit)?,
            false => {}
        }
        let divergence = |a: usize| own.p(a) * libm::log(own.p(a) / shorter.p(a));
        let worth = || count as f64 * (0..alphabet).map(divergence).sum::<f64>();
        let is_kept = len == 0 || kept > 0 || worth() >= self.least_worth;
        if is_kept && kept < alphabet {
            let heads = if kept > 0 { Cell::total(trie.heads(node)).min(left) } else { 0 };
            let p = (0..alphabet).map(|symbol| own.p(symbol)).collect();
            let contexts = &mut self.laws.contexts;
            contexts.push(Context {
                symbols: trie.context(node, len),
                count: Some(left - heads),
                p,
            });
            // The chain that is made of them takes as much again, twice.
            let bytes = contexts.len() * (32 * alphabet + 128);
            self.engine.reserve("the laws of this mixture", bytes as u64)?;
        }
        Ok(is_kept)
    }
}
