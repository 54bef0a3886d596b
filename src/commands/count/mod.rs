//! `count`: how often each block occurs.

mod tsv;

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use lagscan_kernels::{BlockCounts, CountSlice, Sequence, Shard, block_space, seams, total_blocks};
use lagscan_scoring::order::Extent;
use rayon::prelude::*;

use self::tsv::TsvLines;
use crate::output::{is_npy, write_file, write_npy_header};
use crate::runner::{Command, Files, Help, Job, Kept, Output};
use crate::text::counted;
use crate::{Engine, Error, Report, Result, Sample};

/// The most counts that an `.npy` table may have; they take 32 GiB.
const MAX_NPY_CELLS: u128 = 1 << 32;

/// Which blocks to count.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct CountOptions {
    /// The symbols in a block
    #[arg(short)]
    pub k: usize,
    /// Wrap each record around
    #[arg(long)]
    #[serde(default)]
    pub cyclic: bool,
    /// Count a block of DNA or RNA and its reverse complement as one, under the first in the alphabet
    #[arg(long)]
    #[serde(default)]
    pub canonical: bool,
}

impl CountOptions {
    /// Runs `count` on the parts of `sample` whose blocks are wanted, and says how many they have.
    fn on_parts<T>(
        self,
        sample: &Sample,
        count: impl FnOnce(&[Sequence]) -> Result<T>,
    ) -> Result<(u64, T)> {
        let (Self { k, cyclic, canonical }, sequence) = (self, sample.sequence());
        block_space(sequence.alphabet(), k)?;
        let names = &sample.summary().alphabet;
        let is_nucleic = matches!(&names.join(" ").to_uppercase()[..], "A C G T" | "A C G U");
        if canonical && !is_nucleic {
            return Err(Error::InvalidArgument(format!(
                "`canonical` needs the alphabet A, C, G, T or A, C, G, U, which {} does not have; leave it out, or give `alphabet=A,C,G,T`",
                sample.name()
            )));
        }
        let seams = cyclic.then(|| seams(sequence, k)).transpose()?;
        let parts: Vec<_> =
            [sequence].into_iter().chain(seams.as_ref().map(|s| s.view())).collect();
        match total_blocks(&parts, k) {
            0 => Err(Count::none(sample.name(), k, Extent::from(sequence).longest_run)),
            total => Ok((total, count(&parts)?)),
        }
    }
}

impl Command for CountOptions {
    type Report = Report<Count>;

    const HELP: Help = Help {
        name: "count",
        about: "Count overlapping blocks of K symbols",
        examples: "Examples:
  lagscan count -k 8 genome.fa > 8-mers.tsv
  lagscan count -k 21 --canonical reads.fq.gz -o 21-mers.tsv
  lagscan count -k 16 --cyclic dump.bin -o counts.npy",
    };
    const FILES: Files<Self::Report> = Files {
        output: Output::Table {
            help: "Write the table to a file: every count to an .npy, the blocks that occur to any other",
            printed: true,
        },
        ..Files::SAMPLE
    };

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        let (sample, engine) = (job.sample()?, job.engine);
        if let Some(path) = job.output {
            let format = CountFormat::of_file(path);
            return write_file(path, |out| write_counts(sample, *self, engine, format, out));
        }
        if !job.keeps {
            return count(sample, *self, engine, |_| Ok(()));
        }
        let (report, table) = count_table(sample, *self, engine)?;
        job.kept = Some(Kept::Counts(table));
        Ok(report)
    }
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
    let engine = &engine.for_call();
    let (k, mut distinct) = (options.k, 0);
    let visit = |shard: &Shard| {
        let occurring =
            |scratch: &mut _, codes| shard.slice(codes, scratch).entries().count() as u64;
        distinct += shard.slice_ranges().into_par_iter().map_init(Vec::new, occurring).sum::<u64>();
        visit(shard)
    };
    let (total, ()) = options.on_parts(sample, |parts| match options.canonical {
        true => engine.visit_canonical_blocks(parts, k, visit),
        false => engine.visit_blocks(parts, k, visit),
    })?;
    Report::new(sample, engine, Count { k, total, distinct })
}

/// Counts overlapping blocks into a table in memory.
pub fn count_table(
    sample: &Sample,
    options: CountOptions,
    engine: &Engine,
) -> Result<(Report<Count>, BlockCounts)> {
    let engine = &engine.for_call();
    let k = options.k;
    let (_, table) = options.on_parts(sample, |parts| {
        Ok(match options {
            CountOptions { canonical: true, .. } => engine.count_canonical_blocks(parts, k),
            CountOptions { cyclic: true, .. } => engine.count_cyclic_blocks(parts[0], k),
            _ => engine.count_blocks(parts[0], k),
        }?)
    })?;
    Ok((Report::new(sample, engine, Count::of(&table, k))?, table))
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

impl fmt::Display for Report<Count> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Count { k, total, distinct } = self.result;
        let (blocks, symbols) = (counted(total, "block"), counted(k as u64, "symbol"));
        writeln!(f, "Counted {blocks} of {symbols}, {distinct} of them different.")?;
        writeln!(f, "{}", self.input)
    }
}
