//! Counts superblocks in a table for each thread, small enough to stay in its caches.
//!
//! Counters of one byte let a cache hold four times as many, and not checking them for overflow saves
//! a quarter of the time. So the bytes are only a *draft*, accepted if it adds up to the superblocks
//! read. Otherwise its tasks are counted again in 32 bits:
//!
//! ```text
//! true counts   90  300  10    400 superblocks read
//! draft         90   44  10    adds up to 144: a byte has wrapped
//! ```
//!
//! Data that is too skewed for bytes gets a draft of 16 bits. Data that is too skewed for that has so
//! few common superblocks that their counters stay in the cache at any width.

use std::mem;

use bytemuck::Pod;
use fearless_simd::dispatch;
use num_traits::{Bounded, One, WrappingAdd};

use super::method::{BYTES_PER_ENTRY, BlockMethod, Offer, Work};
use super::pass::Pass;
use super::sparse;
use super::superblocks::Take;
use crate::job::Job;
use crate::kernels::ShardSink;
use crate::workers::share_and_finish;
use crate::zeroed::Zeroed;
use crate::{DenseCounts, Result, Shard};

/// The most superblocks for which 32-bit counters are as fast as a draft.
const MAX_UNDRAFTED: usize = 1 << 14;
/// Longer strides would need tables beyond any cache.
const MAX_STRIDE: usize = 20;
/// A larger table is slow.
const MAX_FAST_SUPERBLOCKS: u64 = 1 << 20;
/// The blocks that are left over may take this part of the memory.
const LEFT_OVER_SHARE: u64 = 3;
/// A draft, a 32-bit counter, and the sums that take the superblocks apart.
const BYTES_PER_SUPERBLOCK: u64 = 8;
/// The bytes of last-level cache that tables may count on, and how many threads are taken to share them.
const SHARED_CACHE: u64 = 8 << 20;
const MIN_SHARERS: usize = 2;
const MAX_SHARERS: usize = 8;
/// The cycles of an increment in a table of up to 2^13 counters, of up to 2^14, and so on. The larger
/// ones are this fast only while other programs leave the last-level cache alone.
const INCREMENT_CYCLES: [f64; 10] = [1.4, 1.65, 1.65, 2.0, 2.35, 2.35, 2.8, 3.4, 4.0, 5.6];
const SMALLEST_TABLE_BITS: u32 = 13;
/// To clear a thread's tables and add them up.
const CYCLES_PER_SUPERBLOCK_CELL: u64 = 7;
const CYCLES_PER_BLOCK_CELL: u64 = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct PerThread {
    pub stride: usize,
    /// The threads that have room for a table.
    pub threads: usize,
}

/// A longer stride means fewer increments but a larger table, which is slower to reach and to take apart.
pub(super) fn offer(work: Work, rival: &Offer) -> Option<Offer> {
    let plans = work.strides().take(MAX_STRIDE).filter_map(|stride| plan(work, stride));
    let (cycles, plan) = plans.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_slow = work.space(plan.stride)? > MAX_FAST_SUPERBLOCKS;
    (cycles < rival.cycles).then(|| Offer { method: Box::new(plan), cycles, is_slow })
}

fn plan(work: Work, stride: usize) -> Option<(f64, PerThread)> {
    let (blocks, superblocks) = (work.space(1)?, work.space(stride)?);
    let left_over = work.runs * (stride as u64 - 1) * BYTES_PER_ENTRY;
    let memory = work.job.memory - left_over.min(work.job.memory / LEFT_OVER_SHARE);
    if superblocks > SHARED_CACHE / work.threads.clamp(MIN_SHARERS, MAX_SHARERS) as u64 {
        return None;
    }
    let bytes = BYTES_PER_SUPERBLOCK * superblocks + size_of::<u64>() as u64 * blocks;
    let threads = work.threads.min((memory / bytes) as usize);
    let doublings = superblocks.next_power_of_two().ilog2().saturating_sub(SMALLEST_TABLE_BITS);
    let reading = work.reading_cycles(stride, INCREMENT_CYCLES[doublings as usize]);
    let table = superblocks * CYCLES_PER_SUPERBLOCK_CELL + blocks * CYCLES_PER_BLOCK_CELL;
    let cycles = reading * work.threads as f64 / threads as f64 + table as f64 * threads as f64;
    (threads > 0).then_some((cycles, PerThread { stride, threads }))
}

impl BlockMethod for PerThread {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let pass = Pass::new(work, self.stride);
        let mut counts = count(pass.begin(1), self.threads)?;
        if self.stride > 1 {
            add_left_over(work, &pass.left_over(), &mut counts)?;
        }
        sink(&Shard::dense(0..pass.space(), &counts)).map(|()| true)
    }
}

impl DenseCounts for Zeroed<u64> {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.copy_from_slice(&self[first as usize..][..counts.len()]);
    }
}

/// Adds the blocks of `rest`, from a table of their own if that beats sorting them.
fn add_left_over(work: Work, rest: &Pass, counts: &mut [u64]) -> Result<()> {
    let job = Job { memory: work.job.memory / LEFT_OVER_SHARE, ..work.job };
    let work = Work { blocks: rest.len(), job, ..work };
    match plan(work, 1).filter(|plan| plan.0 < sparse::offer(work).cycles) {
        Some((_, PerThread { threads, .. })) => {
            let more = count(rest, threads)?;
            counts.iter_mut().zip(&*more).for_each(|(count, more)| *count += more);
        }
        None => {
            let entries = sparse::list_all(rest)?;
            entries.iter().for_each(|entry| counts[entry.code as usize] += entry.count);
        }
    }
    Ok(())
}

/// The count of every block of `pass`.
fn count(pass: &Pass, threads: usize) -> Result<Zeroed<u64>> {
    let add = |counts: &mut ThreadCounts, task| {
        counts.add(task)?;
        pass.done(task)
    };
    let finish = |mut counts: ThreadCounts| {
        counts.drain();
        counts.blocks
    };
    let tables =
        share_and_finish(pass.tasks.len(), threads, || ThreadCounts::new(pass), add, finish)?;
    let sum = tables.into_iter().reduce(|mut sums, counts| {
        sums.iter_mut().zip(&*counts).for_each(|(sum, count)| *sum += count);
        sums
    });
    Ok(sum.expect("some thread has worked"))
}

/// One thread's counts.
struct ThreadCounts<'a> {
    pass: &'a Pass<'a>,
    draft: Drafting,
    /// For each superblock. They are drained before they, or their sums, could wrap.
    superblocks: Zeroed<u32>,
    /// How many blocks `draft` and `superblocks` may hold.
    pending: u64,
    /// For each block.
    blocks: Zeroed<u64>,
    scratch: Vec<u8>,
}

enum Drafting {
    Bytes(Draft<u8>),
    Shorts(Draft<u16>),
    None,
}

struct Draft<T> {
    superblocks: Zeroed<T>,
    tasks: Vec<usize>,
    /// How many superblocks it has been given.
    read: u64,
    /// After how many it is checked.
    due: u64,
}

impl<T: Unsigned> Draft<T> {
    fn new(superblocks: usize) -> Result<Self> {
        let due = superblocks as u64 / 2;
        Ok(Self { superblocks: Zeroed::new(superblocks)?, tasks: Vec::new(), read: 0, due })
    }

    /// Counts a task. Returns whether the draft is still of use; if not, `sums` has its counts.
    fn add(&mut self, pass: &Pass, task: usize, sums: &mut [u32], scratch: &mut Vec<u8>) -> bool {
        self.read += increment(pass, task, &mut self.superblocks, scratch);
        self.tasks.push(task);
        if self.read < self.due {
            return true;
        }
        self.check(pass, sums, scratch);
        self.due >= 4 * self.superblocks.len() as u64
    }

    /// Moves the counts to `sums`, and decides how long the next draft may grow.
    fn check(&mut self, pass: &Pass, sums: &mut [u32], scratch: &mut Vec<u8>) {
        let (tasks, read) = (mem::take(&mut self.tasks), mem::take(&mut self.read));
        let (sum, largest) = dispatch!(pass.level, _ => {
            let sum: u32 = self.superblocks.iter().map(|&count| count.into()).sum();
            (sum, self.superblocks.iter().fold(T::one(), |largest, &count| count.max(largest)))
        });
        let is_right = u64::from(sum) == read;
        dispatch!(pass.level, _ => for (sum, count) in sums.iter_mut().zip(&mut *self.superblocks) {
            *sum += mem::replace(count, T::zeroed()).into() * u32::from(is_right);
        });
        if is_right {
            self.due = read * u64::from(T::max_value().into()) * 3 / 4 / u64::from(largest.into());
        } else {
            self.due = 0;
            tasks.into_iter().for_each(|task| _ = increment(pass, task, sums, scratch));
        }
    }
}

impl<'a> ThreadCounts<'a> {
    fn new(pass: &'a Pass<'a>) -> Result<Self> {
        let [superblocks, blocks] = [pass.superblocks.symbols(), pass.superblocks.k]
            .map(|len| pass.alphabet.pow(len as u32));
        let is_large = superblocks > MAX_UNDRAFTED;
        Ok(Self {
            pass,
            draft: if is_large {
                Drafting::Bytes(Draft::new(superblocks)?)
            } else {
                Drafting::None
            },
            superblocks: Zeroed::new(superblocks)?,
            pending: 0,
            blocks: Zeroed::new(blocks)?,
            scratch: Vec::new(),
        })
    }

    fn add(&mut self, task: usize) -> Result<()> {
        let blocks = self.pass.tasks[task].len();
        if self.pending + blocks > u32::MAX.into() {
            self.drain();
            self.superblocks.fill(0);
        }
        self.pending += blocks;
        let Self { pass, draft, superblocks, scratch, .. } = self;
        match draft {
            Drafting::Bytes(bytes) => {
                if !bytes.add(pass, task, superblocks, scratch) {
                    *draft = Drafting::Shorts(Draft::new(superblocks.len())?);
                }
            }
            Drafting::Shorts(shorts) => {
                if !shorts.add(pass, task, superblocks, scratch) {
                    *draft = Drafting::None;
                }
            }
            Drafting::None => _ = increment(pass, task, superblocks, scratch),
        }
        Ok(())
    }

    /// Takes the superblocks apart, and leaves their table in no useful state.
    ///
    /// By Horner's rule, each round drops the oldest symbol of the sum so far, and adds the superblocks
    /// without one more of their newest symbols.
    fn drain(&mut self) {
        match &mut self.draft {
            Drafting::Bytes(bytes) => {
                bytes.check(self.pass, &mut self.superblocks, &mut self.scratch)
            }
            Drafting::Shorts(shorts) => {
                shorts.check(self.pass, &mut self.superblocks, &mut self.scratch)
            }
            Drafting::None => {}
        }
        let (alphabet, mut sum) = (self.pass.alphabet, &mut self.superblocks[..]);
        let mut beginnings = Vec::new();
        dispatch!(self.pass.level, _ => {
            for round in 1..self.pass.superblocks.stride {
                let mut shorter = vec![0; sum.len() / alphabet];
                sum_groups(if round == 1 { sum } else { &beginnings }, alphabet, &mut shorter);
                beginnings = shorter;
                let (kept, dropped) = sum.split_at_mut(beginnings.len());
                for terms in dropped.chunks(kept.len()).chain([&beginnings[..]]) {
                    kept.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
                sum = kept;
            }
            self.blocks.iter_mut().zip(sum).for_each(|(count, sum)| *count += u64::from(*sum));
        });
        self.pending = 0;
    }
}

/// Sums over the newest symbol.
#[inline(always)]
fn sum_groups(values: &[u32], alphabet: usize, sums: &mut [u32]) {
    #[inline(always)]
    fn sum(values: &[u32], alphabet: usize, sums: &mut [u32]) {
        for (sum, values) in sums.iter_mut().zip(values.chunks_exact(alphabet)) {
            *sum = values.iter().sum();
        }
    }
    // A constant lets the compiler use vectors.
    match alphabet {
        2 => sum(values, 2, sums),
        4 => sum(values, 4, sums),
        _ => sum(values, alphabet, sums),
    }
}

/// Counts the superblocks of a task in `table`, and returns how many there were.
fn increment<T: Unsigned>(pass: &Pass, task: usize, table: &mut [T], scratch: &mut Vec<u8>) -> u64 {
    dispatch!(pass.level, simd => {
        let mut table = Unchecked { table, taken: 0 };
        pass.superblocks.read(simd, pass.tasks[task], scratch, &mut table);
        table.taken
    })
}

/// An unsigned number of up to 32 bits.
trait Unsigned: Pod + Ord + Into<u32> + One + Bounded + WrappingAdd {}

impl Unsigned for u8 {}
impl Unsigned for u16 {}
impl Unsigned for u32 {}

/// Increments the counter of each code, unchecked for bounds and for overflow.
struct Unchecked<'a, T> {
    table: &'a mut [T],
    taken: u64,
}

impl<T: Unsigned> Take for Unchecked<'_, T> {
    fn limit(&self) -> u128 {
        self.table.len() as u128
    }

    #[inline(always)]
    unsafe fn take(&mut self, code: u64) {
        // SAFETY: the caller keeps `code` below the limit, which is the table's length.
        let counter = unsafe { self.table.get_unchecked_mut(code as usize) };
        *counter = counter.wrapping_add(&T::one());
        self.taken += 1;
    }
}
