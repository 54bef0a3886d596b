//! Every method, at every vector level, against the reference.

use rand::{RngExt, SeedableRng};

use super::buckets::Partition;
use super::dense::{Dense, TableKind};
use super::method::BlockMethod;
use super::*;
use crate::job::Unwatched;
use crate::testing::{Gathered, Rng, cases, lengths, levels, pick, records};
use crate::{longest_block, reference};

/// Says whether the method has counted, rather than given up.
fn check(method: &dyn BlockMethod, work: Work) -> bool {
    let mut table = Gathered::default();
    let is_done = method.count(work, &mut |shard| table.add(shard)).unwrap();
    let expected = reference::count_blocks(work.parts[0], work.k);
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
        test(rng, Work::new(level, job, &parts, k));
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

#[test]
fn both_kinds_of_table_match_at_any_stride_and_in_several_passes() {
    let longest = |alphabet| (1_usize << 17).ilog(alphabet) as usize;
    for_each_work(&[2, 2, 3, 4, 5, 20, 256], longest, |rng, work| {
        let stride = rng.random_range(1..=longest(work.alphabet) - work.k + 1);
        let counters = work.table_size(stride).unwrap().superblocks;
        let kind = TableKind::PerThread { threads: 1 };
        assert!(check(&Dense { stride, counters, kind }, work));

        let passes = if stride == 1 { pick(rng, &[1, 3, 4]) } else { 1 };
        let (slice_bits, capacity) = (pick(rng, &[9, 16, 17]), pick(rng, &[4, 64]));
        let kind = TableKind::Shared(Partition { slice_bits, capacity });
        assert!(check(&Dense { stride, counters: counters.div_ceil(passes), kind }, work));
    });
}
