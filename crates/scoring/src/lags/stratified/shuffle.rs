//! Paths in which no lag matters but the given ones, and whose strata have the data's own laws.
//!
//! The symbols that follow a context in a stratum go into an urn, and the path is drawn again from
//! the urns without replacement. With no lag given, that shuffles each stratum. With lag 1 it keeps
//! each stratum's pairs, unless the path empties an urn early, which is then refilled.

use lagscan_kernels::{LagScan, Layout, PackedSequence, Run, Sequence, Strata};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Result;
use crate::lags::Candidate;

/// Other symbols, with the same records and gaps.
pub(super) struct Shuffled {
    symbols: PackedSequence,
    runs: Vec<Run>,
    record_breaks: Vec<u64>,
}

impl Shuffled {
    pub fn view(&self) -> Sequence<'_> {
        self.symbols
            .view()
            .with_layout(Layout { runs: &self.runs, record_breaks: &self.record_breaks })
    }
}

#[derive(Clone, Default)]
struct Urn {
    symbols: Vec<u8>,
    /// How many of them, from the first, are yet to be drawn.
    left: usize,
}

impl Urn {
    fn draw(&mut self, random: &mut Xoshiro256PlusPlus) -> Option<u8> {
        self.left = if self.left == 0 { self.symbols.len() } else { self.left }.checked_sub(1)?;
        self.symbols.swap(random.random_range(0..=self.left), self.left);
        Some(self.symbols[self.left])
    }
}

/// The target of `scan`, whose context is of the lags `given`, drawn again.
pub(super) fn shuffled(
    scan: &LagScan,
    given: &[Candidate],
    strata: &Strata,
    seed: u64,
) -> Result<Shuffled> {
    let (target, mut random) = (scan.target, Xoshiro256PlusPlus::seed_from_u64(seed));
    let (mut path, labels) = (target.unpacked(), strata.labels.of(target, 0..target.len()));
    let other = |(given, lagged): (&Candidate, &lagscan_kernels::Lagged)| {
        (given.series > 0).then(|| lagged.series.unpacked())
    };
    let others = Vec::from_iter(given.iter().zip(scan.given).map(other));
    let reach = given.iter().map(|given| given.lag).max().unwrap_or(0);
    let mut has_past = vec![false; path.len()];
    for record in target.records() {
        has_past[record.end.min(record.start + reach) as usize..record.end as usize].fill(true);
    }
    let urn_of = |path: &[Option<u8>], at: usize| {
        path[at].filter(|_| has_past[at])?;
        scan.given.iter().zip(&others).try_fold(usize::from(labels[at]), |code, (given, other)| {
            let symbol = other.as_deref().unwrap_or(path)[at - given.lag as usize]?;
            Some(code * given.series.alphabet() + usize::from(symbol))
        })
    };

    let (mut urns, mut filled) =
        (vec![Urn::default(); scan.contexts() as usize * strata.labels.count()], Vec::new());
    // The urns are filled from the data, also where a lag reaches into a stretch that is drawn already.
    let data = path.clone();
    for stretch in strata.stretches(scan.positions.clone()) {
        let stretch = stretch.start as usize..stretch.end as usize;
        for (urn, symbol) in stretch.clone().filter_map(|at| urn_of(&data, at).zip(data[at])) {
            filled.extend(urns[urn].symbols.is_empty().then_some(urn));
            urns[urn].symbols.push(symbol);
        }
        for at in stretch {
            path[at] = urn_of(&path, at).and_then(|urn| urns[urn].draw(&mut random)).or(path[at]);
        }
        for urn in filled.drain(..) {
            urns[urn].symbols.clear();
            urns[urn].left = 0;
        }
    }
    let symbols = Vec::from_iter(path.into_iter().map(Option::unwrap_or_default));
    Ok(Shuffled {
        symbols: PackedSequence::from_symbols(&symbols, target.alphabet())?,
        runs: target.runs().collect(),
        record_breaks: target.records().skip(1).map(|record| record.start).collect(),
    })
}
