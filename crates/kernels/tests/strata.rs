//! Profiles and scans by stratum, against plain loops.

use std::cmp::Reverse;

use lagscan_kernels::{
    Backend, BitOrder, Engine, Labels, LagScan, Lagged, Listing, PackedSequence, PairCells, Phases,
    Profile, Sequence, Settings, Strata, Streak, XorScan, reference,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Symbols that repeat with the chance `stay`, with a gap or a new record once in `whole` positions.
fn path(len: usize, alphabet: usize, stay: f64, whole: u32, seed: u64) -> PackedSequence {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut packed, mut run, mut symbol) = (PackedSequence::new(alphabet).unwrap(), Vec::new(), 0);
    for _ in 0..len {
        if random.random_ratio(1, whole) {
            packed.push(&std::mem::take(&mut run)).unwrap();
            if random.random() { packed.end_record() } else { packed.push_missing(2) }
        }
        symbol = if random.random_bool(stay) { symbol } else { random.random_range(0..alphabet) };
        run.push(symbol as u8);
    }
    packed.push(&run).unwrap();
    packed
}

fn engines() -> [Engine; 2] {
    [Backend::Scalar, Backend::Simd]
        .map(|backend| Engine::new(Settings { backend, ..Settings::default() }).unwrap())
}

fn plain_profile(sequence: Sequence, window: u64) -> Profile {
    let cells = PairCells { alphabet: sequence.alphabet() };
    let mut pairs = vec![0; sequence.len().div_ceil(window) as usize * cells.count()];
    let has_phases = sequence.alphabet() == 2 && sequence.is_unbroken();
    let (mut streaks, mut ones_by_phase) = (Vec::<Streak>::new(), vec![0; 192]);
    for run in sequence.runs() {
        let mut before = None;
        for at in run.start..run.end {
            let symbol = sequence.symbol(at);
            pairs[(at / window) as usize * cells.count() + cells.of(before, symbol)] += 1;
            ones_by_phase[at as usize % 192] += u64::from(symbol);
            match streaks.last_mut().filter(|_| before == Some(symbol)) {
                Some(streak) => streak.len += 1,
                None => streaks.push(Streak { symbol, start: at, len: 1 }),
            }
            before = Some(symbol);
        }
    }
    streaks.sort_by_key(|streak| Reverse(streak.len));
    let long =
        streaks.partition_point(|streak| streak.len * sequence.width() as u64 >= Streak::LONG_BITS);
    streaks.truncate(long.clamp(1, Streak::KEPT));
    ones_by_phase.retain(|_| has_phases);
    Profile { pairs, streaks, ones_by_phase }
}

#[test]
fn profiles_are_those_of_a_plain_loop() {
    let engines = engines();
    for (seed, alphabet) in (0..).zip([1, 2, 2, 2, 3, 4, 5, 20, 100, 256]) {
        for (len, window) in
            [(0, 5), (1, 1), (70, 1), (1000, 37), (150_000, 1 << 12), (150_000, 1 << 40)]
        {
            for (stay, whole) in [(0.0, u32::MAX), (0.0, 5), (0.9, u32::MAX), (0.99, 300)] {
                let packed = path(len, alphabet, stay, whole, seed);
                let sequence = packed.view().slice(seed.min(len as u64 / 2)..u64::MAX);
                let expected = plain_profile(sequence, window);
                for engine in &engines {
                    let case = format!("{alphabet} symbols, {len} long, {stay}, {whole}");
                    assert!(engine.profile(sequence, window, true).unwrap() == expected, "{case}");
                }
            }
        }
    }
}

#[test]
fn long_streaks_and_windows_cross_the_seams_of_tasks() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut bytes = Vec::from_iter((0..900_000).map(|_| random.random::<u8>()));
    bytes[390_000..790_000].fill(0xff);
    for order in [BitOrder::Msb, BitOrder::Lsb] {
        let bits = Sequence::bits(&bytes, order).slice(3..u64::MAX);
        assert!(
            Engine::default().profile(bits, 1_000_003, true).unwrap()
                == plain_profile(bits, 1_000_003)
        );
    }
}

#[test]
fn each_stratum_has_the_counts_of_its_positions() {
    for (seed, (alphabet, whole)) in (0..).zip([(2, u32::MAX), (2, 20), (3, 400), (5, 30)]) {
        let [target, other] = [seed, seed + 9].map(|seed| path(3000, alphabet, 0.3, whole, seed));
        let len = target.view().len().min(other.view().len());
        let (target, column) = (target.view().slice(0..len), other.view().slice(0..len));
        let (symbols, values) = (reference::unpack(target), reference::unpack(column));
        let records = Vec::from_iter(target.records());
        let record_of = |at: u64| records.partition_point(|record| record.end <= at);
        let within = |at: u64| at - records[record_of(at)].start;
        let cycle = |period: f64, parts: u16, starts| Labels::Cycle {
            period,
            parts: (0..parts).collect(),
            starts,
        };
        let kinds: [(Labels, &dyn Fn(u64) -> u64); 7] = [
            (Labels::None, &|_| 0),
            (cycle(7.0, 7, vec![3.0, 0.0]), &|at| {
                (within(at) + if record_of(at) == 0 { 3 } else { 0 }) % 7
            }),
            (cycle(300.0, 300, vec![]), &|at| within(at) % 300),
            (cycle(2.5, 5, vec![]), &|at| 2 * within(at) % 5),
            (cycle(3.0, 3, vec![]).and(cycle(2.5, 5, vec![])), &|at| {
                within(at) % 3 * 5 + 2 * within(at) % 5
            }),
            (Labels::Position(vec![2, 9]), &|at| {
                u64::from(within(at) >= 2) + u64::from(within(at) >= 9)
            }),
            (Labels::Column(column), &|at| {
                values[at as usize].map_or(alphabet as u64, |value| value as u64)
            }),
        ];
        for (labels, label_of) in kinds {
            for cuts in
                [vec![], vec![100, 101, 2000], records[1..].iter().map(|r| r.start).collect()]
            {
                let (strata, mut found) = (Strata { cuts, labels: labels.clone() }, Vec::new());
                let given = &[Lagged { series: target, lag: 4 }];
                let scan = LagScan {
                    target,
                    given,
                    source: target,
                    lags: 2..4,
                    positions: 0..len,
                    coarser: None,
                };
                Engine::default()
                    .scan_strata(&scan, &strata, Listing::All, |counts| found.push(counts.to_vec()))
                    .unwrap();
                let count = |positions: std::ops::Range<u64>| {
                    let mut counts = vec![0; 2 * labels.count() * alphabet.pow(3)];
                    for (at, lag) in positions.flat_map(|at| [(at, 2), (at, 3)]) {
                        let first = (lag as usize - 2) * labels.count() + label_of(at) as usize;
                        let cell = [4, lag, 0].into_iter().try_fold(first, |code, lag| {
                            within(at).checked_sub(lag)?;
                            Some(code * alphabet + symbols[(at - lag) as usize]?)
                        });
                        cell.into_iter().for_each(|cell| counts[cell] += 1);
                    }
                    counts
                };
                assert!(
                    found == Vec::from_iter(strata.stretches(0..len).map(count)),
                    "{alphabet}, {labels:?}"
                );

                // The short listing leaves out only contexts of at most one position.
                let repeated = |counts: &[u64]| {
                    let contexts = counts.chunks(alphabet * alphabet).map(<[u64]>::to_vec);
                    let mut kept =
                        Vec::from_iter(contexts.filter(|own| own.iter().sum::<u64>() > 1));
                    kept.sort();
                    kept
                };
                let mut all = found.iter();
                let compare =
                    |counts: &[u64]| assert!(repeated(counts) == repeated(all.next().unwrap()));
                Engine::default().scan_strata(&scan, &strata, Listing::Repeated, compare).unwrap();
            }
        }
    }
}

#[test]
fn a_xor_is_counted_in_each_stratum() {
    let packed = path(5000, 2, 0.3, u32::MAX, 1);
    let (bits, phases) = (packed.view(), Phases::of(8, |phase| phase == 3));
    let labels = Labels::Cycle { period: 3.0, parts: vec![0, 1, 2], starts: Vec::new() };
    let mut expected = vec![0; 2 * 2 * 3 * 4];
    for at in 9..bits.len() {
        let stratum = (u64::from(phases.contains(at)) * 2 + u64::from(at >= 1234)) * 3 + at % 3;
        let xor = bits.symbol(at - 2) ^ bits.symbol(at - 9);
        expected[4 * stratum as usize + usize::from(2 * xor + bits.symbol(at))] += 1;
    }
    let scan = XorScan { target: bits, given: &[], lags: &[2, 9], phases, positions: 0..5000 };
    let strata = Strata { cuts: vec![1234], labels };
    assert_eq!(Engine::default().count_xor_in_strata(&scan, &strata).unwrap(), expected);
}
