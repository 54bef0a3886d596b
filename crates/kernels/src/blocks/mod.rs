//! Tables of block counts, and what is derived from them whichever back end counted.
//!
//! A block's *code* is its value in base `alphabet`, the oldest symbol the most significant digit,
//! so that codes sort as blocks do.

mod counter;
mod counts;
mod counts_of_counts;
mod edges;
mod fold;
mod seams;
mod shard;
mod sort;

pub use counter::BlockCounter;
pub(crate) use counts::Collector;
pub use counts::{BlockCounts, StoredCounts};
pub use counts_of_counts::{CountsOfCounts, OrderCounts};
pub(crate) use edges::Edges;
pub(crate) use fold::Fold;
pub use seams::seams;
pub use shard::{CountSlice, DenseCounts, Entry, Shard};
pub use sort::count_codes;
pub(crate) use sort::{index_range, merge_equal, sort, tidy};

use crate::{Error, Result, Sequence, symbol_width};

/// The most bits that a packed block may take.
pub const MAX_BLOCK_BITS: usize = 64;

/// The most symbols that a block may have.
pub fn longest_block(alphabet: usize) -> usize {
    MAX_BLOCK_BITS / symbol_width(alphabet)
}

/// The number of different `k`-blocks, if they can be counted.
pub fn block_space(alphabet: usize, k: usize) -> Result<u128> {
    let longest = longest_block(alphabet);
    if (1..=longest).contains(&k) {
        Ok((alphabet as u128).pow(k as u32))
    } else {
        Err(Error::BlockLength { k, alphabet, longest })
    }
}

/// The number of `k`-blocks in `parts`.
pub fn total_blocks(parts: &[Sequence], k: usize) -> u64 {
    parts.iter().map(|part| part.blocks(k)).sum()
}
