//! Lag scans on the CPU.

use fearless_simd::Level;

use crate::job::Job;
use crate::{LagCounts, LagScan, Result};

pub(super) fn scan(_level: Level, job: Job, scan: &LagScan) -> Result<LagCounts> {
    job.advance(0)?;
    Ok(crate::reference::scan_lags(scan))
}
