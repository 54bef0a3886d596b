//! Counts the xor of a bit and two earlier ones, for very many pairs of lags.
//!
//! For a first lag i, the series a = present ^ past(i) is formed once. Each second lag j then costs
//! one popcount, that of a lag scan, since the ones of a ^ past(j) are |a| + |past(j)| - 2 |a & past(j)|.

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::past::{Past, clear, extent, read};
use crate::cpu::{common_ones, has_vector_popcount};
use crate::workers::share;
use crate::{Engine, Result, Sequence};

/// The positions of a tile, whose series stay in the nearest cache.
const TILE: u64 = 1 << 16;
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
            for start in (0..len).step_by(TILE as usize) {
                let end = len.min(start + TILE);
                let own = positions.start + start..positions.start + end;
                add_tile(self.level(), &read(present, start..end), past, own, rows, &mut ones);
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

fn add_tile(
    level: Level,
    present: &[u8],
    past: Sequence,
    positions: Range<u64>,
    rows: &[Row],
    ones: &mut [Vec<u64>],
) {
    let lags =
        extent(rows.iter().flat_map(|(first, seconds)| [*first, seconds.start, seconds.end - 1]));
    let padding = positions.end - positions.start..8 * present.len() as u64;
    let (mut ones_at, past) =
        (vec![None; *lags.end() as usize + 1], Past::new(level, past, &positions, lags));
    let (mut all, mut sum) = (vec![0xff; present.len()], present.to_vec());
    clear(&mut all, padding.clone());
    let direct = has_vector_popcount(level);
    for ((first, seconds), ones) in rows.iter().zip(ones) {
        sum.copy_from_slice(present);
        past.add_to(&mut sum, &[*first]);
        clear(&mut sum, padding.clone());
        dispatch!(level, simd => {
            let own = common_ones(simd, &all, &sum, direct);
            // The lags of one shift read the same bytes, which stay in the nearest cache.
            for shift in 0..8 {
                for index in (shift..ones.len()).step_by(8) {
                    let lag = seconds.start + index as u64;
                    let (other, known) = (past.at(lag), &mut ones_at[lag as usize]);
                    let theirs = match *known {
                        Some(theirs) => theirs,
                        None => *known.insert(common_ones(simd, &all, other, direct)),
                    };
                    ones[index] += own + theirs - 2 * common_ones(simd, &sum, other, direct);
                }
            }
        });
    }
}

/// Ties go to the smaller lag.
fn most_uneven((first, seconds): &Row, ones: &[u64], len: u64, kept: usize) -> Vec<PairCount> {
    let excess = |ones: u64| (2 * ones).abs_diff(len);
    let (mut best, mut least) = (Vec::<PairCount>::new(), None);
    for (second, &ones) in seconds.clone().zip(ones) {
        if Some(excess(ones)) > least {
            best.push(PairCount { lags: [*first, second], ones });
            best.sort_by_key(|pair| Reverse(excess(pair.ones)));
            best.truncate(kept);
            least = best.get(kept - 1).map(|pair| excess(pair.ones));
        }
    }
    best
}
