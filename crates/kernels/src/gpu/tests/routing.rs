//! Which back end gets a job, and what the result then says.

use super::*;
use crate::gpu::auto::{self, WORTH_STARTING_SECONDS};
use crate::{AdapterKind, Backend};

#[test]
fn auto_starts_a_gpu_only_for_long_jobs() {
    // Untouched zeros take no memory.
    let zeros = vec![0; 1 << 30];
    let (large, small) = (bits(&zeros), bits(&zeros[..1 << 20]));
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        let cpu = Cpu { level: Level::new() };
        let counts = |series, k| cpu.counting_seconds(JOB, &[series], k) >= WORTH_STARTING_SECONDS;
        let scans = |series, d| {
            cpu.scanning_seconds(JOB, &scan_of(series, &[], d)) >= WORTH_STARTING_SECONDS
        };
        assert!(counts(large, 29) && scans(large, 1 << 20));
        assert!(!counts(small, 22) && !scans(small, 1024));
        assert!(!counts(large, 3) && !scans(large, 16));
    });
}

#[test]
fn a_trial_stops_a_back_end_that_cannot_win() {
    let (cpu, calls) = (Cpu { level: Level::new() }, Mutex::new(0));
    // The first to run is the CPU, which is done at once. The other would never be.
    let model = |_: &dyn Kernels, job: Job, _| {
        *lock(&calls) += 1;
        while *lock(&calls) > 1 {
            job.advance(0)?;
        }
        Ok(())
    };
    assert!(!auto::is_faster(&cpu, &cpu, JOB, &model).unwrap());
}

#[test]
fn a_job_that_is_timed_first_has_the_same_counts_whoever_wins() {
    let Some(gpu) = gpu(false) else { return };
    let (bytes, cpu) = (random_bytes(1 << 22, 2), Cpu { level: Level::new() });
    let router = router(Policy::Beyond { starting: 0.0, started: 0.0 }, &gpu);
    let (series, symbols) = (bits(&bytes), Sequence::packed(&bytes, 256, 1 << 22).unwrap());
    let scan = scan_of(symbols, &[], 128);
    // Little memory makes a long job of little input.
    let job = Job { memory: 1 << 22, ..JOB };
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let seconds = [cpu.counting_seconds(job, &[series], 26), cpu.scanning_seconds(JOB, &scan)];
        assert!(
            seconds.iter().all(|&seconds| seconds >= auto::WORTH_SENDING_SECONDS),
            "{seconds:?}"
        );
        let orders = router.count_orders(job, series, 26).unwrap();
        assert_eq!(orders, cpu.count_orders(JOB, series, 26).unwrap());
        assert!(router.scan_lags(JOB, &scan).unwrap() == cpu.scan_lags(JOB, &scan).unwrap());
    });
}

#[test]
fn the_memory_budget_outlasts_the_environment() {
    let budget = crate::gpu::adapters::instance_descriptor().memory_budget_thresholds;
    assert_eq!(budget.for_resource_creation, Some(90));
}

#[test]
fn auto_never_takes_a_software_adapter() {
    let Some(gpu) = gpu(false) else { return };
    let eager = Policy::Beyond { starting: 0.0, started: 0.0 };
    let router = Router::unopened(eager, Cpu { level: Level::new() });
    table(&router, JOB, &[bits(&[1, 2, 3])], 4).unwrap();
    let discrete = gpu.device.adapter.kind == AdapterKind::Discrete;
    assert_eq!(router.gpu_used(), discrete.then_some(Backend::Gpu));
}

#[test]
fn work_without_a_kernel_goes_to_the_cpu_and_says_so() {
    let Some(gpu) = gpu(false) else { return };
    let (bytes, witness) = (random_bytes(100, 8), Witness::new(|| {}));
    let router = router(Policy::Always, &gpu);
    let count = |k| {
        let counted = table(&router, witness.job(), &[bits(&bytes)], k).unwrap();
        assert_eq!(counted, expected_table(bits(&bytes), k));
        router.gpu_used()
    };
    assert_eq!(
        [count(50), count(5), count(64)],
        [None, Some(Backend::Mixed), Some(Backend::Mixed)]
    );
    assert_eq!(witness.notices().len(), 1);
}

#[test]
fn a_call_names_only_the_back_ends_of_its_own_work() {
    let Some(gpu) = gpu(false) else { return };
    let (router, input) = (router(Policy::Always, &gpu), [bits(&[1, 2, 3])]);
    let [mixed, pure] = [router.for_call(), router.for_call()];
    for kernels in [&mixed, &mixed.on_cpu(), &pure] {
        table(kernels, JOB, &input, 4).unwrap();
    }
    let used = [mixed, pure, router].map(|router| router.gpu_used());
    assert_eq!(used, [Backend::Mixed, Backend::Gpu, Backend::Gpu].map(Some));
}

#[cfg(unix)]
#[test]
fn a_forked_child_is_refused_rather_than_hung() {
    use std::os::unix::process::CommandExt;

    let Some(_) = gpu(false) else { return };
    let mut child = std::process::Command::new("true");
    let check = || match Device::shared() {
        Err(crate::Error::NoGpu(cause)) if cause.contains("forked") => Ok(()),
        _ => Err(std::io::ErrorKind::Other.into()),
    };
    // SAFETY: between the fork and the exec, the check takes no lock but the allocator's, which the
    // C library releases in a forked child.
    unsafe { child.pre_exec(check) };
    assert!(child.status().unwrap().success());
}
