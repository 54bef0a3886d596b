//! The ends of runs, which a table of long blocks knows too little about.
//!
//! Summing the counts of `k`-blocks over their newest symbol gives those of `(k - 1)`-blocks, but
//! for the last of each run: its *tail*. The first symbols of each run, its *head*, are scored apart.

use std::ops::Range;

use super::Entry;
use super::sort::{merge_equal, sort};
use crate::job::Job;
use crate::{Result, Run, Sequence};

/// The first symbols of a run, as many as the longest block has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    /// Their code, with zeros after them if the run is shorter than the longest block.
    pub code: u64,
    /// How many there are.
    pub len: usize,
}

/// The heads and tails of all runs, for blocks up to some length.
pub(crate) struct Edges {
    /// Ascending by code.
    pub heads: Vec<Head>,
    /// For each length below the longest, the blocks that end a run and how many runs each ends,
    /// ascending. There are none of length 0.
    pub tails: Vec<Vec<Entry>>,
}

impl Edges {
    /// The edges for blocks of up to `k` symbols, and what is left of `job` beside them.
    pub fn new<'a>(job: Job<'a>, sequence: Sequence, k: usize) -> Result<(Self, Job<'a>)> {
        let (alphabet, runs) = (sequence.alphabet() as u64, sequence.runs().len() as u64);
        let entries = runs + (1..k as u32).map(|len| alphabet.pow(len).min(runs)).sum::<u64>();
        let job =
            job.reserve("this many records at this order", entries * size_of::<Entry>() as u64)?;

        let head = |run: Run| {
            let len = run.symbols().min(k as u64) as usize;
            Head { code: sequence.block(run.start, len) * alphabet.pow((k - len) as u32), len }
        };
        let mut heads: Vec<Head> = sequence.runs().map(head).collect();
        sort(&mut heads, |head| head.code);

        // Each run enters at the length of its longest tail, and the shorter ones derive from that.
        let mut tails = vec![Vec::new(); k];
        for run in sequence.runs().filter(|_| k > 1) {
            let len = run.symbols().min(k as u64 - 1) as usize;
            tails[len].push(Entry { code: sequence.block(run.end - len as u64, len), count: 1 });
        }
        for len in (1..k).rev() {
            let (shorter, longer) = tails.split_at_mut(len + 1);
            let (list, space) = (&mut shorter[len], alphabet.pow(len as u32));
            sort(list, |tail| tail.code);
            if let Some(longer) = longer.first() {
                list.extend(longer.iter().map(|tail| Entry { code: tail.code % space, ..*tail }));
                // A stable sort only has to merge the sorted stretches, one for each oldest symbol.
                list.sort_by_key(|tail| tail.code);
            }
            merge_equal(list);
            list.shrink_to_fit();
        }
        Ok((Self { heads, tails }, job))
    }

    /// The heads whose codes lie in `codes`.
    pub fn heads_in(&self, codes: Range<u128>) -> &[Head] {
        let below = |bound| self.heads.partition_point(|head| u128::from(head.code) < bound);
        &self.heads[below(codes.start)..below(codes.end)]
    }
}
