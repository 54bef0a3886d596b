//! When `auto` thinks a job worth a GPU.
//!
//! The rules judge from the job alone, so that a small one loads no driver. They are cautious: the
//! CPU is assumed to be a fast one, and the GPU gets only the kinds of job at which a card should be
//! well ahead of it.

use crate::blocks::total_blocks;
use crate::{LagScan, Sequence};

/// The CPU time that a job must promise to take before a driver is loaded for it.
pub(super) const WORTH_STARTING_SECONDS: f64 = 1.5;
/// The same, once the device is open.
pub(super) const WORTH_SENDING_SECONDS: f64 = 0.2;

/// Smaller tables are counted on the CPU about as fast as their input could be uploaded.
const LARGE_TABLE_CELLS: f64 = (1 << 22) as f64;
/// What one core counts into a large table in a second.
const BLOCKS_PER_SECOND: f64 = 1.5e9;

/// With fewer lags the upload dominates; with more, the CPU's FFT does less work.
const LAGS: std::ops::RangeInclusive<u64> = 256..=4096;
/// With more counts for each lag, the CPU's cost grows more slowly than the GPU's.
const MAX_CELLS_PER_LAG: u64 = 32;
/// The pairs of a position and a lag that one core counts in a second, for a few masks.
const PAIRS_PER_SECOND: f64 = 1.3e12;

/// The seconds that the CPU would need at least for these blocks, or 0 if it should keep them.
pub(super) fn counting_seconds(parts: &[Sequence], k: usize) -> f64 {
    let cells = (parts[0].alphabet() as f64).powi(k as i32);
    if cells < LARGE_TABLE_CELLS {
        return 0.0;
    }
    let blocks = total_blocks(parts, k) as f64;
    if cells > blocks { 0.0 } else { blocks / BLOCKS_PER_SECOND / threads() }
}

/// The same for a lag scan.
pub(super) fn scanning_seconds(scan: &LagScan) -> f64 {
    let lags = scan.lag_count();
    if !LAGS.contains(&lags) || scan.cells_per_lag() > MAX_CELLS_PER_LAG {
        return 0.0;
    }
    (scan.positions.end - scan.positions.start) as f64 * lags as f64 / PAIRS_PER_SECOND / threads()
}

fn threads() -> f64 {
    rayon::current_num_threads() as f64
}
