//! Counts one bucket of a [`Partitioned`] count.
//!
//! Its remainders go to a small table of bytes, for a *group* of neighbouring blocks at a time: one
//! increment of `abef` counts both `ab..e` and `b..ef`. Summed down to each block of the group, that table
//! is added to the large one, where it covers a *stretch* for each value of the symbols before the key.

use std::ops::Range;

use super::Partitioned;
use crate::Result;
use crate::cpu::blocks::counters::{Adder, Counter};
use crate::cpu::blocks::divisor::Divisor;
use crate::cpu::vector::{prefetch, prefetch_far};
use crate::zeroed::Zeroed;

/// A bucket with fewer remainders than one for this many cells is added to the large table directly.
const CELLS_PER_DIRECT: u64 = 1024;
/// How much of the large table is asked for at once.
const PREFETCH_BYTES: usize = 256;
/// How many sums wait in the nearest cache to be added to it.
const SUMS: usize = 1 << 13;

/// Where the blocks of a bucket lie in the large table.
#[derive(Clone, Copy)]
pub(super) struct Stretches {
    pub plan: Partitioned,
    pub alphabet: u64,
    pub keys: u64,
    /// What was taken off each code as it was read.
    pub origin: u64,
}

impl Stretches {
    fn power(self, symbols: usize) -> u64 {
        self.alphabet.pow(symbols as u32)
    }

    /// The codes, in stretches, of the blocks that have so many symbols `before` this key.
    fn of(self, key: u64, before: usize) -> impl Iterator<Item = Range<u64>> {
        let len = self.plan.cells / self.power(before);
        let starts =
            (0..self.power(before)).map(move |i| self.origin + (i * self.keys + key) * len);
        starts.map(move |start| start..start + len)
    }

    /// The code of one of those blocks, from the part of its remainder that ends with it.
    fn code(self, key: u64, before: usize, part: u64) -> u64 {
        let (len, cell) = (self.plan.cells / self.power(before), part % self.plan.cells);
        self.origin + (cell / len * self.keys + key) * len + cell % len
    }
}

/// One thread's small table.
pub(super) struct SmallTable {
    stretches: Stretches,
    /// A counter for each group. They count down, as reaching zero is the cheapest thing to test for.
    groups: Zeroed<u8>,
    /// Where a counter starts: so low that the sum of those that hold a block fits a byte too.
    start: u8,
    /// A counter's index, once for each time that it has reached zero and started again.
    full: Vec<u32>,
    sums: Vec<u8>,
    /// Addresses in the large table that will be needed next.
    wanted: Vec<usize>,
}

impl SmallTable {
    pub fn new(stretches: Stretches) -> Result<Self> {
        let (cells, endings) = (stretches.plan.cells, stretches.power(stretches.plan.group - 1));
        let (mut groups, start) = (Zeroed::new((cells * endings) as usize)?, (255 / endings) as u8);
        groups.fill(start);
        Ok(Self {
            stretches,
            groups,
            start,
            full: Vec::new(),
            sums: vec![0; SUMS],
            wanted: Vec::new(),
        })
    }

    /// Adds the blocks of the bucket of `key`, whose remainders are `parts`.
    #[inline(always)]
    pub fn add<C: Counter, D: Divisor>(&mut self, key: u64, parts: &[&[u32]], adder: &Adder<C>) {
        let stretches @ Stretches { plan: Partitioned { stride, group, cells, .. }, .. } =
            self.stretches;
        let len: usize = parts.iter().map(|part| part.len()).sum();
        if len as u64 * CELLS_PER_DIRECT < cells {
            for &remainder in parts.iter().copied().flatten() {
                for before in 0..stride {
                    let part = u64::from(remainder) / stretches.power(before);
                    adder.add_one(stretches.code(key, before, part), 1);
                }
            }
            return;
        }
        for first in (0..stride).step_by(group) {
            self.wanted.clear();
            for codes in (first..first + group).flat_map(|before| stretches.of(key, before)) {
                let (lock, counters) = adder.addresses(codes);
                prefetch_far(lock);
                self.wanted.extend(counters.step_by(PREFETCH_BYTES));
            }
            self.increment::<D>(parts, len, stretches.power(first));
            self.full.sort_unstable();
            for member in (0..group).rev() {
                self.add_member(key, first + member, member, adder);
            }
            self.full.clear();
        }
    }

    /// Counts the `len` remainders of `parts` without their symbols below `unit`. That takes no bandwidth,
    /// so the large table is fetched meanwhile.
    #[inline(always)]
    fn increment<D: Divisor>(&mut self, parts: &[&[u32]], len: usize, unit: u64) {
        let (groups, full, start) = (&mut self.groups[..], &mut self.full, self.start);
        let digits = D::digits(unit, groups.len() as u64);
        let mut increment = |remainder: u32| {
            let index = digits(remainder);
            // SAFETY: `digits` gives less than the length.
            let counter = unsafe { groups.get_unchecked_mut(index) };
            *counter = counter.wrapping_sub(1);
            if *counter == 0 {
                *counter = note(full, index as u32, start);
            }
        };
        // How many of `wanted` are due after each sixteen remainders, in units of 2^-20.
        let (pace, mut due, mut asked) = ((self.wanted.len() << 20) / len.max(1) * 16, 0, 0);
        for (i, part) in parts.iter().enumerate() {
            let next = parts.get(i + 1).unwrap_or(part).as_ptr();
            let (sixteens, rest) = part.as_chunks::<16>();
            for (at, sixteen) in sixteens.iter().enumerate() {
                prefetch(next.wrapping_add(16 * at).cast());
                due += pace;
                while asked < due >> 20 {
                    for line in (0..PREFETCH_BYTES).step_by(64) {
                        prefetch_far(self.wanted[asked] + line);
                    }
                    asked += 1;
                }
                for &remainder in sixteen {
                    increment(remainder);
                }
            }
            rest.iter().for_each(|&remainder| increment(remainder));
        }
    }

    /// Adds the oldest block of each group, which has so many symbols `before` the key and so many
    /// `newer` blocks after it, and then sums the table over that block's first symbol.
    #[inline(always)]
    fn add_member<C: Counter>(&mut self, key: u64, before: usize, newer: usize, adder: &Adder<C>) {
        let (stretches, family) = (self.stretches, self.stretches.power(newer) as usize);
        for same in self.full.chunk_by(u32::eq) {
            let code = stretches.code(key, before, u64::from(same[0]) / family as u64);
            adder.add_one(code, same.len() as u64 * u64::from(self.start));
        }
        let groups = &mut self.groups[..stretches.plan.cells as usize * family];
        let parts = groups.chunks_mut(groups.len() / stretches.power(before) as usize);
        let untouched = self.start * stretches.power(stretches.plan.group - 1) as u8;
        for (codes, groups) in stretches.of(key, before).zip(parts) {
            let firsts = codes.step_by(self.sums.len());
            for (first, groups) in firsts.zip(groups.chunks_mut(self.sums.len() * family)) {
                let sums = &mut self.sums[..groups.len() / family];
                sum_families(groups, family, untouched, self.start, sums);
                adder.add(first, sums);
            }
        }
        if newer > 0 {
            let (kept, dropped) = groups.split_at_mut(groups.len() / stretches.alphabet as usize);
            let start = self.start;
            for dropped in dropped.chunks_mut(kept.len()) {
                for (kept, dropped) in kept.iter_mut().zip(dropped) {
                    *kept += std::mem::replace(dropped, start);
                }
            }
        }
    }
}

#[cold]
#[inline(never)]
fn note(list: &mut Vec<u32>, index: u32, start: u8) -> u8 {
    list.push(index);
    start
}

/// How far each `family` of neighbouring counters has counted down from its `untouched` sum. Single
/// counters are not needed again, and go back to `start`.
///
/// No sum passes 255, so a multiplication by 0x0101 adds up a word's bytes in its highest.
#[inline(always)]
fn sum_families(values: &mut [u8], family: usize, untouched: u8, start: u8, sums: &mut [u8]) {
    match family {
        1 => {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum = untouched - std::mem::replace(value, start);
            }
        }
        2 => {
            for (sum, &word) in sums.iter_mut().zip(values.as_chunks().0) {
                *sum = untouched - (u16::from_le_bytes(word).wrapping_mul(0x0101) >> 8) as u8;
            }
        }
        4 => {
            for (sum, &word) in sums.iter_mut().zip(values.as_chunks().0) {
                *sum = untouched - (u32::from_le_bytes(word).wrapping_mul(0x0101_0101) >> 24) as u8;
            }
        }
        8 => {
            for (sum, &word) in sums.iter_mut().zip(values.as_chunks().0) {
                *sum = untouched
                    - (u64::from_le_bytes(word).wrapping_mul(0x0101_0101_0101_0101) >> 56) as u8;
            }
        }
        _ => {
            for (sum, values) in sums.iter_mut().zip(values.chunks_exact(family)) {
                *sum = untouched - values.iter().sum::<u8>();
            }
        }
    }
}
