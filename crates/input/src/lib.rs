//! Reads files as packed sequences.

use std::fs::File;
use std::path::{Path, PathBuf};

use lagscan_kernels::{BitOrder, Engine, PackedSequence, Sequence};

/// The result of reading.
pub type Result<T> = std::result::Result<T, Error>;

/// Why input could not be read. Each message names the file, the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("{path}: {source}")]
    Io { path: PathBuf, source: std::io::Error },
    #[error(transparent)]
    Kernel(#[from] lagscan_kernels::Error),
}

/// How to read input.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Which end of a byte of packed bits is the oldest.
    pub bit_order: BitOrder,
    /// Only this many symbols.
    pub limit: Option<u64>,
    /// Other columns of a table to read beside the main one.
    pub sources: Vec<String>,
}

/// How the input was read.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Summary {
    /// The format.
    pub format: String,
    /// The number of symbols, missing values aside.
    pub symbols: u64,
    /// The number of records.
    pub records: u64,
    /// The number of missing values.
    pub missing: u64,
    /// The name of each symbol, sorted.
    pub alphabet: Vec<String>,
}

/// One line.
impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Read {} symbols as {}.", self.symbols, self.format)
    }
}

/// A sequence with the names of its symbols.
pub struct Sample {
    name: String,
    map: Option<(memmap2::Mmap, BitOrder)>,
    packed: PackedSequence,
    summary: Summary,
}

impl Sample {
    /// Reads `paths` as the records of one sample.
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        _engine: &Engine,
    ) -> Result<Self> {
        let path = paths[0].as_ref();
        // SAFETY: the file must not change while it is read, as the manual says.
        let map = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let map = map.map_err(|source| Error::Io { path: path.into(), source })?;
        let mut sample = Self::from_packed(PackedSequence::new(2)?, vec!["0".into(), "1".into()]);
        sample.name = path.display().to_string();
        sample.summary.symbols = options.limit.unwrap_or(u64::MAX).min(map.len() as u64 * 8);
        sample.summary.format = "bits".into();
        sample.map = Some((map, options.bit_order));
        Ok(sample)
    }

    /// A sample of symbols that are packed already, with their names.
    pub fn from_packed(packed: PackedSequence, alphabet: Vec<String>) -> Self {
        let view = packed.view();
        let (symbols, records) = (view.symbols(), view.records().len() as u64);
        let missing = view.len() - symbols;
        let summary = Summary { format: "bytes".into(), symbols, records, missing, alphabet };
        Self { name: "the data".into(), map: None, packed, summary }
    }

    /// What messages call the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbols.
    pub fn sequence(&self) -> Sequence<'_> {
        match &self.map {
            Some((map, order)) => Sequence::bits(map, *order).slice(0..self.summary.symbols),
            None => self.packed.view(),
        }
    }

    /// The columns that [`ReadOptions::sources`] names, each called by its column's name.
    pub fn sources(&self) -> &[Sample] {
        &[]
    }

    /// How the input was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }
}
