//! When `auto` gives a job to a GPU.
//!
//! The CPU's own planner says whether a job is long enough to be worth a device, so a small one loads no
//! driver. Both back ends then run a small part of the job as a trial, and the faster gets all of it.

use std::time::{Duration, Instant};

use crate::job::Job;
use crate::kernels::Kernels;
use crate::{Error, LagScan, Monitor, Result, Sequence};

/// The CPU time that a job must promise to take before a driver is loaded for it.
pub(super) const WORTH_STARTING_SECONDS: f64 = 1.5;
/// The same, once the device is open. A shorter job could not be timed.
pub(super) const WORTH_SENDING_SECONDS: f64 = 0.2;

/// The timed trial runs one part in so many of a job. A shorter one first compiles the shaders.
const TIMED_SHARE: u64 = 32;
const WARMING_SHARE: u64 = 1 << 12;

/// Runs one part in so many of a job, for its time alone.
pub(super) type Trial<'a> = &'a dyn Fn(&dyn Kernels, Job, u64) -> Result<()>;

/// Whether `gpu` runs the trial sooner than `cpu`. It is stopped once it cannot.
pub(super) fn is_faster(
    gpu: &dyn Kernels,
    cpu: &dyn Kernels,
    job: Job,
    trial: Trial,
) -> Result<bool> {
    let time = |kernels, share, limit| {
        let deadline = Deadline { monitor: job.monitor, start: Instant::now(), limit };
        match trial(kernels, Job { monitor: &deadline, ..job }, share) {
            Err(Error::Cancelled) => job.advance(0).map(|()| Duration::MAX),
            Err(error @ Error::Miscount) => Err(Error::Gpu(error.to_string())),
            outcome => outcome.map(|()| deadline.start.elapsed()),
        }
    };
    let limit = time(cpu, TIMED_SHARE, Duration::MAX)?;
    time(gpu, WARMING_SHARE, limit)?;
    Ok(time(gpu, TIMED_SHARE, limit)? < limit)
}

/// Reports nothing, and cancels after a time.
struct Deadline<'a> {
    monitor: &'a dyn Monitor,
    start: Instant,
    limit: Duration,
}

impl Monitor for Deadline<'_> {
    fn cancelled(&self) -> bool {
        self.monitor.cancelled() || self.start.elapsed() > self.limit
    }
}

/// The input and the block length of a trial. A large table shrinks with the input, or clearing and
/// reading it would take all the time.
pub(super) fn blocks_trial<'a>(
    parts: &[Sequence<'a>],
    k: usize,
    share: u64,
) -> (Sequence<'a>, usize) {
    let longest = *parts.iter().max_by_key(|part| part.len()).expect("the engine has checked");
    let alphabet = (longest.alphabet() as u64).max(2);
    let is_large = alphabet.saturating_pow(k as u32) > longest.len() / TIMED_SHARE / TIMED_SHARE;
    let shorter = if is_large { TIMED_SHARE.ilog(alphabet) as usize } else { 0 };
    (longest.slice(0..longest.len() / share + k as u64), k.saturating_sub(shorter).max(1))
}

/// The trial of a scan: its last positions, which have all their lags.
pub(super) fn scan_trial<'a>(scan: &LagScan<'a>, share: u64) -> LagScan<'a> {
    let end = scan.positions.end;
    let positions = end - (end - scan.positions.start).div_ceil(share)..end;
    LagScan { positions, coarser: None, ..scan.clone() }
}
