//! Reads a sample of a sequence as numbers.

use lagscan_kernels::Sequence;
use realfft::num_complex::Complex64;

use super::period::turn;

/// The most excerpts in a sample.
pub(super) const EXCERPTS: usize = 1024;

/// A number for each symbol.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    /// Its index in the alphabet, which suits ordered classes.
    Rank,
    /// The parity of the rank's bits, which tells what the rank misses, such as C or G from A or T.
    Parity,
}

impl Coding {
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
}

/// The sum of the scores, and the number of symbols.
fn totals(sequence: Sequence, coding: Coding) -> (f64, f64) {
    let counts = (0..=u8::MAX).zip(sequence.count_symbols());
    let sum: u64 = counts.map(|(symbol, count)| u64::from(coding.of(symbol)) * count).sum();
    (sum as f64, sequence.symbols() as f64)
}

/// The score of each position less the mean; 0 where it is missing.
pub(super) fn scores(sequence: Sequence, coding: Coding) -> Vec<f32> {
    let (sum, symbols) = totals(sequence, coding);
    let mean = (sum / symbols.max(1.0)) as f32;
    let scores: [f32; 256] = std::array::from_fn(|rank| f32::from(coding.of(rank as u8)) - mean);
    let mut values = vec![0.0; sequence.len() as usize];
    sequence.for_each_symbol(|at, symbol| values[at as usize] = scores[usize::from(symbol)]);
    values
}

/// Excerpts of equal length, one in each of as many equal parts of a sequence.
pub(super) struct Excerpts<'a> {
    sequence: Sequence<'a>,
    count: usize,
    len: u64,
}

impl<'a> Excerpts<'a> {
    /// Excerpts that hold about `sample` positions between them.
    pub fn new(sequence: Sequence<'a>, sample: u64) -> Self {
        let count = (sequence.len() / 8).clamp(32, EXCERPTS as u64);
        Self { sequence, count: count as usize, len: (sample / count).max(1) }
    }

    /// The mean distance from one excerpt to the next.
    pub fn stride(&self) -> f64 {
        self.sequence.len() as f64 / self.count as f64
    }

    /// The symbols of an excerpt. Its offset in its part is scrambled, so that no short cycle can keep
    /// step with the excerpts.
    fn excerpt(&self, index: usize) -> Sequence<'a> {
        let edge = |index: usize| self.sequence.len() * index as u64 / self.count as u64;
        let (start, end) = (edge(index), edge(index + 1));
        let hash = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let start = start
            + (hash(hash(hash(index as u64))) >> 8) % ((end - start).saturating_sub(self.len) + 1);
        self.sequence.slice(start..end.min(start + self.len))
    }

    /// For each excerpt, the sum of its scores' differences from the mean, over the root of their
    /// number.
    pub fn deviations(&self, coding: Coding) -> Vec<f32> {
        let (totals, mean) = self.totals(coding);
        totals.iter().map(|&(sum, n)| ((sum - mean * n) / n.max(1.0).sqrt()) as f32).collect()
    }

    /// For each excerpt, where it starts, and its term of the Fourier transform at this `frequency`.
    pub fn waves(&self, coding: Coding, frequency: f64) -> Vec<(f64, Complex64)> {
        let (_, mean) = self.totals(coding);
        let turns = Vec::from_iter((0..self.len).map(|at| turn(-frequency * at as f64)));
        let wave = |index: usize| {
            let (excerpt, mut sum) = (self.excerpt(index), Complex64::default());
            excerpt.for_each_symbol(|at, symbol| {
                sum += turns[at as usize] * (f64::from(coding.of(symbol)) - mean)
            });
            let start = (excerpt.offset() - self.sequence.offset()) as f64;
            (start, sum * turn(-frequency * start))
        };
        (0..self.count).map(wave).collect()
    }

    /// The [`totals`] of each excerpt, and the mean score.
    fn totals(&self, coding: Coding) -> (Vec<(f64, f64)>, f64) {
        let totals: Vec<_> = (0..self.count).map(|i| totals(self.excerpt(i), coding)).collect();
        let (sum, symbols) =
            totals.iter().fold((0.0, 0.0), |(s, n), total| (s + total.0, n + total.1));
        (totals, sum / f64::max(symbols, 1.0))
    }
}
