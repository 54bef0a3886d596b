//! Lags that matter only together, on sources made here.

use lagscan_kernels::{BitOrder, Engine, PackedSequence, Sequence, Settings};
use lagscan_scoring::chain::Chain;
use lagscan_scoring::lags::{LagsOptions, LocalCounter, Selection, recurrence, select};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::paths::{broken, copying, skewed};
use crate::{rate, search};

type Random = Xoshiro256PlusPlus;

/// Symbols that `next` makes of those before, after a random start of `start` symbols.
fn symbols(
    n: usize,
    alphabet: u8,
    start: usize,
    seed: u64,
    next: impl Fn(&[u8], &mut Random) -> u8,
) -> Vec<u8> {
    let mut random = Random::seed_from_u64(seed);
    let mut path = Vec::from_iter(
        (0..start).map(|at| if at == 0 { 1 } else { random.random_range(0..alphabet) }),
    );
    while path.len() < n {
        path.push(next(&path, &mut random));
    }
    path
}

fn xor(past: &[u8], lags: &[u64]) -> u8 {
    lags.iter().fold(0, |xor, &lag| xor ^ past[past.len() - lag as usize])
}

/// Bits that are the xor of those at `lags` with this effect.
fn fed_back(lags: &[u64], effect: f64, n: usize, seed: u64) -> Vec<u8> {
    let start = lags[lags.len() - 1] as usize;
    symbols(n, 2, start, seed, |past, random| {
        xor(past, lags) ^ u8::from(random.random_bool((1.0 - effect) / 2.0))
    })
}

fn flipped(mut bits: Vec<u8>, share: f64, seed: u64) -> Vec<u8> {
    let mut random = Random::seed_from_u64(!seed);
    bits.iter_mut().for_each(|bit| *bit ^= u8::from(random.random_bool(share)));
    bits
}

fn packed(bits: &[u8]) -> PackedSequence {
    PackedSequence::from_symbols(bits, 2).unwrap()
}

fn find(bits: &[u8]) -> Selection {
    search(&packed(bits), &LagsOptions::default())
}

/// The search of little-endian words, read as packed bits.
fn find_in_words<const BYTES: usize>(words: impl Iterator<Item = [u8; BYTES]>) -> Selection {
    let (bytes, engine) = (Vec::from_iter(words.flatten()), Engine::default());
    let counter = LocalCounter::new(&engine, Sequence::bits(&bytes, BitOrder::Msb), &[]);
    select(&counter, &LagsOptions::default()).unwrap()
}

/// A relation's lags, and its cycle and phase.
type Outline<'a> = (&'a [u64], Option<(u64, u64)>);

fn relations(found: &Selection) -> Vec<Outline<'_>> {
    found.relations.iter().map(|found| (&found.lags[..], found.cycle.zip(found.phase))).collect()
}

#[test]
fn test_patterns_give_their_taps_from_any_state_inverted_and_with_errors() {
    for taps in [&[6, 7][..], &[14, 15], &[18, 23], &[28, 31], &[1, 2, 12, 13]] {
        let degree = taps[taps.len() - 1] as usize;
        let from_ones =
            symbols(
                1 << 17,
                2,
                0,
                0,
                |past, _| if past.len() < degree { 1 } else { xor(past, taps) },
            );
        let inverted = flipped(fed_back(taps, 1.0, 1 << 17, 1), 1.0, 0);
        for (bits, errors) in
            [from_ones, inverted].iter().flat_map(|bits| [0.0, 0.001, 0.05].map(|e| (bits, e)))
        {
            let bits = flipped(bits.clone(), errors, 2);
            let found = find(&bits);
            assert_eq!(
                (&found.lags[..], relations(&found)),
                (taps, vec![(taps, None)]),
                "{errors}"
            );
            let rate = found.relations[0].error_rate.unwrap();
            assert!((rate - errors).abs() <= 0.3 * errors, "{taps:?}: {rate} for {errors}");
            let alone =
                recurrence(&LocalCounter::new(&Engine::default(), packed(&bits).view(), &[]));
            assert_eq!(alone.unwrap().unwrap().lags, taps);
        }
    }
}

#[test]
fn a_start_of_one_1_makes_no_shorter_register() {
    for taps in [[20, 71], [28, 31], [38, 89], [1, 127]] {
        let next = |past: &[u8], _: &mut _| {
            if past.len() < taps[1] as usize { 0 } else { xor(past, &taps) }
        };
        for n in [4000, 40_000] {
            let (bits, engine) = (packed(&symbols(n, 2, 1, 0, next)), Engine::default());
            let found = recurrence(&LocalCounter::new(&engine, bits.view(), &[])).unwrap();
            assert_eq!(found.map(|found| found.lags), Some(taps.into()), "{n}");
        }
    }
}

#[test]
fn a_few_bytes_show_a_register_and_gaps_do_not_hide_it() {
    assert_eq!(find(&fed_back(&[28, 31], 1.0, 128, 1)).lags, [28, 31]);
    let register = packed(&fed_back(&[33, 47, 50, 61], 1.0, 40_000, 2));
    let found = search(&broken(&register, 0.002, 3000, 3), &LagsOptions::default());
    assert_eq!((&found.lags[..], found.relations[0].effect), (&[33, 47, 50, 61][..], 1.0));
}

#[test]
fn a_dense_recurrence_is_a_degree_and_no_list_of_lags() {
    let mut random = Random::seed_from_u64(4);
    let taps = Vec::from_iter((1..=700).filter(|&lag| lag == 700 || random.random()));
    let found = find(&fed_back(&taps, 1.0, 5000, 5));
    assert!(found.lags.is_empty() && found.relations.len() == 1);
    assert!((690..=700).contains(&found.relations[0].order()) && found.relations[0].effect == 1.0);
}

#[test]
fn noisy_xors_give_their_lags_and_no_multiples() {
    for (lags, effect, n) in [
        (&[89, 613][..], 0.1, 1 << 16),
        (&[1, 2], 0.8, 1 << 12),
        (&[6, 7], 0.97, 1 << 17),
        (&[2, 9, 10, 15, 19], 0.02, 1 << 18),
    ] {
        let wrong = rate(&format!("not the xor of {lags:?}"), 6, |seed| {
            let found = find(&fed_back(lags, effect, n, seed));
            found.lags != lags
                || relations(&found) != [(lags, None)]
                || (found.relations[0].effect - effect).abs() > 0.03
        });
        assert!(wrong <= 0.2, "{lags:?}");
    }
}

#[test]
fn a_xor_is_found_beside_a_single_lag() {
    let found =
        find(&symbols(1 << 17, 2, 300, 6, |past, random| match random.random_range(0..10) {
            0..3 => xor(past, &[1]),
            3..5 => xor(past, &[40, 207]),
            _ => u8::from(random.random_bool(0.49)),
        }));
    assert_eq!(
        (&found.lags[..], relations(&found)),
        (&[1, 40, 207][..], vec![(&[40, 207][..], None)])
    );
    let effect = |lag| found.effects.iter().find(|effect| effect.at.lag == lag).unwrap();
    assert_eq!((effect(1).sign, effect(40).sign), (Some(1), Some(0)));
    assert!((effect(1).alone - 0.3).abs() < 0.02 && effect(40).alone.abs() < 0.06);
}

#[test]
fn a_lag_in_one_bit_of_each_word_is_not_a_lag_of_all() {
    for (cycle, phase, lag, effect) in [(32, 7, 96, 0.1), (24, 0, 37, 0.5), (8, 3, 1 << 14, 0.06)] {
        let found = find(&symbols(1 << 19, 2, lag, 7, |past, random| {
            let is_copy = past.len() as u64 % cycle == phase && random.random_bool(effect);
            if is_copy { past[past.len() - lag] } else { random.random_range(0..2) }
        }));
        assert_eq!(relations(&found), [(&[lag as u64][..], Some((cycle, phase)))]);
        assert!(found.lags.is_empty() && (found.relations[0].effect - effect).abs() < 0.03);
    }
    assert_eq!(find(&fed_back(&[1 << 13], 0.03, 1 << 17, 8)).lags, [1 << 13]);
}

#[test]
fn sums_and_products_of_words_show_in_their_low_bits_or_their_carries() {
    let sums = |short: usize, long: usize| {
        let mut words = Vec::from_iter(Random::seed_from_u64(9).random_iter::<u32>().take(long));
        (0..5000).for_each(|at| words.push(words[at].wrapping_add(words[at + long - short])));
        words.into_iter()
    };
    let found = find_in_words(sums(38, 89).map(u32::to_le_bytes));
    assert_eq!(relations(&found), [(&[38 * 32, 89 * 32][..], Some((32, 7)))]);
    assert_eq!(found.relations[0].degree, Some(89));
    let found = find_in_words(sums(5, 17).map(|word| ((word >> 16) as u16).to_le_bytes()));
    assert_eq!(relations(&found), [(&[1, 80, 81, 272, 273][..], None)]);

    let products =
        std::iter::successors(Some(1_u32), |x| Some(x.wrapping_mul(69069).wrapping_add(1)));
    let found = find_in_words(products.take(5000).map(u32::to_le_bytes));
    assert_eq!((relations(&found), &found.lags[..]), (vec![(&[32][..], Some((32, 7)))], &[][..]));
}

#[test]
fn a_congruential_generator_gives_the_power_of_two_at_which_its_lowest_bit_flips() {
    for dropped in [15, 17] {
        let next = |x: &u64| Some(x.wrapping_mul(0x41c6_4e6d).wrapping_add(12345));
        let states = std::iter::successors(Some(7), next).take(3 << dropped);
        let found = find_in_words(states.map(|state| ((state >> dropped) as u16).to_le_bytes()));
        assert_eq!(relations(&found), [(&[16 << dropped][..], Some((16, 7)))]);
        assert_eq!((found.relations[0].xor, found.relations[0].effect), (1, 1.0));
    }
}

#[test]
fn cycles_are_no_recurrences() {
    let mut random = Random::seed_from_u64(10);
    for period in [1, 2, 3, 4, 5, 21, 64, 320, 3001] {
        let pattern = symbols(period, 2, period, random.next_u64(), |_, _| 0);
        for errors in [0.0, 0.02] {
            let found = find(&flipped(pattern.repeat(20_000 / period), errors, 11));
            assert!(found.relations.iter().all(|found| !found.is_recurrence), "{period}, {errors}");
        }
    }
}

#[test]
fn sums_of_larger_symbols_give_their_pair() {
    for (alphabet, lags, share, n) in
        [(4, [2, 5], 0.3, 3000), (3, [7, 90], 0.3, 20_000), (10, [1, 4], 0.5, 20_000)]
    {
        let path = symbols(n, alphabet, 100, 12, |past, random| {
            let sum = lags.map(|lag| past[past.len() - lag as usize]).iter().sum::<u8>() % alphabet;
            if random.random_bool(share) { sum } else { random.random_range(0..alphabet) }
        });
        let path = PackedSequence::from_symbols(&path, alphabet.into()).unwrap();
        assert_eq!(search(&path, &LagsOptions::default()).lags, lags);
    }
}

#[test]
fn no_cap_or_thread_count_changes_what_is_found() {
    let bits = packed(&fed_back(&[5, 21, 22], 0.02, 1 << 20, 13));
    let with = |memory, threads: usize| {
        let engine = Engine::new(Settings {
            memory,
            threads: threads.try_into().ok(),
            ..Settings::default()
        });
        select(&LocalCounter::new(&engine.unwrap(), bits.view(), &[]), &LagsOptions::default())
            .unwrap()
    };
    let found = with(None, 3);
    assert_eq!((&found.lags[..], &found), (&[5, 21, 22][..], &with(Some(1 << 24), 1)));
}

#[test]
fn honest_chains_seldom_show_a_relation() {
    let cases = [
        ("fair bits", copying(&skewed(2, 1.0), &[])),
        ("bits at 0.3", copying(&[0.7, 0.3], &[])),
        ("sticky bits at 0.25", copying(&[0.75, 0.25], &[(1, 0.9)])),
        (
            "bits at 0.3 with four lags",
            copying(&[0.7, 0.3], &[(1, 0.3), (2, 0.2), (4, 0.1), (300, 0.1)]),
        ),
        ("bursts of spikes", copying(&[0.98, 0.02], &[(1, 0.1), (2, 0.05), (3, 0.02), (4, 0.01)])),
        ("4 skewed symbols", copying(&skewed(4, 0.4), &[(1, 0.3)])),
        ("the slides' chain", Chain::binary_mtd(&[(1, 0.16), (15, 0.16)]).unwrap()),
    ];
    for (name, chain) in cases {
        for (n, runs) in [(300, 200), (20_000, 50)] {
            let case = format!("a false relation, {name}, n = {n}");
            let is_false = |seed| {
                let found = search(&chain.sample(n, seed), &LagsOptions::default());
                let has_pair = chain.alphabet() > 2 && found.lags.len() > 2;
                !found.relations.is_empty() || has_pair
            };
            assert!(rate(&case, runs, is_false) <= 0.02, "{case}");
        }
    }
}
