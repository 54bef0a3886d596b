//! `scan`: where a sequence changes.

mod follow;
mod plot;
mod text;

use std::io::Read;
use std::ops::Range;

use lagscan_kernels::{PairCells, Sequence};
use lagscan_scoring::order::{Extent, estimate};
use lagscan_scoring::strata::{Asked, DEFAULT_LEVEL, check_level, segments};
use serde::{Deserialize, Serialize};

pub use self::follow::{Arrival, follow};
use crate::plot::Plot;
use crate::runner::{Command, Emit, Files, Help, Job};
use crate::{Engine, Error, Finding, ReadOptions, Report, Result, Sample};

/// A segment's order is sought among blocks of this many bits, or of two symbols.
const BLOCK_BITS: usize = 8;
/// The most numbers in the rows of all windows.
const MAX_SHARES: u64 = 1 << 24;

/// How to scan.
#[derive(Clone, Copy, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ScanOptions {
    /// Add a row for each window of N symbols
    #[arg(long, value_name = "N")]
    pub window: Option<u64>,
    /// The chance of reporting a change that is not there [default: 0.01]
    #[arg(long)]
    pub level: Option<f64>,
    /// Print each window as it arrives on a pipe, in constant memory [default window: 2^20 bits, or
    /// 4096 other symbols]
    #[arg(long, conflicts_with = "plot")]
    #[serde(skip)]
    pub follow: bool,
}

impl Command for ScanOptions {
    type Report = Report<Scan>;

    const HELP: Help = Help {
        name: "scan",
        about: "Find where the frequencies or the transitions change",
        examples: "Examples:
  lagscan scan dump.bin --plot dump.svg
  lagscan scan weather.csv --column state --window 365
  cat /dev/hwrng | lagscan scan - --follow --json",
    };
    const FILES: Files<Self::Report> =
        Files { plot: Some(Plot::svg), table: Some(Self::Report::table), ..Files::SAMPLE };

    fn check(&self) -> Result<()> {
        if self.window == Some(0) {
            return Err(Error::InvalidArgument("`window` must be at least 1".into()));
        }
        Ok(check_level(self.level)?)
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        scan(job.sample()?, self, job.engine)
    }

    fn follows(&self) -> bool {
        self.follow
    }

    fn follow(
        &self,
        stream: &mut dyn Read,
        how: &ReadOptions,
        engine: &Engine,
        emit: Emit,
    ) -> Result<()> {
        follow(stream, how, self, engine, |arrival| emit(arrival))
    }
}

/// Where a sample changes.
#[derive(Clone, Debug, Serialize)]
pub struct Scan {
    /// The stretches between the changes, in order.
    pub segments: Vec<Segment>,
    /// The segments that differ from the usual one, or the drift that they make.
    pub findings: Vec<Finding>,
    /// The longest run of one symbol; of several, the first.
    pub longest_run: LongestRun,
    /// Each window, if a length was given.
    pub windows: Vec<Window>,
    /// Windows for a picture, if none was.
    #[serde(skip)]
    overview: Vec<Window>,
}

/// A stretch in which nothing was found to change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Segment {
    /// Its first position.
    pub from: u64,
    /// One past its last.
    pub to: u64,
    /// For packed bits, the offset of the byte that holds the first, and one past that of the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<[u64; 2]>,
    /// The share of each symbol.
    pub shares: Vec<f64>,
    /// Its order, among short blocks only.
    pub order: usize,
    /// The entropy of a symbol at that order, in bits.
    pub entropy: f64,
}

/// Consecutive positions that hold one symbol.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LongestRun {
    /// The symbol.
    pub symbol: String,
    /// The first position.
    pub from: u64,
    /// How many there are.
    pub length: u64,
}

/// A stretch of a fixed length.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Window {
    /// Its first position.
    pub from: u64,
    /// One past its last.
    pub to: u64,
    /// The share of each symbol; all are 0 if it has none.
    pub shares: Vec<f64>,
    /// The share of its symbols that repeat the one before.
    pub repeats: f64,
    /// The entropy of the shares, in bits.
    pub entropy: f64,
}

impl Window {
    fn new(Range { start: from, end: to }: Range<u64>, pairs: &[u64], cells: PairCells) -> Self {
        let shares = cells.shares(pairs);
        let entropy = shares
            .iter()
            .filter(|&&share| share > 0.0)
            .map(|share| share * share.recip().log2())
            .sum::<f64>();
        Self { from, to, shares, repeats: cells.repeating(pairs), entropy: entropy.abs() }
    }

    /// The windows of this `len` that have these `pairs`.
    fn all(sequence: Sequence, len: u64, pairs: &[u64]) -> Vec<Self> {
        let cells = PairCells { alphabet: sequence.alphabet() };
        let window = |(index, pairs): (u64, &[u64])| {
            Self::new(
                index * len..sequence.len().min((index + 1).saturating_mul(len)),
                pairs,
                cells,
            )
        };
        (0..).zip(pairs.chunks(cells.count())).map(window).collect()
    }
}

/// Finds where the frequencies or the transitions of a sample change.
pub fn scan(sample: &Sample, options: &ScanOptions, engine: &Engine) -> Result<Report<Scan>> {
    options.check()?;
    let (engine, sequence, summary) = (&engine.for_call(), sample.sequence(), sample.summary());
    let least = (sequence.len() * sequence.alphabet() as u64).div_ceil(MAX_SHARES);
    if let Some(window) = options.window.filter(|&window| window < least) {
        let cause = format!(
            "{} has too many windows of {window}; raise `window` to {least} or more",
            sample.name()
        );
        return Err(Error::InvalidArgument(cause));
    }
    let (alphabet, level) = (&summary.alphabet, options.level.unwrap_or(DEFAULT_LEVEL));
    let asked = Asked { level, ..Asked::new(alphabet) };
    let found = engine.install(|| segments(sequence, asked, engine))?;
    let longest = found
        .longest
        .ok_or_else(|| Error::InvalidArgument(format!("{} has no symbols", sample.name())))?;

    engine.monitor().begin("describing the segments", sequence.len());
    let segment = |(positions, shares): (Range<u64>, Vec<f64>)| -> Result<Segment> {
        let (part, Range { start: from, end: to }) = (sequence.slice(positions.clone()), positions);
        let (extent, bytes) = (Extent::from(part), byte_offsets(summary, from, to));
        let (mut order, mut entropy) = (0, 0.0);
        if let Some(room) = (extent.longest_run as usize).checked_sub(1) {
            let deepest = ((BLOCK_BITS / part.width()).max(2) - 1).min(room);
            let verdict =
                estimate(extent, Some(deepest), |order| Ok(engine.count_orders(part, order)?))?
                    .verdict;
            (order, entropy) = (verdict.order, verdict.entropy);
        }
        Ok(Segment { from, to, bytes, shares, order, entropy })
    };
    let segments = found.segments.into_iter().map(segment).collect::<Result<_>>()?;
    let (mut windows, overview) = (Vec::new(), Window::all(sequence, found.window, &found.pairs));
    if let Some(len) = options.window {
        engine.monitor().begin("counting the windows", sequence.len());
        windows = Window::all(sequence, len, &engine.profile(sequence, len, false)?.pairs);
    }
    let longest_run = LongestRun {
        symbol: alphabet[usize::from(longest.symbol)].clone(),
        from: longest.start,
        length: longest.len,
    };
    Report::new(
        sample,
        engine,
        Scan { segments, findings: found.findings, longest_run, windows, overview },
    )
}

/// Where these positions lie, if the symbols are the bits of one file's bytes.
fn byte_offsets(summary: &crate::Summary, from: u64, to: u64) -> Option<[u64; 2]> {
    let (skipped, are_packed) = (summary.from.unwrap_or(0), summary.format == crate::Format::Bits);
    (are_packed && summary.every.unwrap_or(1) == 1 && summary.records == 1)
        .then(|| [(skipped + from) / 8, (skipped + to).div_ceil(8)])
}
