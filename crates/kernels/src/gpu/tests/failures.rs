//! A device that is lost, full or too slow gives a right answer or a clear error.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::*;
use crate::{Backend, Error};

/// `auto`, for which every job is large enough.
const EAGER: Policy = Policy::Beyond { starting: 0.0, started: 0.0 };

/// Runs each kernel under both policies, each time on a new device that `prepare` may tune and that
/// `sabotage` gets at every step of progress, with the step's number.
fn check_failure(cause: &str, prepare: fn(&mut Tuning), sabotage: fn(&Gpu, usize)) {
    // Long enough that a device cannot be done by the time that the host first waits for it.
    let bytes = random_bytes(3 << 20, 4);
    let (series, cpu) = (bits(&bytes), Cpu { level: Level::new() });
    let scan = scan_of(series, &[], 200);
    let expected = (
        table(&cpu, JOB, &[series], 8).unwrap(),
        cpu.count_orders(JOB, series, 8).unwrap(),
        cpu.scan_lags(JOB, &scan).unwrap(),
    );
    for (kernel, policy) in (0..3).flat_map(|kernel| [(kernel, EAGER), (kernel, Policy::Always)]) {
        let Some(mut gpu) = gpu(true) else { return };
        prepare(&mut gpu.tuning);
        let (router, steps) = (router(policy, &gpu), AtomicUsize::new(0));
        let witness = Witness::new(|| sabotage(&gpu, steps.fetch_add(1, Relaxed)));
        let right = match kernel {
            0 => table(&router, witness.job(), &[series], 8).map(|table| table == expected.0),
            1 => router.count_orders(witness.job(), series, 8).map(|orders| orders == expected.1),
            _ => router.scan_lags(witness.job(), &scan).map(|counts| counts == expected.2),
        };
        if policy == EAGER {
            assert!(right.unwrap());
            let [notice] = &witness.notices()[..] else { panic!("{:?}", witness.notices()) };
            assert!(notice.contains(cause) && notice.ends_with("finishing on the CPU"), "{notice}");
            assert_eq!(router.gpu_used(), None);
        } else {
            let message = right.unwrap_err().to_string();
            assert!(message.starts_with("the GPU failed") && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn a_lost_device_is_survived_or_reported() {
    let small_steps =
        |tuning: &mut Tuning| (tuning.page_bytes, tuning.scratch_bytes) = (4096, 4096);
    check_failure("lost", small_steps, |gpu, step| {
        if step == 1 {
            gpu.device.handle.destroy();
        }
    });
}

#[test]
fn a_time_out_is_survived_or_reported() {
    // All the work goes into the submission that the host waits for, and it does not wait at all.
    let impatient = |tuning: &mut Tuning| {
        (tuning.submission_work, tuning.patience) = (u64::MAX, Duration::ZERO);
    };
    check_failure("did not answer", impatient, |_, _| {});
}

#[test]
fn the_cpu_continues_after_the_last_delivered_shard() {
    let bytes = random_bytes(3000, 5);
    // The CPU's shards are dense for the first length, and sparse for the second.
    for (k, cells) in [(10, 1 << 7), (22, 1 << 19)] {
        let Some(mut gpu) = gpu(true) else { return };
        gpu.tuning.table_bytes = cells * 8;
        let (router, steps) = (router(EAGER, &gpu), AtomicUsize::new(0));
        let witness = Witness::new(|| {
            if steps.fetch_add(1, Relaxed) == 3 {
                gpu.device.handle.destroy();
            }
        });
        let counted = table(&router, witness.job(), &[bits(&bytes)], k).unwrap();
        assert_eq!(counted, expected_table(bits(&bytes), k));
        assert_eq!((router.gpu_used(), witness.notices().len()), (Some(Backend::Mixed), 1));
    }
}

/// The software adapter's memory is the process's, so a limit on the address space makes its
/// allocations fail. The limit would hit other tests too, so this one runs in a process of its own.
#[cfg(target_os = "linux")]
#[test]
fn lack_of_memory_is_survived_or_reported() {
    use rustix::process::{Resource, getrlimit, setrlimit};

    const INNER: &str = "LAGSCAN_TEST_ALONE";
    let Some(gpu) = gpu(true) else { return };
    if std::env::var_os(INNER).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", std::thread::current().name().unwrap()]);
        let output = alone.env(INNER, "1").env("MALLOC_ARENA_MAX", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let bytes = random_bytes(1000, 6);
    let (series, witness) = (bits(&bytes), Witness::new(|| {}));
    let (auto, demanded) = (router(EAGER, &gpu), router(Policy::Always, &gpu));
    table(&auto, JOB, &[series], 13).unwrap();
    rayon::broadcast(|_| ());

    if gpu.device.adapter.kind == crate::AdapterKind::Software {
        let status = std::fs::read_to_string("/proc/self/statm").unwrap();
        let pages: u64 = status.split(' ').next().unwrap().parse().unwrap();
        let current = Some(pages * 4096 + (300 << 20));
        setrlimit(Resource::As, rustix::process::Rlimit { current, ..getrlimit(Resource::As) })
            .unwrap();
    }
    let hog = || gpu.device.allocate(100 << 20, wgpu::BufferUsages::STORAGE);
    let mut hogs: Vec<_> = std::iter::from_fn(hog).take(10_000).collect();
    if gpu.device.adapter.kind == crate::AdapterKind::Software {
        // The CPU needs a little room too, but less than the table's 128 MiB.
        hogs.truncate(2);
    }

    let counted = table(&auto, witness.job(), &[series], 24).unwrap();
    assert_eq!(counted, expected_table(series, 24));
    assert_eq!(witness.notices(), ["the GPU failed (it ran out of memory); finishing on the CPU"]);
    let error = table(&demanded, JOB, &[series], 24).unwrap_err();
    assert!(matches!(&error, Error::Gpu(cause) if cause.contains("out of memory")), "{error}");
}

#[test]
fn cancelling_stops_the_work_and_spares_the_device() {
    struct Cancelled;
    impl Monitor for Cancelled {
        fn cancelled(&self) -> bool {
            true
        }
    }
    let Some(gpu) = gpu(false) else { return };
    let (bytes, job) = (random_bytes(100, 7), Job { monitor: &Cancelled, ..JOB });
    assert!(matches!(table(&gpu, job, &[bits(&bytes)], 3), Err(Error::Cancelled)));
    assert!(matches!(gpu.scan_lags(job, &scan_of(bits(&bytes), &[], 9)), Err(Error::Cancelled)));
    assert_eq!(table(&gpu, JOB, &[bits(&bytes)], 3).unwrap(), expected_table(bits(&bytes), 3));
}
