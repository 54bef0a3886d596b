//! What the bindings to other languages share, so that each only converts and delegates.
//!
//! A [`Call`] takes the flags of a command as a JSON object, and runs that command, or any work,
//! where its host can watch it, stop it and fork. [`cluster`] spreads `count`, `order` and `lags` over machines.

pub mod cluster;
mod named;
mod pool;
mod watch;

use std::sync::Arc;

use serde::de::DeserializeOwned;

pub use self::named::Inputs;
use self::watch::Watch;
pub use self::watch::Watcher;
pub use crate::runner::{Data, Input, Kept, Outcome, Printable, memory_size};
use crate::runner::{Flags, RunOptions};
pub use crate::text::respell;
use crate::{Engine, Result, Settings};

/// Work on this many symbols is over too soon to be worth a thread of its own.
const BRIEF_SYMBOLS: u64 = 1 << 15;

/// One call from another language.
///
/// ```
/// use lagscan::embed::Call;
/// use lagscan::{OrderOptions, ReadOptions, Sample};
///
/// let mut call = Call::new(r#"{"max_order": 3, "format": "text", "threads": 1}"#, None)?;
/// let (how, options): (ReadOptions, OrderOptions) = (call.take()?, call.take()?);
/// let text = "001".repeat(100);
/// let report = call.run(None, |engine| {
///     lagscan::order(&Sample::from_content(text.as_bytes(), &how, engine)?, &options, engine)
/// })?;
/// assert_eq!(report.order.bic, 2);
/// # Ok::<(), lagscan::Error>(())
/// ```
pub struct Call {
    flags: Flags,
    watch: Arc<Watch>,
}

impl Call {
    /// A call with the `flags` of a JSON object, such as `{"max_order": 8, "threads": 2}`. A flag that
    /// is `null` counts as absent.
    pub fn new(flags: &str, watcher: Option<Watcher>) -> Result<Self> {
        Ok(Self { flags: Flags::parse(flags)?, watch: Arc::new(Watch::new(watcher)) })
    }

    /// Takes the flags that are fields of the struct `T`.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.flags.take()
    }

    /// Runs `work` on an engine that the flags `backend`, `threads` and `memory` set up, and refuses
    /// any flag that is then left. `symbols` is the size of the input, if it is known.
    ///
    /// Unlike a plain [`Engine`], this also works in the child of a `fork`.
    pub fn run<T: Send>(
        &mut self,
        symbols: Option<u64>,
        work: impl FnOnce(&Engine) -> Result<T> + Send,
    ) -> Result<T> {
        self.watched(symbols, |settings| {
            let engine = Engine::new(settings)?;
            engine.install(|| work(&engine))
        })
    }

    /// The same, for work that makes its own engine.
    fn watched<T: Send>(
        &mut self,
        symbols: Option<u64>,
        work: impl FnOnce(Settings) -> Result<T> + Send,
    ) -> Result<T> {
        let monitor = Some(self.watch.clone() as _);
        let settings = Settings { monitor, ..self.take::<RunOptions>()?.into() };
        self.flags.refuse_rest()?;
        let work = || pool::in_live_pool(|| work(settings))?;
        let is_brief = symbols.is_some_and(|symbols| symbols <= BRIEF_SYMBOLS);
        if is_brief { work() } else { self.watch.during(work) }
    }

    /// Takes what the work had to tell the user.
    pub fn notices(&self) -> Vec<String> {
        self.watch.notices()
    }
}
