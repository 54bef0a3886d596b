//! Tells the repeats that matter from those that chance or the model explains.

use lagscan_kernels::{Repeat, RepeatSearch, Sequence};
use lagscan_scoring::order::neg_log_likelihood;

use crate::{Engine, Finding, Result};

/// How much of a repeat is weighed.
const WEIGHED: u64 = 1 << 20;

/// Chance may give a finding once in e^this samples.
const MARGIN_NATS: f64 = 14.0;

/// A repeat worth reporting.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Repetition {
    pub finding: Finding,
    /// Whether a chain of the chosen order could well have made it.
    pub explained: bool,
}

/// What [`find_repeat`] gives.
pub(crate) type Found = Result<Option<Repetition>>;

/// The longest repeat that no chain of this order would make by chance, or else one that makes up
/// much of the sequence.
///
/// No chain copies a stretch with a higher probability than the one fitted to that very stretch, and
/// there are under n² pairs of places where it could happen.
pub(crate) fn find_repeat(
    sequence: Sequence,
    order: usize,
    search: RepeatSearch,
    engine: &Engine,
) -> Found {
    let threshold = 2.0 * (sequence.len() as f64).ln() + MARGIN_NATS;
    let mut repeats = engine.find_repeats(sequence, search)?;
    repeats.sort_by_key(|repeat| (std::cmp::Reverse(repeat.length), repeat.distance));
    let mut fallback = None;
    for Repeat { start, distance, length } in repeats {
        let counts =
            engine.count_orders(sequence.slice(start..start + length.min(WEIGHED)), order)?;
        let is_surprising = |order: usize| neg_log_likelihood(&counts[order]) > threshold;
        let finding = Finding::Repeats { distance, length };
        if is_surprising(order) {
            return Ok(Some(Repetition { finding, explained: false }));
        }
        if is_surprising(0) && length >= Repeat::LONGEST.min(sequence.len() / 2) {
            fallback.get_or_insert(Repetition { finding, explained: true });
        }
    }
    Ok(fallback)
}
