//! Recognises two kinds of data that no stationary chain makes, and in which the order and the lags
//! that we would find mean little: symbol frequencies that drift, and ones that go round a cycle.
//!
//! Both checks read a sample of about 32 √n symbols. A fault too faint to show in it is also too
//! faint to fake a lag: its correlations are below the 1/√n that all of the data could show.

mod drift;
mod probe;
mod spectrum;

use lagscan_kernels::Sequence;
use realfft::RealFftPlanner;

use crate::Finding;
use probe::{Scoring, WINDOWS, Windows};
use spectrum::Spectrum;

/// Shorter data is not judged.
const LEAST_SYMBOLS: u64 = 128;
/// The sample has this many times √n symbols.
const SAMPLE_PER_ROOT: u64 = 32;
/// Data this short is read whole. It holds 32 cycles of the default largest lag.
const LEAST_SAMPLE: u64 = 1 << 15;
/// Drift needs only sums, which are cheap, so its sample is this many times as large.
const DRIFT_SAMPLES: u64 = 4;
/// The longest stretch whose spectrum is taken symbol by symbol.
const MAX_STRETCH: u64 = 1 << 17;
/// Each coarser spectrum covers this many times as much, and so starts where the finer one ends.
const COARSENING: u64 = WINDOWS as u64 / 16;

/// The drift and the period of `sequence`, where it has them. `alphabet` names its symbols.
pub fn drift_and_period(sequence: Sequence, alphabet: &[String]) -> Vec<Finding> {
    if sequence.len() < LEAST_SYMBOLS {
        return Vec::new();
    }
    let sample = (SAMPLE_PER_ROOT * sequence.len().isqrt()).max(LEAST_SAMPLE);
    // A cycle keeps its phase only within a record.
    let longest = sequence.records().max_by_key(|record| record.end - record.start);
    let record = sequence.slice(longest.unwrap_or_default());
    let mut planner = RealFftPlanner::new();
    let (mut drift, mut period) = (None, None);
    for scoring in Scoring::all(sequence.alphabet()) {
        let stretch = middle(record, sample.min(MAX_STRETCH));
        let spectrum = Spectrum::new(probe::scores(stretch, &scoring), &mut planner);
        period = period.or_else(|| spectrum.period(&mut planner)).or_else(|| {
            let coarser = |len: &u64| (*len < record.len()).then(|| len.saturating_mul(COARSENING));
            let mut lens = std::iter::successors(coarser(&sample.min(MAX_STRETCH)), coarser);
            lens.find_map(|len| {
                let windows = Windows::new(middle(record, len), sample.min(MAX_STRETCH));
                let spectrum = Spectrum::new(windows.deviations(&scoring).values, &mut planner);
                Some(spectrum.period(&mut planner)?.scaled(windows.stride()))
            })
        });
        drift = drift.or_else(|| {
            let windows = Windows::new(sequence, DRIFT_SAMPLES * sample);
            drift::find(&windows, &scoring, || spectrum.memory(&mut planner), alphabet)
        });
    }
    let period = period.map(|period| Finding::Period { period: period.rounded() });
    period.into_iter().chain(drift).collect()
}

/// At most `len` positions, from the middle.
fn middle(sequence: Sequence, len: u64) -> Sequence {
    let start = sequence.len().saturating_sub(len) / 2;
    sequence.slice(start..start.saturating_add(len))
}

/// How many times more a long mean varies than if the symbols were independent, in a chain with this
/// correlation at its one lag.
fn inflation(correlation: f64) -> f64 {
    (1.0 + correlation) / (1.0 - correlation).max(f64::EPSILON)
}
