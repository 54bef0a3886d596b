//! Lag scans on the CPU.
//!
//! Workers take tiles of positions and read them as bit planes. A [`histogram`] counts those
//! directly. The other methods correlate the planes of a [`frame`], and a [`tally`] turns the
//! correlations into the table. The [`plan`] picks the method and the sizes, and scans the lags
//! in blocks when memory is short.

mod bits;
mod column;
mod cost;
mod counters;
mod fourier;
mod frame;
mod histogram;
mod plan;
mod plane;
mod popcount;
mod read;
mod tally;
#[cfg(test)]
mod tests;
mod transform;
mod vertical;
mod windows;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use self::fourier::Fourier;
use self::frame::{Frame, Spared};
use self::histogram::Histogram;
use self::plan::{Method, Plan, Problem};
use self::popcount::Popcount;
use self::tally::Tally;
use self::transform::Transform;
use self::windows::Windows;
use crate::job::Job;
use crate::{LagCounts, LagScan, Result};

const _: () = assert!(cfg!(target_endian = "little"), "windows are read from planes by the byte");

/// A way to sum, for each class of a frame and each plane of its source, the windows of the class.
trait Correlator {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()>;
    /// Moves to `tally` whatever `add` has held back.
    fn finish(&mut self, _tally: &mut Tally) {}
}

pub(super) fn scan(level: Level, job: Job, scan: &LagScan) -> Result<LagCounts> {
    let problem = Problem::new(level, scan);
    run(&problem, &problem.plan(job)?, job)
}

fn run(problem: &Problem, plan: &Plan, job: Job) -> Result<LagCounts> {
    let scan = problem.scan;
    let mut result = LagCounts::zeros(scan);
    let cells = result.cells_per_lag();
    if problem.lags == 0 {
        job.advance(scan.positions.end - scan.positions.start)?;
    }
    let tables = result.counts[..problem.lags * cells].chunks_mut(plan.block * cells);
    for (first, table) in (0..).step_by(plan.block).zip(tables) {
        let share = first..first + (table.len() / cells) as u64;
        let lags = scan.lags.start + share.start..scan.lags.start + share.end;
        let scan = LagScan { lags, ..scan.clone() };
        let block = Block { problem, plan, job, scan, share, next_tile: AtomicU64::new(0) };
        block.count(table)?;
    }
    Ok(result)
}

/// The scan of some of the lags.
struct Block<'a> {
    problem: &'a Problem<'a>,
    plan: &'a Plan,
    job: Job<'a>,
    scan: LagScan<'a>,
    /// Which of the problem's lags these are, counted from 0.
    share: Range<u64>,
    next_tile: AtomicU64,
}

impl Block<'_> {
    fn count(&self, table: &mut [u64]) -> Result<()> {
        let level = self.problem.level;
        match self.plan.method {
            Method::Histogram => self.histogram(table),
            Method::Popcount { direct } => self.correlate(table, &|tally| {
                let windows = Windows::new(tally, self.plan.tile, 1);
                Box::new(Popcount { level, direct, windows })
            }),
            Method::Vertical { stride } => self.correlate(table, &|tally| {
                let capacity = self.plan.tile * self.plan.tiles_held;
                dispatch!(level, simd => vertical::with_stride(simd, stride, tally, capacity))
            }),
            Method::Fourier { hold } => {
                let transform = Transform::new(level, self.plan.fourier_points());
                self.correlate(table, &|_| Box::new(Fourier::new(&transform, hold, self.job)))
            }
        }
    }

    fn histogram(&self, table: &mut [u64]) -> Result<()> {
        let table = Mutex::new(table);
        self.on_each_worker(|| {
            let mut histogram = Histogram::new(&self.scan, &table);
            self.for_each_tile(|tile| {
                histogram.add(self.problem.level, &self.scan, &tile);
                Ok(())
            })?;
            histogram.finish();
            Ok(())
        })?;
        Ok(())
    }

    fn correlate<'c>(
        &self,
        table: &mut [u64],
        correlator: &(dyn Fn(&Tally) -> Box<dyn Correlator + 'c> + Sync),
    ) -> Result<()> {
        let (scan, Problem { level, spared, classes, .. }) = (&self.scan, *self.problem);
        let tallies = self.on_each_worker(|| {
            let (mut tally, mut margins) = (Tally::new(scan, classes), Tally::new(scan, 1));
            let mut correlator = correlator(&tally);
            self.for_each_tile(|positions| {
                frame::for_each_frame(level, scan, spared, positions, self.plan.tile, |frame| {
                    if let Spared::Present(_) = spared {
                        margins.add_margins(frame);
                    }
                    correlator.add(frame, &mut tally)
                })
            })?;
            correlator.finish(&mut tally);
            Ok((tally, margins))
        })?;
        let (tallies, margins): (Vec<_>, Vec<_>) = tallies.into_iter().unzip();
        tally::write_table(scan, spared, &tallies, &margins, table);
        Ok(())
    }

    fn on_each_worker<T: Send>(&self, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
        match self.plan.workers {
            1 => Ok(vec![work()?]),
            workers => (0..workers).into_par_iter().map(|_| work()).collect(),
        }
    }

    /// Visits tiles that no other worker has taken, until there are none.
    fn for_each_tile(&self, mut visit: impl FnMut(Range<u64>) -> Result<()>) -> Result<()> {
        let (all, tile) = (&self.scan.positions, self.plan.tile as u64);
        loop {
            let start = all.start + tile * self.next_tile.fetch_add(1, Ordering::Relaxed);
            if start >= all.end {
                return Ok(());
            }
            let len = tile.min(all.end - start);
            visit(start..start + len)?;
            let progress = |lags: u64| len * lags / self.problem.lags as u64;
            self.job.advance(progress(self.share.end) - progress(self.share.start))?;
        }
    }
}
