//! A sequence with the names of its symbols, and the ways to make one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use lagscan_kernels::{BitOrder, Engine, Layout, PackedSequence, Sequence};

use crate::formats::{self, Element};
use crate::reader::Reader;
use crate::source::{Opened, Source};
use crate::spool::Spooled;
use crate::{Error, Format, ReadOptions, Result, Summary, detect};

/// Bytes that a sample can keep alive without copying them. They must stay the same.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// What messages call input that has no file.
const IN_MEMORY: &str = "the data";

/// A sequence with the names of its symbols.
pub struct Sample {
    name: String,
    symbols: Symbols,
    summary: Summary,
    sources: Vec<Sample>,
}

enum Symbols {
    Borrowed(Borrowed),
    Spooled(Spooled),
    Packed(PackedSequence),
}

/// Bits or whole bytes that are counted where they lie, from the byte `start` on.
pub(crate) struct Borrowed {
    pub bytes: SharedBytes,
    pub start: usize,
    pub alphabet: usize,
    pub order: BitOrder,
    /// The most symbols.
    pub limit: u64,
}

impl Sample {
    /// Reads `paths` as the records of one sample; `-` is standard input. Files are mapped, and
    /// must not change while the sample lives.
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let name_of = |path: &Path| match path.to_str() {
            Some("-") => "standard input".to_owned(),
            _ => path.display().to_string(),
        };
        let name = match paths {
            [] => return Err(Error::InvalidArgument("name a file to read".into())),
            [path] => name_of(path.as_ref()),
            [first, rest @ ..] => format!("{} and {} more", name_of(first.as_ref()), rest.len()),
        };
        let mut reader = Reader::new(options, engine)?;
        for path in paths.iter().map(AsRef::as_ref) {
            let name = name_of(path);
            let outcome = Opened::new(path).and_then(|opened| match opened {
                _ if reader.columns.wanted() == Some(0) => Ok(()),
                Opened::Stream(stream) => reader.read(&name, Source::stream(stream), None),
                Opened::Whole(bytes) => {
                    let owner = (paths.len() == 1).then_some(&bytes);
                    reader.read(&name, Source::whole((*bytes).as_ref()), owner)
                }
            });
            outcome.map_err(|error| error.named(&name))?;
        }
        reader.finish(name.clone()).map_err(|error| error.named(&name))
    }

    /// Reads `content` as if it were a file's.
    pub fn from_content(content: &[u8], options: &ReadOptions, engine: &Engine) -> Result<Self> {
        Self::in_memory(options, engine, |reader| {
            reader.read(IN_MEMORY, Source::whole(content), None)
        })
    }

    /// Reads `stream` as if it were a pipe.
    pub fn from_reader(
        stream: impl std::io::Read + Send,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::in_memory(options, engine, |reader| {
            reader.read(IN_MEMORY, Source::stream(stream), None)
        })
    }

    /// Takes `bytes` as packed bits, without copying them.
    pub fn from_bits(bytes: SharedBytes, options: &ReadOptions, engine: &Engine) -> Result<Self> {
        Self::in_memory(options, engine, |reader| {
            let source = Source::whole((*bytes).as_ref());
            reader.read_as(IN_MEMORY, Format::Bits, source, Some(&bytes))
        })
    }

    /// Reads numbers as those of an `.npy` file: NaN is missing, and with a `row_length` each row
    /// is a record.
    pub fn from_values<T: Element>(
        values: &[T],
        row_length: Option<usize>,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::from_arrays(&[values], row_length, options, engine)
    }

    /// Reads records of numbers, each as [`Sample::from_values`] does.
    pub fn from_arrays<T: Element>(
        records: &[&[T]],
        row_length: Option<usize>,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::in_memory(options, engine, |reader| {
            records.iter().try_for_each(|values| match reader.columns.wanted() {
                Some(0) => Ok(()),
                _ => reader.add(IN_MEMORY, Format::Npy, |reader| {
                    formats::read_values(values, row_length, reader)
                }),
            })
        })
    }

    /// Reads one record of tokens as the cells of a column: `1.0` is `1`, and `NA` or an empty
    /// token is missing.
    pub fn from_tokens(
        tokens: impl IntoIterator<Item = impl AsRef<str>>,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::from_records([tokens], options, engine)
    }

    /// Reads records of tokens, each as [`Sample::from_tokens`] does.
    pub fn from_records(
        records: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::in_memory(options, engine, |reader| {
            reader.add(IN_MEMORY, Format::Table, |reader| formats::read_tokens(records, reader))
        })
    }

    /// A sample of symbols that are packed already, with their names.
    pub fn from_packed(packed: PackedSequence, alphabet: Vec<String>) -> Self {
        Self::new(IN_MEMORY.into(), Format::Bytes, Symbols::Packed(packed), alphabet)
    }

    /// The format that [`Sample::read`] would find in a file, or `None` if the file would first be
    /// unpacked or decoded, so that its bytes cannot be read in ranges.
    pub fn plain_format(
        path: &Path,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Option<Format>> {
        let reader = Reader::new(options, engine)?;
        let judge = |source: Source| {
            let (source, format) = detect::open(source, options, &reader.context)?;
            Ok(source.is_borrowed().then_some(format))
        };
        let found = match Opened::new(path) {
            Ok(Opened::Whole(ref bytes)) => judge(Source::whole((**bytes).as_ref())),
            Ok(Opened::Stream(stream)) => judge(Source::stream(stream)),
            Err(error) => Err(error),
        };
        found.map_err(|error| error.named(&path.display().to_string()))
    }

    /// What messages call the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbols.
    pub fn sequence(&self) -> Sequence<'_> {
        self.symbols.view()
    }

    /// The columns that [`ReadOptions::sources`] names, each called by its column's name.
    pub fn sources(&self) -> &[Sample] {
        &self.sources
    }

    /// How the input was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn from_borrowed(name: String, format: Format, borrowed: Borrowed) -> Self {
        let alphabet = (0..borrowed.alphabet).map(|symbol| symbol.to_string()).collect();
        Self::new(name, format, Symbols::Borrowed(borrowed), alphabet)
    }

    pub(crate) fn from_spooled(
        name: String,
        format: Format,
        spooled: Spooled,
        breaks: Vec<f64>,
    ) -> Self {
        let alphabet = spooled.values.iter().map(|value| value.name.clone()).collect();
        let mut sample = Self::new(name, format, Symbols::Spooled(spooled), alphabet);
        sample.summary.breaks = breaks;
        sample
    }

    pub(crate) fn with_sources(self, sources: Vec<Sample>) -> Self {
        Self { sources, ..self }
    }

    fn new(name: String, format: Format, content: Symbols, alphabet: Vec<String>) -> Self {
        let view = content.view();
        let (symbols, records) = (view.symbols(), view.records().len() as u64);
        let missing = view.len() - symbols;
        let summary = Summary { format, symbols, records, missing, alphabet, breaks: Vec::new() };
        Self { name, symbols: content, summary, sources: Vec::new() }
    }

    fn in_memory(
        options: &ReadOptions,
        engine: &Engine,
        read: impl FnOnce(&mut Reader) -> Result<()>,
    ) -> Result<Self> {
        let mut reader = Reader::new(options, engine)?;
        let sample = read(&mut reader).and_then(|()| reader.finish(IN_MEMORY.into()));
        sample.map_err(|error| error.named(IN_MEMORY))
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
            Self::Borrowed(Borrowed { bytes, start, alphabet, order, limit }) => {
                let bytes = &(**bytes).as_ref()[*start..];
                let all = match *alphabet {
                    2 => Sequence::bits(bytes, *order),
                    all => Sequence::packed(bytes, all, bytes.len() as u64).expect("a byte fits"),
                };
                all.slice(0..*limit)
            }
            Self::Spooled(Spooled { values, len, packed, runs, breaks }) => {
                Sequence::packed(packed, values.len(), *len)
                    .expect("a finished column has 1 to 256 symbols, and a code at each position")
                    .with_layout(Layout { runs, record_breaks: breaks })
                    .slice(0..*len)
            }
            Self::Packed(packed) => packed.view(),
        }
    }
}
