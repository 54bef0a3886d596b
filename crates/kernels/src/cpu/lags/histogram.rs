//! Counts by one increment for each position and lag: best for a lag or two, or for a table that is
//! about as large as the data.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bits::transpose;
use super::column::Column;
use super::plane::low_bits;
use super::read;
use crate::{LagScan, Lagged};

/// A worker's copy of the table, in narrow cells so that more of it stays in the cache.
pub(super) struct Histogram<'a, 't> {
    table: &'a Mutex<&'t mut [u64]>,
    counts: Vec<u16>,
    /// By lag, the positions that were counted in the first cell for want of a cell of their own.
    absent: Vec<u64>,
}

impl<'a, 't> Histogram<'a, 't> {
    pub fn new(scan: &LagScan, table: &'a Mutex<&'t mut [u64]>) -> Self {
        let counts = crate::zeroed::zeros(lock(table).len());
        Self { table, counts, absent: vec![0; scan.lag_count() as usize] }
    }

    pub fn add(&mut self, level: Level, scan: &LagScan, positions: &Range<u64>) {
        let context = read::context(level, scan.target, scan.given, positions);
        let present = read::shifted(level, scan.target, 0, positions);
        let columns = std::iter::repeat_n((context, present), self.absent.len());
        let cells = self.counts.len() / self.absent.len();
        for (index, (context, present)) in columns.enumerate() {
            let past = Lagged { series: scan.source, lag: scan.lags.start + index as u64 };
            let cell =
                context.append(read::lagged(level, scan.target, past, positions)).append(present);
            let counts = &mut self.counts[index * cells..][..cells];
            let carry = |cell| lock(self.table)[index * cells + cell] += 1 << u16::BITS;
            self.absent[index] += dispatch!(level, simd => match cell.digits.len() {
                ..=8 => count::<_, 8>(simd, &cell, counts, &carry),
                9..=16 => count::<_, 16>(simd, &cell, counts, &carry),
                _ => count::<_, 32>(simd, &cell, counts, &carry),
            });
        }
    }

    pub fn finish(self) {
        let (mut table, cells) = (lock(self.table), self.counts.len() / self.absent.len());
        for (sum, count) in table.iter_mut().zip(self.counts).filter(|&(_, count)| count > 0) {
            *sum += u64::from(count);
        }
        for (sum, absent) in table.iter_mut().step_by(cells).zip(self.absent) {
            *sum -= absent;
        }
    }
}

fn lock<'a, 't>(table: &'a Mutex<&'t mut [u64]>) -> MutexGuard<'a, &'t mut [u64]> {
    table.lock().expect("adding counts does not panic")
}

/// Counts the values of `cells`, which fit in `BITS` bits, and calls `carry` for a count that
/// wraps. Returns how many absent values it counted as 0.
#[inline(always)]
fn count<S: Simd, const BITS: usize>(
    simd: S,
    cells: &Column,
    counts: &mut [u16],
    carry: &dyn Fn(usize),
) -> u64 {
    let mut absent = 0;
    for vector in 0..cells.present.words.len() / S::u64s::LEN {
        let (mut rows, present) = cells.rows::<S, BITS>(simd, vector, 0);
        if present.simd_eq(0).all_true() {
            continue;
        }
        absent += present.count_zeros().reduce_sum();
        transpose::<S>(&mut rows, 1);
        increment::<S, BITS>(&rows, counts, carry);
    }
    absent
}

#[inline(never)]
fn increment<S: Simd, const BITS: usize>(
    rows: &[S::u64s; BITS],
    counts: &mut [u16],
    carry: &dyn Fn(usize),
) {
    #[cold]
    fn rarely(carry: &dyn Fn(usize), cell: usize) {
        carry(cell);
    }
    for row in rows {
        // Whole words are loaded first, so that no increment waits for the address of another.
        for &words in row.as_slice().as_chunks::<2>().0 {
            for word in words {
                for field in 0..64 / BITS {
                    let cell = (word >> (field * BITS) & low_bits(BITS)) as usize;
                    // Only a symbol outside its alphabet has no cell.
                    let Some(count) = counts.get_mut(cell) else { continue };
                    *count = count.wrapping_add(1);
                    if *count == 0 {
                        rarely(carry, cell);
                    }
                }
            }
        }
    }
}
