//! Block counts on the device.
//!
//! A table is counted in shards, one pass over the input for each *prefix* of its blocks. A shard has
//! a counter for each *suffix*: with room for 16 counters, the 3-blocks of DNA take four passes, of
//! which the second counts `CAA` to `CTT`.
//!
//! Shards are as large as the device allows. The blocks of one that outgrows a cache go through
//! [`Buckets`].

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::buckets::Buckets;
use super::pages::Pages;
use super::session::{LOCAL_CELLS, Session};
use super::stages::{Stage, Walk};
use super::tuning::Tuning;
use crate::blocks::total_blocks;
use crate::kernels::ShardSink;
use crate::{Error, Result, Sequence, Shard, symbol_width};

/// `THREADS * WORDS_PER_THREAD` in walk.wgsl.
const WORKGROUP_WORDS: u64 = 256 * 32;

/// With more shards than this, the table is left to the CPU.
const MAX_SHARDS: u64 = 4096;
/// Up to this many cells a table is counted densely, however few of them occur.
const SMALL_CELLS: u128 = 1 << 26;

/// How blocks are split into prefix and suffix.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub alphabet: u64,
    pub prefix: u32,
    pub suffix: u32,
}

impl Split {
    /// The split with the largest shards of at most `cells` counters.
    fn new(alphabet: usize, k: usize, cells: u64) -> Self {
        let longest = k.min(32 / symbol_width(alphabet)) as u32;
        let suffix = cells.checked_ilog(alphabet as u64).unwrap_or(longest).clamp(1, longest);
        Self { alphabet: alphabet as u64, prefix: k as u32 - suffix, suffix }
    }

    /// The same for the memory that the device has: a shard needs as much again for its folds, and for
    /// its buckets.
    fn fitting(session: &Session, alphabet: usize, k: usize) -> Self {
        let mut split = Self::new(alphabet, k, session.tuning.table_cells());
        while split.cells() > session.tuning.cached_cells
            && !session.has_room(&[split.cells() * 8; 3])
        {
            match Self::new(alphabet, k, split.cells() - 1) {
                smaller if smaller.suffix < split.suffix && smaller.shards() <= MAX_SHARDS => {
                    split = smaller
                }
                _ => break,
            }
        }
        split
    }

    pub fn shards(&self) -> u64 {
        self.alphabet.saturating_pow(self.prefix)
    }

    pub fn cells(&self) -> u64 {
        self.alphabet.pow(self.suffix)
    }
}

/// Whether a dense table suits these blocks. The rest are better sorted, which the CPU does.
pub(super) fn are_dense(parts: &[Sequence], k: usize) -> bool {
    let space = (parts[0].alphabet() as u128).pow(k as u32);
    space <= SMALL_CELLS.max(16 * u128::from(total_blocks(parts, k)))
}

pub(super) fn suits(tuning: &Tuning, parts: &[Sequence], k: usize) -> bool {
    are_dense(parts, k)
        && Split::new(parts[0].alphabet(), k, tuning.table_cells()).shards() <= MAX_SHARDS
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Count {
    first_word: u32,
    end_word: u32,
    phase: u32,
    prefix: u32,
    suffix_bits: u32,
    alphabet: u32,
    spread: u32,
}

/// The blocks that one dispatch counts. They start in one page.
struct Stretch<'a> {
    part: Sequence<'a>,
    page: u64,
    words: Range<u64>,
    starts: Buffer,
    blocks: u64,
}

/// Fills a table with one shard after another.
pub(super) struct Passes<'a> {
    pub split: Split,
    pub table: Buffer,
    /// The number of blocks in all shards together.
    total: u64,
    stretches: Vec<Stretch<'a>>,
    pages: Pages,
    buckets: Option<Buckets>,
}

impl<'a> Passes<'a> {
    pub fn new(session: &mut Session, parts: &[Sequence<'a>], k: usize) -> Result<Self> {
        let (mut stretches, pages) = (Vec::new(), Pages::default());
        for &part in parts {
            add_stretches(session, part, k, &mut stretches)?;
        }
        let split = Split::fitting(session, parts[0].alphabet(), k);
        let total = stretches.iter().map(|stretch| stretch.blocks).sum::<u64>();
        session.job.monitor.begin(&format!("Counting {k}-blocks"), total);
        let (table, is_cached) =
            (session.counters(split.cells())?, split.cells() <= session.tuning.cached_cells);
        let buckets =
            (!is_cached).then(|| Buckets::new(session, split.cells(), total / split.shards()));
        Ok(Self { split, table, total, stretches, pages, buckets: buckets.transpose()? })
    }

    /// Records the commands that leave a shard's counts in the table.
    pub fn count(&mut self, session: &mut Session, shard: u64) -> Result<()> {
        let Split { alphabet, prefix, suffix } = self.split;
        let width = symbol_width(alphabet as usize) as u32;
        let digits =
            (0..prefix).map(|power| (shard / alphabet.pow(power) % alphabet) << (power * width));
        let (cells, wraps) = (self.split.cells(), self.total > u32::MAX.into());
        let walk = Walk { width, prefix_bits: prefix * width, wraps };
        let (stage, spread) = match &self.buckets {
            Some(buckets) => (Stage::Partition(walk), buckets.cell_bits),
            None => {
                let local_cells = if cells <= LOCAL_CELLS { LOCAL_CELLS as u32 } else { 1 };
                (Stage::Count { walk, local_cells }, (LOCAL_CELLS / cells).clamp(1, 32).ilog2())
            }
        };
        session.encoder().clear_buffer(&self.table, 0, None);
        for Stretch { part, page, words, starts, blocks } in &self.stretches {
            let page_start = page * session.page_bits();
            let params = Count {
                first_word: words.start as u32,
                end_word: words.end as u32,
                phase: (page_start.next_multiple_of(width.into()) - page_start) as u32,
                prefix: (digits.clone().sum::<u64>() << (32 - prefix * width)) as u32,
                suffix_bits: suffix * width,
                alphabet: alphabet as u32,
                spread,
            };
            let (page, words) = (self.pages.get(session, *part, *page)?, words.end - words.start);
            let groups = [words.div_ceil(WORKGROUP_WORDS), 1];
            let share = (blocks + shard) / self.split.shards();
            let mut buffers = vec![&page, starts, &self.table];
            if let Some(buckets) = &mut self.buckets {
                buckets.make_room(session, share, &self.table, wraps)?;
                buffers.extend(buckets.buffers());
            }
            session.dispatch(stage, params, &buffers, groups);
            // In skewed input, one shard may have all the blocks.
            session.worked(32 * (words + blocks))?;
            session.job.advance(share)?;
        }
        self.buckets.as_mut().map_or(Ok(()), |buckets| buckets.drain(session, &self.table, wraps))
    }
}

/// Cuts the blocks of `part` at the pages, and wherever a list of ranges is full.
fn add_stretches<'a>(
    session: &mut Session,
    part: Sequence<'a>,
    k: usize,
    stretches: &mut Vec<Stretch<'a>>,
) -> Result<()> {
    let (page_bits, width) = (session.page_bits(), part.width() as u64);
    let bit = |position| part.storage().first_bit + position * width;
    let runs = part.runs().filter(|run| run.blocks(k) > 0);
    let mut spans = runs
        .flat_map(|run| {
            let (first, last) = (bit(run.start), bit(run.start + run.blocks(k) - 1));
            (first / page_bits..=last / page_bits).map(move |page| {
                (page, first.max(page * page_bits)..(last + 1).min((page + 1) * page_bits))
            })
        })
        .peekable();
    while let Some(&(page, _)) = spans.peek() {
        let in_page = std::iter::from_fn(|| Some(spans.next_if(|span| span.0 == page)?.1));
        let ranges: Vec<_> = in_page.take(session.tuning.list_pairs()).collect();
        let blocks =
            ranges.iter().map(|bits| bits.end.div_ceil(width) - bits.start.div_ceil(width));
        let relative = |bit| bit - page * page_bits;
        let bits = relative(ranges[0].start)..relative(ranges[ranges.len() - 1].end);
        stretches.push(Stretch {
            part,
            page,
            words: bits.start / 32..bits.end.div_ceil(32),
            starts: session.ranges(ranges.iter().map(|r| relative(r.start)..relative(r.end)))?,
            blocks: blocks.sum(),
        });
    }
    Ok(())
}

pub(super) fn count(
    session: &mut Session,
    parts: &[Sequence],
    k: usize,
    sink: ShardSink,
) -> Result<()> {
    let mut passes = Passes::new(session, parts, k)?;
    let (shards, cells) = (passes.split.shards(), passes.split.cells());
    let (mut sum, mut buffer) = (0u64, session.download_buffer(cells * 8)?);
    for shard in 0..shards {
        passes.count(session, shard)?;
        let download = session.download_into(&passes.table, buffer)?;
        let first = shard * cells;
        let counters = download.counters(first);
        sum = counters.from(first).fold(sum, u64::wrapping_add);
        if shard + 1 == shards {
            // With shards already delivered, no other back end can make up for a miscount.
            session
                .verify(sum == passes.total)
                .map_err(|e| if shard > 0 { Error::Miscount } else { e })?;
        }
        sink(&Shard::dense(first.into()..(first + cells).into(), &counters))?;
        buffer = download.recycle();
    }
    Ok(())
}
