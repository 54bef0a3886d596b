//! Recognises two kinds of data that no stationary chain makes, and in which the order and the lags
//! that we would find mean little: symbol frequencies that drift, and ones that go round a cycle.
//!
//! Both checks read only a sample, whose size grows as √n.

mod drift;
mod periodogram;
mod probe;

use lagscan_kernels::Sequence;

use crate::Finding;
use periodogram::{Period, Periodogram};
use probe::{Coding, EXCERPTS, Excerpts};

/// Shorter data is not judged.
const LEAST_SYMBOLS: u64 = 128;
/// Data this short is read whole. It holds 32 cycles of the default largest lag.
const LEAST_SAMPLE: u64 = 1 << 15;
/// The sample for drift has this many times √n symbols. A drift too faint to show in it is also too
/// faint to fake a lag: its correlations are below the 1/√n that all of the data could show.
const DRIFT_PER_ROOT: u64 = 128;
/// A periodogram is dearer, so its sample has only this many times √n symbols.
const PERIODOGRAM_PER_ROOT: u64 = 2;
/// Each coarser periodogram covers this many times as much, and so starts where the finer one ends.
const COARSENING: u64 = EXCERPTS as u64 / 16;

/// The drift and the period of `sequence`, where it has them. `alphabet` names its symbols.
pub fn drift_and_period(sequence: Sequence, alphabet: &[String]) -> Vec<Finding> {
    if sequence.len() < LEAST_SYMBOLS {
        return Vec::new();
    }
    let root = sequence.len().isqrt();
    let sample = (PERIODOGRAM_PER_ROOT * root).max(LEAST_SAMPLE);
    let excerpts = Excerpts::new(sequence, (DRIFT_PER_ROOT * root).max(4 * LEAST_SAMPLE));
    // A cycle keeps its phase only within a record.
    let record = sequence.longest_record();
    let (mut drift, mut period) = (None, None);
    for coding in Coding::all(sequence.alphabet()) {
        let periodogram = Periodogram::new(probe::scores(middle(record, sample), coding));
        period =
            period.or_else(|| periodogram.period()).or_else(|| long_period(record, sample, coding));
        let memory = || periodogram.memory();
        drift = drift.or_else(|| drift::find(&excerpts, coding, memory, alphabet));
    }
    let period = period.map(|period| Finding::Period { period: period.rounded() });
    period.into_iter().chain(drift).collect()
}

/// A period too long for a stretch of `sample` symbols, from the means of excerpts that lie ever
/// further apart.
fn long_period(record: Sequence, sample: u64, coding: Coding) -> Option<Period> {
    let coarser = |len: &u64| (*len < record.len()).then(|| len.saturating_mul(COARSENING));
    std::iter::successors(coarser(&sample), coarser).find_map(|len| {
        let excerpts = Excerpts::new(middle(record, len), sample);
        let periodogram = Periodogram::new(excerpts.deviations(coding).values);
        Some(periodogram.period()?.scaled(excerpts.stride()))
    })
}

/// At most `len` positions, from the middle.
fn middle(sequence: Sequence, len: u64) -> Sequence {
    let start = sequence.len().saturating_sub(len) / 2;
    sequence.slice(start..start.saturating_add(len))
}
