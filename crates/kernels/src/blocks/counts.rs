//! A whole table of block counts in memory.

use rayon::prelude::*;

use super::{Entry, Piece, Shard, block_space, total_blocks};
use crate::job::Job;
use crate::{Result, Sequence};

/// The counts of all blocks of one length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockCounts {
    space: u128,
    cells: Cells,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cells {
    Dense(Vec<u64>),
    Sparse(Vec<Entry>),
}

impl BlockCounts {
    /// The count of the block with this code.
    pub fn get(&self, code: u64) -> u64 {
        match &self.cells {
            Cells::Dense(counts) => counts.get(code as usize).copied().unwrap_or(0),
            Cells::Sparse(entries) => entries
                .binary_search_by_key(&code, |entry| entry.code)
                .map_or(0, |found| entries[found].count),
        }
    }

    /// The whole table as one piece.
    pub fn piece(&self) -> Piece<'_> {
        match &self.cells {
            Cells::Dense(counts) => Piece::Dense { first: 0, counts },
            Cells::Sparse(entries) => Piece::Sparse(entries),
        }
    }

    /// The whole table as one shard.
    pub fn shard(&self) -> Shard<'_> {
        match &self.cells {
            Cells::Dense(counts) => Shard::dense(0..self.space, counts),
            Cells::Sparse(entries) => Shard::sparse(0..self.space, entries),
        }
    }
}

/// Gathers shards into a [`BlockCounts`], in the form that takes less memory at worst.
pub(crate) struct Collector<'a> {
    counts: BlockCounts,
    /// The part of the job that the list of a sparse table may grow into.
    list: Job<'a>,
    remaining: Job<'a>,
}

impl<'a> Collector<'a> {
    const WHAT: &'static str = "the table of these blocks";

    pub fn new(job: Job<'a>, parts: &[Sequence], k: usize) -> Result<Self> {
        let space = block_space(parts[0].alphabet(), k)?;
        let list = Job { memory: job.memory / 2, ..job };
        let (cells, remaining) = if space <= 2 * u128::from(total_blocks(parts, k)) {
            let remaining = job.reserve(Self::WHAT, space as u64 * 8)?;
            (Cells::Dense(vec![0; space as usize]), remaining)
        } else {
            (Cells::Sparse(Vec::new()), list)
        };
        Ok(Self { counts: BlockCounts { space, cells }, list, remaining })
    }

    /// What is left of the job for the counting.
    pub fn remaining(&self) -> Job<'a> {
        self.remaining
    }

    pub fn add(&mut self, shard: &Shard) -> Result<()> {
        const CHUNK: usize = 1 << 14;
        match &mut self.counts.cells {
            Cells::Dense(counts) => {
                let (start, end) = (shard.codes().start as usize, shard.codes().end as usize);
                let chunks = counts[start..end].par_chunks_mut(CHUNK).enumerate();
                chunks.for_each(|(i, chunk)| shard.read((start + i * CHUNK) as u64, chunk));
            }
            Cells::Sparse(entries) => {
                let mut scratch = Vec::new();
                for codes in shard.piece_ranges() {
                    entries.extend(shard.piece(codes, &mut scratch).entries());
                    self.list.reserve(Self::WHAT, size_of_val(&entries[..]) as u64)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> BlockCounts {
        self.counts
    }
}
