//! Reduces a stretch of a scan to plain correlations of bit planes.
//!
//! Each position has a *class*, its context and present symbol. The source becomes a plane for each
//! symbol, laid out so that bits `p..p + lags` are the *history* of position `p`: its lags from the
//! largest down. Records are drawn a history apart, so nothing later knows of them or of gaps.
//!
//! ```text
//! a record           b a b b    scanned at lags 1 and 2, with no context
//! classes            a b b      the first position has no past, and is left out
//! plane of b       0 1 0 1      the three histories are 0 1, 1 0 and 0 1
//! plane 0          1 0 0 0      set where the source is missing
//! ```
//!
//! Symbol 0 of the source, `a` here, needs no plane: its count is what the others leave of the class.
//! So plane 0 marks what is missing instead, and is usually empty. [`Spared`] classes work alike.

use std::ops::Range;

use fearless_simd::Level;

use super::plane::{Move, Plane};
use super::{column::Column, read};
use crate::{LagCounts, LagScan, Result};

/// The classes whose positions are not counted, because their sum with the others is known.
#[derive(Clone, Copy)]
pub(super) enum Spared<'a> {
    Nothing,
    /// Those with this last symbol of the context. The scan without it has the sums.
    Given(usize, &'a LagCounts),
    /// This present symbol, with no context. The sums are sliding sums of the source.
    Present(usize),
}

pub(super) struct Frame {
    /// The number of positions, the spaces between records included.
    pub len: usize,
    /// Absent where a position is not to be counted.
    pub classes: Column,
    /// Which of the source's planes each bit is set in; absent at symbol 0, which has none.
    pub past: Column,
}

/// Visits the frames of `positions`, none longer than `longest`.
pub(super) fn for_each_frame(
    level: Level,
    scan: &LagScan,
    spared: Spared,
    positions: Range<u64>,
    longest: usize,
    mut visit: impl FnMut(&Frame) -> Result<()>,
) -> Result<()> {
    let reach = scan.lags.end - 1;
    let space = (reach - scan.lags.start) as usize;
    let origin = positions.start.saturating_sub(reach);
    let mut parts: Vec<RecordPart> = Vec::new();
    for record in scan.target.slice(origin..positions.end).records() {
        let record_start = origin + record.start;
        let present = positions.start.max(record_start + scan.lags.start)..origin + record.end;
        if present.is_empty() {
            continue;
        }
        let at = parts.last().map_or(0, |last| last.end() + space);
        let mut part = RecordPart { present, record_start, at };
        if part.end() > longest {
            visit(&Frame::new(level, scan, spared, &parts))?;
            parts.clear();
            part.at = 0;
        }
        parts.push(part);
    }
    if parts.is_empty() { Ok(()) } else { visit(&Frame::new(level, scan, spared, &parts)) }
}

/// The part of a frame that one record fills.
struct RecordPart {
    present: Range<u64>,
    record_start: u64,
    /// Where it starts in the frame.
    at: usize,
}

impl RecordPart {
    fn end(&self) -> usize {
        self.at + (self.present.end - self.present.start) as usize
    }
}

impl Frame {
    fn new(level: Level, scan: &LagScan, spared: Spared, parts: &[RecordPart]) -> Self {
        let (first, last) = (&parts[0], &parts[parts.len() - 1]);
        let (span, len) = (first.present.start..last.present.end, last.end());
        let index = |position: u64| (position - span.start) as usize;
        let spread = |column: Column| {
            if parts.len() == 1 {
                return column;
            }
            let moves = parts.iter().map(|RecordPart { present, at, .. }| Move {
                from: index(present.start)..index(present.end),
                to: *at,
            });
            column.rearranged(len, &moves.collect::<Vec<_>>())
        };

        let context = |given| read::context(level, scan.target, given, &span);
        let present = read::shifted(level, scan.target, 0, &span);
        let classes = match (spared, scan.given) {
            (Spared::Given(symbol, _), [earlier @ .., last]) => {
                let mut last = read::lagged(level, scan.target, *last, &span);
                last.swap_with_absent(symbol, index(span.end));
                spread(context(earlier).append(last).append(present))
            }
            (Spared::Present(symbol), _) => {
                let mut present = spread(present);
                present.swap_with_absent(symbol, len);
                present
            }
            _ => spread(context(scan.given).append(present)),
        };

        let reach = scan.lags.end - 1;
        let space = reach - scan.lags.start;
        let mut past = read::shifted(level, scan.source, reach, &(span.start..span.end + space));
        let histories = len + space as usize;
        if parts.len() > 1 || first.record_start + reach > span.start {
            let moves = parts.iter().map(|RecordPart { present, record_start, at }| {
                let too_old = (record_start + reach).saturating_sub(present.start);
                let from = index(present.start + too_old)..index(present.end + space);
                Move { from, to: at + too_old as usize }
            });
            past = past.rearranged(histories, &moves.collect::<Vec<_>>());
        }
        past.swap_with_absent(0, histories);
        Self { len, classes, past }
    }

    /// The planes of the source that are not all clear, by symbol.
    pub fn planes(&self) -> Vec<(usize, Plane)> {
        let mut planes = Vec::new();
        self.past.for_each_value(&mut |symbol, plane| planes.push((symbol, plane)));
        planes
    }
}
