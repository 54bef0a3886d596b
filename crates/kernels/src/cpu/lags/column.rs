//! A number for each position of a tile, held as one [`Plane`] for each of its binary digits.
//!
//! ```text
//! numbers     2 0 - 3    the third is absent
//! digits[1]   1 0 ? 1
//! digits[0]   0 0 ? 1
//! valid       1 1 0 1
//! ```
//!
//! A series at some lag is a column, and so is a context: appending one column to another as its
//! last digit gives the index of their joint value.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bits::{load_words, transpose};
use super::plane::{Move, Plane};

#[derive(Clone)]
pub(super) struct Column {
    /// The least significant first. They mean nothing where the number is absent.
    pub digits: Vec<Plane>,
    pub valid: Plane,
    /// One more than the largest number.
    pub values: usize,
}

/// The binary digits that the numbers `0..values` need.
pub(super) fn digits_for(values: usize) -> usize {
    values.next_power_of_two().ilog2() as usize
}

impl Column {
    /// Zero at each of `len` positions.
    pub fn zero(level: Level, len: usize) -> Self {
        Self { digits: Vec::new(), valid: Plane::ones(level, len), values: 1 }
    }

    /// `self * last.values + last`, where both are valid.
    pub fn append(mut self, mut last: Self) -> Self {
        let radix = last.values;
        last.values *= self.values;
        last.valid.keep(&self.valid, true);
        if radix.is_power_of_two() {
            last.digits.append(&mut self.digits);
            return last;
        }
        last.digits.resize(digits_for(last.values), self.valid.blank());
        for shift in (0..last.digits.len()).filter(|shift| radix >> shift & 1 == 1) {
            add(&mut last.digits[shift..], &self.digits, self.valid.blank());
        }
        last
    }

    /// Where the number is valid and is `value`.
    pub fn equals(&self, value: usize) -> Plane {
        let mut plane = self.valid.clone();
        for (power, digit) in self.digits.iter().enumerate() {
            plane.keep(digit, value >> power & 1 == 1);
        }
        plane
    }

    /// Among the first `len` positions, makes `value` absent, and what was absent `value`.
    pub fn swap_with_absent(&mut self, value: usize, len: usize) {
        let was_value = self.equals(value);
        for (power, digit) in self.digits.iter_mut().enumerate() {
            let filler = if value >> power & 1 == 1 { u64::MAX } else { 0 };
            digit.update(&self.valid, move |digit, valid| digit & valid | filler & !valid);
        }
        self.valid = Plane::ones(was_value.level, len);
        self.valid.keep(&was_value, false);
    }

    /// See [`Plane::rearranged`]. The number is absent between the moved ranges.
    pub fn rearranged(&self, len: usize, moves: &[Move]) -> Self {
        Self {
            digits: self.digits.iter().map(|digit| digit.rearranged(len, moves)).collect(),
            valid: self.valid.rearranged(len, moves),
            values: self.values,
        }
    }

    /// Replaces `numbers` by the number at each position, shifted left by `shift`. An absent one is
    /// written as 2^digits, just past the others. All must fit in 16 bits.
    pub fn write_numbers(&self, shift: usize, numbers: &mut Vec<u16>) {
        numbers.resize(64 * self.valid.words.len(), 0);
        dispatch!(self.valid.level, simd => self.write_vectors(simd, shift, numbers));
    }

    #[inline(always)]
    fn write_vectors<S: Simd>(&self, simd: S, shift: usize, numbers: &mut [u16]) {
        for (vector, numbers) in numbers.chunks_exact_mut(64 * S::u64s::LEN).enumerate() {
            let (mut rows, valid) = self.rows::<S, 16>(simd, vector, shift);
            rows[shift + self.digits.len()] = !valid;
            transpose::<S>(&mut rows, 1);
            for (first, row) in rows.iter().enumerate() {
                let fields: &[u16] = bytemuck::cast_slice(row.as_slice());
                for (sixteen, &number) in numbers.chunks_exact_mut(16).zip(fields) {
                    sixteen[first] = number;
                }
            }
        }
    }

    /// One vector of each digit, from row `first` on and clear where the number is absent; and where
    /// it is valid.
    #[inline(always)]
    pub fn rows<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        vector: usize,
        first: usize,
    ) -> ([S::u64s; ROWS], S::u64s) {
        let valid = load_words(simd, &self.valid.words[vector * S::u64s::LEN..]);
        let mut rows = [S::u64s::splat(simd, 0); ROWS];
        for (row, digit) in rows[first..].iter_mut().zip(&self.digits) {
            *row = load_words(simd, &digit.words[vector * S::u64s::LEN..]) & valid;
        }
        (rows, valid)
    }

    /// Visits each value that occurs, with its positions.
    pub fn for_each_value(&self, visit: &mut dyn FnMut(usize, Plane)) {
        let mut pending = vec![(0, self.digits.len(), self.valid.clone())];
        while let Some((value, digits_left, mut plane)) = pending.pop() {
            if value >= self.values || plane.is_clear() {
                continue;
            }
            let Some(power) = digits_left.checked_sub(1) else {
                visit(value, plane);
                continue;
            };
            let mut high = plane.clone();
            high.keep(&self.digits[power], true);
            plane.keep(&self.digits[power], false);
            pending.extend([(value | 1 << power, power, high), (value, power, plane)]);
        }
    }
}

/// Ripple-carry addition at every position.
fn add(sum: &mut [Plane], term: &[Plane], mut carry: Plane) {
    let zero = carry.blank();
    for (power, sum) in sum.iter_mut().enumerate() {
        let terms = term.get(power).unwrap_or(&zero).words.iter().zip(&mut carry.words);
        dispatch!(zero.level, _ => for (sum, (&term, carry)) in sum.words.iter_mut().zip(terms) {
            let odd = *sum ^ term;
            (*sum, *carry) = (odd ^ *carry, *sum & term | odd & *carry);
        });
    }
}
