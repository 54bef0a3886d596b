//! The one error type of the library.

use std::io;
use std::path::PathBuf;

/// The result of an analysis.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an analysis failed. Each message names the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error(transparent)]
    Input(#[from] lagscan_input::Error),

    #[error(transparent)]
    Kernel(#[from] lagscan_kernels::Error),

    #[error(transparent)]
    Scoring(#[from] lagscan_scoring::Error),

    #[error("{0}")]
    InvalidArgument(String),

    #[error(
        "the counts of {0} differ; this is a fault in lagscan or in the driver, so avoid that back end"
    )]
    Disagreement(String),

    #[error("cannot read {path}: {source}")]
    ReadFile { path: PathBuf, source: io::Error },

    #[error("cannot write {path}: {source}")]
    WriteFile { path: PathBuf, source: io::Error },

    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
}
