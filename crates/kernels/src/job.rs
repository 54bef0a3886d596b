//! What a running kernel may use: a memory budget, and someone to report to.

use std::sync::Arc;

use crate::{Error, Result};

/// Watches long calls, from any thread.
///
/// ```
/// use std::sync::Arc;
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
///
/// use lagscan_kernels::{BitOrder, Engine, Error, Monitor, Sequence, Settings};
///
/// /// Gives up after a million symbols.
/// struct Budget(AtomicU64);
///
/// impl Monitor for Budget {
///     fn advance(&self, symbols: u64) {
///         self.0.fetch_add(symbols, Relaxed);
///     }
///     fn cancelled(&self) -> bool {
///         self.0.load(Relaxed) > 1_000_000
///     }
/// }
///
/// let monitor = Arc::new(Budget(AtomicU64::new(0)));
/// let engine = Engine::new(Settings { monitor: Some(monitor), ..Settings::default() })?;
/// let outcome = engine.count_blocks(Sequence::bits(&vec![7; 1 << 20], BitOrder::Msb), 8);
/// assert!(matches!(outcome, Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
pub trait Monitor: Send + Sync {
    /// A stage of `total` symbols' worth of work begins.
    fn begin(&self, _stage: &str, _total: u64) {}
    /// `symbols` more are done.
    fn advance(&self, _symbols: u64) {}
    /// Something that the user should know, though the work goes on.
    fn notice(&self, _message: &str) {}
    /// Whether to stop, with [`Error::Cancelled`].
    fn cancelled(&self) -> bool {
        false
    }
}

/// The monitor of calls that nobody watches.
pub(crate) struct Unwatched;

impl Monitor for Unwatched {}

/// Passes on all but progress.
pub(crate) struct Quiet(pub Arc<dyn Monitor>);

impl Monitor for Quiet {
    fn notice(&self, message: &str) {
        self.0.notice(message);
    }

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

/// The limits of one call.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// Bytes of working memory.
    pub memory: u64,
    pub monitor: &'a dyn Monitor,
}

impl Job<'_> {
    /// Reports progress, and fails if the call has been cancelled.
    pub fn advance(&self, symbols: u64) -> Result<()> {
        self.monitor.advance(symbols);
        if self.monitor.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// What is left of the job once `what` has taken `needed` bytes.
    pub fn reserve(self, what: &'static str, needed: u64) -> Result<Self> {
        let limit = self.memory;
        let memory = limit.checked_sub(needed).ok_or(Error::Memory { what, needed, limit })?;
        Ok(Self { memory, ..self })
    }
}
