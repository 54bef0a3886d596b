//! One pass that tells whether a sequence is the same all along: its pairs of symbols in each window,
//! its longest streaks of one symbol, and for bits the ones at each phase of a word.
//!
//! All but the last come from each word of symbols and the same word one symbol later:
//!
//! ```text
//! earlier    0 1 1 1 1 0 1
//! later      1 1 1 1 0 1 0
//! both       0 1 1 1 0 0 0    the pair 11 occurs 3 times
//! differ     1 0 0 0 1 1 1    three zeros in a row are a streak of four symbols
//! ```

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::workers::share;
use crate::{Engine, Error, LONGEST_CYCLE, Result, Sequence, Tile};

/// The bits that a thread takes at a time.
const TASK_BITS: u64 = 1 << 22;
/// The words that are lined up at a time, in the nearest cache.
const WORDS: usize = 44 * GROUP;
/// Three of the widest vectors: words that lie this far apart have the same phases in the same bits.
const GROUP: usize = 24;
/// The words that are searched for a streak at once.
const SEARCHED_WORDS: usize = 32;

/// How pairs of symbols are told apart.
///
/// Up to four symbols there is a row for each earlier symbol, and one for having none. With more, a
/// single row holds the symbols that are new, and then those that repeat the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairCells {
    /// The size of the alphabet. A cell's index modulo this is its later symbol.
    pub alphabet: usize,
}

impl PairCells {
    fn has_rows(self) -> bool {
        self.alphabet <= 4
    }

    /// The number of cells.
    pub fn count(self) -> usize {
        self.alphabet * if self.has_rows() { self.alphabet + 1 } else { 2 }
    }

    /// The number of cells in a row.
    pub fn row(self) -> usize {
        if self.has_rows() { self.alphabet } else { self.count() }
    }

    /// The cell of `symbol`, given the one `before` it in its run.
    #[inline]
    pub fn of(self, before: Option<u8>, symbol: u8) -> usize {
        let row = match self.has_rows() {
            true => before.map_or(self.alphabet, usize::from),
            false => usize::from(before == Some(symbol)),
        };
        row * self.alphabet + usize::from(symbol)
    }

    /// How often each symbol occurs in these `counts`.
    pub fn symbols(self, counts: &[u64]) -> Vec<u64> {
        (0..self.alphabet)
            .map(|symbol| counts[symbol..].iter().step_by(self.alphabet).sum())
            .collect()
    }

    /// The share of each symbol in them; all are 0 if there is none.
    pub fn shares(self, counts: &[u64]) -> Vec<f64> {
        let total = counts.iter().sum::<u64>().max(1) as f64;
        self.symbols(counts).into_iter().map(|count| count as f64 / total).collect()
    }

    /// The share of their symbols that repeat the one before.
    pub fn repeating(self, counts: &[u64]) -> f64 {
        let repeats: u64 = (0..self.alphabet).map(|symbol| self.repeats(counts, symbol)).sum();
        repeats as f64 / counts.iter().sum::<u64>().max(1) as f64
    }

    /// How often `symbol` follows itself in them.
    pub fn repeats(self, counts: &[u64], symbol: usize) -> u64 {
        counts[self.of(Some(symbol as u8), symbol as u8)]
    }
}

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

/// What [`Engine::profile`] counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// The [`PairCells`] of each window. A pair lies where its later symbol does.
    pub pairs: Vec<u64>,
    /// The longest streaks, the longest first, and of equals the earliest.
    pub streaks: Vec<Streak>,
    /// If they are asked for of one unbroken record of bits, the ones at each `position % LONGEST_CYCLE`.
    pub ones_by_phase: Vec<u64>,
}

impl Engine {
    /// Counts windows of so many positions, on the CPU.
    pub fn profile(&self, sequence: Sequence, window: u64, by_phase: bool) -> Result<Profile> {
        if window == 0 {
            return Err(Error::InvalidArgument("`window` must be at least 1".into()));
        }
        let (len, cells) = (sequence.len(), PairCells { alphabet: sequence.alphabet() }.count());
        self.reserve(
            "the table of these windows",
            len.div_ceil(window).saturating_mul(16 * cells as u64),
        )?;
        let step = TASK_BITS / sequence.width() as u64;
        let has_phases = by_phase && sequence.alphabet() == 2 && sequence.is_unbroken();
        let start = || {
            let ones = vec![0; if has_phases { LONGEST_CYCLE } else { 0 }];
            Ok((Reader { ones, ..Reader::new(self.level(), sequence) }, Vec::new()))
        };
        let work = |(reader, tables): &mut (Reader, Vec<_>), task| {
            let own = task as u64 * step..len.min((task as u64 + 1) * step);
            let windows = own.start / window..own.end.div_ceil(window);
            let mut table = vec![0; (windows.end - windows.start) as usize * cells];
            for (index, counts) in windows.clone().zip(table.chunks_exact_mut(cells)) {
                let end = (index + 1).saturating_mul(window);
                reader.read(own.start.max(index * window)..own.end.min(end), counts);
            }
            tables.push((windows.start as usize * cells, table));
            self.advance(own.end - own.start)
        };
        let parts = self.install(|| share(len.div_ceil(step) as usize, usize::MAX, start, work))?;

        let pairs = vec![0; len.div_ceil(window) as usize * cells];
        let (mut profile, mut streaks) =
            (Profile { pairs, ..Profile::default() }, Streaks::new(sequence));
        for (reader, tables) in parts {
            tables.iter().for_each(|(first, table)| add(&mut profile.pairs[*first..], table));
            profile.ones_by_phase.resize(reader.ones.len(), 0);
            add(&mut profile.ones_by_phase, &reader.ones);
            reader.streaks.kept.into_iter().for_each(|streak| streaks.keep(streak));
        }
        Ok(Profile { streaks: streaks.kept, ..profile })
    }

    /// The [`PairCells`] of a few `positions`, counted on the calling thread.
    pub fn count_pairs(&self, sequence: Sequence, positions: Range<u64>) -> Vec<u64> {
        let mut reader = Reader::new(self.level(), sequence);
        let mut counts = vec![0; reader.cells.count()];
        reader.streaks.seen = u64::MAX;
        reader.read(positions, &mut counts);
        counts
    }
}

fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

/// A thread's state. It reads positions in ascending order.
struct Reader<'a> {
    level: Level,
    sequence: Sequence<'a>,
    cells: PairCells,
    streaks: Streaks<'a>,
    /// The ones at each phase, if they are counted.
    ones: Vec<u64>,
    scratch: Vec<u8>,
    earlier: Vec<u64>,
    later: Vec<u64>,
}

impl<'a> Reader<'a> {
    fn new(level: Level, sequence: Sequence<'a>) -> Self {
        let (cells, streaks) =
            (PairCells { alphabet: sequence.alphabet() }, Streaks::new(sequence));
        let (ones, scratch, earlier, later) = Default::default();
        Self { level, sequence, cells, streaks, ones, scratch, earlier, later }
    }

    fn read(&mut self, positions: Range<u64>, counts: &mut [u64]) {
        let (origin, step) =
            (positions.start.saturating_sub(1), 64 * WORDS / self.sequence.width());
        for run in self.sequence.slice(origin..positions.end).runs() {
            let (first, last) = (origin + run.start, origin + run.end - 1);
            if first >= positions.start {
                let symbol = self.sequence.symbol(first);
                counts[self.cells.of(None, symbol)] += 1;
                add(&mut self.ones, &[symbol.into()]);
            }
            for start in (first..last).step_by(step) {
                self.read_pairs(start, step.min((last - start) as usize), counts);
            }
        }
    }

    /// Reads so many `pairs` of a run, whose earlier symbols start at `start`.
    fn read_pairs(&mut self, start: u64, pairs: usize, counts: &mut [u64]) {
        let Self { level, sequence, cells, streaks, ones, scratch, earlier, later } = self;
        let (width, cells) = (sequence.width(), *cells);
        // The search for streaks reads whole words, and so past the pairs.
        let tile = sequence.tile(start..sequence.len().min(start + pairs as u64 + 65), scratch);
        let (bits, words) = (pairs * width, (pairs * width).div_ceil(64));
        dispatch!(*level, simd => {
            line_up(tile, 0, words, earlier);
            line_up(tile, width, words, later);
            streaks.search(start, earlier, later);
            let padding = u64::MAX << (64 * words - bits);
            earlier[words - 1] &= padding;
            later[words - 1] &= padding;
            match width {
                1 => add_pairs(common_ones::<1, 2>(earlier, later, pairs), cells, counts),
                2 => add_pairs(common_ones::<2, 4>(earlier, later, pairs), cells, counts),
                _ => add_one_by_one(tile, width, pairs, cells, counts),
            }
            if !ones.is_empty() {
                later.resize(words.next_multiple_of(GROUP), 0);
                add_by_phase(simd, later, start + 1, ones);
            }
        });
    }
}

/// Sets `words` to so many of them, from the bit `skipped` of the tile on.
#[inline(always)]
fn line_up(tile: Tile, skipped: usize, len: usize, words: &mut Vec<u64>) {
    let (first, shift) = ((tile.first_bit + skipped) / 8, (tile.first_bit + skipped) % 8);
    let [own, next] = [first, first + 1].map(|at| &tile.bytes[at..].as_chunks::<8>().0[..len]);
    words.resize(len, 0);
    for ((word, own), next) in words.iter_mut().zip(own).zip(next) {
        *word = u64::from_be_bytes(*own) << shift | u64::from_be_bytes(*next) >> (8 - shift);
    }
}

/// Counts the ones of `words`, whose first bit lies at the position `first`, in a byte for each bit.
#[inline(always)]
fn add_by_phase<S: Simd>(simd: S, words: &[u64], first: u64, ones: &mut [u64]) {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    const EVEN_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    let (mut counted, mut by_bit, lanes) = ([0; LONGEST_CYCLE], [[0; GROUP]; 8], S::u64s::LEN);
    for lane in (0..GROUP).step_by(lanes) {
        let mut sums = [S::u64s::splat(simd, 0); 8];
        for group in words.as_chunks::<GROUP>().0 {
            let vector = S::u64s::from_slice(simd, &group[lane..lane + lanes]);
            for (bit, sum) in (0..).zip(&mut sums) {
                *sum += vector >> (7 - bit) & LOW_BITS;
            }
        }
        for (all, sums) in by_bit.iter_mut().zip(sums) {
            all[lane..lane + lanes].copy_from_slice(sums.as_slice());
        }
    }
    for (bit, sums) in by_bit.iter().enumerate() {
        for (word, odd) in [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)] {
            let wide: u64 =
                (0..GROUP / 3).map(|at| sums[3 * at + word] >> (8 - 8 * odd) & EVEN_BYTES).sum();
            (0..4).for_each(|at| {
                counted[64 * word + 16 * at + 8 * odd + bit] = wide >> (48 - 16 * at) & 0xffff
            });
        }
    }
    let (early, late) = ones.split_at_mut((first % LONGEST_CYCLE as u64) as usize);
    add(early, &counted[late.len()..]);
    add(late, &counted);
}

/// For each two symbols, the pairs whose earlier one has all the ones of the first, and whose later
/// one those of the second.
#[inline(always)]
fn common_ones<const WIDTH: usize, const SYMBOLS: usize>(
    earlier: &[u64],
    later: &[u64],
    pairs: usize,
) -> [[u64; SYMBOLS]; SYMBOLS] {
    let lowest = u64::MAX / ((1 << WIDTH) - 1);
    let marks = |word: u64| [lowest, word & lowest, word >> 1 & lowest, word & word >> 1 & lowest];
    let mut sums = [[0; SYMBOLS]; SYMBOLS];
    for (&earlier, &later) in earlier.iter().zip(later) {
        let (earlier, later) = (marks(earlier), marks(later));
        for cell in 1..SYMBOLS * SYMBOLS {
            let (a, b) = (cell / SYMBOLS, cell % SYMBOLS);
            sums[a][b] += u64::from((earlier[a] & later[b]).count_ones());
        }
    }
    sums[0][0] = pairs as u64;
    sums
}

/// Turns [`common_ones`] into counts, by taking away those with more ones, bit by bit.
fn add_pairs<const SYMBOLS: usize>(
    mut sums: [[u64; SYMBOLS]; SYMBOLS],
    cells: PairCells,
    counts: &mut [u64],
) {
    let flat = sums.as_flattened_mut();
    for bit in (0..flat.len().ilog2()).map(|bit| 1 << bit) {
        for cell in (0..flat.len()).filter(|cell| cell & bit == 0) {
            flat[cell] -= flat[cell | bit];
        }
    }
    for (counts, sums) in counts.chunks_exact_mut(cells.alphabet).zip(&sums[..cells.alphabet]) {
        add(counts, sums);
    }
}

#[inline(always)]
fn add_one_by_one(tile: Tile, width: usize, pairs: usize, cells: PairCells, counts: &mut [u64]) {
    let mut before = tile.word(0) >> (64 - width);
    for first in (0..pairs).step_by(64 / width) {
        let mut word = tile.word((first + 1) * width);
        for _ in 0..(64 / width).min(pairs - first) {
            let symbol = word >> (64 - width);
            counts[usize::from(symbol == before) * cells.alphabet + symbol as usize] += 1;
            (before, word) = (symbol, word << width);
        }
    }
}

/// The longest streaks so far.
struct Streaks<'a> {
    sequence: Sequence<'a>,
    kept: Vec<Streak>,
    /// No streak is left to find before this position.
    seen: u64,
}

impl<'a> Streaks<'a> {
    fn new(sequence: Sequence<'a>) -> Self {
        let first = sequence.runs().next().map(|run| run.start);
        let first = first.map(|start| Streak { symbol: sequence.symbol(start), start, len: 1 });
        Self { sequence, kept: Vec::from_iter(first), seen: 0 }
    }

    fn long(&self) -> u64 {
        Streak::LONG_BITS.div_ceil(self.sequence.width() as u64)
    }

    fn keep(&mut self, streak: Streak) {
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

    /// Looks among the words of the pairs from `start` on. At least half of a streak's equal bits
    /// lie in one word, unless they fill one.
    #[inline(always)]
    fn search(&mut self, start: u64, earlier: &[u64], later: &[u64]) {
        let width = self.sequence.width() as u64;
        let position = |bit: usize| start + (bit as u64).div_ceil(width);
        if self.seen > position(64 * earlier.len()) {
            return;
        }
        let (needed, mut reached) = (((self.least() - 1) * width).div_ceil(2).min(64), 1);
        let shifts: [u64; 6] = std::array::from_fn(|_| {
            let shift = reached.min(needed - reached);
            reached += shift;
            shift
        });
        let starts = |(earlier, later): (&u64, &u64)| {
            shifts.iter().fold(!(earlier ^ later), |equal, shift| equal & equal << shift)
        };
        let groups = earlier.chunks(SEARCHED_WORDS).zip(later.chunks(SEARCHED_WORDS));
        for (group, (earlier, later)) in groups.enumerate() {
            if earlier.iter().zip(later).fold(0, |any, words| any | starts(words)) == 0 {
                continue;
            }
            for (word, words) in (group * SEARCHED_WORDS..).zip(earlier.iter().zip(later)) {
                let mut starts = starts(words);
                while starts != 0 && self.seen <= position(64 * word + 63) {
                    let bit = starts.leading_zeros() as usize;
                    starts &= !(1 << 63 >> bit);
                    if position(64 * word + bit) >= self.seen {
                        self.measure(position(64 * word + bit));
                    }
                }
            }
        }
    }

    /// Keeps the streak that holds `position`, if there is one and it is long enough.
    #[inline(never)]
    fn measure(&mut self, position: u64) {
        let (sequence, width) = (self.sequence, self.sequence.width());
        let before = sequence.slice(0..position + 1).runs().next_back();
        let Some(first) = before.filter(|run| run.end > position).map(|run| run.start) else {
            return;
        };
        let rest = sequence.slice(position..sequence.len()).runs().next();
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
