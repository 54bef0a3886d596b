//! The plain, well-known ways to count, on all cores, that the kernels are timed against.

mod popcount;

pub use popcount::popcount_scan;
