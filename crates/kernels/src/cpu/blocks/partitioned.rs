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
//! The input is read in batches. After each, a [`Tally`] counts every bucket in cache.
//!
//! [`buckets`]: super::buckets

use fearless_simd::dispatch;

use super::buckets::{Batch, Sort};
use super::counters::{Adder, Counter, Counters};
use super::divisor::{Divisor, Reciprocal, Shift};
use super::method::{BlockMethod, Work};
use super::pass::Pass;
use super::tally::{Layout, Tally};
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Result, Shard};

/// The stretches of neighbouring keys share their locks, so a thread takes many keys at once.
const TASKS_PER_THREAD: u64 = 12;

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
    /// The number of buckets, for a table of `space` blocks. Single blocks need those of one pass only.
    pub fn keys(self, space: u64) -> u64 {
        match self.stride {
            1 => self.counters.div_ceil(self.cells).next_power_of_two(),
            _ => space / self.cells,
        }
    }

    fn count_as<C: Counter, D: Divisor>(self, work: Work, sink: ShardSink) -> Result<()> {
        let pass = Pass::in_tasks_of(self.task, work, self.stride);
        let (rest, space) = (pass.left_over(), pass.space() as u64);
        let mut batch = Batch::new(&pass, self.keys(space) as usize, self.batch)?;
        for first in (0..space).step_by(self.counters as usize) {
            let codes = first..space.min(first + self.counters);
            let mut counters = Counters::<C>::new(&codes)?;
            let adder = counters.adder();
            self.add::<C, D>(pass.begin(), &mut batch, &adder)?;
            Self { stride: 1, group: 1, ..self }.add::<C, D>(&rest, &mut batch, &adder)?;
            drop(adder);
            sink(&Shard::dense(codes.start.into()..codes.end.into(), &counters))?;
        }
        Ok(())
    }

    fn add<C: Counter, D: Divisor>(
        self,
        pass: &Pass,
        batch: &mut Batch<u32>,
        adder: &Adder<C>,
    ) -> Result<()> {
        let (alphabet, keys) = (pass.alphabet as u64, batch.buckets() as u64);
        // Single blocks that the table does not have are dropped as they are read.
        let codes = match self.stride {
            1 => adder.codes.start.into()..adder.codes.end.into(),
            stride => 0..pass.space() * u128::from(alphabet).pow(stride as u32 - 1),
        };
        let layout = Layout { plan: self, alphabet, keys, origin: codes.start as u64 };
        let by_key = ByKey { cells: D::new(self.cells), keys: D::new(keys) };
        let step = keys.div_ceil(TASKS_PER_THREAD * pass.threads as u64);
        let mut is_done = pass.tasks.is_empty();
        while !is_done {
            is_done = batch.fill(pass, &codes, by_key)?;
            share(
                keys.div_ceil(step) as usize,
                pass.threads,
                || Tally::new(layout),
                |tally, task| {
                    for key in task as u64 * step..keys.min((task as u64 + 1) * step) {
                        let parts: Vec<_> = batch.bucket(key as usize).collect();
                        dispatch!(pass.level, _ => tally.add::<C, D>(key, &parts, adder));
                    }
                    pass.job.advance(0)
                },
            )?;
        }
        Ok(())
    }
}

/// Puts each superblock's remainder in the bucket of its key.
#[derive(Clone, Copy)]
struct ByKey<D> {
    cells: D,
    keys: D,
}

impl<D: Divisor> Sort<u32> for ByKey<D> {
    #[inline(always)]
    fn place(self, code: u64) -> (u32, u32) {
        let (start, after) = self.cells.split(code);
        let (before, key) = self.keys.split(start);
        (key as u32, self.cells.join(before, after) as u32)
    }
}
