//! Counts repetitive input, in which few wide windows ever occur, in a small hash table.
//!
//! Whether the input is repetitive shows only in the trying. On any other the table is full within
//! its first hundred thousand windows, and the attempt ends.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::Pass;
use super::plan::Work;
use super::windows::Take;
use crate::blocks::tidy;
use crate::workers::share;
use crate::{Entry, Result, longest_block, symbol_width};

/// The most windows that a thread's table holds.
const MAX_WINDOWS: u64 = 1 << 16;

/// How to try.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub stride: usize,
    /// The windows that a thread's table holds: a power of two.
    room: usize,
}

impl Attempt {
    /// `None` unless taking a full table apart would cost little beside any other way to count.
    pub fn plan(work: Work) -> Option<Self> {
        let stride =
            (16 / symbol_width(work.alphabet)).min(longest_block(work.alphabet) - work.k + 1);
        let bytes_per_window = (work.threads * (2 * stride + 5) * size_of::<Entry>()) as u64;
        let room = (work.blocks >> 10).min(work.memory / bytes_per_window).min(MAX_WINDOWS);
        let has_long_runs = work.blocks / work.runs >= 1 << 12;
        (room >= 1 << 8 && has_long_runs).then(|| Self { stride, room: 1 << room.ilog2() })
    }

    /// The blocks of the windows of `pass`, or `None` if too many of those differ.
    pub fn count(self, pass: &Pass) -> Result<Option<Vec<Entry>>> {
        let (alphabet, is_full) = (pass.alphabet as u128, AtomicBool::new(false));
        let codes = 0..alphabet.pow(pass.windows.symbols() as u32);
        let start =
            || Ok((vec![Entry { code: 0, count: 0 }; 4 * self.room], self.room, Vec::new()));
        let states = share(pass.tasks.len(), usize::MAX, start, |(slots, room, scratch), task| {
            if is_full.load(Relaxed) {
                return Ok(());
            }
            *room = dispatch!(pass.level, simd => {
                let mut table = Table { shift: 64 - slots.len().ilog2(), slots, room: *room };
                pass.windows.read(simd, pass.tasks[task], &codes, scratch, &mut table);
                table.room
            });
            is_full.fetch_or(*room == 0, Relaxed);
            pass.done(task)
        })?;
        if is_full.into_inner() {
            return Ok(None);
        }
        let mut windows: Vec<Entry> =
            states.into_iter().flat_map(|state| state.0).filter(|slot| slot.count > 0).collect();
        tidy(&mut windows);
        Ok(Some(windows.into_iter().flat_map(|window| pass.blocks_of(window)).collect()))
    }
}

/// Open addressing, at most a quarter full.
struct Table<'a> {
    slots: &'a mut [Entry],
    shift: u32,
    /// How many more windows it takes. At 0, some may have been dropped.
    room: usize,
}

impl Take for Table<'_> {
    #[inline(always)]
    fn take(&mut self, code: u64) {
        let mut place =
            ((code ^ code >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize;
        while self.room > 0 {
            let slot = &mut self.slots[place];
            if slot.code == code {
                slot.count += 1;
                return;
            }
            if slot.count == 0 {
                (*slot, self.room) = (Entry { code, count: 1 }, self.room - 1);
                return;
            }
            place = (place + 1) & (self.slots.len() - 1);
        }
    }
}
