//! Every CPU back end, vector level and thread count counts blocks as the reference does.

mod common;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use common::{Gathered, Rng, cases, levels, random_bytes};
use lagscan_kernels::yardstick::rolling_count;
use lagscan_kernels::{
    Backend, BitOrder, Engine, Error, Lagged, Monitor, PackedSequence, Sequence, Settings,
    longest_block, reference, seams,
};
use rand::{RngExt, SeedableRng};

/// The scalar back end, and each level that this CPU has with its own number of threads.
fn engines(memory: Option<u64>) -> Vec<Engine> {
    let simd = levels().into_iter().zip([3, 1, 2]).map(|(level, threads)| Settings {
        backend: Backend::Simd,
        level: Some(level),
        threads: NonZeroUsize::new(threads),
        ..Settings::default()
    });
    let all = simd.chain([Settings { backend: Backend::Scalar, ..Settings::default() }]);
    all.map(|settings| Engine::new(Settings { memory, ..settings }).unwrap()).collect()
}

/// Runs of about `run` symbols between gaps and record breaks, in which a symbol repeats the one
/// before with probability `sticky`.
fn sample(rng: &mut Rng, alphabet: usize, len: usize, run: usize, sticky: f64) -> PackedSequence {
    let mut packed = PackedSequence::new(alphabet).unwrap();
    let (mut left, mut symbol) = (len, 0);
    while left > 0 {
        let run = rng.random_range(1..=2 * run).min(left);
        let next = |_| {
            if !rng.random_bool(sticky) {
                symbol = rng.random_range(0..alphabet) as u8;
            }
            symbol
        };
        packed.push(&(0..run).map(next).collect::<Vec<_>>()).unwrap();
        match rng.random_range(0..3) {
            0 => packed.end_record(),
            gap => packed.push_missing(gap),
        }
        left -= run;
    }
    packed
}

/// The blocks that occur, and the number of shards that they came in.
fn visit(engine: &Engine, parts: &[Sequence], k: usize) -> (Vec<(u64, u64)>, usize) {
    let mut table = Gathered::default();
    engine.visit_blocks(parts, k, |shard| table.add(shard)).unwrap();
    assert_eq!(table.covered, (parts[0].alphabet() as u128).pow(k as u32));
    (table.entries, table.shards)
}

#[track_caller]
fn check_blocks(engines: &[Engine], sequence: Sequence, k: usize) {
    let expected: Vec<_> = reference::count_blocks(sequence, k).into_iter().collect();
    for (i, engine) in engines.iter().enumerate() {
        let (alphabet, len) = (sequence.alphabet(), sequence.len());
        let equal = visit(engine, &[sequence], k).0 == expected;
        assert!(equal, "engine {i}, alphabet {alphabet}, length {len}, k = {k}");
    }
}

#[test]
fn small_sequences_of_every_kind() {
    let (engines, rng) = (engines(None), &mut Rng::seed_from_u64(1));
    for case in 0..cases(400) as usize {
        let alphabet = [1, 2, 2, 2, 3, 4, 5, 8, 20, 37, 128, 255, 256][case % 13];
        let (len, run) = (rng.random_range(0..1 << (case % 12)), 1 << rng.random_range(0..14));
        let packed = sample(rng, alphabet, len, run, [0.0, 0.5, 0.99][case % 3]);
        let sequence = packed.view().slice(rng.random_range(0..9)..u64::MAX);
        let k = rng.random_range(1..=longest_block(alphabet) >> (case / 3 % 3));
        check_blocks(&engines, sequence, k);
        let expected = reference::count_orders(sequence, k - 1);
        for engine in &engines {
            assert_eq!(engine.count_orders(sequence, k - 1).unwrap(), expected, "case {case}");
        }
    }
}

#[test]
fn long_bits_of_every_block_length_in_both_bit_orders() {
    let (engines, bytes) = (engines(None), random_bytes((3 << 17) + 5, 7));
    for k in 1..=22 {
        let bits = Sequence::bits(&bytes, [BitOrder::Msb, BitOrder::Lsb][k % 2]).slice(3..u64::MAX);
        let expected = rolling_count(bits, k).unwrap();
        for engine in &engines {
            let counts = engine.count_blocks(bits, k).unwrap();
            assert!((0..).zip(&expected).all(|(code, &n)| counts.get(code) == n), "k = {k}");
        }
    }
}

#[test]
fn long_bits_that_turn_constant_after_a_fair_start() {
    let mut bytes = random_bytes(4 << 20, 7);
    bytes[3 << 20..].fill(0);
    let bits = Sequence::bits(&bytes, BitOrder::Msb);
    for k in [9, 15, 21] {
        let expected: Vec<_> =
            (0..).zip(rolling_count(bits, k).unwrap()).filter(|&(_, n)| n > 0).collect();
        assert!(
            engines(None).iter().all(|engine| visit(engine, &[bits], k).0 == expected),
            "k = {k}"
        );
    }
}

#[test]
fn long_bits_that_are_too_skewed_for_counters_of_one_byte_or_of_two() {
    let fair = random_bytes(6 << 20, 7);
    for terms in [2, 6] {
        let all = |bytes: &[u8]| bytes.iter().fold(u8::MAX, |all, byte| all & byte);
        let bytes: Vec<u8> = fair.chunks(terms).map(all).collect();
        let bits = Sequence::bits(&bytes, BitOrder::Msb);
        let counts = Engine::default().count_blocks(bits, 15).unwrap();
        assert!((0..).zip(rolling_count(bits, 15).unwrap()).all(|(code, n)| counts.get(code) == n));
    }
}

#[test]
fn long_periodic_sequences_with_long_blocks() {
    let (engines, rng) = (engines(None), &mut Rng::seed_from_u64(4));
    for (alphabet, k) in [(2, 23), (2, 64), (3, 17), (4, 29), (256, 4)] {
        let pattern: Vec<u8> = (0..101).map(|_| rng.random_range(0..alphabet) as u8).collect();
        let mut packed = PackedSequence::from_symbols(&pattern.repeat(11_000), alphabet).unwrap();
        packed.push_missing(1);
        packed.push(&[0; 99]).unwrap();
        check_blocks(&engines, packed.view(), k);
    }
}

#[test]
fn the_rolling_counter_matches_the_reference() {
    let bytes = random_bytes((1 << 19) + 9, 7);
    for (k, len) in [(1, 77), (13, 12), (20, 999), (3, u64::MAX)] {
        let bits = Sequence::bits(&bytes, BitOrder::Msb).slice(5..len);
        let occurring = (0..).zip(rolling_count(bits, k).unwrap()).filter(|&(_, n)| n > 0);
        assert_eq!(occurring.collect::<BTreeMap<_, _>>(), reference::count_blocks(bits, k));
    }
}

#[test]
fn long_sequences_with_many_runs_and_skewed_counts() {
    let (engines, rng) = (engines(None), &mut Rng::seed_from_u64(2));
    let cases = [
        (4, 5, 100, 0.0),
        (4, 11, 100, 0.9),
        (3, 13, 50, 0.8),
        (20, 2, 9999, 0.0),
        (2, 21, 1 << 20, 0.99),
        (256, 3, 30, 0.9),
    ];
    for (alphabet, k, run, sticky) in cases {
        check_blocks(&engines, sample(rng, alphabet, 2_200_000, run, sticky).view(), k);
    }
}

#[test]
fn long_dna_gives_canonical_counts_in_a_table_and_by_sorting_in_passes() {
    let packed = sample(&mut Rng::seed_from_u64(5), 4, 300_000, 150, 0.6);
    for (k, memory) in [(6, None), (10, Some(1 << 19)), (21, None), (32, Some(1 << 20))] {
        let expected = reference::count_canonical_blocks(packed.view(), k);
        for engine in engines(memory) {
            let mut table = Gathered::default();
            engine.visit_canonical_blocks(&[packed.view()], k, |shard| table.add(shard)).unwrap();
            assert!(table.entries.into_iter().eq(expected.clone()), "k = {k}");
        }
    }
}

#[test]
fn a_memory_cap_means_more_passes_and_the_same_counts() {
    let rng = &mut Rng::seed_from_u64(3);
    for (alphabet, k, len) in [
        (2, 17, 60_000),
        (8, 6, 60_000),
        (256, 2, 60_000),
        (3, 11, 60_000),
        (2, 64, 6000),
        (5, 9, 6000),
    ] {
        let packed = sample(rng, alphabet, len, 1000, 0.3);
        let (sequence, engines) = (packed.view(), engines(Some(60_000)));
        assert!(visit(&engines[0], &[sequence], k).1 > 1);
        check_blocks(&engines, sequence, k);
        let expected = reference::count_orders(sequence, k - 1);
        for engine in &engines {
            assert_eq!(engine.count_orders(sequence, k - 1).unwrap(), expected);
        }
    }
}

#[test]
fn long_input_gives_an_exact_count_past_32_bits() {
    let zeros = vec![0; (1 << 29) + 1];
    let bits = Sequence::bits(&zeros, BitOrder::Msb);
    let engine = Engine::new(Settings { backend: Backend::Simd, ..Settings::default() }).unwrap();
    assert_eq!(engine.count_blocks(bits, 3).unwrap().get(0), (1 << 32) + 6);
}

#[test]
fn seams_wrap_each_record_but_not_across_a_gap() {
    let mut packed = PackedSequence::new(10).unwrap();
    for record in [&[&[1, 2, 3][..]][..], &[&[4]], &[&[5], &[6, 7]], &[&[8], &[]]] {
        for (i, run) in record.iter().enumerate() {
            packed.push_missing(i as u64);
            packed.push(run).unwrap();
        }
        packed.end_record();
    }
    let seams = seams(packed.view(), 3).unwrap();
    let (entries, _) = visit(&Engine::default(), &[packed.view(), seams.view()], 3);
    assert_eq!(entries, [(123, 1), (231, 1), (312, 1), (444, 1), (675, 1)]);
}

#[test]
fn a_quiet_engine_reports_no_progress_but_can_be_cancelled() {
    struct Cancel;
    impl Monitor for Cancel {
        fn advance(&self, _symbols: u64) {
            panic!("progress was reported");
        }
        fn cancelled(&self) -> bool {
            true
        }
    }
    let engine = Engine::new(Settings { monitor: Some(Arc::new(Cancel)), ..Settings::default() });
    let outcome = engine.unwrap().quiet().count_blocks(Sequence::bits(&[7; 99], BitOrder::Msb), 4);
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

#[test]
fn transitions_match_the_reference_as_blocks_as_a_scan_and_by_sorting() {
    let mut rng = Rng::seed_from_u64(11);
    for (alphabet, run) in [(2, 40), (3, 400), (5, 90), (3, 1 << 20)] {
        let packed = sample(&mut rng, alphabet, 2000, run, 0.3);
        let sequence = packed.view().slice(5..1990);
        for lags in [&[][..], &[1, 2, 3], &[2, 50], &[1, 3, 4, 5, 8, 9, 11, 12, 13, 20, 45]] {
            for (engine, extra) in engines(None).iter().zip([&[][..], &[70]].iter().cycle()) {
                let expected = reference::count_transitions(sequence, lags, extra);
                let only = (!extra.is_empty()).then(|| sequence.covered(&[lags, extra].concat()));
                let table = engine.count_transitions(sequence, lags, only.as_deref()).unwrap();
                let found: BTreeMap<_, _> = table.rows().map(|(c, row)| (c, row.into())).collect();
                assert_eq!(found, expected, "{alphabet} symbols, {lags:?} and {extra:?}");
            }
        }
    }
}

#[test]
fn shorter_blocks_and_single_symbols_match_the_reference() {
    let mut rng = Rng::seed_from_u64(12);
    for (alphabet, run, longest) in [(1, 5, 3), (2, 4, 9), (2, 300, 1), (3, 70, 5), (20, 2, 3)] {
        let packed = sample(&mut rng, alphabet, 1500, run, 0.3);
        let (sequence, mut lengths) = (packed.view().slice(3..1400), Vec::new());
        let check = |len: usize, counts: &[u64]| {
            let found = (0..).zip(counts.iter().copied()).filter(|&(_, count)| count > 0);
            assert!(found.eq(reference::count_blocks(sequence, len)), "{alphabet} symbols, {len}");
            assert!(len > 1 || counts == sequence.count_symbols(), "{alphabet} symbols");
            lengths.push(len);
        };
        Engine::default().visit_lengths(sequence, longest, check).unwrap();
        assert!(lengths.into_iter().eq((1..=longest).rev()));
    }
}

#[test]
fn joint_transitions_match_a_plain_lag_scan_as_a_scan_and_by_sorting() {
    let mut rng = Rng::seed_from_u64(13);
    for (lengths, alphabet) in [(&[700, 900][..], 3), (&[700, 2, 60], 40)] {
        let [own, other] =
            [2, alphabet].map(|size| common::series(&mut rng, size, lengths, 0.0, 0.02));
        let (own, series) = (own.view(), other.view());
        let lagged =
            [(series, 4), (series, 1), (own, 3)].map(|(series, lag)| Lagged { series, lag });
        let expected = reference::scan_lags(&common::plain(own, &lagged, 1..2)).counts;
        let table = Engine::default()
            .count_joint_transitions(own, &[1, 3], &[lagged[1], lagged[0]], None)
            .unwrap();
        let occurs = |&(_, count): &(u64, u64)| count > 0;
        assert!(table.cells().filter(occurs).eq((0..).zip(expected).filter(occurs)), "{alphabet}");
    }
}
