//! Binary items of one size: one symbol a byte, the data of an `.npy` file, and slices in memory.

use lagscan_kernels::Level;

use super::coder::{Coder, Meaning, leading_bytes};
use super::letters::histogram;
use super::tokens::Spellings;
use crate::error::Fault;
use crate::parser::{Chunk, Numbering, Parser, Totals};
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::value::{Value, Vocabulary, utf8};
use crate::{Error, Format, Result};

/// What an item holds.
#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Unsigned,
    Signed,
    Float,
    /// UTF-8, padded with zeros.
    ByteString,
    /// UTF-32, padded with zeros.
    String,
}

mod sealed {
    pub trait Sealed: bytemuck::NoUninit {
        const KIND: super::ItemKind;
    }
}

/// A type whose slices [`Sample::from_values`](crate::Sample::from_values) reads: `bool`, the
/// integers up to 64 bits, and the floats.
pub trait Element: sealed::Sealed {}

macro_rules! elements {
    ($kind:ident: $($type:ty),*) => {$(
        impl Element for $type {}
        impl sealed::Sealed for $type {
            const KIND: ItemKind = ItemKind::$kind;
        }
    )*};
}
elements!(Unsigned: bool, u8, u16, u32, u64, usize);
elements!(Signed: i8, i16, i32, i64, isize);
elements!(Float: f32, f64);

/// The type of an array's items.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub kind: ItemKind,
    pub bytes: usize,
    pub big_endian: bool,
}

impl Item {
    /// The bits of an item of up to 8 bytes.
    #[inline]
    fn bits(self, item: &[u8]) -> u64 {
        let shift = |bits, &byte| bits << 8 | u64::from(byte);
        match item.try_into() {
            _ if self.big_endian => item.iter().fold(0, shift),
            Ok(word) => u64::from_le_bytes(word),
            Err(_) => item.iter().rfold(0, shift),
        }
    }

    fn signed(self, item: &[u8]) -> i64 {
        let spare = 64 - 8 * self.bytes;
        (self.bits(item) << spare) as i64 >> spare
    }

    /// The item as a number, unless it is a string. An `f32` becomes the number that it prints as,
    /// so that 0.1 is not above a break at 0.1.
    #[inline]
    fn number(self, item: &[u8]) -> Option<f64> {
        Some(match (self.kind, self.bytes) {
            (ItemKind::Unsigned, _) => self.bits(item) as f64,
            (ItemKind::Signed, _) => self.signed(item) as f64,
            (ItemKind::Float, 8) => f64::from_bits(self.bits(item)),
            (ItemKind::Float, _) => {
                f32::from_bits(self.bits(item) as u32).to_string().parse().ok()?
            }
            (ItemKind::ByteString | ItemKind::String, _) => return None,
        })
    }

    /// The item as a table would spell it.
    fn token(self, item: &[u8]) -> std::result::Result<String, String> {
        let character = |unit| char::from_u32(self.bits(unit) as u32);
        let text = match self.kind {
            ItemKind::Unsigned => self.bits(item).to_string(),
            ItemKind::Signed => self.signed(item).to_string(),
            ItemKind::Float => {
                self.number(item).filter(|x| !x.is_nan()).map_or(String::new(), |x| x.to_string())
            }
            ItemKind::ByteString => utf8(item)?.to_owned(),
            ItemKind::String => item
                .chunks(4)
                .map(character)
                .collect::<Option<_>>()
                .ok_or("a string is not Unicode; save the array again")?,
        };
        Ok(text.trim_end_matches('\0').to_owned())
    }
}

const BYTE: Item = Item { kind: ItemKind::Unsigned, bytes: 1, big_endian: false };

/// The parser of one symbol a byte.
pub(super) fn of_bytes(reading: &Reading) -> Box<dyn Parser> {
    let guessed = reading.options.format == Format::Auto;
    Box::new(Array { guessed, ..Array::new(BYTE, None, reading) })
}

/// The parser of the bytes of `values`.
pub(crate) fn of_values<T: Element>(
    values: &[T],
    row_length: Option<usize>,
    reading: &Reading,
) -> Result<Array> {
    if let Some(length) = row_length.filter(|&length| !values.len().is_multiple_of(length)) {
        return Err(Error::content(format!(
            "{} values do not fill rows of {length}",
            values.len()
        )));
    }
    let item =
        Item { kind: T::KIND, bytes: size_of::<T>(), big_endian: cfg!(target_endian = "big") };
    Ok(Array::new(item, row_length.map(|length| length as u64), reading))
}

pub(crate) struct Array {
    /// The number of items that a header has promised.
    pub(super) expected: Option<u128>,
    item: Item,
    /// The items of a record, unless all are one.
    row_length: Option<u64>,
    vocabulary: Vocabulary,
    binned: bool,
    /// Whether the format was guessed from samples in which every byte was below 16.
    guessed: bool,
    limit: usize,
    level: Level,
}

impl Array {
    pub(super) fn new(item: Item, row_length: Option<u64>, reading: &Reading) -> Self {
        Self {
            expected: None,
            item,
            // A single column is one record.
            row_length: row_length.filter(|&length| length > 1),
            vocabulary: Vocabulary::new(reading.options, true),
            binned: reading.options.classes().is_some(),
            guessed: false,
            limit: reading.options.limit.map_or(usize::MAX, |limit| limit as usize),
            level: reading.level,
        }
    }

    /// Refuses a number of bytes that is not the promised one.
    pub(super) fn check_size(&self, bytes: u64) -> Result<()> {
        let found = u128::from(bytes / self.item.bytes as u64);
        match self.expected {
            Some(expected) if found < expected => Err(Error::content(format!(
                "the array is truncated after {found} of its {expected} values; save it again"
            ))),
            Some(expected) if found > expected => Err(Error::content(format!(
                "more data follows the array's {expected} values; save one array to a file"
            ))),
            _ => Ok(()),
        }
    }

    fn symbol(&self, item: &[u8]) -> std::result::Result<Option<Value>, String> {
        let symbol = self.vocabulary.symbol(&self.item.token(item)?)?;
        if self.guessed && item[0] >= 16 && symbol.is_some() && !self.vocabulary.is_custom() {
            return Err(format!(
                "a byte of {} follows bytes that were all below 16, so the format is unclear; give `format=bits` or `format=bytes`",
                item[0]
            ));
        }
        Ok(symbol)
    }

    /// Codes integers below 256, given their low bytes.
    fn parse_small(&self, low: &[u8], piece: &mut Piece) -> std::result::Result<(), Fault> {
        let mut coder = Coder::new(self.level, |byte| {
            let item = u64::from(byte).to_le_bytes();
            Ok(self.symbol(&item[..self.item.bytes])?.map_or(Meaning::Missing, Meaning::Symbol))
        });
        let scaled = |fault: Fault| Fault { offset: fault.offset * self.item.bytes, ..fault };
        coder.run(low, 0, piece).map(drop).map_err(scaled)
    }

    fn parse_items(&self, bytes: &[u8], piece: &mut Piece) -> std::result::Result<(), Fault> {
        let size = self.item.bytes;
        if !self.binned && size == 1 {
            return self.parse_small(bytes, piece);
        }
        if !self.binned
            && matches!(self.item.kind, ItemKind::Signed | ItemKind::Unsigned)
            && !self.item.big_endian
            && let Some(low) = leading_bytes(self.level, bytes, &[0; 7][..size - 1])
        {
            return self.parse_small(&low, piece);
        }
        let mut spellings = Spellings::default();
        for (index, item) in bytes.chunks_exact(size).enumerate() {
            let pushed = if self.binned {
                let number = match self.item.number(item) {
                    Some(number) => Ok(self.vocabulary.unless_missing(number)),
                    None => self.item.token(item).and_then(|token| self.vocabulary.number(&token)),
                };
                number.map(|number| piece.push_number(number))
            } else {
                spellings.push(item, piece, || self.symbol(item))
            };
            pushed.map_err(Fault::at(index * size))?;
        }
        Ok(())
    }
}

impl Parser for Array {
    fn cut(&self, ahead: &[u8]) -> usize {
        ahead.len() - ahead.len() % self.item.bytes
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        let outcome = self.parse_items(chunk.bytes, piece);
        if let Some(length) = self.row_length {
            let first = length - chunk.offset / self.item.bytes as u64 % length;
            piece.record_ends.extend((first..=piece.len as u64).step_by(length as usize));
        }
        outcome
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(self.item.bytes)
    }

    /// Once every byte has occurred, each is its own code whatever follows.
    fn packed_alphabet(&self, data: &[u8]) -> Option<usize> {
        let is_plain = !(self.binned || self.guessed || self.vocabulary.is_custom())
            && (self.item.kind, self.item.bytes) == (ItemKind::Unsigned, 1)
            && self.row_length.is_none_or(|length| length == data.len() as u64);
        let head = &data[..data.len().min(self.limit).min(1 << 16)];
        (is_plain && !histogram(head).contains(&0)).then_some(256)
    }

    fn finish(&self, totals: Totals, _: &Reading) -> Result<()> {
        totals.bytes.map_or(Ok(()), |bytes| self.check_size(bytes))
    }
}
