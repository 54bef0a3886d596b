//! The context tree of least BIC or KT code length, and the context-tree-weighting code length.
//!
//! Both are sums over contexts, so one pass from the deepest contexts up finds them exactly.
//! `rating` has the arithmetic. `table` walks a table of blocks, which suits a shallow tree on much
//! data; `sorted` walks the sorted positions, which suits a deep one.

mod chance;
mod node;
mod pasts;
mod rating;
mod sorted;
mod table;

use lagscan_kernels::{Engine, Sequence};
pub use node::Node;
pub use rating::Criterion;
use rating::Rater;

use crate::{Error, Result};

/// The deepest tree that is searched.
pub const MAX_DEPTH: usize = 1000;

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
    let sort = || sorted::grow(sequence, max_depth, &rater, engine);
    let (rating, root) =
        match (cells <= 8 * symbols).then(|| table::grow(sequence, max_depth, &rater, engine)) {
            None => sort()?,
            // The table has come in parts.
            Some(Err(Error::InvalidArgument(_))) if sorted::bytes(sequence) <= engine.memory() => {
                sort()?
            }
            Some(grown) => grown?,
        };
    let exhaustive = alphabet == 1 || rating.is_final();
    Ok(BestTree { root, score: rating.best(), exhaustive, ctw_code_length: rating.ctw.nats() })
}

#[cfg(test)]
mod tests;
