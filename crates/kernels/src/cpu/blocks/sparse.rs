//! Counts by sorting, for blocks so long that most never occur.
//!
//! A pass takes a range of codes, chosen from a sample so that its blocks fit in memory. They go to
//! [`buckets`] by their first bits, and each bucket is sorted in cache and handed on:
//!
//! ```text
//! blocks         GT AC CA AC TA CC AG    in two passes
//! A to C         A: AC AC AG    C: CA CC    gives AC 2, AG 1, CA 1, CC 1
//! G to T         G: GT          T: TA       gives GT 1, TA 1
//! ```
//!
//! If more blocks come than fit, as when one is very common, those so far are counted into a list. If
//! that grows too long in turn, the range is cut short.
//!
//! [`buckets`]: super::buckets

use std::ops::Range;

use rayon::prelude::*;

use super::buckets::{Batch, Sort, task_blocks};
use super::method::{BYTES_PER_ENTRY, BlockMethod, MAX_PASSES, Offer, Work};
use super::pass::Pass;
use crate::blocks::{count_codes, index_range, merge_equal};
use crate::kernels::ShardSink;
use crate::{Entry, Error, Result, Shard};

/// For each block: to sort it, and to read it in each pass.
const SORT_CYCLES: f64 = 60.0;
const READ_CYCLES: f64 = 2.0;

/// Half of the memory goes to the batch, and half to the lists.
const BYTES_PER_CODE: u64 = 2 * size_of::<u64>() as u64;
/// With more blocks than these, a second pass costs less than the memory that it saves.
const MAX_BLOCKS_AT_ONCE: u64 = 1 << 22;
/// A pass plans to fill so many sixteenths of its batch, since the sample may mislead.
const PLANNED_SIXTEENTHS: u64 = 15;
const SAMPLES_PER_PASS: u64 = 1 << 13;
const CODES_PER_BUCKET: u64 = 1 << 12;
const MAX_BUCKETS: u64 = 1 << 12;
/// For each thread, the codes that are sorted before their counts are handed on.
const CODES_PER_SHARD: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sorted {
    /// The codes in a batch, and the blocks in a task.
    pub batch: u64,
    pub task: u64,
    /// The entries that a list may have.
    pub entries: usize,
}

pub(super) fn offer(work: Work) -> Offer {
    let plan = Sorted::new(work.blocks, work.threads, work.job.memory);
    let passes = work.blocks.div_ceil(plan.batch);
    let cycles = work.blocks as f64 * (SORT_CYCLES + READ_CYCLES * passes as f64);
    Offer { method: Box::new(plan), cycles, is_slow: true }
}

/// The blocks of a pass that is known to have few.
pub(super) fn list_all(pass: &Pass) -> Result<Vec<Entry>> {
    let plan = Sorted { batch: pass.len().max(1), task: 0, entries: usize::MAX };
    plan.list(pass, &mut plan.buckets(pass)?)
}

impl BlockMethod for Sorted {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let pass = Pass::in_tasks_of(self.task, work, 1);
        let (total, space, mut batch) = (pass.len(), pass.space(), self.buckets(&pass)?);
        let planned = (self.batch * PLANNED_SIXTEENTHS).div_ceil(16);
        let passes = if total <= self.batch { 1 } else { total.div_ceil(planned) };
        if passes > MAX_PASSES {
            let entries = self.list(pass.begin(1), &mut batch)?;
            return sink(&Shard::sparse(0..space, &entries)).map(|()| true);
        }
        let samples = (passes * SAMPLES_PER_PASS).min(self.entries as u64);
        let sample = if passes > 1 { pass.sample(samples) } else { Vec::new() };
        let (mut start, mut passes_left, mut left) = (0, passes, total);
        while start < space {
            let rest = &sample[sample.partition_point(|&code| u128::from(code) < start)..];
            let mut ends = rest.iter().skip(rest.len().div_ceil(passes_left as usize));
            let end =
                ends.find(|&&code| u128::from(code) > start).map_or(space, |&code| code.into());
            let (mut blocks, mut distinct) = (0, 0);
            let mut send = |codes, entries: Vec<Entry>| {
                blocks += entries.iter().map(|entry| entry.count).sum::<u64>();
                distinct += entries.len() as u64;
                sink(&Shard::sparse(codes, &entries))
            };
            start = self.count_range(pass.begin(1), &mut batch, start..end, &mut send)?;
            // If blocks repeat this often, a pass can list more of them than a batch holds.
            let listed = (blocks / distinct.max(1)).saturating_mul(self.entries as u64 / 2);
            left -= blocks;
            passes_left = left.div_ceil(self.batch.max(listed)).max(1);
            if passes_left > 1 {
                passes_left = left.div_ceil(planned.max(listed));
            }
        }
        Ok(true)
    }
}

/// A code's bucket is the first bits of its distance from the origin.
#[derive(Clone, Copy)]
struct ByPrefix {
    origin: u64,
    shift: u32,
}

impl Sort<u64> for ByPrefix {
    #[inline(always)]
    fn split(self, code: u64) -> (u32, u64) {
        (((code - self.origin) >> self.shift) as u32, code)
    }
}

type Sender<'a> = &'a mut dyn FnMut(Range<u128>, Vec<Entry>) -> Result<()>;

impl Sorted {
    fn new(blocks: u64, threads: usize, memory: u64) -> Self {
        // Half of the blocks, with room to spare.
        let half = (blocks * 8).div_ceil(PLANNED_SIXTEENTHS) + 1;
        let wanted = if blocks <= MAX_BLOCKS_AT_ONCE { blocks } else { half };
        let batch = wanted.min(memory / BYTES_PER_CODE).max(16);
        let entries = (memory / 2 / BYTES_PER_ENTRY).max(16) as usize;
        Self { batch, task: task_blocks(batch, threads), entries }
    }

    fn buckets(self, pass: &Pass) -> Result<Batch<u64>> {
        let buckets = (self.batch / CODES_PER_BUCKET).clamp(2, MAX_BUCKETS);
        Batch::new(pass, 1 << buckets.ilog2(), self.batch)
    }

    /// All the counts from one pass, or an error if they are too many for a list.
    fn list(self, pass: &Pass, batch: &mut Batch<u64>) -> Result<Vec<Entry>> {
        let needed = (pass.len() * BYTES_PER_CODE / PLANNED_SIXTEENTHS * 16).div_ceil(MAX_PASSES);
        let refusal =
            || Error::Memory { what: "counting blocks this long", needed, limit: pass.job.memory };
        let mut all = Vec::new();
        let mut keep = |_, entries: Vec<Entry>| {
            all.extend(entries);
            if all.len() > self.entries { Err(refusal()) } else { Ok(()) }
        };
        let end = self.count_range(pass, batch, 0..pass.space(), &mut keep)?;
        if end < pass.space() { Err(refusal()) } else { Ok(all) }
    }

    /// Sends the counts of `codes`, or of as many of the first as it can. Returns where those end.
    fn count_range(
        self,
        pass: &Pass,
        batch: &mut Batch<u64>,
        mut codes: Range<u128>,
        send: Sender,
    ) -> Result<u128> {
        let mut list = Vec::new();
        loop {
            let bits = (codes.end - codes.start).next_power_of_two().ilog2();
            let shift = bits.saturating_sub(batch.buckets().ilog2());
            let is_last =
                batch.fill(pass, &codes, ByPrefix { origin: codes.start as u64, shift })?;
            let (earlier, mut start) = (std::mem::take(&mut list), codes.start);
            let mut buckets = 0..(codes.end - codes.start).div_ceil(1 << shift) as usize;
            while start < codes.end {
                let (mut entries, cut) = self.sort_next(pass, batch, &mut buckets);
                codes.end = cut.map_or(codes.end, u128::from);
                let end = codes.end.min(codes.start + ((buckets.start as u128) << shift));
                merge(&mut entries, &earlier[index_range(&earlier, start..end)]);
                if is_last {
                    send(start..end, entries)?;
                } else {
                    list.extend(entries);
                    codes.end = self.cut_short(&mut list).map_or(codes.end, u128::from);
                }
                pass.job.advance(0)?;
                start = end;
            }
            if is_last {
                return Ok(codes.end);
            }
        }
    }

    /// Takes a shard's worth off `buckets`. Returns their counts, and the code
    /// from which on they are left out, if one bucket had too many.
    fn sort_next(
        self,
        pass: &Pass,
        batch: &Batch<u64>,
        buckets: &mut Range<usize>,
    ) -> (Vec<Entry>, Option<u64>) {
        let (most, mut sum) = (self.entries.min(CODES_PER_SHARD * pass.threads), 0);
        let fitting = buckets.clone().take_while(|&bucket| {
            sum += batch.bucket(bucket).map(<[u64]>::len).sum::<usize>();
            sum <= most
        });
        let taken = buckets.start..buckets.start + fitting.count().max(1);
        buckets.start = taken.end;
        let sort = |bucket| self.sort(batch.bucket(bucket));
        let lists: Vec<_> = match pass.threads.min(taken.len()) {
            1 => taken.map(sort).collect(),
            _ => taken.into_par_iter().map(sort).collect(),
        };
        let (lists, cuts): (Vec<_>, Vec<_>) = lists.into_iter().unzip();
        (lists.concat(), cuts[0])
    }

    /// The same for one bucket. Its codes are sorted in portions that grow with the list, so those that
    /// repeat take little memory.
    fn sort<'a>(self, parts: impl Iterator<Item = &'a [u64]>) -> (Vec<Entry>, Option<u64>) {
        let (mut list, mut cut, mut parts) = (Vec::new(), None, parts.peekable());
        while parts.peek().is_some() {
            let portion = (4 * list.len()).max(MAX_BLOCKS_AT_ONCE as usize).min(self.entries);
            let mut codes = Vec::new();
            while let Some(part) = parts.next_if(|_| codes.len() < portion) {
                codes.extend(part);
            }
            if let Some(cut) = cut {
                codes.retain(|&code| code < cut);
            }
            let earlier = std::mem::replace(&mut list, count_codes(codes, u64::MAX));
            merge(&mut list, &earlier);
            cut = self.cut_short(&mut list).or(cut);
        }
        (list, cut)
    }

    /// Shortens a list that is too long, and returns the first code that it has lost.
    fn cut_short(self, list: &mut Vec<Entry>) -> Option<u64> {
        (list.len() > self.entries).then(|| list.split_off(self.entries * 3 / 4)[0].code)
    }
}

/// Adds one sorted list to another.
fn merge(list: &mut Vec<Entry>, more: &[Entry]) {
    if !more.is_empty() {
        list.extend(more);
        // A stable sort only has to merge the two.
        list.sort_by_key(|entry| entry.code);
        merge_equal(list);
    }
}
