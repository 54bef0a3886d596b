//! The bits that lie a lag before a stretch of positions, as bytes that line up with the stretch.
//!
//! A lag of 8 or 16 is another byte offset, but a lag of 3 needs a shift. So the past is copied once
//! for each of the eight shifts that are used, and every lag is then a slice of one of the copies:
//!
//! ```text
//! bits      abcdefgh ijklmnop qrstuvwx     the stretch starts at q, and the largest lag is 16
//! copy 0    abcdefgh ijklmnop ...          lag 16 is its byte 0, and lag 8 its byte 1
//! copy 5    fghijklm nopqrstu ...          lag 11 is its byte 0, and lag 3 its byte 1
//! ```

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut, Range, RangeInclusive};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::cpu::CacheLine;
use crate::{Engine, Sequence};

/// Stretches are padded to whole vectors of the widest kind.
const VECTOR_BYTES: usize = size_of::<CacheLine>();
/// The bytes of a xor that are summed at a time, in the nearest cache.
const SUM_BYTES: usize = 1 << 13;
/// The bytes of a xor that a thread takes at a time.
const TASK_BYTES: usize = 1 << 17;

/// Bytes that fill whole cache lines.
#[derive(Clone)]
pub(super) struct Lines(Vec<CacheLine>);

impl Lines {
    /// At least `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self(bytemuck::zeroed_vec(len.div_ceil(VECTOR_BYTES)))
    }
}

impl Deref for Lines {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Lines {
    fn deref_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

pub(super) struct Past<'a> {
    level: Level,
    bits: Sequence<'a>,
    /// The positions that the lags reach.
    reach: Range<u64>,
    largest_lag: u64,
    /// The bytes of the stretch, padded.
    len: usize,
    copies: [OnceCell<Lines>; 8],
}

impl<'a> Past<'a> {
    /// The past at these `lags` of `positions`, which start at the largest lag or later.
    pub fn new(
        level: Level,
        bits: Sequence<'a>,
        positions: &Range<u64>,
        lags: RangeInclusive<u64>,
    ) -> Self {
        let reach = positions.start - lags.end()..positions.end - lags.start();
        let (largest_lag, len) = (*lags.end(), padded_len(positions));
        Self { level, bits, reach, largest_lag, len, copies: Default::default() }
    }

    /// The bits at `lag`. Those of the padding are arbitrary.
    pub fn at(&self, lag: u64) -> &[u8] {
        let offset = self.largest_lag - lag;
        let copy = self.copies[offset as usize % 8].get_or_init(|| {
            read(self.bits, self.reach.start + offset % 8..self.reach.end, VECTOR_BYTES + 1)
        });
        &copy[offset as usize / 8..][..self.len]
    }

    /// Xors the bits at each of `lags` into `sum`, which is no longer than the padded stretch.
    pub fn add_to(&self, sum: &mut [u8], lags: &[u64]) {
        let terms = Vec::from_iter(lags.iter().map(|&lag| self.at(lag)));
        let (fours, rest) = terms.as_chunks::<4>();
        dispatch!(self.level, _ => for (start, sum) in (0..).step_by(SUM_BYTES).zip(sum.chunks_mut(SUM_BYTES)) {
            for four in fours {
                let [a, b, c, d] = four.map(|term| &term[start..][..sum.len()]);
                for i in 0..sum.len() {
                    sum[i] ^= a[i] ^ b[i] ^ c[i] ^ d[i];
                }
            }
            for term in rest {
                sum.iter_mut().zip(&term[start..]).for_each(|(sum, byte)| *sum ^= byte);
            }
        });
    }
}

/// The least and the largest of `lags`.
pub(super) fn extent(lags: impl Iterator<Item = u64> + Clone) -> RangeInclusive<u64> {
    lags.clone().min().unwrap_or(0)..=lags.max().unwrap_or(0)
}

fn padded_len(positions: &Range<u64>) -> usize {
    (positions.end.saturating_sub(positions.start).div_ceil(8) as usize)
        .next_multiple_of(VECTOR_BYTES)
}

/// The bits at `positions`, the first the highest of its byte, padded to whole vectors and by so many
/// `more` bytes. Missing bits and the padding are 0.
pub(super) fn read(bits: Sequence, positions: Range<u64>, more: usize) -> Lines {
    let (mut bytes, bits) = (Lines::zeros(padded_len(&positions) + more), bits.slice(positions));
    let mut scratch = Vec::new();
    let tile = bits.tile(0..bits.len(), &mut scratch);
    let words = &mut bytes.as_chunks_mut().0[..bits.len().div_ceil(64) as usize];
    for (bytes, word) in words.iter_mut().zip(tile.words(0)) {
        *bytes = word.to_be_bytes();
    }
    let (mut gap_start, end) = (0, 8 * bytes.len() as u64);
    for run in bits.runs() {
        clear(&mut bytes, gap_start..run.start);
        gap_start = run.end;
    }
    clear(&mut bytes, gap_start..end);
    bytes
}

/// Sets these bits to 0.
pub(super) fn clear(bytes: &mut [u8], bits: Range<u64>) {
    if bits.is_empty() {
        return;
    }
    let bytes = &mut bytes[(bits.start / 8) as usize..bits.end.div_ceil(8) as usize];
    let before = bytes[0] & !(0xff >> (bits.start % 8));
    let after = bytes[bytes.len() - 1] & 0x7f >> ((bits.end - 1) % 8);
    bytes.fill(0);
    bytes[0] |= before;
    bytes[bytes.len() - 1] |= after;
}

impl Engine {
    /// For each of `positions`, the xor of the bits at `lags`, eight to a byte from the highest bit.
    /// Lag 0 is the bit itself, and a missing bit is 0. The positions must start at the largest lag
    /// or later.
    pub fn xor_bits(&self, bits: Sequence, lags: &[u64], positions: Range<u64>) -> Vec<u8> {
        let len = positions.end - positions.start;
        let mut bytes = vec![0; len.div_ceil(8) as usize];
        let fill = |(task, sum): (usize, &mut [u8])| {
            let start = positions.start + (8 * TASK_BYTES * task) as u64;
            let own = start..positions.end.min(start + 8 * sum.len() as u64);
            Past::new(self.level(), bits, &own, extent(lags.iter().copied())).add_to(sum, lags);
        };
        match bytes.len() {
            ..=TASK_BYTES => fill((0, &mut bytes)),
            _ => self.install(|| bytes.par_chunks_mut(TASK_BYTES).enumerate().for_each(fill)),
        }
        clear(&mut bytes, len..len.next_multiple_of(8));
        bytes
    }
}
