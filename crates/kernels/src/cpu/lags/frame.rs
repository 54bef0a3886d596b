//! Reduces a stretch of a scan to plain correlations of bit planes.
//!
//! Each position has a *class*, its context and present symbol. The source becomes a plane for
//! each symbol, laid out so that bits `p..p + lags` are the *window* of position `p`: its lags from
//! the largest down. Records are drawn a window apart, so nothing later knows of them or of gaps.
//!
//! Two kinds of count follow by subtraction, and in both the freed slot counts what is absent,
//! which is usually nothing at all: symbol 0 of the source, and the [`Spared`] classes.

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
    /// The source. It is absent where its symbol is 0, and 0 where its symbol is absent.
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
    let mut pieces: Vec<Piece> = Vec::new();
    for record in scan.target.slice(origin..positions.end).records() {
        let record_start = origin + record.start;
        let present = positions.start.max(record_start + scan.lags.start)..origin + record.end;
        if present.is_empty() {
            continue;
        }
        let at = pieces.last().map_or(0, |last| last.end() + space);
        let mut piece = Piece { present, record_start, at };
        if piece.end() > longest {
            visit(&Frame::new(level, scan, spared, &pieces))?;
            pieces.clear();
            piece.at = 0;
        }
        pieces.push(piece);
    }
    if pieces.is_empty() { Ok(()) } else { visit(&Frame::new(level, scan, spared, &pieces)) }
}

/// The part of a frame that one record fills.
struct Piece {
    present: Range<u64>,
    record_start: u64,
    /// Where it starts in the frame.
    at: usize,
}

impl Piece {
    fn end(&self) -> usize {
        self.at + (self.present.end - self.present.start) as usize
    }
}

impl Frame {
    fn new(level: Level, scan: &LagScan, spared: Spared, pieces: &[Piece]) -> Self {
        let (first, last) = (&pieces[0], &pieces[pieces.len() - 1]);
        let (span, len) = (first.present.start..last.present.end, last.end());
        let index = |position: u64| (position - span.start) as usize;
        let spread = |column: Column| {
            if pieces.len() == 1 {
                return column;
            }
            let moves = pieces.iter().map(|Piece { present, at, .. }| Move {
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
        let windows = len + space as usize;
        if pieces.len() > 1 || first.record_start + reach > span.start {
            let moves = pieces.iter().map(|Piece { present, record_start, at }| {
                let too_old = (record_start + reach).saturating_sub(present.start);
                let from = index(present.start + too_old)..index(present.end + space);
                Move { from, to: at + too_old as usize }
            });
            past = past.rearranged(windows, &moves.collect::<Vec<_>>());
        }
        past.swap_with_absent(0, windows);
        Self { len, classes, past }
    }

    /// The planes of the source that are not all clear, by symbol.
    pub fn planes(&self) -> Vec<(usize, Plane)> {
        let mut planes = Vec::new();
        self.past.for_each_value(&mut |symbol, plane| planes.push((symbol, plane)));
        planes
    }
}
