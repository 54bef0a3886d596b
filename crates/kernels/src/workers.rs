//! Shares numbered tasks among threads that each keep a state, such as a table of their own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::Result;

/// Threads that read neighbouring pages of a mapped file wait for each other's page faults. So each takes
/// several tasks at once, as long as so many turns are left for all.
const MOST_AT_ONCE: usize = 32;
const TURNS: usize = 8;

/// How many threads would work on `tasks`. A single task starts no thread pool.
pub(crate) fn threads_for(tasks: usize) -> usize {
    if tasks > 1 { tasks.min(rayon::current_num_threads()) } else { 1 }
}

/// Runs tasks `0..tasks` on at most `max_threads` threads, and returns each thread's state.
pub(crate) fn share<S: Send>(
    tasks: usize,
    max_threads: usize,
    start: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, usize) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    share_and_finish(tasks, max_threads, start, work, |state| state)
}

/// The same, but each thread returns what `finish` makes of its state.
pub(crate) fn share_and_finish<S, T: Send>(
    tasks: usize,
    max_threads: usize,
    start: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, usize) -> Result<()> + Sync,
    finish: impl Fn(S) -> T + Sync,
) -> Result<Vec<T>> {
    let (next, threads) = (AtomicUsize::new(0), threads_for(tasks.min(max_threads)));
    let worker = |_| {
        let mut state = start()?;
        loop {
            let left = tasks.saturating_sub(next.load(Relaxed));
            let taken = (left / threads / TURNS).clamp(1, MOST_AT_ONCE);
            let first = next.fetch_add(taken, Relaxed);
            if first >= tasks {
                return Ok(finish(state));
            }
            let mut own = first..tasks.min(first + taken);
            own.try_for_each(|task| work(&mut state, task))
                .inspect_err(|_| next.store(tasks, Relaxed))?;
        }
    };
    match threads {
        1 => Ok(vec![worker(0)?]),
        threads => (0..threads).into_par_iter().with_max_len(1).map(worker).collect(),
    }
}

/// Runs `work` on each state, each on a thread of its own. A single state starts no thread pool.
pub(crate) fn for_each<S: Send>(
    states: &mut [S],
    work: impl Fn(&mut S) -> Result<()> + Sync,
) -> Result<()> {
    match states {
        [only] => work(only),
        _ => states.par_iter_mut().with_max_len(1).try_for_each(&work),
    }
}
