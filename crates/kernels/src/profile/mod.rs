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

mod cells;
mod streaks;

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{Level, dispatch};

pub use self::cells::PairCells;
pub use self::streaks::Streak;
use self::streaks::Streaks;
use crate::cpu::prefetch_all;
use crate::workers::share;
use crate::xors::{TILE_BYTES, add_ones};
use crate::zeroed::roomy;
use crate::{Engine, Error, LONGEST_CYCLE, Result, Sequence, Tile};

/// The words that are lined up at a time, in the nearest cache.
const WORDS: usize = 512;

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
        let step = (8 * TILE_BYTES / sequence.width()) as u64;
        let has_phases = by_phase && sequence.alphabet() == 2 && sequence.is_unbroken();
        // Untouched zeros that are read and then written would fault twice.
        let mut pairs = roomy(len.div_ceil(window) as usize * cells);
        pairs.resize(len.div_ceil(window) as usize * cells, 0);
        let pairs = Mutex::new(pairs);
        let start = || {
            let reader = Reader::new(self.level(), sequence, window);
            Ok((reader, Streaks::new(sequence), [0; LONGEST_CYCLE]))
        };
        let work = |(reader, streaks, ones): &mut (Reader, _, _), task| {
            let own = task as u64 * step..len.min((task as u64 + 1) * step);
            let table = reader.read(own.clone(), Some(streaks));
            let first = (own.start / window) as usize * cells;
            add(&mut pairs.lock().expect("no holder panics")[first..], &table);
            if has_phases {
                add_ones(self.level(), sequence.slice(own.clone()), ones);
            }
            self.advance(own.end - own.start)
        };
        let parts = self.install(|| share(len.div_ceil(step) as usize, usize::MAX, start, work))?;

        let mut ones_by_phase = vec![0; if has_phases { LONGEST_CYCLE } else { 0 }];
        let mut streaks = Streaks::new(sequence);
        for (_, own, ones) in parts {
            add(&mut ones_by_phase, &ones);
            own.kept.into_iter().for_each(|streak| streaks.keep(streak));
        }
        let pairs = pairs.into_inner().expect("no holder panics");
        Ok(Profile { pairs, streaks: streaks.kept, ones_by_phase })
    }

    /// The [`PairCells`] of a few `positions`, counted on the calling thread.
    pub fn count_pairs(&self, sequence: Sequence, positions: Range<u64>) -> Vec<u64> {
        Reader::new(self.level(), sequence, u64::MAX).read(positions, None)
    }
}

fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

/// Counts the pairs in each window.
struct Reader<'a> {
    level: Level,
    sequence: Sequence<'a>,
    window: u64,
    scratch: Vec<u8>,
    earlier: Vec<u64>,
    later: Vec<u64>,
}

impl<'a> Reader<'a> {
    fn new(level: Level, sequence: Sequence<'a>, window: u64) -> Self {
        let (scratch, earlier, later) = Default::default();
        Self { level, sequence, window, scratch, earlier, later }
    }

    /// The counts at `positions`, for each window that holds any.
    fn read(&mut self, positions: Range<u64>, mut streaks: Option<&mut Streaks>) -> Vec<u64> {
        let Self { level, sequence, window, scratch, earlier, later } = self;
        let (width, window, cells) =
            (sequence.width(), *window, PairCells { alphabet: sequence.alphabet() });
        let first_window = positions.start / window;
        let windows = (positions.end.div_ceil(window) - first_window).max(1);
        let mut table = vec![0; windows as usize * cells.count()];
        let row = |position: u64| (position / window - first_window) as usize * cells.count();
        let step = (64 * WORDS / width) as u64;
        for start in positions.clone().step_by(step as usize) {
            let (origin, end) = (start.saturating_sub(1), positions.end.min(start + step));
            // The search for streaks reads whole vectors, and so past the pairs.
            let words = ((end - origin - 1) as usize * width).div_ceil(512) * 8;
            let reach = origin + 2 + (64 * words / width) as u64;
            let tile = sequence.tile(origin..sequence.len().min(reach), scratch);
            let mut runs = sequence.slice(origin..end).runs();
            dispatch!(*level, simd => {
                for (words_at, skipped) in [(&mut *earlier, 0), (&mut *later, width)] {
                    words_at.resize(words + 1, 0);
                    words_at.iter_mut().zip(tile.words(skipped)).for_each(|(own, word)| *own = word);
                }
                prefetch_all(sequence.slice(end..end + step).stored_bytes());
                if let Some(streaks) = &mut streaks {
                    streaks.search(simd, origin, &earlier[..words], &later[..words]);
                }
                for run in &mut runs {
                    let (mut at, end) = (origin + run.start, origin + run.end);
                    if at >= start {
                        table[row(at) + cells.of(None, sequence.symbol(at))] += 1;
                    }
                    at += 1;
                    while at < end {
                        let len = (end - at).min(window - at % window);
                        let first = (at - origin - 1) as usize;
                        let (pairs, counts) = (first..first + len as usize, &mut table[row(at)..]);
                        match width {
                            1 => add_pairs(common_ones::<1, 2>(earlier, later, pairs), cells, counts),
                            2 => add_pairs(common_ones::<2, 4>(earlier, later, pairs), cells, counts),
                            _ => add_one_by_one(tile, width, pairs, cells, counts),
                        }
                        at += len;
                    }
                }
            });
        }
        table
    }
}

/// For each two symbols, those of the `pairs` whose earlier one has all the ones of the first, and whose
/// later one those of the second.
#[inline(always)]
fn common_ones<const WIDTH: usize, const SYMBOLS: usize>(
    earlier: &[u64],
    later: &[u64],
    pairs: Range<usize>,
) -> [[u64; SYMBOLS]; SYMBOLS] {
    let (start, end, mut sums) = (pairs.start * WIDTH, pairs.end * WIDTH, [[0; SYMBOLS]; SYMBOLS]);
    let (first, last) = (start.div_ceil(64), end / 64);
    let from = |bit: usize| u64::MAX >> (bit % 64);
    if first > last {
        add_word::<WIDTH, _>(earlier[last], later[last], from(start) & !from(end), &mut sums);
    } else {
        if first > start / 64 {
            add_word::<WIDTH, _>(earlier[first - 1], later[first - 1], from(start), &mut sums);
        }
        add_word::<WIDTH, _>(earlier[last], later[last], !from(end), &mut sums);
        for (&earlier, &later) in earlier[first..last].iter().zip(&later[first..last]) {
            add_word::<WIDTH, _>(earlier, later, u64::MAX, &mut sums);
        }
    }
    sums[0][0] = pairs.len() as u64;
    sums
}

/// Adds the pairs of one word that lie under the `mask`.
#[inline(always)]
fn add_word<const WIDTH: usize, const SYMBOLS: usize>(
    earlier: u64,
    later: u64,
    mask: u64,
    sums: &mut [[u64; SYMBOLS]; SYMBOLS],
) {
    let lowest = (u64::MAX / ((1 << WIDTH) - 1)) & mask;
    let marks = |word: u64| [lowest, word & lowest, word >> 1 & lowest, word & word >> 1 & lowest];
    let (earlier, later) = (marks(earlier), marks(later));
    for cell in 1..SYMBOLS * SYMBOLS {
        let (a, b) = (cell / SYMBOLS, cell % SYMBOLS);
        sums[a][b] += u64::from((earlier[a] & later[b]).count_ones());
    }
}

/// Turns [`common_ones`] into counts, by taking away those with more ones, bit by bit.
#[inline(always)]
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
fn add_one_by_one(
    tile: Tile,
    width: usize,
    pairs: Range<usize>,
    cells: PairCells,
    counts: &mut [u64],
) {
    let mut before = tile.word(pairs.start * width) >> (64 - width);
    for first in pairs.clone().step_by(64 / width) {
        let mut word = tile.word((first + 1) * width);
        for _ in 0..(64 / width).min(pairs.end - first) {
            let symbol = word >> (64 - width);
            counts[usize::from(symbol == before) * cells.alphabet + symbol as usize] += 1;
            (before, word) = (symbol, word << width);
        }
    }
}
