//! The `scalar` and `simd` back ends: one set of kernels, compiled for each vector level.

mod blocks;
mod lags;

use fearless_simd::Level;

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
    fn count_blocks(
        &self,
        job: Job,
        parts: &[Sequence],
        k: usize,
        sink: &mut ShardSink,
    ) -> Result<()> {
        blocks::count(self.level, job, parts, k, sink)
    }

    fn count_orders(
        &self,
        job: Job,
        sequence: Sequence,
        max_order: usize,
    ) -> Result<Vec<OrderCounts>> {
        let k = max_order + 1;
        let (edges, job) = Edges::new(job, sequence, k)?;
        let mut fold = Fold::new(sequence.alphabet(), k, &edges);
        self.count_blocks(job, &[sequence], k, &mut |shard| fold.add(job, shard))?;
        Ok(fold.finish())
    }

    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts> {
        lags::scan(self.level, job, scan)
    }
}

#[inline(always)]
fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

/// Asks for the cache lines of `values`.
#[inline(always)]
fn prefetch_all<T>(values: &[T]) {
    for offset in (0..size_of_val(values)).step_by(64) {
        prefetch(values.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}
