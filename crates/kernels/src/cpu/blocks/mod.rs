//! Block counts on the CPU.
//!
//! [`windows`] reads codes from the input. [`dense`] counts them, [`apart`] on each thread or through
//! [`buckets`] in one large table of [`counters`]; [`sparse`] sorts them. [`plan`] chooses. Two kinds
//! of job have a faster way: the shortest blocks of bits, [`sliced`], and repetitive input, [`hashed`].

mod apart;
mod buckets;
mod counters;
mod dense;
mod hashed;
mod plan;
mod sliced;
mod sparse;
mod windows;

use fearless_simd::Level;

use self::dense::Table;
use self::hashed::Attempt;
use self::plan::{Dense, Work};
use self::windows::Windows;
use crate::blocks::{tidy, total_blocks};
use crate::job::Job;
use crate::kernels::ShardSink;
use crate::workers::threads_for;
use crate::{Entry, Result, Sequence, Shard, block_space};

/// About how many blocks a thread takes at a time.
const TASK_BLOCKS: u64 = 1 << 20;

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
    let pass = |stride, task_blocks| {
        Pass::new(level, job, parts, Windows { k, stride, left_over_by: None }, task_blocks)
    };

    if alphabet == 2 && k <= sliced::longest(level) && blocks / runs >= 1 << 11 {
        return sink(&Shard::dense(0..space, &sliced::count(pass(1, TASK_BLOCKS).begin())?));
    }
    let plan = work.plan(usize::MAX);
    if plan.is_none_or(|plan| plan.is_slow())
        && let Some(attempt) = Attempt::plan(work)
        && let pass = pass(attempt.stride, TASK_BLOCKS)
        && let Some(mut entries) = attempt.count(pass.begin())?
    {
        entries.extend(sparse::list_all(&pass.left_over())?);
        tidy(&mut entries);
        return sink(&Shard::sparse(0..space, &entries));
    }
    match plan {
        // Sorting holds all of a task's codes at once, so its tasks are short.
        None => sparse::count(&pass(1, TASK_BLOCKS / 16), sink),
        Some(plan) if plan.stride > 1 => {
            count_windows(&pass(plan.stride, TASK_BLOCKS), work, plan, sink)
        }
        Some(plan) => count_in_passes(&pass(1, TASK_BLOCKS), plan, sink),
    }
}

/// Counts windows of several blocks, and then the blocks that are left over.
fn count_windows(pass: &Pass, work: Work, plan: Dense, sink: &mut ShardSink) -> Result<()> {
    let mut table = Table::new(pass.level, 0);
    table.count(pass.begin(), plan, 0..plan.counters)?;

    let rest = pass.left_over();
    let blocks = rest.tasks.iter().map(|&task| rest.windows.count(task)).sum();
    match (Work { blocks, memory: work.memory / 3, ..work }).plan(1) {
        Some(plan) if u128::from(plan.counters) == pass.space() => {
            table.count(&rest, plan, 0..plan.counters)?
        }
        _ => table.add_list(sparse::list_all(&rest)?),
    }
    sink(&Shard::dense(0..pass.space(), &table))
}

/// Counts single blocks, as many codes in each pass as fit in memory.
fn count_in_passes(pass: &Pass, plan: Dense, sink: &mut ShardSink) -> Result<()> {
    let space = pass.space() as u64;
    for first in (0..space).step_by(plan.counters as usize) {
        let end = space.min(first + plan.counters);
        let mut table = Table::new(pass.level, first);
        table.count(pass.begin(), plan, first..end)?;
        sink(&Shard::dense(first.into()..end.into(), &table))?;
    }
    Ok(())
}

/// One reading of the input.
struct Pass<'a> {
    level: Level,
    job: Job<'a>,
    alphabet: usize,
    /// Stretches of the input that overlap by one symbol less than a block, so that each block lies
    /// in exactly one.
    tasks: Vec<Sequence<'a>>,
    windows: Windows,
}

impl<'a> Pass<'a> {
    fn new(
        level: Level,
        job: Job<'a>,
        parts: &[Sequence<'a>],
        windows: Windows,
        task_blocks: u64,
    ) -> Self {
        // Tasks of whole windows leave nothing over but at the ends of runs.
        let (step, overlap) =
            (task_blocks.next_multiple_of(windows.stride as u64), windows.k as u64 - 1);
        let split = |&part: &Sequence<'a>| {
            (0..part.len())
                .step_by(step as usize)
                .map(move |at| part.slice(at..at + step + overlap))
        };
        Self {
            level,
            job,
            alphabet: parts[0].alphabet(),
            tasks: parts.iter().flat_map(split).collect(),
            windows,
        }
    }

    /// The pass that reads the blocks that this one leaves over.
    fn left_over(&self) -> Self {
        let windows =
            Windows { stride: 1, left_over_by: Some(self.windows.stride), ..self.windows };
        let tasks = self.tasks.iter().copied().filter(|&task| windows.count(task) > 0).collect();
        Self { tasks, windows, ..*self }
    }

    /// The number of different blocks.
    fn space(&self) -> u128 {
        (self.alphabet as u128).pow(self.windows.k as u32)
    }

    /// The blocks inside a window, each with the window's count.
    fn blocks_of(&self, window: Entry) -> impl Iterator<Item = Entry> {
        (0..self.windows.stride as u32).map(move |after| {
            let code = u128::from(window.code / (self.alphabet as u64).pow(after)) % self.space();
            Entry { code: code as u64, ..window }
        })
    }

    fn begin(&self) -> &Self {
        let stage = format!("Counting {}-blocks", self.windows.k);
        self.job.monitor.begin(&stage, self.tasks.iter().map(Sequence::len).sum());
        self
    }

    fn done(&self, task: usize) -> Result<()> {
        let is_main = self.windows.left_over_by.is_none();
        self.job.advance(if is_main { self.tasks[task].len() } else { 0 })
    }
}
