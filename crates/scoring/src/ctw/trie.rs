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

use lagscan_kernels::{Engine, Entry, Sequence, roomy, symbol_width};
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
    cells: Vec<Cell>,
}

/// A symbol that follows a node, in the lowest byte, and above that how often it does.
#[derive(Clone, Copy)]
pub(super) struct Cell(u64);

impl Cell {
    fn new(symbol: u8, count: u64) -> Self {
        Self(count << 8 | u64::from(symbol))
    }

    pub fn symbol(self) -> usize {
        usize::from(self.0 as u8)
    }

    pub fn count(self) -> u64 {
        self.0 >> 8
    }

    pub fn total(cells: &[Self]) -> u64 {
        cells.iter().map(|cell| cell.count()).sum()
    }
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
    /// Where its cells start, and how many they are.
    first_cell: u32,
    cells: u16,
    /// So many cells after those are of its heads: the positions that have no longer past.
    heads: u16,
}

/// A block, with its past as in a [`Node`], and zeros after the `reach` symbols of that.
#[derive(Clone, Copy)]
struct Block {
    past: u64,
    reach: u8,
    cell: Cell,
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
        let cell = Cell::new((packed & ((1 << width) - 1)) as u8, count);
        Self { past: (packed >> width).reverse_bits(), reach: len as u8 - 1, cell }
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
        let mut blocks = roomy(len);
        blocks.extend(longest.entries().map(|entry| Block::new(entry, max_depth + 1, alphabet)));
        for (len, heads) in heads.into_iter().enumerate() {
            blocks.extend(heads.into_iter().map(|entry| Block::new(entry, len, alphabet)));
        }
        engine.install(|| blocks.par_sort_unstable_by_key(|block| (block.past, block.reach)));
        let (nodes, cells) = (roomy(2 * len), roomy(4 * len));
        let mut trie = Self { alphabet, max_depth, blocks: len as u64, nodes, cells };
        trie.add(&blocks, &mut [0; 256]);
        Ok(trie)
    }

    /// Adds the node of `blocks`, and all under it. `sums` is all zeros, before and after.
    #[inline(always)]
    fn add(&mut self, blocks: &[Block], sums: &mut [u64; 256]) {
        // Most nodes are those of a single block.
        match *blocks {
            [Block { past, reach, cell }] if usize::from(reach) == self.max_depth => {
                let (end, first_cell) = (self.nodes.len() as u32 + 1, self.cells.len() as u32);
                self.nodes.push(Node { past, depth: reach, end, first_cell, cells: 1, heads: 0 });
                self.cells.push(cell);
            }
            _ => self.add_any(blocks, sums),
        }
    }

    fn add_any(&mut self, blocks: &[Block], sums: &mut [u64; 256]) {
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

        // A symbol is listed when it first comes, without a branch on that.
        let (mut symbols, mut len) = ([0; 257], 0);
        let mut add = |cell: &Cell| {
            symbols[len] = cell.symbol() as u8;
            len += usize::from(sums[cell.symbol()] == 0);
            sums[cell.symbol()] += cell.count();
        };
        ended.iter().for_each(|block| add(&block.cell));
        self.children(index).for_each(|child| self.cells(child).iter().for_each(&mut add));
        let heads = if usize::from(depth) < self.max_depth { ended } else { &[] };
        let node = &mut self.nodes[index];
        (node.first_cell, node.cells, node.heads) =
            (self.cells.len() as u32, len as u16, heads.len() as u16);
        let cell = |&symbol: &u8| Cell::new(symbol, std::mem::take(&mut sums[usize::from(symbol)]));
        self.cells.extend(symbols[..len].iter().map(cell));
        self.cells.extend(heads.iter().map(|block| block.cell));
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[node].end as usize;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| {
            inside(self.nodes[child].end as usize)
        })
    }

    /// What follows a node.
    pub fn cells(&self, node: usize) -> &[Cell] {
        let Node { first_cell, cells, .. } = self.nodes[node];
        &self.cells[first_cell as usize..][..cells.into()]
    }

    /// What follows it where a run has no longer past.
    pub fn heads(&self, node: usize) -> &[Cell] {
        let Node { first_cell, cells, heads, .. } = self.nodes[node];
        &self.cells[first_cell as usize + usize::from(cells)..][..heads.into()]
    }

    /// A node's context of `len` symbols, oldest first.
    pub fn context(&self, node: usize, len: usize) -> Vec<u8> {
        let (packed, width) = (self.nodes[node].past.reverse_bits(), symbol_width(self.alphabet));
        (0..len).rev().map(|back| (packed >> (back * width) & ((1 << width) - 1)) as u8).collect()
    }
}
