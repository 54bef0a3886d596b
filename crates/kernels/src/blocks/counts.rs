//! A whole table of block counts in memory.

use serde::{Deserialize, Serialize};

use super::{CountSlice, Entry, Shard, block_space, merge_equal, total_blocks};
use crate::job::Job;
use crate::{Result, Sequence};

/// The counts of all blocks of one length.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockCounts {
    space: u128,
    cells: StoredCounts,
}

/// The storage of a [`BlockCounts`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoredCounts {
    /// The count of every code.
    Dense(Vec<u64>),
    /// The blocks that occur, ascending.
    Sparse(Vec<Entry>),
}

impl BlockCounts {
    /// The count of the block with this code.
    pub fn get(&self, code: u64) -> u64 {
        match &self.cells {
            StoredCounts::Dense(counts) => counts.get(code as usize).copied().unwrap_or(0),
            StoredCounts::Sparse(entries) => entries
                .binary_search_by_key(&code, |entry| entry.code)
                .map_or(0, |found| entries[found].count),
        }
    }

    /// The whole table as one slice.
    pub fn as_slice(&self) -> CountSlice<'_> {
        match &self.cells {
            StoredCounts::Dense(counts) => CountSlice::Dense { first: 0, counts },
            StoredCounts::Sparse(entries) => CountSlice::Sparse(entries),
        }
    }

    /// The whole table as one shard.
    pub fn shard(&self) -> Shard<'_> {
        match &self.cells {
            StoredCounts::Dense(counts) => Shard::dense(0..self.space, counts),
            StoredCounts::Sparse(entries) => Shard::sparse(0..self.space, entries),
        }
    }

    /// The storage, without a copy.
    pub fn into_stored(self) -> StoredCounts {
        self.cells
    }

    pub(crate) fn empty(space: u128) -> Self {
        Self { space, cells: StoredCounts::Sparse(Vec::new()) }
    }

    pub(crate) fn bytes(&self) -> u64 {
        match &self.cells {
            StoredCounts::Dense(counts) => size_of_val(&counts[..]) as u64,
            StoredCounts::Sparse(entries) => size_of_val(&entries[..]) as u64,
        }
    }

    /// Adds a table of the same blocks.
    pub(crate) fn merge(&mut self, mut other: Self) {
        if matches!(self.cells, StoredCounts::Sparse(_)) {
            std::mem::swap(self, &mut other);
        }
        match (&mut self.cells, other.cells) {
            (_, StoredCounts::Sparse(entries)) => self.add(entries),
            (StoredCounts::Dense(counts), StoredCounts::Dense(more)) => {
                counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
            }
            (StoredCounts::Sparse(_), StoredCounts::Dense(_)) => {
                unreachable!("the swap put a dense table first")
            }
        }
    }

    /// Adds a sorted list. A sparse table turns dense once that takes no more memory.
    pub(crate) fn add(&mut self, more: Vec<Entry>) {
        match &mut self.cells {
            StoredCounts::Dense(counts) => {
                more.iter().for_each(|entry| counts[entry.code as usize] += entry.count);
            }
            StoredCounts::Sparse(_) if more.is_empty() => {}
            StoredCounts::Sparse(entries) => {
                entries.extend(more);
                // A stable sort only has to merge the two sorted stretches.
                entries.sort_by_key(|entry| entry.code);
                merge_equal(entries);
                if self.space <= 2 * entries.len() as u128 {
                    let entries = std::mem::take(entries);
                    self.cells = StoredCounts::Dense(vec![0; self.space as usize]);
                    self.add(entries);
                }
            }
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
            (StoredCounts::Dense(vec![0; space as usize]), remaining)
        } else {
            (StoredCounts::Sparse(Vec::new()), list)
        };
        Ok(Self { counts: BlockCounts { space, cells }, list, remaining })
    }

    /// What is left of the job for the counting.
    pub fn remaining(&self) -> Job<'a> {
        self.remaining
    }

    pub fn add(&mut self, shard: &Shard) -> Result<()> {
        match &mut self.counts.cells {
            StoredCounts::Dense(counts) => {
                let (start, end) = (shard.codes().start as usize, shard.codes().end as usize);
                shard.read_all(&mut counts[start..end]);
            }
            StoredCounts::Sparse(entries) => {
                let mut scratch = Vec::new();
                for codes in shard.slice_ranges() {
                    entries.extend(shard.slice(codes, &mut scratch).entries());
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
