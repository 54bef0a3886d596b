//! Gathers the rows of each group into one record, however the groups are interleaved.

use foldhash::HashMap;
use lagscan_kernels::Sequence;

use crate::piece::{Piece, RowGroups};
use crate::reading::Reading;
use crate::spool::{BATCH, Spool};
use crate::store::Store;
use crate::{Error, Result};

/// What a group's entry in the map takes, beside its name.
const ENTRY_BYTES: u64 = 96;

/// The group of each row so far. Groups are numbered in the order in which they came.
#[derive(Default)]
pub(crate) struct Groups {
    /// The groups of the file that is being read.
    numbers: HashMap<String, u32>,
    /// How many groups the files before it had.
    earlier: usize,
    bytes: u64,
    pub rows: Store<u32>,
}

impl Groups {
    fn count(&self) -> usize {
        self.earlier + self.numbers.len()
    }

    /// Returns the names of a file's groups, which in the next file will be those of other groups.
    pub fn end_file(&mut self) -> Vec<String> {
        self.earlier = self.count();
        self.numbers.drain().map(|(name, _)| name).collect()
    }

    /// Adds the first `len` rows of a chunk.
    pub fn append(&mut self, chunk: &RowGroups, len: usize, reading: &Reading) -> Result<()> {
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
        self.rows.tail.extend(chunk.rows[..len].iter().map(|&row| numbers[row as usize]));
        self.rows.settle(&reading.budget)
    }
}

/// Rearranges `spool` into one record for each group, given the group of each position. It takes
/// one pass for each stretch of the result that fits in memory.
pub(crate) fn gather(spool: Spool, groups: &[u32], reading: &Reading) -> Result<Spool> {
    let old = spool.finish(reading)?;
    let sequence = Sequence::packed(&old.packed, old.values.len(), old.len)?;

    let mut starts = vec![0_u64; groups.iter().max().map_or(1, |&last| last as usize + 2)];
    groups.iter().for_each(|&group| starts[group as usize + 1] += 1);
    for group in 1..starts.len() {
        starts[group] += starts[group - 1];
    }

    let mut gathered = Spool::default();
    gathered.learn(&old.values, reading)?;
    let mut piece = Piece::default();
    let mut ends = starts.iter().copied().peekable();
    let stretch = (reading.engine.memory() / 8).max(BATCH as u64);
    for first in (0..old.len).step_by(stretch as usize) {
        let mut codes: Vec<Option<u8>> = vec![None; stretch.min(old.len - first) as usize];
        let mut next = starts.clone();
        let mut runs = old.runs.iter().peekable();
        for (&group, position) in groups.iter().zip(0..) {
            let target = &mut next[group as usize];
            runs.next_if(|run| run.end == position);
            if let Some(code) = codes.get_mut(target.wrapping_sub(first) as usize) {
                let present = runs.peek().is_some_and(|run| run.start <= position);
                *code = present.then(|| sequence.symbol(position));
            }
            *target += 1;
        }
        for batch in codes.chunks(BATCH) {
            reading.check_cancelled()?;
            piece.reset(&old.values);
            batch.iter().for_each(|&code| piece.push(code));
            let end = gathered.len + batch.len() as u64;
            while let Some(at) = ends.next_if(|&at| at <= end) {
                piece.record_ends.push(at - gathered.len);
            }
            piece.seal(reading.level);
            gathered.append(&piece, reading)?;
        }
    }
    Ok(gathered)
}
