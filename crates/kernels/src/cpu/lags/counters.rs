//! Vertical counters: a vector holds one binary digit of the counts of hundreds of lags, and
//! carry-save adders take in a whole history with a few instructions.
//!
//! ```text
//! counts    2 1 3    plus the history 1 1 0 gives    3 2 3
//! twos      1 0 1                                    1 1 1    twos ^ (ones & history)
//! ones      0 1 1                                    1 0 1    ones ^ history
//! ```

use fearless_simd::prelude::*;

use super::bits::{add_sixteen, full_add, half_add, transpose};
use super::histories::Histories;
use crate::cpu::vector::load_bytes;
use crate::cpu::vector::prefetch_all;

/// The most histories that are added at a time, with the low digits in registers.
pub(super) const BATCH: usize = 128;
const DIGITS: usize = u16::BITS as usize;

type Digits<S> = [<S as Simd>::u64s; DIGITS];

/// A count for each plane and each bit of its history.
pub(super) struct VerticalCounters<S: Simd> {
    /// By symbol, empty until they are needed.
    planes: Vec<Vec<Digits<S>>>,
    histories: usize,
}

impl<S: Simd> Default for VerticalCounters<S> {
    fn default() -> Self {
        Self { planes: Vec::new(), histories: 0 }
    }
}

impl<S: Simd> VerticalCounters<S> {
    /// Whether another batch might overflow.
    pub fn is_full(&self) -> bool {
        self.histories + BATCH >= 1 << DIGITS
    }

    /// Adds `bits` of the histories of the first `count` of `positions`, and overwrites those.
    #[inline(never)]
    pub fn add(
        &mut self,
        simd: S,
        histories: &Histories,
        bits: usize,
        positions: &mut [u32],
        count: usize,
    ) {
        self.histories += count;
        if let Some(digits) = self.planes.iter().find_map(|plane| plane.first()) {
            prefetch_all(digits);
        }
        let offsets = &mut positions[..count.next_multiple_of(16)];
        offsets[count..].fill(0);
        simd.vectorize(
            #[inline(always)]
            || {
                let mut farthest = S::u32s::splat(simd, 0);
                for offsets in offsets.chunks_exact_mut(S::u32s::LEN) {
                    let vector = histories.offset(S::u32s::from_slice(simd, offsets));
                    vector.store_slice(offsets);
                    farthest = farthest.max(vector);
                }
                let farthest = farthest.reduce_max();
                for (symbol, bytes) in histories.planes() {
                    if self.planes.len() <= symbol {
                        self.planes.resize(symbol + 1, Vec::new());
                    }
                    let plane = &mut self.planes[symbol];
                    if plane.is_empty() {
                        *plane =
                            vec![[S::u64s::splat(simd, 0); DIGITS]; bits.div_ceil(8 * S::u8s::LEN)];
                    }
                    assert!(farthest as usize + plane.len() * S::u8s::LEN <= bytes.len());
                    for vector in 0..plane.len() {
                        if let Some(next) = plane.get(vector + 1) {
                            prefetch_all(next);
                        }
                        let digits = &mut plane[vector];
                        // SAFETY: just asserted for the last vector at the largest offset.
                        unsafe {
                            add_vectors(simd, digits, &bytes[vector * S::u8s::LEN..], offsets)
                        };
                    }
                }
            },
        );
    }

    /// Clears the counters. `visit` gets those of each plane, and the result is how many histories
    /// they had taken in.
    pub fn take(&mut self, simd: S, mut visit: impl FnMut(usize, &[u16])) -> u64 {
        let mut counts = Vec::new();
        for (symbol, plane) in self.planes.iter_mut().enumerate().filter(|(_, p)| !p.is_empty()) {
            counts.resize(plane.len() * 8 * S::u8s::LEN, 0);
            simd.vectorize(
                #[inline(always)]
                || {
                    for (counts, digits) in counts.chunks_exact_mut(8 * S::u8s::LEN).zip(plane) {
                        transpose::<S>(digits, 1);
                        for (row, fields) in digits.iter_mut().enumerate() {
                            let fields = std::mem::replace(fields, S::u64s::splat(simd, 0));
                            for (field, &count) in
                                fields.bitcast::<S::u16s>().as_slice().iter().enumerate()
                            {
                                counts[DIGITS * field + row] = count;
                            }
                        }
                    }
                },
            );
            visit(symbol, &counts);
        }
        std::mem::take(&mut self.histories) as u64
    }
}

/// Adds the vectors at up to [`BATCH`] `offsets`, a multiple of sixteen, to `digits`.
///
/// # Safety
/// A whole vector must lie in `bytes` at each offset.
#[inline(always)]
unsafe fn add_vectors<S: Simd>(simd: S, digits: &mut Digits<S>, bytes: &[u8], offsets: &[u32]) {
    let zero = S::u64s::splat(simd, 0);
    let (mut low, mut sixteens) = ([digits[0], digits[1], digits[2], digits[3]], [zero; 4]);
    for offsets in offsets.as_chunks::<16>().0 {
        let mut carry = add_sixteen::<S>(
            &mut low,
            #[inline(always)]
            |index| {
                let offset = offsets[index] as usize;
                // SAFETY: the caller's promise.
                load_bytes(simd, unsafe { bytes.get_unchecked(offset..offset + S::u8s::LEN) })
            },
        );
        for digit in &mut sixteens {
            carry = half_add::<S>(digit, carry);
        }
    }
    digits[..4].copy_from_slice(&low);
    let mut carry = zero;
    for (digit, term) in digits[4..8].iter_mut().zip(sixteens) {
        carry = full_add::<S>(digit, term, carry);
    }
    for digit in &mut digits[8..] {
        carry = half_add::<S>(digit, carry);
    }
}
