//! Counts repetitive input, in which few superblocks ever occur, in a small hash table.
//!
//! Input with a period of 101 has 101 superblocks at most, however wide, so the stride can be long.
//! Whether the input is repetitive shows only in the trying. On any other the table is full within its
//! first hundred thousand superblocks, and the method gives up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::method::{BlockMethod, Offer, Work};
use super::pass::Pass;
use super::sparse;
use super::superblocks::Take;
use crate::blocks::tidy;
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Entry, Result, Shard, symbol_width};

/// The bits from one superblock to the next.
const STEP_BITS: usize = 16;
/// The superblocks that a thread's table holds.
const MIN_ROOM: u64 = 1 << 8;
const MAX_ROOM: u64 = 1 << 16;
const SLOTS_PER_SUPERBLOCK: usize = 4;
/// With fewer blocks than these, a full table or the blocks left over would cost too much.
const BLOCKS_PER_ROOM: u64 = 1 << 10;
const MIN_BLOCKS_PER_RUN: u64 = 1 << 12;

#[derive(Debug)]
struct Hashed {
    stride: usize,
    /// A power of two.
    room: usize,
}

/// A try costs little beside a slow method, which then only has to run if the try fails.
pub(super) fn offer(work: Work, rival: &Offer) -> Option<Offer> {
    let stride = (STEP_BITS / symbol_width(work.alphabet)).min(*work.strides().end());
    // For each superblock: its slots, a copy, and its blocks in a list that may double.
    let entries = work.threads * (SLOTS_PER_SUPERBLOCK + 1 + 2 * stride);
    let affordable = work.job.memory / (entries * size_of::<Entry>()) as u64;
    let room = (work.blocks / BLOCKS_PER_ROOM).min(affordable).min(MAX_ROOM);
    (rival.is_slow && room >= MIN_ROOM && work.blocks / work.runs >= MIN_BLOCKS_PER_RUN)
        .then(|| Offer { method: Box::new(Hashed { stride, room: 1 << room.ilog2() }), ..*rival })
}

impl BlockMethod for Hashed {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        let pass = Pass::new(work, self.stride);
        let Some(mut entries) = self.list(pass.begin(1))? else { return Ok(false) };
        entries.extend(sparse::list_all(&pass.left_over())?);
        tidy(&mut entries);
        sink(&Shard::sparse(0..pass.space(), &entries)).map(|()| true)
    }
}

impl Hashed {
    /// The blocks of the superblocks of `pass`, or `None` if too many of those differ.
    fn list(&self, pass: &Pass) -> Result<Option<Vec<Entry>>> {
        let is_full = AtomicBool::new(false);
        let slots = || vec![Entry { code: 0, count: 0 }; SLOTS_PER_SUPERBLOCK * self.room];
        let start = || Ok((slots(), self.room, Vec::new()));
        let states = share(pass.tasks.len(), usize::MAX, start, |(slots, room, scratch), task| {
            if is_full.load(Relaxed) {
                return Ok(());
            }
            *room = dispatch!(pass.level, simd => {
                let mut table = HashTable { shift: 64 - slots.len().ilog2(), slots, room: *room };
                pass.superblocks.read(simd, pass.tasks[task], scratch, &mut table);
                table.room
            });
            is_full.fetch_or(*room == 0, Relaxed);
            pass.done(task)
        })?;
        if is_full.into_inner() {
            return Ok(None);
        }
        let mut superblocks: Vec<Entry> =
            states.into_iter().flat_map(|state| state.0).filter(|slot| slot.count > 0).collect();
        tidy(&mut superblocks);
        Ok(Some(
            superblocks.into_iter().flat_map(|superblock| pass.blocks_of(superblock)).collect(),
        ))
    }
}

/// Open addressing.
struct HashTable<'a> {
    slots: &'a mut [Entry],
    shift: u32,
    /// How many more superblocks it takes. At 0, some may have been dropped.
    room: usize,
}

impl Take for HashTable<'_> {
    #[inline(always)]
    unsafe fn take(&mut self, code: u64) {
        let mut index =
            ((code ^ code >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize;
        while self.room > 0 {
            let slot = &mut self.slots[index];
            if slot.code == code {
                slot.count += 1;
                return;
            }
            if slot.count == 0 {
                (*slot, self.room) = (Entry { code, count: 1 }, self.room - 1);
                return;
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }
}
