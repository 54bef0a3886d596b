//! The GPU against the reference, on whatever adapter the machine has.

mod counts;
mod failures;
mod routing;

use std::io::Write;
use std::sync::{Arc, Mutex};

use fearless_simd::Level;

use super::backend::Gpu;
use super::device::{Device, lock};
use super::router::{Policy, Router};
use super::tuning::Tuning;
use crate::cpu::Cpu;
use crate::job::{Job, Unwatched};
use crate::kernels::Kernels;
use crate::testing::{Gathered, plain, random_bytes};
use crate::{BitOrder, LagScan, Lagged, Monitor, Result, Sequence, reference};

const JOB: Job = Job { memory: 1 << 31, monitor: &Unwatched };

/// The GPU with a device of the test's own, or with the shared one. Without an adapter the test is
/// skipped, unless `LAGSCAN_REQUIRE_GPU` is set.
fn gpu(private: bool) -> Option<Gpu> {
    match if private { Device::open().map(Arc::new) } else { Device::shared() } {
        Ok(device) => Some(Gpu { tuning: Tuning::of(&device), device, resident: Arc::default() }),
        Err(error) => {
            assert!(std::env::var_os("LAGSCAN_REQUIRE_GPU").is_none(), "{error}");
            // The test harness hides what `eprintln!` writes.
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            _ = writeln!(std::io::stderr(), "skipped {test}: {error}");
            None
        }
    }
}

/// A router that has opened `gpu`.
fn router(policy: Policy, gpu: &Gpu) -> Router {
    let router = Router::unopened(policy, Cpu { level: Level::new() });
    router.adopt(gpu.tuning, gpu.device.clone());
    router
}

fn bits(bytes: &[u8]) -> Sequence<'_> {
    Sequence::bits(bytes, BitOrder::Msb)
}

/// Each block that occurs and its count, from shards that must cover each code once and in order.
fn table(kernels: &dyn Kernels, job: Job, parts: &[Sequence], k: usize) -> Result<Vec<(u64, u64)>> {
    let mut table = Gathered::default();
    kernels.count_blocks(job, parts, k, &mut |shard| table.add(shard))?;
    assert_eq!(table.covered, crate::block_space(parts[0].alphabet(), k)?);
    Ok(table.entries)
}

fn expected_table(sequence: Sequence, k: usize) -> Vec<(u64, u64)> {
    reference::count_blocks(sequence, k).into_iter().collect()
}

/// Lags 1 to `max_lag` of a series, at the positions that have them all.
fn scan_of<'a>(series: Sequence<'a>, given: &'a [Lagged<'a>], max_lag: u64) -> LagScan<'a> {
    LagScan { positions: max_lag..series.len(), ..plain(series, given, 1..max_lag + 1) }
}

/// Keeps the notices, and runs a hook at each step of progress.
struct Witness<F> {
    notices: Mutex<Vec<String>>,
    on_advance: F,
}

impl<F: Fn() + Send + Sync> Witness<F> {
    fn new(on_advance: F) -> Self {
        Self { notices: Mutex::default(), on_advance }
    }

    fn job(&self) -> Job<'_> {
        Job { monitor: self, ..JOB }
    }

    fn notices(&self) -> Vec<String> {
        lock(&self.notices).clone()
    }
}

impl<F: Fn() + Send + Sync> Monitor for Witness<F> {
    fn advance(&self, _symbols: u64) {
        (self.on_advance)();
    }

    fn notice(&self, message: &str) {
        lock(&self.notices).push(message.into());
    }
}
