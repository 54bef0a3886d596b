//! Reads a sample of a sequence as numbers.

use lagscan_kernels::Sequence;

/// The most windows in a sample.
pub(super) const WINDOWS: usize = 1024;

/// A number for each symbol.
#[derive(Clone, Copy)]
pub(super) enum Scoring {
    /// Its place in the alphabet, which suits ordered classes.
    Rank,
    /// The parity of the rank's bits, which tells what the rank misses, such as C or G from A or T.
    Parity,
}

impl Scoring {
    /// Those that differ on an alphabet of this size.
    pub fn all(alphabet: usize) -> impl Iterator<Item = Self> {
        [Self::Rank, Self::Parity].into_iter().take(alphabet.saturating_sub(1))
    }

    pub fn of(self, symbol: u8) -> u8 {
        match self {
            Self::Rank => symbol,
            Self::Parity => symbol.count_ones() as u8 & 1,
        }
    }

    /// The sum over the symbols of a word, whose lowest bits are those of `lowest`.
    fn sum(self, word: u64, width: usize, lowest: u64) -> u64 {
        let planes = (0..width).map(|bit| word >> bit & lowest);
        match self {
            Self::Rank => {
                planes.rev().fold(0, |sum, plane| 2 * sum + u64::from(plane.count_ones()))
            }
            Self::Parity => planes.fold(0, |parity, plane| parity ^ plane).count_ones().into(),
        }
    }
}

/// Visits the symbols of each run, as many at a time as fit a word, the last in its lowest bits. With
/// them come the position of the first and their number.
#[inline]
fn for_each_word(sequence: Sequence, mut visit: impl FnMut(u64, u64, usize)) {
    let (width, mut scratch) = (sequence.width(), Vec::new());
    let per_word = 64 / width;
    for run in sequence.runs() {
        let (tile, len) = (sequence.tile(run.start..run.end, &mut scratch), run.symbols() as usize);
        for first in (0..len).step_by(per_word) {
            let count = per_word.min(len - first);
            visit(
                tile.word(first * width) >> (64 - count * width),
                run.start + first as u64,
                count,
            );
        }
    }
}

/// Visits each symbol with its position.
#[inline]
fn for_each_symbol(sequence: Sequence, mut visit: impl FnMut(u64, u8)) {
    let width = sequence.width();
    for_each_word(sequence, |word, first, count| {
        let mut word = word << (64 - count * width);
        for position in first..first + count as u64 {
            visit(position, (word >> (64 - width)) as u8);
            word <<= width;
        }
    });
}

/// The sum of the scores, and the number of symbols.
fn totals(sequence: Sequence, scoring: Scoring) -> (f64, f64) {
    let width = sequence.width();
    let lowest = (u64::MAX >> (64 % width)) / ((1 << width) - 1);
    let mut sum = 0;
    for_each_word(sequence, |word, _, _| sum += scoring.sum(word, width, lowest));
    (sum as f64, sequence.symbols() as f64)
}

/// The score of each position less the mean; 0 where it is missing.
pub(super) fn scores(sequence: Sequence, scoring: Scoring) -> Vec<f32> {
    let (sum, symbols) = totals(sequence, scoring);
    let mean = (sum / symbols.max(1.0)) as f32;
    let scores: [f32; 256] = std::array::from_fn(|rank| f32::from(scoring.of(rank as u8)) - mean);
    let mut values = vec![0.0; sequence.len() as usize];
    for_each_symbol(sequence, |at, symbol| values[at as usize] = scores[usize::from(symbol)]);
    values
}

/// Windows of equal length, one in each of as many equal parts of a sequence.
pub(super) struct Windows<'a> {
    sequence: Sequence<'a>,
    pub count: usize,
    len: u64,
}

/// How far each window's scores lie from the mean.
pub(super) struct Deviations {
    /// The sum of the differences over the root of their number; 0 for a window without symbols.
    pub values: Vec<f32>,
    /// Whether each window has symbols.
    pub filled: Vec<bool>,
}

impl<'a> Windows<'a> {
    /// Windows that hold about `sample` positions between them.
    pub fn new(sequence: Sequence<'a>, sample: u64) -> Self {
        let count = (sequence.len() / 8).clamp(32, WINDOWS as u64);
        Self { sequence, count: count as usize, len: (sample / count).max(1) }
    }

    /// The mean distance from one window to the next.
    pub fn stride(&self) -> f64 {
        self.sequence.len() as f64 / self.count as f64
    }

    /// The symbols of a window. Its place in its part is scrambled, so that no short cycle can keep
    /// step with the windows.
    fn window(&self, index: usize) -> Sequence<'a> {
        let edge = |index: usize| self.sequence.len() * index as u64 / self.count as u64;
        let (start, end) = (edge(index), edge(index + 1));
        let hash = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let start = start
            + (hash(hash(hash(index as u64))) >> 8) % ((end - start).saturating_sub(self.len) + 1);
        self.sequence.slice(start..end.min(start + self.len))
    }

    /// Visits the symbols of a window, each with the one before it if that is there.
    pub fn for_each_pair(&self, index: usize, mut visit: impl FnMut(Option<u8>, u8)) {
        let mut before = None;
        for_each_symbol(self.window(index), |at, symbol| {
            let before = before.replace((at, symbol)).filter(|before| before.0 + 1 == at);
            visit(before.map(|before| before.1), symbol);
        });
    }

    pub fn deviations(&self, scoring: Scoring) -> Deviations {
        let totals: Vec<_> = (0..self.count).map(|i| totals(self.window(i), scoring)).collect();
        let (sum, symbols) =
            totals.iter().fold((0.0, 0.0), |(s, n), total| (s + total.0, n + total.1));
        let mean = sum / f64::max(symbols, 1.0);
        let deviation = |&(sum, n): &(f64, f64)| ((sum - mean * n) / n.max(1.0).sqrt()) as f32;
        let filled = totals.iter().map(|total| total.1 > 0.0).collect();
        Deviations { values: totals.iter().map(deviation).collect(), filled }
    }
}
