//! The mixture transition distribution (MTD), in which each lag adds its own term:
//!
//! P(a | past) = weights\[0\] · base\[a\] + Σ weights\[i + 1\] · matrices\[i\]\[symbol at lag i\]\[a\].
//!
//! ```
//! // Counts of [symbol at lag 5][symbol at lag 1][present symbol].
//! let table = [70, 30, 50, 50, 50, 50, 30, 70];
//! let fit = lagscan_scoring::mtd::fit(&table, &[2, 2], 2);
//! assert!(fit.mtd.oscillations().iter().all(|size| (size - 0.2).abs() < 1e-4));
//! ```

mod em;

pub use em::{Cells, MtdFit, Stop};

use crate::law::{normalise, total_variation};

/// The parameters of an MTD. Which lag each matrix reads is the caller's to know.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Mtd {
    /// λ: the weight of `base`, then that of each matrix.
    pub weights: Vec<f64>,
    /// p₀: the law that ignores the past.
    pub base: Vec<f64>,
    /// pⱼ: for each lag, the law of the present symbol after each symbol at that lag.
    pub matrices: Vec<Vec<Vec<f64>>>,
}

/// The most likely MTD for a table laid out as [`lagscan_kernels::LagCounts::table`]: one digit for
/// each lag, in the bases `lag_alphabets`, and the present symbol last. The matrices follow the
/// digits. With no lag it is the most likely law of independent symbols.
pub fn fit(table: &[u64], lag_alphabets: &[usize], alphabet: usize) -> MtdFit {
    Cells::new((0..).zip(table.iter().copied()), lag_alphabets, alphabet).fit(|| false)
}

/// The parameters that Ost and Takahashi's BIC charges for: all weights and probabilities, which
/// makes 3 · lags + 1 for two symbols.
pub fn nominal_parameters(lag_alphabets: &[usize], alphabet: usize) -> usize {
    alphabet - 1 + lag_alphabets.iter().map(|rows| 1 + rows * (alphabet - 1)).sum::<usize>()
}

/// The parameters that data can determine: lags + 1 for two symbols.
pub fn identifiable_parameters(lag_alphabets: &[usize], alphabet: usize) -> usize {
    (alphabet - 1) * (1 + lag_alphabets.iter().map(|rows| rows - 1).sum::<usize>())
}

impl Mtd {
    /// For each lag, the most that changing its symbol can move the law of the present one.
    pub fn oscillations(&self) -> Vec<f64> {
        let widest = |rows: &Vec<Vec<f64>>| {
            let pairs = rows.iter().flat_map(|p| rows.iter().map(move |q| total_variation(p, q)));
            pairs.fold(0.0, f64::max)
        };
        self.terms().map(|(weight, rows)| weight * widest(rows)).collect()
    }

    /// The same chain with all that a matrix's rows have in common moved to `base`. Many sets of
    /// parameters give one chain, but only one has this form: each weight is then the least that
    /// its lag can have.
    pub fn identifiable(&self) -> Self {
        let mut base: Vec<f64> = self.base.iter().map(|p| self.weights[0] * p).collect();
        let (mut weights, mut matrices) = (vec![0.0], self.matrices.clone());
        for (weight, rows) in self.weights[1..].iter().zip(&mut matrices) {
            for (symbol, mass) in base.iter_mut().enumerate() {
                let common = rows.iter().map(|row| row[symbol]).fold(f64::INFINITY, f64::min);
                rows.iter_mut().for_each(|row| row[symbol] -= common);
                *mass += weight * common;
            }
            weights.push(weight * rows.iter_mut().map(|row| normalise(row)).fold(0.0, f64::max));
        }
        weights[0] = normalise(&mut base);
        Self { weights, base, matrices }
    }

    /// The same terms in the opposite order. A table's digits run from the largest lag down.
    pub fn reversed(mut self) -> Self {
        self.weights[1..].reverse();
        self.matrices.reverse();
        self
    }

    /// Writes the law that follows `past`, the symbol that each matrix reads.
    #[inline]
    pub(crate) fn law(&self, past: impl Iterator<Item = u8>, law: &mut [f64]) {
        law.iter_mut().zip(&self.base).for_each(|(p, base)| *p = self.weights[0] * base);
        for ((weight, rows), symbol) in self.terms().zip(past) {
            law.iter_mut().zip(&rows[usize::from(symbol)]).for_each(|(p, q)| *p += weight * q);
        }
    }

    /// Each lag's weight and matrix.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (f64, &Vec<Vec<f64>>)> {
        self.weights[1..].iter().copied().zip(&self.matrices)
    }
}
