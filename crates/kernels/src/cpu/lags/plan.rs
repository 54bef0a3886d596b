//! Chooses the method and the sizes that should be quickest within the memory cap.

use super::method::LagMethod;
use super::problem::{Plan, Problem};
use crate::Result;
use crate::job::Job;

/// Less work than this does not repay another thread.
const CYCLES_PER_WORKER: f64 = 300_000.0;
/// Memory beyond these bytes, and beyond five times the table, saves little more time than it takes to touch.
const AMPLE_BYTES: u64 = 1 << 29;
const SMALLEST_TILE: usize = 512;

/// The quickest plan that fits the memory, or else an error that names the least that would.
pub(super) fn choose<'m>(
    methods: &'m [Box<dyn LagMethod>],
    problem: &Problem,
    job: Job,
) -> Result<(&'m dyn LagMethod, Plan)> {
    let table = problem.scan.bytes_per_lag() * problem.lags as u64;
    let memory = job.memory.min(AMPLE_BYTES.max(5 * table));
    let allowed = methods.iter().filter(|method| method.allows(problem));
    let plans = allowed.map(|method| (&**method, fit(&**method, problem, memory)));
    let best = plans.min_by_key(|(method, plan)| {
        ((method.bytes(problem, plan) as u64).max(job.memory), time(*method, problem, plan) as u64)
    });
    let (method, plan) = best.expect("some methods are always allowed");
    job.reserve("scanning these lags", method.bytes(problem, &plan) as u64)?;
    Ok((method, plan))
}

/// The best sizes for `method`, shrunk as far as `memory` demands, if that is possible.
pub(super) fn fit(method: &dyn LagMethod, problem: &Problem, memory: u64) -> Plan {
    let bytes = |plan: &Plan| method.bytes(problem, plan);
    let time = |plan: &Plan| time(method, problem, plan);
    let mut plan = with_workers(method, problem);
    while bytes(&plan) > memory as f64 {
        let least_tile = SMALLEST_TILE.max(plan.lags).min(plan.tile);
        let smaller = [
            Plan { tile: plan.tile.div_ceil(2).max(least_tile), ..plan },
            Plan { tiles_held: plan.tiles_held.div_ceil(2), ..plan },
            Plan { lags: plan.lags.div_ceil(2), ..plan },
            Plan { workers: plan.workers.div_ceil(2), ..plan },
        ];
        // The time that each byte saved would cost.
        let price = |to: &Plan| (time(to) - time(&plan)) / (bytes(&plan) - bytes(to));
        let smaller = smaller.into_iter().filter(|to| bytes(to) < bytes(&plan));
        match smaller.min_by(|a, b| price(a).total_cmp(&price(b))) {
            Some(smaller) => plan = smaller,
            None => break,
        }
    }
    plan
}

fn with_workers(method: &dyn LagMethod, problem: &Problem) -> Plan {
    let mut plan = method.sizes(problem);
    let worth = method.cycles(problem, &plan) / CYCLES_PER_WORKER;
    if worth >= 2.0 && !method.is_parallel_inside(&plan) {
        let workers = rayon::current_num_threads().min(worth as usize);
        if !method.needs_whole_tiles() {
            plan.tile = plan.tile.min(problem.positions.div_ceil(workers).max(SMALLEST_TILE));
        }
        plan.workers = workers.min(problem.positions.div_ceil(plan.tile)).max(1);
    }
    plan
}

/// The cycles from start to end.
pub(super) fn time(method: &dyn LagMethod, problem: &Problem, plan: &Plan) -> f64 {
    let threads =
        if method.is_parallel_inside(plan) { rayon::current_num_threads() } else { plan.workers };
    problem.lags.div_ceil(plan.lags) as f64 * method.cycles(problem, plan) / threads as f64
}
