//! Every context that occurs, with what follows it, from one count of the longest blocks.
//!
//! The blocks are sorted by their pasts, newest symbol first, so that a context is a range of them.
//! A line of contexts with the same positions is one node:
//!
//! ```text
//! pasts, newest first     0 1 1       node        depths    positions
//!                         0 1 0       root        0         3
//!                         1 0 0       ├ 0, 01     1 to 2    2
//!                                     │ ├ 010     3         1
//!                                     │ └ 011     3         1
//!                                     └ 1 ...     1 to 3    1
//! ```

use std::ops::Range;

use lagscan_kernels::{Engine, Entry, Sequence, symbol_width};
use rayon::prelude::*;

use crate::Result;

/// About what a block takes, with its nodes, their cells and their evidence.
const BYTES_PER_BLOCK: u64 = 160;

/// The nodes, each before those under it.
pub(super) struct Trie {
    pub alphabet: usize,
    pub max_depth: usize,
    /// How many different blocks were counted.
    pub blocks: u64,
    pub nodes: Vec<Node>,
    /// The symbols that follow the nodes, with their counts.
    cells: Vec<(u8, u64)>,
}

/// A line of contexts with the same positions.
#[derive(Clone, Default)]
pub(super) struct Node {
    /// The past of one of its positions, packed with the newest symbol in the highest bits.
    past: u64,
    /// The length of its longest context.
    pub depth: u8,
    /// The index after the last node under it.
    pub end: u32,
    cells: Range<u32>,
    /// Its next cells, up to here, are of the heads: the positions that have no longer past.
    heads_end: u32,
}

/// A block, with its past as in a [`Node`], and zeros after the `reach` symbols of that.
#[derive(Clone, Copy)]
struct Block {
    past: u64,
    reach: u8,
    symbol: u8,
    count: u64,
}

impl Block {
    fn new(Entry { mut code, count }: Entry, len: usize, alphabet: usize) -> Self {
        let (base, width, mut packed) = (alphabet as u64, symbol_width(alphabet), code);
        if alphabet != 1 << width {
            packed = 0;
            for digit in 0..len {
                (packed, code) = (packed | (code % base) << (digit * width), code / base);
            }
        }
        let symbol = (packed & ((1 << width) - 1)) as u8;
        Self { past: (packed >> width).reverse_bits(), reach: len as u8 - 1, symbol, count }
    }
}

impl Trie {
    pub fn count(sequence: Sequence, max_depth: usize, engine: &Engine) -> Result<Self> {
        let alphabet = sequence.alphabet();
        let longest = engine.count_blocks(sequence, max_depth + 1)?;
        let (longest, heads) = (longest.as_slice(), engine.count_heads(sequence, max_depth)?);
        let len = longest.entries().count() + heads.iter().map(Vec::len).sum::<usize>();
        // Past this many, the indices of the cells could overflow.
        let bytes = if len < 1 << 28 { len as u64 * BYTES_PER_BLOCK } else { u64::MAX };
        engine.reserve("a mixture of this depth", bytes)?;
        let mut blocks = Vec::with_capacity(len);
        blocks.extend(longest.entries().map(|entry| Block::new(entry, max_depth + 1, alphabet)));
        for (len, heads) in heads.into_iter().enumerate() {
            blocks.extend(heads.into_iter().map(|entry| Block::new(entry, len, alphabet)));
        }
        engine.install(|| blocks.par_sort_unstable_by_key(|block| (block.past, block.reach)));
        let (nodes, cells) = (Vec::with_capacity(2 * len), Vec::with_capacity(4 * len));
        let mut trie = Self { alphabet, max_depth, blocks: len as u64, nodes, cells };
        trie.add(&blocks, &mut [0; 256]);
        Ok(trie)
    }

    /// Adds the node of `blocks`, and all under it. `sums` is all zeros, before and after.
    fn add(&mut self, blocks: &[Block], sums: &mut [u64; 256]) {
        let (first, last, width) =
            (blocks[0], blocks[blocks.len() - 1], symbol_width(self.alphabet));
        let depth = first.reach.min((first.past ^ last.past).leading_zeros() as u8 / width as u8);
        let (ended, mut longer) =
            blocks.split_at(blocks.iter().take_while(|b| b.reach == depth).count());
        let index = self.nodes.len();
        self.nodes.push(Node { past: last.past, depth, ..Node::default() });
        while let Some(next) = longer.first() {
            let shift = 64 - (usize::from(depth) + 1) * width;
            let len = longer.partition_point(|block| (block.past ^ next.past) >> shift == 0);
            self.add(&longer[..len], sums);
            longer = &longer[len..];
        }
        self.nodes[index].end = self.nodes.len() as u32;

        let start = self.cells.len();
        let mut add = |cells: &mut Vec<(u8, u64)>, (symbol, count): (u8, u64)| {
            cells.extend((sums[usize::from(symbol)] == 0).then_some((symbol, 0)));
            sums[usize::from(symbol)] += count;
        };
        ended.iter().for_each(|block| add(&mut self.cells, (block.symbol, block.count)));
        for child in children(&self.nodes, index) {
            for at in self.nodes[child].cells.clone() {
                let cell = self.cells[at as usize];
                add(&mut self.cells, cell);
            }
        }
        for (symbol, count) in &mut self.cells[start..] {
            *count = std::mem::take(&mut sums[usize::from(*symbol)]);
        }
        self.nodes[index].cells = start as u32..self.cells.len() as u32;
        if usize::from(depth) < self.max_depth {
            self.cells.extend(ended.iter().map(|block| (block.symbol, block.count)));
        }
        self.nodes[index].heads_end = self.cells.len() as u32;
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        children(&self.nodes, node)
    }

    /// What follows a node.
    pub fn cells(&self, node: usize) -> &[(u8, u64)] {
        let Range { start, end } = self.nodes[node].cells;
        &self.cells[start as usize..end as usize]
    }

    /// What follows it where a run has no longer past.
    pub fn heads(&self, node: usize) -> &[(u8, u64)] {
        &self.cells[self.nodes[node].cells.end as usize..self.nodes[node].heads_end as usize]
    }

    /// A node's context of `len` symbols, oldest first.
    pub fn context(&self, node: usize, len: usize) -> Vec<u8> {
        let (packed, width) = (self.nodes[node].past.reverse_bits(), symbol_width(self.alphabet));
        (0..len).rev().map(|back| (packed >> (back * width) & ((1 << width) - 1)) as u8).collect()
    }
}

fn children(nodes: &[Node], node: usize) -> impl Iterator<Item = usize> {
    let inside = move |child: usize| (child < nodes[node].end as usize).then_some(child);
    std::iter::successors(inside(node + 1), move |&child| inside(nodes[child].end as usize))
}
