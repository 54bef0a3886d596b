//! Rates every context by sorting the positions by their pasts, so the depth has no bearing on the
//! memory. A context is then a range of the sorted list.
//!
//! A position carries 64 bits of its past. A range that agrees on all of them fetches the next 64
//! and is sorted again.

use std::array::from_fn;

use lagscan_kernels::{Engine, Sequence};
use rayon::prelude::*;

use super::node::Node;
use super::pasts::{Item, PARALLEL, Pasts};
use super::rating::{Below, Rater, Rating};
use crate::Result;

/// Up to so many positions seldom make a context that splits.
const FEW: usize = 128;

/// A context of a small alphabet whose children are being added up.
#[derive(Clone, Copy)]
struct Open<const SYMBOLS: usize> {
    depth: usize,
    counts: [u64; SYMBOLS],
    below: Below,
}

impl<const SYMBOLS: usize> Open<SYMBOLS> {
    /// Adds a descendant that forks at the depth `rated_at`, or occurs once.
    #[inline(always)]
    fn add(
        &mut self,
        rater: &Rater,
        rating: Rating,
        counts: [u64; SYMBOLS],
        rated_at: Option<usize>,
    ) {
        self.below.add(&rater.shorter(rating, rated_at.map_or(0, |depth| depth - self.depth - 1)));
        self.counts = from_fn(|symbol| self.counts[symbol] + counts[symbol]);
    }
}

/// Where a range stands: the symbols that its positions share, and how many precede their keys.
#[derive(Clone, Copy)]
struct Depth {
    shared: usize,
    before_keys: usize,
}

struct Sorter<'a> {
    sequence: Sequence<'a>,
    pasts: Pasts<'a>,
    rater: &'a Rater,
    engine: &'a Engine,
    max_depth: usize,
    /// The whole symbols in each number of bits, up to 64.
    symbols_in: [usize; 65],
    /// The rating of a context that occurs once.
    single: Rating,
    /// Those of a context that occurs twice and forks at once, with different symbols and with equal.
    pairs: [Rating; 2],
}

/// The memory that [`grow`] needs.
pub(super) fn bytes(sequence: Sequence) -> u64 {
    size_of::<Item>() as u64 * sequence.symbols() + sequence.len() * sequence.width() as u64 / 8
}

/// The rating of the empty context, and the best tree.
pub(super) fn grow(
    sequence: Sequence,
    max_depth: usize,
    rater: &Rater,
    engine: &Engine,
) -> Result<(Rating, Node)> {
    let (alphabet, symbols) = (sequence.alphabet(), sequence.symbols());
    engine.reserve("a tree of this depth", bytes(sequence))?;
    let mut scratch = Vec::new();
    let pasts = Pasts::new(sequence, &mut scratch);
    let symbols_in = from_fn(|bits| bits / sequence.width());
    let (single, mut both) = (rater.leaf(&[1]), Below::default());
    both.add(&single);
    both.add(&single);
    let pairs = [&[1, 1][..], &[2]].map(|counts| rater.inner(counts, &[], &both));
    let sorter = Sorter { sequence, pasts, rater, engine, max_depth, symbols_in, single, pairs };
    engine.monitor().begin("growing the tree", symbols);
    let mut counts = sorter.stack(0);
    let (rating, children) = engine.install(|| {
        let mut items = pasts.sorted(max_depth);
        sorter.rate(&mut items, Depth { shared: 0, before_keys: 0 }, false, &mut counts)
    });
    engine.advance(0)?;
    Ok((rating, Node { symbol: 0, counts: counts[..alphabet].into(), children }))
}

impl Sorter<'_> {
    /// Room for the counts of a context of this depth, and of a line of descendants.
    fn stack(&self, depth: usize) -> Vec<u64> {
        vec![0; (self.max_depth - depth + 2) * self.sequence.alphabet()]
    }

    /// The symbol of `item`'s past that extends its context of this depth.
    fn past(&self, item: Item, depth: usize) -> u8 {
        self.sequence.symbol(item.position() - depth as u64 - 1)
    }

    /// Rates the context of `items` and writes its counts to the start of `stack`. Returns its
    /// children too, if it splits or they are `wanted` anyway.
    fn rate(
        &self,
        items: &mut [Item],
        depth: Depth,
        wanted: bool,
        stack: &mut [u64],
    ) -> (Rating, Vec<Node>) {
        let alphabet = self.sequence.alphabet();
        let quick = match alphabet {
            _ if wanted || !(2..=FEW).contains(&items.len()) => None,
            2 => self.rate_few::<2>(items, depth, stack),
            3 | 4 => self.rate_few::<4>(items, depth, stack),
            _ => None,
        };
        if let Some(rating) = quick.filter(|rating| !rating.splits()) {
            return (rating, Vec::new());
        }
        // Go straight down to where the pasts part, or one of them ends.
        let mut fork = depth;
        loop {
            let (first, last) = (items[0], items[items.len() - 1]);
            let equal = self.symbols_in[(first.key ^ last.key).leading_zeros() as usize];
            fork.shared = first.reach().min(fork.before_keys + equal);
            if fork.shared < fork.before_keys + self.symbols_in[64] || fork.shared == self.max_depth
            {
                break;
            }
            fork.before_keys = fork.shared;
            self.pasts.sort_beyond(items, fork.shared);
        }
        if fork.shared == self.max_depth {
            count_symbols(items, &mut stack[..alphabet]);
            let leaf = self.rater.leaf(&stack[..alphabet]);
            return (self.rater.shorter(leaf, fork.shared - depth.shared), Vec::new());
        }
        let (rating, mut children) = match *items {
            [first, last] if first.reach().min(last.reach()) > fork.shared && !wanted => {
                let rating = self.pairs[usize::from(first.symbol() == last.symbol())];
                if rating.splits() {
                    self.rate_fork(items, fork, wanted, stack)
                } else {
                    count_symbols(items, &mut stack[..alphabet]);
                    (rating, Vec::new())
                }
            }
            _ => self.rate_fork(items, fork, wanted, stack),
        };
        let rating = self.rater.shorter(rating, fork.shared - depth.shared);
        if children.is_empty() || !(wanted || rating.splits()) {
            return (rating, Vec::new());
        }
        for level in (depth.shared..fork.shared).rev() {
            let (symbol, counts) = (self.past(items[0], level), stack[..alphabet].into());
            children = vec![Node { symbol, counts, children }];
        }
        (rating, children)
    }

    /// The rating alone, in one walk along `items`, unless a past or a key ends before two of them part.
    /// Neighbours part at a context, which stays open until a later pair parts sooner.
    fn rate_few<const SYMBOLS: usize>(
        &self,
        items: &[Item],
        depth: Depth,
        stack: &mut [u64],
    ) -> Option<Rating> {
        let reach = items
            .iter()
            .map(|item| item.reach())
            .min()?
            .min(depth.before_keys + self.symbols_in[64]);
        let parting = |a: &Item, b: &Item| {
            depth.before_keys + self.symbols_in[(a.key ^ b.key).leading_zeros() as usize]
        };
        if items.windows(2).any(|pair| parting(&pair[0], &pair[1]) >= reach) {
            return None;
        }
        let mut open: Vec<Open<SYMBOLS>> = Vec::with_capacity(8);
        for (at, item) in items.iter().enumerate() {
            let parting = items.get(at + 1).map(|next| parting(item, next));
            let (mut rating, mut counts) =
                (self.single, from_fn(|s| u64::from(s == item.symbol())));
            let mut rated_at = None;
            while let Some(mut parent) = open.pop_if(|parent| Some(parent.depth) > parting) {
                parent.add(self.rater, rating, counts, rated_at);
                rating = self.rater.inner(&parent.counts, &[], &parent.below);
                (counts, rated_at) = (parent.counts, Some(parent.depth));
            }
            let Some(parting) = parting else {
                let alphabet = self.sequence.alphabet();
                stack[..alphabet].copy_from_slice(&counts[..alphabet]);
                return Some(self.rater.shorter(rating, rated_at? - depth.shared));
            };
            if open.last().is_none_or(|parent| parent.depth < parting) {
                open.push(Open { depth: parting, counts: [0; SYMBOLS], below: Below::default() });
            }
            open.last_mut()?.add(self.rater, rating, counts, rated_at);
        }
        None
    }

    fn rate_fork(
        &self,
        items: &mut [Item],
        fork: Depth,
        wanted: bool,
        stack: &mut [u64],
    ) -> (Rating, Vec<Node>) {
        let (alphabet, width) = (self.sequence.alphabet(), self.sequence.width());
        let ended = items.iter().take_while(|item| item.reach() == fork.shared).count();
        let (heads, items) = items.split_at_mut(ended);
        let (counts, stack) = stack.split_at_mut(alphabet);
        count_symbols(heads, counts);
        let heads = if ended > 0 { counts.to_vec() } else { Vec::new() };

        let shift = 64 - (fork.shared - fork.before_keys + 1) * width;
        let is_like = |item: &Item, first: &Item| (item.key ^ first.key) >> shift == 0;
        let same = |rest: &[Item]| match rest {
            [first, ..] if rest.len() <= 16 => {
                rest.iter().filter(|item| is_like(item, first)).count()
            }
            _ => rest.partition_point(|item| is_like(item, &rest[0])),
        };
        let only_child = items.last().is_none_or(|last| is_like(last, &items[0]));
        let deeper = Depth { shared: fork.shared + 1, ..fork };
        let (mut below, mut subtrees) = (Below::default(), Vec::new());
        let mut add = |counts: &mut [u64],
                       first: Item,
                       child: &[u64],
                       (rating, children): (Rating, Vec<Node>)| {
            counts.iter_mut().zip(child).for_each(|(count, more)| *count += more);
            below.add(&rating);
            if !children.is_empty() {
                let symbol = self.past(first, fork.shared);
                subtrees.push(Node { symbol, counts: child[..alphabet].into(), children });
            }
        };
        let (len, mut rest) = (items.len(), &mut *items);
        let ranges = std::iter::from_fn(|| {
            let end = same(rest);
            rest.split_off_mut(..end).filter(|range| !range.is_empty())
        });
        if len < PARALLEL {
            for range in ranges {
                if let [item] = *range {
                    counts[item.symbol()] += 1;
                    add(counts, item, &[], (self.single, Vec::new()));
                } else {
                    let rated = self.rate(range, deeper, only_child, stack);
                    add(counts, range[0], stack, rated);
                }
            }
        } else if !self.engine.monitor().cancelled() {
            let rate = |range: &mut [Item]| {
                let mut stack = self.stack(deeper.shared);
                if range.len() < PARALLEL {
                    // Read from end to end, it comes into the cache much sooner than by bisection.
                    std::hint::black_box(range.iter().fold(0, |all, item| all | item.key));
                }
                let rated = self.rate(range, deeper, only_child, &mut stack);
                self.engine.monitor().advance(if range.len() < PARALLEL {
                    range.len() as u64
                } else {
                    0
                });
                (range[0], stack[..alphabet].to_vec(), rated)
            };
            let rated: Vec<_> = ranges.collect::<Vec<_>>().into_par_iter().map(rate).collect();
            rated.into_iter().for_each(|(first, child, rated)| add(counts, first, &child, rated));
        }

        let rating = self.rater.inner(counts, &heads, &below);
        if !(wanted || rating.splits()) {
            return (rating, Vec::new());
        }
        if !only_child {
            self.add_leaves(items, fork.shared, &mut subtrees);
        }
        (rating, subtrees)
    }

    /// Completes the children of a context that splits with those that do not.
    fn add_leaves(&self, mut items: &[Item], depth: usize, children: &mut Vec<Node>) {
        while let Some(&first) = items.first() {
            let symbol = self.past(first, depth);
            let range;
            (range, items) =
                items.split_at(items.partition_point(|&item| self.past(item, depth) == symbol));
            if children.iter().all(|child| child.symbol != symbol) {
                let mut counts = vec![0; self.sequence.alphabet()];
                count_symbols(range, &mut counts);
                children.push(Node { symbol, counts, children: Vec::new() });
            }
        }
        children.sort_by_key(|child| child.symbol);
    }
}

fn count_symbols(items: &[Item], counts: &mut [u64]) {
    counts.fill(0);
    items.iter().for_each(|item| counts[item.symbol()] += 1);
}
