//! The parser of each format.

mod array;
mod bits;
mod coder;
mod fastx;
mod letters;
mod npy;
mod table;
mod text;
mod tokens;

use std::ops::Range;

pub use array::Element;
pub(crate) use array::read_values;
pub(crate) use fastx::recognise as recognise_fastx;
pub(crate) use text::is_characters;
pub(crate) use tokens::read as read_tokens;

use crate::reader::Reader;
use crate::source::Source;
use crate::{Format, Result};

/// Adds the records of `source`, which has this format, to `reader`.
pub(crate) fn read(format: Format, source: Source, reader: &mut Reader) -> Result<()> {
    match format {
        Format::Bits => bits::read(source, reader),
        Format::Bytes => array::read_bytes(source, reader),
        Format::Text => text::read(source, reader),
        Format::Table => table::read(source, reader),
        Format::Fasta | Format::Fastq => fastx::read(format, source, reader),
        Format::Npy => npy::read(source, reader),
        Format::Auto => unreachable!("detection has chosen a format"),
    }
}

/// The start of a text, from which its layout is judged.
fn head<'s>(source: &'s mut Source, bytes: usize) -> Result<&'s [u8]> {
    let head = source.peek(0)?;
    Ok(&head[..head.len().min(bytes)])
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Where the line that holds `at` ends, before its line end.
#[inline]
fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |len| at + len)
}

/// Where the last line of `text` starts.
fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// The lines that are not blank, each with the offset at which it starts.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let start = Some(at).filter(|&start| start < text.len())?;
        at = line_end(text, start) + 1;
        Some((start, &text[start..at - 1]))
    });
    all.filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// The lines of `text` that are comments, without their line ends. Text that has no comment marks
/// costs one vector scan.
fn comments(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let marked = std::iter::from_fn(move || {
        let start = end + memchr::memchr2(b'#', b'`', &text[end..])?;
        end = line_end(text, start);
        Some(start..end)
    });
    marked.filter(|line| {
        (line.start == 0 || is_line_end(text[line.start - 1])) && is_comment(&text[line.clone()])
    })
}

/// Whether the line that starts `text` is a comment or a code fence. `#` also occurs in data, as
/// in `#N/A` and `# . . #`, so a comment needs a space or a second mark, and more than symbols.
#[inline]
fn is_comment(text: &[u8]) -> bool {
    match text {
        [b'#', b' ' | b'\t' | b'#', ..] => {
            let line = &text[..line_end(text, 0)];
            line.iter().any(u8::is_ascii_alphanumeric) || line.ends_with(b"-----")
        }
        _ => text.starts_with(b"```"),
    }
}
