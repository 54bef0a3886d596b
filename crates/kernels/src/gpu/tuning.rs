//! The sizes that work is cut to. None of them changes a count.

use std::time::Duration;

use super::device::Device;
use crate::AdapterKind;

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// Whether the device's memory is the machine's, and so falls under the job's cap.
    pub shares_memory: bool,
    /// The unit in which input is uploaded and kept; a multiple of 16.
    pub page_bytes: u64,
    /// The most input to keep on the device, if it has room.
    pub resident_bytes: u64,
    /// The largest table of counters.
    pub table_bytes: u64,
    /// The counters that fit in any such device's last cache, where atomics are several times faster.
    pub cached_cells: u64,
    /// The largest table that the host folds faster than the device.
    pub host_cells: u64,
    /// The size of a list of ranges, or of a chunk's masks.
    pub scratch_bytes: u64,
    /// Roughly the word operations in one submission: milliseconds, far from any watchdog.
    pub submission_work: u64,
    /// How long to wait for a submission before giving the device up.
    pub patience: Duration,
}

impl Tuning {
    pub fn of(device: &Device) -> Self {
        let limits = device.handle.limits();
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let kind = device.adapter.kind;
        // Three pages are on their way at a time, in a heap that is 214 MiB on some cards. Buckets pay only
        // where memory is far faster to stream than to visit.
        let (page_bytes, scratch_bytes, cached_cells, submission_work) = match kind {
            AdapterKind::Discrete => (16 * MIB, 64 * MIB, 1 << 20, 1 << 35),
            AdapterKind::Integrated | AdapterKind::Other => (16 * MIB, 16 * MIB, u64::MAX, 1 << 32),
            AdapterKind::Software => (4 * MIB, 4 * MIB, u64::MAX, 1 << 28),
        };
        Self {
            shares_memory: kind != AdapterKind::Discrete,
            page_bytes,
            resident_bytes: u64::MAX,
            table_bytes: binding,
            cached_cells,
            host_cells: 1 << 16,
            scratch_bytes,
            submission_work,
            patience: Duration::from_secs(60),
        }
    }

    /// The same within `memory` bytes of the host's: a quarter each for pages on their way and
    /// scratch, for pages that stay, for a table, and for its folds or its copy on the host.
    pub fn within(self, memory: u64) -> Self {
        let unit = 1 << (memory / 64).max(1 << 14).ilog2();
        let quarter = (memory / 4).max(unit);
        Self {
            page_bytes: self.page_bytes.min(unit),
            scratch_bytes: self.scratch_bytes.min(unit),
            table_bytes: self.table_bytes.min(quarter),
            resident_bytes: match self.shares_memory {
                true => self.resident_bytes.min(quarter),
                false => self.resident_bytes,
            },
            ..self
        }
    }

    /// The most counters in a table.
    pub fn table_cells(&self) -> u64 {
        self.table_bytes / 8
    }

    /// The most pairs of numbers in a list.
    pub fn list_pairs(&self) -> usize {
        (self.scratch_bytes / 8) as usize
    }
}
