//! Chooses how to count, from the cycles that each way is expected to take.
//!
//! A longer stride means fewer increments but a larger table, which is slower to reach and to take
//! apart. The costs were measured on an AMD Zen 3; they only steer, and never change a count.

use super::apart;
use super::buckets::Partition;
use super::counters::BYTES_PER_COUNTER;
use super::sparse::BYTES_PER_ENTRY;
use crate::longest_block;

/// The bytes of last-level cache that the tables of all threads may count on.
const SHARED_CACHE: u64 = 8 << 20;

/// The most counters of a pass: their places are 32-bit.
const MAX_COUNTERS: u64 = 1 << 32;

/// A job that would have to read its input more often than this is refused.
pub(super) const MAX_PASSES: u64 = 1024;

/// Longer strides would need tables beyond any cache.
const MAX_STRIDE: usize = 20;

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

impl Dense {
    /// Whether it takes so many increments that repetitive input is worth looking for.
    pub fn is_slow(self) -> bool {
        self.partition.is_some() || self.counters > 1 << 20
    }
}

impl Work {
    /// The fastest way with a stride up to `max_stride`, or `None` if that is sorting.
    pub fn plan(self, max_stride: usize) -> Option<Dense> {
        let passes = (self.blocks * BYTES_PER_ENTRY).div_ceil(self.memory.max(1));
        let sorting = self.blocks as f64 * (SORT_CYCLES + 2.0 * passes as f64);
        let plans = (1..=max_stride.min(MAX_STRIDE))
            .flat_map(|stride| [self.apart(stride), self.shared(stride)])
            .flatten();
        plans.filter(|plan| plan.cycles < sorting).min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// With a table for each thread.
    fn apart(self, stride: usize) -> Option<Dense> {
        let (blocks, counters, memory) = self.sizes(stride)?;
        if counters > SHARED_CACHE / self.threads.clamp(2, 8) as u64 {
            return None;
        }
        let threads =
            self.threads.min((memory / (apart::BYTES_PER_WINDOW * counters + 8 * blocks)) as usize);
        // The larger sizes are fast only while other programs leave the last-level cache alone.
        let increment = match counters.next_power_of_two().ilog2() {
            ..=13 => 1.4,
            14..=15 => 1.65,
            16 => 2.0,
            17..=18 => 2.35,
            19 => 2.8,
            20 => 3.4,
            21 => 4.0,
            _ => 5.6,
        };
        let cycles = self.reading_cycles(stride, increment) * self.threads as f64 / threads as f64
            + (counters * 7 + blocks * 6) as f64 * threads as f64;
        (threads > 0).then_some(Dense { stride, counters, partition: None, threads, cycles })
    }

    /// With one table for all threads, in as many passes as the memory demands.
    fn shared(self, stride: usize) -> Option<Dense> {
        let (blocks, table, memory) = self.sizes(stride)?;
        let most = (memory / 4 * 3 / BYTES_PER_COUNTER).clamp(1 << 10, MAX_COUNTERS);
        // Passes of whole prefixes find their windows without reading each.
        let has_prefixes = self.alphabet.is_power_of_two();
        let passes = table.div_ceil(if has_prefixes { 1 << most.ilog2() } else { most });
        // The windows of a block are added up in 32 bits.
        if passes > MAX_PASSES || stride > 1 && (passes > 1 || table / blocks > 1 << 16) {
            return None;
        }
        let counters = table.div_ceil(passes);
        let bits = counters.next_power_of_two().ilog2();
        let slice_bits = bits.saturating_sub(if bits < 30 { 9 } else { 10 }).max(15);
        let affordable =
            memory / 4 / (4 * counters.div_ceil(1 << slice_bits) * self.threads as u64);
        let capacity = 1 << (1 << slice_bits >> 2).max(1 << 15).min(affordable).max(64).ilog2();

        let increment = match bits {
            ..=25 => 8.0,
            26..=28 => 9.5,
            _ => 12.5,
        };
        let filtering = match passes {
            1 => 0.0,
            _ if has_prefixes => 4.0 + 0.3 * passes as f64,
            _ => 3.5 * passes as f64,
        };
        let partition = Partition { slice_bits, capacity };
        // Memory that is touched for the first time costs about two cycles a byte.
        let places = counters.div_ceil(1 << slice_bits) * capacity as u64 * self.threads as u64;
        let place_bytes = if partition.has_short_places() { 2.0 } else { 4.0 };
        let cycles = self.reading_cycles(stride, increment + filtering)
            + 2.0 * place_bytes * (places * passes).min(self.blocks / stride as u64) as f64
            + table as f64 * (2.0 + 0.3 * stride as f64)
            + blocks as f64 * 4.0
            + 1e5;
        Some(Dense { stride, counters, partition: Some(partition), threads: self.threads, cycles })
    }

    /// The numbers of different blocks and of different windows, and the memory for the windows.
    fn sizes(self, stride: usize) -> Option<(u64, u64, u64)> {
        let symbols = self.k + stride - 1;
        let space = |len: usize| (self.alphabet as u64).checked_pow(len as u32);
        // Blocks that are left over may need a table of their own.
        let left_over = self.runs * (stride as u64 - 1) * BYTES_PER_ENTRY;
        let memory = self.memory - left_over.min(self.memory / 3);
        (symbols <= longest_block(self.alphabet)).then_some((
            space(self.k)?,
            space(symbols)?,
            memory,
        ))
    }

    fn reading_cycles(self, stride: usize, increment: f64) -> f64 {
        let conversion = if self.alphabet.is_power_of_two() { 0.0 } else { 4.0 };
        let left_over = (self.runs * (stride as u64 - 1) / 2).min(self.blocks) as f64;
        let second_pass = if stride > 1 { 20.0 * self.runs as f64 } else { 0.0 };
        ((self.blocks as f64 - left_over) / stride as f64 + left_over) * (increment + conversion)
            + second_pass
    }
}
