//! Judges what followed some pasts against what was forecast there.

use crate::chain::Observed;

/// What followed each of many pasts, in a row of counts for each.
#[derive(Clone)]
pub(super) struct Trials {
    pub alphabet: usize,
    pub counts: Vec<u64>,
    /// The sums of the forecasts.
    pub expected: Vec<f64>,
    /// For each row, the sum over its positions of their [doubt](super::doubt).
    pub doubts: Vec<f64>,
}

impl Trials {
    pub fn new(alphabet: usize, rows: usize) -> Self {
        let cells = rows * alphabet;
        Self {
            alphabet,
            counts: vec![0; cells],
            expected: vec![0.0; cells],
            doubts: vec![0.0; rows],
        }
    }

    #[inline]
    pub fn add(
        &mut self,
        row: usize,
        Observed { forecast, symbol, count, .. }: Observed,
        doubt: f64,
    ) {
        self.counts[row * self.alphabet + symbol] += count;
        let expected = self.expected[row * self.alphabet..].iter_mut().zip(forecast.p);
        expected.for_each(|(expected, p)| *expected += count as f64 * p);
        self.doubts[row] += count as f64 * doubt;
    }

    /// Adds the rows of `other`. If it has more, they wrap around, which forgets their oldest symbol.
    pub fn merge(&mut self, other: &Self) {
        fn add<T: Copy + std::ops::AddAssign>(sums: &mut [T], more: &[T]) {
            for part in more.chunks(sums.len()) {
                sums.iter_mut().zip(part).for_each(|(sum, &more)| *sum += more);
            }
        }
        add(&mut self.counts, &other.counts);
        add(&mut self.expected, &other.expected);
        add(&mut self.doubts, &other.doubts);
    }

    /// The number of positions in each row.
    pub fn visits(&self) -> impl Iterator<Item = u64> {
        self.counts.chunks(self.alphabet).map(|row| row.iter().sum())
    }

    pub fn p_value(&self) -> f64 {
        let rows = self.counts.chunks(self.alphabet).zip(self.expected.chunks(self.alphabet));
        let doubts = self.doubts.iter().zip(self.visits()).map(|(sum, visits)| sum / visits as f64);
        p_value(rows.zip(doubts))
    }
}

/// For rows of counts, each with masses in proportion to the law that it should follow, and its
/// doubt: a bound on the chance that any count strays as far as the worst (Chernoff's, times the
/// number of tails). A law in doubt is a second sample, and both are measured from their mean.
pub(super) fn p_value<'a>(rows: impl Iterator<Item = ((&'a [u64], &'a [f64]), f64)>) -> f64 {
    let (mut worst, mut tails) = (0.0, 0.0);
    for ((counts, masses), doubt) in rows {
        let (trials, mass) = (counts.iter().sum::<u64>() as f64, masses.iter().sum::<f64>());
        if trials == 0.0 {
            continue;
        }
        // With two symbols, one count is high when the other is low.
        tails += if counts.len() == 2 { 2.0 } else { 2.0 * counts.len() as f64 };
        for (&count, own) in counts.iter().zip(masses) {
            let (share, p) = (count as f64 / trials, own / mass);
            // Pearson's square is never less than the divergence, and needs no logarithm.
            if trials * (share - p).powi(2) >= worst * p * (1.0 - p) {
                let mean = (p + doubt * share) / (1.0 + doubt);
                let fitted = if doubt > 0.0 { divergence(p, mean) / doubt } else { 0.0 };
                worst = f64::max(worst, trials * (divergence(share, mean) + fitted));
            }
        }
    }
    if tails == 0.0 { 1.0 } else { tails * libm::exp(-worst) }
}

/// Kullback and Leibler's, of a coin with probability `p` from one with `q`.
fn divergence(p: f64, q: f64) -> f64 {
    let term = |p: f64, q: f64| if p > 1e-15 { p * libm::log(p / q) } else { 0.0 };
    term(p, q) + term(1.0 - p, 1.0 - q)
}
