//! Counts windows in a table for each thread, small enough to stay in its caches.
//!
//! Counters of one byte let a cache hold windows that are two bits wider, and not checking them for
//! overflow saves a quarter of the time. So the bytes are only a draft. It is accepted if it adds up
//! to the number of windows read, which any wrap would spoil; otherwise its tasks are counted again
//! in 32 bits. Data that is too skewed for bytes to last gets a draft of 16 bits, and data that is too
//! skewed for that has so few common windows that it needs none.

use std::mem;

use bytemuck::Pod;
use fearless_simd::dispatch;
use num_traits::{Bounded, One, WrappingAdd};

use super::Pass;
use super::counters::sum_groups;
use super::windows::Take;
use crate::Result;
use crate::workers::share_and_finish;
use crate::zeroed::Zeroed;

/// The most windows for which 32-bit counters are as fast as a draft.
const MAX_UNDRAFTED: usize = 1 << 14;

/// A draft, a 32-bit counter, and the sums that take the windows apart.
pub(super) const BYTES_PER_WINDOW: u64 = 8;

/// The count of every block of `pass`.
pub(super) fn count(pass: &Pass, threads: usize) -> Result<Zeroed<u64>> {
    let add = |tally: &mut Tally, task| {
        tally.add(task)?;
        pass.done(task)
    };
    let finish = |mut tally: Tally| {
        tally.drain();
        tally.blocks
    };
    let tallies = share_and_finish(pass.tasks.len(), threads, || Tally::new(pass), add, finish)?;
    let sum = tallies.into_iter().reduce(|mut sums, counts| {
        sums.iter_mut().zip(&*counts).for_each(|(sum, count)| *sum += count);
        sums
    });
    Ok(sum.expect("some thread has worked"))
}

/// One thread's counts.
struct Tally<'a> {
    pass: &'a Pass<'a>,
    draft: Drafting,
    /// For each window. They are drained before they, or their sums, could wrap.
    windows: Zeroed<u32>,
    /// How many blocks `draft` and `windows` may hold.
    pending: u64,
    /// For each block.
    blocks: Zeroed<u64>,
    scratch: Vec<u8>,
}

enum Drafting {
    Bytes(Draft<u8>),
    Pairs(Draft<u16>),
    None,
}

struct Draft<T> {
    windows: Zeroed<T>,
    tasks: Vec<usize>,
    /// How many windows it has been given.
    read: u64,
    /// After how many it is checked.
    due: u64,
}

impl<T: Counter> Draft<T> {
    fn new(windows: usize) -> Result<Self> {
        let due = windows as u64 / 2;
        Ok(Self { windows: Zeroed::new(windows)?, tasks: Vec::new(), read: 0, due })
    }

    /// Counts a task. Returns whether the draft is still of use; if not, `sums` has its counts.
    fn add(&mut self, pass: &Pass, task: usize, sums: &mut [u32], scratch: &mut Vec<u8>) -> bool {
        self.read += increment(pass, task, &mut self.windows, scratch);
        self.tasks.push(task);
        if self.read < self.due {
            return true;
        }
        self.check(pass, sums, scratch);
        self.due >= 4 * self.windows.len() as u64
    }

    /// Moves the counts to `sums`, and decides how long the next draft may grow.
    fn check(&mut self, pass: &Pass, sums: &mut [u32], scratch: &mut Vec<u8>) {
        let (tasks, read) = (mem::take(&mut self.tasks), mem::take(&mut self.read));
        let (sum, largest) = dispatch!(pass.level, _ => {
            let sum: u32 = self.windows.iter().map(|&count| count.into()).sum();
            (sum, self.windows.iter().fold(T::one(), |largest, &count| count.max(largest)))
        });
        let is_right = u64::from(sum) == read;
        dispatch!(pass.level, _ => for (sum, count) in sums.iter_mut().zip(&mut *self.windows) {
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

impl<'a> Tally<'a> {
    fn new(pass: &'a Pass<'a>) -> Result<Self> {
        let [windows, blocks] =
            [pass.windows.symbols(), pass.windows.k].map(|len| pass.alphabet.pow(len as u32));
        let is_large = windows > MAX_UNDRAFTED;
        Ok(Self {
            pass,
            draft: if is_large { Drafting::Bytes(Draft::new(windows)?) } else { Drafting::None },
            windows: Zeroed::new(windows)?,
            pending: 0,
            blocks: Zeroed::new(blocks)?,
            scratch: Vec::new(),
        })
    }

    fn add(&mut self, task: usize) -> Result<()> {
        let blocks = self.pass.tasks[task].len();
        if self.pending + blocks > u32::MAX.into() {
            self.drain();
            self.windows.fill(0);
        }
        self.pending += blocks;
        let Self { pass, draft, windows, scratch, .. } = self;
        match draft {
            Drafting::Bytes(bytes) => {
                if !bytes.add(pass, task, windows, scratch) {
                    *draft = Drafting::Pairs(Draft::new(windows.len())?);
                }
            }
            Drafting::Pairs(pairs) => {
                if !pairs.add(pass, task, windows, scratch) {
                    *draft = Drafting::None;
                }
            }
            Drafting::None => _ = increment(pass, task, windows, scratch),
        }
        Ok(())
    }

    /// Takes the windows apart, and leaves their table in no useful state.
    ///
    /// By Horner's rule, each round drops the oldest symbol of the sum so far, and adds the windows
    /// without one more of their newest symbols.
    fn drain(&mut self) {
        match &mut self.draft {
            Drafting::Bytes(bytes) => bytes.check(self.pass, &mut self.windows, &mut self.scratch),
            Drafting::Pairs(pairs) => pairs.check(self.pass, &mut self.windows, &mut self.scratch),
            Drafting::None => {}
        }
        let (alphabet, mut sum) = (self.pass.alphabet, &mut self.windows[..]);
        let mut beginnings = Vec::new();
        dispatch!(self.pass.level, _ => {
            for round in 1..self.pass.windows.stride {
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

/// Counts the windows of a task in `table`, and returns how many there were.
fn increment<T: Counter>(pass: &Pass, task: usize, table: &mut [T], scratch: &mut Vec<u8>) -> u64 {
    dispatch!(pass.level, simd => {
        let (codes, mut table) = (0..table.len() as u128, Unchecked { table, taken: 0 });
        pass.windows.read(simd, pass.tasks[task], &codes, scratch, &mut table);
        table.taken
    })
}

/// An unsigned number of up to 32 bits.
trait Counter: Pod + Ord + Into<u32> + One + Bounded + WrappingAdd {}

impl Counter for u8 {}
impl Counter for u16 {}
impl Counter for u32 {}

/// A table with a counter for every code that it will be handed.
struct Unchecked<'a, T> {
    table: &'a mut [T],
    taken: u64,
}

impl<T: Counter> Take for Unchecked<'_, T> {
    #[inline(always)]
    fn take(&mut self, code: u64) {
        // SAFETY: `increment` passes `Windows::read` the range of this table's indices, and it hands
        // over nothing beyond that range.
        let counter = unsafe { self.table.get_unchecked_mut(code as usize) };
        *counter = counter.wrapping_add(&T::one());
        self.taken += 1;
    }
}
