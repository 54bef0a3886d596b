//! Counts with a counter for every superblock, in a table [`per_thread`] or in one that the threads
//! share through [`buckets`].
//!
//! A longer stride means fewer increments but a larger table, which is slower to reach and to take
//! apart. The offer is the cheapest pair of a stride and a kind of table.

use fearless_simd::Level;

use super::buckets::{self, Partition};
use super::counters::{Nesting, SplitCounters};
use super::method::{BlockMethod, Offer, Work};
use super::pass::Pass;
use super::{per_thread, sparse};
use crate::blocks::{index_range, tidy};
use crate::job::Job;
use crate::kernels::ShardSink;
use crate::zeroed::Zeroed;
use crate::{DenseCounts, Entry, Result, Shard};

/// Longer strides would need tables beyond any cache.
const MAX_STRIDE: usize = 20;
/// A larger table for each thread is slow.
const MAX_FAST_COUNTERS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Dense {
    pub stride: usize,
    /// The counters of one pass over the input. If that is not all of them, the stride is 1.
    pub counters: u64,
    pub kind: TableKind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TableKind {
    PerThread { threads: usize },
    Shared(Partition),
}

pub(super) fn offer(work: Work, rival: &Offer) -> Option<Offer> {
    let (cycles, dense) = cheapest(work, MAX_STRIDE, rival)?;
    let is_slow = matches!(dense.kind, TableKind::Shared(_)) || dense.counters > MAX_FAST_COUNTERS;
    Some(Offer { method: Box::new(dense), cycles, is_slow })
}

fn cheapest(work: Work, max_stride: usize, rival: &Offer) -> Option<(f64, Dense)> {
    let plans = (1..=max_stride).filter_map(|stride| work.table_size(stride)).flat_map(|size| {
        let dense = |counters, kind| Dense { stride: size.stride, counters, kind };
        let own = |threads| dense(size.superblocks, TableKind::PerThread { threads });
        let shared = |counters, partition| dense(counters, TableKind::Shared(partition));
        [
            per_thread::plan(work, size).map(|(cycles, threads)| (cycles, own(threads))),
            buckets::plan(work, size).map(|(cycles, len, cut)| (cycles, shared(len, cut))),
        ]
    });
    plans.flatten().filter(|plan| plan.0 < rival.cycles).min_by(|a, b| a.0.total_cmp(&b.0))
}

impl BlockMethod for Dense {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let pass = Pass::new(work, self.stride);
        let space = pass.space() as u64;
        for first in (0..space).step_by(self.counters as usize) {
            let (end, mut table) = (space.min(first + self.counters), TableSum::new(work, first));
            if self.stride == 1 {
                table.add(pass.begin(), self.kind, end - first)?;
            } else {
                table.add(pass.begin(), self.kind, self.counters)?;
                table.add_left_over(work, &pass.left_over())?;
            }
            sink(&Shard::dense(first.into()..end.into(), &table))?;
        }
        Ok(true)
    }
}

/// Block counts, as the sum of small tables of blocks, large tables of superblocks, and a list. They are
/// added up only as they are read, so no large table of 64-bit counts is ever held.
struct TableSum {
    level: Level,
    /// The code of the first block; 0 unless every stride is 1.
    first: u64,
    blocks: Vec<Zeroed<u64>>,
    superblocks: Vec<(Nesting, SplitCounters)>,
    /// Sorted.
    list: Vec<Entry>,
}

impl DenseCounts for TableSum {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.fill(0);
        for blocks in &self.blocks {
            counts.iter_mut().zip(&blocks[first as usize..]).for_each(|(sum, count)| *sum += count);
        }
        for (nesting, counters) in &self.superblocks {
            counters.add_blocks(self.level, *nesting, (first - self.first) as usize, counts);
        }
        let codes = u128::from(first)..u128::from(first) + counts.len() as u128;
        for entry in &self.list[index_range(&self.list, codes)] {
            counts[(entry.code - first) as usize] += entry.count;
        }
    }
}

impl TableSum {
    fn new(Work { level, .. }: Work, first: u64) -> Self {
        Self { level, first, blocks: Vec::new(), superblocks: Vec::new(), list: Vec::new() }
    }

    /// Adds the blocks of `rest`, in a table of their own if that beats sorting them.
    fn add_left_over(&mut self, work: Work, rest: &Pass) -> Result<()> {
        let job = Job { memory: work.left_over_memory(), ..work.job };
        let work = Work { blocks: rest.len(), job, ..work };
        match cheapest(work, 1, &sparse::offer(work)) {
            Some((_, dense)) if u128::from(dense.counters) == rest.space() => {
                self.add(rest, dense.kind, dense.counters)
            }
            _ => sparse::list_all(rest).map(|entries| self.add_list(entries)),
        }
    }

    /// Adds those superblocks of `pass` that have one of the `len` codes from the first on.
    fn add(&mut self, pass: &Pass, kind: TableKind, len: u64) -> Result<()> {
        let mut counters = match kind {
            TableKind::PerThread { threads } => {
                return per_thread::count(pass, threads).map(|counts| self.blocks.push(counts));
            }
            TableKind::Shared(cut) => buckets::count(pass, cut, self.first..self.first + len)?,
        };
        let mut carries = std::mem::take(&mut counters.carries.indices);
        carries.sort_unstable();
        let carried = carries.chunk_by(u32::eq).flat_map(|same| {
            pass.blocks_of(Entry {
                code: self.first + u64::from(same[0]),
                count: (same.len() as u64) << 16,
            })
        });
        self.add_list(carried.collect());
        let nesting = Nesting {
            alphabet: pass.alphabet,
            space: pass.space() as usize,
            stride: pass.superblocks.stride,
        };
        self.superblocks.push((nesting, counters));
        Ok(())
    }

    fn add_list(&mut self, entries: Vec<Entry>) {
        self.list.extend(entries);
        tidy(&mut self.list);
    }
}
