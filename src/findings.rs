//! What breaks the assumption of a stationary Markov chain, for every analysis that rests on it.

use lagscan_kernels::RepeatSearch;
use lagscan_scoring::drift_and_period;

use crate::repeats::find_repeat;
use crate::{Engine, Finding, Result, Sample};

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
    let mut findings = drift_and_period(sample.sequence(), &sample.summary().alphabet);
    let mut unexplained = findings.len();
    if let Some(repeat) = find_repeat(sample.sequence(), order, search, engine)? {
        unexplained += usize::from(!repeat.explained);
        findings.push(repeat.finding);
    }
    Ok((findings, unexplained))
}
