//! Lag scans on the device.
//!
//! A scan takes a batch of lags at a time, and for each batch the positions a chunk at a time. A
//! [`Frame`] turns a chunk into bit planes and masks, which one of two [`Method`]s counts.

mod frame;
mod histogram;
mod masks;
mod popcount;

use std::ops::Range;

use wgpu::Buffer;

use super::session::{Counters, Session};
use super::tuning::Tuning;
use crate::{LagCounts, LagScan, Result};
use frame::Frame;
use histogram::Histogram;
use popcount::Popcount;

/// Lags and the positions of a chunk must fit in 32 bits together.
const MAX_LAG: u64 = 1 << 30;

/// With this limit no dispatch has more than 65,535 workgroups in a row.
const MAX_BATCH_LAGS: u64 = 1 << 13;

/// A way to count a frame.
trait Method {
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
    fn unpack(&self, sums: Counters, lags: &Range<u64>, lag: u64, table: &mut [u64]) -> Option<()>;
}

/// Whether the device can hold a lag's table, and 32 bits can hold a context and a lag.
pub(super) fn suits(tuning: &Tuning, scan: &LagScan) -> bool {
    scan.bytes_per_lag() / 8 < tuning.table_cells()
        && scan.lags.end <= MAX_LAG
        && masks::planes(&frame::present_series(scan)) <= 32
}

pub(super) fn scan(session: &mut Session, scan: &LagScan) -> Result<LagCounts> {
    let (histogram, popcount) = (Histogram::new(scan), Popcount::new(scan));
    let room = session.tuning.table_cells() - 1;
    let fits = |method: &dyn Method, lags| method.counters(method.padded(lags)) <= room;
    let cost = |method: &&dyn Method| method.padded(scan.lag_count()) * method.work();
    let popcount = popcount.as_ref().map(|popcount| popcount as &dyn Method);
    let method = popcount
        .filter(|&popcount| fits(popcount, 1) && cost(&popcount) <= cost(&(&histogram as _)));
    let method = method.unwrap_or(&histogram);
    let batch =
        (0..=MAX_BATCH_LAGS.ilog2()).map(|bits| 1 << bits).rfind(|&lags| fits(method, lags));
    let batch = batch.expect("`suits` found room for one lag") as usize;

    let mut result = LagCounts::zeros(scan);
    let cells = result.cells_per_lag();
    for (first, tables) in
        scan.lags.clone().step_by(batch).zip(result.counts.chunks_mut(batch * cells))
    {
        let asked = (tables.len() / cells) as u64;
        let lags = first..first + method.padded(asked);
        let counters = method.counters(method.padded(asked));
        let sums = session.counters(counters + 1)?;
        let mut frame = Frame::new(session, scan, &lags, method)?;
        let mut dispatched = 0;
        for chunk in frame.chunks() {
            let share = u128::from(chunk.end - chunk.start) * u128::from(asked)
                / u128::from(scan.lag_count());
            frame.load(session, chunk)?;
            dispatched += method.count(session, &frame, &sums)?;
            session.worked(frame.words * frame.lags * method.work())?;
            session.job.advance(share as u64)?;
        }
        let download = session.download(&sums, sums.size())?;
        let sums = download.counters(0);
        session.verify(sums.get(counters) == dispatched)?;
        let mut tables = (first..).zip(tables.chunks_mut(cells));
        session
            .verify(tables.all(|(lag, table)| method.unpack(sums, &lags, lag, table).is_some()))?;
    }
    Ok(result)
}
