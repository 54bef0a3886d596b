//! Correlates by adding each position's whole history to the [`VerticalCounters`] of its class, at a
//! cost that hardly depends on the number of classes.
//!
//! Adjacent positions have nearly the same history. So a *group* of `STRIDE` of them is added as one,
//! to the counters of its *combination* of classes, and only the sums are shared out among the classes:
//!
//! ```text
//! bits of a plane, for 4 lags and a stride of 2    a b c d e    added once, for the classes (3, 0)
//! the first position's history                     a b c d      sums 0 to 3 go to class 3
//! the second's                                       b c d e    sums 1 to 4 go to class 0
//! ```
//!
//! Groups queue by their combination, so that counters take a whole batch at a time.

use std::sync::atomic::{Ordering, compiler_fence};

use fearless_simd::{dispatch, prelude::*};

use super::bits::{load_words, transpose};
use super::column::{Column, digits_for};
use super::counters::{BATCH, VerticalCounters};
use super::frame::Frame;
use super::histories::Histories;
use super::method::{Correlator, LagMethod, LagPass};
use super::plane::VECTOR_WORDS;
use super::problem::{Plan, Problem};
use super::tally::Tally;
use crate::Result;
use crate::cpu::vector::vector_bits;

/// The bits of the key that names a combination: `STRIDE` for each digit of the class, and as many
/// that say which positions count. Of four classes, (3, 0) has the key `11 01 01`.
const KEY_BITS: usize = 16;
/// The groups that join their queues together.
const BURST: usize = 4;
/// The room of a queue.
const QUEUE: usize = BATCH + 16;
/// The positions whose groups are listed before any is queued.
const CHUNK: usize = 2048;

/// A queue's `next free slot << 8 | length`, so that one addition advances both.
type Cursor = u32;
const ADVANCE: Cursor = 0x101;

/// For each group, `key << 16 | position in its chunk`.
type Burst = [u32; BURST];

const MAX_LAGS: usize = 1 << 14;
const MIN_TILE: usize = 1 << 16;
const TILE_PER_LAG: usize = 8;
const MAX_QUEUES: f64 = 1e5;
/// Histories are held for some batches of each combination, as far as the last cache has room.
const HELD_PER_COMBINATION: f64 = 2048.0;
const MAX_HELD_BYTES: f64 = 4e6;
/// The lists that hold a combination's counters, and each plane's.
const BYTES_PER_COMBINATION: usize = 96;
const BYTES_PER_PLANE: usize = 48;

/// For each group: to list it, to copy its history in each plane, to queue it, and to add a vector.
const LIST_CYCLES: f64 = 0.6;
const COPY_CYCLES: f64 = 0.1;
const QUEUE_CYCLES: f64 = 5.0;
const ADD_CYCLES: f64 = 2.1;
/// The extra cycles of cache misses: in queueing, and in adding from the last cache and from memory.
const QUEUE_MISSES: Misses = Misses { from: 0.0, per_cycle: 200.0, most: 6.0 };
const ADD_MISSES: Misses = Misses { from: 0.0, per_cycle: 6000.0, most: 1.2 };
const ADD_FAR_MISSES: Misses = Misses { from: 16_000.0, per_cycle: 4000.0, most: 7.0 };
/// For a batch that is added before it is full.
const SHORT_BATCH_CYCLES: f64 = 100.0;
const SHORT_BATCH_CYCLES_PER_VECTOR: f64 = 60.0;
/// To read out a plane's counters, to read each one, and to add that to a class.
const READ_CYCLES_PER_PLANE: f64 = 300.0;
const READ_CYCLES: f64 = 3.0;
const SHARE_CYCLES: f64 = 0.5;
const START_CYCLES_PER_QUEUE: f64 = 150.0;

/// One cycle more for each `per_cycle` items beyond `from`, up to `most`.
struct Misses {
    from: f64,
    per_cycle: f64,
    most: f64,
}

impl Misses {
    fn cycles(&self, items: f64) -> f64 {
        ((items - self.from) / self.per_cycle).clamp(0.0, self.most)
    }
}

#[derive(Debug)]
pub(super) struct Vertical<const STRIDE: usize>;

impl<const STRIDE: usize> Vertical<STRIDE> {
    fn key_bits(problem: &Problem) -> usize {
        STRIDE * (digits_for(problem.classes) + 1)
    }

    /// One for each combination that a key can name.
    fn queues(problem: &Problem) -> f64 {
        (problem.classes.next_power_of_two() as f64 + 1.0).powi(STRIDE as i32)
    }

    /// The combinations that are likely to occur.
    fn combinations(problem: &Problem) -> f64 {
        (problem.counted_classes() + 1.0).powi(STRIDE as i32).min(problem.positions as f64)
    }
}

impl<const STRIDE: usize> LagMethod for Vertical<STRIDE> {
    fn allows(&self, problem: &Problem) -> bool {
        Self::key_bits(problem) <= KEY_BITS && Self::queues(problem) < MAX_QUEUES
    }

    fn sizes(&self, problem: &Problem) -> Plan {
        let plan = problem.plan(MAX_LAGS, |lags| MIN_TILE.max(TILE_PER_LAG * lags));
        let wanted = Self::combinations(problem) * HELD_PER_COMBINATION;
        let groups = wanted.min(MAX_HELD_BYTES / problem.planes.max(1) as f64);
        let positions = (groups * STRIDE as f64).min(problem.framed(plan.lags));
        Plan { tiles_held: (positions as usize).div_ceil(plan.tile).max(1), ..plan }
    }

    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64 {
        let (stride, planes, workers) = (STRIDE as f64, problem.planes as f64, plan.workers as f64);
        let (combinations, lanes) =
            (Self::combinations(problem), vector_bits(problem.level) as f64);
        let counted_share = 1.0 - (1.0 - problem.share).powi(STRIDE as i32);
        let groups = counted_share * problem.positions as f64 / stride;
        let vectors = planes * ((plan.lags + STRIDE - 1) as f64 / lanes).ceil();
        let counters = combinations * vectors;
        let add = ADD_CYCLES + ADD_MISSES.cycles(counters) + ADD_FAR_MISSES.cycles(counters);
        let rounds = (problem.frames(plan) / plan.tiles_held as f64).max(workers);
        let short_batches = (combinations * rounds).min(groups);
        let sharing = vectors * lanes * (READ_CYCLES + SHARE_CYCLES * stride)
            + READ_CYCLES_PER_PLANE * planes;
        let own = (LIST_CYCLES + COPY_CYCLES * planes) * problem.framed(plan.lags) / stride
            + groups * (QUEUE_CYCLES + QUEUE_MISSES.cycles(combinations) + add * vectors)
            + short_batches * (SHORT_BATCH_CYCLES + SHORT_BATCH_CYCLES_PER_VECTOR * vectors)
            + workers * (combinations * sharing + START_CYCLES_PER_QUEUE * Self::queues(problem));
        problem.correlating_cycles(plan, own)
    }

    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64 {
        let planes = problem.scan.source.alphabet();
        let lanes = (plan.lags + STRIDE).next_multiple_of(64 * VECTOR_WORDS);
        let counters = planes * (BYTES_PER_PLANE + size_of::<u16>() * lanes);
        let per_queue = size_of::<[u32; QUEUE]>() + BYTES_PER_COMBINATION + counters;
        let cursors = (size_of::<Cursor>() << Self::key_bits(problem)) as f64;
        let queues = cursors + Self::queues(problem) * per_queue as f64;
        problem.correlating_bytes(plan, planes, Histories::bytes(plan, planes, STRIDE) + queues)
    }

    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()> {
        let capacity = pass.plan.tile * pass.plan.tiles_held;
        pass.correlate(table, &|tally| {
            dispatch!(pass.problem.level, simd => Box::new(Worker::<_, STRIDE>::new(simd, tally, capacity)))
        })
    }
}

struct Worker<S: Simd, const STRIDE: usize> {
    simd: S,
    histories: Histories,
    /// By key. The key 0 has no position to count, and pads the last burst.
    cursors: Vec<Cursor>,
    /// The rest is by combination.
    keys: Vec<usize>,
    queues: Vec<u32>,
    counters: Vec<VerticalCounters<S>>,
    digits: usize,
}

impl<S: Simd, const STRIDE: usize> Worker<S, STRIDE> {
    /// `capacity` is the number of positions after which unfinished batches are added too.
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
            histories: Histories::new(tally, capacity, STRIDE),
            cursors,
            queues: vec![0; keys.len() * QUEUE],
            counters: keys.iter().map(|_| VerticalCounters::default()).collect(),
            keys,
            digits,
        }
    }

    /// Appends to `groups` the key and, below it, the position in its chunk of each group that
    /// counts in the vector at `word`. Returns their number.
    #[inline(always)]
    fn list(&self, classes: &Column, word: usize, groups: &mut [u32]) -> usize {
        let simd = self.simd;
        let valid = load_words(simd, &classes.valid.words[word..]);
        if valid.simd_eq(0).all_true() {
            return 0;
        }
        let mut rows = [S::u64s::splat(simd, 0); KEY_BITS];
        let rows = &mut rows[..KEY_BITS / STRIDE];
        for (power, row) in rows.iter_mut().enumerate() {
            if let Some(digit) = classes.digits.get(power) {
                *row = load_words(simd, &digit.words[word..]) & valid;
            } else if power == self.digits {
                *row = valid;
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

    /// Queues all but the last of `bursts`, whose chunk starts at position `start` of the histories.
    ///
    /// # Safety
    /// Each key must be an index of `cursors`.
    unsafe fn enqueue(&mut self, mut bursts: &[Burst], start: u32, tally: &mut Tally) {
        // SAFETY: the caller's promise, and every queue is served as soon as it has a batch.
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
        self.counters[combination].add(self.simd, &self.histories, bits, queue, served);
        queue.copy_within(BATCH..BATCH + BURST, 0);
    }

    fn serve_all(&mut self, tally: &mut Tally) {
        for combination in 0..self.keys.len() {
            self.serve(self.keys[combination], tally);
        }
        self.histories.reset();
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

impl<S: Simd, const STRIDE: usize> Correlator for Worker<S, STRIDE> {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()> {
        assert_eq!(frame.classes.digits.len(), self.digits);
        if !self.histories.has_room(frame) {
            self.serve_all(tally);
        }
        let (start, words) = (self.histories.push(frame), frame.classes.valid.words.len());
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
                    // SAFETY: the keys are 0 or come from `list`, with the digits asserted above.
                    unsafe { self.enqueue(bursts, (start + 64 * first) as u32, tally) };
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
