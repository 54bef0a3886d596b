//! A part of a table of block counts, read in slices that fit a cache.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// The number of counts in a slice.
const SLICE_CELLS: usize = 1 << 14;

/// A block that occurs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, serde::Serialize, serde::Deserialize,
)]
#[repr(C)]
pub struct Entry {
    /// The block's code.
    pub code: u64,
    /// How often it occurs.
    pub count: u64,
}

/// A count for every code of a shard, in whatever form the back end keeps them.
pub trait DenseCounts: Sync {
    /// Writes the counts of the codes from `first` on.
    fn read(&self, first: u64, counts: &mut [u64]);
}

/// A whole table.
impl DenseCounts for Vec<u64> {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.copy_from_slice(&self[first as usize..][..counts.len()]);
    }
}

/// The counts of a range of codes.
#[derive(Clone)]
pub struct Shard<'a> {
    codes: Range<u128>,
    counts: ShardCounts<'a>,
}

#[derive(Clone, Copy)]
enum ShardCounts<'a> {
    Dense(&'a dyn DenseCounts),
    Sparse(&'a [Entry]),
}

/// The counts of a short range of codes.
#[derive(Clone, Copy, Debug)]
pub enum CountSlice<'a> {
    /// Every count from the code `first` on.
    #[allow(missing_docs)]
    Dense { first: u64, counts: &'a [u64] },
    /// The blocks that occur, ascending.
    Sparse(&'a [Entry]),
}

impl CountSlice<'_> {
    /// The blocks that occur, ascending.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let (first, counts, entries) = match *self {
            Self::Dense { first, counts } => (first, counts, &[][..]),
            Self::Sparse(entries) => (0, &[][..], entries),
        };
        let cells = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
        let cells = cells.map(move |(i, &count)| Entry { code: first + i as u64, count });
        cells.chain(entries.iter().copied())
    }
}

impl<'a> Shard<'a> {
    /// A shard with a count for each of `codes`.
    pub fn dense(codes: Range<u128>, counts: &'a dyn DenseCounts) -> Self {
        Self { codes, counts: ShardCounts::Dense(counts) }
    }

    /// A shard that lists those of `codes` that occur, ascending.
    pub fn sparse(codes: Range<u128>, entries: &'a [Entry]) -> Self {
        Self { codes, counts: ShardCounts::Sparse(entries) }
    }

    /// The codes that the shard covers.
    pub fn codes(&self) -> Range<u128> {
        self.codes.clone()
    }

    /// The part from the code `first` on, if there is any.
    #[cfg(feature = "gpu")]
    pub(crate) fn starting_at(&self, first: u128) -> Option<Self> {
        let codes = self.codes.start.max(first)..self.codes.end;
        let counts = match self.counts {
            ShardCounts::Sparse(entries) => {
                ShardCounts::Sparse(&entries[index_range(entries, first..u128::MAX)])
            }
            dense => dense,
        };
        (!codes.is_empty()).then_some(Self { codes, counts })
    }

    /// Splits the codes into ranges to pass to [`Self::slice`], from any threads.
    pub fn slice_ranges(&self) -> Vec<Range<u128>> {
        let Range { start, end } = self.codes;
        let mut cuts = vec![start];
        match self.counts {
            ShardCounts::Dense(_) => cuts.extend((start..end).step_by(SLICE_CELLS).skip(1)),
            ShardCounts::Sparse(entries) => {
                let firsts = entries.iter().step_by(SLICE_CELLS).skip(1);
                cuts.extend(firsts.map(|entry| u128::from(entry.code)));
            }
        }
        cuts.push(end);
        cuts.windows(2).map(|cut| cut[0]..cut[1]).collect()
    }

    /// The counts of `codes`, which must be the shard's.
    pub fn slice<'s>(&'s self, codes: Range<u128>, scratch: &'s mut Vec<u64>) -> CountSlice<'s> {
        match self.counts {
            ShardCounts::Dense(counts) => {
                scratch.resize((codes.end - codes.start) as usize, 0);
                counts.read(codes.start as u64, scratch);
                CountSlice::Dense { first: codes.start as u64, counts: scratch }
            }
            ShardCounts::Sparse(entries) => {
                CountSlice::Sparse(&entries[index_range(entries, codes)])
            }
        }
    }

    /// Writes the count of each of the shard's codes, on all threads if there are many.
    pub fn read_all(&self, counts: &mut [u64]) {
        let first = self.codes.start as u64;
        if counts.len() <= SLICE_CELLS {
            return self.read(first, counts);
        }
        let slices = counts.par_chunks_mut(SLICE_CELLS).enumerate();
        slices.for_each(|(i, slice)| self.read(first + (i * SLICE_CELLS) as u64, slice));
    }

    /// Writes the counts of the codes from `first` on, which must be the shard's, zeros included.
    pub fn read(&self, first: u64, counts: &mut [u64]) {
        if let ShardCounts::Dense(dense) = self.counts {
            return dense.read(first, counts);
        }
        counts.fill(0);
        let codes = u128::from(first)..u128::from(first) + counts.len() as u128;
        for entry in self.slice(codes, &mut Vec::new()).entries() {
            counts[(entry.code - first) as usize] = entry.count;
        }
    }
}

/// The indices of those of the sorted `entries` whose codes lie in `codes`.
pub(crate) fn index_range(entries: &[Entry], codes: Range<u128>) -> Range<usize> {
    let below = |bound| entries.partition_point(|entry| u128::from(entry.code) < bound);
    below(codes.start)..below(codes.end)
}
