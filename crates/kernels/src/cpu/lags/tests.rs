//! Every method, at every vector level, against the reference.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng};

use super::*;
use crate::job::Unwatched;
use crate::testing::{Rng, cases, levels, pick, plain, random_bytes, series, with_random_scan};
use crate::{
    Backend, BitOrder, Engine, Error, Lagged, Monitor, PackedSequence, Sequence, Settings,
    reference,
};

const JOB: Job = Job { memory: 1 << 30, monitor: &Unwatched };

/// Also the popcount that this level would not choose.
fn all_methods(level: Level) -> Vec<Box<dyn LagMethod>> {
    let mut methods = methods(level);
    methods.push(Box::new(popcount::Popcount { direct: !popcount::has_vector_popcount(level) }));
    methods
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
            for method in all_methods(level).iter().filter(|method| method.allows(&problem)) {
                let mut plan = plan::fit(&**method, &problem, JOB.memory);
                resize(&mut plan);
                let counts = run(&**method, &problem, &plan, JOB).unwrap();
                assert!(counts == expected, "{method:?} {plan:?} {level:?} {:?}", scan.lags);
            }
        }
    }
}

#[test]
fn random_scans_match_the_reference() {
    let levels = levels();
    for seed in 0..cases(400) {
        println!("seed {seed}");
        let rng = &mut Rng::seed_from_u64(seed);
        with_random_scan(rng, |rng, scan| {
            check(scan, &[levels[seed as usize % levels.len()]], |plan| {
                plan.tile = pick(rng, &[plan.tile, plan.tile, 512, 200]);
                plan.lags = pick(rng, &[plan.lags, plan.lags.div_ceil(3)]);
                plan.tiles_held = rng.random_range(1..4);
                plan.workers = rng.random_range(1..4);
            })
        });
    }
}

#[test]
fn full_counters_match_in_both_bit_orders() {
    let random = random_bytes(20_000, 1);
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
    let owned = series(rng, 3, &[2500], 0.0, 0.02);
    let given = [Lagged { series: owned.view(), lag: 700 }];
    check(&plain(owned.view(), &given, 1..2600), &levels(), |plan| plan.tile = 1000);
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
    for method in &all_methods(Level::new()) {
        let plan = Plan { lags: 3, tile: 999, tiles_held: 2, workers: 2 };
        let (patient, impatient) = (Counter(0.into(), u64::MAX), Counter(0.into(), 1000));
        run(&**method, &problem, &plan, Job { monitor: &patient, ..JOB }).unwrap();
        assert_eq!(patient.0.into_inner(), 40_000);
        let cancelled = run(&**method, &problem, &plan, Job { monitor: &impatient, ..JOB });
        assert!(matches!(cancelled, Err(Error::Cancelled)) && impatient.0.into_inner() < 2000);
    }
}

/// Long enough that transforms and the writing of the table spread over threads.
#[test]
fn long_scans_of_many_lags_are_the_same_on_every_engine() {
    let rng = &mut Rng::seed_from_u64(4);
    let bytes: Vec<u8> = (0..1 << 16).map(|_| rng.random::<u8>() | rng.random::<u8>()).collect();
    let series = Sequence::bits(&bytes, BitOrder::Msb);
    let scan = plain(series, &[], 1..1 << 17);
    let problem = Problem::new(Level::new(), &scan);
    let chosen = format!("{:?}", plan::choose(&methods(problem.level), &problem, JOB).unwrap());
    assert!(chosen.contains("Fourier"), "{chosen}");
    let other = &vertical::Vertical::<2>;
    let expected = run(other, &problem, &plan::fit(other, &problem, JOB.memory), JOB).unwrap();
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
