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

use crate::{Sequence, Tile};

/// How many codes are converted or filtered at once.
const BATCH: usize = 256;

/// Which superblocks of each run to read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Superblocks {
    /// The symbols in a block.
    pub k: usize,
    /// The blocks in a superblock.
    pub stride: usize,
    /// If set, only the blocks that superblocks of this stride leave over; `stride` is then 1.
    pub left_over_by: Option<usize>,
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
}

impl Take for Vec<u64> {
    #[inline(always)]
    unsafe fn take(&mut self, code: u64) {
        self.push(code);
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
        if *codes == (0..1 << cutter.bits) {
            for (bit, count) in spans {
                // SAFETY: `len` is 2^`bits`, and within the limit.
                unsafe { cutter.cut(tile, bit, count, taker) };
            }
            return;
        }

        if sequence.alphabet() == 1 << width
            && len.is_power_of_two()
            && codes.start.is_multiple_of(len)
        {
            let (first, free_bits) = (codes.start as u64, len.ilog2() as usize);
            for (bit, count) in spans {
                // SAFETY: `len` is 2^`free_bits`, and within the limit.
                unsafe { cutter.cut_prefixed(tile, bit, count, first, free_bits, taker) };
            }
            return;
        }

        let radix = Radix::new(sequence.alphabet(), width, self.symbols());
        let mut batch = Batch { codes: [0; BATCH], len: 0 };
        for (mut bit, mut count) in spans {
            while count > 0 {
                let taken = count.min(BATCH - batch.len);
                // SAFETY: a batch takes any code.
                unsafe { cutter.cut(tile, bit, taken, &mut batch) };
                (bit, count) = (bit + taken * cutter.step, count - taken);
                if batch.len == BATCH {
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
            } else {
                0
            };
            for index in done..count {
                taker.take(tile.word(bit + index * self.step) >> (64 - self.bits));
            }
        }
    }

    /// Takes the last `free_bits` of the superblocks that agree with `first_code` in all the others. A few
    /// operations on a word find those among all that start in it.
    ///
    /// # Safety
    /// The limit of `taker` must be at least 2^`free_bits`.
    #[inline(always)]
    unsafe fn cut_prefixed(
        self,
        tile: Tile,
        bit: usize,
        count: usize,
        first_code: u64,
        free_bits: usize,
        taker: &mut impl Take,
    ) {
        let per_word = (64 / self.step).max(1);
        let starts = (0..per_word).fold(0, |starts, i| starts | 1 << (63 - i * self.step));
        for done in (0..count).step_by(per_word) {
            let bit = bit + done * self.step;
            let words = u128::from(tile.word(bit)) << 64 | u128::from(tile.word(bit + 64));
            // The 64 bits that start with this bit of the first word, counted from its lowest.
            let from = |top: u32| (words >> 1 >> (top % 64)) as u64;
            let mut matches: u64 =
                starts & !u64::MAX.unbounded_shr(((count - done).min(per_word) * self.step) as u32);
            for digit in 0..self.bits - free_bits {
                let wanted = first_code >> (self.bits - 1 - digit) & 1;
                matches &= from(63 - digit as u32) ^ wanted.wrapping_sub(1);
            }
            while matches != 0 {
                let code = from(matches.trailing_zeros()) >> (64 - self.bits);
                // SAFETY: the mask leaves `free_bits` bits.
                unsafe { taker.take(code & ((1 << free_bits) - 1)) };
                matches &= matches - 1;
            }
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
    codes: [u64; BATCH],
    len: usize,
}

impl Take for Batch {
    #[inline(always)]
    unsafe fn take(&mut self, code: u64) {
        self.codes[self.len % BATCH] = code;
        self.len += 1;
    }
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
        radix.convert(simd, &mut self.codes);
        // Which codes are in range cannot be predicted, so they are gathered without a branch.
        let (first, last_offset) = (codes.start as u64, (codes.end - 1 - codes.start) as u64);
        let (mut offsets, mut kept) = ([0; BATCH], 0);
        for code in &self.codes[..std::mem::take(&mut self.len)] {
            let offset = code.wrapping_sub(first);
            offsets[kept % BATCH] = offset;
            kept += usize::from(offset <= last_offset);
        }
        for &offset in &offsets[..kept] {
            // SAFETY: only offsets into `codes` were kept, and those are within the limit.
            unsafe { taker.take(offset) };
        }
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
    fn convert<S: Simd>(&self, simd: S, codes: &mut [u64; BATCH]) {
        for &(bits, mask, excess) in &self.rounds {
            for codes in codes.chunks_exact_mut(S::u64s::LEN) {
                let packed = S::u64s::from_slice(simd, codes);
                (packed - ((packed >> bits) & mask) * excess).store_slice(codes);
            }
        }
    }
}
