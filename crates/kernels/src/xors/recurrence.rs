//! The shortest linear recurrence of a stretch of bits, by the algorithm of Berlekamp and Massey.
//!
//! It keeps the best recurrence so far, and the errors that this makes on all later bits. At an error
//! it adds an earlier recurrence, shifted so that the error which ended that one cancels this one.
//! Errors add as the recurrences do, so no step has to evaluate one:
//!
//! ```text
//! bits                 1 1 0 1 1 0 1 1
//! errors of 1 + z      . 0 1 1 0 1 1 0     the first is at bit 2
//! errors of z²         . . 1 1 0 1 1 0     the recurrence 1, which failed at bit 0, shifted by 2
//! their sum            . . 0 0 0 0 0 0     1 + z + z² makes none
//! ```
//!
//! Most stretches have no short recurrence. So only the errors are followed, and the recurrence is
//! built afterwards, from the steps that were taken, if it is short.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::past::{Lines, read};
use super::polynomial::{Polynomial, add_shifted, bit, shifted};
use crate::{Engine, Result, Sequence};

/// Fewer bits than this, in all lanes together, are done sooner than another thread wakes.
const PARALLEL_BITS: u64 = 1 << 15;
/// The words of errors that are added at a time: a vector of the widest kind.
const VECTOR_WORDS: usize = 8;

/// Evenly spaced positions, such as one bit of each word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// The first.
    pub start: u64,
    /// The distance from each to the next.
    pub stride: u64,
    /// How many there are.
    pub len: u64,
}

impl Engine {
    /// For each lane, its shortest recurrence, in strides, if that predicts `margin` bits beyond those
    /// that fix it. With no margin, any stretch is likely to have one.
    pub fn shortest_recurrences(
        &self,
        bits: Sequence,
        lanes: &[Lane],
        margin: u64,
    ) -> Result<Vec<Option<Polynomial>>> {
        let solve = |lane: &Lane| {
            self.advance(lane.len)?;
            let words = gather(bits, *lane);
            let (steps, start) = dispatch!(self.level(), _ => steps(&words, lane.len as usize));
            let is_short = 2 * start as u64 + margin <= lane.len;
            Ok(is_short.then(|| dispatch!(self.level(), _ => recurrence(&steps, start))))
        };
        match lanes.iter().map(|lane| lane.len).sum() {
            ..PARALLEL_BITS => lanes.iter().map(solve).collect(),
            _ => self.install(|| lanes.par_iter().with_max_len(8).map(solve).collect()),
        }
    }
}

/// The bits of a lane, the first the lowest.
fn gather(bits: Sequence, Lane { start, stride, len }: Lane) -> Vec<u64> {
    let bytes = read(bits, start..start + len * stride, 0);
    let mut words = vec![0; len as usize / 64 + 1];
    for (index, at) in (0..len as usize).map(|index| (index, index * stride as usize)) {
        words[index / 64] |= u64::from(bytes[at / 8] >> (7 - at % 8) & 1) << (index % 64);
    }
    words
}

/// An error, and how it was cancelled.
struct Step {
    /// How far the earlier recurrence was shifted.
    shift: usize,
    /// Whether the best recurrence grew longer, and what it had been became the earlier one.
    grows: bool,
}

/// The steps to the shortest recurrence of `len` bits, and the number of bits that start it off.
#[inline(always)]
fn steps(bits: &[u64], len: usize) -> (Vec<Step>, usize) {
    // A sum starts at a whole vector, and so reads words that lie before the first.
    const LEAD: usize = 2 * VECTOR_WORDS;
    let mut all = Lines::zeros(3 * 8 * (LEAD + bits.len()).next_multiple_of(VECTOR_WORDS));
    let all: &mut [u64] = bytemuck::cast_slice_mut(&mut all);
    let (mut best, others) = all.split_at_mut(all.len() / 3);
    let (mut earlier, mut sum) = others.split_at_mut(best.len());
    best[LEAD..][..bits.len()].copy_from_slice(bits);
    earlier.copy_from_slice(best);
    let (mut steps, mut start, mut earlier_end) = (Vec::with_capacity(len), 0, 0);
    for at in 0..len {
        if !bit(&best[LEAD..], at) {
            continue;
        }
        let (shift, grows) = (at + 1 - earlier_end, 2 * start <= at);
        let first = LEAD + at / 64 / VECTOR_WORDS * VECTOR_WORDS;
        let [words, before] = [0, 1].map(|back| vectors(&earlier[first - shift / 64 - back..]));
        let terms = vectors(&best[first..]).iter().zip(words.iter().zip(before));
        for (sum, (own, (words, before))) in sum[first..].as_chunks_mut().0.iter_mut().zip(terms) {
            *sum = std::array::from_fn::<_, VECTOR_WORDS, _>(|i| {
                own[i] ^ shifted(words[i], before[i], shift)
            });
        }
        std::mem::swap(&mut best, &mut sum);
        if grows {
            (start, earlier_end) = (at + 1 - start, at + 1);
            std::mem::swap(&mut earlier, &mut sum);
        }
        steps.push(Step { shift, grows });
    }
    (steps, start)
}

#[inline(always)]
fn vectors(words: &[u64]) -> &[[u64; VECTOR_WORDS]] {
    words.as_chunks().0
}

/// The recurrence to which `steps` lead, whose degree is at most `start`.
#[inline(always)]
fn recurrence(steps: &[Step], start: usize) -> Polynomial {
    let mut best = vec![0; start / 64 + 1];
    best[0] = 1;
    let (mut earlier, mut before) = (best.clone(), best.clone());
    for &Step { shift, grows } in steps {
        if grows {
            before.copy_from_slice(&best);
        }
        add_shifted(&mut best, &earlier, shift);
        if grows {
            std::mem::swap(&mut earlier, &mut before);
        }
    }
    Polynomial::of_words(best)
}
