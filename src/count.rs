//! `count`: how often each block occurs.

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use lagscan_kernels::{BlockCounts, CountSlice, Shard, block_space, seams, total_blocks};
use lagscan_scoring::order::Extent;
use rayon::prelude::*;

use crate::output::{is_npy, write_npy_header};
use crate::text::{Speller, counted};
use crate::{Engine, Error, Report, Result, Sample};

/// The most counts that an `.npy` table may have; they take 32 GiB.
const MAX_NPY_CELLS: u128 = 1 << 32;

/// Which blocks to count.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountOptions {
    /// The symbols in a block.
    pub k: usize,
    /// Whether each record wraps around.
    #[serde(default)]
    pub cyclic: bool,
}

/// The size of a table of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Count {
    /// The symbols in a block.
    pub k: usize,
    /// The number of blocks counted.
    pub total: u64,
    /// How many of them differ.
    pub distinct: u64,
}

impl Count {
    pub(crate) fn of(table: &BlockCounts, k: usize) -> Self {
        let add = |(total, distinct), count| (total + count, distinct + u64::from(count > 0));
        let (total, distinct) = match table.as_slice() {
            CountSlice::Dense { counts, .. } => counts.iter().copied().fold((0, 0), add),
            CountSlice::Sparse(entries) => {
                entries.iter().map(|entry| entry.count).fold((0, 0), add)
            }
        };
        Self { k, total, distinct }
    }

    /// The refusal of an input in which no run is as long as a block.
    pub(crate) fn none(name: &str, k: usize, longest_run: u64) -> Error {
        Error::InvalidArgument(format!(
            "{name} holds no block of {k} symbols: its longest unbroken stretch has {longest_run}; lower k"
        ))
    }
}

/// How to write a table of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountFormat {
    /// `block<TAB>count` for each block that occurs, sorted.
    Tsv,
    /// Every count as `uint64`, the oldest symbol the most significant digit of the index.
    Npy,
}

impl CountFormat {
    /// The format that a file's extension asks for.
    pub fn of_file(path: &Path) -> Self {
        if is_npy(path) { Self::Npy } else { Self::Tsv }
    }
}

/// Counts overlapping blocks. `visit` gets the table shard by shard, in ascending order, so that it
/// need not fit in memory.
pub fn count(
    sample: &Sample,
    options: CountOptions,
    engine: &Engine,
    mut visit: impl FnMut(&Shard) -> Result<()> + Send,
) -> Result<Report<Count>> {
    let CountOptions { k, cyclic } = options;
    let sequence = sample.sequence();
    block_space(sequence.alphabet(), k)?;
    let seams = cyclic.then(|| seams(sequence, k)).transpose()?;
    let parts: Vec<_> = [sequence].into_iter().chain(seams.as_ref().map(|s| s.view())).collect();
    let total = total_blocks(&parts, k);
    if total == 0 {
        return Err(Count::none(sample.name(), k, Extent::from(sequence).longest_run));
    }
    let mut distinct = 0;
    engine.visit_blocks(&parts, k, |shard| {
        let occurring =
            |scratch: &mut _, codes| shard.slice(codes, scratch).entries().count() as u64;
        distinct += shard.slice_ranges().into_par_iter().map_init(Vec::new, occurring).sum::<u64>();
        visit(shard)
    })?;
    Ok(Report::new(sample, engine, Count { k, total, distinct }))
}

/// Counts overlapping blocks into a table in memory.
pub fn count_table(
    sample: &Sample,
    options: CountOptions,
    engine: &Engine,
) -> Result<(Report<Count>, BlockCounts)> {
    let (CountOptions { k, cyclic }, sequence) = (options, sample.sequence());
    let table = match cyclic {
        true => engine.count_cyclic_blocks(sequence, k)?,
        false => engine.count_blocks(sequence, k)?,
    };
    let count = Count::of(&table, k);
    if count.total == 0 {
        return Err(Count::none(sample.name(), k, Extent::from(sequence).longest_run));
    }
    Ok((Report::new(sample, engine, count), table))
}

/// Counts overlapping blocks and writes the table to `out`.
pub fn write_counts(
    sample: &Sample,
    options: CountOptions,
    engine: &Engine,
    format: CountFormat,
    out: &mut (dyn Write + Send),
) -> Result<Report<Count>> {
    let (alphabet, k) = (&sample.summary().alphabet, options.k);
    let space = block_space(alphabet.len(), k)?;
    if format == CountFormat::Tsv {
        let lines = TsvLines::new(alphabet, k);
        return count(sample, options, engine, |shard| {
            write_pieces(&shard.slice_ranges(), out, |codes| {
                lines.of(shard.slice(codes, &mut Vec::new()))
            })
        });
    }
    if space > MAX_NPY_CELLS {
        return Err(Error::InvalidArgument(format!(
            "an .npy table of all {space} blocks is past the limit of 2^32 counts; write a .tsv file, which lists only those that occur"
        )));
    }
    write_npy_header::<u64>(out, &[space as u64])?;
    count(sample, options, engine, |shard| {
        const CELLS: usize = 1 << 14;
        let end = shard.codes().end;
        let ranges: Vec<_> =
            shard.codes().step_by(CELLS).map(|at| at..end.min(at + CELLS as u128)).collect();
        write_pieces(&ranges, out, |codes| {
            let mut counts = vec![0; (codes.end - codes.start) as usize];
            shard.read(codes.start as u64, &mut counts);
            counts
        })
    })
}

/// Renders ranges of codes in parallel, a few at a time, and writes them in order.
fn write_pieces<T: bytemuck::Pod + Send>(
    ranges: &[Range<u128>],
    out: &mut dyn Write,
    render: impl Fn(Range<u128>) -> Vec<T> + Sync,
) -> Result<()> {
    for batch in ranges.chunks(2 * rayon::current_num_threads()) {
        for rendered in batch.par_iter().cloned().map(&render).collect::<Vec<_>>() {
            out.write_all(bytemuck::cast_slice(&rendered))?;
        }
    }
    Ok(())
}

/// Writes blocks from a table of the spellings of short groups of symbols.
struct TsvLines {
    /// For each group, oldest first: the code of its unit, and its spellings with what follows them.
    groups: Vec<(u64, Vec<String>)>,
}

impl TsvLines {
    fn new(alphabet: &[String], k: usize) -> Self {
        let (speller, base) = (Speller::new(alphabet), alphabet.len() as u64);
        let group = 256u64.ilog(base.max(2)) as usize;
        let groups = (0..k).step_by(group).map(|start| {
            let len = group.min(k - start);
            let rest = k - start - len;
            let after = if rest == 0 { "\t" } else { speller.separator() };
            let spellings = (0..base.pow(len as u32)).map(|code| speller.block(code, len) + after);
            (base.pow(rest as u32), spellings.collect())
        });
        Self { groups: groups.collect() }
    }

    fn of(&self, piece: CountSlice) -> Vec<u8> {
        let mut lines = Vec::new();
        for entry in piece.entries() {
            let mut code = entry.code;
            for (unit, spellings) in &self.groups {
                lines.extend_from_slice(spellings[(code / unit) as usize].as_bytes());
                code %= unit;
            }
            lines.extend_from_slice(itoa::Buffer::new().format(entry.count).as_bytes());
            lines.push(b'\n');
        }
        lines
    }
}

impl fmt::Display for Report<Count> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Count { k, total, distinct } = self.result;
        let (blocks, symbols) = (counted(total, "block"), counted(k as u64, "symbol"));
        writeln!(f, "Counted {blocks} of {symbols}, {distinct} of them different.")?;
        writeln!(f, "{}", self.input)
    }
}
