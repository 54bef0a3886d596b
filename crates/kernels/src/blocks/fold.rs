//! From the table of the longest blocks to the counts of every order.
//!
//! The blocks form a tree: the parent of a block is the block without its newest symbol. Summing
//! children gives their parent's count as a context, and adding its tails gives its count as a
//! block. Each slice of the table climbs this tree on its own, in cache, for as long as all of a
//! parent's children are in the slice. The few parents that straddle slices are finished at the end.

use std::collections::BTreeMap;
use std::ops::Range;

use super::counts_of_counts::CountsOfCountsBuilder;
use super::edges::Edges;
use super::shard::index_range;
use super::sort::merge_equal;
use super::{CountSlice, Entry, OrderCounts, Shard};
use crate::Result;
use crate::job::Job;
use crate::workers::share;

/// Folds the shards of a table of `k`-blocks, in any order.
pub(crate) struct Fold<'a> {
    tree: Tree<'a>,
    parts: Vec<Seen>,
}

struct Tree<'a> {
    alphabet: u64,
    k: usize,
    edges: &'a Edges,
}

/// What one thread has seen, for each block length.
type Seen = Vec<Length>;

#[derive(Clone, Default)]
struct Length {
    as_contexts: CountsOfCountsBuilder,
    as_blocks: CountsOfCountsBuilder,
    /// Counts that are the same in both roles, for lack of tails.
    as_both: CountsOfCountsBuilder,
    head_contexts: CountsOfCountsBuilder,
    head_blocks: CountsOfCountsBuilder,
    /// The sums so far of parents that straddle slices.
    straddling: BTreeMap<u64, u64>,
}

/// The counts of a range of blocks of one length.
pub(crate) enum Layer {
    Dense { first: u64, counts: Vec<u64> },
    Sparse(Vec<Entry>),
}

impl<'a> Fold<'a> {
    pub fn new(alphabet: usize, k: usize, edges: &'a Edges) -> Self {
        Self { tree: Tree { alphabet: alphabet as u64, k, edges }, parts: Vec::new() }
    }

    pub fn add(&mut self, job: Job, shard: &Shard) -> Result<()> {
        let ranges = shard.slice_ranges();
        let start = || Ok((vec![Length::default(); self.tree.k + 1], Vec::new()));
        let parts = share(ranges.len(), usize::MAX, start, |(seen, scratch), slice| {
            let codes = ranges[slice].clone();
            let mut layer = match shard.slice(codes.clone(), scratch) {
                CountSlice::Sparse(entries) => Layer::Sparse(entries.to_vec()),
                CountSlice::Dense { first, .. } => {
                    Layer::Dense { first, counts: std::mem::take(scratch) }
                }
            };
            self.tree.climb(seen, codes, &mut layer);
            if let Layer::Dense { counts, .. } = layer {
                *scratch = counts;
            }
            job.advance(0)
        })?;
        self.parts.extend(parts.into_iter().map(|(seen, _)| seen));
        if self.parts.len() > 1 {
            self.parts = self.parts.drain(..).reduce(merge).into_iter().collect();
        }
        Ok(())
    }

    /// The counts of orders `0..k`, once every shard has been added.
    pub fn finish(mut self) -> Vec<OrderCounts> {
        let mut seen = self.parts.pop().expect("the shards cover every code");
        for len in (0..self.tree.k).rev() {
            for (code, sum) in std::mem::take(&mut seen[len].straddling) {
                let mut layer = Layer::Dense { first: code, counts: vec![sum] };
                self.tree.settle(
                    &mut seen[len],
                    len,
                    code.into()..u128::from(code) + 1,
                    &mut layer,
                );
                if len > 0 {
                    let parent = seen[len - 1].straddling.entry(code / self.tree.alphabet);
                    *parent.or_default() += layer.get(code);
                }
            }
        }
        let order = |lengths: &[Length]| {
            let (contexts, blocks) = (&lengths[0], &lengths[1]);
            OrderCounts {
                blocks: blocks.as_blocks.iter().chain(blocks.as_both.iter()).collect(),
                contexts: contexts.as_contexts.iter().chain(contexts.as_both.iter()).collect(),
                head_blocks: blocks.head_blocks.iter().collect(),
                head_contexts: contexts.head_contexts.iter().collect(),
            }
        };
        seen.windows(2).map(order).collect()
    }
}

fn merge(mut seen: Seen, other: Seen) -> Seen {
    for (length, other) in seen.iter_mut().zip(other) {
        length.as_contexts.merge(&other.as_contexts);
        length.as_blocks.merge(&other.as_blocks);
        length.as_both.merge(&other.as_both);
        length.head_contexts.merge(&other.head_contexts);
        length.head_blocks.merge(&other.head_blocks);
        for (code, sum) in other.straddling {
            *length.straddling.entry(code).or_default() += sum;
        }
    }
    seen
}

impl Tree<'_> {
    /// Takes the `k`-blocks of `codes` as far up as they are whole.
    fn climb(&self, seen: &mut Seen, mut codes: Range<u128>, layer: &mut Layer) {
        let alphabet = u128::from(self.alphabet);
        for len in (0..=self.k).rev() {
            self.settle(&mut seen[len], len, codes.clone(), layer);
            if len == 0 {
                return;
            }
            let parents = codes.start.div_ceil(alphabet)..codes.end / alphabet;
            let first_whole = (parents.start * alphabet).min(codes.end);
            let whole = first_whole..(parents.end * alphabet).max(first_whole);
            for orphans in [codes.start..whole.start, whole.end..codes.end] {
                if !orphans.is_empty() {
                    let parent = seen[len - 1].straddling.entry((orphans.start / alphabet) as u64);
                    *parent.or_default() += layer.sum(orphans);
                }
            }
            if whole.is_empty() {
                return;
            }
            layer.fold(whole, self.alphabet);
            codes = parents;
        }
    }

    /// Records the blocks of `codes` as contexts, adds their tails, and records them as blocks.
    fn settle(&self, seen: &mut Length, len: usize, codes: Range<u128>, layer: &mut Layer) {
        let alphabet = u128::from(self.alphabet);
        for head in self.edges.heads(len + 1, codes.start * alphabet..codes.end * alphabet) {
            seen.head_contexts.add(layer.get(head.code / self.alphabet), head.count);
        }
        let tails = self.edges.tails(len, codes.clone());
        if tails.is_empty() {
            layer.record(&mut seen.as_both);
        } else {
            layer.record(&mut seen.as_contexts);
            layer.add(tails);
            layer.record(&mut seen.as_blocks);
        }
        for head in self.edges.heads(len, codes) {
            seen.head_blocks.add(layer.get(head.code), head.count);
        }
    }
}

impl Layer {
    fn get(&self, code: u64) -> u64 {
        match self {
            Self::Dense { first, counts } => counts[(code - first) as usize],
            Self::Sparse(_) => self.sum(code.into()..u128::from(code) + 1),
        }
    }

    fn sum(&self, codes: Range<u128>) -> u64 {
        match self {
            Self::Dense { .. } => codes.map(|code| self.get(code as u64)).sum(),
            Self::Sparse(entries) => {
                entries[index_range(entries, codes)].iter().map(|e| e.count).sum()
            }
        }
    }

    fn record(&self, histogram: &mut CountsOfCountsBuilder) {
        match self {
            Self::Dense { counts, .. } => histogram.add_each(counts, |&count| count),
            Self::Sparse(entries) => histogram.add_each(entries, |entry| entry.count),
        }
    }

    pub fn add(&mut self, tails: &[Entry]) {
        match self {
            Self::Dense { first, counts } => {
                tails.iter().for_each(|tail| counts[(tail.code - *first) as usize] += tail.count);
            }
            Self::Sparse(entries) => {
                entries.extend(tails);
                entries.sort_by_key(|entry| entry.code);
                merge_equal(entries);
            }
        }
    }

    /// Becomes the parents of `codes`, which are whole families.
    pub fn fold(&mut self, codes: Range<u128>, alphabet: u64) {
        match self {
            Self::Dense { first, counts } => {
                let (skip, family) = ((codes.start as u64 - *first) as usize, alphabet as usize);
                let children = &counts[skip..][..(codes.end - codes.start) as usize];
                // A constant lets the compiler use vectors.
                let parents: Vec<u64> = match family {
                    2 => children.as_chunks().0.iter().map(|[a, b]| a + b).collect(),
                    4 => children.as_chunks().0.iter().map(|[a, b, c, d]| a + b + c + d).collect(),
                    _ => children.chunks_exact(family).map(|all| all.iter().sum()).collect(),
                };
                counts.clear();
                counts.extend(parents);
                *first = codes.start as u64 / alphabet;
            }
            Self::Sparse(entries) => {
                let kept = index_range(entries, codes);
                entries.truncate(kept.end);
                entries.drain(..kept.start);
                match alphabet.is_power_of_two() {
                    true => entries.iter_mut().for_each(|entry| entry.code >>= alphabet.ilog2()),
                    false => entries.iter_mut().for_each(|entry| entry.code /= alphabet),
                }
                merge_equal(entries);
            }
        }
    }
}
