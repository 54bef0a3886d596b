//! Strata: groups of positions that do not depend on the symbols before them, and lag scans
//! that count each apart.
//!
//! A stratum is a *stretch* of positions and a *label* within it. Each stretch is scanned on its own,
//! and the labels are a series of their own that gives the context one more digit:
//!
//! ```text
//! symbols    0 1 1 0 1 0 0 1 1 1
//! stretch    0 0 0 0 0 0 1 1 1 1    cut at position 6
//! label      0 1 2 0 1 2 0 1 2 0    a cycle of 3
//! ```

mod labels;
mod plain;

use std::ops::Range;

pub use self::labels::Labels;
use self::labels::record_at;
use crate::{Engine, Error, LagScan, Lagged, PackedSequence, Result, Sequence, XorScan};

/// The positions whose labels are held at a time.
const PIECE: u64 = 1 << 24;
/// Up to this many positions times lags, a plain loop is done before a back end has made its plan.
const PLAIN_WORK: u64 = 1 << 13;

/// Which positions are counted together.
#[derive(Clone, Debug, Default)]
pub struct Strata<'a> {
    /// The first position of each stretch but the first, ascending.
    pub cuts: Vec<u64>,
    /// What tells the positions of a stretch apart.
    pub labels: Labels<'a>,
}

/// Which pairs of a label and a context the counts of a stretch must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// All, in order.
    All,
    /// Those that occur more than once, in any order. A short record has few of them.
    Repeated,
}

impl<'a> From<Labels<'a>> for Strata<'a> {
    fn from(labels: Labels<'a>) -> Self {
        Self { cuts: Vec::new(), labels }
    }
}

impl Strata<'_> {
    /// The stretches that have some of `positions`, cut to them.
    pub fn stretches(&self, positions: Range<u64>) -> impl ExactSizeIterator<Item = Range<u64>> {
        let cuts = &self.cuts[self.cuts.partition_point(|&cut| cut <= positions.start)..];
        let cuts = &cuts[..cuts.partition_point(|&cut| cut < positions.end)];
        (0..cuts.len() + 1).map(move |index| {
            let start = index.checked_sub(1).map_or(positions.start, |before| cuts[before]);
            start..cuts.get(index).copied().unwrap_or(positions.end)
        })
    }
}

impl Engine {
    /// Visits the counts of `scan` in each of the [stretches](Strata::stretches) of its positions,
    /// indexed by `[lag][label][context][lagged symbol][present symbol]`. With [`Listing::Repeated`], a
    /// stretch may leave contexts out.
    pub fn scan_strata(
        &self,
        scan: &LagScan,
        strata: &Strata,
        listing: Listing,
        mut visit: impl FnMut(&[u64]),
    ) -> Result<()> {
        scan.check()?;
        let cells = scan.cells_per_lag().saturating_mul(strata.labels.count() as u64);
        self.reserve("the table of these strata", cells.saturating_mul(16 * scan.lag_count()))?;
        let lead = scan.given.iter().map(|given| given.lag).fold(scan.lags.end - 1, u64::max);
        let (mut pieces, mut counts) =
            (Pieces::new(scan.target, scan.given, &strata.labels, lead)?, Vec::new());
        for positions in strata.stretches(scan.positions.clone()) {
            let (len, last) = (positions.end - positions.start, positions.end.max(1) - 1);
            let is_short = len * scan.lag_count() <= PLAIN_WORK || len <= cells;
            if is_short && record_at(scan.target, last).1 == positions.start {
                plain::count(scan, &strata.labels, listing, positions, &mut counts);
                self.advance(len)?;
            } else {
                counts = pieces.sum(positions, |seen, given, positions| {
                    let (target, source) =
                        (scan.target.slice(seen.clone()), scan.source.slice(seen));
                    let lags = scan.lags.clone();
                    Ok(self
                        .scan_lags(&LagScan {
                            target,
                            given,
                            source,
                            lags,
                            positions,
                            coarser: None,
                        })?
                        .counts)
                })?;
                counts.resize((cells * scan.lag_count()) as usize, 0);
            }
            visit(&counts);
        }
        Ok(())
    }

    /// Visits each stretch's counts of what follows `lags`, indexed by `[label][context][symbol]`.
    /// There must be a lag, and the first is the lowest digit of a context.
    pub fn count_strata(
        &self,
        sequence: Sequence,
        strata: &Strata,
        lags: &[u64],
        visit: impl FnMut(&[u64]),
    ) -> Result<()> {
        let (&lag, given) = lags.split_first().expect("there is a lag");
        let given =
            &Vec::from_iter(given.iter().rev().map(|&lag| Lagged { series: sequence, lag }));
        let (lags, positions) = (lag..lag + 1, 0..sequence.len());
        let scan =
            LagScan { target: sequence, given, source: sequence, lags, positions, coarser: None };
        self.scan_strata(&scan, strata, Listing::All, visit)
    }

    /// As [`Engine::count_xor`], with the stretch and the label as the highest digits of the context.
    pub fn count_xor_in_strata(&self, scan: &XorScan, strata: &Strata) -> Result<Vec<u64>> {
        let lead = scan
            .given
            .iter()
            .map(|given| &given.lag)
            .chain(scan.lags)
            .fold(1, |lead, &lag| lag.max(lead));
        let mut pieces = Pieces::new(scan.target, scan.given, &strata.labels, lead)?;
        let mut halves = [Vec::new(), Vec::new()];
        for positions in
            strata.stretches(scan.positions.start..scan.positions.end.min(scan.target.len()))
        {
            let counts = pieces.sum(positions, |seen, given, positions| {
                let (phases, target) =
                    (scan.phases.counted_from(seen.start), scan.target.slice(seen));
                self.count_xor(&XorScan { target, given, lags: scan.lags, phases, positions })
            })?;
            halves
                .iter_mut()
                .zip(counts.chunks((counts.len() / 2).max(1)))
                .for_each(|(all, half)| all.extend(half));
        }
        Ok(halves.concat())
    }
}

/// Cuts positions into pieces whose labels can be held, and adds those to the context.
struct Pieces<'a> {
    target: Sequence<'a>,
    given: &'a [Lagged<'a>],
    labels: &'a Labels<'a>,
    /// How far a count looks back.
    lead: u64,
    /// The last piece's labels, with their phase and length. In a cycle the next may have the same.
    digits: Vec<PackedSequence>,
    labelled: Option<(u64, u64)>,
}

impl<'a> Pieces<'a> {
    fn new(
        target: Sequence<'a>,
        given: &'a [Lagged<'a>],
        labels: &'a Labels<'a>,
        lead: u64,
    ) -> Result<Self> {
        if matches!(labels, Labels::Column(series) if series.len() < target.len()) {
            return Err(Error::InvalidArgument("the series of a scan must be equally long".into()));
        }
        Ok(Self { target, given, labels, lead, digits: Vec::new(), labelled: None })
    }

    /// Sums what `count` makes of each piece of `positions`. It is given the positions that it sees,
    /// the context on those, and which of them to count.
    fn sum(
        &mut self,
        positions: Range<u64>,
        count: impl Fn(Range<u64>, &[Lagged], Range<u64>) -> Result<Vec<u64>>,
    ) -> Result<Vec<u64>> {
        let period = self.labels.period().filter(|_| self.target.records().len() == 1);
        let step = if self.labels.count() == 1 {
            u64::MAX
        } else {
            PIECE.next_multiple_of(period.unwrap_or(1))
        };
        let mut sums = Vec::new();
        for start in positions.clone().step_by(step as usize) {
            let seen =
                start.saturating_sub(self.lead)..positions.end.min(start.saturating_add(step));
            let (len, phase) =
                (seen.end - seen.start, period.map_or(seen.start, |period| seen.start % period));
            if self.labelled.is_none_or(|(held, held_len)| held != phase || held_len < len) {
                self.digits = self.labels.digits(self.target, seen.clone())?;
                self.labelled = Some((phase, len));
            }
            let marks = self
                .digits
                .iter()
                .map(|digits| Lagged { series: digits.view().slice(0..len), lag: 1 });
            let given =
                self.given.iter().map(|g| Lagged { series: g.series.slice(seen.clone()), ..*g });
            let counts =
                count(seen.clone(), &Vec::from_iter(marks.chain(given)), start - seen.start..len)?;
            match sums.is_empty() {
                true => sums = counts,
                false => sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count),
            }
        }
        Ok(sums)
    }
}
