//! The parser of each format. A parser turns bytes into pieces, and knows nothing of where they go.

mod array;
mod bits;
mod coder;
mod fastx;
mod letters;
mod npy;
mod table;
mod text;
mod tokens;

pub use array::Element;
pub(crate) use array::of_values;
pub(crate) use fastx::recognise as recognise_fastx;
pub(crate) use text::is_characters;
pub(crate) use tokens::{Field, Spellings};

use crate::input::Input;
use crate::parser::Parser;
use crate::reading::Reading;
use crate::{Format, Result};

/// Judges the start of `input`, which has this format, and leaves it at the first byte of data.
pub(crate) fn open(
    format: Format,
    input: &mut Input,
    reading: &Reading,
) -> Result<Box<dyn Parser>> {
    match format {
        Format::Bits => bits::open(reading),
        Format::Bytes => Ok(array::of_bytes(reading)),
        Format::Text => text::open(input, reading),
        Format::Table => table::open(input, reading),
        Format::Fasta | Format::Fastq => Ok(fastx::open(format, input, reading)),
        Format::Npy => npy::open(input, reading),
        Format::Auto => unreachable!("detection has chosen a format"),
    }
}
