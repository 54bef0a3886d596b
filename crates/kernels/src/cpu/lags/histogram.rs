//! Counts by one increment for each position and lag: best for a lag or two, or for a table that is
//! about as large as the data. With bits, context 2, lagged bit 0 and present bit 1 are cell `10 0 1`.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bits::transpose;
use super::column::Column;
use super::method::{LagMethod, LagPass};
use super::plane::low_bits;
use super::problem::{Plan, Problem};
use super::read;
use crate::{LagScan, Lagged, Result};

const TILE: usize = 1 << 15;
const MAX_CELLS_PER_PASS: usize = 1 << 22;
/// An increment costs more once a lag's cells have outgrown the cache.
const MAX_CACHED_CELLS: f64 = 1e5;
const CACHED_CYCLES: f64 = 3.5;
const UNCACHED_CYCLES: f64 = 8.0;
/// For each lag: to read a tile, and to add a worker's cell to the table.
const CYCLES_PER_TILE: f64 = 1500.0;
const CYCLES_PER_CELL: f64 = 1.5;

#[derive(Debug)]
pub(super) struct Histogram;

impl LagMethod for Histogram {
    fn allows(&self, problem: &Problem) -> bool {
        problem.cells() as u64 <= 1 << u32::BITS
    }

    fn sizes(&self, problem: &Problem) -> Plan {
        problem.plan(MAX_CELLS_PER_PASS / problem.cells(), |_| TILE)
    }

    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64 {
        let (positions, cells) = (problem.positions as f64, problem.cells() as f64);
        let increment = if cells > MAX_CACHED_CELLS { UNCACHED_CYCLES } else { CACHED_CYCLES };
        let tiles = (positions / plan.tile as f64).ceil();
        let merging = CYCLES_PER_CELL * cells * plan.workers as f64;
        let per_lag = increment * positions + CYCLES_PER_TILE * tiles + merging;
        problem.reading_cycles(positions, tiles) + plan.lags as f64 * per_lag
    }

    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64 {
        let per_lag = (size_of::<u16>() * problem.cells() + size_of::<u64>()) as f64;
        plan.workers as f64 * (problem.reading_bytes(plan) + per_lag * plan.lags as f64)
    }

    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()> {
        let table = Mutex::new(table);
        let add = |own: &mut NarrowTable, tile| {
            own.add(pass.problem.level, &pass.scan, &tile);
            Ok(())
        };
        pass.share_tiles(|| NarrowTable::new(&pass.scan, &table), add, NarrowTable::finish)
            .map(drop)
    }
}

/// A worker's copy of the table, in narrow cells so that more of it stays in the cache.
struct NarrowTable<'a, 't> {
    table: &'a Mutex<&'t mut [u64]>,
    counts: Vec<u16>,
    /// By lag, the positions that were counted in the first cell for want of a cell of their own.
    absent: Vec<u64>,
}

impl<'a, 't> NarrowTable<'a, 't> {
    fn new(scan: &LagScan, table: &'a Mutex<&'t mut [u64]>) -> Self {
        let counts = crate::zeroed::zeros(lock(table).len());
        Self { table, counts, absent: vec![0; scan.lag_count() as usize] }
    }

    fn add(&mut self, level: Level, scan: &LagScan, positions: &Range<u64>) {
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

    fn finish(self) {
        let (mut table, cells) = (lock(self.table), self.counts.len() / self.absent.len());
        for (sum, count) in table.iter_mut().zip(self.counts) {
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
    for vector in 0..cells.valid.words.len() / S::u64s::LEN {
        let (mut rows, valid) = cells.rows::<S, BITS>(simd, vector, 0);
        if valid.simd_eq(0).all_true() {
            continue;
        }
        absent += valid.count_zeros().reduce_sum();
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
