//! Periods that the symbols' frequencies may have, from periodograms of a sample that grows as √n.

mod period;
mod periodogram;
mod probe;

use lagscan_kernels::Sequence;

pub(crate) use self::period::Period;
use self::periodogram::Periodogram;
use self::probe::{Coding, EXCERPTS, Excerpts};

/// Data this short is read whole. It holds 32 cycles of the default largest lag.
const LEAST_SAMPLE: u64 = 1 << 15;
/// The sample has this many times √n symbols. A cycle too faint to show in it is also about too faint
/// to fake a lag: its correlations are near the 1/√n that all of the data could show.
const SAMPLE_PER_ROOT: u64 = 2;
/// Each coarser periodogram covers this many times as much, and so starts where the finer one ends.
const COARSENING: u64 = EXCERPTS as u64 / 16;
/// Periods that differ by less than this share are taken to be one.
const SAME_LENGTH: f64 = 0.05;

/// Up to two periods of the longest record, the only stretch in which a cycle keeps its phase. Those that
/// are sure come first.
pub(crate) fn find(sequence: Sequence) -> Vec<Period> {
    let record = sequence.longest_record();
    let sample = (SAMPLE_PER_ROOT * sequence.len().isqrt()).max(LEAST_SAMPLE);
    let of_coding = |coding| {
        let short = || Periodogram::new(probe::scores(middle(record, sample), coding)).periods();
        let long = || Vec::from_iter(long_periods(record, sample, coding));
        let (short, long) =
            if record.len() > sample { rayon::join(short, long) } else { (short(), Vec::new()) };
        short.into_iter().chain(long).map(move |period| (period, coding))
    };
    let mut found = Vec::from_iter(Coding::all(sequence.alphabet()).flat_map(of_coding));
    found.sort_by_key(|own| !own.0.is_sure);
    let Some(&first) = found.first() else { return Vec::new() };
    let second =
        found.into_iter().find(|own| (own.0.length / first.0.length - 1.0).abs() > SAME_LENGTH);
    let both = [first].into_iter().chain(second);
    both.map(|(period, coding)| period.refined(record, sample, coding)).collect()
}

/// The periods too long for a stretch of `sample` symbols, from the means of excerpts that lie ever
/// further apart.
fn long_periods(record: Sequence, sample: u64, coding: Coding) -> impl Iterator<Item = Period> {
    let coarser = move |len: &u64| (*len < record.len()).then(|| len.saturating_mul(COARSENING));
    std::iter::successors(coarser(&sample), coarser).flat_map(move |len| {
        let excerpts = Excerpts::new(middle(record, len), sample);
        let periodogram = Periodogram::new(excerpts.deviations(coding));
        periodogram.periods().into_iter().map(move |period| period.scaled(excerpts.stride()))
    })
}

/// At most `len` positions, from the middle.
fn middle(sequence: Sequence, len: u64) -> Sequence {
    let start = sequence.len().saturating_sub(len) / 2;
    sequence.slice(start..start.saturating_add(len))
}
