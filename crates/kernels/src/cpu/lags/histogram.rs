//! Counts by one increment for each position and lag: best for a lag or two, or a large alphabet.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bits::{load_words, transpose};
use super::column::Column;
use super::plane::low_bits;
use super::read;
use crate::{LagScan, Lagged};

/// A worker's copy of the table, in cells half as wide, so that more of it stays in the cache.
pub(super) struct Histogram {
    counts: Vec<u32>,
    positions: u64,
}

impl Histogram {
    pub fn new(cells: usize) -> Self {
        Self { counts: crate::huge::zeros(cells), positions: 0 }
    }

    /// Whether another tile might overflow a cell.
    pub fn is_full(&self) -> bool {
        self.positions >= 1 << 31
    }

    pub fn add(&mut self, level: Level, scan: &LagScan, positions: &Range<u64>) {
        self.positions += positions.end - positions.start;
        let context = read::context(level, scan.target, scan.given, positions);
        let present = read::shifted(level, scan.target, 0, positions);
        let cells = self.counts.len() / scan.lag_count() as usize;
        for (lag, table) in scan.lags.clone().zip(self.counts.chunks_mut(cells)) {
            let past =
                read::lagged(level, scan.target, Lagged { series: scan.source, lag }, positions);
            let cell = context.append(past).append(present.clone());
            dispatch!(level, simd => match cell.digits.len() {
                ..=8 => count::<_, 8>(simd, &cell, table),
                9..=16 => count::<_, 16>(simd, &cell, table),
                _ => count::<_, 32>(simd, &cell, table),
            });
        }
    }

    pub fn drain_into(&mut self, table: &mut [u64]) {
        self.positions = 0;
        for (sum, count) in table.iter_mut().zip(&mut self.counts).filter(|(_, count)| **count > 0)
        {
            *sum += u64::from(std::mem::take(count));
        }
    }
}

/// Counts the values of `cells`, which fit in `BITS` bits.
#[inline(always)]
fn count<S: Simd, const BITS: usize>(simd: S, cells: &Column, table: &mut [u32]) {
    for (vector, present) in cells.present.words.chunks_exact(S::u64s::LEN).enumerate() {
        let present = load_words(simd, present);
        if present.simd_eq(0).all_true() {
            continue;
        }
        let mut rows = [S::u64s::splat(simd, 0); BITS];
        for (row, digit) in rows.iter_mut().zip(&cells.digits) {
            *row = load_words(simd, &digit.words[vector * S::u64s::LEN..]) & present;
        }
        transpose::<S>(&mut rows, 1);
        for row in &rows {
            // Whole words are loaded first, so that no increment waits for the address of another.
            for &words in row.as_slice().as_chunks::<2>().0 {
                for word in words {
                    for field in 0..64 / BITS {
                        // Only a symbol outside its alphabet has no cell.
                        if let Some(count) =
                            table.get_mut((word >> (field * BITS) & low_bits(BITS)) as usize)
                        {
                            *count += 1;
                        }
                    }
                }
            }
        }
        table[0] -= present.count_zeros().reduce_sum() as u32;
    }
}
