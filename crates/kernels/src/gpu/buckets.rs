//! Buckets for the blocks of a table that outgrows the device's cache.
//!
//! An atomic addition to such a table would fetch a cache line for each block. So partition.wgsl first
//! sorts the blocks of many pages by their first bits, and drain.wgsl then counts bucket after bucket.

use wgpu::Buffer;

use super::session::Session;
use super::stages::Stage;
use crate::Result;

/// `BUCKETS`, and `THREADS * CELLS_PER_THREAD`, in drain.wgsl.
const BUCKETS: u64 = 256;
const WORKGROUP_CELLS: u64 = 256 * 8;

pub(super) struct Buckets {
    /// A bucket takes 2^`cell_bits` cells of the table.
    pub cell_bits: u32,
    blocks: Buffer,
    claimed: Buffer,
    /// The blocks that a bucket holds.
    room: u64,
    /// How many blocks all the buckets are planned to take, and are expected to hold by now.
    planned: u64,
    expected: u64,
}

impl Buckets {
    /// Buckets that take no more memory than their table of `cells`, for about so many `blocks`.
    pub fn new(session: &mut Session, cells: u64, blocks: u64) -> Result<Self> {
        let cell_bits = cells.div_ceil(BUCKETS).next_power_of_two().ilog2();
        let used = cells.div_ceil(1 << cell_bits);
        let room = (2 * cells / BUCKETS).min(2 * blocks / used).max(1);
        Ok(Self {
            cell_bits,
            blocks: session.storage(BUCKETS * room * 4)?,
            claimed: session.storage(BUCKETS * 4)?,
            room,
            // Some buckets fill sooner than others.
            planned: used * room * 3 / 4,
            expected: 0,
        })
    }

    /// The last bindings of partition.wgsl.
    pub fn buffers(&self) -> [&Buffer; 2] {
        [&self.blocks, &self.claimed]
    }

    /// Drains the buckets into `table` if about so many more `blocks` would not fit.
    pub fn make_room(
        &mut self,
        session: &mut Session,
        blocks: u64,
        table: &Buffer,
        wraps: bool,
    ) -> Result<()> {
        if self.expected > 0 && self.expected + blocks > self.planned {
            self.drain(session, table, wraps)?;
        }
        self.expected += blocks;
        Ok(())
    }

    pub fn drain(&mut self, session: &mut Session, table: &Buffer, wraps: bool) -> Result<()> {
        let groups = [self.room.div_ceil(WORKGROUP_CELLS), BUCKETS];
        session.dispatch(Stage::Drain { wraps }, (), &[&self.blocks, &self.claimed, table], groups);
        session.encoder().clear_buffer(&self.claimed, 0, None);
        self.expected = 0;
        session.worked(32 * BUCKETS * self.room)
    }
}
