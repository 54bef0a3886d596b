//! Sends each job to the GPU or the CPU, and notes where the jobs of a call really ran.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::backend::Gpu;
use super::device::Device;
use super::resident::Resident;
use super::tuning::Tuning;
use super::{adapters, auto, blocks, lags};
use crate::cpu::Cpu;
use crate::job::Job;
use crate::kernels::{Kernels, ShardSink};
use crate::{
    AdapterKind, Backend, Error, LagCounts, LagScan, Monitor, OrderCounts, Result, Sequence,
};

/// What becomes of a job that the GPU has a kernel for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    /// It stays on the CPU.
    Never,
    /// It goes to the GPU if the CPU would take this many seconds and is the slower in a trial, and
    /// comes back if the device fails.
    Beyond { starting: f64, started: f64 },
    /// It goes to the GPU, whose failure is an error.
    Always,
}

#[derive(Clone)]
pub(crate) struct Router {
    cpu: Cpu,
    policy: Policy,
    /// Set by the first job that is worth a device; `None` if there is no suitable one.
    gpu: Arc<OnceLock<Option<Gpu>>>,
    resident: Arc<Resident>,
    ran_on_gpu: Arc<AtomicBool>,
    ran_on_cpu: Arc<AtomicBool>,
    /// Whether the user has been told that the GPU has no kernel for a job.
    has_told: Arc<AtomicBool>,
}

impl Router {
    /// Opens the device now if the user demands it, so that its absence is known before any work.
    pub fn new(backend: Backend, cpu: Cpu, monitor: &dyn Monitor) -> Result<Self> {
        let policy = match backend {
            Backend::Scalar | Backend::Simd => Policy::Never,
            Backend::Auto | Backend::Mixed => Policy::Beyond {
                starting: auto::WORTH_STARTING_SECONDS,
                started: auto::WORTH_SENDING_SECONDS,
            },
            Backend::Gpu => Policy::Always,
        };
        let router = Self::unopened(policy, cpu);
        if policy == Policy::Always {
            let device = Device::shared()?;
            if device.adapter.kind == AdapterKind::Software {
                let name = &device.adapter.name;
                monitor.notice(&format!("{name} is a software adapter: `backend=simd` is faster"));
            }
            router.adopt(Tuning::of(&device), device);
        }
        Ok(router)
    }

    pub(super) fn unopened(policy: Policy, cpu: Cpu) -> Self {
        let (gpu, resident, ran_on_gpu, ran_on_cpu, has_told) = Default::default();
        Self { cpu, policy, gpu, resident, ran_on_gpu, ran_on_cpu, has_told }
    }

    pub(super) fn adopt(&self, tuning: Tuning, device: Arc<Device>) {
        self.gpu.get_or_init(|| Some(Gpu { device, tuning, resident: self.resident.clone() }));
    }

    /// The same device, with no work noted yet.
    pub fn for_call(&self) -> Self {
        let (ran_on_gpu, ran_on_cpu, has_told) = Default::default();
        Self { ran_on_gpu, ran_on_cpu, has_told, ..self.clone() }
    }

    /// For work of the same call that must not go to the GPU.
    pub fn on_cpu(&self) -> Self {
        Self { policy: Policy::Never, ..self.clone() }
    }

    /// The CPU, for a job that only it has a kernel for.
    pub fn use_cpu(&self) -> Cpu {
        self.ran_on_cpu.store(true, Relaxed);
        self.cpu
    }

    /// What has done the work so far, if the GPU had a part in it or is yet to do it all.
    pub fn gpu_used(&self) -> Option<Backend> {
        match (self.ran_on_gpu.load(Relaxed), self.ran_on_cpu.load(Relaxed)) {
            (true, true) => Some(Backend::Mixed),
            (gpu, false) if gpu || self.policy == Policy::Always => Some(Backend::Gpu),
            _ => None,
        }
    }

    pub fn with_resident<T>(&self, sequences: &[Sequence], work: impl FnOnce() -> T) -> T {
        self.resident.hold(sequences, work)
    }

    /// What the CPU would take for these blocks, or 0 if no GPU could count them.
    fn counting_seconds(&self, job: Job, parts: &[Sequence], k: usize) -> f64 {
        if blocks::are_dense(parts, k) { self.cpu.counting_seconds(job, parts, k) } else { 0.0 }
    }

    /// The GPU, if the policy may give it a job that would take the CPU `seconds`.
    fn choose(&self, job: Job, seconds: impl FnOnce() -> f64) -> Option<&Gpu> {
        match self.policy {
            Policy::Never => return None,
            Policy::Always => return self.gpu.get()?.as_ref(),
            Policy::Beyond { starting, started } => {
                let least = match self.gpu.get() {
                    Some(None) => return None,
                    Some(Some(_)) => started,
                    None => starting,
                };
                if seconds() < least {
                    return None;
                }
            }
        }
        if self.gpu.get().is_none() && adapters().is_ok_and(|found| found[0].kind.suits_auto()) {
            match Device::shared() {
                Ok(device) => self.adopt(Tuning::of(&device), device),
                Err(error) => notice_failure(job, &error),
            }
        }
        let gpu = self.gpu.get_or_init(|| None).as_ref()?;
        (gpu.device.check().is_ok() && adapters::refuse_forked_child().is_ok()).then_some(gpu)
    }

    /// Runs `work` on the GPU if it is chosen and `suits` the job, and otherwise, or after it, on the CPU.
    fn route<T>(
        &self,
        job: Job,
        seconds: impl Fn() -> f64,
        suits: impl FnOnce(&Tuning) -> bool,
        trial: auto::Trial,
        mut work: impl FnMut(&dyn Kernels) -> Result<T>,
    ) -> Result<T> {
        let demanded = self.policy == Policy::Always;
        if let Some(gpu) = self.choose(job, &seconds)
            && suits(&gpu.tuning.within(job.memory))
        {
            adapters::refuse_forked_child()?;
            let is_timed = !demanded && seconds() >= auto::WORTH_SENDING_SECONDS;
            let is_chosen =
                if is_timed { auto::is_faster(gpu, &self.cpu, job, trial) } else { Ok(true) };
            match is_chosen
                .and_then(|is_chosen| is_chosen.then(|| work(gpu)).transpose())
                .transpose()
            {
                None => {}
                Some(Err(error @ Error::Gpu(_))) if !demanded => notice_failure(job, &error),
                Some(outcome) => {
                    self.ran_on_gpu.store(true, Relaxed);
                    return outcome;
                }
            }
        }
        if demanded && !self.has_told.swap(true, Relaxed) {
            job.monitor
                .notice("the GPU has no kernel for a table this large; counting it on the CPU");
        }
        work(&self.use_cpu())
    }
}

fn notice_failure(job: Job, error: &Error) {
    if let Error::Gpu(cause) = error {
        job.monitor.notice(&format!("the GPU failed ({cause}); finishing on the CPU"));
    }
}

impl Kernels for Router {
    fn count_blocks(&self, job: Job, parts: &[Sequence], k: usize, sink: ShardSink) -> Result<()> {
        // The sink has had the codes below this. If the CPU takes over, it counts them again unseen.
        let mut delivered = 0;
        let count = |kernels: &dyn Kernels| {
            if delivered > 0 {
                self.ran_on_gpu.store(true, Relaxed);
            }
            kernels.count_blocks(job, parts, k, &mut |shard| {
                let Some(rest) = shard.starting_at(delivered) else { return Ok(()) };
                delivered = rest.codes().end;
                sink(&rest)
            })
        };
        let suits = |tuning: &Tuning| blocks::suits(tuning, parts, k);
        let trial = |kernels: &dyn Kernels, job: Job, share| {
            let (part, k) = auto::blocks_trial(parts, k, share);
            kernels.count_blocks(job, &[part], k, &mut |_| Ok(()))
        };
        self.route(job, || self.counting_seconds(job, parts, k), suits, &trial, count)
    }

    fn count_orders(&self, job: Job, sequence: Sequence, k: usize) -> Result<Vec<OrderCounts>> {
        self.route(
            job,
            || self.counting_seconds(job, &[sequence], k),
            |tuning| blocks::suits(tuning, &[sequence], k),
            &|kernels, job, share| {
                let (part, k) = auto::blocks_trial(&[sequence], k, share);
                kernels.count_orders(job, part, k).map(drop)
            },
            |kernels| kernels.count_orders(job, sequence, k),
        )
    }

    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts> {
        self.route(
            job,
            || self.cpu.scanning_seconds(job, scan),
            |tuning| lags::suits(tuning, scan),
            &|kernels, job, share| kernels.scan_lags(job, &auto::scan_trial(scan, share)).map(drop),
            |kernels| kernels.scan_lags(job, scan),
        )
    }
}
