//! The `scalar` and `simd` back ends: one set of kernels, compiled for each vector level.

mod blocks;
mod lags;
mod vector;

use fearless_simd::Level;

pub(crate) use self::lags::{CacheLine, add_sixteen, load_bytes};
use crate::blocks::{Edges, Fold};
use crate::job::Job;
use crate::kernels::{Kernels, ShardSink};
use crate::{LagCounts, LagScan, OrderCounts, Result, Sequence};

/// Runs the kernels in the current rayon pool.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    pub level: Level,
}

impl Kernels for Cpu {
    fn count_blocks(&self, job: Job, parts: &[Sequence], k: usize, sink: ShardSink) -> Result<()> {
        blocks::count(self.level, job, parts, k, sink)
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
