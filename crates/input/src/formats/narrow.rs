//! Narrows binary words to a byte each, in loops that the compiler turns into vectors. The coder
//! then makes symbols of those bytes.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};

use super::coder::leading_bytes;
use crate::word::{BitRange, Word, WordKind};

/// What [`small_integers`] gives for a missing value: -128, which is outside their range.
pub(super) const MISSING: u8 = 0x80;

/// Adding this to a small whole `f64` leaves the number in the lowest bits, in two's complement.
const LOW_BITS_F64: f64 = (3_u64 << 51) as f64;
const LOW_BITS_F32: f32 = (3 << 22) as f32;

/// The byte that `narrow` gives for each word of `N` bytes, if it accepts them all.
#[inline(always)]
fn each<const N: usize>(bytes: &[u8], narrow: impl Fn([u8; N]) -> (u8, bool)) -> Option<Vec<u8>> {
    let words = bytes.as_chunks::<N>().0;
    let (mut keys, mut all) = (vec![0; words.len()], true);
    for (&word, key) in words.iter().zip(&mut keys) {
        let accepted;
        (*key, accepted) = narrow(word);
        all &= accepted;
    }
    all.then_some(keys)
}

fn little_endian(level: Level, bytes: &[u8], word: Word) -> Cow<'_, [u8]> {
    #[inline(always)]
    fn swap<const N: usize>(bytes: &mut [u8], swapped: impl Fn([u8; N]) -> [u8; N]) {
        bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|word| *word = swapped(*word));
    }
    if !word.big_endian {
        return bytes.into();
    }
    let mut bytes = bytes.to_vec();
    dispatch!(level, _ => match word.bytes {
        2 => swap(&mut bytes, |word| u16::from_be_bytes(word).to_le_bytes()),
        4 => swap(&mut bytes, |word| u32::from_be_bytes(word).to_le_bytes()),
        8 => swap(&mut bytes, |word| u64::from_be_bytes(word).to_le_bytes()),
        size => bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse),
    });
    bytes.into()
}

/// The low byte of each integer, if all are 0 to 255.
pub(super) fn low_bytes(level: Level, bytes: &[u8], word: Word) -> Option<Vec<u8>> {
    leading_bytes(level, &little_endian(level, bytes, word), &[0; 7][..word.bytes - 1])
}

/// These `bits` of each integer.
pub(super) fn picked_bits(
    level: Level,
    bytes: &[u8],
    word: Word,
    bits: BitRange,
) -> Option<Vec<u8>> {
    let (bytes, low, mask) = (&*little_endian(level, bytes, word), bits.low, bits.mask());
    dispatch!(level, _ => match word.bytes {
        1 => each(bytes, |[byte]| (byte >> low & mask, true)),
        2 => each(bytes, |word| ((u16::from_le_bytes(word) >> low) as u8 & mask, true)),
        3 => each(bytes, |[a, b, c]| ((u32::from_le_bytes([a, b, c, 0]) >> low) as u8 & mask, true)),
        4 => each(bytes, |word| ((u32::from_le_bytes(word) >> low) as u8 & mask, true)),
        8 => each(bytes, |word| ((u64::from_le_bytes(word) >> low) as u8 & mask, true)),
        _ => None,
    })
}

/// Each number as an `i8`, if all are whole and -127 to 127. NaN becomes [`MISSING`], and so does a
/// number that is not 0 in `mask`.
pub(super) fn small_integers(
    level: Level,
    bytes: &[u8],
    word: Word,
    mask: &[u8],
) -> Option<Vec<u8>> {
    let bytes = &*little_endian(level, bytes, word);
    macro_rules! integers {
        ($type:ty, $least:expr) => {
            each(bytes, |word| {
                let integer = <$type>::from_le_bytes(word);
                (integer as u8, ($least..=127).contains(&integer))
            })
        };
    }
    macro_rules! floats {
        ($type:ty, $low_bits:expr) => {
            each(bytes, |word| {
                let number = <$type>::from_le_bytes(word);
                let shifted = number + $low_bits;
                let is_small = (shifted - $low_bits == number) & (number.abs() <= 127.0);
                (
                    if number.is_nan() { MISSING } else { shifted.to_bits() as u8 },
                    is_small | number.is_nan(),
                )
            })
        };
    }
    dispatch!(level, _ => {
        let mut keys = match (word.kind, word.bytes) {
            (WordKind::Unsigned, 1) => integers!(u8, 0),
            (WordKind::Unsigned, 2) => integers!(u16, 0),
            (WordKind::Unsigned, 4) => integers!(u32, 0),
            (WordKind::Unsigned, 8) => integers!(u64, 0),
            (WordKind::Signed, 1) => integers!(i8, -127),
            (WordKind::Signed, 2) => integers!(i16, -127),
            (WordKind::Signed, 4) => integers!(i32, -127),
            (WordKind::Signed, 8) => integers!(i64, -127),
            (WordKind::Float, 4) => floats!(f32, LOW_BITS_F32),
            (WordKind::Float, 8) => floats!(f64, LOW_BITS_F64),
            _ => None,
        }?;
        for (key, &masked) in keys.iter_mut().zip(mask) {
            *key = if masked == 0 { *key } else { MISSING };
        }
        Some(keys)
    })
}

/// The least and the greatest number.
pub(super) fn extremes(level: Level, bytes: &[u8], word: Word) -> Option<[f64; 2]> {
    const LANES: usize = 32;
    let (bytes, own) = (&*little_endian(level, bytes, word), Word { big_endian: false, ..word });
    macro_rules! extremes {
        ($type:ty) => {{
            let (mut least, mut most) = ([<$type>::MAX; LANES], [<$type>::MIN; LANES]);
            for words in bytes.as_chunks().0.chunks(LANES) {
                for ((&word, least), most) in words.iter().zip(&mut least).zip(&mut most) {
                    let number = <$type>::from_le_bytes(word);
                    *least = if number < *least { number } else { *least };
                    *most = if number > *most { number } else { *most };
                }
            }
            let (least, most) =
                (least.into_iter().reduce(<$type>::min)?, most.into_iter().reduce(<$type>::max)?);
            Some([own.number(&least.to_le_bytes())?, own.number(&most.to_le_bytes())?])
        }};
    }
    dispatch!(level, _ => match (word.kind, word.bytes) {
        (WordKind::Unsigned, 1) => extremes!(u8),
        (WordKind::Unsigned, 2) => extremes!(u16),
        (WordKind::Unsigned, 4) => extremes!(u32),
        (WordKind::Signed, 1) => extremes!(i8),
        (WordKind::Signed, 2) => extremes!(i16),
        (WordKind::Signed, 4) => extremes!(i32),
        (WordKind::Float, 4) => extremes!(f32),
        (WordKind::Float, 8) => extremes!(f64),
        _ => None,
    })
}

/// Writes how many of `breaks` each number lies above, unless they are many or a number is NaN.
pub(super) fn classes(
    level: Level,
    bytes: &[u8],
    word: Word,
    breaks: &[f64],
    out: &mut [u8],
) -> Option<()> {
    const FEW_BREAKS: usize = 32;
    let bytes = &*little_endian(level, bytes, word);
    macro_rules! count {
        ($type:ty, $number:expr, $end:expr) => {{
            let numbers =
                bytes.as_chunks().0.iter().map(|&word| $number(<$type>::from_le_bytes(word)));
            out.fill(0);
            for end in breaks.iter().copied().map($end) {
                out.iter_mut()
                    .zip(numbers.clone())
                    .for_each(|(class, number)| *class += u8::from(number > end));
            }
            numbers
                .fold(true, |all, number| all & number.partial_cmp(&number).is_some())
                .then_some(())
        }};
    }
    let whole = |end: f64| end.floor() as i32;
    // The largest `f32` that does not print as more than `end`.
    let single = |end: f64| {
        let is_above = Word::of::<f32>().number(&(end as f32).to_ne_bytes()) > Some(end);
        if is_above { (end as f32).next_down() } else { end as f32 }
    };
    dispatch!(level, _ => match (word.kind, word.bytes) {
        _ if breaks.len() > FEW_BREAKS => None,
        (WordKind::Unsigned, 1) => count!(u8, i32::from, whole),
        (WordKind::Unsigned, 2) => count!(u16, i32::from, whole),
        (WordKind::Unsigned, 4) => count!(u32, f64::from, f64::from),
        (WordKind::Signed, 1) => count!(i8, i32::from, whole),
        (WordKind::Signed, 2) => count!(i16, i32::from, whole),
        (WordKind::Signed, 4) => count!(i32, f64::from, f64::from),
        (WordKind::Float, 4) => count!(f32, f32::from, single),
        (WordKind::Float, 8) => count!(f64, f64::from, f64::from),
        _ => None,
    })
}
