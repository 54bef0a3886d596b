//! What can go wrong while scoring.

/// The result of an estimate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an estimate could not be made. Each message names the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The counts could not be made.
    #[error(transparent)]
    Kernel(#[from] lagscan_kernels::Error),

    /// An option is out of range, or does not suit the data.
    #[error("{0}")]
    InvalidArgument(String),
}
