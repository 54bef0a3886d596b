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
mod parameters;

pub use em::{EmLimits, MtdCells, MtdFit};
pub use parameters::Mtd;

/// The most likely MTD for a table laid out as [`lagscan_kernels::LagCounts::table`]: one digit for
/// each lag, in the bases `lag_alphabets`, and the present symbol last. The matrices follow the
/// digits. With no lag it is the most likely law of independent symbols.
pub fn fit(table: &[u64], lag_alphabets: &[usize], alphabet: usize) -> MtdFit {
    MtdCells::new((0..).zip(table.iter().copied()), lag_alphabets, alphabet).fit(|| false)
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
