//! Tables of block counts, and what is derived from them whichever back end counted.

mod codes;
mod counts;
mod counts_of_counts;
mod edges;
mod fold;
mod seams;
mod shard;
mod sort;

pub use codes::{MAX_BLOCK_BITS, block_space, longest_block, total_blocks};
pub(crate) use counts::Collector;
pub use counts::{BlockCounts, StoredCounts};
pub use counts_of_counts::{CountsOfCounts, OrderCounts};
pub(crate) use edges::Edges;
pub(crate) use fold::Fold;
pub use seams::seams;
pub(crate) use shard::index_range;
pub use shard::{CountSlice, DenseCounts, Entry, Shard};
pub use sort::count_codes;
pub(crate) use sort::{merge_equal, sort, tidy};
