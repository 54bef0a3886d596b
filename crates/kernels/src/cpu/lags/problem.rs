//! What the cost of a scan depends on, and the costs that all methods share.

use fearless_simd::Level;

use super::column::digits_for;
use super::frame::Spared;
use crate::{LagScan, Sequence};

/// To read the input as planes: for each position and binary digit of a cell, and for each tile.
const READ_CYCLES_PER_DIGIT: f64 = 0.03;
const READ_CYCLES_PER_TILE: f64 = 3000.0;
/// To turn a worker's tally into the table.
const TALLY_CYCLES_PER_CELL: f64 = 2.0;
const TALLY_CYCLES_PER_ROW: f64 = 50.0;
const TALLY_CYCLES_PER_COUNT: f64 = 3.0;

/// The bits by which planes may be rounded up.
const PLANE_PADDING: f64 = 2048.0;
/// The planes that are held while a tile is read: for each digit of a cell, and besides.
const PLANES_PER_DIGIT: f64 = 4.0;
const OTHER_PLANES: f64 = 8.0;
const FRAME_BYTES_PER_RECORD: f64 = 64.0;
const TALLY_BYTES_PER_ROW: f64 = 96.0;

/// Sparing a present symbol counts the spaces between records instead, so they must be this rare.
const POSITIONS_PER_SPACE: usize = 8;
/// With gaps and ends of records this far apart, most frames have nothing missing, and no plane 0.
const RARE_BREAK_SPACING: usize = 1 << 18;

/// How a scan is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// The lags of one pass over the positions.
    pub lags: usize,
    /// The positions that a worker takes at a time.
    pub tile: usize,
    /// The tiles whose histories vertical counters keep, so that their batches can fill.
    pub tiles_held: usize,
    pub workers: usize,
}

impl Plan {
    /// A bound on the bits of a plane.
    pub fn plane_bits(&self) -> f64 {
        (self.tile + self.lags) as f64 + PLANE_PADDING
    }
}

/// What is known of a scan before it starts.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub level: Level,
    pub scan: &'a LagScan<'a>,
    /// The lags that fit in the longest record. The counts of the others are zero.
    pub lags: usize,
    pub classes: usize,
    pub spared: Spared<'a>,
    /// About what share of the positions is not spared.
    pub share: f64,
    pub positions: usize,
    pub records: usize,
    /// The planes of the source that most frames have.
    pub planes: usize,
}

impl<'a> Problem<'a> {
    pub fn new(level: Level, scan: &'a LagScan<'a>) -> Self {
        let longest = scan.target.longest_record().len();
        let lags = scan.lags.end.min(longest).saturating_sub(scan.lags.start) as usize;
        let positions = (scan.positions.end - scan.positions.start) as usize;
        let records = scan.target.slice(scan.positions.clone()).records().len();
        let spaces = (records - 1).saturating_mul(lags);
        let (spared, spared_share) = if let Some((coarser, last)) = scan.usable_coarser() {
            let (symbol, share) = commonest(last.series.slice(scan.positions.clone()));
            (Spared::Given(symbol, coarser), share)
        } else if scan.given.is_empty() && spaces < positions / POSITIONS_PER_SPACE {
            let (symbol, share) = commonest(scan.target.slice(scan.positions.clone()));
            (Spared::Present(symbol), share)
        } else {
            (Spared::Nothing, 0.0)
        };
        let breaks = records + scan.source.runs().len();
        let planes =
            scan.source.alphabet() - usize::from(breaks <= 2 + positions / RARE_BREAK_SPACING);
        let classes = scan.contexts() as usize * scan.target.alphabet();
        let share = 1.0 - spared_share;
        Self { level, scan, lags, classes, spared, share, positions, records, planes }
    }

    /// One worker, with up to `most_lags` in a pass and up to `tile(lags)` positions at a time.
    pub fn plan(&self, most_lags: usize, tile: impl Fn(usize) -> usize) -> Plan {
        let lags = self.lags.min(most_lags).max(1);
        let tile = tile(lags).min(self.framed(lags) as usize).max(1);
        Plan { lags, tile, tiles_held: 1, workers: 1 }
    }

    /// The counts of one lag.
    pub fn cells(&self) -> usize {
        self.classes * self.scan.source.alphabet()
    }

    /// The positions, and the spaces that frames leave between records.
    pub fn framed(&self, lags: usize) -> f64 {
        self.positions as f64 + (self.records - 1) as f64 * (lags - 1) as f64
    }

    pub fn frames(&self, plan: &Plan) -> f64 {
        (self.framed(plan.lags) / plan.tile as f64).ceil()
    }

    /// The classes that have to be counted, if all contexts occur.
    pub fn counted_classes(&self) -> f64 {
        let digit = match (self.spared, self.scan.given.last()) {
            (Spared::Given(..), Some(last)) if last.series.is_unbroken() => last.series,
            (Spared::Present(_), _) if self.scan.target.is_unbroken() => self.scan.target,
            _ => return self.classes.min(self.positions) as f64,
        };
        (self.classes - self.classes / digit.alphabet()).min(self.positions) as f64
    }

    /// The rows of a tally that are likely to be used.
    pub fn rows(&self) -> f64 {
        self.counted_classes() * self.planes as f64
    }

    pub fn reading_cycles(&self, positions: f64, tiles: f64) -> f64 {
        READ_CYCLES_PER_DIGIT * digits_for(self.cells()) as f64 * positions
            + READ_CYCLES_PER_TILE * tiles
    }

    pub fn reading_bytes(&self, plan: &Plan) -> f64 {
        plan.plane_bits() / 8.0
            * (PLANES_PER_DIGIT * digits_for(self.cells()) as f64 + OTHER_PLANES)
    }

    /// The whole cost of a pass whose correlators take `own` cycles in all.
    pub fn correlating_cycles(&self, plan: &Plan, own: f64) -> f64 {
        let per_row = TALLY_CYCLES_PER_ROW + TALLY_CYCLES_PER_COUNT * plan.lags as f64;
        let tally = TALLY_CYCLES_PER_CELL * self.cells() as f64 + self.rows() * per_row;
        let reading = self.reading_cycles(self.framed(plan.lags), self.frames(plan));
        reading + own + plan.workers as f64 * tally
    }

    /// The whole memory, if each correlator takes `own` bytes and holds `planes` of the source.
    pub fn correlating_bytes(&self, plan: &Plan, planes: usize, own: f64) -> f64 {
        let frame = plan.plane_bits() / 8.0 * planes as f64
            + FRAME_BYTES_PER_RECORD * self.records.min(plan.tile) as f64;
        let rows = (self.cells() + self.scan.source.alphabet()) as f64;
        let tally = rows * (TALLY_BYTES_PER_ROW + (size_of::<u64>() * plan.lags) as f64);
        plan.workers as f64 * (self.reading_bytes(plan) + frame + own + tally)
    }
}

/// The most frequent symbol in a small sample, and its share of it, erring low.
fn commonest(series: Sequence) -> (usize, f64) {
    let samples = (series.len() / 64).clamp(8, 256).min(series.len());
    let mut counts = [0_u16; 256];
    for sample in 0..samples {
        counts[usize::from(series.symbol(sample * ((series.len() - 1) / samples) + sample % 2))] +=
            1;
    }
    let symbols = counts.into_iter().take(series.alphabet()).enumerate();
    let (symbol, count) = symbols.max_by_key(|&(_, count)| count).expect("alphabets are not empty");
    (symbol, f64::from(count) / (samples + 2) as f64)
}
