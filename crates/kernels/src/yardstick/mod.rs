//! The plain, well-known ways to count, on all cores, that the kernels are timed against.

mod popcount;
mod rolling;

pub use popcount::popcount_scan;
pub use rolling::rolling_count;
