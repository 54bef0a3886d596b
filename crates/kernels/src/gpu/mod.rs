//! The `gpu` back end: compute shaders through wgpu.
//!
//! The [`Router`] decides what runs here and takes over if the device fails. Each call is a
//! `Session` that records the stages in `shaders/`, and reads its input through `pages`.

mod adapters;
mod auto;
mod blocks;
mod counts_of_counts;
mod device;
mod lags;
mod orders;
mod pages;
mod resident;
mod router;
mod session;
mod stages;
#[cfg(test)]
mod tests;
mod tuning;

use std::sync::Arc;
use std::time::Instant;

pub use adapters::adapters;
pub(crate) use router::Router;

use crate::job::{Job, Unwatched};
use crate::kernels::{Kernels, ShardSink};
use crate::memory::default_memory;
use crate::{LagCounts, LagScan, OrderCounts, Result, Sequence};
use device::Device;
use resident::Resident;
use session::Session;
use tuning::Tuning;

/// The bytes a second at which `sequence` streams to the GPU when nothing is done with it there. No
/// kernel can read its input faster.
pub fn upload_rate(sequence: Sequence) -> Result<f64> {
    let device = Device::shared()?;
    let gpu = Gpu { tuning: Tuning::of(&device), device, resident: Arc::default() };
    let mut session = Session::new(&gpu, Job { memory: default_memory(), monitor: &Unwatched });
    let (first_bit, bits) =
        (sequence.storage().first_bit, sequence.len() * sequence.width() as u64);
    let start = Instant::now();
    for page in first_bit / session.page_bits()..(first_bit + bits).div_ceil(session.page_bits()) {
        session.page(sequence, page)?;
    }
    session.finish()?;
    Ok(bits as f64 / 8.0 / start.elapsed().as_secs_f64())
}

/// Runs the kernels on a device. The router has checked that it has a kernel for the job.
#[derive(Clone)]
struct Gpu {
    device: Arc<Device>,
    tuning: Tuning,
    resident: Arc<Resident>,
}

impl Kernels for Gpu {
    fn count_blocks(
        &self,
        job: Job,
        parts: &[Sequence],
        k: usize,
        sink: &mut ShardSink,
    ) -> Result<()> {
        self.resident.hold(parts, || blocks::count(&mut Session::new(self, job), parts, k, sink))
    }

    fn count_orders(
        &self,
        job: Job,
        sequence: Sequence,
        max_order: usize,
    ) -> Result<Vec<OrderCounts>> {
        let count = || orders::count(&mut Session::new(self, job), sequence, max_order);
        self.resident.hold(&[sequence], count)
    }

    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts> {
        lags::scan(&mut Session::new(self, job), scan)
    }
}
