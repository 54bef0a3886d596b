//! The probability of the sample under the mixture, and the prior that makes it greatest.

use lagscan_kernels::Engine;

use super::trie::{Cell, Trie};
use super::wide::Wide;
use crate::Result;

/// The probabilities of a split that are tried.
const BRANCHINGS: [f64; 7] = [0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97];
/// The Dirichlet weights that are tried are the powers of two between these.
const DIRICHLET_POWERS: [i32; 2] = [-12, 5];
/// The search leaves out what lies under a context that fewer trees than this reach.
const FAINT: f64 = 1e-4;
/// The most times that it looks at the whole trie again, to see whether that still holds.
const ROUNDS: usize = 4;
/// Smaller counts have their terms in a table.
const TABULATED: u64 = 1 << 10;

/// A point of the grid of priors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Prior {
    branching: i32,
    dirichlet: i32,
}

impl Prior {
    /// Even odds of a split, and one observation spread over all symbols.
    pub fn first(alphabet: usize) -> Self {
        Self { branching: BRANCHINGS.len() as i32 / 2, dirichlet: -(alphabet.ilog2() as i32) }
    }

    pub fn branching(self) -> f64 {
        BRANCHINGS[self.branching as usize]
    }

    pub fn dirichlet(self) -> f64 {
        2f64.powi(self.dirichlet)
    }

    fn neighbours(self) -> impl Iterator<Item = Self> {
        let step =
            move |(b, d)| Self { branching: self.branching + b, dirichlet: self.dirichlet + d };
        [(0, -1), (0, 1), (-1, 0), (1, 0)].map(step).into_iter().filter(|prior| {
            (0..BRANCHINGS.len() as i32).contains(&prior.branching)
                && (DIRICHLET_POWERS[0]..=DIRICHLET_POWERS[1]).contains(&prior.dirichlet)
        })
    }
}

/// What the sample says of the trees, under one prior.
pub(super) struct Posterior {
    pub prior: Prior,
    pub code_length: f64,
    /// For each node, how many times likelier a split of its longest context makes the data than a leaf.
    leads: Vec<f64>,
}

impl Posterior {
    /// The probability that a tree which reaches the context of `len` symbols in `node` splits it.
    pub fn split(&self, trie: &Trie, node: usize, len: usize) -> f64 {
        if len == trie.max_depth {
            return 0.0;
        }
        // The evidence under the context, as a multiple of a leaf's: that of the trees which stop within
        // the node, and that of those which split its last context too.
        let (branching, depth) = (self.prior.branching(), usize::from(trie.nodes[node].depth));
        let through = branching.powi((depth - len) as i32);
        let on = 1.0 - through * branching + through * branching * self.leads[node];
        1.0 - (1.0 - branching) / on
    }

    /// Marks the nodes under which no tree to speak of goes on. `reach` is the probability of
    /// getting to the first context of `node`, which has `len` symbols.
    fn close(&self, trie: &Trie, node: usize, len: usize, reach: f64, closed: &mut [bool]) {
        let depth = usize::from(trie.nodes[node].depth);
        let reach = (len..=depth).fold(reach, |reach, len| reach * self.split(trie, node, len));
        closed[node] = reach < FAINT && depth > 1;
        if !closed[node] {
            trie.children(node).for_each(|child| self.close(trie, child, depth + 1, reach, closed));
        }
    }
}

/// Climbs the grid from `prior`. Most of a trie is out of reach of the likely trees, so the steps
/// look only at the rest.
pub(super) fn maximise(trie: &Trie, mut prior: Prior, engine: &Engine) -> Result<Posterior> {
    let (mut closed, mut best) = (vec![false; trie.nodes.len()], None::<Posterior>);
    for _ in 0..ROUNDS {
        engine.advance(0)?;
        let mut leads = vec![1.0; trie.nodes.len()];
        let code_length =
            Coder::new(trie, prior).code_length(|_| false, |node, lead| leads[node] = lead);
        if best.as_ref().is_some_and(|best| best.code_length <= code_length) {
            break;
        }
        let posterior = best.insert(Posterior { prior, code_length, leads });
        posterior.close(trie, 0, 0, 1.0, &mut closed);
        let cost = |prior| Coder::new(trie, prior).code_length(|node| closed[node], |_, _| {});
        let (mut least, mut tried) = (cost(prior), vec![prior]);
        while let Some(next) = prior.neighbours().find(|next| !tried.contains(next)) {
            engine.advance(0)?;
            tried.push(next);
            if let lower = cost(next)
                && lower < least - 1e-6
            {
                (prior, least) = (next, lower);
            }
        }
        if prior == posterior.prior {
            break;
        }
    }
    Ok(best.expect("there is a first round"))
}

/// The probabilities of the sample's parts under one prior.
struct Coder<'a> {
    trie: &'a Trie,
    cells: Rising,
    totals: Rising,
    /// By the number of contexts in a node, the probability of splitting all of them.
    through: Vec<f64>,
}

impl<'a> Coder<'a> {
    fn new(trie: &'a Trie, prior: Prior) -> Self {
        let rising = |weight| Rising::new(weight, TABULATED.min(trie.blocks));
        let (cells, totals) =
            (rising(prior.dirichlet()), rising(prior.dirichlet() * trie.alphabet as f64));
        let through = (0..=trie.max_depth as i32 + 1).map(|len| prior.branching().powi(len));
        Self { trie, cells, totals, through: through.collect() }
    }

    /// That of the whole sample, in nats. No tree splits a node that `is_closed`, and `note` hears
    /// the lead of each other node's split.
    fn code_length(
        &self,
        is_closed: impl Fn(usize) -> bool,
        mut note: impl FnMut(usize, f64),
    ) -> f64 {
        0.0 - self.mixture(0, 0, &is_closed, &mut note).ln()
    }

    #[inline]
    fn leaf(&self, cells: &[Cell]) -> Wide {
        let product = cells.iter().fold(Wide::ONE, |all, cell| all * self.cells.of(cell.count()));
        product / self.totals.of(Cell::total(cells))
    }

    /// The probability of the symbols that follow `node`, from its context of `len` symbols down.
    #[inline(always)]
    fn mixture(
        &self,
        node: usize,
        len: usize,
        is_closed: &impl Fn(usize) -> bool,
        note: &mut impl FnMut(usize, f64),
    ) -> Wide {
        let (leaf, depth) =
            (self.leaf(self.trie.cells(node)), usize::from(self.trie.nodes[node].depth));
        if depth == self.trie.max_depth || is_closed(node) {
            return leaf;
        }
        let split = self.split(node, is_closed, note);
        note(node, split.ratio(leaf));
        leaf.mix(split, self.through[depth - len + 1])
    }

    /// The same if the node's longest context is split.
    fn split(
        &self,
        node: usize,
        is_closed: &impl Fn(usize) -> bool,
        note: &mut impl FnMut(usize, f64),
    ) -> Wide {
        let len = usize::from(self.trie.nodes[node].depth) + 1;
        let children =
            self.trie.children(node).map(|child| self.mixture(child, len, is_closed, note));
        children.fold(self.leaf(self.trie.heads(node)), |all, child| all * child)
    }
}

/// weight (weight + 1) ... (weight + count - 1), for any count.
struct Rising {
    weight: f64,
    small: Vec<Wide>,
}

impl Rising {
    fn new(weight: f64, tabulated: u64) -> Self {
        let mut small = vec![Wide::ONE];
        for count in 0..tabulated as usize {
            small.push(small[count] * Wide::from(weight + count as f64));
        }
        Self { weight, small }
    }

    #[inline]
    fn of(&self, count: u64) -> Wide {
        self.small.get(count as usize).copied().unwrap_or_else(|| self.of_large(count))
    }

    #[cold]
    fn of_large(&self, count: u64) -> Wide {
        Wide::exp(libm::lgamma(self.weight + count as f64) - libm::lgamma(self.weight))
    }
}
