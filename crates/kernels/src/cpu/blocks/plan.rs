//! Chooses how to count, from the cycles that each way is expected to take.
//!
//! A longer stride means fewer increments but a larger table, which is slower to reach and to take
//! apart. The costs were measured on an AMD Zen 3; they only steer, and never change a count.

use super::buckets::{MAX_SLICES, Partition};
use super::counters::BYTES_PER_COUNTER;
use super::sparse::BYTES_PER_ENTRY;
use super::windows::Windows;
use crate::symbol_width;

/// The largest table that each thread has a copy of.
const MAX_APART: u64 = 1 << 19;

/// The most counters of a pass: their places are 32-bit.
const MAX_COUNTERS: u64 = 1 << 32;

/// Cycles to count a block by sorting.
const SORT_CYCLES: f64 = 60.0;

/// What is to be counted, and with what.
#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    pub alphabet: usize,
    pub k: usize,
    pub blocks: u64,
    pub runs: u64,
    pub threads: usize,
    pub memory: u64,
}

/// How to count with a counter for every window.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dense {
    pub stride: usize,
    /// The counters of one pass over the input. If that is not all of them, the stride is 1.
    pub counters: u64,
    /// How the shared table is cut up; without one, each thread has a table.
    pub partition: Option<Partition>,
    pub threads: usize,
    cycles: f64,
}

impl Work {
    /// The fastest way with a stride up to `max_stride`, or `None` if that is sorting.
    pub fn plan(self, max_stride: usize) -> Option<Dense> {
        if let (Ok(s), true) = (std::env::var("S"), max_stride > 1) {
            let mut p = self.dense(s.parse().unwrap()).unwrap();
            if let Ok(b) = std::env::var("B") {
                let b: u32 = b.parse().unwrap();
                p.partition = (b > 0).then(|| Partition {
                    slice_bits: b,
                    capacity: 1 << std::env::var("C").unwrap().parse::<u32>().unwrap(),
                });
            }
            return Some(p);
        }
        let passes = (self.blocks * BYTES_PER_ENTRY).div_ceil(self.memory.max(1));
        let sorting = self.blocks as f64 * (SORT_CYCLES + 2.0 * passes as f64);
        let longest = max_stride.min(Windows::MAX_STEP_BITS / symbol_width(self.alphabet));
        let plans = (1..=longest).map_while(|stride| self.dense(stride));
        plans.filter(|plan| plan.cycles < sorting).min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    fn dense(self, stride: usize) -> Option<Dense> {
        let symbols = self.k + stride - 1;
        let space = (self.alphabet as u64).checked_pow(self.k as u32)?;
        let table = (self.alphabet as u64).checked_pow(symbols as u32)?;
        if symbols * symbol_width(self.alphabet) > 64 || table / space > 1 << 16 {
            return None;
        }
        // Blocks that are left over may need a table as large as that of stride 1.
        let memory = if stride > 1 { self.memory / 3 * 2 } else { self.memory };
        let copies = (memory / (table.saturating_mul(BYTES_PER_COUNTER))) as usize;
        let (counters, partition, threads) = if table <= MAX_APART && copies > 0 {
            (table, None, self.threads.min(copies))
        } else {
            let most = (memory / 4 * 3 / BYTES_PER_COUNTER).clamp(1 << 10, MAX_COUNTERS);
            let counters = table.div_ceil(table.div_ceil(most));
            (counters, Some(self.partition(counters, memory / 4)), self.threads)
        };
        let passes = table.div_ceil(counters);
        if passes > 1 && stride > 1 {
            return None;
        }

        let left_over = (self.runs * (stride as u64 - 1) / 2).min(self.blocks) as f64;
        let windows = (self.blocks as f64 - left_over) / stride as f64;
        let filtering = if passes > 1 { 2.0 * passes as f64 } else { 0.0 };
        let tables = if partition.is_some() { 1.0 } else { threads as f64 };
        let cycles =
            windows * (increment_cycles(counters) + filtering) * (self.threads / threads) as f64
                + left_over * (increment_cycles(space) + 3.0)
                + table as f64 * tables * (1.0 + 0.3 * stride as f64)
                + space as f64 * 4.0;
        Some(Dense { stride, counters, partition, threads, cycles })
    }

    /// Slices that fit the first-level cache if few enough do, and buckets within `memory`.
    fn partition(self, counters: u64, memory: u64) -> Partition {
        let bits = counters.next_power_of_two().ilog2();
        let slice_bits = bits.saturating_sub(10).max(15).min(bits);
        let slices = counters.div_ceil(1 << slice_bits);
        debug_assert!(slices as usize <= MAX_SLICES);
        let affordable = memory / (4 * slices * self.threads as u64);
        let capacity = (1 << slice_bits >> 3).min(affordable).max(64);
        Partition { slice_bits, capacity: 1 << capacity.ilog2() }
    }
}

/// Cycles to read a window and increment one of so many counters.
fn increment_cycles(counters: u64) -> f64 {
    match counters.next_power_of_two().ilog2() {
        ..=15 => 1.5,
        16 => 2.2,
        17..=18 => 3.0,
        19 => 3.8,
        20..=24 => 4.5,
        25..=26 => 5.5,
        _ => 8.0,
    }
}
