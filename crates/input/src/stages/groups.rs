//! Gathers the rows of each group into one record, however the groups are interleaved.

use foldhash::HashMap;

use super::rewrite::rewrite;
use crate::dates::Readings;
use crate::piece::RowGroups;
use crate::reading::Reading;
use crate::spool::{BATCH, Spool};
use crate::store::{Frozen, Store};
use crate::{Error, Result};

/// What a group's entry in the map takes, beside its name.
const ENTRY_BYTES: u64 = 96;

/// The groups so far, which are numbered in the order in which they came.
#[derive(Default)]
pub(crate) struct Groups {
    /// The groups of the file that is being read.
    numbers: HashMap<String, u32>,
    /// How many groups the files before it had.
    earlier: usize,
    bytes: u64,
}

impl Groups {
    fn count(&self) -> usize {
        self.earlier + self.numbers.len()
    }

    /// Returns the names of a file's groups in order. In the next file they are those of other groups.
    pub fn end_file(&mut self) -> Vec<String> {
        self.earlier = self.count();
        let mut groups = Vec::from_iter(self.numbers.drain());
        groups.sort_unstable_by_key(|group| group.1);
        groups.into_iter().map(|(name, _)| name).collect()
    }

    /// The number of the group of each of the first `len` rows of a chunk.
    pub fn number(&mut self, chunk: &RowGroups, len: usize, reading: &Reading) -> Result<Vec<u32>> {
        let mut numbers = Vec::with_capacity(chunk.names.len());
        for name in &chunk.names {
            let next = self.count() as u32;
            numbers.push(*self.numbers.entry(name.clone()).or_insert_with(|| {
                self.bytes += ENTRY_BYTES + name.len() as u64;
                next
            }));
        }
        if self.bytes > reading.engine.memory() / 2 || self.count() > i32::MAX as usize {
            return Err(Error::content(format!(
                "the names of {} groups do not fit in memory; check `group`, or raise `memory`",
                self.count()
            )));
        }
        Ok(chunk.rows[..len].iter().map(|&row| numbers[row as usize]).collect())
    }
}

/// Rearranges `spool` into one record for each group, given the group of each position.
pub(crate) fn gather(spool: Spool, groups: &[u32], reading: &Reading) -> Result<Spool> {
    rewrite(spool, reading, |_, lookup, writer| {
        by_group(
            groups,
            reading,
            |position| lookup.get(position),
            |held, ends_record| {
                writer.push(held)?;
                if ends_record {
                    writer.end_record();
                }
                Ok(())
            },
        )
    })
}

/// The times of the rows as [`gather`] arranges them.
pub(crate) fn gather_times(
    times: &[Readings],
    groups: &[u32],
    reading: &Reading,
) -> Result<Frozen<Readings>> {
    let mut gathered = Store::default();
    by_group(
        groups,
        reading,
        |row| times[row as usize],
        |time, _| {
            gathered.tail.push(time);
            gathered.settle(&reading.budget)
        },
    )?;
    gathered.freeze(&reading.budget)
}

/// Calls `put` with what `get` gives for each row, group by group, and with whether the row is its
/// group's last. It takes one pass for each stretch of the result that fits in memory.
fn by_group<T: Copy + Default>(
    groups: &[u32],
    reading: &Reading,
    mut get: impl FnMut(u64) -> T,
    mut put: impl FnMut(T, bool) -> Result<()>,
) -> Result<()> {
    let mut starts = vec![0; groups.iter().max().map_or(1, |&last| last as usize + 2)];
    groups.iter().for_each(|&group| starts[group as usize + 1] += 1);
    for group in 1..starts.len() {
        starts[group] += starts[group - 1];
    }
    let mut ends = starts.iter().copied().peekable();
    let stretch = (reading.engine.memory() as usize / 4 / size_of::<T>()).max(BATCH);
    for first in (0..groups.len()).step_by(stretch) {
        reading.check_cancelled()?;
        let mut items = vec![T::default(); stretch.min(groups.len() - first)];
        let mut next: Vec<usize> = starts.clone();
        for (&group, row) in groups.iter().zip(0..) {
            let target = &mut next[group as usize];
            if let Some(item) = items.get_mut(target.wrapping_sub(first)) {
                *item = get(row);
            }
            *target += 1;
        }
        for (item, done) in items.into_iter().zip(first + 1..) {
            while ends.next_if(|&end| end < done).is_some() {}
            put(item, ends.peek() == Some(&done))?;
        }
    }
    Ok(())
}
