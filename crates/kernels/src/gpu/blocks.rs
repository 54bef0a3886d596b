//! Block counts on the device.
//!
//! A table is counted in shards, one pass over the input for each *prefix* of its blocks. A shard has
//! a counter for each *suffix*: with room for 16 counters, the 3-blocks of DNA take four passes, of
//! which the second counts `CAA` to `CTT`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::pages::{Pages, is_resident};
use super::session::{LOCAL_CELLS, Session};
use super::stages::Stage;
use super::tuning::Tuning;
use crate::blocks::total_blocks;
use crate::kernels::ShardSink;
use crate::{Error, Result, Sequence, Shard, symbol_width};

/// `THREADS * WORDS_PER_THREAD` in count.wgsl.
const WORKGROUP_WORDS: u64 = 256 * 64;

/// With more shards than this, the passes cost more than the cache saves.
const MAX_CACHED_SHARDS: u64 = 256;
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

    /// The split with the smallest shards that are worth their passes.
    fn cached(alphabet: usize, k: usize, tuning: &Tuning) -> Self {
        let largest = Self::new(alphabet, k, tuning.table_cells());
        let mut split = Self::new(alphabet, k, tuning.cached_cells.min(largest.cells()));
        while split.shards() > MAX_CACHED_SHARDS && split.suffix < largest.suffix {
            (split.prefix, split.suffix) = (split.prefix - 1, split.suffix + 1);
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
pub(super) fn suits(tuning: &Tuning, parts: &[Sequence], k: usize) -> bool {
    let split = Split::new(parts[0].alphabet(), k, tuning.table_cells());
    let space = u128::from(split.shards()) * u128::from(split.cells());
    split.shards() <= MAX_SHARDS
        && space <= SMALL_CELLS.max(16 * u128::from(total_blocks(parts, k)))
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
    copy_bits: u32,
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
}

impl<'a> Passes<'a> {
    pub fn new(session: &mut Session, parts: &[Sequence<'a>], k: usize) -> Result<Self> {
        let (mut stretches, mut pages) = (Vec::new(), Pages::default());
        for &part in parts {
            add_stretches(session, part, k, &mut stretches)?;
        }
        let alphabet = parts[0].alphabet();
        let mut split = Split::cached(alphabet, k, &session.tuning);
        let largest = Split::new(alphabet, k, session.tuning.table_cells());
        if split.shards() > largest.shards() && !make_resident(session, &mut pages, &stretches)? {
            split = largest;
        }
        let total = stretches.iter().map(|stretch| stretch.blocks).sum::<u64>();
        session.job.monitor.begin(&format!("Counting {k}-blocks"), total);
        Ok(Self { split, table: session.counters(split.cells())?, total, stretches, pages })
    }

    /// Records the commands that leave a shard's counts in the table.
    pub fn count(&mut self, session: &mut Session, shard: u64) -> Result<()> {
        let Split { alphabet, prefix, suffix } = self.split;
        let width = symbol_width(alphabet as usize) as u32;
        let digits =
            (0..prefix).map(|power| (shard / alphabet.pow(power) % alphabet) << (power * width));
        let local = self.split.cells() <= LOCAL_CELLS;
        let stage = Stage::Count { width, prefix_bits: prefix * width, local };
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
                copy_bits: (LOCAL_CELLS / self.split.cells()).clamp(1, 32).ilog2(),
            };
            let (page, words) = (self.pages.get(session, *part, *page)?, words.end - words.start);
            let groups = [words.div_ceil(WORKGROUP_WORDS), 1];
            session.dispatch(stage, params, &[&page, starts, &self.table], groups);
            let share = (blocks + shard) / self.split.shards();
            session.worked(32 * (words + share))?;
            session.job.advance(share)?;
        }
        Ok(())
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

/// Uploads pages until one does not stay. Says whether all did.
fn make_resident(session: &mut Session, pages: &mut Pages, stretches: &[Stretch]) -> Result<bool> {
    for &Stretch { part, page, .. } in stretches {
        pages.get(session, part, page)?;
        session.job.advance(0)?;
        if !is_resident(session, part, page) {
            return Ok(false);
        }
    }
    Ok(true)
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
