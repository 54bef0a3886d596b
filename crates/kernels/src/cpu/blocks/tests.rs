//! Every method, at every vector level, against the reference.

use rand::{RngExt, SeedableRng};

use super::divisor::{Divisor, Reciprocal};
use super::method::BlockMethod;
use super::partitioned::Partitioned;
use super::per_thread::PerThread;
use super::sparse::Sorted;
use super::*;
use crate::job::Unwatched;
use crate::testing::{Gathered, Rng, cases, lengths, levels, pick, random_bytes, records};
use crate::{BitOrder, longest_block, reference};

/// Says whether the method has counted, rather than given up.
fn check(method: &dyn BlockMethod, work: Work) -> bool {
    let mut table = Gathered::default();
    let is_done = method.count(work, &mut |shard| table.add(shard)).unwrap();
    let count =
        if work.is_canonical { reference::count_canonical_blocks } else { reference::count_blocks };
    let expected = count(work.parts[0], work.k);
    assert!(!is_done || table.entries.into_iter().eq(expected), "{method:?}, k = {}", work.k);
    assert_eq!(
        table.covered,
        if is_done { block_space(work.alphabet, work.k).unwrap() } else { 0 }
    );
    is_done
}

/// Runs `test` on seeded jobs with up to `longest` symbols in a block.
fn for_each_work(
    alphabets: &[usize],
    longest: fn(usize) -> usize,
    mut test: impl FnMut(&mut Rng, Work),
) {
    for (seed, level) in (0..cases(400)).zip(levels().into_iter().cycle()) {
        println!("seed {seed} at {level:?}");
        let rng = &mut Rng::seed_from_u64(seed);
        let (alphabet, lengths) = (pick(rng, alphabets), lengths(rng));
        let packed = records(rng, alphabet, &lengths);
        let parts = [packed.view().slice(pick(rng, &[0, 1, 7])..u64::MAX)];
        let job = Job { memory: pick(rng, &[1 << 16, 1 << 22]), monitor: &Unwatched };
        let k = rng.random_range(1..=longest(alphabet)).div_ceil(pick(rng, &[1, 1, 4]));
        let (is_canonical, threads) = (alphabet == 4 && rng.random(), pick(rng, &[1, 1, 3]));
        test(rng, Work { is_canonical, threads, ..Work::new(level, job, &parts, k) });
    }
}

#[test]
fn every_listed_method_matches_the_reference() {
    let mut counted = vec![0; METHODS.len()];
    for_each_work(&[1, 2, 2, 2, 3, 4, 5, 20, 256], longest_block, |rng, work| {
        let rival = sparse::offer(work);
        assert!(check(&*rival.method, work));
        // Methods make their offers for a longer input than they get.
        let claimed = Work { blocks: 1 << rng.random_range(12..20), runs: 1, ..work };
        for (offer, counted) in METHODS.iter().zip(&mut counted) {
            let offer = offer(claimed, &sparse::offer(claimed));
            *counted += usize::from(offer.is_some_and(|offer| check(&*offer.method, work)));
        }
    });
    assert!(!counted.contains(&0), "{counted:?}");
}

#[test]
fn sliced_bits_match_at_every_length() {
    for_each_work(&[2], |_| 6, |_, work| assert!(check(&sliced::Sliced, work)));
}

fn fits_a_table(alphabet: usize) -> usize {
    (1_usize << 17).ilog(alphabet) as usize
}

#[test]
fn a_table_for_each_thread_matches_at_any_stride() {
    for_each_work(&[2, 2, 3, 4, 5, 20, 256], fits_a_table, |rng, work| {
        let longest = (fits_a_table(work.alphabet) - work.k + 1).min(*work.strides().end());
        assert!(check(&PerThread { stride: rng.random_range(1..=longest), threads: 1 }, work));
    });
}

#[test]
fn a_partitioned_table_matches_in_every_shape_and_in_several_batches_rounds_and_passes() {
    for_each_work(&[2, 2, 2, 3, 4, 4, 5, 20, 256], fits_a_table, |rng, work| {
        let space = work.space(1).unwrap();
        let shapes = partitioned::shapes(work, space).filter(|shape| space / shape.2 <= 1 << 10);
        let (stride, group, cells) = pick(rng, &shapes.collect::<Vec<_>>());
        let (batch, task) = pick(rng, &[(1, 300), (999, 64), (9999, 9999)]);
        let (counters, is_wide) = (space.div_ceil(pick(rng, &[1, 1, 3, 4])), rng.random());
        let rounds = pick(rng, &[1, 2, 5]);
        let plan = Partitioned { stride, group, cells, batch, task, rounds, counters, is_wide };
        assert!(check(&plan, work));
    });
}

#[test]
fn partitioned_counters_of_both_widths_carry() {
    let mut bytes = random_bytes(40_000, 1);
    bytes[9000..].fill(0);
    let (parts, job) =
        ([Sequence::bits(&bytes, BitOrder::Msb)], Job { memory: 1 << 22, monitor: &Unwatched });
    for (is_wide, level) in [false, true].into_iter().zip(levels().into_iter().cycle()) {
        let plan = Partitioned {
            stride: 4,
            group: 2,
            cells: 64,
            batch: 999,
            task: 999,
            rounds: 3,
            counters: 256,
            is_wide,
        };
        assert!(check(&plan, Work::new(level, job, &parts, 8)));
    }
}

#[test]
fn sorting_matches_when_batches_and_lists_overflow() {
    for_each_work(&[1, 2, 2, 3, 4, 4, 20, 256], longest_block, |rng, work| {
        let (batch, task) = pick(rng, &[(100, 7), (700, 300), (1 << 15, 999)]);
        assert!(check(&Sorted { batch, task, entries: pick(rng, &[40, 300, 9999]) }, work));
    });
}

#[test]
fn a_reciprocal_divides_exactly() {
    for divisor in [1, 2, 3, 7, 3u64.pow(19), 255u64.pow(4), (1 << 32) + 1] {
        let last = u64::MAX >> 1;
        for value in
            [0, divisor - 1, divisor, last / divisor * divisor - 1, last / divisor * divisor, last]
        {
            assert_eq!(Reciprocal::new(divisor).split(value), (value / divisor, value % divisor));
            let (value, unit, size) = (value as u32, divisor.min(1 << 30), 3);
            assert_eq!(
                Reciprocal::digits(unit, size)(value) as u64,
                u64::from(value) / unit % size
            );
        }
    }
}
