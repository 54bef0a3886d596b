//! Correlates by adding each position's whole window to the [`Counters`] of its class, at a cost
//! that hardly depends on the number of classes.
//!
//! Adjacent positions have nearly the same window. So a *group* of `STRIDE` of them is added as
//! one, to the counters of its combination of classes, and only the sums are shared out among the
//! classes. Groups queue by their combination, so that counters take a whole batch at a time.

use std::sync::atomic::{Ordering, compiler_fence};

use fearless_simd::prelude::*;

use super::Correlator;
use super::bits::{load_words, transpose};
use super::column::{Column, digits_for};
use super::counters::{BATCH, Counters};
use super::frame::Frame;
use super::tally::Tally;
use super::windows::Windows;
use crate::Result;

/// The bits of the key that names a combination: `STRIDE` for each digit of the class, and as many
/// that say which positions count.
pub(super) const KEY_BITS: usize = 16;
/// The groups that join their queues together.
const BURST: usize = 4;
/// The room of a queue.
pub(super) const QUEUE: usize = BATCH + 16;
/// The positions whose groups are listed before any is queued.
const CHUNK: usize = 2048;

/// A queue's next free place, above its length in the low byte: one addition advances both.
type Cursor = u32;
const ADVANCE: Cursor = 0x101;

/// For each group, its key above its position in its chunk.
type Burst = [u32; BURST];

/// `capacity` is the number of positions after which unfinished batches are added too.
pub(super) fn with_stride<S: Simd>(
    simd: S,
    stride: usize,
    tally: &Tally,
    capacity: usize,
) -> Box<dyn Correlator> {
    match stride {
        1 => Box::new(Vertical::<S, 1>::new(simd, tally, capacity)),
        2 => Box::new(Vertical::<S, 2>::new(simd, tally, capacity)),
        4 => Box::new(Vertical::<S, 4>::new(simd, tally, capacity)),
        _ => Box::new(Vertical::<S, 8>::new(simd, tally, capacity)),
    }
}

struct Vertical<S: Simd, const STRIDE: usize> {
    simd: S,
    windows: Windows,
    /// By key. The key 0 has no position to count, and pads the last burst.
    cursors: Vec<Cursor>,
    /// The rest is by combination.
    keys: Vec<usize>,
    queues: Vec<u32>,
    counters: Vec<Counters<S>>,
    digits: usize,
}

impl<S: Simd, const STRIDE: usize> Vertical<S, STRIDE> {
    fn new(simd: S, tally: &Tally, capacity: usize) -> Self {
        let digits = digits_for(tally.totals.len());
        // Symbols outside their alphabet must have somewhere to go, so all digits get a queue.
        let spread = |class: usize| (0..=digits).map(move |at| (class >> at & 1) << (at * STRIDE));
        let first = (1 << digits..2 << digits).map(|class| spread(class).sum());
        let first: Vec<usize> = [0].into_iter().chain(first).collect();
        let keys = (0..STRIDE).fold(vec![0], |keys, position| {
            keys.iter()
                .flat_map(|key| first.iter().map(move |bits| key | bits << position))
                .collect()
        });
        let mut cursors = vec![0; 1 << (STRIDE * (digits + 1))];
        for (combination, &key) in keys.iter().enumerate() {
            cursors[key] = ((combination * QUEUE) << 8) as Cursor;
        }
        Self {
            simd,
            windows: Windows::new(tally, capacity, STRIDE),
            cursors,
            queues: vec![0; keys.len() * QUEUE],
            counters: keys.iter().map(|_| Counters::default()).collect(),
            keys,
            digits,
        }
    }

    /// Appends to `groups` the key and, below it, the position in its chunk of each group that
    /// counts in the vector at `word`. Returns their number.
    #[inline(always)]
    fn list(&self, classes: &Column, word: usize, groups: &mut [u32]) -> usize {
        let simd = self.simd;
        let present = load_words(simd, &classes.present.words[word..]);
        if present.simd_eq(0).all_true() {
            return 0;
        }
        let mut rows = [S::u64s::splat(simd, 0); KEY_BITS];
        let rows = &mut rows[..KEY_BITS / STRIDE];
        for (place, row) in rows.iter_mut().enumerate() {
            if let Some(digit) = classes.digits.get(place) {
                *row = load_words(simd, &digit.words[word..]) & present;
            } else if place == self.digits {
                *row = present;
            }
        }
        transpose::<S>(rows, STRIDE);
        let mut positions =
            S::u32s::from_fn(simd, |lane| 32 * lane as u32) + (word * 64 % CHUNK) as u32;
        let mut listed = 0;
        for row in rows {
            let keys: S::u32s = row.bitcast();
            for found in [keys << 16 | positions, keys & 0xffff_0000 | (positions + 16)] {
                let counts = found.simd_gt(0xffff);
                found.compress(counts).store_slice(&mut groups[listed..][..S::u32s::LEN]);
                listed += counts.to_bitmask().count_ones() as usize;
            }
            positions += STRIDE as u32;
        }
        listed
    }

    /// Queues all but the last of `bursts`, whose chunk starts at position `start` of the windows.
    fn enqueue(&mut self, mut bursts: &[Burst], start: u32, tally: &mut Tally) {
        // SAFETY: keys have the digits that `new` allowed for, as `add` has checked, and every
        // queue is served as soon as it has a batch.
        while let Some(last) = unsafe { fill(&mut self.cursors, &mut self.queues, bursts, start) } {
            for group in bursts[last] {
                let key = group as usize >> 16;
                if self.cursors[key] & BATCH as Cursor != 0 {
                    self.serve(key, tally);
                }
            }
            bursts = &bursts[last + 1..];
        }
    }

    /// Adds up to a batch of the groups that wait with `key`.
    #[inline(never)]
    fn serve(&mut self, key: usize, tally: &mut Tally) {
        let (end, waiting) = (self.cursors[key] as usize >> 8, self.cursors[key] as usize & 0xff);
        let (combination, served) = (end / QUEUE, waiting.min(BATCH));
        self.cursors[key] -= served as Cursor * ADVANCE;
        if key == 0 || served == 0 {
            return;
        }
        if self.counters[combination].is_full() {
            self.share_out(combination, tally);
        }
        let queue = &mut self.queues[combination * QUEUE..][..QUEUE];
        let bits = tally.lags + STRIDE - 1;
        self.counters[combination].add(self.simd, &self.windows, bits, queue, served);
        queue.copy_within(BATCH..BATCH + BURST, 0);
    }

    fn serve_all(&mut self, tally: &mut Tally) {
        for combination in 0..self.keys.len() {
            self.serve(self.keys[combination], tally);
        }
        self.windows.reset();
    }

    /// Moves the counts of a combination to the classes in it.
    fn share_out(&mut self, combination: usize, tally: &mut Tally) {
        let key = self.keys[combination];
        let classes: [usize; STRIDE] = std::array::from_fn(|position| {
            let digits = (0..=self.digits).map(|at| (key >> (at * STRIDE + position) & 1) << at);
            digits.sum::<usize>() ^ 1 << self.digits
        });
        let known = tally.totals.len();
        let members = || (0..).zip(classes).filter(|&(_, class)| class < known);
        let groups = self.counters[combination].take(self.simd, |symbol, counts| {
            for (position, class) in members() {
                let row = tally.row(class, symbol);
                self.simd.vectorize(
                    #[inline(always)]
                    || {
                        for (sum, &count) in row.iter_mut().zip(&counts[position..]) {
                            *sum += u64::from(count);
                        }
                    },
                );
            }
        });
        members().for_each(|(_, class)| tally.totals[class] += groups);
    }
}

impl<S: Simd, const STRIDE: usize> Correlator for Vertical<S, STRIDE> {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()> {
        assert_eq!(frame.classes.digits.len(), self.digits);
        if !self.windows.has_room(frame) {
            self.serve_all(tally);
        }
        let (start, words) = (self.windows.push(frame), frame.classes.present.words.len());
        self.simd.vectorize(
            #[inline(always)]
            || {
                let mut groups = [0; CHUNK + 16];
                for first in (0..words).step_by(CHUNK / 64) {
                    let mut listed = 0;
                    for word in (first..words.min(first + CHUNK / 64)).step_by(S::u64s::LEN) {
                        listed += self.list(&frame.classes, word, &mut groups[listed..]);
                    }
                    groups[listed..][..BURST].fill(0);
                    let bursts = groups[..listed + 2 * BURST - 1].as_chunks().0;
                    self.enqueue(bursts, (start + 64 * first) as u32, tally);
                }
            },
        );
        Ok(())
    }

    fn finish(&mut self, tally: &mut Tally) {
        self.serve_all(tally);
        for combination in 0..self.keys.len() {
            self.share_out(combination, tally);
        }
    }
}

/// Queues all but the last of `bursts`, or stops at the index of one that completes a batch.
///
/// In many virtual machines a load waits until the address of every earlier store is known. Hence
/// the bursts, each loaded ahead, the fence that keeps loads before stores, and a function of its
/// own in which all of it stays in registers.
///
/// # Safety
/// Each key must have a cursor, whose queue has room for a burst more than a batch.
#[inline(never)]
unsafe fn fill(
    cursors: &mut [Cursor],
    queues: &mut [u32],
    bursts: &[Burst],
    start: u32,
) -> Option<usize> {
    let load = |burst: &Burst| bytemuck::cast::<Burst, [u64; BURST / 2]>(*burst);
    let (first, rest) = bursts.split_first()?;
    let mut next = load(first);
    rest.iter().position(|ahead| {
        let [a, b] = std::mem::replace(&mut next, load(ahead));
        let groups = [a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32];
        let ends = groups.map(|group| {
            // SAFETY: the caller's promise.
            let cursor = unsafe { cursors.get_unchecked_mut(group as usize >> 16) };
            *cursor += ADVANCE;
            *cursor
        });
        compiler_fence(Ordering::SeqCst);
        for (end, group) in ends.into_iter().zip(groups) {
            // SAFETY: the caller's promise.
            *unsafe { queues.get_unchecked_mut((end as usize >> 8) - 1) } =
                start + (group & 0xffff);
        }
        ends.into_iter().fold(0, |all, end| all | end) & BATCH as Cursor != 0
    })
}
