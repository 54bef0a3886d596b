//! Each count against plain loops, at every vector level.

use rand::{RngExt, SeedableRng};

use super::*;
use crate::testing::{Rng, levels, series};
use crate::{BitOrder, Engine, Lagged, PackedSequence, Sequence, Settings, reference};

fn engines() -> Vec<Engine> {
    let at = |level| Engine::new(Settings { level: Some(level), ..Settings::default() }).unwrap();
    levels().into_iter().map(at).collect()
}

/// Fair bits in records, with some missing.
fn broken(len: usize, seed: u64) -> PackedSequence {
    series(
        &mut Rng::seed_from_u64(seed),
        2,
        &[len / 7, 5, len / 3, len - len / 7 - len / 3 - 5],
        0.0,
        0.01,
    )
}

/// What the searches read.
fn stream(bits: Sequence) -> Vec<u64> {
    reference::unpack(bits).into_iter().map(|bit| bit.map_or(0, |bit| bit as u64)).collect()
}

fn xor(bits: &[u64], at: u64, lags: &[u64]) -> u64 {
    lags.iter().fold(0, |xor, lag| xor ^ bits[(at - lag) as usize])
}

#[test]
fn a_xor_is_counted_as_the_reference_does() {
    let (broken, bytes) = (broken(9000, 1), [0x5a, 0xc3, 0x17, 0x90, 0xee].repeat(99));
    for target in [broken.view().slice(3..8990), Sequence::bits(&bytes, BitOrder::Lsb)] {
        for (given, lags, phases, first) in [
            (&[][..], &[1][..], Phases::ALL, 0),
            (&[2, 77], &[3, 11, 17, 22, 64], Phases { cycle: 24, mask: 0x8001 }, 5),
            (&[9], &[300], Phases { cycle: 64, mask: 1 << 63 }, 1001),
        ] {
            let given = Vec::from_iter(given.iter().map(|&lag| Lagged { series: target, lag }));
            let scan = XorScan { target, given: &given, lags, phases, positions: first..3950 };
            for engine in engines() {
                assert_eq!(engine.count_xor(&scan).unwrap(), reference::count_xor(&scan));
            }
        }
    }
}

#[test]
fn the_pieces_of_a_long_count_add_up() {
    let bytes = Vec::from_iter((0..(1_u64 << 22) + 999).map(|i| ((i * i) >> 7) as u8));
    let (target, phases) = (Sequence::bits(&bytes, BitOrder::Msb), Phases { cycle: 24, mask: 6 });
    let given = [Lagged { series: target, lag: 13 }];
    let count = |positions| {
        let scan = XorScan { target, given: &given, lags: &[5, 900], phases, positions };
        Engine::default().count_xor(&scan).unwrap()
    };
    let halves = count(0..1 << 20).into_iter().zip(count(1 << 20..target.len()));
    assert_eq!(count(0..target.len()), Vec::from_iter(halves.map(|(a, b)| a + b)));
}

#[test]
fn phases_are_counted_across_tiles() {
    let (bits, ones) = (broken(800_000, 2), [0xff; 100_000]);
    for bits in [bits.view(), Sequence::bits(&ones, BitOrder::Msb)] {
        let (plain, positions) = (stream(bits), 101..bits.len() - 3);
        let sets: [&[u64]; 4] = [&[], &[13], &[96], &[1, 2, 3, 5, 8, 100]];
        let mut expected = vec![[0; LONGEST_CYCLE]; sets.len()];
        for (set, counts) in sets.iter().zip(&mut expected) {
            for at in positions.clone() {
                counts[at as usize % LONGEST_CYCLE] += plain[at as usize] ^ xor(&plain, at, set);
            }
        }
        for engine in engines() {
            assert_eq!(engine.xors_by_phase(bits, &sets, positions.clone()).unwrap(), expected);
        }
    }
}

#[test]
fn the_most_uneven_pairs_are_those_of_plain_loops() {
    let (past, present) = (broken(70_000, 3), broken(70_000, 4));
    let (plain, now) = (stream(past.view()), stream(present.view()));
    let rows = Vec::from_iter((1..40).map(|first| (first, first + 1..first + 12)));
    for len in [1, 700, 66_000] {
        let mut expected = Vec::new();
        for (first, seconds) in rows.clone() {
            let count = |lags: [u64; 2]| {
                let ones = (0..len).map(|at| now[at as usize] ^ xor(&plain, 50 + at, &lags)).sum();
                PairCount { lags, ones }
            };
            let mut row = Vec::from_iter(seconds.map(|second| count([first, second])));
            row.sort_by_key(|pair| std::cmp::Reverse((2 * pair.ones).abs_diff(len)));
            expected.extend_from_slice(&row[..2]);
        }
        for engine in engines() {
            let found = engine.uneven_pairs(present.view(), past.view(), 50..50 + len, &rows, 2);
            assert_eq!(found.unwrap(), expected);
        }
    }
}

#[test]
fn walsh_sums_are_those_of_plain_loops_under_any_cap() {
    let bytes: [u8; 40] = Rng::seed_from_u64(5).random();
    let (bits, weights) =
        (Sequence::bits(&bytes, BitOrder::Msb), [[-3, 5], [-4, 4], [-1, 7], [-6, 2]]);
    let plain = stream(bits);
    let sum = |depth: usize, lags: &[u64]| -> i64 {
        let weight =
            |at: usize| weights[(2 * plain[at - 5] + plain[at - 1]) as usize][plain[at] as usize];
        (depth..plain.len())
            .map(|at| weight(at) * (1 - 2 * xor(&plain, at as u64, lags) as i64))
            .sum()
    };
    let scan = |depth| WalshScan { bits, depth, given: &[5, 1], weights: &weights, kept: 3 };
    let lags_of = |set: u64| Vec::from_iter((1..=13).filter(|lag| set >> (lag - 1) & 1 == 1));
    let sets = (0..1_u64 << 13).filter(|set| set.count_ones() > 1).map(lags_of);
    let mut expected = Vec::from_iter(sets.map(|lags| WalshSum { sum: sum(13, &lags), lags }));
    expected.sort_by_key(|found| -found.sum.abs());
    for engine in engines() {
        assert_eq!(engine.largest_walsh_sums(&scan(13)).unwrap(), expected[..3]);
    }

    let capped = Engine::new(Settings { memory: Some(1 << 22), ..Settings::default() }).unwrap();
    let found = capped.largest_walsh_sums(&scan(22)).unwrap();
    assert!(found.iter().all(|found| found.sum == sum(22, &found.lags)));
    assert_eq!(found, Engine::default().largest_walsh_sums(&scan(22)).unwrap());
}

#[test]
fn a_recurrence_is_found_in_its_lane_and_in_no_other() {
    for lags in [&[1, 2][..], &[28, 31], &[60, 61, 63, 64], &[273, 607]] {
        let (degree, mut plain) = (lags[lags.len() - 1], stream(broken(9000, 6).view()));
        plain[1] = 1;
        let strided = Vec::from_iter(lags.iter().map(|lag| 3 * lag));
        for at in (1 + 3 * degree..plain.len() as u64).step_by(3) {
            plain[at as usize] = xor(&plain, at, &strided);
        }
        let bits =
            PackedSequence::from_symbols(&Vec::from_iter(plain.iter().map(|&bit| bit as u8)), 2)
                .unwrap();
        let lanes = [1, 2].map(|start| Lane { start, stride: 3, len: 2 * degree + 64 });
        for engine in engines() {
            let found = engine.shortest_recurrences(bits.view(), &lanes, 64).unwrap();
            assert_eq!(found, [Some(Polynomial::of_lags(lags)), None]);

            // Half of any stretch fixes a recurrence for the rest.
            let chance = (0..8).find_map(|more| {
                let lane = Lane { len: lanes[1].len + more, ..lanes[1] };
                let found = engine.shortest_recurrences(bits.view(), &[lane], 0).unwrap();
                Some((found[0].as_ref()?.lags(), lane.len))
            });
            let (chance, len) = chance.unwrap();
            let lane = Vec::from_iter(plain.iter().copied().skip(2).step_by(3));
            assert!((len / 2..len).all(|at| lane[at as usize] == xor(&lane, at, &chance)));
        }
    }
}

#[test]
fn polynomials_divide_and_have_periods() {
    let [taps, square, cycle] = [&[6, 7][..], &[12, 14], &[127]].map(Polynomial::of_lags);
    assert_eq!(square.divided_by(&taps), Some(taps.clone()));
    assert_eq!((taps.divided_by(&square), square.gcd(&cycle)), (None, taps.clone()));
    assert_eq!(
        (taps.period(126), taps.period(500), cycle.period(500)),
        (None, Some(127), Some(127))
    );
    let far = Polynomial::of_lags(&[899, 980]).gcd(&Polynomial::of_lags(&[448, 496]));
    assert_eq!(far.lags(), [28, 31]);
}
