//! Lag scans on the CPU.
//!
//! Workers take tiles of positions and read them as bit planes. A [`histogram`] counts those
//! directly. The other [`methods`] correlate the planes of a [`frame`], and a [`tally`] turns the
//! correlations into the table. The [`plan`] picks the method and the sizes.

mod bits;
mod column;
mod counters;
mod fourier;
mod frame;
mod grouped;
mod histogram;
mod histories;
mod method;
mod plan;
mod plane;
mod popcount;
mod problem;
mod read;
mod tally;
#[cfg(test)]
mod tests;
mod transform;
mod vertical;

use fearless_simd::Level;

pub(crate) use self::bits::add_sixteen;
use self::method::{LagMethod, LagPass};
use self::problem::{Plan, Problem};
use crate::job::Job;
use crate::{LagCounts, LagScan, Result};

const _: () = assert!(cfg!(target_endian = "little"), "planes are read by the byte");

fn methods(level: Level) -> Vec<Box<dyn LagMethod>> {
    vec![
        Box::new(histogram::Histogram),
        Box::new(popcount::Popcount { direct: popcount::has_vector_popcount(level) }),
        Box::new(vertical::Vertical::<1>),
        Box::new(vertical::Vertical::<2>),
        Box::new(vertical::Vertical::<4>),
        Box::new(vertical::Vertical::<8>),
        Box::new(grouped::Grouped),
        Box::new(fourier::Fourier { hold: true }),
        Box::new(fourier::Fourier { hold: false }),
    ]
}

pub(super) fn scan(level: Level, job: Job, scan: &LagScan) -> Result<LagCounts> {
    let (problem, methods) = (Problem::new(level, scan), methods(level));
    let (method, plan) = plan::choose(&methods, &problem, job)?;
    run(method, &problem, &plan, job)
}

/// The cycles that [`scan`] should take from start to end.
#[cfg(feature = "gpu")]
pub(super) fn time(level: Level, job: Job, scan: &LagScan) -> f64 {
    let (problem, methods) = (Problem::new(level, scan), methods(level));
    let chosen = plan::choose(&methods, &problem, job);
    chosen.map_or(0.0, |(method, plan)| plan::time(method, &problem, &plan))
}

fn run(method: &dyn LagMethod, problem: &Problem, plan: &Plan, job: Job) -> Result<LagCounts> {
    let scan = problem.scan;
    let mut result = LagCounts::zeros(scan);
    let cells = result.cells_per_lag();
    if problem.lags == 0 {
        job.advance(scan.positions.end - scan.positions.start)?;
    }
    let tables = result.counts[..problem.lags * cells].chunks_mut(plan.lags * cells);
    for (first, table) in (0..).step_by(plan.lags).zip(tables) {
        let share = first..first + (table.len() / cells) as u64;
        let lags = scan.lags.start + share.start..scan.lags.start + share.end;
        let scan = LagScan { lags, ..scan.clone() };
        method.count(&LagPass { problem, plan, job, scan, share }, table)?;
    }
    Ok(result)
}
