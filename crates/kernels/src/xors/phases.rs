//! Counts the ones of a xor at each phase of a cycle: a positional popcount.
//!
//! The cycle is three words long, so every third vector has the same phases in the same bits. Such
//! vectors are added as columns, sixteen at a time, and only what carries out of four binary digits
//! has to be spread over counters:
//!
//! ```text
//! vector 0    1 0 1 1 ...
//! vector 3    1 1 0 1 ...      ones    1 1 1 0
//! vector 6    1 0 0 0 ...      twos    1 0 0 1      so phases 0 to 3 count 3, 1, 1 and 2
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::past::{Lines, Past, clear, extent, read};
use crate::cpu::{add_sixteen, load_bytes};
use crate::workers::share;
use crate::{Engine, Result, Sequence};

/// The cycle whose phases are counted: words of 8, 16, 24, 32 and 64 bits all divide it.
pub const LONGEST_CYCLE: usize = 192;

/// Three times sixteen vectors of the widest kind.
const GROUP_BYTES: usize = 3 * 16 * 64;
/// A tile stays in the second cache, and overflows no counter of a byte even with narrow vectors.
pub(crate) const TILE_BYTES: usize = 32 * GROUP_BYTES;

type ByPhase = [u64; LONGEST_CYCLE];

impl Engine {
    /// For each set of lags and each `position % LONGEST_CYCLE`, how often the xor of a bit and those
    /// at the lags is 1. The positions must start at the largest lag or later.
    pub fn xors_by_phase(
        &self,
        bits: Sequence,
        sets: &[&[u64]],
        positions: Range<u64>,
    ) -> Result<Vec<ByPhase>> {
        let (tile_len, level) = (8 * TILE_BYTES as u64, self.level());
        let lags = extent(sets.iter().flat_map(|set| set.iter().copied()));
        // The lags of one shift read the same bytes, which stay in the cache.
        let mut by_shift = Vec::from_iter(0..sets.len());
        by_shift.sort_by_key(|&index| sets[index].first().map(|lag| lag % 8));
        let count_tile = |counts: &mut Vec<ByPhase>, tile: usize| {
            let start = positions.start + tile as u64 * tile_len;
            let own = start..positions.end.min(start + tile_len);
            let (len, past) = (own.end - own.start, Past::new(level, bits, &own, lags.clone()));
            let present = read(bits, own, 0);
            let mut sum = Lines::zeros(present.len().next_multiple_of(GROUP_BYTES));
            for &index in &by_shift {
                let (set, counts) = (sets[index], &mut counts[index]);
                match set {
                    [lag] if len == tile_len => {
                        dispatch!(level, simd => add_by_phase(simd, [&present, past.at(*lag)], counts));
                    }
                    _ => {
                        let own = &mut sum[..present.len()];
                        own.copy_from_slice(&present);
                        past.add_to(own, set);
                        clear(own, len..8 * present.len() as u64);
                        dispatch!(level, simd => add_by_phase(simd, [&sum], counts));
                    }
                }
            }
            self.advance(len)
        };
        let tiles = (positions.end - positions.start).div_ceil(tile_len) as usize;
        let start = || Ok(vec![[0; LONGEST_CYCLE]; sets.len()]);
        let mut parts = self.install(|| share(tiles, usize::MAX, start, count_tile))?;
        let mut counts = parts.pop().expect("there is a thread");
        for part in parts {
            counts
                .as_flattened_mut()
                .iter_mut()
                .zip(part.as_flattened())
                .for_each(|(a, b)| *a += b);
        }
        let first_phase = (positions.start % LONGEST_CYCLE as u64) as usize;
        counts.iter_mut().for_each(|counts| counts.rotate_right(first_phase));
        Ok(counts)
    }
}

/// Adds the ones at each phase of `bits`, which are at most a tile, and start at phase 0.
pub(crate) fn add_ones(level: Level, bits: Sequence, counts: &mut ByPhase) {
    let (mut scratch, copy) = (Vec::new(), &mut None);
    let (tile, len) = (bits.tile(0..bits.len(), &mut scratch), bits.len().div_ceil(8) as usize);
    let bytes = match (tile.first_bit, bits.len() as usize % (8 * GROUP_BYTES)) {
        (0, 0) => tile.bytes,
        _ => copy.insert(read(bits, 0..bits.len(), GROUP_BYTES)),
    };
    dispatch!(level, simd => add_by_phase(simd, [&bytes[..len.next_multiple_of(GROUP_BYTES)]], counts));
}

/// Counts the ones of the xor of one or two `terms`, which are whole groups and at most a tile.
#[inline(always)]
fn add_by_phase<S: Simd, const N: usize>(simd: S, terms: [&[u8]; N], counts: &mut ByPhase) {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    const EVEN_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    let (bytes, zero) = (S::u8s::LEN, S::u64s::splat(simd, 0));
    let mut thirds = [([zero; 4], [zero; 8]); 3];
    for (a, b) in terms[0].chunks_exact(48 * bytes).zip(terms[N - 1].chunks_exact(48 * bytes)) {
        for (third, (digits, sixteens)) in thirds.iter_mut().enumerate() {
            let carry = add_sixteen::<S>(
                digits,
                #[inline(always)]
                |i| {
                    let at = (3 * i + third) * bytes;
                    load_bytes(simd, &a[at..])
                        ^ if N > 1 { load_bytes(simd, &b[at..]) } else { zero }
                },
            );
            for (bit, sixteens) in (0..).zip(sixteens) {
                *sixteens += carry >> bit & LOW_BITS;
            }
        }
    }
    // For each word of the cycle and each bit of a byte: its even bytes and its odd ones, as four
    // counters of 16 bits.
    let mut sums = [[[0_u64; 2]; 8]; 3];
    for (third, (digits, sixteens)) in thirds.into_iter().enumerate() {
        for (bit, sixteens) in (0..).zip(sixteens) {
            let rest = digits.iter().rev().fold(zero, |sum, &d| sum + sum + (d >> bit & LOW_BITS));
            for (odd, shift) in [0, 8].into_iter().enumerate() {
                let wide = ((sixteens >> shift & EVEN_BYTES) << 4) + (rest >> shift & EVEN_BYTES);
                for (lane, counters) in wide.as_slice().iter().enumerate() {
                    sums[(third * S::u64s::LEN + lane) % 3][bit as usize][odd] += counters;
                }
            }
        }
    }
    for (phase, count) in counts.iter_mut().enumerate() {
        let (word, byte, bit) = (phase / 64, phase / 8 % 8, 7 - phase % 8);
        *count += sums[word][bit][byte % 2] >> (byte / 2 * 16) & 0xffff;
    }
}
