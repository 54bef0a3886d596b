//! What a method of scanning lags must say and do, and the pass that it is given.

use std::ops::Range;

use super::frame::{self, Frame, Spared};
use super::problem::{Plan, Problem};
use super::tally::{self, Tally};
use crate::job::Job;
use crate::workers::share_and_finish;
use crate::{LagScan, Result};

/// Costs are in cycles, as measured on an AMD Zen 3. They only need to rank the plans.
pub(super) trait LagMethod: std::fmt::Debug {
    /// Whether the indices that it uses are wide enough.
    fn allows(&self, _problem: &Problem) -> bool {
        true
    }
    /// The best sizes for one worker with ample memory.
    fn sizes(&self, problem: &Problem) -> Plan;
    /// Whether a shorter tile takes as long, so that cutting one up for more workers gains nothing.
    fn needs_whole_tiles(&self) -> bool {
        false
    }
    /// Whether threads share each tile, rather than take one each.
    fn is_parallel_inside(&self, _plan: &Plan) -> bool {
        false
    }
    /// The work of all threads in one pass.
    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64;
    /// A bound on the working memory of all threads.
    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64;
    /// Fills `table`, which is all zeros, with the counts of the lags of `pass`.
    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()>;
}

/// Sums, for each class of a frame and each plane of its source, the histories of the class.
pub(super) trait Correlator {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()>;
    /// Moves to `tally` whatever `add` has held back.
    fn finish(&mut self, _tally: &mut Tally) {}
}

/// One reading of the positions, for some of the lags.
pub(super) struct LagPass<'a> {
    pub problem: &'a Problem<'a>,
    pub plan: &'a Plan,
    pub job: Job<'a>,
    pub scan: LagScan<'a>,
    /// Which of the problem's lags these are, counted from 0.
    pub share: Range<u64>,
}

impl LagPass<'_> {
    /// Counts with a correlator for each worker.
    pub fn correlate<'c>(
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
    pub fn share_tiles<S, T: Send>(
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
