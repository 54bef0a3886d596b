//! Counts windows in a table for each thread, small enough to stay in its caches.
//!
//! Counters of one byte let a cache hold windows that are two bits wider, and not checking them for
//! overflow saves a quarter of the time. So the bytes are only a draft. It is accepted if it adds up
//! to the number of windows read, which any wrap would spoil; otherwise its tasks are counted again
//! in 32 bits. Data that is skewed enough for that has few common windows, and needs no draft.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::Pass;
use super::counters::sum_groups;
use super::windows::Take;
use crate::Result;
use crate::workers::share;
use crate::zeroed::Zeroed;

/// The most windows for which 32-bit counters are as fast as a draft.
const MAX_UNDRAFTED: usize = 1 << 14;

/// A draft, a 32-bit counter, and the sums that take the windows apart.
pub(super) const BYTES_PER_WINDOW: u64 = 8;

/// The count of every block of `pass`.
pub(super) fn count(pass: &Pass, threads: usize) -> Result<Zeroed<u64>> {
    let mut tallies = share(
        pass.tasks.len(),
        threads,
        || Tally::new(pass),
        |tally, task| {
            tally.add(task);
            pass.done(task)
        },
    )?;
    match &mut tallies[..] {
        [only] => only.drain(),
        several => several.par_iter_mut().for_each(Tally::drain),
    }
    let sum = tallies.into_iter().map(|tally| tally.blocks).reduce(|mut sums, counts| {
        sums.iter_mut().zip(&*counts).for_each(|(sum, count)| *sum += count);
        sums
    });
    Ok(sum.expect("some thread has worked"))
}

/// One thread's counts.
struct Tally<'a> {
    pass: &'a Pass<'a>,
    draft: Option<Draft>,
    /// For each window. They are drained before they, or their sums, could wrap.
    windows: Zeroed<u32>,
    /// How many blocks `draft` and `windows` may hold.
    pending: u64,
    /// For each block.
    blocks: Zeroed<u64>,
    scratch: Vec<u8>,
}

struct Draft {
    windows: Zeroed<u8>,
    tasks: Vec<usize>,
    /// How many windows it has been given.
    read: u64,
    /// After how many it is checked.
    due: u64,
}

impl<'a> Tally<'a> {
    fn new(pass: &'a Pass<'a>) -> Result<Self> {
        let [windows, blocks] =
            [pass.windows.symbols(), pass.windows.k].map(|len| pass.alphabet.pow(len as u32));
        let draft = (windows > MAX_UNDRAFTED).then(|| Zeroed::new(windows)).transpose()?;
        Ok(Self {
            pass,
            draft: draft.map(|bytes| Draft {
                windows: bytes,
                tasks: Vec::new(),
                read: 0,
                due: windows as u64 / 2,
            }),
            windows: Zeroed::new(windows)?,
            pending: 0,
            blocks: Zeroed::new(blocks)?,
            scratch: Vec::new(),
        })
    }

    fn add(&mut self, task: usize) {
        let blocks = self.pass.tasks[task].len();
        if self.pending + blocks > u32::MAX.into() {
            self.drain();
            self.windows.fill(0);
        }
        self.pending += blocks;
        let Some(draft) = &mut self.draft else {
            increment(self.pass, task, &mut self.windows, &mut self.scratch);
            return;
        };
        draft.read += increment(self.pass, task, &mut draft.windows, &mut self.scratch);
        draft.tasks.push(task);
        if draft.read >= draft.due {
            self.check_draft();
        }
    }

    /// Moves the draft's counts to `windows`, and decides how long the next may grow, if at all.
    fn check_draft(&mut self) {
        let Some(mut draft) = self.draft.take() else { return };
        let (sum, largest) = dispatch!(self.pass.level, _ => {
            let sum: u32 = draft.windows.iter().map(|&count| u32::from(count)).sum();
            (sum, draft.windows.iter().fold(1, |largest, &count| count.max(largest)))
        });
        if u64::from(sum) != draft.read {
            for task in draft.tasks {
                increment(self.pass, task, &mut self.windows, &mut self.scratch);
            }
            return;
        }
        dispatch!(self.pass.level, _ => {
            for (sum, count) in self.windows.iter_mut().zip(&mut *draft.windows) {
                *sum += u32::from(std::mem::take(count));
            }
        });
        let due = draft.read * 192 / u64::from(largest);
        let is_worthwhile = due >= 4 * draft.windows.len() as u64;
        self.draft = is_worthwhile.then(|| Draft { tasks: Vec::new(), read: 0, due, ..draft });
    }

    /// Takes the windows apart, and leaves their table in no useful state.
    ///
    /// By Horner's rule, each round drops the oldest symbol of the sum so far, and adds the windows
    /// without one more of their newest symbols.
    fn drain(&mut self) {
        self.check_draft();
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

trait Counter: Copy {
    fn next(self) -> Self;
}

impl Counter for u8 {
    fn next(self) -> Self {
        self.wrapping_add(1)
    }
}

impl Counter for u32 {
    fn next(self) -> Self {
        self + 1
    }
}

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
        *counter = counter.next();
        self.taken += 1;
    }
}
