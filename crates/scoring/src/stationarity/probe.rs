//! Reads a sample of a sequence as numbers.

use std::ops::Range;

use lagscan_kernels::Sequence;

/// The most windows in a sample.
pub(super) const WINDOWS: usize = 1024;

/// A number for each symbol.
pub(super) struct Scoring([u8; 256]);

impl Scoring {
    /// The symbol's rank, which suits ordered classes; and with more than two symbols also the
    /// parity of the rank's bits, which tells what the rank misses, such as C or G from A or T.
    pub fn all(alphabet: usize) -> impl Iterator<Item = Self> {
        let scorings: [fn(usize) -> u8; 2] =
            [|rank| rank as u8, |rank| rank.count_ones() as u8 & 1];
        let needed = alphabet.saturating_sub(1).min(2);
        scorings.into_iter().take(needed).map(|score| Self(std::array::from_fn(score)))
    }

    pub fn of(&self, symbol: u8) -> u8 {
        self.0[usize::from(symbol)]
    }
}

/// Visits the symbols at `positions`, none of which is missing.
#[inline]
fn for_each_symbol(sequence: Sequence, positions: Range<u64>, mut visit: impl FnMut(u8)) {
    let (width, mut scratch) = (sequence.width(), Vec::new());
    let (len, per_word) = ((positions.end - positions.start) as usize, 64 / width);
    let tile = sequence.tile(positions, &mut scratch);
    for first in (0..len).step_by(per_word) {
        let mut word = tile.word(first * width);
        for _ in 0..per_word.min(len - first) {
            visit((word >> (64 - width)) as u8);
            word <<= width;
        }
    }
}

/// The score of each position less the mean; 0 where it is missing.
pub(super) fn scores(sequence: Sequence, scoring: &Scoring) -> Vec<f32> {
    let (mut values, mut sum) = (Vec::with_capacity(sequence.len() as usize), 0);
    for run in sequence.runs() {
        values.resize(run.start as usize, 0.0);
        for_each_symbol(sequence, run.start..run.end, |symbol| {
            sum += u64::from(scoring.of(symbol));
            values.push(f32::from(scoring.of(symbol)));
        });
    }
    values.resize(sequence.len() as usize, 0.0);
    let mean = (sum as f64 / sequence.symbols().max(1) as f64) as f32;
    for run in sequence.runs() {
        values[run.start as usize..run.end as usize].iter_mut().for_each(|value| *value -= mean);
    }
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

    /// Visits the symbols of a window, each with the one before it if that is in the same run.
    pub fn for_each_pair(&self, index: usize, mut visit: impl FnMut(Option<u8>, u8)) {
        let window = self.window(index);
        for run in window.runs() {
            let mut before = None;
            for_each_symbol(window, run.start..run.end, |symbol| {
                visit(before.replace(symbol), symbol)
            });
        }
    }

    pub fn deviations(&self, scoring: &Scoring) -> Deviations {
        let totals = |index| {
            let (window, mut sum) = (self.window(index), 0);
            for run in window.runs() {
                sum += sum_of_scores(window, run.start..run.end, scoring);
            }
            (sum as f64, window.symbols() as f64)
        };
        let totals: Vec<(f64, f64)> = (0..self.count).map(totals).collect();
        let (sum, symbols) =
            totals.iter().fold((0.0, 0.0), |(s, n), total| (s + total.0, n + total.1));
        let mean = sum / f64::max(symbols, 1.0);
        let deviation = |&(sum, n): &(f64, f64)| ((sum - mean * n) / n.max(1.0).sqrt()) as f32;
        let filled = totals.iter().map(|total| total.1 > 0.0).collect();
        Deviations { values: totals.iter().map(deviation).collect(), filled }
    }
}

fn sum_of_scores(sequence: Sequence, positions: Range<u64>, scoring: &Scoring) -> u64 {
    let mut sum = 0;
    if sequence.alphabet() == 2 {
        for start in positions.clone().step_by(64) {
            sum += u64::from(
                sequence.block(start, (positions.end - start).min(64) as usize).count_ones(),
            );
        }
    } else {
        for_each_symbol(sequence, positions, |symbol| sum += u64::from(scoring.of(symbol)));
    }
    sum
}
