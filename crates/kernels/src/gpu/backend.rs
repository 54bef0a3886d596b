//! The kernels of a device.

use std::sync::Arc;
use std::time::Instant;

use super::device::Device;
use super::pages::Pages;
use super::resident::Resident;
use super::session::Session;
use super::tuning::Tuning;
use super::{blocks, lags, orders};
use crate::job::{Job, Unwatched};
use crate::kernels::{Kernels, ShardSink};
use crate::memory::default_memory;
use crate::{LagCounts, LagScan, OrderCounts, Result, Sequence};

/// The bytes a second at which `sequence` streams to the GPU when nothing is done with it there. No
/// kernel can read its input faster.
pub fn upload_rate(sequence: Sequence) -> Result<f64> {
    let device = Device::shared()?;
    let gpu = Gpu { tuning: Tuning::of(&device), device, resident: Arc::default() };
    let mut session = gpu.session(Job { memory: default_memory(), monitor: &Unwatched });
    let (first_bit, bits) =
        (sequence.storage().first_bit, sequence.len() * sequence.width() as u64);
    let (mut pages, start) = (Pages::default(), Instant::now());
    for page in first_bit / session.page_bits()..(first_bit + bits).div_ceil(session.page_bits()) {
        pages.get(&mut session, sequence, page)?;
    }
    session.finish()?;
    Ok(bits as f64 / 8.0 / start.elapsed().as_secs_f64())
}

/// Runs the kernels on a device. The router has checked that it has a kernel for the job.
#[derive(Clone)]
pub(super) struct Gpu {
    pub device: Arc<Device>,
    pub tuning: Tuning,
    pub resident: Arc<Resident>,
}

impl Gpu {
    pub fn session<'a>(&'a self, job: Job<'a>) -> Session<'a> {
        Session::new(&self.device, &self.resident, self.tuning.within(job.memory), job)
    }
}

impl Kernels for Gpu {
    fn count_blocks(&self, job: Job, parts: &[Sequence], k: usize, sink: ShardSink) -> Result<()> {
        self.resident.hold(parts, || blocks::count(&mut self.session(job), parts, k, sink))
    }

    fn count_orders(&self, job: Job, sequence: Sequence, k: usize) -> Result<Vec<OrderCounts>> {
        let count = || orders::count(&mut self.session(job), sequence, k);
        self.resident.hold(&[sequence], count)
    }

    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts> {
        lags::scan(&mut self.session(job), scan)
    }
}
