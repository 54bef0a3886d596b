//! Changes in a stream whose past is not kept.

use lagscan_kernels::PairCells;

use super::tables::{add, freedom, nats};
use crate::tail::ln_chi_square_tail;

/// The wandering of a stream follows about this many windows, and none raises it past this many
/// times what it was.
const REMEMBERED: f64 = 32.0;
const SURGE: f64 = 4.0;
/// By chance that measure is up to this many times too large.
const NOISE: f64 = 1.3;

/// Sets each window of a stream against those since the last change.
pub struct Watcher {
    cells: PairCells,
    level: f64,
    /// The pairs since the last change.
    segment: Vec<u64>,
    windows: f64,
    /// How many times more windows differ than those of a chain of order 1.
    wandering: f64,
}

impl Watcher {
    /// For a chance `level` of ever reporting a change in a steady chain of order 1.
    pub fn new(cells: PairCells, level: f64) -> Self {
        Self { cells, level, segment: vec![0; cells.count()], windows: 0.0, wandering: 1.0 }
    }

    /// Whether the next window, which has these `pairs`, starts a new segment.
    pub fn is_change(&mut self, pairs: &[u64]) -> bool {
        let (row, apart) = (self.cells.row(), nats(&self.segment, self.cells.row()));
        add(&mut self.segment, pairs);
        self.windows += 1.0;
        let gain = 2.0 * (nats(&self.segment, row) - apart - nats(pairs, row));
        let degrees = freedom(&self.segment, row).max(1.0);
        // These levels of all windows add up to the level.
        let ln_level = libm::log(self.level / (self.windows * (self.windows + 1.0)));
        let is_change =
            ln_chi_square_tail(gain / (self.wandering / NOISE).max(1.0), degrees) < ln_level;
        if self.windows > 1.0 {
            let measured = (gain / degrees).min(SURGE * self.wandering.max(1.0));
            self.wandering += (measured - self.wandering) / self.windows.min(REMEMBERED);
        }
        if is_change {
            self.segment = pairs.to_vec();
        }
        is_change
    }
}
