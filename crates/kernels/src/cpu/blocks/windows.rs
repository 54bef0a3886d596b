//! Reads the codes of windows of symbols, many at a time.
//!
//! A window of `k + stride - 1` symbols holds `stride` blocks, so reading one at every `stride`-th
//! position meets each block once. The blocks at a run's end that fill no window are *left over*.
//!
//! Eight windows further on, the bits lie in their bytes just as before. So one byte shuffle and one
//! vector of shifts, set up once for a run, cut out all of its windows.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64, u32x16, u64x8};

use crate::{Sequence, Tile};

/// How many codes are handed over at once: few enough to leave the first-level cache to the tables.
const BATCH: usize = 512;

/// The most windows in a vector.
const LANES: usize = 16;

/// Which windows of each run to read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Windows {
    /// The symbols in a block.
    pub k: usize,
    /// The blocks in a window.
    pub stride: usize,
    /// If set, only the blocks that windows of this stride leave over; `stride` is then 1.
    pub left_over_by: Option<usize>,
}

impl Windows {
    /// The longest step between windows that one 16-byte load can serve four of.
    pub const MAX_STEP_BITS: usize = 24;

    /// The symbols in a window.
    pub fn symbols(self) -> usize {
        self.k + self.stride - 1
    }

    /// Of a run with so many blocks: where the first window starts, and how many there are.
    #[inline(always)]
    pub fn in_run(self, blocks: u64) -> (u64, u64) {
        match self.left_over_by {
            Some(stride) => (blocks - blocks % stride as u64, blocks % stride as u64),
            None => (0, blocks / self.stride as u64),
        }
    }
}

/// An unsigned integer that holds a window.
trait Lane: bytemuck::Pod + fearless_simd::SimdIntElement {
    type Vector<S: Simd>: SimdInt<S, Element = Self, ByteVector = u8x64<S>>;

    /// The low bits of `value`.
    fn cut(value: u64) -> Self;
}

impl Lane for u32 {
    type Vector<S: Simd> = u32x16<S>;

    fn cut(value: u64) -> Self {
        value as u32
    }
}

impl Lane for u64 {
    type Vector<S: Simd> = u64x8<S>;

    fn cut(value: u64) -> Self {
        value
    }
}

/// One thread's reader.
pub(super) struct Reader {
    level: Level,
    windows: Windows,
    scratch: Vec<u8>,
}

impl Reader {
    pub fn new(level: Level, windows: Windows) -> Self {
        Self { level, windows, scratch: Vec::new() }
    }

    /// Hands `take` the codes of the windows of `sequence` that lie in `codes`, less `codes.start`.
    /// There are at most 2^32 such codes, and none that is handed over is beyond them.
    pub fn offsets(&mut self, sequence: Sequence, codes: Range<u64>, take: &mut dyn FnMut(&[u32])) {
        let symbols = self.windows.symbols();
        let whole = codes == (0..(sequence.alphabet() as u64).pow(symbols as u32));
        if whole && symbols * sequence.width() <= 25 {
            return self.read::<u32>(sequence, &mut |codes| take(codes));
        }
        let (level, mut offsets) = (self.level, [0; BATCH + LANES]);
        self.read::<u64>(sequence, &mut |batch| {
            let kept = if whole { batch } else { keep(batch, codes.start, codes.end - 1) };
            dispatch!(level, _ => {
                for (offset, &code) in offsets.iter_mut().zip(&*kept) {
                    *offset = (code - codes.start) as u32;
                }
            });
            take(&offsets[..kept.len()]);
        });
    }

    /// Hands `take` the codes of the windows of `sequence` that lie in `codes`.
    pub fn codes(&mut self, sequence: Sequence, codes: Range<u128>, take: &mut dyn FnMut(&[u64])) {
        let (first, last) = (codes.start as u64, (codes.end - 1) as u64);
        self.read::<u64>(sequence, &mut |batch| take(keep(batch, first, last)));
    }

    fn read<T: Lane>(&mut self, sequence: Sequence, take: &mut dyn FnMut(&mut [T])) {
        let (windows, scratch) = (self.windows, &mut self.scratch);
        dispatch!(self.level, simd => read_runs(simd, windows, sequence, scratch, take));
    }
}

/// Moves the codes from `first` to `last` to the front, without a branch, and returns them.
fn keep(codes: &mut [u64], first: u64, last: u64) -> &mut [u64] {
    let mut kept = 0;
    for i in 0..codes.len() {
        let code = codes[i];
        codes[kept] = code;
        kept += usize::from(code.wrapping_sub(first) <= last - first);
    }
    &mut codes[..kept]
}

#[inline(always)]
fn read_runs<S: Simd, T: Lane>(
    simd: S,
    windows: Windows,
    sequence: Sequence,
    scratch: &mut Vec<u8>,
    take: &mut dyn FnMut(&mut [T]),
) {
    let width = sequence.width();
    let (bits, step) = (windows.symbols() * width, windows.stride * width);
    let tile = sequence.tile(0..sequence.len(), scratch);
    let radix = Radix::new(sequence.alphabet(), width, windows.symbols());
    // A shuffle that moves whole bytes cannot fill a lane to its last seven bits.
    let shuffles = bits + 7 <= 8 * size_of::<T>() && !is_scalar(simd);
    let mut cutters: [Option<Cutter<S, T>>; 8] = [const { None }; 8];

    let (mut batch, mut filled) = ([T::zeroed(); BATCH + LANES], 0);
    for run in sequence.runs() {
        let (skip, count) = windows.in_run(run.blocks(windows.k));
        let (mut bit, mut count) = ((run.start + skip) as usize * width, count as usize);
        while count > 0 {
            let taken = count.min(BATCH - filled);
            if shuffles {
                let (byte, phase) = ((tile.first_bit + bit) / 8, (tile.first_bit + bit) % 8);
                let cutter =
                    cutters[phase].get_or_insert_with(|| Cutter::new(simd, phase, step, bits));
                cutter.cut(&tile.bytes[byte..], &mut batch[filled..], taken);
            } else {
                cut_words(tile, bit, step, bits, &mut batch[filled..filled + taken]);
            }
            (bit, count, filled) = (bit + taken * step, count - taken, filled + taken);
            if filled == BATCH {
                radix.convert(simd, &mut batch[..BATCH]);
                take(&mut batch[..BATCH]);
                filled = 0;
            }
        }
    }
    radix.convert(simd, &mut batch[..filled.next_multiple_of(LANES)]);
    take(&mut batch[..filled]);
}

/// Whether the level lacks byte shuffles, so that they would be emulated.
#[inline(always)]
fn is_scalar<S: Simd>(simd: S) -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return simd.level().as_sse4_2().is_none();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    return simd.level().is_fallback();
}

#[inline(always)]
fn cut_words<T: Lane>(tile: Tile, bit: usize, step: usize, bits: usize, codes: &mut [T]) {
    let per_word = (64 - bits) / step + 1;
    for (i, codes) in codes.chunks_mut(per_word).enumerate() {
        let mut word = tile.word(bit + i * per_word * step);
        for code in codes {
            *code = T::cut(word >> (64 - bits));
            word <<= step;
        }
    }
}

/// Cuts a vector of windows out of four 16-byte loads.
struct Cutter<S: Simd, T: Lane> {
    simd: S,
    loads: [usize; 4],
    shuffle: u8x64<S>,
    left: T::Vector<S>,
    right: u32,
    step: usize,
}

impl<S: Simd, T: Lane> Cutter<S, T> {
    #[inline(always)]
    fn new(simd: S, phase: usize, step: usize, bits: usize) -> Self {
        let size = size_of::<T>();
        let start = |lane: usize| phase + lane * step;
        let loads = std::array::from_fn(|load| start(load * 16 / size) / 8);
        let source =
            |byte: usize| start(byte / size) / 8 - loads[byte / 16] + size - 1 - byte % size;
        Self {
            simd,
            loads,
            shuffle: u8x64::from_slice(
                simd,
                &std::array::from_fn::<u8, 64, _>(|byte| source(byte) as u8),
            ),
            left: T::Vector::<S>::from_fn(simd, |lane| T::cut(start(lane) as u64 % 8)),
            right: (8 * size - bits) as u32,
            step,
        }
    }

    /// Writes `count` windows, and arbitrary values up to the end of the last vector.
    #[inline(always)]
    fn cut(&self, bytes: &[u8], codes: &mut [T], count: usize) {
        let Self { simd, loads, shuffle, left, right, step } = *self;
        let lanes = T::Vector::<S>::LEN;
        for (i, codes) in codes[..count.next_multiple_of(lanes)].chunks_exact_mut(lanes).enumerate()
        {
            let bytes: &[u8; 80] =
                bytes[i * step * lanes / 8..].first_chunk().expect("tiles are padded");
            let [a, b, c, d] = [
                u8x16::from_slice(simd, &bytes[..16]),
                u8x16::from_slice(simd, &bytes[loads[1] % 64..][..16]),
                u8x16::from_slice(simd, &bytes[loads[2] % 64..][..16]),
                u8x16::from_slice(simd, &bytes[loads[3] % 64..][..16]),
            ];
            let loaded = a.combine(b).combine(c.combine(d));
            let words =
                T::Vector::<S>::from_bytes(simd.swizzle_dyn_within_blocks_u8x64(loaded, shuffle));
            (words << left >> right).store_slice(codes);
        }
    }
}

/// Turns packed symbols into a number in base `alphabet`: pairs first, then pairs of pairs, and so
/// on. A symbol beyond the alphabet gives a wrong code, but never one beyond the table.
struct Radix {
    /// For each round: the bits of a group, a mask of every other group, and by how much the packed
    /// form overrates a unit of the upper group of a pair.
    rounds: Vec<(u32, u64, u64)>,
    last_code: u64,
}

impl Radix {
    fn new(alphabet: usize, width: usize, symbols: usize) -> Self {
        let groups = (0..).map(|round| 1 << round).take_while(|&group| group < symbols.max(2));
        let round = |group: usize| {
            let bits = group * width;
            let mask = (0..64).step_by(2 * bits).fold(0, |mask, at| mask | ((1 << bits) - 1) << at);
            (bits as u32, mask, (1 << bits) - (alphabet as u64).pow(group as u32))
        };
        Self {
            rounds: groups.filter(|_| alphabet != 1 << width).map(round).collect(),
            last_code: ((alphabet as u128).pow(symbols as u32) - 1) as u64,
        }
    }

    #[inline(always)]
    fn convert<S: Simd, T: Lane>(&self, simd: S, codes: &mut [T]) {
        for &(bits, mask, excess) in &self.rounds {
            let last = T::Vector::<S>::simd_from(simd, T::cut(self.last_code));
            let is_last = Some(bits) == self.rounds.last().map(|round| round.0);
            for codes in codes.chunks_exact_mut(T::Vector::<S>::LEN) {
                let packed = T::Vector::<S>::from_slice(simd, codes);
                let joined = packed - ((packed >> bits) & T::cut(mask)) * T::cut(excess);
                if is_last { joined.min(last) } else { joined }.store_slice(codes);
            }
        }
    }
}
