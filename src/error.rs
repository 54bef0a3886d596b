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

    #[error("{0}")]
    Flag(String),

    #[error("{0}")]
    Strict(String),

    #[error("cannot write {path}: {source}")]
    WriteFile { path: PathBuf, source: io::Error },

    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
}

/// The sorts of [`Error`] that a caller may want to treat apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An option of a [`Call`](crate::embed::Call) does not exist, or has the wrong type.
    Flag,
    /// An option is out of range, or does not suit the data.
    Argument,
    /// The data cannot be read as symbols, or fail a `strict` check.
    Data,
    /// A file cannot be read or written.
    Io(io::ErrorKind),
    /// The work needs more memory than it may have.
    Memory,
    /// The [`Monitor`](crate::Monitor) asked to stop.
    Cancelled,
    /// Threads or a GPU failed.
    System,
}

impl Error {
    /// Which sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        use lagscan_input::Error as Input;
        use lagscan_kernels::Error as Kernel;
        match self {
            Self::Kernel(error)
            | Self::Input(Input::Kernel(error))
            | Self::Scoring(lagscan_scoring::Error::Kernel(error)) => match error {
                Kernel::BlockLength { .. } | Kernel::InvalidArgument(_) => ErrorKind::Argument,
                Kernel::Memory { .. } | Kernel::Allocation(_) => ErrorKind::Memory,
                Kernel::Cancelled => ErrorKind::Cancelled,
                _ => ErrorKind::System,
            },
            Self::Input(Input::Io { source, .. } | Input::Spool { source })
            | Self::ReadFile { source, .. }
            | Self::WriteFile { source, .. }
            | Self::Write(source) => ErrorKind::Io(source.kind()),
            Self::Input(Input::InvalidArgument(_))
            | Self::Scoring(_)
            | Self::InvalidArgument(_) => ErrorKind::Argument,
            Self::Input(_) | Self::Strict(_) => ErrorKind::Data,
            Self::Disagreement(_) => ErrorKind::System,
            Self::Flag(_) => ErrorKind::Flag,
        }
    }
}
