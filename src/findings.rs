//! What breaks the assumption of a stationary Markov chain, for every analysis that rests on it.

use lagscan_kernels::RepeatSearch;
use lagscan_scoring::drift_and_period;

use crate::repeats::find_repeat;
use crate::{Engine, Finding, Result, Sample};

/// From this many symbols on, the count has woken the threads anyway.
const THREADED_SYMBOLS: u64 = 1 << 22;

/// What [`findings`] gives.
pub(crate) type Found = Result<(Vec<Finding>, usize)>;

/// The findings, and how many of them, from the first, a chain of this `order` does not explain.
/// They cost little beside a count.
pub(crate) fn findings(
    sample: &Sample,
    order: usize,
    search: RepeatSearch,
    engine: &Engine,
) -> Found {
    let sequence = sample.sequence();
    let drift = || drift_and_period(sequence, &sample.summary().alphabet);
    let repeat = || find_repeat(sequence, order, search, engine);
    let (mut findings, repeat) = match sequence.len() {
        ..THREADED_SYMBOLS => (drift(), repeat()),
        _ => engine.install(|| rayon::join(drift, repeat)),
    };
    let mut unexplained = findings.len();
    if let Some(repeat) = repeat? {
        unexplained += usize::from(!repeat.explained);
        findings.push(repeat.finding);
    }
    Ok((findings, unexplained))
}
