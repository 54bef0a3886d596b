//! Counts the shortest blocks of bits with vector ANDs and popcounts.
//!
//! For a set of places in a block, AND the input shifted by each: the popcount is the number of blocks
//! with ones at all of them, and inclusion and exclusion over the sets gives each block's count. A set
//! and its shifts have the same popcount but for the two ends, so half the sets will do.

use fearless_simd::{Level, dispatch, prelude::*};

use super::Pass;
use crate::workers::share;
use crate::{Result, Tile};

/// The longest blocks for which this beats a table of windows.
pub(super) fn longest(level: Level) -> usize {
    match dispatch!(level, simd => lanes(simd)) {
        ..=2 => 3,
        3..=4 => 4,
        _ => 6,
    }
}

fn lanes<S: Simd>(_: S) -> usize {
    S::u64s::LEN
}

/// The count of every block of `pass`.
pub(super) fn count(pass: &Pass) -> Result<Vec<u64>> {
    let k = pass.windows.k;
    let start = || Ok((vec![0; 1 << k], Vec::new()));
    let states = share(pass.tasks.len(), usize::MAX, start, |(ones, scratch), task| {
        let sequence = pass.tasks[task];
        dispatch!(pass.level, simd => {
            for run in sequence.runs() {
                add_run(simd, sequence.tile(run.start..run.end, scratch), run.blocks(k) as usize, k, ones);
            }
        });
        pass.done(task)
    })?;
    let mut counts: Vec<u64> =
        (0..1 << k).map(|set| states.iter().map(|(ones, _)| ones[set]).sum()).collect();
    for place in (0..k).map(|place| 1 << place) {
        for set in (0..1 << k).filter(|set| set & place == 0) {
            counts[set] -= counts[set | place];
        }
    }
    Ok(counts)
}

/// Adds to `ones[set]` the number of blocks that have ones wherever the code `set` has.
#[inline(always)]
fn add_run<S: Simd>(simd: S, tile: Tile, blocks: usize, k: usize, ones: &mut [u64]) {
    // For each set that holds the newest place, by the rest of its code.
    let newest: &[u64] = match k {
        1 => &popcounts::<S, 1, 1>(simd, tile, blocks),
        2 => &popcounts::<S, 2, 2>(simd, tile, blocks),
        3 => &popcounts::<S, 3, 4>(simd, tile, blocks),
        4 => &popcounts::<S, 4, 8>(simd, tile, blocks),
        5 => &popcounts::<S, 5, 16>(simd, tile, blocks),
        _ => &popcounts::<S, 6, 32>(simd, tile, blocks),
    };
    // A set that is one place older gains a match before the first block and loses that of the last.
    let edges = [0, blocks].map(|block| (tile.word(block) >> (64 - k) >> 1) as usize);
    ones[0] += blocks as u64;
    for (rest, &count) in newest.iter().enumerate() {
        let (mut set, mut count) = (rest << 1 | 1, count);
        while set < 1 << k {
            ones[set] += count;
            let [gained, lost] = edges.map(|edge| u64::from(edge & set == set));
            (set, count) = (set << 1, (count + gained).wrapping_sub(lost));
        }
    }
}

#[inline(always)]
fn popcounts<S: Simd, const K: usize, const SETS: usize>(
    simd: S,
    tile: Tile,
    blocks: usize,
) -> [u64; SETS] {
    let (bytes, zero) = (S::u8s::LEN, S::u64s::simd_from(simd, 0));
    let (first, end) = (tile.first_bit, tile.first_bit + blocks);
    let mut sums = [zero; SETS];
    for start in (0..end).step_by(8 * bytes) {
        let words = &tile.bytes[start / 8..][..bytes + 8];
        let older = S::u64s::from_bytes(S::u8s::from_slice(simd, &words[..bytes])).swap_bytes();
        let newer = S::u64s::from_bytes(S::u8s::from_slice(simd, &words[8..])).swap_bytes();
        let mut places = [older; K];
        for (place, bits) in places[..K - 1].iter_mut().enumerate() {
            let shift = (K - 1 - place) as u32;
            *bits = older << shift | newer >> (64 - shift);
        }
        if start < first || start + 8 * bytes > end {
            let from = |bit: usize, lane: usize| {
                u64::MAX.unbounded_shr(bit.saturating_sub(start + 64 * lane).min(64) as u32)
            };
            places[0] &= S::u64s::from_fn(simd, |lane| from(first, lane) & !from(end, lane));
        }
        let mut products = [places[0]; SETS];
        for set in 1..SETS {
            products[set] = products[set & (set - 1)] & places[1 + set.trailing_zeros() as usize];
        }
        for (sum, product) in sums.iter_mut().zip(products) {
            *sum += product.count_ones();
        }
    }
    sums.map(|sum| sum.as_slice().iter().sum())
}
