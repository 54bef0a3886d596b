//! Counts the shortest blocks of bits with vector ANDs and popcounts.
//!
//! For a *set* of a block's digits, AND the input shifted by each: the popcount is the number of blocks
//! with ones at all of them. Inclusion and exclusion then gives each block's count:
//!
//! ```text
//! input         0 1 1 0 1 1 1    has 6 blocks of 2 bits
//! older digit   0 1 1 0 1 1      4 are 1x    so 10 occurs 4 - 3 = 1 time,
//! newer digit   1 1 0 1 1 1      5 are x1       01 occurs 5 - 3 = 2 times,
//! both          0 1 0 0 1 1      3 are 11       00 occurs 6 - 4 - 5 + 3 = 0 times
//! ```
//!
//! A set and its shifts, such as x1 and 1x, differ only at the two ends, so half the sets will do.

use fearless_simd::{dispatch, prelude::*};

use super::method::{BlockMethod, Offer, Work};
use super::pass::Pass;
use crate::cpu::vector::{load_bytes, vector_bits};
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Result, Shard, Tile};

/// By the bits of a vector, the longest blocks for which this beats any table.
const LONGEST: [(usize, usize); 3] = [(128, 3), (256, 4), (512, 6)];
/// Shorter runs do not fill enough vectors.
const MIN_BLOCKS_PER_RUN: u64 = 1 << 11;

#[derive(Debug)]
pub(super) struct Sliced;

pub(super) fn offer(work: Work, _rival: &Offer) -> Option<Offer> {
    let (_, longest) = LONGEST.into_iter().find(|&(bits, _)| vector_bits(work.level) <= bits)?;
    (work.alphabet == 2 && work.k <= longest && work.blocks / work.runs >= MIN_BLOCKS_PER_RUN)
        .then(|| Offer { method: Box::new(Sliced), cycles: 0.0, is_slow: false })
}

impl BlockMethod for Sliced {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let counts = count(Pass::new(work, 1).begin(1))?;
        sink(&Shard::dense(0..1 << work.k, &counts)).map(|()| true)
    }
}

fn count(pass: &Pass) -> Result<Vec<u64>> {
    let k = pass.superblocks.k;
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
    for digit in (0..k).map(|digit| 1 << digit) {
        for set in (0..1 << k).filter(|set| set & digit == 0) {
            counts[set] -= counts[set | digit];
        }
    }
    Ok(counts)
}

/// Adds to `ones[set]` the number of blocks that have ones wherever the code `set` has.
#[inline(always)]
fn add_run<S: Simd>(simd: S, tile: Tile, blocks: usize, k: usize, ones: &mut [u64]) {
    // For each set that holds the newest digit, by the rest of its code.
    let newest: &[u64] = match k {
        1 => &popcounts::<S, 1, 1, false>(simd, tile, blocks),
        2 => &popcounts::<S, 2, 2, false>(simd, tile, blocks),
        3 => &popcounts::<S, 3, 4, false>(simd, tile, blocks),
        4 => &popcounts::<S, 4, 8, false>(simd, tile, blocks),
        5 => &popcounts::<S, 5, 16, false>(simd, tile, blocks),
        // The registers hold only half of the sums.
        _ => &[
            popcounts::<S, 6, 16, false>(simd, tile, blocks),
            popcounts::<S, 6, 16, true>(simd, tile, blocks),
        ]
        .concat(),
    };
    // A set that is one digit older gains a match before the first block and loses that of the last.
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

/// Of the first `SETS` sets, or of those with the `OLDEST` digit added.
#[inline(always)]
fn popcounts<S: Simd, const K: usize, const SETS: usize, const OLDEST: bool>(
    simd: S,
    tile: Tile,
    blocks: usize,
) -> [u64; SETS] {
    let (bytes, zero) = (S::u8s::LEN, S::u64s::simd_from(simd, 0));
    let (first, end) = (tile.first_bit, tile.first_bit + blocks);
    let mut sums = [zero; SETS];
    for start in (0..end).step_by(8 * bytes) {
        let words = &tile.bytes[start / 8..][..bytes + 8];
        let older = load_bytes(simd, words).swap_bytes();
        let newer = load_bytes(simd, &words[8..]).swap_bytes();
        let mut digits = [older; K];
        for (digit, bits) in digits[..K - 1].iter_mut().enumerate() {
            let shift = (K - 1 - digit) as u32;
            *bits = older << shift | newer >> (64 - shift);
        }
        if start < first || start + 8 * bytes > end {
            let from = |bit: usize, lane: usize| {
                u64::MAX.unbounded_shr(bit.saturating_sub(start + 64 * lane).min(64) as u32)
            };
            digits[0] &= S::u64s::from_fn(simd, |lane| from(first, lane) & !from(end, lane));
        }
        let mut products = [if OLDEST { digits[0] & older } else { digits[0] }; SETS];
        for set in 1..SETS {
            products[set] = products[set & (set - 1)] & digits[1 + set.trailing_zeros() as usize];
        }
        for (sum, product) in sums.iter_mut().zip(products) {
            *sum += product.count_ones();
        }
    }
    sums.map(|sum| sum.as_slice().iter().sum())
}
