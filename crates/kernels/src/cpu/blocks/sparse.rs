//! Counts by sorting, for blocks so long that most never occur.

use std::ops::Range;

use fearless_simd::dispatch;

use super::method::{BYTES_PER_ENTRY, BlockMethod, MAX_PASSES, Offer, TASK_BLOCKS, Work};
use super::pass::Pass;
use crate::blocks::{count_codes, merge_equal};
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Entry, Result, Shard};

/// For each block: to sort it, and to read it in each pass.
const SORT_CYCLES: f64 = 60.0;
const READ_CYCLES: f64 = 2.0;

#[derive(Debug)]
struct Sorted;

pub(super) fn offer(work: Work) -> Offer {
    let passes = (work.blocks * BYTES_PER_ENTRY).div_ceil(work.job.memory.max(1));
    let cycles = work.blocks as f64 * (SORT_CYCLES + READ_CYCLES * passes as f64);
    Offer { method: Box::new(Sorted), cycles, is_slow: true }
}

impl BlockMethod for Sorted {
    fn count(&self, work: Work, sink: ShardSink) -> Result<bool> {
        // All of a task's codes are held at once, so the tasks are short.
        count(&Pass::in_tasks_of(TASK_BLOCKS / 16, work, 1), sink).map(|()| true)
    }
}

/// Counts in as many passes as it takes for each one's list to fit in memory.
fn count(pass: &Pass, sink: ShardSink) -> Result<()> {
    let most = (pass.job.memory / BYTES_PER_ENTRY).max(16) as usize;
    let (space, mut codes) = (pass.space(), 0..pass.space());
    while !codes.is_empty() {
        let entries = list(pass.begin(), &mut codes, most)?;
        if codes.end < space {
            let bytes = u128::from(pass.len()).min(space) as u64 * BYTES_PER_ENTRY;
            pass.job.reserve("counting blocks this long", bytes / MAX_PASSES)?;
        }
        sink(&Shard::sparse(codes.clone(), &entries))?;
        // Guess that the next codes are as common as these.
        let span = (codes.end - codes.start) * most as u128 * 7 / 8 / entries.len().max(1) as u128;
        codes = codes.end..space.min(codes.end + span.max(1));
    }
    Ok(())
}

/// The blocks of a pass that is known to have few.
pub(super) fn list_all(pass: &Pass) -> Result<Vec<Entry>> {
    list(pass, &mut (0..pass.space()), usize::MAX)
}

/// The blocks of `codes` that occur. Should there be more than `most`, `codes` is cut short.
///
/// Codes are sorted in batches that grow with the list, so repetitive input takes little memory.
fn list(pass: &Pass, codes: &mut Range<u128>, most: usize) -> Result<Vec<Entry>> {
    let mut entries = Vec::<Entry>::new();
    let mut done = 0;
    while done < pass.tasks.len() {
        let batch_len = (4 * entries.len()).max(1 << 22).min(most) as u64;
        let tasks =
            ((batch_len / pass.tasks[done].len()) as usize).clamp(1, pass.tasks.len() - done);
        let start = || Ok((Vec::new(), Vec::new()));
        let batches = share(tasks, usize::MAX, start, |(scratch, batch), task| {
            let sequence = pass.tasks[done + task];
            dispatch!(pass.level, simd => pass.superblocks.read(simd, sequence, codes, scratch, batch));
            pass.done(done + task)
        })?;
        done += tasks;

        let offsets = batches.into_iter().flat_map(|(_, batch)| batch).collect();
        let counted = count_codes(offsets, u64::MAX).into_iter();
        entries
            .extend(counted.map(|entry| Entry { code: codes.start as u64 + entry.code, ..entry }));
        // A stable sort only has to merge the old list with the new.
        entries.sort_by_key(|entry| entry.code);
        merge_equal(&mut entries);
        if entries.len() > most {
            codes.end = entries[most * 3 / 4].code.into();
            entries.truncate(most * 3 / 4);
        }
    }
    Ok(entries)
}
