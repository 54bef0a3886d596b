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

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::past::read;
use super::polynomial::{Polynomial, add_shifted, bit};
use crate::{Engine, Result, Sequence};

/// Fewer bits than this, in all lanes together, are done sooner than another thread wakes.
const PARALLEL_BITS: u64 = 1 << 15;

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
    /// For each lane, its shortest recurrence, in strides, and the number of bits that start it off.
    /// Any stretch has one that starts off from about half of its bits.
    pub fn shortest_recurrences(
        &self,
        bits: Sequence,
        lanes: &[Lane],
    ) -> Result<Vec<(Polynomial, u64)>> {
        let solve = |lane: &Lane| {
            self.advance(lane.len)?;
            let words = gather(bits, *lane);
            Ok(dispatch!(self.level(), _ => shortest(words, lane.len as usize)))
        };
        match lanes.iter().map(|lane| lane.len).sum() {
            ..PARALLEL_BITS => lanes.iter().map(solve).collect(),
            _ => self.install(|| lanes.par_iter().with_max_len(8).map(solve).collect()),
        }
    }
}

/// The bits of a lane, the first the lowest.
fn gather(bits: Sequence, Lane { start, stride, len }: Lane) -> Vec<u64> {
    let bytes = read(bits, start..start + len * stride);
    let mut words = vec![0; len as usize / 64 + 1];
    for (index, at) in (0..len as usize).map(|index| (index, index * stride as usize)) {
        words[index / 64] |= u64::from(bytes[at / 8] >> (7 - at % 8) & 1) << (index % 64);
    }
    words
}

#[derive(Clone)]
struct Recurrence {
    terms: Vec<u64>,
    errors: Vec<u64>,
    /// The bits that start it off.
    start: usize,
}

#[inline(always)]
fn shortest(bits: Vec<u64>, len: usize) -> (Polynomial, u64) {
    let mut terms = vec![0; bits.len()];
    terms[0] = 1;
    let mut best = Recurrence { terms, errors: bits, start: 0 };
    let (mut earlier, mut spare, mut earlier_end) = (best.clone(), best.clone(), 0);
    for at in 0..len {
        if !bit(&best.errors, at) {
            continue;
        }
        let (grows, word) = (2 * best.start <= at, at / 64);
        if grows {
            let used = best.start / 64 + 1;
            spare.terms[..used].copy_from_slice(&best.terms[..used]);
            spare.errors[word..].copy_from_slice(&best.errors[word..]);
            spare.start = best.start;
        }
        let shift = at + 1 - earlier_end;
        add_shifted(&mut best.terms, &earlier.terms[..=earlier.start / 64], shift, 0);
        add_shifted(&mut best.errors, &earlier.errors, shift, word);
        if grows {
            (best.start, earlier_end) = (at + 1 - best.start, at + 1);
            std::mem::swap(&mut earlier, &mut spare);
        }
    }
    (Polynomial::of_words(best.terms), best.start as u64)
}
