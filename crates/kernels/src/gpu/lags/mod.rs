//! Lag scans on the device.
//!
//! A scan takes a batch of lags at a time, and for each batch the positions a chunk at a time. A
//! [`Frame`] turns a chunk into bit planes and masks, which the cheapest [`DeviceMethod`] counts.

mod frame;
mod histogram;
mod masks;
mod method;
mod popcount;

use super::pages::Pages;
use super::session::Session;
use super::tuning::Tuning;
use crate::{LagCounts, LagScan, Result};
use frame::Frame;
use histogram::Histogram;
use method::DeviceMethod;
use popcount::Popcount;

/// Lags and the positions of a chunk must fit in 32 bits together.
const MAX_LAG: u64 = 1 << 30;

/// With this limit no dispatch has more than 65,535 workgroups in a row.
const MAX_BATCH_LAGS: u64 = 1 << 13;

/// Whether the device can hold a lag's table, and 32 bits can hold a context and a lag.
pub(super) fn suits(tuning: &Tuning, scan: &LagScan) -> bool {
    scan.cells_per_lag() < tuning.table_cells()
        && scan.lags.end <= MAX_LAG
        && masks::planes(&frame::present_series(scan)) <= 32
}

pub(super) fn scan(session: &mut Session, scan: &LagScan) -> Result<LagCounts> {
    let (histogram, popcount) = (Histogram::new(scan), Popcount::new(scan));
    let room = session.tuning.table_cells() - 1;
    let fits = |method: &dyn DeviceMethod, lags| method.counters(method.padded(lags)) <= room;
    let methods: [Option<&dyn DeviceMethod>; _] =
        [popcount.as_ref().map(|m| m as _), Some(&histogram)];
    let fitting = methods.into_iter().flatten().filter(|&method| fits(method, 1));
    let method = fitting.min_by_key(|method| method.padded(scan.lag_count()) * method.work());
    let method = method.expect("`suits` found room for a histogram");
    let batch =
        (0..=MAX_BATCH_LAGS.ilog2()).map(|bits| 1 << bits).rfind(|&lags| fits(method, lags));
    let batch = batch.expect("`suits` found room for one lag") as usize;

    let (mut result, mut pages) = (LagCounts::zeros(scan), Pages::default());
    let cells = result.cells_per_lag();
    for (first, tables) in
        scan.lags.clone().step_by(batch).zip(result.counts.chunks_mut(batch * cells))
    {
        let asked = (tables.len() / cells) as u64;
        let lags = first..first + method.padded(asked);
        let counters = method.counters(method.padded(asked));
        let sums = session.counters(counters + 1)?;
        let mut frame = Frame::new(session, scan, &lags, method.masks(), method.work())?;
        let mut dispatched = 0;
        for chunk in frame.chunks() {
            let share = u128::from(chunk.end - chunk.start) * u128::from(asked)
                / u128::from(scan.lag_count());
            frame.load(session, &mut pages, chunk)?;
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
