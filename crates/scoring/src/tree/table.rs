//! Rates every context from one table of the longest blocks, read in place.
//!
//! A context's children differ from it in the highest digit of their codes, so they lie far apart.
//! The walk therefore takes a *strip* of neighbouring contexts at once, whose children form one
//! strip for each symbol.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lagscan_kernels::{Engine, Entry, Sequence, Shard};
use rayon::prelude::*;

use super::node::Node;
use super::rating::{Below, Rater, Rating};
use crate::{Error, Result};

/// The counts that a strip should have at most, so that its children stay in the cache.
const STRIP_CELLS: usize = 1 << 10;

/// Compiles `body` for two symbols, for four, and for any number, so that the common alphabets get
/// loops of a known length.
macro_rules! with_alphabet {
    ($alphabet:expr, |$name:ident| $body:expr) => {
        match $alphabet {
            $name @ 2 => $body,
            $name @ 4 => $body,
            $name => $body,
        }
    };
}

/// Rated contexts of one depth, with consecutive codes.
#[derive(Clone, Default)]
struct Strip {
    counts: Vec<u64>,
    /// `None` for a context that does not occur.
    ratings: Vec<Option<Rating>>,
    /// The indices of the contexts that split, ascending, with their children.
    splits: Vec<(usize, Vec<Node>)>,
}

struct Walk<'a> {
    table: &'a Shard<'a>,
    /// For each length, the blocks that start a run.
    heads: &'a [Vec<Entry>],
    rater: &'a Rater,
    engine: &'a Engine,
    alphabet: usize,
    max_depth: usize,
    /// The nodes in memory, and the most that there have been.
    held: AtomicUsize,
    peak: AtomicUsize,
}

/// The rating of the empty context, and the best tree.
pub(super) fn grow(
    sequence: Sequence,
    max_depth: usize,
    rater: &Rater,
    engine: &Engine,
) -> Result<(Rating, Node)> {
    let (alphabet, heads) = (sequence.alphabet(), engine.count_heads(sequence, max_depth)?);
    let mut root = Strip::default();
    engine.on_cpu().visit_blocks(&[sequence], max_depth + 1, |table| {
        let space = (alphabet as u128).pow(max_depth as u32 + 1);
        if table.codes().end < space {
            let fitting = table.codes().end.ilog(alphabet as u128).saturating_sub(1);
            return Err(Error::InvalidArgument(format!(
                "a tree of depth {max_depth} needs its whole table in memory, and at most 2^32 cells in it; raise `memory`, or set `max_depth={fitting}`"
            )));
        }
        engine.monitor().begin("growing the tree", space as u64);
        let (held, peak) = Default::default();
        let walk = Walk { table, heads: &heads, rater, engine, alphabet, max_depth, held, peak };
        root = walk.level(0);
        walk.may_go_on()
    })?;
    let children = root.splits.pop().unwrap_or_default().1;
    let rating = root.ratings[0].expect("the sample has a symbol");
    Ok((rating, Node { symbol: 0, counts: root.counts, children }))
}

impl Walk<'_> {
    /// Fails once the work is cancelled, or the tree has outgrown the memory.
    fn may_go_on(&self) -> Result<()> {
        let node_bytes = size_of::<Node>() + 8 * self.alphabet + 32;
        self.engine
            .reserve("the tree grown so far", (self.peak.load(Relaxed) * node_bytes) as u64)?;
        Ok(self.engine.advance(0)?)
    }

    fn contexts(&self, depth: usize) -> usize {
        self.alphabet.pow(depth as u32)
    }

    /// All contexts of this depth. Once there are enough of them to share out, each strip is
    /// folded on one thread.
    fn level(&self, depth: usize) -> Strip {
        let (contexts, mut whole) = (self.contexts(depth), Strip::default());
        let width = (STRIP_CELLS / self.alphabet).min(contexts);
        if depth < self.max_depth && contexts * self.alphabet < 32 * STRIP_CELLS {
            let mut children = self.level(depth + 1).cut(contexts, self.alphabet);
            self.combine(depth, 0, false, &mut children, &mut whole);
            return whole;
        }
        let fold = |spare: &mut Vec<Strip>, first: usize| {
            let (mut strip, width) = (Strip::default(), width.min(contexts - first));
            self.fold(depth, first, width, false, &mut strip, spare);
            self.engine
                .monitor()
                .advance((width * self.contexts(self.max_depth - depth + 1)) as u64);
            (first, strip)
        };
        let firsts = (0..contexts).into_par_iter().step_by(width);
        for (first, strip) in firsts.map_init(Vec::new, fold).collect::<Vec<_>>() {
            whole.counts.extend(strip.counts);
            whole.ratings.extend(strip.ratings);
            whole.splits.extend(strip.splits.into_iter().map(|(at, nodes)| (first + at, nodes)));
        }
        whole
    }

    /// Rates `width` contexts of this depth, from the code `first` on, and all below them. If
    /// `wanted`, they get their children even where they do not split.
    fn fold(
        &self,
        depth: usize,
        first: usize,
        width: usize,
        wanted: bool,
        strip: &mut Strip,
        spare: &mut Vec<Strip>,
    ) {
        if depth + 3 < self.max_depth && self.may_go_on().is_err() {
            let (counts, ratings) = (vec![0; width * self.alphabet], vec![None; width]);
            return *strip = Strip { counts, ratings, splits: Vec::new() };
        }
        if depth == self.max_depth {
            strip.counts.resize(width * self.alphabet, 0);
            self.table.read((first * self.alphabet) as u64, &mut strip.counts);
            return with_alphabet!(self.alphabet, |alphabet| self.rate_leaves(alphabet, strip));
        }
        spare.resize_with(spare.len().max(self.alphabet), Strip::default);
        let mut children = spare.split_off(spare.len() - self.alphabet);
        for (symbol, child) in children.iter_mut().enumerate() {
            self.fold(depth + 1, first + symbol * self.contexts(depth), width, false, child, spare);
        }
        self.combine(depth, first, wanted, &mut children, strip);
        spare.append(&mut children);
    }

    #[inline(always)]
    fn rate_leaves(&self, alphabet: usize, strip: &mut Strip) {
        let rate =
            |counts: &[u64]| counts.iter().any(|&count| count > 0).then(|| self.rater.leaf(counts));
        strip.splits.clear();
        strip.ratings.clear();
        strip.ratings.extend(strip.counts.chunks_exact(alphabet).map(rate));
    }

    /// Rates the contexts from `first` on, given the strip of their children for each symbol.
    fn combine(
        &self,
        depth: usize,
        first: usize,
        wanted: bool,
        children: &mut [Strip],
        strip: &mut Strip,
    ) {
        let (alphabet, cells) = (self.alphabet, children[0].counts.len());
        let start = (first * alphabet) as u64;
        let heads = &self.heads[depth + 1]
            [self.heads[depth + 1].partition_point(|head| head.code < start)..];
        let mut heads = &heads[..heads.partition_point(|head| head.code < start + cells as u64)];
        strip.counts.clone_from(&children[0].counts);
        for child in &children[1..] {
            strip.counts.iter_mut().zip(&child.counts).for_each(|(count, more)| *count += more);
        }
        heads.iter().for_each(|head| strip.counts[(head.code - start) as usize] += head.count);
        strip.splits.clear();
        strip.ratings.clear();
        let mut own_heads = Vec::new();
        with_alphabet!(alphabet, |alphabet| {
            for (at, counts) in strip.counts.chunks_exact(alphabet).enumerate() {
                own_heads.clear();
                let row = start + (at * alphabet) as u64;
                while let Some(head) =
                    heads.first().filter(|head| head.code < row + alphabet as u64)
                {
                    own_heads.resize(alphabet, 0);
                    own_heads[(head.code - row) as usize] = head.count;
                    heads = &heads[1..];
                }
                let mut below = Below::default();
                children[..alphabet]
                    .iter()
                    .flat_map(|child| &child.ratings[at])
                    .for_each(|child| below.add(child));
                if below.children == 0 && own_heads.is_empty() {
                    strip.ratings.push(None);
                    continue;
                }
                let rating = self.rater.inner(counts, &own_heads, &below);
                strip.ratings.push(Some(rating));
                if wanted || rating.splits() {
                    strip.splits.push((at, self.nodes(depth, first, at, children)));
                }
            }
        });
        let unused =
            children.iter_mut().flat_map(|child| child.splits.drain(..)).flat_map(|split| split.1);
        self.held.fetch_sub(unused.map(|node| node.nodes()).sum(), Relaxed);
    }

    /// The children of the context at `at` in the strip from `first` on.
    #[cold]
    fn nodes(&self, depth: usize, first: usize, at: usize, children: &mut [Strip]) -> Vec<Node> {
        let occurring =
            children.iter_mut().enumerate().filter(|(_, child)| child.ratings[at].is_some());
        let node = |(symbol, child): (usize, &mut Strip)| {
            let found = child.splits.binary_search_by_key(&at, |split| split.0);
            let children =
                found.map_or(Vec::new(), |found| std::mem::take(&mut child.splits[found].1));
            let counts = child.counts[at * self.alphabet..][..self.alphabet].into();
            Node { symbol: symbol as u8, counts, children }
        };
        let mut nodes: Vec<Node> = occurring.map(node).collect();
        self.peak.fetch_max(self.held.fetch_add(nodes.len(), Relaxed) + nodes.len(), Relaxed);
        // An only child must split, even if it would not for its own sake.
        if let [only] = &mut nodes[..]
            && only.children.is_empty()
        {
            let code = first + at + usize::from(only.symbol) * self.contexts(depth);
            let mut again = Strip::default();
            self.fold(depth + 1, code, 1, true, &mut again, &mut Vec::new());
            only.children = again.splits.pop().unwrap_or_default().1;
        }
        nodes
    }
}

impl Strip {
    /// Cuts a whole level into the strips of children of the `width` contexts one level up.
    fn cut(self, width: usize, alphabet: usize) -> Vec<Self> {
        let parts = self.counts.chunks(width * alphabet).zip(self.ratings.chunks(width));
        let part = |(counts, ratings): (&[u64], &[Option<Rating>])| Self {
            counts: counts.into(),
            ratings: ratings.into(),
            splits: Vec::new(),
        };
        let mut strips: Vec<Self> = parts.map(part).collect();
        self.splits
            .into_iter()
            .for_each(|(at, nodes)| strips[at / width].splits.push((at % width, nodes)));
        strips
    }
}
