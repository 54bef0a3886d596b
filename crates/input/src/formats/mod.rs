//! The parser of each format. A parser turns bytes into pieces, and knows nothing of where they go.

mod array;
mod base64;
mod bits;
mod coder;
mod decimals;
mod dieharder;
mod fastx;
mod hex;
mod letters;
mod narrow;
mod npy;
mod paths;
mod table;
mod text;
mod tokens;

pub(crate) use array::Array;
pub(crate) use base64::resembles as resembles_base64;
pub(crate) use dieharder::recognise as is_dieharder;
pub(crate) use fastx::recognise as recognise_fastx;
pub(crate) use hex::recognise as is_hex;
pub(crate) use paths::has_paths;
pub(crate) use table::open_frame;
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
        Format::Bytes | Format::Words => array::open(input, reading),
        Format::Hex => hex::open(input, reading),
        Format::Base64 => base64::open(input, reading),
        Format::Dieharder => dieharder::open(input, reading),
        Format::Text => text::open(input, reading),
        Format::Table => table::open(input, reading),
        Format::Fasta | Format::Fastq => Ok(fastx::open(format, input, reading)),
        Format::Npy => npy::open(input, reading),
        Format::Auto => unreachable!("detection has chosen a format"),
    }
}
