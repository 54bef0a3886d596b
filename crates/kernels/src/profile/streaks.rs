//! Finds the longest streaks of one symbol, as long stretches in which a word equals itself one symbol
//! later. Once a streak must be several bytes long to count, a search of the equal bytes will do.

use std::cmp::Reverse;

use fearless_simd::prelude::*;

use crate::Sequence;

/// Consecutive positions of a run that hold one symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Streak {
    /// The symbol.
    pub symbol: u8,
    /// The first position.
    pub start: u64,
    /// The number of positions.
    pub len: u64,
}

impl Streak {
    /// A [`Profile`] has streaks besides the longest if they take this many bits,
    pub const LONG_BITS: u64 = 128;
    /// and at most so many in all.
    pub const KEPT: usize = 16;
}

/// The longest streaks so far.
pub(super) struct Streaks<'a> {
    sequence: Sequence<'a>,
    pub kept: Vec<Streak>,
    /// No streak is left to find before this position.
    seen: u64,
    /// A bit for each bit or byte that is searched, the first the highest.
    marks: Vec<u64>,
}

impl<'a> Streaks<'a> {
    pub fn new(sequence: Sequence<'a>) -> Self {
        let first = sequence.runs().next().map(|run| run.start);
        let first = first.map(|start| Streak { symbol: sequence.symbol(start), start, len: 1 });
        Self { sequence, kept: Vec::from_iter(first), seen: 0, marks: Vec::new() }
    }

    fn long(&self) -> u64 {
        Streak::LONG_BITS.div_ceil(self.sequence.width() as u64)
    }

    pub fn keep(&mut self, streak: Streak) {
        self.kept.push(streak);
        self.kept.sort_by_key(|streak| (Reverse(streak.len), streak.start));
        self.kept.dedup();
        let long = self.kept.partition_point(|streak| streak.len >= self.long());
        self.kept.truncate(long.clamp(1, Streak::KEPT));
    }

    /// The length from which a later streak is kept.
    fn least(&self) -> u64 {
        let to_beat = self.kept.last().map_or(1, |last| last.len) + 1;
        if self.kept.len() == Streak::KEPT { to_beat } else { to_beat.min(self.long()) }
    }

    /// Looks among the words of the pairs from `start` on, which are whole vectors of the widest kind.
    #[inline(always)]
    pub fn search<S: Simd>(&mut self, simd: S, start: u64, earlier: &[u64], later: &[u64]) {
        let width = self.sequence.width() as u64;
        let position = |bit: u64| start + bit.div_ceil(width);
        if self.seen > position(64 * earlier.len() as u64) {
            return;
        }
        let bits = (self.least() - 1) * width;
        let (unit, needed) = if bits >= 23 { (8, (bits - 7) / 8) } else { (1, bits) };
        let mut marks = std::mem::take(&mut self.marks);
        marks.clear();
        if unit == 1 {
            marks.extend(earlier.iter().zip(later).map(|(earlier, later)| !(earlier ^ later)));
        } else {
            marks.resize(earlier.len() / 8, 0);
            let vectors = earlier.as_chunks().0.iter().zip(later.as_chunks().0);
            for (marks, (earlier, later)) in marks.iter_mut().zip(vectors) {
                *marks = equal_bytes(simd, earlier, later);
            }
        }
        keep_starts(&mut marks, needed);
        if marks.iter().fold(0, |any, word| any | word) != 0 {
            for (first, &(mut word)) in (0..).step_by(64).zip(&marks) {
                while word != 0 && self.seen <= position(unit * (first + 63)) {
                    let mark = u64::from(word.leading_zeros());
                    word &= !(1 << 63 >> mark);
                    if position(unit * (first + mark)) >= self.seen {
                        self.measure(position(unit * (first + mark)));
                    }
                }
            }
        }
        self.marks = marks;
    }

    /// Keeps the streak that holds `position`, if there is one and it is long enough.
    #[inline(never)]
    fn measure(&mut self, position: u64) {
        let (sequence, width) = (self.sequence, self.sequence.width());
        let before = sequence.slice(0..position + 1).runs().next_back();
        let rest = sequence.slice(position..sequence.len()).runs().next();
        let Some(first) = before.filter(|run| run.end > position).map(|run| run.start) else {
            self.seen = rest.map_or(u64::MAX, |run| position + run.start);
            return;
        };
        let (last, step) = (position + rest.map_or(0, |run| run.end - 1), 56 / width as u64);
        // The bits in which the `len` symbols from `at` differ from the ones after them.
        let differing = |at: u64, len: u64| {
            let block = sequence.packed_block(at, len as usize + 1);
            (block ^ block >> width) & ((1 << (len as usize * width)) - 1)
        };
        let (mut start, mut end) = (position, position);
        while start > first {
            let len = step.min(start - first);
            let equal =
                len.min(u64::from(differing(start - len, len).trailing_zeros()) / width as u64);
            start -= equal;
            if equal < len {
                break;
            }
        }
        while end < last {
            let len = step.min(last - end);
            let equal =
                len - u64::from(64 - differing(end, len).leading_zeros()).div_ceil(width as u64);
            end += equal;
            if equal < len {
                break;
            }
        }
        self.seen = end + 1;
        if self.seen - start >= self.least() {
            self.keep(Streak { symbol: sequence.symbol(start), start, len: self.seen - start });
        }
    }
}

/// A bit for each byte of eight words, set where they are equal.
#[inline(always)]
fn equal_bytes<S: Simd>(simd: S, earlier: &[u64; 8], later: &[u64; 8]) -> u64 {
    let mut marks = 0;
    for word in (0..8).step_by(S::u64s::LEN) {
        let earlier = S::u64s::from_slice(simd, &earlier[word..word + S::u64s::LEN]);
        let later = S::u64s::from_slice(simd, &later[word..word + S::u64s::LEN]);
        marks |= earlier.to_bytes().simd_eq(later.to_bytes()).to_bitmask() << (8 * word);
    }
    marks.swap_bytes()
}

/// Keeps the marks that start `needed` in a row, or 64 of them, or that go on to the end.
#[inline(always)]
fn keep_starts(marks: &mut Vec<u64>, needed: u64) {
    let mut reached = 1;
    marks.push(u64::MAX);
    let words = &mut marks[..];
    while reached < needed.min(64) {
        let shift = reached.min(needed.min(64) - reached);
        for at in 1..words.len() {
            words[at - 1] &= words[at - 1] << shift | words[at] >> (64 - shift);
        }
        reached += shift;
    }
    marks.pop();
}
