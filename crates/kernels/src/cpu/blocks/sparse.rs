//! Counts by sorting, for blocks so long that most never occur.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Pass;
use super::plan::MAX_PASSES;
use crate::blocks::{count_codes, merge_equal};
use crate::kernels::ShardSink;
use crate::workers::share;
use crate::{Entry, Result, Shard};

/// The memory that an entry of the list may come to need: itself, a batch of codes as long as the
/// list, their entries, and the space to merge them.
pub(super) const BYTES_PER_ENTRY: u64 = 80;

/// Counts in as many passes as it takes for each one's list to fit in memory.
pub(super) fn count(pass: &Pass, sink: &mut ShardSink) -> Result<()> {
    let most = (pass.job.memory / BYTES_PER_ENTRY).max(16) as usize;
    let (space, mut codes) = (pass.space(), 0..pass.space());
    while !codes.is_empty() {
        let entries = list(pass.begin(), &mut codes, most)?;
        if codes.end < space {
            let blocks: u64 = pass.tasks.iter().map(|&task| pass.windows.count(task)).sum();
            let bytes = u128::from(blocks).min(space) as u64 * BYTES_PER_ENTRY;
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
            dispatch!(pass.level, simd => pass.windows.read(simd, sequence, codes, scratch, batch));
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
