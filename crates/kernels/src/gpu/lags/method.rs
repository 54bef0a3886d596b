//! What a method of scanning lags on the device must say and do.

use std::ops::Range;

use wgpu::Buffer;

use super::frame::Frame;
use crate::Result;
use crate::gpu::session::{DeviceCounters, Session};

/// A way to count a frame.
pub(super) trait DeviceMethod {
    /// The lags that are counted when `lags` are asked for.
    fn padded(&self, lags: u64) -> u64;
    /// The counters that this many lags need.
    fn counters(&self, lags: u64) -> u64;
    /// The word operations for each lag and word of positions.
    fn work(&self) -> u64;
    /// The codes of the present and of the past masks that the frame must hold.
    fn masks(&self) -> Option<[&[u64]; 2]>;
    /// Records the commands that add a frame to `sums`. Returns what they add to one more counter at
    /// its end, which shows that all of them ran.
    fn count(&self, session: &mut Session, frame: &Frame, sums: &Buffer) -> Result<u64>;
    /// Fills the table of one of the `lags` that were counted. `None` if the sums cannot be right.
    fn unpack(
        &self,
        sums: DeviceCounters,
        lags: &Range<u64>,
        lag: u64,
        table: &mut [u64],
    ) -> Option<()>;
}
