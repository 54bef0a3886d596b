//! The exact counts of one xor. It is computed as a series of its own, piece by piece, whose lag 1 a
//! back end then scans like any other: so contexts, gaps and records mean what they do there.

use std::ops::Range;

use crate::{BitOrder, Engine, Error, LagScan, Lagged, Layout, Result, Run, Sequence};

/// The positions of a piece.
const PIECE: u64 = 1 << 25;

/// Some of the phases of a cycle of at most 64 positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Phases {
    /// The length of the cycle.
    pub cycle: u64,
    /// Bit `i` is set if the positions with `position % cycle == i` are among them.
    pub mask: u64,
}

impl Phases {
    /// Every position.
    pub const ALL: Self = Self { cycle: 1, mask: 1 };

    /// Those phases of `cycle` that are `chosen`.
    pub fn of(cycle: u64, chosen: impl Fn(u64) -> bool) -> Self {
        Self { cycle, mask: (0..cycle).map(|phase| u64::from(chosen(phase)) << phase).sum() }
    }

    /// Whether `position` is at one of the phases.
    pub fn contains(self, position: u64) -> bool {
        self.mask >> (position % self.cycle) & 1 == 1
    }

    /// The phases, ascending.
    pub fn iter(self) -> impl Iterator<Item = u64> {
        (0..self.cycle).filter(move |&phase| self.contains(phase))
    }

    /// Whether no phase is left out.
    pub fn is_all(self) -> bool {
        u64::from(self.mask.count_ones()) == self.cycle
    }

    /// The same positions, when they are counted from `first`.
    pub fn counted_from(self, first: u64) -> Self {
        Self::of(self.cycle, |phase| self.contains(first + phase))
    }

    /// A bit for each of `len` positions, which says whether it is at one of the phases.
    fn as_bits(self, len: u64) -> Vec<u8> {
        let byte =
            |at: u64| (0..8).fold(0, |byte, bit| byte << 1 | u8::from(self.contains(8 * at + bit)));
        Vec::from_iter((0..self.cycle).map(byte)).repeat(len.div_ceil(8 * self.cycle) as usize)
    }
}

/// The joint counts of a context, the xor of the bits at some lags, and the present bit.
///
/// A position counts if all of these are there, in one record.
#[derive(Clone, Debug)]
pub struct XorScan<'a> {
    /// The bits.
    pub target: Sequence<'a>,
    /// What forms the context, as in a [`LagScan`].
    pub given: &'a [Lagged<'a>],
    /// The lags of the xor, from 1 up.
    pub lags: &'a [u64],
    /// The positions that are counted apart from the others.
    pub phases: Phases,
    /// The present positions to count.
    pub positions: Range<u64>,
}

impl Engine {
    /// The counts that `scan` asks for, indexed by `[at the phases][context][xor][present bit]`.
    pub fn count_xor(&self, scan: &XorScan) -> Result<Vec<u64>> {
        let XorScan { target, given, lags, phases, .. } = *scan;
        let is_cycle = (1..=64).contains(&phases.cycle);
        if target.alphabet() != 2 || lags.is_empty() || lags.contains(&0) || !is_cycle {
            let cause = "a xor takes two symbols, lags from 1 up, and a cycle of 1 to 64";
            return Err(Error::InvalidArgument(cause.into()));
        }
        let contexts =
            given.iter().fold(1, |n: u64, g| n.saturating_mul(g.series.alphabet() as u64));
        self.reserve("the table of these lags", contexts.saturating_mul(2 * 8 * 8))?;
        let mut counts = vec![0; 8 * contexts as usize];
        let first = lags.iter().copied().fold(scan.positions.start, u64::max);
        let end = scan.positions.end.min(target.len());
        for start in (first..end).step_by(PIECE as usize) {
            let more = self.count_piece(scan, start..end.min(start + PIECE))?;
            // With no phase left out, a piece has only the second half of the counts.
            counts.iter_mut().rev().zip(more.iter().rev()).for_each(|(count, more)| *count += more);
        }
        Ok(counts)
    }

    fn count_piece(&self, scan: &XorScan, positions: Range<u64>) -> Result<Vec<u64>> {
        let XorScan { target, lags, phases, .. } = *scan;
        let lead = scan.given.iter().map(|given| given.lag).fold(1, u64::max).min(positions.start);
        let seen = positions.start - lead..positions.end;
        let len = seen.end - seen.start;

        // Each xor stands one before its position, and the first at the start of a byte.
        let first = (lead - 1).next_multiple_of(8);
        let mut xors = vec![0; first as usize / 8];
        xors.extend(self.xor_bits(target, lags, positions.clone()).into_iter().chain([0]));
        let largest = lags.iter().copied().fold(0, u64::max);
        let covered = target.slice(positions.start - largest..positions.end).covered(lags);
        let moved = |at: u64| at - largest + first;
        let runs = covered.iter().map(|run| Run { start: moved(run.start), end: moved(run.end) });
        let (runs, skipped) = (Vec::from_iter(runs), first - (lead - 1));
        let xors = Sequence::bits(&xors, BitOrder::Msb)
            .with_layout(Layout { runs: &runs, record_breaks: &[] })
            .slice(skipped..skipped + len);

        let marks = (!phases.is_all()).then(|| phases.counted_from(seen.start + 1).as_bits(len));
        let marks = marks.as_ref().map(|marks| Sequence::bits(marks, BitOrder::Msb).slice(0..len));
        let mut given = Vec::from_iter(marks.map(|series| Lagged { series, lag: 1 }));
        given.extend(
            scan.given.iter().map(|g| Lagged { series: g.series.slice(seen.clone()), ..*g }),
        );
        let counts = self.scan_lags(&LagScan {
            target: target.slice(seen),
            given: &given,
            source: xors,
            lags: 1..2,
            positions: lead..len,
            coarser: None,
        })?;
        Ok(counts.counts)
    }
}
