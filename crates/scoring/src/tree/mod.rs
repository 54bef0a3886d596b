//! The context tree of least BIC or KT code length, and the context-tree-weighting code length.
//!
//! Both are sums over contexts, so one pass from the deepest contexts up finds them exactly.
//! `rating` has the arithmetic. `table` walks a table of blocks, which suits a shallow tree on much
//! data; `sorted` walks the sorted positions, which suits a deep one.

mod rating;
mod sorted;
mod table;

use lagscan_kernels::{Engine, Sequence};
use rating::Rater;

use crate::{Error, Result};

/// The deepest tree that is searched.
pub const MAX_DEPTH: usize = 1000;

/// What a tree minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    /// Minus the log-likelihood, and (|A| - 1) / 2 · ln n for each leaf.
    #[default]
    Bic,
    /// The Krichevsky-Trofimov code length, and one bit for each node to describe the tree.
    Kt,
}

/// A context, and the longer ones that it splits into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its oldest symbol; 0 at the root.
    pub symbol: u8,
    /// How often each symbol follows it.
    pub counts: Vec<u64>,
    /// Those that occur of the contexts that are one symbol longer, ascending. None at a leaf.
    pub children: Vec<Node>,
}

/// The best tree.
#[derive(Clone, Debug, PartialEq)]
pub struct BestTree {
    /// The empty context.
    pub root: Node,
    /// Its criterion, in nats.
    pub score: f64,
    /// Whether no tree beyond the depth limit could score less.
    pub exhaustive: bool,
    /// The code length of all the symbols under the mixture of all trees within the limit, in nats.
    pub ctw_code_length: f64,
}

/// The best of all trees of at most `max_depth` in which every inner node has two leaves or more
/// under it.
///
/// A symbol whose run began too recently to reach a leaf is charged as for the order: in a single
/// run, nothing by BIC and ln |A| by KT; with several, by the frequencies after all the past it has.
pub fn best_tree(
    sequence: Sequence,
    max_depth: usize,
    criterion: Criterion,
    engine: &Engine,
) -> Result<BestTree> {
    let (alphabet, symbols) = (sequence.alphabet(), sequence.symbols());
    if max_depth > MAX_DEPTH {
        let cause =
            format!("a tree is at most {MAX_DEPTH} deep, not {max_depth}; lower `max_depth`");
        return Err(Error::InvalidArgument(cause));
    } else if symbols == 0 {
        return Err(Error::InvalidArgument("a tree needs at least one symbol".into()));
    }
    // With one symbol there is one past.
    let max_depth = if alphabet == 1 { 0 } else { max_depth };
    let rater = Rater::new(criterion, alphabet, symbols, sequence.runs().len());
    let cells = (alphabet as u64).saturating_pow(max_depth as u32 + 1);
    let grow = if cells <= 8 * symbols { table::grow } else { sorted::grow };
    let (rating, root) = grow(sequence, max_depth, &rater, engine)?;
    let exhaustive = alphabet == 1 || rating.is_final();
    Ok(BestTree { root, score: rating.best(), exhaustive, ctw_code_length: rating.ctw })
}

impl Node {
    /// The number of nodes, this one included.
    pub fn nodes(&self) -> usize {
        1 + self.children.iter().map(Self::nodes).sum::<usize>()
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.children.iter().map(Self::leaf_count).sum::<usize>().max(1)
    }

    /// The length of the longest way down.
    pub fn height(&self) -> usize {
        self.children.iter().map(|child| 1 + child.height()).max().unwrap_or(0)
    }

    /// The leaves' contexts, oldest symbol first, with their counts.
    pub fn leaves(&self) -> impl Iterator<Item = (Vec<u8>, &[u64])> {
        let mut pending = vec![(Vec::new(), self)];
        std::iter::from_fn(move || {
            loop {
                let (context, node) = pending.pop()?;
                if node.children.is_empty() {
                    return Some((context, &node.counts[..]));
                }
                let longer = node.children.iter().rev();
                pending
                    .extend(longer.map(|child| ([&[child.symbol], &context[..]].concat(), child)));
            }
        })
    }
}

#[cfg(test)]
mod tests;
