//! The ways to make a sample.

use std::path::Path;

use lagscan_kernels::{Engine, PackedSequence};

use crate::file::{self, Opened};
use crate::formats::{self, Array};
use crate::frame::Frame;
use crate::input::{Input, SharedBytes};
use crate::options::Origin;
use crate::reader::Reader;
use crate::reading::Reading;
use crate::sample::{Sample, Symbols};
use crate::word::{Element, Word};
use crate::{Error, Format, ReadOptions, Result, Summary, detect};

/// What messages call input that has no file.
const IN_MEMORY: &str = "the data";

impl Sample {
    /// Reads `paths` as the records of one sample; `-` is standard input. Files are mapped, and
    /// must not be rewritten while the sample lives: see [`Sample::check_unchanged`].
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let name = match paths {
            [] => return Err(Error::InvalidArgument("name a file to read".into())),
            [path] => file::name(path.as_ref()),
            [first, rest @ ..] => format!("{} and {} more", file::name(first.as_ref()), rest.len()),
        };
        let (mut reader, mut borrowed) = (Reader::new(Origin::File, options, engine)?, None);
        reader.reading.has_several = paths.len() > 1;
        for path in paths.iter().map(AsRef::as_ref) {
            reader.reading.name = file::name(path);
            let outcome = file::open(path).and_then(|opened| match opened {
                _ if reader.is_full() => Ok(()),
                Opened::Stream(stream) => reader.read(Input::stream(stream)),
                Opened::Mapped(file) => {
                    reader.owner = (paths.len() == 1).then(|| file.clone() as SharedBytes);
                    let outcome = reader.read(Input::whole((*file).as_ref()));
                    borrowed = reader.borrows().then(|| file.clone());
                    // A change explains whatever else went wrong.
                    file.check_unchanged().and(outcome)
                }
            });
            outcome.map_err(|error| error.named(&reader.reading.name))?;
        }
        let sample = reader.finish(name.clone()).map_err(|error| error.named(&name))?;
        let paths = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        Ok(Self { paths, file: borrowed, ..sample })
    }

    /// Reads `content` as if it were a file's.
    pub fn from_content(content: &[u8], options: &ReadOptions, engine: &Engine) -> Result<Self> {
        Self::in_memory(Origin::File, options, engine, |reader| reader.read(Input::whole(content)))
    }

    /// Reads `stream` as if it were a pipe.
    pub fn from_reader(
        stream: impl std::io::Read + Send,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Self> {
        Self::in_memory(Origin::File, options, engine, |reader| reader.read(Input::stream(stream)))
    }

    /// Takes `bytes` as packed bits, without copying them.
    pub fn from_bits(bytes: SharedBytes, options: &ReadOptions, engine: &Engine) -> Result<Self> {
        let format = if options.word.is_some() || options.bits.is_some() {
            Format::Words
        } else {
            Format::Bits
        };
        Self::in_memory(Origin::Packed, options, engine, |reader| {
            reader.owner = Some(bytes.clone());
            reader.read_as(format, Input::whole((*bytes).as_ref()))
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
        let are_bytes = options.format == Format::Bytes && Word::of::<T>() == Word::of::<u8>();
        let format = if are_bytes { Format::Bytes } else { Format::Npy };
        Self::in_memory(Origin::Array, options, engine, |reader| {
            for values in records {
                if let Some(length) =
                    row_length.filter(|&length| !values.len().is_multiple_of(length))
                {
                    let cause = format!("{} values do not fill rows of {length}", values.len());
                    return Err(Error::content(cause));
                }
                if !reader.is_full() {
                    let row_length = row_length.map(|length| length as u64);
                    let parser = Array::new(Word::of::<T>(), row_length, &reader.reading)?;
                    let input = Input::whole(bytemuck::cast_slice(values));
                    reader.add(format, |reader| reader.parse(input, &parser))?;
                }
            }
            Ok(())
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
        let tokens =
            records.into_iter().flat_map(|record| record.into_iter().map(Some).chain([None]));
        Self::in_memory(Origin::List, options, engine, |reader| {
            reader.add(Format::Table, |reader| reader.push_tokens(tokens))
        })
    }

    /// Reads the columns of a data frame as those of a table.
    pub fn from_frame(frame: &dyn Frame, options: &ReadOptions, engine: &Engine) -> Result<Self> {
        Self::in_memory(Origin::Frame, options, engine, |reader| {
            reader.add(Format::Table, |reader| {
                let (parser, bytes) = formats::open_frame(frame, &reader.reading)?;
                reader.parse(Input::whole((*bytes).as_ref()), &*parser)
            })
        })
    }

    /// A sample of symbols that are packed already, with their names.
    pub fn from_packed(packed: PackedSequence, alphabet: Vec<String>) -> Self {
        Self::new(IN_MEMORY.into(), Symbols::Packed(packed), Summary::new(Format::Bytes, alphabet))
    }

    /// The format that [`Sample::read`] would find in a file, or `None` if the file would first be
    /// unpacked or decoded, so that its bytes cannot be read in ranges.
    pub fn plain_format(
        path: &Path,
        options: &ReadOptions,
        engine: &Engine,
    ) -> Result<Option<Format>> {
        let reading = Reading::new(options, engine)?;
        let judge = |input: Input| {
            let (input, format) = detect::open(input, &reading)?;
            Ok(input.is_borrowed().then_some(format))
        };
        let found = file::open(path).and_then(|opened| match opened {
            Opened::Mapped(file) => judge(Input::whole((*file).as_ref())),
            Opened::Stream(stream) => judge(Input::stream(stream)),
        });
        found.map_err(|error| error.named(&path.display().to_string()))
    }

    fn in_memory(
        origin: Origin,
        options: &ReadOptions,
        engine: &Engine,
        read: impl FnOnce(&mut Reader) -> Result<()>,
    ) -> Result<Self> {
        let mut reader = Reader::new(origin, options, engine)?;
        reader.reading.name = IN_MEMORY.into();
        let sample = read(&mut reader).and_then(|()| reader.finish(IN_MEMORY.into()));
        sample.map_err(|error| error.named(IN_MEMORY))
    }
}
