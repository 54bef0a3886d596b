//! Splits text into rows of cells: with the `csv` crate where it has quotes, and otherwise, at a
//! fraction of the cost, by finding the delimiters and line ends of 64 bytes at a time.

use std::ops::Range;

use csv::{ByteRecord, ReaderBuilder};
use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::error::Fault;

/// The cells of one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Cells<'a> {
    text: &'a [u8],
    spans: &'a [Range<usize>],
}

impl<'a> Cells<'a> {
    pub fn len(self) -> usize {
        self.spans.len()
    }

    /// The cell in this column; an empty one beyond the last.
    #[inline]
    pub fn get(self, column: usize) -> &'a [u8] {
        self.spans.get(column).map_or(&[], |span| &self.text[span.clone()])
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }
}

/// Calls `visit` with the cells of each line that is not empty, and the offset after its last byte
/// or the first byte of its line end, while it returns true. A run of spaces is one delimiter.
#[inline]
pub(super) fn split(
    text: &[u8],
    delimiter: u8,
    mut visit: impl FnMut(Cells, usize) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let mut spans = Vec::new();
    let mut end_row = |text: &[u8], spans: &mut Vec<Range<usize>>, end| {
        if delimiter == b' ' {
            spans.retain(|span| !span.is_empty());
        }
        let more = visit(Cells { text, spans }, end);
        spans.clear();
        more
    };
    if memchr::memchr(b'"', text).is_some() {
        let mut builder = ReaderBuilder::new();
        let mut csv =
            builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
        let mut record = ByteRecord::new();
        while csv.read_byte_record(&mut record).expect("a flexible reader of a slice cannot fail") {
            spans.extend((0..record.len()).filter_map(|column| record.range(column)));
            if !end_row(record.as_slice(), &mut spans, csv.position().byte() as usize)? {
                break;
            }
        }
        return Ok(());
    }
    let mut start = 0;
    for (block, offset) in text.chunks(64).zip((0..).step_by(64)) {
        let (delimiters, line_ends) = marks(block, delimiter);
        let mut marks = delimiters | line_ends;
        while marks != 0 {
            let lane = marks.trailing_zeros() as usize;
            let (at, ends_line) = (offset + lane, line_ends >> lane & 1 == 1);
            if !ends_line || start < at || !spans.is_empty() {
                spans.push(start..at);
                if ends_line && !end_row(text, &mut spans, at + 1)? {
                    return Ok(());
                }
            }
            start = at + 1;
            marks &= marks - 1;
        }
    }
    if start < text.len() || !spans.is_empty() {
        spans.push(start..text.len());
        end_row(text, &mut spans, text.len())?;
    }
    Ok(())
}

/// A bit for each delimiter, and for each line end, among at most 64 bytes.
#[inline]
fn marks(block: &[u8], delimiter: u8) -> (u64, u64) {
    let bytes: [u8; 64] = block
        .try_into()
        .unwrap_or_else(|_| std::array::from_fn(|at| block.get(at).copied().unwrap_or(0)));
    dispatch!(Level::baseline(), simd => {
        let bytes = u8x64::from_slice(simd, &bytes);
        let line_ends = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
        (bytes.simd_eq(delimiter).to_bitmask(), line_ends.to_bitmask())
    })
}
