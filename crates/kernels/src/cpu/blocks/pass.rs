//! One reading of the input, cut into tasks for the threads.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::method::{TASK_BLOCKS, Work};
use super::superblocks::{Superblocks, canonical};
use crate::job::Job;
use crate::{Entry, Result, Sequence, total_blocks};

pub(super) struct Pass<'a> {
    pub level: Level,
    pub job: Job<'a>,
    pub alphabet: usize,
    pub threads: usize,
    /// Stretches of the input that overlap by one symbol less than a block, so that each block lies
    /// in exactly one.
    pub tasks: Vec<Sequence<'a>>,
    pub superblocks: Superblocks,
}

impl<'a> Pass<'a> {
    pub fn new(work: Work<'a>, stride: usize) -> Self {
        Self::in_tasks_of(TASK_BLOCKS, work, stride)
    }

    pub fn in_tasks_of(task_blocks: u64, work: Work<'a>, stride: usize) -> Self {
        let Work { level, job, parts, alphabet, k, is_canonical, threads, .. } = work;
        // Tasks of whole superblocks leave nothing over but at the ends of runs.
        let (step, overlap) = (task_blocks.next_multiple_of(stride as u64), k as u64 - 1);
        let split = |&part: &Sequence<'a>| {
            (0..part.len())
                .step_by(step as usize)
                .map(move |at| part.slice(at..at + step + overlap))
        };
        let superblocks = Superblocks { k, stride, left_over_by: None, is_canonical };
        Self {
            level,
            job,
            alphabet,
            threads,
            tasks: parts.iter().flat_map(split).collect(),
            superblocks,
        }
    }

    /// How many superblocks it reads.
    pub fn len(&self) -> u64 {
        self.tasks.iter().map(|&task| self.superblocks.count(task)).sum()
    }

    /// No task has more blocks than this.
    pub fn longest_task(&self) -> u64 {
        self.tasks.iter().map(Sequence::len).max().unwrap_or(0)
    }

    /// The codes of about so many blocks from all over the input, ascending.
    pub fn sample(&self, samples: u64) -> Vec<u64> {
        let Superblocks { k, is_canonical, .. } = self.superblocks;
        let (gap, mut next, mut codes) =
            (total_blocks(&self.tasks, k).div_ceil(samples), 0, Vec::new());
        for (task, run) in
            self.tasks.iter().flat_map(|task| task.runs().map(move |run| (task, run)))
        {
            while next < run.blocks(k) {
                codes.push(task.block(run.start + next, k));
                // Uneven steps keep in time with no period of the input.
                next += 1
                    + ((codes.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8)
                        % (2 * gap - 1);
            }
            next -= run.blocks(k);
        }
        if is_canonical {
            dispatch!(self.level, simd => for code in &mut codes {
                *code = canonical(simd, (*code).simd_into(simd), 2 * k)[0];
            });
        }
        codes.sort_unstable();
        codes
    }

    /// The pass that reads the blocks that this one leaves over.
    pub fn left_over(&self) -> Self {
        let superblocks = Superblocks {
            stride: 1,
            left_over_by: Some(self.superblocks.stride),
            ..self.superblocks
        };
        let tasks =
            self.tasks.iter().copied().filter(|&task| superblocks.count(task) > 0).collect();
        Self { tasks, superblocks, ..*self }
    }

    /// The number of different blocks.
    pub fn space(&self) -> u128 {
        (self.alphabet as u128).pow(self.superblocks.k as u32)
    }

    /// The blocks inside a superblock, each with the superblock's count.
    pub fn blocks_of(&self, superblock: Entry) -> impl Iterator<Item = Entry> {
        (0..self.superblocks.stride as u32).map(move |after| {
            let code =
                u128::from(superblock.code / (self.alphabet as u64).pow(after)) % self.space();
            Entry { code: code as u64, ..superblock }
        })
    }

    /// Announces that the input will be read so many `times`.
    pub fn begin(&self, times: usize) -> &Self {
        let stage = format!("Counting {}-blocks", self.superblocks.k);
        let positions: u64 = self.tasks.iter().map(Sequence::len).sum();
        self.job.monitor.begin(&stage, times as u64 * positions);
        self
    }

    pub fn done(&self, task: usize) -> Result<()> {
        let is_main = self.superblocks.left_over_by.is_none();
        self.job.advance(if is_main { self.tasks[task].len() } else { 0 })
    }
}
