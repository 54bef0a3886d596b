//! What can go wrong while reading.

use std::{env, io};

/// The result of reading.
pub type Result<T> = std::result::Result<T, Error>;

/// Why input could not be read. Each message names the file, the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("cannot read {name}: {source}")]
    Io { name: String, source: io::Error },

    #[error("{name}: {cause}")]
    Content { name: String, cause: String },

    #[error("{name}: every value is missing; check `column` and `missing`")]
    AllMissing { name: String },

    #[error("{0}")]
    InvalidArgument(String),

    #[error(
        "cannot keep the input in a temporary file in {}: {source}; {}, or read less with `limit`",
        env::temp_dir().display(),
        match source.kind() {
            io::ErrorKind::OutOfMemory => "raise `ulimit -v`, which also counts mapped files",
            _ => "make room there, set TMPDIR to another folder",
        }
    )]
    Spool { source: io::Error },

    #[error(transparent)]
    Kernel(#[from] lagscan_kernels::Error),
}

impl Error {
    /// A fault in an input that [`Error::named`] will name.
    pub(crate) fn content(cause: impl Into<String>) -> Self {
        Self::Content { name: String::new(), cause: cause.into() }
    }

    /// A failed read of an input that [`Error::named`] will name.
    pub(crate) fn io(source: io::Error) -> Self {
        Self::Io { name: String::new(), source }
    }

    /// Says which input the error is about.
    pub(crate) fn named(mut self, input: &str) -> Self {
        if let Self::Io { name, .. } | Self::Content { name, .. } = &mut self {
            input.clone_into(name);
        }
        self
    }
}

/// What is wrong at an offset in a chunk. The pipeline turns the offset into a line number.
pub(crate) struct Fault {
    pub offset: usize,
    pub cause: String,
}

impl Fault {
    /// Gives a cause its offset, as the argument of `map_err`.
    pub fn at(offset: usize) -> impl Fn(String) -> Self {
        move |cause| Self { offset, cause }
    }
}

/// Users' text as messages quote it: escaped, and cut short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
