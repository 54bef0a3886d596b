//! The weights and matrices of an MTD, and the laws that they give.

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
