//! What a method of counting blocks is asked, and what it offers.
//!
//! Costs are in cycles, as measured on an AMD Zen 3. They only steer, and never change a count.

use std::ops::RangeInclusive;

use fearless_simd::Level;

use crate::job::Job;
use crate::kernels::ShardSink;
use crate::workers::threads_for;
use crate::{Result, Sequence, longest_block, total_blocks};

/// About how many blocks a thread takes at a time.
pub(super) const TASK_BLOCKS: u64 = 1 << 20;
/// A job that would have to read its input more often than this is refused.
pub(super) const MAX_PASSES: u64 = 1024;
/// The memory that an entry of a list may come to need: itself, a batch of codes as long as the
/// list, their entries, and the space to merge them.
pub(super) const BYTES_PER_ENTRY: u64 = 80;

/// To turn packed symbols into a code, where the alphabet is no power of two.
const CONVERSION_CYCLES: f64 = 4.0;
const LEFT_OVER_CYCLES_PER_RUN: f64 = 20.0;

/// A way to count, with its sizes chosen.
pub(super) trait BlockMethod: std::fmt::Debug {
    /// Gives `sink` the counts. A method may give up before it has sent any, and return `false`.
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool>;
}

pub(super) struct Offer {
    pub method: Box<dyn BlockMethod>,
    pub cycles: f64,
    /// Whether it misses the cache so often that repetitive input is worth looking for.
    pub is_slow: bool,
}

/// What is to be counted, and with what.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub level: Level,
    pub job: Job<'a>,
    pub parts: &'a [Sequence<'a>],
    pub alphabet: usize,
    pub k: usize,
    /// Whether a block of DNA counts as the lesser of itself and its reverse complement.
    pub is_canonical: bool,
    pub blocks: u64,
    pub runs: u64,
    pub threads: usize,
}

impl<'a> Work<'a> {
    pub fn new(level: Level, job: Job<'a>, parts: &'a [Sequence<'a>], k: usize) -> Self {
        let (alphabet, blocks) = (parts[0].alphabet(), total_blocks(parts, k));
        let runs = parts.iter().map(|part| part.runs().len() as u64).sum();
        let threads = threads_for(blocks.div_ceil(TASK_BLOCKS) as usize);
        Self { level, job, parts, alphabet, k, is_canonical: false, blocks, runs, threads }
    }

    /// The strides at which it can be read.
    pub fn strides(self) -> RangeInclusive<usize> {
        1..=if self.is_canonical { 1 } else { longest_block(self.alphabet) - self.k + 1 }
    }

    /// The number of different superblocks of this stride, if it is below 2^64.
    pub fn space(self, stride: usize) -> Option<u64> {
        (self.alphabet as u64).checked_pow((self.k + stride - 1) as u32)
    }

    /// The cost of reading the input, if each superblock and each block left over takes `increment`.
    pub fn reading_cycles(self, stride: usize, increment: f64) -> f64 {
        let conversion = if self.alphabet.is_power_of_two() { 0.0 } else { CONVERSION_CYCLES };
        let left_over = (self.runs * (stride as u64 - 1) / 2).min(self.blocks) as f64;
        let second_pass =
            if stride > 1 { LEFT_OVER_CYCLES_PER_RUN * self.runs as f64 } else { 0.0 };
        ((self.blocks as f64 - left_over) / stride as f64 + left_over) * (increment + conversion)
            + second_pass
    }
}
