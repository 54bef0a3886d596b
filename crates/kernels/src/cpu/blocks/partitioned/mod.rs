//! Counts in one table that is too large for the cache, by sorting superblocks into [`buckets`].
//!
//! The blocks of a superblock share its middle symbols. Some of those, the *key*, choose its bucket, and
//! only the *remainder* is kept there. So one write serves all its blocks:
//!
//! ```text
//! superblock    a b C D e f g    k = 5, stride = 3, key CD
//! remainder     a b     e f g
//! blocks        a b . . e        in the bucket of CD, a block is known by three symbols of the remainder
//!                 b . . e f
//!                   . . e f g
//! ```
//!
//! A [`SmallTable`] then counts each bucket in cache, and adds it to the table. Over all keys that sweeps
//! the table once for each block of a superblock, which is dear. So if the remainders do not fit in one
//! batch, the input is read in *rounds*, each for a range of keys, and a bucket is still counted once.
//!
//! [`buckets`]: super::buckets

mod plan;
mod small_table;

use std::ops::Range;

use fearless_simd::dispatch;

pub(super) use self::plan::offer;
#[cfg(test)]
pub(super) use self::plan::shapes;
use self::small_table::{SmallTable, Stretches};
use super::buckets::{Batch, Sort};
use super::counters::{Adder, Counter, Counters};
use super::divisor::{Divisor, Reciprocal, Shift};
use super::method::{BlockMethod, Work};
use super::pass::Pass;
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Result, Shard};

/// The stretches of neighbouring keys share their locks. So a thread takes many keys at once, and far from
/// those of the others.
const TASKS_PER_THREAD: u64 = 12;
/// The blocks that are sampled to find ranges of keys with equal shares of the input.
const SAMPLES_PER_ROUND: u64 = 1 << 12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Partitioned {
    pub stride: usize,
    /// The blocks that one increment counts. It divides the stride.
    pub group: usize,
    /// The number of different blocks with one key.
    pub cells: u64,
    /// The remainders in a batch, and the blocks in a task.
    pub batch: u64,
    pub task: u64,
    /// The ranges of keys that it plans to read the input for.
    pub rounds: u64,
    /// The counters of one pass over the input, and whether they have two bytes.
    pub counters: u64,
    pub is_wide: bool,
}

impl BlockMethod for Partitioned {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let by_shifts =
            self.cells.is_power_of_two() && (work.alphabet.is_power_of_two() || self.stride == 1);
        let count = match (self.is_wide, by_shifts) {
            (false, true) => Self::count_as::<u8, Shift>,
            (false, false) => Self::count_as::<u8, Reciprocal>,
            (true, true) => Self::count_as::<u16, Shift>,
            (true, false) => Self::count_as::<u16, Reciprocal>,
        };
        count(*self, work, sink).map(|()| true)
    }
}

impl Partitioned {
    /// The number of keys, for a table of `space` blocks. Single blocks need those of one pass only.
    pub fn keys(self, space: u64) -> u64 {
        match self.stride {
            1 => self.counters.div_ceil(self.cells).next_power_of_two(),
            _ => space / self.cells,
        }
    }

    /// The most keys in a round.
    fn buckets(self, space: u64) -> u64 {
        self.keys(space).min(2 * self.keys(space).div_ceil(self.rounds))
    }

    fn count_as<C: Counter, D: Divisor>(self, work: Work, sink: ShardSink) -> Result<()> {
        let pass = Pass::in_tasks_of(self.task, work, self.stride);
        let (rest, space) = (pass.left_over(), pass.space() as u64);
        let mut batch = Batch::new(&pass, self.buckets(space) as usize, self.batch)?;
        let samples = SAMPLES_PER_ROUND * self.rounds * space.div_ceil(self.counters);
        let sample = if self.rounds > 1 { pass.sample(samples) } else { Vec::new() };
        for first in (0..space).step_by(self.counters as usize) {
            let codes = first..space.min(first + self.counters);
            let mut counters = Counters::<C>::new(work.level, &codes)?;
            let adder = counters.adder();
            // Single blocks that the table does not have are dropped as they are read.
            let read = if self.stride == 1 { codes.clone() } else { 0..space };
            let rounds = self.cut(&read, &sample, batch.buckets() as u64);
            pass.begin(rounds.len());
            for round in rounds {
                let stretches = Stretches {
                    plan: self,
                    alphabet: work.alphabet as u64,
                    keys: self.keys(space),
                    origin: read.start,
                };
                add::<C, D>(&pass, stretches, &round, &mut batch, &adder)?;
                let plan = Self { stride: 1, group: 1, ..self };
                add::<C, D>(&rest, Stretches { plan, ..stretches }, &round, &mut batch, &adder)?;
            }
            drop(adder);
            sink(&Shard::dense(codes.start.into()..codes.end.into(), &counters))?;
        }
        Ok(())
    }

    /// Cuts `codes` into rounds of whole keys, at most `most` of them, that share `sample` evenly.
    fn cut(self, codes: &Range<u64>, sample: &[u64], most: u64) -> Vec<Range<u64>> {
        let (mut rounds, mut start) = (Vec::new(), codes.start);
        let below = |end: u64| sample.partition_point(|&code| code < end);
        while start < codes.end {
            let left = (self.rounds as usize).saturating_sub(rounds.len()).max(1);
            let rest = &sample[below(start)..below(codes.end)];
            let even = rest.get(rest.len().div_ceil(left));
            let keys = even.map_or(most, |code| ((code - start) / self.cells).clamp(1, most));
            let end = codes.end.min(start + keys * self.cells);
            rounds.push(std::mem::replace(&mut start, end)..end);
        }
        rounds
    }
}

/// Counts the superblocks of `pass` whose newest block, which starts with the key, lies in `codes`.
fn add<C: Counter, D: Divisor>(
    pass: &Pass,
    stretches: Stretches,
    codes: &Range<u64>,
    batch: &mut Batch<u32>,
    adder: &Adder<C>,
) -> Result<()> {
    let Stretches { plan: Partitioned { cells, .. }, keys, origin, .. } = stretches;
    let (first_key, buckets) =
        ((codes.start - origin) / cells, (codes.end - codes.start).div_ceil(cells));
    let by_key = ByKey { origin: codes.start, cells: D::new(cells), keys: D::new(keys) };
    let threads = pass.threads as u64;
    let step = buckets.div_ceil(TASKS_PER_THREAD * threads);
    let mut is_done = pass.tasks.is_empty();
    while !is_done {
        is_done = batch.fill(pass, &(codes.start.into()..codes.end.into()), by_key)?;
        let count = |small: &mut SmallTable, task: usize| {
            let first = (task as u64 % threads * TASKS_PER_THREAD + task as u64 / threads) * step;
            for bucket in first..buckets.min(first + step) {
                let parts: Vec<_> = batch.bucket(bucket as usize).collect();
                dispatch!(pass.level, _ => small.add::<C, D>(first_key + bucket, &parts, adder));
            }
            pass.job.advance(0)
        };
        share(
            (TASKS_PER_THREAD * threads) as usize,
            pass.threads,
            || SmallTable::new(stretches),
            count,
        )?;
    }
    Ok(())
}

/// Puts each superblock's remainder in the bucket of its key, counted from that of the `origin`.
#[derive(Clone, Copy)]
struct ByKey<D> {
    origin: u64,
    cells: D,
    keys: D,
}

impl<D: Divisor> Sort<u32> for ByKey<D> {
    #[inline(always)]
    fn split(self, code: u64) -> (u32, u32) {
        let (start, after) = self.cells.split(code - self.origin);
        let (before, key) = self.keys.split(start);
        (key as u32, self.cells.join(before, after) as u32)
    }
}
