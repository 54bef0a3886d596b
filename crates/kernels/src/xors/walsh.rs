//! The bias of every xor of recent bits at once, by the Walsh-Hadamard transform of a table of blocks.
//!
//! Each past gets a weight: how far the bits after it exceed what a model expects. The transform
//! gives, for each set of lags, the sum of those weights with a minus sign where the set's xor is 1:
//!
//! ```text
//! past (lags 2, 1)    00  01  10  11          set     {}  {1}  {2}  {1, 2}
//! weight              -3  +3  +3  -3    ->    sum      0    0    0     -12
//! ```

use fearless_simd::{Level, dispatch};

use super::largest::Largest;
use crate::zeroed::zeros;
use crate::{CountSlice, Engine, Entry, Error, Result, Sequence};

/// A table of this many sums is transformed in the nearest cache.
const CACHED_SUMS: usize = 1 << 12;
/// Smaller tables are transformed sooner than another thread wakes.
const PARALLEL_SUMS: usize = 1 << 17;
/// The table takes half of the memory, but may always have this many sums. Each halving of it
/// doubles the counting.
const LEAST_SUMS: u64 = 1 << 20;

/// Which sums to find.
#[derive(Clone, Copy, Debug)]
pub struct WalshScan<'a> {
    /// The bits.
    pub bits: Sequence<'a>,
    /// The sets are those of two or more of the lags 1 to this, which is at most 24.
    pub depth: usize,
    /// The lags, none past the depth, that form a position's context; the first is its highest bit.
    pub given: &'a [u64],
    /// For each context, the weight of a 0 and of a 1 after it.
    pub weights: &'a [[i64; 2]],
    /// How many sums to give.
    pub kept: usize,
}

/// A set of lags, and the sum of all positions' weights, negated where the set's xor is 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WalshSum {
    /// The lags, ascending.
    pub lags: Vec<u64>,
    /// The sum.
    pub sum: i64,
}

impl Engine {
    /// The sums that are furthest from 0, the furthest first. Ties go to the shorter reach.
    pub fn largest_walsh_sums(&self, scan: &WalshScan) -> Result<Vec<WalshSum>> {
        let WalshScan { bits, depth, given, weights, kept } = *scan;
        let fits = given.iter().all(|lag| (1..=depth as u64).contains(lag));
        if bits.alphabet() != 2 || depth > 24 || !fits || weights.len() != 1 << given.len() {
            return Err(Error::InvalidArgument("these bits, lags and weights do not fit".into()));
        }
        // A context is looked up in two halves, since a table of all pasts would not stay cached.
        let context =
            |past: usize| given.iter().fold(0, |code, lag| code << 1 | past >> (lag - 1) & 1);
        let half = depth.div_ceil(2);
        let [newer, older] =
            [0, half].map(|shift| Vec::from_iter((0..1 << half).map(|i| context(i << shift))));

        let low_lags = depth.min((self.memory() / 2 / 8).max(LEAST_SUMS).ilog2() as usize);
        let mut best = Largest::new(kept, 1);
        // Each pass takes the sets that have the same lags beyond the low ones.
        for high_set in (0..1_u64 << depth).step_by(1 << low_lags) {
            let mut sums: Vec<i64> = zeros(1 << low_lags);
            self.beside(size_of_val(&sums[..]) as u64).visit_blocks(
                &[bits],
                depth + 1,
                |shard| -> Result<()> {
                    let mut scratch = Vec::new();
                    let mut add = |past: usize, counts: [u64; 2]| {
                        let [zero, one] =
                            weights[newer[past & ((1 << half) - 1)] | older[past >> half]];
                        let is_odd =
                            high_set != 0 && (past as u64 & high_set).count_ones() % 2 == 1;
                        let weight = counts[0] as i64 * zero + counts[1] as i64 * one;
                        sums[past & ((1 << low_lags) - 1)] += if is_odd { -weight } else { weight };
                    };
                    for codes in shard.slice_ranges() {
                        match shard.slice(codes, &mut scratch) {
                            // Most cells may be empty, and to skip them would be a branch for each.
                            CountSlice::Dense { first, counts }
                                if (first | counts.len() as u64).is_multiple_of(2) =>
                            {
                                let pairs = (first as usize / 2..).zip(counts.as_chunks().0);
                                pairs.for_each(|(past, &counts)| add(past, counts));
                            }
                            slice => slice.entries().for_each(|Entry { code, count }| {
                                add(
                                    code as usize / 2,
                                    [count * (1 - code % 2), count * (code % 2)],
                                );
                            }),
                        }
                    }
                    Ok(())
                },
            )?;
            self.install(|| transform(self.level(), &mut sums));
            for (set, &sum) in (high_set..).zip(&sums) {
                if set & set.wrapping_sub(1) != 0 {
                    best.offer(sum.unsigned_abs(), (set, sum));
                }
            }
        }
        let lags = |set: u64| (1..=depth as u64).filter(|lag| set >> (lag - 1) & 1 == 1).collect();
        Ok(best.finish().map(|(set, sum)| WalshSum { lags: lags(set), sum }).collect())
    }
}

fn transform(level: Level, sums: &mut [i64]) {
    if sums.len() <= CACHED_SUMS {
        return dispatch!(level, _ => {
            let fours = sums.as_chunks_mut().0;
            let done = if fours.is_empty() { 0 } else { 2 };
            for four in fours {
                let [a, b, c, d] = *four;
                *four = [a + b + (c + d), a - b + (c - d), a + b - (c + d), a - b - (c - d)];
            }
            for lag in done..sums.len().ilog2() {
                sums.chunks_exact_mut(2 << lag).for_each(combine_halves);
            }
        });
    }
    let (first, second) = sums.split_at_mut(sums.len() / 2);
    if first.len() < PARALLEL_SUMS {
        [first, second].into_iter().for_each(|half| transform(level, half));
    } else {
        rayon::join(|| transform(level, first), || transform(level, second));
    }
    dispatch!(level, _ => combine_halves(sums));
}

/// Replaces the halves by their sum and their difference.
#[inline(always)]
fn combine_halves(sums: &mut [i64]) {
    let (first, second) = sums.split_at_mut(sums.len() / 2);
    for (a, b) in first.iter_mut().zip(second) {
        (*a, *b) = (*a + *b, *a - *b);
    }
}
