//! What a method of counting blocks is asked, and what it offers.
//!
//! Costs are in cycles, as measured on an AMD Zen 3. They only steer, and never change a count.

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
    pub blocks: u64,
    pub runs: u64,
    pub threads: usize,
}

/// What a table with a counter for every superblock takes, however it is kept.
#[derive(Clone, Copy)]
pub(super) struct TableSize {
    pub stride: usize,
    /// The numbers of different blocks and superblocks.
    pub blocks: u64,
    pub superblocks: u64,
    /// The bytes that the table may have.
    pub memory: u64,
}

impl<'a> Work<'a> {
    pub fn new(level: Level, job: Job<'a>, parts: &'a [Sequence<'a>], k: usize) -> Self {
        let (alphabet, blocks) = (parts[0].alphabet(), total_blocks(parts, k));
        let runs = parts.iter().map(|part| part.runs().len() as u64).sum();
        let threads = threads_for(blocks.div_ceil(TASK_BLOCKS) as usize);
        Self { level, job, parts, alphabet, k, blocks, runs, threads }
    }

    /// The most memory for counting the blocks that are left over.
    pub fn left_over_memory(self) -> u64 {
        self.job.memory / 3
    }

    pub fn table_size(self, stride: usize) -> Option<TableSize> {
        let space = |len: usize| (self.alphabet as u64).checked_pow(len as u32);
        let (blocks, superblocks) = (space(self.k)?, space(self.k + stride - 1)?);
        let left_over = self.runs * (stride as u64 - 1) * BYTES_PER_ENTRY;
        let memory = self.job.memory - left_over.min(self.left_over_memory());
        let fits = self.k + stride - 1 <= longest_block(self.alphabet);
        fits.then_some(TableSize { stride, blocks, superblocks, memory })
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
