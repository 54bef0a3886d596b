//! The `scalar` and `simd` back ends: one set of kernels, compiled for each vector level.

mod blocks;
mod lags;
mod vector;

use fearless_simd::Level;

pub(crate) use self::lags::add_sixteen;
pub(crate) use self::vector::{CacheLine, load_bytes, prefetch_all};
use crate::blocks::{Edges, Fold};
use crate::job::Job;
use crate::kernels::{Kernels, ShardSink};
use crate::{LagCounts, LagScan, OrderCounts, Result, Sequence};

/// Runs the kernels in the current rayon pool.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    pub level: Level,
}

impl Cpu {
    /// As [`Kernels::count_blocks`], with each block of DNA made canonical.
    pub fn count_canonical(
        &self,
        job: Job,
        parts: &[Sequence],
        k: usize,
        sink: ShardSink,
    ) -> Result<()> {
        blocks::count(self.level, job, parts, k, true, sink)
    }
}

/// What the planners expect a job to take. One that is short on any CPU is not planned, and takes 0.
#[cfg(feature = "gpu")]
impl Cpu {
    const CYCLES_PER_SECOND: f64 = 4e9;
    /// In blocks, or in pairs of a position and a lag.
    const SHORT: u64 = 1 << 22;

    pub fn counting_seconds(&self, job: Job, parts: &[Sequence], k: usize) -> f64 {
        let is_short = parts.iter().map(Sequence::len).sum::<u64>() < Self::SHORT;
        if is_short {
            0.0
        } else {
            blocks::time(self.level, job, parts, k) / Self::CYCLES_PER_SECOND
        }
    }

    pub fn scanning_seconds(&self, job: Job, scan: &LagScan) -> f64 {
        let pairs = (scan.positions.end - scan.positions.start).saturating_mul(scan.lag_count());
        if pairs < Self::SHORT {
            0.0
        } else {
            lags::time(self.level, job, scan) / Self::CYCLES_PER_SECOND
        }
    }
}

impl Kernels for Cpu {
    fn count_blocks(&self, job: Job, parts: &[Sequence], k: usize, sink: ShardSink) -> Result<()> {
        blocks::count(self.level, job, parts, k, false, sink)
    }

    fn count_orders(&self, job: Job, sequence: Sequence, k: usize) -> Result<Vec<OrderCounts>> {
        let (edges, job) = Edges::new(job, sequence, k)?;
        let mut fold = Fold::new(sequence.alphabet(), k, &edges);
        self.count_blocks(job, &[sequence], k, &mut |shard| fold.add(job, shard))?;
        Ok(fold.finish())
    }

    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts> {
        lags::scan(self.level, job, scan)
    }
}
