//! Brings the progress of all threads to the one that made the call, which alone may run the host's
//! code: Python, for one, sees Ctrl-C only on its main thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Monitor, Result, kernels};

const INTERVAL: Duration = Duration::from_millis(50);

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Hears the stage of the work, how many of its symbols are done and how many it has, and says
/// whether to go on. A stream of unknown length has 0. It is called about 20 times a second, on the
/// thread that made the call.
pub type Watcher = Box<dyn Fn(&str, u64, u64) -> bool + Send + Sync>;

pub(super) struct Watch {
    watcher: Option<Watcher>,
    caller: ThreadId,
    last_report: Mutex<Instant>,
    /// The stage's name and size.
    stage: Mutex<(String, u64)>,
    done: AtomicU64,
    cancelled: AtomicBool,
    notices: Mutex<Vec<String>>,
}

impl Watch {
    pub fn new(watcher: Option<Watcher>) -> Self {
        let (stage, done, cancelled, notices) = Default::default();
        let (caller, last_report) = (thread::current().id(), Mutex::new(Instant::now()));
        Self { watcher, caller, last_report, stage, done, cancelled, notices }
    }

    /// Runs `work` on another thread if someone watches, and reports until it ends.
    pub fn during<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.watcher.is_none() {
            return work();
        }
        let (running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                let _until_the_end = running;
                work()
            });
            let worker = worker.map_err(|_| kernels::Error::Allocation(STACK_BYTES as u64))?;
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                self.report();
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    pub fn notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notices))
    }

    fn report(&self) {
        let Some(watcher) = self.watcher.as_ref().filter(|_| !self.cancelled.load(Relaxed)) else {
            return;
        };
        let (stage, total) = lock(&self.stage).clone();
        let done = self.done.load(Relaxed).min(if total == 0 { u64::MAX } else { total });
        self.cancelled.store(!watcher(&stage, done, total), Relaxed);
        *lock(&self.last_report) = Instant::now();
    }
}

impl Monitor for Watch {
    fn begin(&self, stage: &str, total: u64) {
        *lock(&self.stage) = (stage.into(), total);
        self.done.store(0, Relaxed);
    }

    fn advance(&self, symbols: u64) {
        self.done.fetch_add(symbols, Relaxed);
    }

    fn notice(&self, message: &str) {
        lock(&self.notices).push(message.into());
    }

    fn cancelled(&self) -> bool {
        // Work that was taken to be brief runs on the caller's thread, and reports from here.
        if thread::current().id() == self.caller && lock(&self.last_report).elapsed() > INTERVAL {
            self.report();
        }
        self.cancelled.load(Relaxed)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
