//! Draws a binary MTD 64 bits at a time.
//!
//! In such a chain each position is a constant, or a copy of the bit at one lag, perhaps negated,
//! and which of these does not depend on the past. So the choices are drawn first, as masks and in
//! parallel, and then the copies are made word by word. The oldest bit of a word is its highest.
//!
//! ```text
//! choice     1   0   lag 2   not lag 1   lag 2
//! bit        1   0   1       0           1
//! ```

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use rayon::prelude::*;

use crate::mtd::Mtd;

/// The words whose choices one generator draws. Each group has a generator of its own, so that the
/// path does not depend on the threads.
const GROUP: usize = 8;
/// The groups in a task. A shorter draw uses no threads.
const TASK: usize = 128;

type Mask = [u64; GROUP];

/// The state of a path that is being drawn: the seed of the next group, and the newest words.
pub(super) struct BitSampler {
    /// Each lag, and all ones if its copies are negated.
    copies: Vec<(usize, u64)>,
    /// A uniform 64-bit number chooses the first copy whose bound it is under; under the last
    /// bound it chooses a 1, and otherwise a 0. `None` is above every number.
    bounds: Vec<Option<u64>>,
    /// What the next group's generator is seeded with.
    key: u64,
    /// At least the words that the largest lag reaches.
    words: Vec<u64>,
    reach: usize,
    masks: Vec<Mask>,
}

impl BitSampler {
    /// What [`Self::draw`] rounds up to.
    const GROUP_BITS: usize = 64 * GROUP;

    /// A chain whose past is fair bits.
    pub fn new(lags: &[u64], mtd: &Mtd, seed: u64) -> Self {
        let mtd = mtd.identifiable();
        let negations = mtd.matrices.iter().map(|rows| if rows[0][1] > 0.5 { u64::MAX } else { 0 });
        let copies = lags.iter().map(|&lag| lag as usize).zip(negations).collect();
        let ones = mtd.weights[0] * mtd.base[1];
        let bounds = mtd.weights[1..].iter().chain([&ones]).scan(0.0, |sum, weight| {
            *sum += weight;
            Some((*sum < 1.0).then_some((*sum * 2f64.powi(64)) as u64))
        });
        let mut seeds = SplitMix64::seed_from_u64(seed);
        let key = seeds.next_u64();
        let reach = lags.last().map_or(0, |&lag| lag as usize / 64 + 1);
        let words = (0..reach).map(|_| seeds.next_u64()).collect();
        Self { copies, bounds: bounds.collect(), key, words, reach, masks: Vec::new() }
    }

    /// The next `bits` bits, and as many more as fill their last group.
    pub fn draw(&mut self, bits: usize) -> &[u64] {
        let (groups, choices) = (bits.div_ceil(Self::GROUP_BITS), self.bounds.len());
        self.masks.resize(groups * choices, [0; GROUP]);
        let (bounds, key) = (&self.bounds, self.key);
        let task = |(task, masks): (usize, &mut [Mask])| {
            let mut ties = vec![[0; GROUP]; choices];
            for (group, masks) in (task * TASK..).zip(masks.chunks_exact_mut(choices)) {
                choose(bounds, key.wrapping_add(group as u64), masks, &mut ties);
            }
        };
        if groups > TASK {
            self.masks.par_chunks_mut(TASK * choices).enumerate().for_each(task);
        } else {
            task((0, &mut self.masks));
        }
        self.key = key.wrapping_add(groups as u64);

        if self.words.len() > 2 * self.reach {
            self.words.drain(..self.words.len() - self.reach);
        }
        let start = self.words.len();
        self.words.resize(start + groups * GROUP, 0);
        let near = self.copies.partition_point(|&(lag, _)| lag < 64);
        for (masks, first) in self.masks.chunks_exact(choices).zip((start..).step_by(GROUP)) {
            for lane in 0..GROUP {
                let now = first + lane;
                let mut known = masks[choices - 1][lane];
                for (&(lag, negation), mask) in self.copies.iter().zip(masks) {
                    let at = now - lag / 64;
                    let pair = u128::from(self.words[at - 1]) << 64 | u128::from(self.words[at]);
                    known |= mask[lane] & ((pair >> (lag % 64)) as u64 ^ negation);
                }
                // Copies from within the word: each round settles the next link of their chains.
                let (mut word, mut change) = (known, known);
                while change != 0 {
                    let copies = self.copies[..near].iter().zip(masks);
                    change =
                        copies.fold(0, |all, (&(lag, _), mask)| all | mask[lane] & change >> lag);
                    word ^= change;
                }
                self.words[now] = word;
            }
        }
        &self.words[start..]
    }
}

/// Marks in `masks` the positions of a group that make each choice. Each position's uniform number
/// is drawn digit by digit, only until it differs from every bound.
fn choose(bounds: &[Option<u64>], key: u64, masks: &mut [Mask], ties: &mut [Mask]) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(key);
    for ((bound, below), tied) in bounds.iter().zip(&mut *masks).zip(&mut *ties) {
        *below = [if bound.is_none() { u64::MAX } else { 0 }; GROUP];
        *tied = [u64::MAX; GROUP];
    }
    for bit in 0..64 {
        let digits: Mask = std::array::from_fn(|_| random.next_u64());
        let mut undecided = 0;
        for ((bound, below), tied) in bounds.iter().zip(&mut *masks).zip(&mut *ties) {
            let rest = bound.unwrap_or(0) << bit;
            let digit = (rest as i64 >> 63) as u64;
            for lane in 0..GROUP {
                below[lane] |= tied[lane] & digit & !digits[lane];
                tied[lane] &= !(digit ^ digits[lane]);
            }
            // A number that has matched all the bound's ones cannot end up below it.
            if rest << 1 != 0 {
                undecided |= tied.iter().fold(0, |any, lane| any | lane);
            }
        }
        if undecided == 0 {
            break;
        }
    }
    for choice in (1..masks.len()).rev() {
        masks[choice] = std::array::from_fn(|lane| masks[choice][lane] & !masks[choice - 1][lane]);
    }
}
