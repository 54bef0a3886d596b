//! The ends of runs, which a table of long blocks knows too little about.
//!
//! Summing the counts of `k`-blocks over their newest symbol gives those of `(k - 1)`-blocks, but
//! for the last of each run: its *tail*. The first symbols of each run, its *head*, are scored apart.
//!
//! ```text
//! run                    a b a b b
//! 3-blocks               aba 1, bab 1, abb 1
//! without the newest     ab 2, ba 1
//! and the tail, bb       ab 2, ba 1, bb 1        the 2-blocks
//! ```

use std::ops::Range;

use super::Entry;
use super::shard::index_range;
use super::sort::{count_codes, merge_equal};
use crate::job::Job;
use crate::{Result, Run, Sequence};

/// For each length, the blocks that start and that end a run, and how many runs each does.
pub(crate) struct Edges {
    heads: Vec<Vec<Entry>>,
    tails: Vec<Vec<Entry>>,
}

impl Edges {
    /// The heads of 1 to `k` symbols and the tails of 1 to `k - 1`, and what is left of `job`.
    pub fn new<'a>(job: Job<'a>, sequence: Sequence, k: usize) -> Result<(Self, Job<'a>)> {
        let job = reserve_lists(reserve_lists(job, sequence, k)?, sequence, k)?;
        let (heads, tails) = (|| heads(sequence, k), || tails(sequence, k - 1));
        let is_short = sequence.runs().len() < 1 << 15;
        let (heads, tails) = if is_short { (heads(), tails()) } else { rayon::join(heads, tails) };
        Ok((Self { heads, tails }, job))
    }

    /// The heads of `len` symbols among `codes`, ascending.
    pub fn heads(&self, len: usize, codes: Range<u128>) -> &[Entry] {
        self.heads.get(len).map_or(&[], |all| &all[index_range(all, codes)])
    }

    /// The tails of `len` symbols among `codes`, ascending.
    pub fn tails(&self, len: usize, codes: Range<u128>) -> &[Entry] {
        self.tails.get(len).map_or(&[], |all| &all[index_range(all, codes)])
    }
}

/// What is left of `job` beside the heads, or the tails, of up to `longest` symbols.
pub(crate) fn reserve_lists<'a>(
    job: Job<'a>,
    sequence: Sequence,
    longest: usize,
) -> Result<Job<'a>> {
    let (alphabet, runs) = (sequence.alphabet() as u64, sequence.runs().len() as u64);
    let entries: u64 = (1..=longest as u32).map(|len| alphabet.saturating_pow(len).min(runs)).sum();
    job.reserve("this many records at this order", entries * size_of::<Entry>() as u64)
}

/// The heads of each length up to `longest`.
pub(crate) fn heads(sequence: Sequence, longest: usize) -> Vec<Vec<Entry>> {
    lists(sequence, longest, |run, _| run.start, |code, _| code / sequence.alphabet() as u64)
}

/// The tails of each length up to `longest`.
pub(crate) fn tails(sequence: Sequence, longest: usize) -> Vec<Vec<Entry>> {
    lists(sequence, longest, |run, len| run.end - len, |code, space| code % space)
}

/// Each run enters with the longest edge that it has, which begins at `start(run, len)`. The shorter
/// ones derive from that: `shorten(code, space)` is one of `space` codes.
fn lists(
    sequence: Sequence,
    longest: usize,
    start: impl Fn(Run, u64) -> u64,
    shorten: impl Fn(u64, u64) -> u64,
) -> Vec<Vec<Entry>> {
    let mut entering = vec![Vec::new(); longest + 1];
    for run in sequence.runs().filter(|_| longest > 0) {
        let len = run.symbols().min(longest as u64);
        entering[len as usize].push(sequence.block(start(run, len), len as usize));
    }
    let mut lists = vec![Vec::<Entry>::new(); longest + 1];
    for len in (1..=longest).rev() {
        let space = (sequence.alphabet() as u64).saturating_pow(len as u32);
        let mut list = count_codes(std::mem::take(&mut entering[len]), space);
        let longer = lists.get(len + 1).into_iter().flatten();
        list.extend(longer.map(|edge| Entry { code: shorten(edge.code, space), ..*edge }));
        // A stable sort only has to merge the stretches that are sorted already.
        list.sort_by_key(|edge| edge.code);
        merge_equal(&mut list);
        list.shrink_to_fit();
        lists[len] = list;
    }
    lists
}
