//! Block counts on the CPU.
//!
//! [`windows`] reads codes from the input. [`dense`] counts them, [`apart`] on each thread or through
//! [`buckets`] in one large table of [`counters`]; [`sparse`] sorts them. [`plan`] chooses. The
//! shortest blocks of bits need no codes: [`sliced`].

mod apart;
mod buckets;
mod counters;
mod dense;
mod plan;
mod sliced;
mod sparse;
mod windows;

use fearless_simd::Level;

use self::dense::Table;
use self::plan::{Dense, Work};
use self::windows::Windows;
use crate::blocks::total_blocks;
use crate::job::Job;
use crate::kernels::ShardSink;
use crate::workers::threads_for;
use crate::{Result, Sequence, Shard, block_space};

/// About how many blocks a thread takes at a time.
const TASK_BLOCKS: u64 = 1 << 20;

/// One reading of the whole input.
struct Pass<'a> {
    level: Level,
    job: Job<'a>,
    /// Stretches of the input that overlap by one symbol less than a block, so that each block lies
    /// in exactly one.
    tasks: &'a [Sequence<'a>],
    windows: Windows,
}

impl Pass<'_> {
    fn alphabet(&self) -> usize {
        self.tasks[0].alphabet()
    }

    fn begin(&self) {
        let stage = format!("Counting {}-blocks", self.windows.k);
        self.job.monitor.begin(&stage, self.tasks.iter().map(Sequence::len).sum());
    }

    fn done(&self, task: usize) -> Result<()> {
        let is_main = self.windows.left_over_by.is_none();
        self.job.advance(if is_main { self.tasks[task].len() } else { 0 })
    }
}

pub(super) fn count(
    level: Level,
    job: Job,
    parts: &[Sequence],
    k: usize,
    sink: &mut ShardSink,
) -> Result<()> {
    let (alphabet, blocks) = (parts[0].alphabet(), total_blocks(parts, k));
    let space = block_space(alphabet, k)?;
    if blocks == 0 {
        return sink(&Shard::sparse(0..space, &[]));
    }
    let runs = parts.iter().map(|part| part.runs().len() as u64).sum();
    let threads = threads_for(blocks.div_ceil(TASK_BLOCKS) as usize);
    let work = Work { alphabet, k, blocks, runs, threads, memory: job.memory };
    let plan = work.plan(usize::MAX);

    // Tasks of whole windows leave nothing over but at the ends of runs. Sorting takes short ones,
    // since it holds all of a task's codes at once.
    let stride = plan.map_or(1, |plan| plan.stride);
    let task_blocks =
        if plan.is_some() { TASK_BLOCKS.next_multiple_of(stride as u64) } else { TASK_BLOCKS / 16 };
    let tasks: Vec<_> = parts.iter().flat_map(|&part| split(part, k, task_blocks)).collect();
    let pass =
        Pass { level, job, tasks: &tasks, windows: Windows { k, stride, left_over_by: None } };
    match plan {
        _ if alphabet == 2 && k <= sliced::longest(level) && blocks / runs >= 1 << 11 => {
            pass.begin();
            sink(&Shard::dense(0..space, &sliced::count(&pass)?))
        }
        None => sparse::count(&pass, space, sink),
        Some(plan) if stride > 1 => count_windows(&pass, work, plan, sink),
        Some(plan) => count_in_passes(&pass, plan, space as u64, sink),
    }
}

fn split(part: Sequence, k: usize, blocks: u64) -> impl Iterator<Item = Sequence> {
    (0..part.len())
        .step_by(blocks as usize)
        .map(move |at| part.slice(at..at + blocks + k as u64 - 1))
}

/// Counts windows of several blocks, and then the blocks that are left over.
fn count_windows(pass: &Pass, work: Work, plan: Dense, sink: &mut ShardSink) -> Result<()> {
    let space = block_space(work.alphabet, work.k)?;
    let mut table = Table::new(pass.level, 0);
    pass.begin();
    table.count(pass, plan, 0..plan.counters)?;

    let windows = Windows { k: work.k, stride: 1, left_over_by: Some(plan.stride) };
    let left_over =
        |task: &Sequence| task.runs().map(|run| windows.in_run(run.blocks(work.k)).1).sum::<u64>();
    let (tasks, blocks): (Vec<_>, Vec<u64>) = pass
        .tasks
        .iter()
        .map(|task| (*task, left_over(task)))
        .filter(|&(_, blocks)| blocks > 0)
        .unzip();
    let rest = Pass { tasks: &tasks, windows, ..*pass };
    let work = Work { blocks: blocks.iter().sum(), memory: work.memory / 3, ..work };
    match work.plan(1) {
        Some(plan) if u128::from(plan.counters) == space => {
            table.count(&rest, plan, 0..plan.counters)?
        }
        _ => table.count_few(&rest, space)?,
    }

    sink(&Shard::dense(0..space, &table))
}

/// Counts single blocks, as many codes in each pass as fit in memory.
fn count_in_passes(pass: &Pass, plan: Dense, space: u64, sink: &mut ShardSink) -> Result<()> {
    for first in (0..space).step_by(plan.counters as usize) {
        let end = space.min(first + plan.counters);
        let mut table = Table::new(pass.level, first);
        pass.begin();
        table.count(pass, plan, first..end)?;
        sink(&Shard::dense(first.into()..end.into(), &table))?;
    }
    Ok(())
}
