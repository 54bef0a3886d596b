//! Correlates by adding each position's whole window to the counters of its class. The counters
//! are vertical: a vector holds one binary digit of the counts of hundreds of lags. Positions
//! queue by class, so that a batch goes through carry-save adders with the counters in registers.
//! The cost hardly depends on the number of classes.

use fearless_simd::prelude::*;

use super::Correlator;
use super::bits::{add_sixteen, full_add, half_add, load_bytes, transpose};
use super::frame::{Frame, Windows};
use super::plane::low_bits;
use super::tally::Tally;

/// The positions that a class queues before they are added.
pub(super) const BATCH: usize = 128;
/// The binary digits of a counter.
const DIGITS: usize = 16;

type Counters<S> = [<S as Simd>::u64s; DIGITS];

pub(super) struct Vertical<S: Simd> {
    /// For each class, the offsets in [`Windows`] of its waiting positions.
    queues: Vec<[u32; BATCH]>,
    waiting: Vec<u32>,
    bank: Bank<S>,
}

struct Bank<S: Simd> {
    simd: S,
    /// The vectors that a window takes.
    vectors: usize,
    /// By class and plane, empty until they are needed.
    counters: Vec<Vec<Counters<S>>>,
    /// The positions in the counters of each class.
    held: Vec<usize>,
}

impl<S: Simd> Vertical<S> {
    pub fn new(simd: S, tally: &Tally) -> Self {
        let classes = tally.totals.len();
        let bank = Bank {
            simd,
            vectors: tally.lags.div_ceil(8 * S::u8s::LEN),
            counters: vec![Vec::new(); classes * tally.symbols],
            held: vec![0; classes],
        };
        Self { queues: bytemuck::zeroed_vec(classes), waiting: vec![0; classes], bank }
    }

    /// Queues the positions of a frame whose classes fit in `BITS` bits.
    #[inline(always)]
    fn enqueue<const BITS: usize>(
        &mut self,
        frame: &Frame,
        source: &[(usize, Windows)],
        tally: &mut Tally,
    ) {
        let stride = Windows::stride(frame.len, tally.lags);
        let offsets: [u32; 64] = std::array::from_fn(|bit| Windows::offset(bit, stride) as u32);
        let queues = &mut self.queues[..];
        let waiting = &mut self.waiting[..queues.len()];
        for (vector, counted) in frame.classes.present.words.chunks_exact(S::u64s::LEN).enumerate()
        {
            let first = vector * S::u64s::LEN;
            let rows = frame.classes.fields::<S, BITS>(self.bank.simd, first);
            for (lane, &(mut counted)) in counted.iter().enumerate() {
                let start = (first + lane) as u32 * 8;
                while counted != 0 {
                    let bit = counted.trailing_zeros() as usize;
                    counted &= counted - 1;
                    let fields = rows[bit % BITS].as_slice()[lane];
                    let class = (fields >> (bit - bit % BITS) & low_bits(BITS)) as usize;
                    // Only a symbol outside its alphabet has no class.
                    let Some(waiting) = waiting.get_mut(class) else { continue };
                    let place = *waiting as usize % BATCH;
                    queues[class][place] = start + offsets[bit];
                    *waiting += 1;
                    if place == BATCH - 1 {
                        self.bank.add(class, &queues[class], BATCH, source, tally);
                    }
                }
            }
        }
    }
}

impl<S: Simd> Correlator for Vertical<S> {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) {
        let source = frame.windows(tally.lags);
        self.bank.simd.vectorize(
            #[inline(always)]
            || match frame.classes.digits.len() {
                ..=8 => self.enqueue::<8>(frame, &source, tally),
                9..=16 => self.enqueue::<16>(frame, &source, tally),
                _ => self.enqueue::<32>(frame, &source, tally),
            },
        );
        let clear = Windows::clear_offset(Windows::stride(frame.len, tally.lags)) as u32;
        for (class, (queue, waiting)) in self.queues.iter_mut().zip(&mut self.waiting).enumerate() {
            let positions = std::mem::take(waiting) as usize % BATCH;
            if positions > 0 {
                let queue = &mut queue[..positions.next_multiple_of(16)];
                queue[positions..].fill(clear);
                self.bank.add(class, queue, positions, &source, tally);
            }
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        for class in 0..self.queues.len() {
            self.bank.empty(class, tally);
        }
    }
}

impl<S: Simd> Bank<S> {
    /// Adds the windows at `offsets`: those of so many `positions`, and then clear ones.
    #[inline(never)]
    fn add(
        &mut self,
        class: usize,
        offsets: &[u32],
        positions: usize,
        source: &[(usize, Windows)],
        tally: &mut Tally,
    ) {
        if self.held[class] + positions >= 1 << DIGITS {
            self.empty(class, tally);
        }
        self.held[class] += positions;
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let mut farthest = 0;
                for &offset in offsets {
                    farthest = farthest.max(offset);
                }
                for (symbol, windows) in source {
                    let counters = &mut self.counters[class * tally.symbols + symbol];
                    if counters.is_empty() {
                        *counters = vec![[S::u64s::splat(simd, 0); DIGITS]; self.vectors];
                    }
                    for (vector, counters) in counters.iter_mut().enumerate() {
                        let bytes = &windows.bytes()[vector * S::u8s::LEN..];
                        assert!(farthest as usize + S::u8s::LEN <= bytes.len());
                        // SAFETY: just asserted for the largest offset.
                        unsafe { add_windows(simd, counters, bytes, offsets) };
                    }
                }
            },
        );
    }

    /// Moves the counts of `class` to `tally`.
    fn empty(&mut self, class: usize, tally: &mut Tally) {
        tally.totals[class] += std::mem::take(&mut self.held[class]) as u64;
        let planes = self.counters[class * tally.symbols..][..tally.symbols].iter_mut().enumerate();
        for (symbol, counters) in planes.filter(|(_, counters)| !counters.is_empty()) {
            let row = tally.row(class, symbol).chunks_mut(8 * S::u8s::LEN);
            self.simd.vectorize(
                #[inline(always)]
                || {
                    for (counts, counters) in row.zip(counters) {
                        transpose::<S, DIGITS>(counters);
                        for (index, counts) in counts.chunks_mut(DIGITS).enumerate() {
                            let (lane, shift) = (index * DIGITS / 64, index * DIGITS % 64);
                            for (count, fields) in counts.iter_mut().zip(&*counters) {
                                *count += fields.as_slice()[lane] >> shift & low_bits(DIGITS);
                            }
                        }
                        counters.fill(S::u64s::splat(self.simd, 0));
                    }
                },
            );
        }
    }
}

/// Adds the vectors at up to [`BATCH`] `offsets`, a multiple of sixteen, to `counters`.
///
/// # Safety
/// A whole vector must lie in `bytes` at each offset.
#[inline(always)]
unsafe fn add_windows<S: Simd>(simd: S, counters: &mut Counters<S>, bytes: &[u8], offsets: &[u32]) {
    let zero = S::u64s::splat(simd, 0);
    let (mut low, mut sixteens) = ([counters[0], counters[1], counters[2], counters[3]], [zero; 4]);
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
    counters[..4].copy_from_slice(&low);
    let mut carry = zero;
    for (digit, term) in counters[4..8].iter_mut().zip(sixteens) {
        carry = full_add::<S>(digit, term, carry);
    }
    for digit in &mut counters[8..] {
        carry = half_add::<S>(digit, carry);
    }
}
