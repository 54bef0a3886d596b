//! Every method, at every vector level, against the reference.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use super::*;
use crate::job::Unwatched;
use crate::{
    Backend, BitOrder, Engine, Error, Lagged, Monitor, PackedSequence, Sequence, Settings,
    reference,
};

const METHODS: [Method; 10] = [
    Method::Histogram,
    Method::Popcount { direct: false },
    Method::Popcount { direct: true },
    Method::Vertical { stride: 1 },
    Method::Vertical { stride: 2 },
    Method::Vertical { stride: 4 },
    Method::Vertical { stride: 8 },
    Method::Grouped,
    Method::Fourier { hold: true },
    Method::Fourier { hold: false },
];
const JOB: Job = Job { memory: 1 << 30, monitor: &Unwatched };

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::baseline(), best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        best.as_sse4_2().map(Level::Sse4_2).into_iter().chain(best.as_avx2().map(Level::Avx2)),
    );
    levels
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

/// Records of these lengths, in which symbols may be skewed, and missing at `gap_rate`.
fn series(rng: &mut Rng, alphabet: usize, records: &[usize], gap_rate: f64) -> PackedSequence {
    let (usual, skew) = (rng.random_range(0..alphabet), pick(rng, &[0.0, 0.0, 0.0, 0.9, 1.0]));
    let mut series = PackedSequence::new(alphabet).unwrap();
    for &len in records {
        series.end_record();
        for _ in 0..len {
            let symbol = if rng.random_bool(skew) { usual } else { rng.random_range(0..alphabet) };
            if rng.random_bool(gap_rate) {
                series.push_missing(1);
            } else {
                series.push(&[symbol as u8]).unwrap();
            }
        }
    }
    series
}

fn plain<'a>(series: Sequence<'a>, given: &'a [Lagged<'a>], lags: Range<u64>) -> LagScan<'a> {
    let positions = 0..series.len();
    LagScan { target: series, given, source: series, lags, positions, coarser: None }
}

/// Checks each method with `resize` applied to its plan, both with and without a coarser table.
fn check(scan: &LagScan, levels: &[Level], mut resize: impl FnMut(&mut Plan)) {
    let expected = reference::scan_lags(scan);
    let earlier = scan.given.split_last().map(|(_, given)| LagScan { given, ..scan.clone() });
    let coarser = earlier.map(|earlier| reference::scan_lags(&earlier));
    for coarser in [None].into_iter().chain(coarser.as_ref().map(Some)) {
        let scan = LagScan { coarser, ..scan.clone() };
        for &level in levels {
            assert!(super::scan(level, JOB, &scan).unwrap() == expected, "{level:?}");
            let problem = Problem::new(level, &scan);
            for method in METHODS.into_iter().filter(|&method| problem.allows(method)) {
                let mut plan = problem.fit(method, JOB.memory);
                resize(&mut plan);
                let counts = run(&problem, &plan, JOB).unwrap();
                assert!(counts == expected, "{plan:?} {level:?} {:?}", scan.lags);
            }
        }
    }
}

#[test]
fn random_scans_match_the_reference() {
    let levels = levels();
    for seed in 0..400 {
        println!("seed {seed}");
        let rng = &mut Rng::seed_from_u64(seed);
        let records: Vec<usize> = match rng.random_range(0..4) {
            0 => (0..60).map(|_| rng.random_range(1..40)).collect(),
            1 => (0..4).map(|_| pick(rng, &[1, 2, 64, 300, 700])).collect(),
            _ => vec![pick(rng, &[0, 1, 2, 63, 64, 65, 511, 512, 513, 1500])],
        };
        let alphabets: &[usize] =
            pick(rng, &[&[2][..], &[2], &[1, 2, 3, 4], &[2, 5, 7, 20], &[2, 9, 33, 100, 256]]);
        let owned = [(); 3].map(|()| {
            let (alphabet, gap_rate) = (pick(rng, alphabets), pick(rng, &[0.0, 0.0, 0.02, 0.5]));
            series(rng, alphabet, &records, gap_rate)
        });
        let cut = pick(rng, &[0, 0, 1, 7]);
        let views = owned.each_ref().map(|series| series.view().slice(cut..u64::MAX));
        let given: Vec<_> = (0..pick(rng, &[0, 0, 1, 2, 3, 5]))
            .map(|_| Lagged {
                series: pick(rng, &views),
                lag: pick(rng, &[1, 2, 3, 8, 31, 64, 65]),
            })
            .collect();
        let first = pick(rng, &[1, 1, 1, 2, 31, 64, 600]);
        let len = views[0].len();
        let start = pick(rng, &[0, 0, len / 3, len.min(70)]);
        let mut scan = LagScan {
            source: pick(rng, &views),
            positions: start..pick(rng, &[len, len, start + (len - start) / 2]),
            ..plain(
                views[0],
                &given,
                first..first + pick(rng, &[1, 2, 31, 32, 33, 63, 64, 65, 257]),
            )
        };
        while scan.bytes_per_lag() > 1 << 13 && !scan.given.is_empty() {
            scan.given = &scan.given[1..];
        }
        scan.lags.end = scan.lags.end.min(first + 2 + (1 << 20) / scan.bytes_per_lag());
        check(&scan, &[levels[seed as usize % levels.len()]], |plan| {
            plan.tile = pick(rng, &[plan.tile, plan.tile, 512, 200]);
            plan.block = pick(rng, &[plan.block, plan.block.div_ceil(3)]);
            plan.tiles_held = rng.random_range(1..4);
            plan.workers = rng.random_range(1..4);
        });
    }
}

#[test]
fn long_inputs_match_in_both_bit_orders() {
    let rng = &mut Rng::seed_from_u64(1);
    let random: Vec<u8> = (0..20_000).map(|_| rng.random()).collect();
    // A constant input drives one counter to its limit.
    for (bytes, order) in
        [(&random, BitOrder::Msb), (&random, BitOrder::Lsb), (&vec![255; 20_000], BitOrder::Msb)]
    {
        let series = Sequence::bits(bytes, order).slice(3..159_990);
        let given = [5, 64].map(|lag| Lagged { series, lag });
        check(&plain(series, &given, 1..20), &levels(), |plan| plan.workers = 1);
        check(&plain(series, &[], 60..70), &levels(), |_| {});
    }
}

#[test]
fn lags_beyond_a_tile_and_beyond_the_input_match() {
    let rng = &mut Rng::seed_from_u64(2);
    let owned = series(rng, 3, &[2500], 0.02);
    let given = [Lagged { series: owned.view(), lag: 700 }];
    check(&plain(owned.view(), &given, 1..2600), &levels()[..2], |plan| plan.tile = 1000);
}

#[test]
fn deep_contexts_match() {
    let rng = &mut Rng::seed_from_u64(3);
    for (alphabet, depth) in [(2, 9), (2, 16), (3, 9)] {
        let symbols: Vec<u8> = (0..1500).map(|_| rng.random_range(0..alphabet)).collect();
        let owned = PackedSequence::from_symbols(&symbols, alphabet.into()).unwrap();
        let given: Vec<_> =
            (2..2 + depth).map(|lag| Lagged { series: owned.view(), lag }).collect();
        check(&plain(owned.view(), &given, 1..2), &[Level::new()], |_| {});
    }
}

#[test]
fn little_memory_changes_no_count_and_too_little_is_refused() {
    let bytes: Vec<u8> = (0..2000_u32).map(|i| (i * i / 7) as u8).collect();
    let series = Sequence::bits(&bytes, BitOrder::Msb);
    let given = [3, 9, 10].map(|lag| Lagged { series, lag });
    let scan = plain(series, &given, 1..500);
    let expected = reference::scan_lags(&scan);
    for memory in [1 << 20, 1 << 17, 1 << 14] {
        assert!(super::scan(Level::new(), Job { memory, ..JOB }, &scan).unwrap() == expected);
    }
    let refused = super::scan(Level::new(), Job { memory: 100, ..JOB }, &scan);
    assert!(matches!(refused, Err(Error::Memory { .. })));
}

#[test]
fn progress_adds_up_to_the_positions_and_cancelling_stops_early() {
    struct Counter(AtomicU64, u64);
    impl Monitor for Counter {
        fn advance(&self, symbols: u64) {
            self.0.fetch_add(symbols, Ordering::Relaxed);
        }
        fn cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed) > self.1
        }
    }
    let scan = plain(Sequence::bits(&[0x5a; 5000], BitOrder::Msb), &[], 1..11);
    let problem = Problem::new(Level::new(), &scan);
    for method in METHODS {
        let plan = Plan { method, block: 3, tile: 999, tiles_held: 2, workers: 2 };
        let (patient, impatient) = (Counter(0.into(), u64::MAX), Counter(0.into(), 1000));
        run(&problem, &plan, Job { monitor: &patient, ..JOB }).unwrap();
        assert_eq!(patient.0.into_inner(), 40_000);
        let cancelled = run(&problem, &plan, Job { monitor: &impatient, ..JOB });
        assert!(matches!(cancelled, Err(Error::Cancelled)) && impatient.0.into_inner() < 2000);
    }
}

/// Long enough that transforms and the writing of the table spread over threads.
#[test]
fn a_quarter_of_the_input_as_lags_is_the_same_on_every_engine() {
    let rng = &mut Rng::seed_from_u64(4);
    let bytes: Vec<u8> = (0..1 << 16).map(|_| rng.random::<u8>() | rng.random::<u8>()).collect();
    let series = Sequence::bits(&bytes, BitOrder::Msb);
    let scan = plain(series, &[], 1..1 << 17);
    let problem = Problem::new(Level::new(), &scan);
    assert!(matches!(problem.plan(JOB).unwrap().method, Method::Fourier { .. }));
    let expected =
        run(&problem, &problem.fit(Method::Vertical { stride: 2 }, JOB.memory), JOB).unwrap();
    for lag in [1, 1 << 14, (1 << 17) - 1] {
        assert_eq!(
            expected.table(lag),
            reference::scan_lags(&plain(series, &[], lag..lag + 1)).counts
        );
    }
    for (backend, threads, memory) in
        [(Backend::Scalar, 1, None), (Backend::Simd, 5, None), (Backend::Simd, 2, Some(12 << 20))]
    {
        let settings = Settings {
            backend,
            threads: NonZeroUsize::new(threads),
            memory,
            ..Settings::default()
        };
        assert!(Engine::new(settings).unwrap().scan_lags(&scan).unwrap() == expected);
    }
}
