//! The one sequence type that every kernel reads: a borrowed view of packed symbols.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::{Error, Result};

/// Which end of a byte holds its oldest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BitOrder {
    /// Most significant first, as in NIST's test suite and `numpy.packbits`.
    #[default]
    Msb,
    /// Least significant first.
    Lsb,
}

/// Consecutive positions of one record with no value missing. No block leaves its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    /// The first position.
    pub start: u64,
    /// One past the last position.
    pub end: u64,
}

impl Run {
    /// The number of symbols.
    #[inline]
    pub fn symbols(self) -> u64 {
        self.end - self.start
    }

    /// The number of overlapping blocks of `k` symbols.
    #[inline]
    pub fn blocks(self, k: usize) -> u64 {
        (self.symbols() + 1).saturating_sub(k as u64)
    }
}

/// Where a sequence has records and gaps.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    /// Ascending, disjoint and not empty. A position in no run is missing.
    pub runs: &'a [Run],
    /// The first position of each record but the first, ascending. No run crosses one.
    pub record_breaks: &'a [u64],
}

/// The bits that a symbol of an alphabet of this size takes.
#[inline]
pub fn symbol_width(alphabet: usize) -> usize {
    alphabet.max(2).next_power_of_two().ilog2() as usize
}

/// Symbols `0..alphabet`, oldest first, packed at [`symbol_width`] bits each with no padding.
///
/// Records lie end to end, and a missing value keeps its position. Positions count from the start
/// of the view.
#[derive(Clone, Copy, Debug)]
pub struct Sequence<'a> {
    bytes: &'a [u8],
    bit_order: BitOrder,
    alphabet: usize,
    /// Where the view starts in `bytes` and `layout`, in symbols.
    offset: u64,
    len: u64,
    layout: Option<Layout<'a>>,
}

/// Packed symbols, most significant bit first, with at least [`Tile::PADDING`] bytes after them.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a> {
    /// The symbols and the padding, whose content is arbitrary.
    pub bytes: &'a [u8],
    /// How many bits of the first byte precede the first symbol.
    pub first_bit: usize,
}

impl Tile<'_> {
    /// Enough that a vector load at the last symbol stays in bounds.
    pub const PADDING: usize = 128;

    /// The 64 bits from `bit` on, counted from the first symbol; the first is the most significant.
    #[inline(always)]
    pub fn word(&self, bit: usize) -> u64 {
        let bit = bit + self.first_bit;
        let bytes = self.bytes[bit / 8..].first_chunk().expect("tiles are padded");
        (u128::from_be_bytes(*bytes) << (bit % 8) >> 64) as u64
    }

    /// Each [word](Self::word) from `bit` on, in a form that the compiler turns into vectors.
    #[inline(always)]
    pub(crate) fn words(&self, bit: usize) -> impl Iterator<Item = u64> {
        let (bytes, shift) =
            (&self.bytes[(self.first_bit + bit) / 8..], (self.first_bit + bit) % 8);
        bytes.as_chunks().0.iter().zip(bytes[1..].as_chunks().0).map(move |(&own, &next)| {
            u64::from_be_bytes(own) << shift | u64::from_be_bytes(next) >> (8 - shift)
        })
    }
}

/// The bytes that a sequence is a view of.
#[cfg(feature = "gpu")]
pub(crate) struct Storage<'a> {
    pub bytes: &'a [u8],
    pub bit_order: BitOrder,
    /// Where the view's first symbol starts.
    pub first_bit: u64,
}

impl<'a> Sequence<'a> {
    /// One record of eight bits a byte.
    pub fn bits(bytes: &'a [u8], bit_order: BitOrder) -> Self {
        let len = bytes.len() as u64 * 8;
        Self { bytes, bit_order, alphabet: 2, offset: 0, len, layout: None }
    }

    /// One record of `len` symbols, packed most significant bit first.
    ///
    /// The symbols are not read here. Each must be below `alphabet`, or the counts mean nothing.
    pub fn packed(bytes: &'a [u8], alphabet: usize, len: u64) -> Result<Self> {
        if !(1..=256).contains(&alphabet) {
            let cause = format!("an alphabet has 1 to 256 symbols, not {alphabet}");
            return Err(Error::InvalidArgument(cause));
        }
        if len > bytes.len() as u64 * 8 / symbol_width(alphabet) as u64 {
            let cause = format!("{} bytes cannot hold {len} symbols", bytes.len());
            return Err(Error::InvalidArgument(cause));
        }
        Ok(Self { bytes, bit_order: BitOrder::Msb, alphabet, offset: 0, len, layout: None })
    }

    /// The same symbols with records and gaps, whose positions count from the first byte.
    pub fn with_layout(self, layout: Layout<'a>) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Where the view starts, in symbols from the first byte.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The part at `positions`, cut off at the end, as a sequence of its own.
    pub fn slice(self, positions: Range<u64>) -> Self {
        let end = positions.end.min(self.len);
        let start = positions.start.min(end);
        let (offset, len) = (self.offset + start, end - start);
        let layout = self.layout.map(|Layout { runs, record_breaks }| {
            let runs = &runs[runs.partition_point(|run| run.end <= offset)..];
            let breaks = &record_breaks[record_breaks.partition_point(|&at| at <= offset)..];
            Layout {
                runs: &runs[..runs.partition_point(|run| len > 0 && run.start < offset + len)],
                record_breaks: &breaks[..breaks.partition_point(|&at| at < offset + len)],
            }
        });
        Self { offset, len, layout, ..self }
    }

    /// The number of positions, missing ones included.
    #[inline]
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there is no position.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of positions that hold a symbol. Reads the list of runs.
    pub fn symbols(&self) -> u64 {
        self.runs().map(Run::symbols).sum()
    }

    /// The size of the alphabet.
    #[inline]
    pub fn alphabet(&self) -> usize {
        self.alphabet
    }

    /// The bits that a symbol takes.
    #[inline]
    pub fn width(&self) -> usize {
        symbol_width(self.alphabet)
    }

    /// The bytes as they lie, for a back end that copies them elsewhere.
    #[cfg(feature = "gpu")]
    pub(crate) fn storage(&self) -> Storage<'a> {
        let first_bit = self.offset * self.width() as u64;
        Storage { bytes: self.bytes, bit_order: self.bit_order, first_bit }
    }

    /// The bytes that hold its symbols, in their own bit order.
    #[inline]
    pub(crate) fn stored_bytes(&self) -> &'a [u8] {
        let bit = |position| (self.offset + position) * self.width() as u64;
        &self.bytes[(bit(0) / 8) as usize..bit(self.len).div_ceil(8) as usize]
    }

    /// The bytes of bits that have nothing missing, and whose records are whole bytes.
    pub fn bytes(&self) -> Option<&'a [u8]> {
        let are_whole = self.records().all(|record| (self.offset + record.end).is_multiple_of(8));
        let are_bits = self.alphabet == 2 && self.symbols() == self.len;
        (are_bits && are_whole && self.offset.is_multiple_of(8)).then(|| self.stored_bytes())
    }

    /// The runs, in order.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = Run> + DoubleEndedIterator + use<'a> {
        const WHOLE: &[Run] = &[Run { start: 0, end: u64::MAX }];
        let Self { offset, len, .. } = *self;
        let runs = self.layout.map_or(&WHOLE[..usize::from(len > 0)], |layout| layout.runs);
        runs.iter().map(move |run| Run {
            start: run.start.saturating_sub(offset),
            end: (run.end - offset).min(len),
        })
    }

    /// The positions of each record, in order.
    pub fn records(
        &self,
    ) -> impl ExactSizeIterator<Item = Range<u64>> + DoubleEndedIterator + use<'a> {
        let Self { offset, len, .. } = *self;
        let breaks = self.layout.map_or(&[][..], |layout| layout.record_breaks);
        (0..breaks.len() + 1).map(move |record| {
            let start = record.checked_sub(1).map_or(0, |before| breaks[before] - offset);
            start..breaks.get(record).map_or(len, |at| at - offset)
        })
    }

    /// The longest record, or of several the last, as a sequence of its own.
    pub fn longest_record(self) -> Self {
        self.slice(self.records().max_by_key(|record| record.end - record.start).unwrap_or(0..0))
    }

    /// The number of overlapping blocks of `k` symbols.
    pub fn blocks(&self, k: usize) -> u64 {
        self.runs().map(|run| run.blocks(k)).sum()
    }

    /// Whether this is one record with nothing missing.
    pub fn is_unbroken(&self) -> bool {
        self.records().len() == 1 && self.runs().len() <= 1 && self.symbols() == self.len
    }

    /// The symbol at `position`; where it is missing, any symbol.
    #[inline]
    pub fn symbol(&self, position: u64) -> u8 {
        self.packed_block(position, 1) as u8
    }

    /// The code of the `k` symbols from `position` on: their value as digits in base `alphabet`,
    /// the oldest the most significant. They must fit in 64 bits.
    #[inline]
    pub fn block(&self, position: u64, k: usize) -> u64 {
        let (packed, width) = (self.packed_block(position, k), self.width());
        if self.alphabet == 1 << width {
            return packed;
        }
        let digits = (0..k).rev().map(|i| packed >> (i * width) & ((1 << width) - 1));
        digits.fold(0, |code, digit| code * self.alphabet as u64 + digit)
    }

    /// The bits of the `k` symbols from `position` on.
    #[inline]
    pub(crate) fn packed_block(&self, position: u64, k: usize) -> u64 {
        let width = self.width();
        let bit = (self.offset + position) * width as u64;
        let rest = &self.bytes[(bit / 8) as usize..];
        let mut bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        if self.bit_order == BitOrder::Lsb {
            bytes = bytes.map(u8::reverse_bits);
        }
        let word = u128::from_be_bytes(bytes) << (bit % 8) >> 64;
        (word >> (64 - k * width)) as u64
    }

    /// The bytes that hold `positions`, borrowed where they already form a [`Tile`] and otherwise
    /// copied to `scratch`. This is the only place where kernels meet the bit order or the end of
    /// the input.
    #[inline(always)]
    pub fn tile<'s>(&self, positions: Range<u64>, scratch: &'s mut Vec<u8>) -> Tile<'s>
    where
        'a: 's,
    {
        let bit = |position| (self.offset + position) * self.width() as u64;
        let start = (bit(positions.start) / 8) as usize;
        let end = bit(positions.end).div_ceil(8) as usize;
        let first_bit = (bit(positions.start) % 8) as usize;
        if let (BitOrder::Msb, Some(bytes)) =
            (self.bit_order, self.bytes.get(start..end + Tile::PADDING))
        {
            return Tile { bytes, first_bit };
        }
        scratch.clear();
        scratch.extend_from_slice(&self.bytes[start..end]);
        if self.bit_order == BitOrder::Lsb {
            for byte in scratch.iter_mut() {
                *byte = byte.reverse_bits();
            }
        }
        scratch.resize(end - start + Tile::PADDING, 0);
        Tile { bytes: scratch, first_bit }
    }
}
