//! Counts by one increment for each position and lag: best for a lag or two, or a large alphabet.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::column::Column;
use super::read;
use crate::{LagScan, Lagged};

/// A worker's copy of the table, in cells half as wide, so that more of it stays in the cache.
pub(super) struct Histogram {
    counts: Vec<u32>,
    positions: u64,
}

impl Histogram {
    pub fn new(cells: usize) -> Self {
        Self { counts: vec![0; cells], positions: 0 }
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
                ..=8 => count::<_, 8, u8>(simd, &cell, table),
                9..=16 => count::<_, 16, u16>(simd, &cell, table),
                _ => count::<_, 32, u32>(simd, &cell, table),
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

/// Counts the values of `cells`. `Field` is the integer of `BITS` bits.
#[inline(always)]
fn count<S: Simd, const BITS: usize, Field: bytemuck::Pod + Into<u32>>(
    simd: S,
    cells: &Column,
    table: &mut [u32],
) {
    for (vector, present) in cells.present.words.chunks_exact(S::u64s::LEN).enumerate() {
        let absent: u32 = present.iter().map(|word| word.count_zeros()).sum();
        if absent as usize == 64 * present.len() {
            continue;
        }
        let mut fields = [[0; super::plane::VECTOR_WORDS]; BITS];
        let fields = &mut fields.as_flattened_mut()[..BITS * S::u64s::LEN];
        let rows = cells.fields::<S, BITS>(simd, vector * S::u64s::LEN);
        for (row, words) in rows.iter().zip(fields.chunks_exact_mut(S::u64s::LEN)) {
            row.store_slice(words);
        }
        for &field in bytemuck::cast_slice::<u64, Field>(fields) {
            // Only a symbol outside its alphabet has no cell.
            if let Some(count) = table.get_mut(field.into() as usize) {
                *count += 1;
            }
        }
        table[0] -= absent;
    }
}
