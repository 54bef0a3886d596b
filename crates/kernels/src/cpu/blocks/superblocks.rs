//! Reads the codes of superblocks.
//!
//! A *superblock* of `k + stride - 1` symbols holds `stride` blocks, so reading one at every
//! `stride`-th position meets each block once. The blocks at a run's end that fill none are *left over*.
//!
//! ```text
//! run           a b c d e f g h i    k = 3, stride = 3
//! superblock    a b c d e            holds abc, bcd, cde
//! superblock          d e f g h      holds def, efg, fgh
//! left over                 g h i
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::blocks::canonical;
use crate::{Sequence, Tile};

/// How many codes are converted or filtered at once, and room for those of one more word and vector.
const BATCH: usize = 768;
const ROOM: usize = BATCH + 64 + 8;

/// Which superblocks of each run to read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Superblocks {
    /// The symbols in a block.
    pub k: usize,
    /// The blocks in a superblock.
    pub stride: usize,
    /// If set, only the blocks that superblocks of this stride leave over; `stride` is then 1.
    pub left_over_by: Option<usize>,
    /// Whether a block of DNA is read as its reverse complement if that is less; `stride` is then 1.
    pub is_canonical: bool,
}

/// Takes codes one by one. Unlike a closure, it is sure to be inlined, with the caller's instructions.
pub(super) trait Take {
    /// One more than the largest code that it can take. Taking codes does not lower it.
    fn limit(&self) -> u128 {
        1 << u64::BITS
    }

    /// # Safety
    /// `code` must be below [`Self::limit`].
    unsafe fn take(&mut self, code: u64);

    /// # Safety
    /// Each of `codes` must be below [`Self::limit`].
    #[inline(always)]
    unsafe fn take_all(&mut self, codes: &[u64]) {
        for &code in codes {
            // SAFETY: the caller's promise.
            unsafe { self.take(code) };
        }
    }
}

impl Superblocks {
    /// The symbols in a superblock.
    pub fn symbols(self) -> usize {
        self.k + self.stride - 1
    }

    /// Of a run with so many blocks: where the first superblock starts, and how many there are.
    #[inline(always)]
    pub fn in_run(self, blocks: u64) -> (u64, u64) {
        match self.left_over_by {
            Some(stride) => (blocks - blocks % stride as u64, blocks % stride as u64),
            None => (0, blocks / self.stride as u64),
        }
    }

    /// How many superblocks `sequence` has.
    pub fn count(self, sequence: Sequence) -> u64 {
        sequence.runs().map(|run| self.in_run(run.blocks(self.k)).1).sum()
    }

    /// Hands `taker` the code of each superblock of `sequence` that lies in `codes`, less `codes.start`.
    #[inline(always)]
    pub fn read<S: Simd>(
        self,
        simd: S,
        sequence: Sequence,
        codes: &Range<u128>,
        scratch: &mut Vec<u8>,
        taker: &mut impl Take,
    ) {
        let len = codes.end - codes.start;
        assert!(len <= taker.limit());
        let width = sequence.width();
        let cutter = Cutter { bits: self.symbols() * width, step: self.stride * width };
        let tile = sequence.tile(0..sequence.len(), scratch);
        let spans = sequence.runs().map(|run| {
            let (skip, count) = self.in_run(run.blocks(self.k));
            ((run.start + skip) as usize * width, count as usize)
        });
        if *codes == (0..1 << cutter.bits) && !self.is_canonical {
            for (bit, count) in spans {
                // SAFETY: `len` is 2^`bits`, and within the limit.
                unsafe { cutter.cut(tile, bit, count, taker) };
            }
            return;
        }

        let radix = Radix::new(sequence.alphabet(), width, self.symbols());
        let is_all_wanted = len == (sequence.alphabet() as u128).pow(self.symbols() as u32);
        let strand_bits = self.is_canonical.then_some(cutter.bits);
        let mut batch = Batch { codes: [0; ROOM], len: 0, strand_bits, is_all_wanted };
        let per_word = 64usize.div_ceil(cutter.step);
        for (mut bit, mut count) in spans {
            while count > 0 {
                let taken = count.min(per_word);
                cutter.cut_word(simd, tile, bit, taken, &mut batch.codes[batch.len..]);
                (bit, count, batch.len) =
                    (bit + taken * cutter.step, count - taken, batch.len + taken);
                if batch.len >= BATCH {
                    batch.pass_on(simd, &radix, codes, taker);
                }
            }
        }
        batch.pass_on(simd, &radix, codes, taker);
    }
}

/// Cuts superblocks of `bits` bits, `step` bits apart, out of a tile.
#[derive(Clone, Copy)]
struct Cutter {
    bits: usize,
    step: usize,
}

impl Cutter {
    /// The bits that a load of eight bytes is sure to give, wherever in a byte they start.
    const LOADED_BITS: usize = 57;

    /// # Safety
    /// The limit of `taker` must be at least 2^`bits`.
    #[inline(always)]
    unsafe fn cut(self, tile: Tile, bit: usize, count: usize, taker: &mut impl Take) {
        // SAFETY: the caller's promise, and the shift leaves `bits` bits.
        unsafe {
            let done = if self.bits + 7 * self.step <= Self::LOADED_BITS {
                self.cut_groups::<8>(tile, bit, count, taker)
            } else if self.bits + 3 * self.step <= Self::LOADED_BITS {
                self.cut_groups::<4>(tile, bit, count, taker)
            } else if self.bits + self.step <= Self::LOADED_BITS {
                self.cut_groups::<2>(tile, bit, count, taker)
            } else {
                0
            };
            for index in done..count {
                taker.take(tile.word(bit + index * self.step) >> (64 - self.bits));
            }
        }
    }

    /// Writes `count` superblocks that start within 64 bits to `codes`, in whole vectors.
    #[inline(always)]
    fn cut_word<S: Simd>(self, simd: S, tile: Tile, bit: usize, count: usize, codes: &mut [u64]) {
        let first = S::u64s::splat(simd, tile.word(bit));
        let second = S::u64s::splat(simd, tile.word(bit + 64) >> 1);
        let mut starts = S::u64s::from_fn(simd, |lane| (lane * self.step) as u64);
        for codes in codes[..count.next_multiple_of(S::u64s::LEN)].chunks_exact_mut(S::u64s::LEN) {
            let word = first << (starts & 63) | second >> (!starts & 63);
            (word >> (64 - self.bits as u32)).store_slice(codes);
            starts += (S::u64s::LEN * self.step) as u64;
        }
    }

    /// Takes `N` superblocks from each load, newest first, and returns how many it took in all.
    ///
    /// # Safety
    /// As for [`Self::cut`].
    #[inline(always)]
    unsafe fn cut_groups<const N: usize>(
        self,
        tile: Tile,
        bit: usize,
        count: usize,
        taker: &mut impl Take,
    ) -> usize {
        let (mask, unused) = ((1 << self.bits) - 1, 64 - self.bits - (N - 1) * self.step);
        let mut bit = tile.first_bit + bit;
        for _ in 0..count / N {
            let bytes = tile.bytes[bit / 8..bit / 8 + 8].try_into().expect("these are eight bytes");
            let mut word = u64::from_be_bytes(bytes) >> (unused - bit % 8);
            for _ in 0..N {
                // SAFETY: the mask leaves `bits` bits.
                unsafe { taker.take(word & mask) };
                word >>= self.step;
            }
            bit += N * self.step;
        }
        count / N * N
    }
}

/// Packed superblocks that wait to be converted and filtered.
struct Batch {
    codes: [u64; ROOM],
    len: usize,
    /// The bits in a block, if it is to be made canonical.
    strand_bits: Option<usize>,
    is_all_wanted: bool,
}

impl Batch {
    #[inline(always)]
    fn pass_on<S: Simd>(
        &mut self,
        simd: S,
        radix: &Radix,
        codes: &Range<u128>,
        taker: &mut impl Take,
    ) {
        assert!(!codes.is_empty() && codes.end - codes.start <= taker.limit());
        let (len, lanes) = (std::mem::take(&mut self.len), S::u64s::LEN);
        let (first, last_offset) = (codes.start as u64, (codes.end - 1 - codes.start) as u64);
        let all = &mut self.codes[..len.next_multiple_of(lanes)];
        radix.convert(simd, all);
        if let Some(bits) = self.strand_bits {
            all.iter_mut().for_each(|code| *code = canonical(*code, bits));
        }
        let mut kept = len;
        if !self.is_all_wanted {
            // The lanes past the end pass the test, and are taken off after it.
            all[len..].fill(first);
            kept = 0;
            for at in (0..all.len()).step_by(lanes) {
                let offsets = S::u64s::from_slice(simd, &all[at..at + lanes]) - first;
                let wanted = offsets.simd_le(last_offset);
                offsets.compress(wanted).store_slice(&mut all[kept..kept + lanes]);
                kept += wanted.to_bitmask().count_ones() as usize;
            }
            kept -= all.len() - len;
        } else {
            // Only bytes that are no symbol of their alphabet can give a code that is too large.
            all.iter_mut().for_each(|code| *code = last_offset.min(*code));
        }
        // SAFETY: only offsets into `codes` were kept, and those are within the limit.
        unsafe { taker.take_all(&all[..kept]) };
    }
}

/// Turns packed symbols into a number in base `alphabet`: pairs first, then pairs of pairs, and so on.
/// In base 3, the pair 2, 1 is packed as 2 * 4 + 1, and taking off 2 * (4 - 3) leaves its code, 7.
struct Radix {
    /// For each round: the bits of a group, a mask of every other group, and by how much the packed
    /// form overrates a unit of the upper group of a pair.
    rounds: Vec<(u32, u64, u64)>,
}

impl Radix {
    fn new(alphabet: usize, width: usize, symbols: usize) -> Self {
        let groups = (0..).map(|round| 1 << round).take_while(|&group| group < symbols);
        let round = |group: usize| {
            let bits = group * width;
            let mask = (0..64).step_by(2 * bits).fold(0, |mask, at| mask | ((1 << bits) - 1) << at);
            (bits as u32, mask, (1 << bits) - (alphabet as u64).pow(group as u32))
        };
        Self { rounds: groups.filter(|_| alphabet != 1 << width).map(round).collect() }
    }

    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, codes: &mut [u64]) {
        for &(bits, mask, excess) in &self.rounds {
            for codes in codes.chunks_exact_mut(S::u64s::LEN) {
                let packed = S::u64s::from_slice(simd, codes);
                (packed - ((packed >> bits) & mask) * excess).store_slice(codes);
            }
        }
    }
}
