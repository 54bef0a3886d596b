//! Threads that work after a `fork`.
//!
//! A child inherits rayon's global pool without its threads, and would wait for them for ever. So only
//! the process that made the first call uses that pool, and each of its descendants starts its own.

use std::process;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Result, kernels};

/// Runs `work` so that its parallel iterators have threads of this process.
pub(super) fn in_live_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
    let process = process::id();
    if *FIRST_PROCESS.get_or_init(|| process) == process {
        return Ok(work());
    }
    Ok(pool_of(process)?.install(work))
}

/// An ancestor's pool is leaked, since dropping it would signal threads that are gone.
fn pool_of(process: u32) -> kernels::Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut latest = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match *latest {
        Some((owner, pool)) if owner == process => Ok(pool),
        _ => {
            let pool = Box::leak(Box::new(ThreadPoolBuilder::new().build()?));
            Ok(latest.insert((process, pool)).1)
        }
    }
}
