//! Counts with a counter for every window.

use std::ops::Range;

use fearless_simd::Level;

use super::counters::{Counters, Shape};
use super::plan::Dense;
use super::{Pass, apart, buckets};
use crate::blocks::{index_range, tidy};
use crate::zeroed::Zeroed;
use crate::{DenseCounts, Entry, Result};

/// Block counts, as the sum of small tables of blocks, large tables of windows, and a list. They are
/// added up only as they are read, so no large table of 64-bit counts is ever held.
pub(super) struct Table {
    level: Level,
    /// The code of the first block; 0 unless every stride is 1.
    first: u64,
    blocks: Vec<Zeroed<u64>>,
    windows: Vec<(Shape, Counters)>,
    /// Sorted.
    list: Vec<Entry>,
}

impl DenseCounts for Table {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.fill(0);
        for blocks in &self.blocks {
            counts.iter_mut().zip(&blocks[first as usize..]).for_each(|(sum, count)| *sum += count);
        }
        for (shape, counters) in &self.windows {
            counters.add_blocks(self.level, *shape, (first - self.first) as usize, counts);
        }
        let codes = u128::from(first)..u128::from(first) + counts.len() as u128;
        for entry in &self.list[index_range(&self.list, codes)] {
            counts[(entry.code - first) as usize] += entry.count;
        }
    }
}

impl Table {
    pub fn new(level: Level, first: u64) -> Self {
        Self { level, first, blocks: Vec::new(), windows: Vec::new(), list: Vec::new() }
    }

    /// Adds the windows of `pass` whose codes lie in `codes`.
    pub fn count(&mut self, pass: &Pass, plan: Dense, codes: Range<u64>) -> Result<()> {
        let mut counters = match plan.partition {
            None => {
                self.blocks.push(apart::count(pass, plan.threads)?);
                return Ok(());
            }
            Some(partition) if partition.has_short_places() => {
                buckets::count::<u16>(pass, partition, codes)?
            }
            Some(partition) => buckets::count::<u32>(pass, partition, codes)?,
        };
        let mut carries = std::mem::take(&mut counters.carries.places);
        carries.sort_unstable();
        let carried = carries.chunk_by(u32::eq).flat_map(|same| {
            pass.blocks_of(Entry {
                code: self.first + u64::from(same[0]),
                count: (same.len() as u64) << 16,
            })
        });
        self.add_list(carried.collect());
        let shape = Shape {
            alphabet: pass.alphabet,
            space: pass.space() as usize,
            stride: pass.windows.stride,
        };
        self.windows.push((shape, counters));
        Ok(())
    }

    pub fn add_list(&mut self, entries: Vec<Entry>) {
        self.list.extend(entries);
        tidy(&mut self.list);
    }
}
