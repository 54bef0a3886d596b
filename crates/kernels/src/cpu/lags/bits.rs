//! Bitwise circuits over vectors, in which every bit is a lane of its own.

use fearless_simd::prelude::*;

use super::plane::low_bits;

/// The vector at the start of `words`.
#[inline(always)]
pub(super) fn load_words<S: Simd>(simd: S, words: &[u64]) -> S::u64s {
    S::u64s::from_slice(simd, &words[..S::u64s::LEN])
}

/// Adds `a` to `sum` and returns the carry.
#[inline(always)]
pub(super) fn half_add<S: Simd>(sum: &mut S::u64s, a: S::u64s) -> S::u64s {
    let carry = *sum & a;
    *sum ^= a;
    carry
}

/// Adds `a` and `b` to `sum` and returns the carry.
#[inline(always)]
pub(super) fn full_add<S: Simd>(sum: &mut S::u64s, a: S::u64s, b: S::u64s) -> S::u64s {
    let odd = a ^ b;
    (a & b) | half_add::<S>(sum, odd)
}

/// Adds sixteen terms to the four-digit counters `digits` and returns the carry, by Harley and
/// Seal's tree of carry-save adders: five instructions a term, or two with ternary logic.
#[inline(always)]
pub(crate) fn add_sixteen<S: Simd>(
    digits: &mut [S::u64s; 4],
    term: impl Fn(usize) -> S::u64s,
) -> S::u64s {
    let [ones, twos, fours, eights] = digits;
    macro_rules! add_four {
        ($first:expr) => {{
            let a = full_add::<S>(ones, term($first), term($first + 1));
            let b = full_add::<S>(ones, term($first + 2), term($first + 3));
            full_add::<S>(twos, a, b)
        }};
    }
    let a = full_add::<S>(fours, add_four!(0), add_four!(4));
    let b = full_add::<S>(fours, add_four!(8), add_four!(12));
    full_add::<S>(eights, a, b)
}

/// A word with the low `bits` of every `period` set.
pub(super) const fn repeated(bits: usize, period: usize) -> u64 {
    u64::MAX / low_bits(period) * low_bits(bits)
}

/// Transposes each square of up to 32 rows by as many adjacent elements of `bits` bits.
#[inline(always)]
pub(super) fn transpose<S: Simd>(rows: &mut [S::u64s], bits: usize) {
    swap_corners::<S, 16>(rows, bits);
    swap_corners::<S, 8>(rows, bits);
    swap_corners::<S, 4>(rows, bits);
    swap_corners::<S, 2>(rows, bits);
    swap_corners::<S, 1>(rows, bits);
}

/// Swaps the two off-diagonal corners of each square whose side is `2 * HALF`.
#[inline(always)]
fn swap_corners<S: Simd, const HALF: usize>(rows: &mut [S::u64s], bits: usize) {
    let shift = HALF * bits;
    for square in rows.chunks_exact_mut(2 * HALF) {
        for row in 0..HALF {
            let differ =
                (square[row] >> shift as u32 ^ square[row + HALF]) & repeated(shift, 2 * shift);
            square[row] ^= differ << shift as u32;
            square[row + HALF] ^= differ;
        }
    }
}
