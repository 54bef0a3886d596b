//! Packs symbols that come one a byte, and owns a sequence that is filled piece by piece.

use fearless_simd::{Level, dispatch, prelude::*, u8x32};

use crate::{Error, Layout, Result, Run, Sequence, symbol_width};

/// Symbols packed at a time, so that they stay in the first-level cache between two steps.
const BATCH: usize = 1 << 14;

/// Appends `symbols` to `packed` at `width` bits each, most significant bit first, and fills the
/// last byte with zeros. Each symbol must fit in `width` bits, or the result means nothing.
pub fn pack_symbols(level: Level, symbols: &[u8], width: usize, packed: &mut Vec<u8>) {
    let start = packed.len();
    packed.resize(start + (symbols.len() * width).div_ceil(8), 0);
    let (groups, rest) = symbols.as_chunks::<64>();
    let (body, tail) = packed[start..].split_at_mut(groups.len() * 8 * width);
    dispatch!(level, simd => pack_groups(simd, groups, width, body));
    pack_octets(rest, width, tail);
}

/// Packs 64 symbols at a time with vectors, where whole symbols fill a byte.
#[inline(always)]
fn pack_groups<S: Simd>(simd: S, groups: &[[u8; 64]], width: usize, packed: &mut [u8]) {
    let symbols = groups.as_flattened();
    match width {
        1 => {
            // A mask's first lane is its lowest bit, and the first symbol must be the highest.
            let mirror = u8x32::from_fn(simd, |lane| (lane as u8 % 16) ^ 7);
            for (symbols, out) in symbols.chunks_exact(32).zip(packed.as_chunks_mut().0) {
                let bits = u8x32::from_slice(simd, symbols).swizzle_dyn_within_blocks(mirror);
                *out = (bits.simd_eq(1).to_bitmask() as u32).to_le_bytes();
            }
        }
        2 => {
            for (four, out) in symbols.as_chunks().0.iter().zip(packed) {
                *out = (u32::from_le_bytes(*four).wrapping_mul(0x4010_0401) >> 24) as u8;
            }
        }
        4 => {
            for (two, out) in symbols.as_chunks().0.iter().zip(packed) {
                *out = (u16::from_le_bytes(*two).wrapping_mul(0x1001) >> 8) as u8;
            }
        }
        3 => pack_octets(symbols, 3, packed),
        5 => pack_octets(symbols, 5, packed),
        6 => pack_octets(symbols, 6, packed),
        7 => pack_octets(symbols, 7, packed),
        _ => packed.copy_from_slice(symbols),
    }
}

/// Packs eight symbols at a time into `width` bytes, by joining neighbours three times over.
#[inline(always)]
fn pack_octets(symbols: &[u8], width: usize, packed: &mut [u8]) {
    let pack = |octet: [u8; 8]| {
        let join = |word: u64, low: u64, half: usize| {
            (word >> (8 * half) & low) << (half * width) | word & low
        };
        let pairs = join(u64::from_be_bytes(octet), 0x00ff_00ff_00ff_00ff, 1);
        let fours = join(pairs, 0x0000_ffff_0000_ffff, 2);
        (join(fours, 0xffff_ffff, 4) << (64 - 8 * width)).to_be_bytes()
    };
    let (octets, rest) = symbols.as_chunks();
    let (body, tail) = packed.split_at_mut(octets.len() * width);
    for (octet, out) in octets.iter().zip(body.chunks_exact_mut(width)) {
        out.copy_from_slice(&pack(*octet)[..width]);
    }
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    tail.copy_from_slice(&pack(last)[..tail.len()]);
}

/// Appends the first `bits` bits of `source` to `packed`, which ends after bit `held` of a stream.
/// The spare bits of the last byte are zero, before and after.
pub fn append_bits(packed: &mut Vec<u8>, held: u64, source: &[u8], bits: u64) {
    let source = &source[..bits.div_ceil(8) as usize];
    let used = (held % 8) as u32;
    match (source, packed.last_mut()) {
        ([], _) => return,
        ([first, .., last] | [first @ last], Some(open)) if used > 0 => {
            *open |= first >> used;
            let pairs = source.iter().zip(&source[1..]);
            packed.extend(pairs.map(|(high, low)| high << (8 - used) | low >> used));
            if u64::from(used) + bits > 8 * source.len() as u64 {
                packed.push(last << (8 - used));
            }
        }
        _ => packed.extend_from_slice(source),
    }
    if let Some(last) = packed.last_mut() {
        *last &= 0xff << ((held + bits).wrapping_neg() % 8);
    }
}

/// A sequence held in memory.
#[derive(Clone, Debug)]
pub struct PackedSequence {
    alphabet: usize,
    bytes: Vec<u8>,
    len: u64,
    runs: Vec<Run>,
    record_breaks: Vec<u64>,
}

impl PackedSequence {
    /// An empty sequence over the symbols `0..alphabet`.
    pub fn new(alphabet: usize) -> Result<Self> {
        Sequence::packed(&[], alphabet, 0)?;
        let (runs, record_breaks) = Default::default();
        Ok(Self { alphabet, bytes: Vec::new(), len: 0, runs, record_breaks })
    }

    /// One record of `symbols`, given one a byte.
    pub fn from_symbols(symbols: &[u8], alphabet: usize) -> Result<Self> {
        let mut packed = Self::new(alphabet)?;
        packed.push(symbols)?;
        Ok(packed)
    }

    /// Appends `symbols`, given one a byte, to the last record.
    pub fn push(&mut self, symbols: &[u8]) -> Result<()> {
        if symbols.is_empty() {
            return Ok(());
        }
        let level = Level::new();
        let largest = dispatch!(level, _ => symbols.iter().copied().fold(0, u8::max));
        if usize::from(largest) >= self.alphabet {
            let cause = format!("symbol {largest} is outside an alphabet of {}", self.alphabet);
            return Err(Error::InvalidArgument(cause));
        }
        let (start, width) = (self.len, symbol_width(self.alphabet));
        let mut packed = Vec::new();
        self.bytes.reserve(symbols.len() * width / 8 + 1);
        for batch in symbols.chunks(BATCH) {
            packed.clear();
            pack_symbols(level, batch, width, &mut packed);
            let (held, bits) = (self.len * width as u64, (batch.len() * width) as u64);
            append_bits(&mut self.bytes, held, &packed, bits);
            self.len += batch.len() as u64;
        }
        match self.runs.last_mut() {
            Some(run) if run.end == start && self.record_breaks.last() != Some(&start) => {
                run.end = self.len;
            }
            _ => self.runs.push(Run { start, end: self.len }),
        }
        Ok(())
    }

    /// Appends `count` missing values to the last record.
    pub fn push_missing(&mut self, count: u64) {
        self.len += count;
        self.bytes.resize((self.len as usize * symbol_width(self.alphabet)).div_ceil(8), 0);
    }

    /// Ends the last record, unless it is empty.
    pub fn end_record(&mut self) {
        if self.record_breaks.last().unwrap_or(&0) != &self.len {
            self.record_breaks.push(self.len);
        }
    }

    /// The view that the kernels read.
    pub fn view(&self) -> Sequence<'_> {
        Sequence::packed(&self.bytes, self.alphabet, self.len)
            .expect("`new` checked the alphabet, and `bytes` grows with `len`")
            .with_layout(Layout { runs: &self.runs, record_breaks: &self.record_breaks })
            .slice(0..self.len)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn pieces_of_any_length_come_back_at_every_width() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for alphabet in [1, 2, 3, 4, 5, 16, 17, 37, 128, 256] {
            let mut packed = PackedSequence::new(alphabet).unwrap();
            let mut expected = Vec::new();
            for len in (0..140).chain([BATCH - 1, BATCH, 2 * BATCH + 3]) {
                let piece: Vec<u8> =
                    (0..len).map(|_| random.random_range(0..alphabet) as u8).collect();
                packed.push(&piece).unwrap();
                packed.push_missing(len as u64 % 3);
                expected.extend(piece.into_iter().chain(std::iter::repeat_n(0, len % 3)));
            }
            let view = packed.view();
            let found: Vec<u8> = (0..view.len()).map(|at| view.symbol(at)).collect();
            assert_eq!(found, expected, "alphabet of {alphabet}");
        }
    }

    #[test]
    fn the_baseline_packs_as_the_widest_vectors_do() {
        for width in 1..=8 {
            let symbols: Vec<u8> = (0..333_u32).map(|i| (i * i / 7) as u8 >> (8 - width)).collect();
            let [baseline, best] = [Level::baseline(), Level::new()].map(|level| {
                let mut packed = Vec::new();
                pack_symbols(level, &symbols, width, &mut packed);
                packed
            });
            assert_eq!(baseline, best);
        }
    }
}
