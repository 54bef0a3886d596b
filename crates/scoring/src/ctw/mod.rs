//! Context-tree weighting: the Bayesian mixture of all context trees up to a depth.
//!
//! A priori, each context splits into the longer ones with probability `branching`, and each leaf
//! has a law from a Dirichlet prior. Both are chosen by the evidence. The evidence under a context
//! is that of a leaf or that of its children, so one pass from the deepest contexts up sums over all
//! trees (`evidence`). The mixture then predicts from the longest context that it knows, and so
//! is a chain like any other (`laws`).

mod evidence;
mod laws;
mod trie;
mod wide;

use evidence::Prior;
use lagscan_kernels::{Engine, Sequence, longest_block};
use trie::Trie;

use crate::chain::{Chain, Context};
use crate::fit::{Intervals, Law, Size, Summary};
use crate::order::Extent;
use crate::{Error, Result};

/// The first depth tried has at most this many blocks, but is not under the least.
const FIRST_BLOCKS: u64 = 1 << 18;
const LEAST_DEPTH: usize = 3;
/// No depth is tried unasked at which more different blocks could occur.
const MOST_BLOCKS: u64 = 1 << 23;

/// The mixture, given a sample.
#[derive(Clone, Debug)]
pub struct Mixture {
    /// What was chosen, and how well it codes the sample.
    pub weighting: Weighting,
    /// The contexts that matter, nested: a past gets the law of the longest that it has. The count is
    /// that of the positions which do.
    pub contexts: Vec<Context>,
    /// The posterior mean of the trees' greatest log-likelihoods, in nats.
    pub log_likelihood: f64,
    /// That of their numbers of free parameters.
    pub parameters: u64,
    /// How often each symbol occurs.
    pub frequencies: Vec<u64>,
}

/// The prior of a mixture, and its evidence.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Weighting {
    /// The depth of the deepest trees.
    pub max_depth: usize,
    /// The probability that a context splits.
    pub branching: f64,
    /// The weight of each symbol in the prior of a leaf's law.
    pub dirichlet: f64,
    /// Minus the log of the sample's probability, in nats.
    pub code_length: f64,
}

/// The mixture of the trees up to `max_depth`. By default the depth grows for as long as the
/// deepest contexts matter.
pub fn fit(sequence: Sequence, max_depth: Option<usize>, engine: &Engine) -> Result<Mixture> {
    let Extent { alphabet, symbols, longest_run, .. } = sequence.into();
    let most = longest_block(alphabet) - 1;
    if let Some(depth) = max_depth.filter(|&depth| depth > most) {
        return Err(Error::InvalidArgument(format!(
            "a mixture over {alphabet} symbols is at most {most} deep, not {depth}; lower `order`"
        )));
    } else if symbols == 0 {
        return Err(Error::InvalidArgument("a mixture needs at least one symbol".into()));
    }
    let (base, limit) =
        (alphabet.max(2) as u64, max_depth.unwrap_or(most).min(longest_run as usize - 1));
    let first = (FIRST_BLOCKS.min(symbols / 4) / base).max(1).ilog(base) as usize;
    let mut depth = max_depth.unwrap_or(first.max(LEAST_DEPTH)).min(limit);
    let mut prior = Prior::first(alphabet);
    loop {
        let trie = Trie::count(sequence, depth, engine)?;
        let posterior = evidence::maximise(&trie, prior, engine)?;
        let laws = laws::of(&trie, &posterior, engine)?;
        prior = posterior.prior;
        let (branching, dirichlet) = (prior.branching(), prior.dirichlet());
        let mut frequencies = vec![0; alphabet];
        trie.cells(0).iter().for_each(|cell| frequencies[cell.symbol()] = cell.count());
        let mixture = Mixture {
            weighting: Weighting {
                max_depth: depth,
                branching,
                dirichlet,
                code_length: posterior.code_length,
            },
            contexts: laws.contexts,
            log_likelihood: laws.log_likelihood,
            parameters: (laws.leaves * (alphabet - 1) as f64).round() as u64,
            frequencies,
        };
        let room = (MOST_BLOCKS / trie.blocks).max(1).ilog(base) as usize;
        let deeper = limit.min(depth + if symbols <= MOST_BLOCKS { depth } else { room });
        if deeper == depth || mixture.depth() < depth {
            return Ok(mixture);
        }
        depth = deeper;
    }
}

impl Mixture {
    /// The length of its longest context.
    pub fn depth(&self) -> usize {
        self.contexts.iter().map(|context| context.symbols.len()).max().unwrap_or(0)
    }

    /// The lags that it reads.
    pub fn lags(&self) -> Vec<u64> {
        (1..=self.depth() as u64).collect()
    }

    /// What follows one of [`Self::contexts`], with the intervals of its own count.
    pub fn law(&self, index: usize, intervals: &Intervals) -> Law {
        let (count, p) = (self.contexts[index].count.unwrap_or(0), self.contexts[index].p.clone());
        let (low, high) = p.iter().map(|&p| intervals.bounds(p, count as f64)).unzip();
        Law { count, p, low, high }
    }

    /// The model, to simulate, check or predict with.
    pub fn chain(&self) -> Result<Chain> {
        Chain::nested_contexts(
            self.frequencies.len(),
            &self.lags(),
            self.contexts.iter().cloned().map(Ok),
        )
    }

    /// What people take from the chain. Its most predictable context is one of [`Self::contexts`].
    pub fn summary(&self, intervals: &Intervals) -> Result<Summary> {
        let (alphabet, parameters) = (self.frequencies.len(), self.parameters);
        let is_solved = Summary::is_worth_solving(alphabet, &self.lags());
        let chain = is_solved.then(|| self.chain()).transpose()?;
        let context = |index: usize, law: &mut [f64]| {
            law.copy_from_slice(&self.contexts[index].p);
            self.contexts[index].count.unwrap_or(0)
        };
        let size = Size { alphabet, contexts: self.contexts.len(), lags: self.depth(), parameters };
        Ok(Summary::new(size, context, chain.as_ref(), intervals))
    }
}
