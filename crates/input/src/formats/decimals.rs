//! Reads a column of plain numbers, one on each line.
//!
//! Most are short, as `1012.345` is. One vector comparison finds its point, and a few
//! multiplications make the integer 1012345 of its digits. That and 10^3 are exact as `f64`s, so
//! their quotient is rounded once, as a general parser's result is.

use fearless_simd::{Level, dispatch, prelude::*, u8x32, u8x64};

/// The most digits of a short number.
const DIGITS: usize = 16;
/// The largest integer below which an `f64` holds them all.
const EXACT: i64 = 1 << 53;

const POWERS: [i64; DIGITS + 1] = {
    let (mut powers, mut at) = ([1; DIGITS + 1], 1);
    while at <= DIGITS {
        (powers[at], at) = (10 * powers[at - 1], at + 1);
    }
    powers
};

/// Adds the number on each line of `text` to `numbers`, unless a line has anything else.
pub(super) fn parse_lines(level: Level, text: &[u8], numbers: &mut Vec<f64>) -> Option<()> {
    dispatch!(level, simd => {
        // The ends are found ahead, so that no line waits for the one before it.
        let mut start = 0;
        for (block, offset) in text.chunks_exact(64).zip((0..).step_by(64)) {
            let mut ends = u8x64::from_slice(simd, block).simd_eq(b'\n').to_bitmask();
            while ends != 0 {
                let end = offset + ends.trailing_zeros() as usize;
                numbers.push(match short(simd, &text[start..], end - start) {
                    Some(number) => number,
                    None => any(&text[start..end])?,
                });
                (start, ends) = (end + 1, ends & (ends - 1));
            }
        }
        for line in text[start..].split_inclusive(|&byte| byte == b'\n') {
            numbers.push(any(line)?);
        }
        Some(())
    })
}

/// The number on `line`.
#[inline(never)]
fn any(line: &[u8]) -> Option<f64> {
    let (number, len) = fast_float2::parse_partial::<f64, _>(line).ok()?;
    let is_all = matches!(line[len..], [] | [b'\r' | b'\n'] | [b'\r', b'\n']);
    (is_all && !number.is_nan()).then_some(number + 0.0)
}

/// The same for the line of `len` bytes that starts `text`, if it is a few digits, perhaps with a
/// point.
#[inline(always)]
fn short<S: Simd>(simd: S, text: &[u8], len: usize) -> Option<f64> {
    let line: &[u8; 40] = text.first_chunk()?;
    let others = (u8x32::from_slice(simd, &line[..32]) - b'0').simd_gt(9).to_bitmask() as u32;
    let whole = others.trailing_zeros() as usize;
    let (decimals, end) = match line[whole] {
        b'.' => {
            let end = (others & others.wrapping_sub(1)).trailing_zeros() as usize;
            (end.wrapping_sub(whole + 1), end)
        }
        _ => (0, whole),
    };
    let is_all = end == len || end + 1 == len && line[end] == b'\r';
    if !is_all || !(1..=DIGITS).contains(&whole) || decimals > DIGITS - whole {
        return None;
    }
    let all = integer(line, whole) * POWERS[decimals] + integer(&line[whole + 1..], decimals);
    (all <= EXACT).then(|| all as f64 / POWERS[decimals] as f64)
}

/// The value of the first `len` digits of `text`, which has at least 16 bytes.
#[inline(always)]
fn integer(text: &[u8], len: usize) -> i64 {
    // Neighbouring digits are joined in pairs, then in fours, and then all eight.
    let eight = |at: usize, len: usize| {
        let word = u64::from_le_bytes(std::array::from_fn(|byte| text[at..at + 8][byte]));
        let digits = word.unbounded_shl(64 - 8 * len as u32) & 0x0f0f_0f0f_0f0f_0f0f;
        let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
    };
    match len {
        0..=8 => eight(0, len),
        _ => eight(0, len - 8) * POWERS[8] + eight(len - 8, 8),
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn numbers_of_every_length_are_those_of_the_standard_parser() {
        let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut digits = |len| String::from_iter((0..len).map(|_| rng.random_range('0'..='9')));
        let mut lines = Vec::new();
        for (whole, decimals) in (1..34).flat_map(|whole| (0..34).map(move |n| (whole, n))) {
            let number = format!("{}.{}", digits(whole), digits(decimals));
            lines.extend([digits(whole), format!("-{number}"), format!("{number}e-3"), number]);
        }
        let expected = Vec::from_iter(lines.iter().map(|line| line.parse::<f64>().unwrap()));
        for (level, end) in [(Level::new(), "\n"), (Level::baseline(), "\r\n")] {
            let (text, mut numbers) = (lines.join(end), Vec::new());
            assert!(parse_lines(level, text.as_bytes(), &mut numbers).is_some());
            assert_eq!(numbers, expected);
            for other in ["1.2.3\n", "1\t2\n", "\n", ".\n", "nan\n"] {
                assert!(
                    parse_lines(level, (other.to_owned() + &text).as_bytes(), &mut numbers)
                        .is_none()
                );
            }
        }
    }
}
