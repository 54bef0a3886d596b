//! The scalar popcount scan: for each lag and each mask of a context and a present bit, the ones
//! of `mask & shifted`, a 64-bit word at a time, in tiles that fit the cache.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Error, LagCounts, LagScan, Result, Sequence};

/// The words of a tile: the masks of five steps then fit the first cache.
const TILE_WORDS: usize = 96;

/// The counts of `scan`, whose series must be binary, with one record and no gaps. Runs in the
/// current rayon pool, with the CPU's popcount instruction.
pub fn popcount_scan(scan: &LagScan) -> Result<LagCounts> {
    scan.check()?;
    let mut all = scan.given.iter().map(|given| given.series).chain([scan.target, scan.source]);
    if !all.all(|series| series.alphabet() == 2 && series.is_unbroken()) {
        let cause = "the popcount scan takes two symbols, in one record with no gaps";
        return Err(Error::InvalidArgument(cause.into()));
    }
    let start = scan.given.iter().fold(scan.positions.start, |start, given| start.max(given.lag));
    let (end, tile) = (scan.positions.end, 64 * TILE_WORDS as u64);
    let tiles = end.saturating_sub(start).div_ceil(tile) as usize;
    let counts = (0..tiles)
        .into_par_iter()
        .with_min_len(tiles / (8 * rayon::current_num_threads()))
        .map(|index| start + index as u64 * tile)
        .fold(
            || LagCounts::zeros(scan),
            |mut counts, first| {
                count_tile_natively(scan, first..end.min(first + tile), &mut counts.counts);
                counts
            },
        )
        .reduce_with(|mut sum, part| {
            sum.counts.iter_mut().zip(part.counts).for_each(|(sum, count)| *sum += count);
            sum
        });
    Ok(counts.unwrap_or_else(|| LagCounts::zeros(scan)))
}

fn count_tile_natively(scan: &LagScan, positions: Range<u64>, counts: &mut [u64]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn with_popcnt(scan: &LagScan, positions: Range<u64>, counts: &mut [u64]) {
            count_tile(scan, positions, counts);
        }
        // SAFETY: the CPU has just reported the instruction.
        return unsafe { with_popcnt(scan, positions, counts) };
    }
    count_tile(scan, positions, counts);
}

type Words = [u64; TILE_WORDS];

#[inline(always)]
fn count_tile(scan: &LagScan, positions: Range<u64>, counts: &mut [u64]) {
    let Range { start, end } = positions;
    let from = |first: u64| -> Words {
        let tail = |word: usize, first: u64| {
            let skipped = first.saturating_sub(start + 64 * word as u64).min(64);
            u64::MAX.unbounded_shr(skipped as u32)
        };
        std::array::from_fn(|word| tail(word, first) & !tail(word, end))
    };
    let mut masks = vec![from(start)];
    for (series, lag) in scan.given.iter().map(|g| (g.series, g.lag)).chain([(scan.target, 0)]) {
        let bits: Words = std::array::from_fn(|i| word(series, start + 64 * i as u64, lag));
        let split =
            |mask: &Words| [!0, 0].map(|flip| std::array::from_fn(|i| mask[i] & (bits[i] ^ flip)));
        masks = masks.iter().flat_map(split).collect();
    }
    let mut totals = Vec::new();
    for mask in &masks {
        totals.push(common_ones(mask, mask));
    }

    let reach = scan.lags.end - 1;
    let past_words = 0..TILE_WORDS as u64 + scan.lag_count() / 64 + 1;
    let past: Vec<u64> = past_words.map(|i| word(scan.source, start + 64 * i, reach)).collect();
    for (lag, table) in scan.lags.clone().zip(counts.chunks_exact_mut(2 * masks.len())) {
        let (past, shift) =
            (&past[(reach - lag) as usize / 64..][..=TILE_WORDS], (reach - lag) % 64);
        let shifted = std::array::from_fn(|i| past[i] << shift | past[i + 1] >> 1 >> (63 - shift));
        let old_enough = (lag > start).then(|| from(lag));
        for (index, mask) in masks.iter().enumerate() {
            let ones = common_ones(mask, &shifted);
            let total = old_enough.as_ref().map_or(totals[index], |old| common_ones(mask, old));
            let cell = index / 2 * 4 + index % 2;
            table[cell] += total - ones;
            table[cell + 2] += ones;
        }
    }
}

#[inline(always)]
fn common_ones(a: &Words, b: &Words) -> u64 {
    let mut ones = 0;
    for (a, b) in a.iter().zip(b) {
        ones += u64::from((a & b).count_ones());
    }
    ones
}

/// The 64 bits from `lag` before `position` on, clear before the start of the series.
fn word(series: Sequence, position: u64, lag: u64) -> u64 {
    let first = position.saturating_sub(lag).min(series.len());
    series.block(first, 64).unbounded_shr(lag.saturating_sub(position).min(64) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BitOrder, Lagged, reference};

    #[test]
    fn matches_the_reference() {
        let bytes = crate::testing::random_bytes(2000, 0);
        let series = Sequence::bits(&bytes, BitOrder::Lsb).slice(5..15_990);
        let given = [3, 70, 1].map(|lag| Lagged { series, lag });
        for (steps, lags, start) in [(0, 1..130, 0), (1, 1..65, 64), (3, 60..200, 0)] {
            let (given, positions) = (&given[..steps], start..series.len());
            let scan =
                LagScan { target: series, given, source: series, lags, positions, coarser: None };
            assert!(popcount_scan(&scan).unwrap() == reference::scan_lags(&scan));
        }
    }
}
