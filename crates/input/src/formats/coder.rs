//! Turns bytes that each stand for a symbol into codes, 32 at a time.
//!
//! This is the inner loop of text, genomes and one-a-byte input. A byte's low four bits pick an
//! entry in small tables that a vector shuffle can read: the two symbol bytes, the blank and the
//! missing value with those bits. Bytes that match are translated and closed up. Any other byte is
//! looked at on its own, and if it is new it enters the tables.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use lagscan_kernels::Run;

use crate::error::Fault;
use crate::piece::{Piece, add_gap};
use crate::value::Value;

const LANES: usize = 32;
const NO_CODE: u16 = 1 << 8;

/// What a byte means in a format.
pub(super) enum Meaning {
    Symbol(Value),
    Missing,
    /// Passed over.
    Blank,
    /// The format's own business, such as the start of a header.
    Stop,
}

/// A [`Meaning`] with the symbol's code.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Unknown,
    Code(u8),
    Missing,
    Skip,
    Stop,
}

/// Bytes by their low four bits. A free entry holds a byte with other low bits, so nothing matches.
#[derive(Clone, Copy)]
struct Nibbles {
    bytes: [u8; 16],
    codes: [u8; 16],
}

impl Nibbles {
    fn new() -> Self {
        Self { bytes: std::array::from_fn(|nibble| !(nibble as u8)), codes: [0; 16] }
    }

    /// Enters `byte` unless its entry is taken, and says whether it did.
    fn insert(&mut self, byte: u8, code: u8) -> bool {
        let nibble = usize::from(byte & 15);
        let free = self.bytes[nibble] & 15 != byte & 15;
        if free {
            (self.bytes[nibble], self.codes[nibble]) = (byte, code);
        }
        free
    }
}

/// Codes the bytes of one piece.
pub(super) struct Coder<F> {
    level: Level,
    meaning: F,
    actions: [Action; 256],
    /// The code of each known symbol, and [`NO_CODE`] for any other byte.
    codes: [u16; 256],
    symbols: [Nibbles; 2],
    blanks: Nibbles,
    missing: Nibbles,
    /// Whether the tables hold every symbol met so far. If not, vectors would stop too often.
    vectorised: bool,
}

impl<F: Fn(u8) -> Result<Meaning, String>> Coder<F> {
    pub fn new(level: Level, meaning: F) -> Self {
        let (actions, codes, blanks) = ([Action::Unknown; 256], [NO_CODE; 256], Nibbles::new());
        Self {
            level,
            meaning,
            actions,
            codes,
            symbols: [blanks; 2],
            blanks,
            missing: blanks,
            vectorised: true,
        }
    }

    /// Adds the symbols from `bytes[at]` on to `piece`, and returns where it met a [`Meaning::Stop`]
    /// or the end.
    pub fn run(&mut self, bytes: &[u8], mut at: usize, piece: &mut Piece) -> Result<usize, Fault> {
        loop {
            let rest = &bytes[at..];
            let (start, mut gaps) = (piece.len, std::mem::take(&mut piece.gaps));
            let out = piece.room(rest.len());
            let (read, written) = if self.vectorised && rest.len() >= LANES {
                dispatch!(self.level, simd => self.scan_vectors(simd, rest, out, start, &mut gaps))
            } else {
                self.scan_bytes(rest, out)
            };
            (piece.len, piece.gaps) = (start + written, gaps);
            at += read;
            let Some(&byte) = bytes.get(at) else { return Ok(at) };
            match self.actions[usize::from(byte)] {
                Action::Unknown => self.learn(byte, piece).map_err(Fault::at(at))?,
                Action::Stop => return Ok(at),
                Action::Skip => at += 1,
                Action::Code(code) => {
                    piece.push(Some(code));
                    at += 1;
                }
                Action::Missing => {
                    let count = bytes[at..].iter().take_while(|&&next| next == byte).count();
                    piece.push_missing(count);
                    at += count;
                }
            }
        }
    }

    #[cold]
    fn learn(&mut self, byte: u8, piece: &mut Piece) -> Result<(), String> {
        self.actions[usize::from(byte)] = match (self.meaning)(byte)? {
            Meaning::Symbol(value) => {
                let code = piece.code(value)?;
                self.codes[usize::from(byte)] = code.into();
                self.vectorised &= self.symbols.iter_mut().any(|table| table.insert(byte, code));
                Action::Code(code)
            }
            Meaning::Blank => {
                self.blanks.insert(byte, 0);
                Action::Skip
            }
            Meaning::Missing => {
                self.missing.insert(byte, 0);
                Action::Missing
            }
            Meaning::Stop => Action::Stop,
        };
        Ok(())
    }

    /// Codes known symbols and passes over known blanks. Returns the bytes read and written.
    fn scan_bytes(&self, bytes: &[u8], out: &mut [u8]) -> (usize, usize) {
        let (mut read, mut written) = (0, 0);
        while let Some(&byte) = bytes.get(read) {
            let eight = bytes[read..].first_chunk::<8>();
            if let Some(codes) = eight.map(|eight| eight.map(|byte| self.codes[usize::from(byte)]))
                && codes.iter().fold(0, |any, code| any | code) < NO_CODE
            {
                out[written..][..8].copy_from_slice(&codes.map(|code| code as u8));
                (read, written) = (read + 8, written + 8);
                continue;
            }
            match self.actions[usize::from(byte)] {
                Action::Code(code) => {
                    out[written] = code;
                    written += 1;
                }
                Action::Skip => {}
                _ => break,
            }
            read += 1;
        }
        (read, written)
    }

    /// As [`Coder::scan_bytes`], over whole vectors. It also adds to the `gaps` of a piece in which
    /// `out` has the position `start`.
    #[inline(always)]
    fn scan_vectors<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        out: &mut [u8],
        start: usize,
        gaps: &mut Vec<Run>,
    ) -> (usize, usize) {
        let [first, second] = &self.symbols;
        let (first_bytes, first_codes) = (table(simd, &first.bytes), table(simd, &first.codes));
        let (second_bytes, second_codes) = (table(simd, &second.bytes), table(simd, &second.codes));
        let (blank_bytes, missing_bytes) =
            (table(simd, &self.blanks.bytes), table(simd, &self.missing.bytes));
        let (mut read, mut written) = (0, 0);
        for vector in bytes.chunks_exact(LANES) {
            let vector = u8x32::from_slice(simd, vector);
            let nibbles = vector & 15;
            let is_first = first_bytes.swizzle_dyn_within_blocks(nibbles).simd_eq(vector);
            let is_symbol =
                is_first | second_bytes.swizzle_dyn_within_blocks(nibbles).simd_eq(vector);
            let codes = is_first.select(
                first_codes.swizzle_dyn_within_blocks(nibbles),
                second_codes.swizzle_dyn_within_blocks(nibbles),
            );
            let out = &mut out[written..][..LANES];
            let symbols = is_symbol.to_bitmask() as u32;
            if symbols == u32::MAX {
                codes.store_slice(out);
                (read, written) = (read + LANES, written + LANES);
                continue;
            }
            let is_missing = missing_bytes.swizzle_dyn_within_blocks(nibbles).simd_eq(vector);
            if symbols | is_missing.to_bitmask() as u32 == u32::MAX {
                is_symbol.select(codes, u8x32::splat(simd, 0)).store_slice(out);
                // A bit for each lane that starts a gap, or is the first after one.
                let mut edges = u64::from(!symbols) ^ u64::from(!symbols) << 1;
                while edges != 0 {
                    let [from, to] = [(); 2].map(|()| {
                        let lane = edges.trailing_zeros() as usize;
                        edges &= edges - 1;
                        start + written + lane
                    });
                    add_gap(gaps, from..to);
                }
                (read, written) = (read + LANES, written + LANES);
                continue;
            }
            codes.compress(is_symbol).store_slice(out);
            let is_blank = blank_bytes.swizzle_dyn_within_blocks(nibbles).simd_eq(vector);
            let known = symbols | is_blank.to_bitmask() as u32;
            if known != u32::MAX {
                let lanes = known.trailing_ones();
                let before = (symbols & ((1 << lanes) - 1)).count_ones();
                return (read + lanes as usize, written + before as usize);
            }
            (read, written) = (read + LANES, written + symbols.count_ones() as usize);
        }
        (read, written)
    }
}

#[inline(always)]
fn table<S: Simd>(simd: S, entries: &[u8; 16]) -> u8x32<S> {
    u8x32::block_splat(u8x16::from_slice(simd, entries))
}

/// The first byte of each item of `bytes`, if the rest of every item is `filler`: the digits of
/// `0,1,1,`, or the low bytes of small integers.
pub(super) fn leading_bytes(level: Level, bytes: &[u8], filler: &[u8]) -> Option<Vec<u8>> {
    #[inline(always)]
    fn gather<const N: usize>(bytes: &[u8], filler: &[u8]) -> Option<Vec<u8>> {
        let word = |item: &[u8]| item.iter().rev().fold(0, |word, &b| word << 8 | u64::from(b));
        let (items, []) = bytes.as_chunks::<N>() else { return None };
        let filler = word(filler);
        items.first().filter(|item| word(&item[1..]) == filler)?;
        let mut leading = vec![0; items.len()];
        for (items, out) in items.chunks(1024).zip(leading.chunks_mut(1024)) {
            let mut difference = [0; N];
            for (item, out) in items.iter().zip(out) {
                *out = item[0];
                for i in 1..N {
                    difference[i] |= item[i] ^ (filler >> (8 * (i - 1))) as u8;
                }
            }
            if difference != [0; N] {
                return None;
            }
        }
        Some(leading)
    }
    dispatch!(level, _ => match filler.len() + 1 {
        2 => gather::<2>(bytes, filler),
        3 => gather::<3>(bytes, filler),
        4 => gather::<4>(bytes, filler),
        8 => gather::<8>(bytes, filler),
        _ => None,
    })
}
