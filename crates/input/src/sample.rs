//! A sequence with the names of its symbols, and views of its parts.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use lagscan_kernels::{BitOrder, Layout, PackedSequence, Run, Sequence};

use crate::file::MappedFile;
use crate::input::SharedBytes;
use crate::spool::Spooled;
use crate::{Result, Summary};

/// A sequence with the names of its symbols. A clone or a part shares the symbols.
#[derive(Clone)]
pub struct Sample {
    pub(crate) name: String,
    pub(crate) symbols: Arc<Symbols>,
    /// The positions of `symbols` that the sample has.
    pub(crate) positions: Range<u64>,
    pub(crate) summary: Summary,
    pub(crate) sources: Vec<Sample>,
    pub(crate) record_names: Arc<[String]>,
    pub(crate) paths: Arc<[PathBuf]>,
    /// The file whose bytes are the symbols. What was parsed no longer depends on its files.
    pub(crate) file: Option<Arc<MappedFile>>,
}

pub(crate) enum Symbols {
    Borrowed(Borrowed),
    Spooled(Spooled),
    Packed(PackedSequence),
    /// The bytes of packed bits, in these records.
    Bytes(Box<Sample>, Vec<Run>, Vec<u64>),
}

/// Bits or whole bytes that are counted where they lie, from the byte `start` on.
pub(crate) struct Borrowed {
    pub bytes: SharedBytes,
    pub start: usize,
    pub alphabet: usize,
    pub order: BitOrder,
    /// The symbols that are read, as far as there are any.
    pub positions: Range<u64>,
}

impl Borrowed {
    pub fn sequence(&self) -> Sequence<'_> {
        let bytes = &(*self.bytes).as_ref()[self.start..];
        let all = match self.alphabet {
            2 => Sequence::bits(bytes, self.order),
            all => Sequence::packed(bytes, all, bytes.len() as u64).expect("a byte fits"),
        };
        all.slice(self.positions.clone())
    }
}

impl Sample {
    /// What messages call the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The paths that [`Sample::read`] was given, `-` included. Data in memory has none.
    pub fn files(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The symbols.
    pub fn sequence(&self) -> Sequence<'_> {
        self.symbols.view().slice(self.positions.clone())
    }

    /// The columns that [`sources`](crate::ReadOptions::sources) names, each called by its column's name.
    pub fn sources(&self) -> &[Sample] {
        &self.sources
    }

    /// How the input was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The part at `positions`, cut off at the end, with the same part of each source. It keeps the
    /// whole alphabet. Positions count from 0, and a missing value has one.
    pub fn slice(&self, positions: Range<u64>) -> Self {
        let end = positions.end.min(self.sequence().len());
        let start = positions.start.min(end);
        self.part(start..end, format!("{} from {start} to {end}", self.name))
    }

    /// The record with this index from 0, if there is one.
    pub fn record(&self, index: usize) -> Option<Self> {
        Some(self.record_at(index, self.sequence().records().nth(index)?))
    }

    /// Each record, in order.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Self> {
        self.sequence().records().enumerate().map(|(index, at)| self.record_at(index, at))
    }

    /// What the column [`group`](crate::ReadOptions::group) calls each record; without one, nothing.
    pub fn record_names(&self) -> &[String] {
        &self.record_names
    }

    /// The same sample without the source that has this index.
    pub fn without_source(&self, index: usize) -> Self {
        let mut rest = self.clone();
        rest.sources.remove(index);
        rest
    }

    /// The bytes of packed bits, as the symbols 0 to 255, if all of them are whole.
    pub fn as_bytes(&self) -> Option<Self> {
        self.summary.bit_order.and(self.sequence().bytes())?;
        let records =
            self.sequence().records().map(|bits| Run { start: bits.start / 8, end: bits.end / 8 });
        let runs = Vec::from_iter(records.filter(|run| run.symbols() > 0));
        let breaks = runs.iter().skip(1).map(|run| run.start).collect();
        let summary = Summary::new(
            crate::Format::Bytes,
            (0..=u8::MAX).map(|byte| byte.to_string()).collect(),
        );
        Some(Self::new(
            self.name.clone(),
            Symbols::Bytes(Box::new(self.clone()), runs, breaks),
            summary,
        ))
    }

    /// Fails if the symbols lie in a file that has been truncated or rewritten since it was opened,
    /// so that what was counted may be mixed. Adding to a file, or replacing it by a rename, does
    /// no harm: the sample stays as it was read.
    pub fn check_unchanged(&self) -> Result<()> {
        self.file.as_deref().map_or(Ok(()), MappedFile::check_unchanged)
    }

    pub(crate) fn new(name: String, symbols: Symbols, summary: Summary) -> Self {
        let (positions, summary) = (0..symbols.view().len(), summary.with_sizes_of(symbols.view()));
        Self {
            name,
            symbols: Arc::new(symbols),
            positions,
            summary,
            sources: Vec::new(),
            record_names: Arc::default(),
            paths: Arc::default(),
            file: None,
        }
    }

    fn record_at(&self, index: usize, positions: Range<u64>) -> Self {
        let name = match self.summary.records {
            1 => self.name.clone(),
            _ => format!("record {} of {}", index + 1, self.name),
        };
        self.part(positions, name)
    }

    fn part(&self, at: Range<u64>, name: String) -> Self {
        let part = |source: &Self| source.part(at.clone(), source.name.clone());
        let sequence = self.sequence().slice(at.clone());
        let firsts = sequence.records().map(|record| (record.start, at.start + record.start));
        let time = self.summary.time.as_ref().map(|timing| timing.of_part(firsts, 1));
        let bit_order = self.summary.bit_order.filter(|_| at.start.is_multiple_of(64));
        Self {
            name,
            symbols: self.symbols.clone(),
            positions: self.positions.start + at.start..self.positions.start + at.end,
            summary: Summary { time, bit_order, ..self.summary.clone() }.with_sizes_of(sequence),
            sources: self.sources.iter().map(part).collect(),
            record_names: Arc::default(),
            paths: self.paths.clone(),
            file: self.file.clone(),
        }
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.summary)
    }
}

impl Symbols {
    fn view(&self) -> Sequence<'_> {
        match self {
            Self::Borrowed(borrowed) => borrowed.sequence(),
            Self::Spooled(spooled) => spooled.sequence(),
            Self::Packed(packed) => packed.view(),
            Self::Bytes(bits, runs, record_breaks) => {
                let bytes = bits.sequence().bytes().expect("the bits are whole bytes");
                let bytes = Sequence::packed(bytes, 256, bytes.len() as u64).expect("a byte fits");
                bytes.with_layout(Layout { runs, record_breaks })
            }
        }
    }
}
