//! One bit for each position of a tile, so that a vector instruction treats hundreds at once.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

/// The words of the widest vector. Planes are whole vectors long.
pub(super) const VECTOR_WORDS: usize = 8;

/// Position `p` is bit `p % 64` of word `p / 64`.
#[derive(Clone)]
pub(super) struct Plane {
    pub level: Level,
    pub words: Vec<u64>,
}

impl Plane {
    pub fn zeros(level: Level, len: usize) -> Self {
        Self { level, words: vec![0; len.div_ceil(64).next_multiple_of(VECTOR_WORDS)] }
    }

    /// A plane whose first `len` bits are set.
    pub fn ones(level: Level, len: usize) -> Self {
        let mut plane = Self::zeros(level, len);
        plane.words[..len / 64].fill(u64::MAX);
        if !len.is_multiple_of(64) {
            plane.words[len / 64] = low_bits(len % 64);
        }
        plane
    }

    /// A plane that is set in `ranges`, which must not overlap. Marks their ends and fills by a
    /// running parity, so that millions of short ranges cause no branch.
    pub fn from_ranges(
        level: Level,
        len: usize,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let mut plane = Self::zeros(level, len);
        let words = plane.words.len();
        plane.words.push(0);
        for range in ranges {
            plane.words[range.start / 64] ^= 1 << (range.start % 64);
            plane.words[range.end / 64] ^= 1 << (range.end % 64);
        }
        plane.words.truncate(words);
        dispatch!(level, _ => for word in &mut plane.words {
            for shift in [1, 2, 4, 8, 16, 32] {
                *word ^= *word << shift;
            }
        });
        let mut inside = 0;
        for word in &mut plane.words {
            let flips = (word.cast_signed() >> 63).cast_unsigned();
            *word ^= inside;
            inside ^= flips;
        }
        plane
    }

    /// A plane as long as this one, all clear.
    pub fn blank(&self) -> Self {
        Self::zeros(self.level, self.words.len() * 64)
    }

    /// Replaces each word by `combine` of it and the same word of `other`.
    pub fn update(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        dispatch!(self.level, _ => combine_words(&mut self.words, &other.words, &combine));
    }

    /// Keeps the positions at which `other` has `bit`.
    pub fn keep(&mut self, other: &Self, bit: bool) {
        let flip = if bit { 0 } else { u64::MAX };
        self.update(other, move |word, other| word & (other ^ flip));
    }

    pub fn is_clear(&self) -> bool {
        self.words.chunks(64).all(|words| words.iter().fold(0, |any, word| any | word) == 0)
    }

    pub fn count_ones(&self) -> u64 {
        dispatch!(self.level, _ => {
            let mut ones = 0;
            for word in &self.words {
                ones += u64::from(word.count_ones());
            }
            ones
        })
    }

    /// The 64 bits from `position` on, clear past the end.
    #[inline(always)]
    pub fn word_at(&self, position: usize) -> u64 {
        let word = |index: usize| u128::from(self.words.get(index).copied().unwrap_or(0));
        ((word(position / 64 + 1) << 64 | word(position / 64)) >> (position % 64)) as u64
    }

    /// A plane of `len` bits that holds these ranges of this one, each at its new position.
    pub fn rearranged(&self, len: usize, moves: &[Move]) -> Self {
        let mut plane = Self::zeros(self.level, len);
        for Move { from, to } in moves {
            let (mut from, mut to, end) = (from.start, *to, from.end);
            while from < end {
                let bits = (64 - to % 64).min(end - from);
                plane.words[to / 64] |= (self.word_at(from) & low_bits(bits)) << (to % 64);
                (from, to) = (from + bits, to + bits);
            }
        }
        plane
    }
}

/// A function of its own tells the compiler that its arguments do not overlap, so it vectorises.
#[inline(always)]
fn combine_words(words: &mut [u64], others: &[u64], combine: &impl Fn(u64, u64) -> u64) {
    for (word, &other) in words.iter_mut().zip(others) {
        *word = combine(*word, other);
    }
}

/// Positions that go elsewhere.
pub(super) struct Move {
    pub from: Range<usize>,
    pub to: usize,
}

/// A word whose lowest `bits` are set, for `bits` from 1 to 64.
#[inline(always)]
pub(super) const fn low_bits(bits: usize) -> u64 {
    u64::MAX >> (64 - bits)
}
