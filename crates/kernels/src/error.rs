//! What can go wrong while counting.

/// The result of a kernel.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a count could not be made. Each message names the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error(
        "blocks of {k} symbols cannot be counted: with {alphabet} different symbols, choose a length from 1 to {longest}"
    )]
    BlockLength { k: usize, alphabet: usize, longest: usize },

    #[error(
        "{what} needs {} MiB of memory but the limit is {} MiB; ask for less or raise `memory`",
        needed.div_ceil(1 << 20),
        limit >> 20
    )]
    Memory { what: &'static str, needed: u64, limit: u64 },

    #[error("the system refused {} MiB of memory; lower `memory`", .0.div_ceil(1 << 20))]
    Allocation(u64),

    #[error("{0}")]
    InvalidArgument(String),

    #[error("cannot start the threads ({0}); lower `threads`")]
    Threads(#[from] rayon::ThreadPoolBuildError),

    #[error("no GPU can be used: {0}; see `lagscan backends`, or choose `backend=auto`")]
    NoGpu(String),

    #[error("the GPU failed: {0}; choose `backend=auto` or `backend=simd`")]
    Gpu(String),

    #[error("the GPU's counts do not add up, so discard the output and choose `backend=simd`")]
    Miscount,

    #[error("cancelled")]
    Cancelled,
}
