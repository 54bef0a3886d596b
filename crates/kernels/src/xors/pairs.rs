//! Counts the xor of a bit and two earlier ones, for very many pairs of lags.
//!
//! For a first lag i, the series present ^ past(i) is formed once. Each second lag then costs one xor
//! and one popcount for each vector, which is loaded once for four first lags.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::largest::Largest;
use super::past::{Lines, Past, clear, extent, read};
use crate::cpu::load_bytes;
use crate::workers::share;
use crate::{Engine, Result, Sequence};

/// The positions of a tile, whose series stay in the nearest cache, and whose counts fit 16 bits.
const TILE: u64 = 1 << 15;
/// The first lags that share one reading of the past.
const TASK_ROWS: usize = 32;

/// A first lag, and the second lags to try with it.
type Row = (u64, Range<u64>);

/// How often the xor of a bit and two others is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairCount {
    /// The lags of the others.
    pub lags: [u64; 2],
    /// The count.
    pub ones: u64,
}

impl Engine {
    /// Counts the xor of `present` and two lags of `past`, at `positions` of the latter. `present`
    /// has a bit for each of them. Of each row, the `kept` pairs that are furthest from even come
    /// back, in the order of the rows.
    pub fn uneven_pairs(
        &self,
        present: Sequence,
        past: Sequence,
        positions: Range<u64>,
        rows: &[Row],
        kept: usize,
    ) -> Result<Vec<PairCount>> {
        let (tasks, len) =
            (Vec::from_iter(rows.chunks(TASK_ROWS)), positions.end - positions.start);
        let count = |found: &mut Vec<(usize, Vec<PairCount>)>, task: usize| {
            let rows = tasks[task];
            let mut ones = Vec::from_iter(rows.iter().map(|row| vec![0; row.1.clone().count()]));
            let wanted = second_lags(rows);
            for start in (0..len).step_by(TILE as usize) {
                let end = len.min(start + TILE);
                let own = positions.start + start..positions.start + end;
                add_tile(
                    self.level(),
                    &read(present, start..end, 0),
                    past,
                    own,
                    rows,
                    &wanted,
                    &mut ones,
                );
                self.advance(0)?;
            }
            let best =
                rows.iter().zip(ones).flat_map(|(row, ones)| most_uneven(row, &ones, len, kept));
            found.push((task, best.collect()));
            self.advance(len / tasks.len() as u64)
        };
        let found = self.install(|| share(tasks.len(), usize::MAX, || Ok(Vec::new()), count))?;
        let mut found = found.concat();
        found.sort_unstable_by_key(|&(task, _)| task);
        Ok(found.into_iter().flat_map(|(_, pairs)| pairs).collect())
    }
}

/// The second lags of any of `rows`. Those of one shift come together, since they read the same bytes.
fn second_lags(rows: &[Row]) -> Vec<u64> {
    let lags = extent(rows.iter().flat_map(|(_, seconds)| [seconds.start, seconds.end - 1]));
    let by_shift = (0..8).flat_map(|shift| lags.clone().skip(shift).step_by(8));
    by_shift.filter(|lag| rows.iter().any(|(_, seconds)| seconds.contains(lag))).collect()
}

fn add_tile(
    level: Level,
    present: &[u8],
    past: Sequence,
    positions: Range<u64>,
    rows: &[Row],
    wanted: &[u64],
    ones: &mut [Vec<u64>],
) {
    let lags = extent(rows.iter().map(|row| row.0).chain(wanted.iter().copied()));
    let padding = positions.end - positions.start..8 * present.len() as u64;
    let past = Past::new(level, past, &positions, lags);
    let others = wanted.iter().map(|&lag| (lag, past.at(lag)));
    let (others, mut mask) = (Vec::from_iter(others), Lines::zeros(present.len()));
    mask.fill(0xff);
    clear(&mut mask, padding);
    let mut sums: [Lines; 4] = std::array::from_fn(|_| mask.clone());
    for (rows, ones) in rows.chunks(4).zip(ones.chunks_mut(4)) {
        for (sum, (first, _)) in sums.iter_mut().zip(rows) {
            sum.copy_from_slice(present);
            past.add_to(sum, &[*first]);
        }
        let sums = sums.each_ref().map(|sum| &sum[..]);
        let seconds: [_; 4] =
            std::array::from_fn(|row| rows.get(row).map_or(0..0, |row| row.1.clone()));
        dispatch!(level, simd => for (lag, other) in &others {
            let [a, b, c, d] = &seconds;
            if a.contains(lag) || b.contains(lag) || c.contains(lag) || d.contains(lag) {
                let mut four = unequal(simd, sums, other, &mask);
                for (seconds, ones) in seconds.iter().zip(&mut *ones) {
                    if let Some(ones) = ones.get_mut(lag.wrapping_sub(seconds.start) as usize) {
                        *ones += four & 0xffff;
                    }
                    four >>= 16;
                }
            }
        });
    }
}

/// In how many bits of the `mask` each of `sums` differs from `other`, as four numbers of 16 bits.
#[inline(always)]
fn unequal<S: Simd>(simd: S, sums: [&[u8]; 4], other: &[u8], mask: &[u8]) -> u64 {
    let mut ones = [S::u64s::splat(simd, 0); 4];
    let [a, b, c, d] = sums.map(|sum| sum.chunks_exact(S::u8s::LEN));
    let others = other.chunks_exact(S::u8s::LEN).zip(mask.chunks_exact(S::u8s::LEN));
    for (((a, b), (c, d)), (other, mask)) in a.zip(b).zip(c.zip(d)).zip(others) {
        let (other, mask) = (load_bytes(simd, other), load_bytes(simd, mask));
        for (ones, sum) in ones.iter_mut().zip([a, b, c, d]) {
            *ones += ((load_bytes(simd, sum) ^ other) & mask).count_ones();
        }
    }
    (ones[0] + (ones[1] << 16) + (ones[2] << 32) + (ones[3] << 48)).reduce_sum()
}

/// Ties go to the smaller lag.
fn most_uneven((first, seconds): &Row, ones: &[u64], len: u64, kept: usize) -> Vec<PairCount> {
    let mut best = Largest::new(kept, 0);
    for (second, &ones) in seconds.clone().zip(ones) {
        best.offer((2 * ones).abs_diff(len), PairCount { lags: [*first, second], ones });
    }
    best.finish().collect()
}
