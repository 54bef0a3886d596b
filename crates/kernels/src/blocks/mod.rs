//! Tables of block counts, and what is derived from them whichever back end counted.

mod codes;
mod counts;
mod counts_of_counts;
mod edges;
mod fold;
mod seams;
mod shard;
mod sort;

pub use codes::{MAX_BLOCK_BITS, block_space, block_symbols, longest_block, total_blocks};
pub(crate) use counts::Collector;
pub use counts::{BlockCounts, StoredCounts};
pub use counts_of_counts::{CountsOfCounts, OrderCounts};
pub(crate) use edges::{Edges, heads, reserve_lists, tails};
pub(crate) use fold::{Fold, Layer};
pub use seams::seams;
pub(crate) use shard::index_range;
pub use shard::{CountSlice, DenseCounts, Entry, Shard};
pub(crate) use sort::{count_codes, merge_equal, sort, tidy};
