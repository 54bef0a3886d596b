//! Counts of counts that grow on the device, shard by shard, and are read back once.

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::session::Session;
use super::stages::Stage;
use crate::{CountsOfCounts, Result};

/// `LOCAL_COUNTS` in counts_of_counts.wgsl.
const LOCAL_COUNTS: u64 = 1024;
/// `THREADS * CELLS_PER_THREAD` in counts_of_counts.wgsl.
const WORKGROUP_CELLS: u64 = 256 * 64;
/// The size of the list's header, and of each entry.
const ENTRY_BYTES: u64 = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    cells: u32,
    picked: u32,
}

pub(super) struct DeviceCountsOfCounts {
    bins: Buffer,
    list: Buffer,
}

impl DeviceCountsOfCounts {
    /// Room for at most `cells` different cells whose counts add up to at most `total`.
    ///
    /// Only `total / bins` cells can exceed the bins, so with about √total bins both parts are small.
    pub fn new(session: &mut Session, cells: u64, total: u64) -> Result<Self> {
        let bins = if cells <= total.isqrt() { 0 } else { total.isqrt() }.max(LOCAL_COUNTS);
        let entries = cells.min(total / bins).max(1);
        Ok(Self {
            bins: session.counters(bins)?,
            list: session.storage((1 + entries) * ENTRY_BYTES)?,
        })
    }

    /// Records a tally of every cell of `table`, or of `picks`: pairs of a cell and a multiplicity.
    pub fn tally(
        &self,
        session: &mut Session,
        table: &Buffer,
        picks: Option<&Buffer>,
    ) -> Result<()> {
        let cells = picks.unwrap_or(table).size() / 8;
        let params = Params { cells: cells as u32, picked: picks.is_some().into() };
        let buffers = [table, picks.unwrap_or(table), &self.bins, &self.list];
        session.dispatch(
            Stage::CountsOfCounts,
            params,
            &buffers,
            [cells.div_ceil(WORKGROUP_CELLS), 1],
        );
        session.worked(32 * cells)
    }

    pub fn read(&self, session: &mut Session) -> Result<CountsOfCounts> {
        let bins = session.download(&self.bins, self.bins.size())?;
        let length = u64::from(session.download(&self.list, ENTRY_BYTES)?.words()[0]);
        let list = session.download(&self.list, (1 + length) * ENTRY_BYTES)?;
        let listed = list.words().as_chunks().0[1..].iter().map(|&[low, high, times, _]| {
            (u64::from(high) << 32 | u64::from(low), u64::from(times))
        });
        Ok((0..).zip(bins.counters(0).from(0)).chain(listed).collect())
    }
}
