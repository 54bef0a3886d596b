//! The binary types of numbers, and ranges of an integer's bits.

use std::fmt;
use std::str::FromStr;

/// What a word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    Unsigned,
    Signed,
    Float,
    /// UTF-8, padded with zeros.
    ByteString,
    /// UTF-32, padded with zeros.
    String,
}

/// The type of a binary number: `u8`, `i16`, ..., `f64`, with `be` appended for big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Word {
    pub(crate) kind: WordKind,
    pub(crate) bytes: usize,
    pub(crate) big_endian: bool,
}

mod sealed {
    pub trait Sealed: bytemuck::NoUninit {
        const KIND: super::WordKind;
    }
}

/// A type whose slices [`Sample::from_values`](crate::Sample::from_values) reads: `bool`, the
/// integers up to 64 bits, and the floats.
pub trait Element: sealed::Sealed {}

macro_rules! elements {
    ($kind:ident: $($type:ty),*) => {$(
        impl Element for $type {}
        impl sealed::Sealed for $type {
            const KIND: WordKind = WordKind::$kind;
        }
    )*};
}
elements!(Unsigned: bool, u8, u16, u32, u64, usize);
elements!(Signed: i8, i16, i32, i64, isize);
elements!(Float: f32, f64);

impl Word {
    pub(crate) const BYTE: Self = Self::unsigned_big_endian(1);

    /// The type of `T` on this machine.
    pub const fn of<T: Element>() -> Self {
        Self { kind: T::KIND, bytes: size_of::<T>(), big_endian: cfg!(target_endian = "big") }
    }

    pub(crate) const fn unsigned_big_endian(bytes: usize) -> Self {
        Self { kind: WordKind::Unsigned, bytes, big_endian: bytes > 1 }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.kind, WordKind::Signed | WordKind::Unsigned)
    }

    /// The bits of a word of up to 8 bytes.
    #[inline]
    pub(crate) fn bits(self, word: &[u8]) -> u64 {
        let shift = |bits, &byte| bits << 8 | u64::from(byte);
        match word.try_into() {
            _ if self.big_endian => word.iter().fold(0, shift),
            Ok(word) => u64::from_le_bytes(word),
            Err(_) => word.iter().rfold(0, shift),
        }
    }

    pub(crate) fn signed(self, word: &[u8]) -> i64 {
        let spare = 64 - 8 * self.bytes;
        (self.bits(word) << spare) as i64 >> spare
    }

    /// The item of `list` that an integer is the index of.
    pub(crate) fn index<'a, T>(self, word: &[u8], list: &'a [T]) -> Option<&'a T> {
        list.get(if self.kind == WordKind::Signed {
            self.signed(word) as usize
        } else {
            self.bits(word) as usize
        })
    }

    /// The word as a number, unless it is a string. An `f32` becomes the number that it prints as,
    /// so that 0.1 is not above a break at 0.1.
    #[inline]
    pub(crate) fn number(self, word: &[u8]) -> Option<f64> {
        Some(match (self.kind, self.bytes) {
            (WordKind::Unsigned, _) => self.bits(word) as f64,
            (WordKind::Signed, _) => self.signed(word) as f64,
            (WordKind::Float, 8) => f64::from_bits(self.bits(word)),
            (WordKind::Float, _) => {
                let single = f32::from_bits(self.bits(word) as u32);
                fast_float2::parse(zmij::Buffer::new().format(single)).ok()?
            }
            (WordKind::ByteString | WordKind::String, _) => return None,
        })
    }

    /// The word as a table would spell it.
    pub(crate) fn token(self, word: &[u8]) -> Result<String, String> {
        let character = |unit| char::from_u32(self.bits(unit) as u32);
        let text = match self.kind {
            WordKind::Unsigned => Some(self.bits(word).to_string()),
            WordKind::Signed => Some(self.signed(word).to_string()),
            WordKind::Float => {
                self.number(word).map(|x| if x.is_nan() { String::new() } else { x.to_string() })
            }
            WordKind::ByteString => String::from_utf8(word.to_vec()).ok(),
            WordKind::String => word.chunks(4).map(character).collect(),
        };
        let mut text = text.ok_or("a string is neither UTF-8 nor Unicode; save the array again")?;
        text.truncate(text.trim_end_matches('\0').len());
        Ok(text)
    }
}

impl FromStr for Word {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let number = name.strip_suffix("be").or(name.strip_suffix("le")).unwrap_or(name);
        let (kind, bytes) = match number.split_at_checked(1).map(|(kind, bits)| (kind, bits.parse::<usize>())) {
            Some(("u", Ok(bits @ (8 | 16 | 24 | 32 | 64)))) => (WordKind::Unsigned, bits / 8),
            Some(("i", Ok(bits @ (8 | 16 | 24 | 32 | 64)))) => (WordKind::Signed, bits / 8),
            Some(("f", Ok(bits @ (32 | 64)))) => (WordKind::Float, bits / 8),
            _ => return Err("a word is u8, i8, u16, i16, u24, i24, u32, i32, u64, i64, f32 or f64, with be appended for big-endian".into()),
        };
        Ok(Self { kind, bytes, big_endian: bytes > 1 && name.ends_with("be") })
    }
}

impl TryFrom<String> for Word {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            WordKind::Signed => 'i',
            WordKind::Float => 'f',
            _ => 'u',
        };
        write!(f, "{kind}{}{}", 8 * self.bytes, if self.big_endian { "be" } else { "" })
    }
}

/// One to eight neighbouring bits of an integer: `0-3` are the lowest four, and `7` is one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct BitRange {
    pub(crate) low: u32,
    pub(crate) high: u32,
}

impl BitRange {
    /// As many low bits as the range has.
    pub(crate) fn mask(self) -> u8 {
        u8::MAX >> (7 - (self.high - self.low))
    }

    /// These bits of `integer`, in two's complement.
    pub(crate) fn pick(self, integer: i128) -> u8 {
        (integer >> self.low) as u8 & self.mask()
    }
}

impl FromStr for BitRange {
    type Err = String;

    fn from_str(range: &str) -> Result<Self, String> {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let ends = first.parse::<u32>().ok().zip(last.parse().ok());
        ends.map(|(first, last)| Self { low: first.min(last), high: first.max(last) })
            .filter(|bits| bits.high < 64 && bits.high - bits.low < 8)
            .ok_or_else(|| {
                "give at most 8 bits from 0 to 63, such as 0-3 for the lowest four".into()
            })
    }
}

impl TryFrom<String> for BitRange {
    type Error = String;

    fn try_from(range: String) -> Result<Self, String> {
        range.parse()
    }
}

impl fmt::Display for BitRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.low == self.high {
            self.low.fmt(f)
        } else {
            write!(f, "{}-{}", self.low, self.high)
        }
    }
}
