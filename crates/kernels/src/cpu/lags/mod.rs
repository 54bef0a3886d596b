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
mod grouped;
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

use fearless_simd::{Level, dispatch};

use self::fourier::Fourier;
use self::frame::{Frame, Spared};
use self::grouped::Grouped;
use self::histogram::Histogram;
use self::plan::{Method, Plan, Problem};
use self::popcount::Popcount;
use self::tally::Tally;
use self::transform::Transform;
use self::windows::Windows;
use crate::job::Job;
use crate::workers::share_and_finish;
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
        let block = Block { problem, plan, job, scan, share };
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
            Method::Grouped => self.correlate(table, &|_| Box::new(Grouped::new(level))),
            Method::Fourier { hold } => {
                let transform = Transform::new(level, self.plan.fourier_points());
                self.correlate(table, &|_| Box::new(Fourier::new(&transform, hold, self.job)))
            }
        }
    }

    fn histogram(&self, table: &mut [u64]) -> Result<()> {
        let table = Mutex::new(table);
        let add = |histogram: &mut Histogram, tile| {
            histogram.add(self.problem.level, &self.scan, &tile);
            Ok(())
        };
        self.share_tiles(|| Histogram::new(&self.scan, &table), add, Histogram::finish).map(drop)
    }

    fn correlate<'c>(
        &self,
        table: &mut [u64],
        correlator: &(dyn Fn(&Tally) -> Box<dyn Correlator + 'c> + Sync),
    ) -> Result<()> {
        let (scan, Problem { level, spared, classes, .. }) = (&self.scan, *self.problem);
        let start = || {
            let tally = Tally::new(scan, classes);
            (correlator(&tally), tally, Tally::new(scan, 1))
        };
        let tallies = self.share_tiles(
            start,
            |(correlator, tally, margins), positions| {
                frame::for_each_frame(level, scan, spared, positions, self.plan.tile, |frame| {
                    if let Spared::Present(_) = spared {
                        margins.add_margins(frame);
                    }
                    correlator.add(frame, tally)
                })
            },
            |(mut correlator, mut tally, margins)| {
                correlator.finish(&mut tally);
                (tally, margins)
            },
        )?;
        let (tallies, margins): (Vec<_>, Vec<_>) = tallies.into_iter().unzip();
        tally::write_table(scan, spared, &tallies, &margins, table);
        Ok(())
    }

    /// Shares the tiles of positions among the workers.
    fn share_tiles<S, T: Send>(
        &self,
        start: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, Range<u64>) -> Result<()> + Sync,
        finish: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (all, tile) = (&self.scan.positions, self.plan.tile as u64);
        let work = |state: &mut S, task: usize| {
            let first = all.start + tile * task as u64;
            let len = tile.min(all.end - first);
            add(state, first..first + len)?;
            let progress = |lags: u64| len * lags / self.problem.lags as u64;
            self.job.advance(progress(self.share.end) - progress(self.share.start))
        };
        let tiles = (all.end - all.start).div_ceil(tile) as usize;
        share_and_finish(tiles, self.plan.workers, || Ok(start()), work, finish)
    }
}
