//! Counts with a counter for every window.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::buckets::{Buckets, Partition, Place};
use super::counters::{Counters, Shape};
use super::plan::Dense;
use super::windows::Reader;
use super::{Pass, sparse};
use crate::blocks::{merge_equal, places, sort};
use crate::workers::share;
use crate::{DenseCounts, Entry, Result};

/// Block counts, as the sum of tables of windows and a list. They are added up only as they are
/// read, so no table of blocks is ever held.
pub(super) struct Table {
    level: Level,
    /// The code of the first block; 0 unless every stride is 1.
    first: u64,
    windows: Vec<(Shape, Counters)>,
    /// Sorted.
    list: Vec<Entry>,
}

impl DenseCounts for Table {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.fill(0);
        for (shape, counters) in &self.windows {
            counters.add_blocks(self.level, *shape, (first - self.first) as usize, counts);
        }
        let codes = u128::from(first)..u128::from(first) + counts.len() as u128;
        for entry in &self.list[places(&self.list, codes)] {
            counts[(entry.code - first) as usize] += entry.count;
        }
    }
}

impl Table {
    pub fn new(level: Level, first: u64) -> Self {
        Self { level, first, windows: Vec::new(), list: Vec::new() }
    }

    /// Adds the windows of `pass` whose codes lie in `codes`.
    pub fn count(&mut self, pass: &Pass, plan: Dense, codes: Range<u64>) -> Result<()> {
        let tables = match plan.partition {
            None => count_apart(pass, plan.threads, codes)?,
            Some(partition) if partition.slice_bits <= u16::BITS => {
                vec![count_shared::<u16>(pass, plan.threads, partition, codes)?]
            }
            Some(partition) => vec![count_shared::<u32>(pass, plan.threads, partition, codes)?],
        };
        let alphabet = pass.alphabet();
        let shape = Shape {
            alphabet,
            space: alphabet.pow(pass.windows.k as u32),
            stride: pass.windows.stride,
        };
        for mut counters in tables {
            counters.carries.places.sort_unstable();
            for carries in std::mem::take(&mut counters.carries.places).chunk_by(u32::eq) {
                let (window, count) =
                    (self.first + u64::from(carries[0]), (carries.len() as u64) << 16);
                let block = |after| window / (alphabet as u64).pow(after) % shape.space as u64;
                self.list.extend(
                    (0..shape.stride as u32).map(|after| Entry { code: block(after), count }),
                );
            }
            self.windows.push((shape, counters));
        }
        self.add_list(Vec::new());
        Ok(())
    }

    /// Adds the blocks of `pass`, which are few, by sorting them.
    pub fn count_few(&mut self, pass: &Pass, space: u128) -> Result<()> {
        self.add_list(sparse::list(pass, &mut (0..space), usize::MAX)?);
        Ok(())
    }

    /// All `len` counts, added up on every thread.
    pub fn to_vec(&self, len: usize) -> Vec<u64> {
        let mut counts = vec![0; len];
        let chunk = len.div_ceil(rayon::current_num_threads());
        let chunks = counts.par_chunks_mut(chunk).enumerate();
        chunks.for_each(|(i, counts)| self.read((i * chunk) as u64, counts));
        counts
    }

    fn add_list(&mut self, entries: Vec<Entry>) {
        self.list.extend(entries);
        sort(&mut self.list, |entry| entry.code);
        merge_equal(&mut self.list);
    }
}

/// Each thread counts into a table of its own.
fn count_apart(pass: &Pass, threads: usize, codes: Range<u64>) -> Result<Vec<Counters>> {
    let len = (codes.end - codes.start) as usize;
    let start = || Ok((Reader::new(pass.level, pass.windows), Counters::new(len)?));
    let states = share(pass.tasks.len(), threads, start, |(reader, counters), task| {
        reader.offsets(pass.tasks[task], codes.clone(), &mut |places| counters.increment(places));
        pass.done(task)
    })?;
    Ok(states.into_iter().map(|(_, counters)| counters).collect())
}

/// All threads count into one table, through buckets.
fn count_shared<T: Place>(
    pass: &Pass,
    threads: usize,
    partition: Partition,
    codes: Range<u64>,
) -> Result<Counters> {
    let mut counters = Counters::new((codes.end - codes.start) as usize)?;
    let slices: Vec<_> = counters.slices(1 << partition.slice_bits).map(Mutex::new).collect();
    let start =
        || Ok((Reader::new(pass.level, pass.windows), Buckets::<T>::new(partition, &slices)?));
    let states = share(pass.tasks.len(), threads, start, |(reader, buckets), task| {
        reader.offsets(pass.tasks[task], codes.clone(), &mut |offsets| {
            dispatch!(pass.level, _ => buckets.increment(offsets));
        });
        pass.done(task)
    })?;
    let carries: Vec<_> = states.into_par_iter().map(|(_, buckets)| buckets.finish()).collect();
    drop(slices);
    carries.into_iter().for_each(|carries| counters.carries.merge(carries));
    Ok(counters)
}
