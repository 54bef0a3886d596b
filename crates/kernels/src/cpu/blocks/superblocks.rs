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

use crate::cpu::vector::{load_bytes, prefetch};
use crate::{Sequence, Tile, block_symbols, symbol_width};

/// How many codes wait to be sent at once, and room for those that start in one more vector.
const WAITING: usize = 512;
const ROOM: usize = WAITING + 8 * 64 + 8;
/// How far ahead the input is asked for.
const AHEAD_BYTES: usize = 2048;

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

    /// Hands `taker` the code of each superblock of `sequence`.
    #[inline(always)]
    pub fn read<S: Simd>(
        self,
        simd: S,
        sequence: Sequence,
        scratch: &mut Vec<u8>,
        taker: &mut impl Take,
    ) {
        let (alphabet, cutter) = (sequence.alphabet() as u128, self.cutter(sequence));
        let space = alphabet.pow(self.symbols() as u32);
        assert!(space <= taker.limit());
        if space == 1 << cutter.bits && !self.is_canonical {
            let tile = sequence.tile(0..sequence.len(), scratch);
            for (bit, count) in self.spans(sequence) {
                // SAFETY: `space` is 2^`bits`, and within the limit.
                unsafe { cutter.cut(tile, bit, count, taker) };
            }
            return;
        }
        self.select(
            simd,
            sequence,
            &(0..alphabet.pow(self.k as u32)),
            scratch,
            #[inline(always)]
            |codes| {
                for &code in codes {
                    // SAFETY: `select` sends only codes below `space`, which is within the limit.
                    unsafe { taker.take(code) };
                }
            },
        );
    }

    /// Sends the codes of the superblocks whose newest block lies in `newest`, in no order.
    ///
    /// Each lane of a vector takes a word of the input, and the superblocks that start in it.
    #[inline(always)]
    pub fn select<S: Simd>(
        self,
        simd: S,
        sequence: Sequence,
        newest: &Range<u128>,
        scratch: &mut Vec<u8>,
        mut send: impl FnMut(&[u64]),
    ) {
        let (width, Cutter { bits, step }) = (sequence.width(), self.cutter(sequence));
        let radix = Radix::new(sequence.alphabet(), self, newest);
        let [first, last] = [newest.start, newest.end - 1].map(|code| {
            let symbols = block_symbols(code as u64, sequence.alphabet(), self.k);
            symbols.into_iter().fold(0, |packed, symbol| packed << width | u64::from(symbol))
        });
        let (lanes, block_mask) = (S::u64s::LEN, u64::MAX >> (64 - self.k * width));
        let lane_bits = S::u64s::from_fn(simd, |lane| 64 * lane as u64);
        // How far into its word each lane's first superblock starts: -64 `lane` modulo the step. From
        // one vector to the next, that moves on by `drift`.
        let first_starts = S::u64s::from_fn(simd, |lane| (64 * lane * (step - 1) % step) as u64);
        let (drift, step) = ((64 * lanes * (step - 1) % step) as u64, step as u64);

        let tile = sequence.tile(0..sequence.len(), scratch);
        let (waiting, mut len) = (&mut [0; ROOM], 0);
        for (bit, count) in self.spans(sequence) {
            let (span, mut starts) = (count as u64 * step, first_starts);
            for done in (0..span).step_by(64 * lanes) {
                let (at, left) = (tile.first_bit + bit + done as usize, span - done);
                prefetch(tile.bytes.as_ptr().wrapping_add(at / 8 + AHEAD_BYTES));
                let own = words(simd, &tile.bytes[at / 8..], at as u32 % 8);
                let next = words(simd, &tile.bytes[at / 8 + 8..], at as u32 % 8);
                let (mut word, mut rest) =
                    (own << starts | next >> 1 >> (starts ^ 63), next << starts);
                // A start can pass the end of its word only in the last step, or at the end of a run.
                let ends =
                    (lane_bits + 64).min(S::u64s::splat(simd, left)).max(lane_bits) - lane_bits;
                let sure = if left < 64 * lanes as u64 { 0 } else { 65 - step };
                let mut reached = 0;
                while reached < left.min(64) {
                    let mut codes = word >> (64 - bits as u32);
                    if self.is_canonical {
                        codes = canonical(simd, codes, bits);
                    }
                    let mut wanted = ((codes & block_mask) - first).simd_le(last - first);
                    if reached >= sure {
                        wanted &= (starts + reached).simd_lt(ends);
                    }
                    codes.compress(wanted).store_slice(&mut waiting[len..len + lanes]);
                    len += wanted.to_bitmask().count_ones() as usize;
                    (word, rest) =
                        (word << step as u32 | rest >> (64 - step as u32), rest << step as u32);
                    reached += step;
                }
                starts = (starts + drift).min(starts + drift - step);
                if len >= WAITING {
                    send(radix.convert(simd, waiting, std::mem::take(&mut len)));
                }
            }
        }
        send(radix.convert(simd, waiting, len));
    }

    fn cutter(self, sequence: Sequence) -> Cutter {
        Cutter { bits: self.symbols() * sequence.width(), step: self.stride * sequence.width() }
    }

    /// For each run, the bit at which its first superblock starts, and how many it has.
    #[inline(always)]
    fn spans(self, sequence: Sequence) -> impl Iterator<Item = (usize, usize)> {
        let width = sequence.width();
        sequence.runs().map(move |run| {
            let (skip, count) = self.in_run(run.blocks(self.k));
            ((run.start + skip) as usize * width, count as usize)
        })
    }
}

/// The words that start so many bits into `bytes`.
#[inline(always)]
fn words<S: Simd>(simd: S, bytes: &[u8], shift: u32) -> S::u64s {
    load_bytes(simd, bytes).swap_bytes() << shift
        | load_bytes(simd, &bytes[1..]).swap_bytes() >> (8 - shift)
}

/// Of each block of DNA, of so many `bits`, and its reverse complement, the lesser: `GAT` gives `ATC`.
#[inline(always)]
pub(super) fn canonical<S: Simd>(_: S, codes: S::u64s, bits: usize) -> S::u64s {
    let mut reversed = codes.swap_bytes();
    for (shift, mask) in [(4, 0x0f0f_0f0f_0f0f_0f0f), (2, 0x3333_3333_3333_3333)] {
        reversed = (reversed >> shift) & mask | (reversed & mask) << shift;
    }
    codes.min(!reversed >> (64 - bits as u32))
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

/// Turns packed symbols into a number in base `alphabet`: pairs first, then pairs of pairs, and so on.
/// In base 3, the pair 2, 1 is packed as 2 * 4 + 1, and taking off 2 * (4 - 3) leaves its code, 7.
struct Radix {
    /// For each round: the bits of a group, a mask of every other group, and by how much the packed
    /// form overrates a unit of the upper group of a pair.
    rounds: Vec<(u32, u64, u64)>,
    /// The least and the largest code. Only bits that are no symbol of their alphabet could pass them.
    bounds: [u64; 2],
}

impl Radix {
    fn new(alphabet: usize, superblocks: Superblocks, newest: &Range<u128>) -> Self {
        let (width, symbols) = (symbol_width(alphabet), superblocks.symbols());
        let [blocks, space] =
            [superblocks.k, symbols].map(|len| (alphabet as u128).pow(len as u32));
        let bounds = [newest.start, space - blocks + newest.end - 1].map(|code| code as u64);
        let groups = (0..).map(|round| 1 << round).take_while(|&group| group < symbols);
        let round = |group: usize| {
            let bits = group * width;
            let mask = (0..64).step_by(2 * bits).fold(0, |mask, at| mask | ((1 << bits) - 1) << at);
            (bits as u32, mask, (1 << bits) - (alphabet as u64).pow(group as u32))
        };
        Self { rounds: groups.filter(|_| alphabet != 1 << width).map(round).collect(), bounds }
    }

    /// The first `len` of `packed`, as codes.
    #[inline(always)]
    fn convert<'a, S: Simd>(&self, simd: S, packed: &'a mut [u64], len: usize) -> &'a [u64] {
        let all = &mut packed[..len.next_multiple_of(S::u64s::LEN)];
        for &(bits, mask, excess) in &self.rounds {
            for codes in all.chunks_exact_mut(S::u64s::LEN) {
                let packed = S::u64s::from_slice(simd, codes);
                (packed - ((packed >> bits) & mask) * excess).store_slice(codes);
            }
        }
        if !self.rounds.is_empty() {
            all.iter_mut().for_each(|code| *code = self.bounds[0].max(*code).min(self.bounds[1]));
        }
        &all[..len]
    }
}
