//! Confidence intervals for transition probabilities.

use lagscan_kernels::Transitions;
use statrs::distribution::{ContinuousCDF, Gamma, Normal};

use crate::mtd::Mtd;
use crate::{Error, Result};

/// Wilson's intervals at one level, with the repair of Brown, Cai and DasGupta for the few counts
/// next to none or all, where Wilson's are too short.
#[derive(Clone, Copy, Debug)]
pub struct Intervals {
    pub(super) z: f64,
    /// The lower bounds for the mean of a Poisson count of 1, 2 and 3.
    poisson: [f64; 3],
}

impl Intervals {
    /// Intervals that hold the truth with probability `confidence`.
    pub fn new(confidence: f64) -> Result<Self> {
        if !(0.5..1.0).contains(&confidence) {
            return Err(Error::InvalidArgument(format!(
                "a confidence lies from 0.5 to below 1, and {confidence} does not; try 0.95"
            )));
        }
        let gamma = |count| Gamma::new(count, 1.0).expect("the shape is positive");
        Ok(Self {
            z: -Normal::standard().inverse_cdf((1.0 - confidence) / 2.0),
            poisson: [1.0, 2.0, 3.0].map(|count| gamma(count).inverse_cdf(1.0 - confidence)),
        })
    }

    /// The intervals of estimates that vary so many `times` more than those of independent trials.
    pub fn widened(self, times: f64) -> Self {
        Self { z: self.z * times.sqrt(), ..self }
    }

    /// The bounds for a share `p` of `trials`.
    pub fn bounds(&self, p: f64, trials: f64) -> (f64, f64) {
        (self.low(p, trials).min(p), (1.0 - self.low(1.0 - p, trials)).max(p))
    }

    fn low(&self, p: f64, trials: f64) -> f64 {
        let (z, count) = (self.z, p * trials);
        let wilson =
            (count + z * z / 2.0 - z * (count * (1.0 - p) + z * z / 4.0).sqrt()) / (trials + z * z);
        match count.round() as usize {
            0 => 0.0,
            few @ 1..=3 => wilson.min(self.poisson[few - 1] / trials),
            _ => wilson,
        }
    }
}

/// How precise an MTD's probabilities are. It pools all contexts, so each is worth more trials than
/// its context had.
///
/// The probability of a symbol is linear in indicators of the symbols at the lags, so its variance
/// is a quadratic form in the inverse of their Fisher information.
#[derive(Clone, Debug)]
pub(super) struct MtdPrecision {
    /// For each lag, the indicators of the lags before it.
    offsets: Vec<usize>,
    size: usize,
    /// For each symbol, the inverse.
    covariances: Vec<Vec<f64>>,
}

impl MtdPrecision {
    /// `None` where the matrices are too large to invert in a moment.
    pub fn new(table: &Transitions, mtd: &Mtd) -> Option<Self> {
        let (alphabet, mut offsets, mut size) = (table.alphabet(), Vec::new(), 1);
        for base in table.bases() {
            offsets.push(size - 1);
            size += base - 1;
        }
        if alphabet * size.pow(3) > 1 << 28 {
            return None;
        }
        let mut precision = Self { offsets, size, covariances: Vec::new() };
        let mut informations = vec![vec![0.0; size * size]; alphabet];
        let mut law = vec![0.0; alphabet];
        // An estimate of 0 or 1 is not certain: it is as precise as one event among its positions.
        let least_variance = (size as f64 / table.positions() as f64).min(0.25);
        for (context, counts) in table.rows() {
            let (past, trials) = (table.symbols(context), counts.iter().sum::<u64>() as f64);
            mtd.law(past.iter().rev().copied(), &mut law);
            let indicators = precision.indicators(&past);
            for (information, &p) in informations.iter_mut().zip(&law) {
                let weight = trials / (p * (1.0 - p)).max(least_variance);
                for &i in &indicators {
                    indicators.iter().for_each(|&j| information[i * size + j] += weight);
                }
            }
        }
        precision.covariances =
            informations.into_iter().map(|matrix| invert(matrix, size)).collect();
        Some(precision)
    }

    /// How many trials would estimate the probability `p` of `symbol` after `past` as well, given
    /// that `past` itself had `trials`.
    pub fn trials(&self, past: &[u8], symbol: usize, p: f64, trials: f64) -> f64 {
        let (indicators, covariance) = (self.indicators(past), &self.covariances[symbol]);
        let cells =
            indicators.iter().flat_map(|i| indicators.iter().map(move |j| i * self.size + j));
        trials.max(p * (1.0 - p) / cells.map(|cell| covariance[cell]).sum::<f64>())
    }

    /// The constant, and one indicator for each lag whose symbol is not the first.
    fn indicators(&self, past: &[u8]) -> Vec<usize> {
        let others = past.iter().enumerate().filter(|&(_, &symbol)| symbol > 0);
        let others = others.map(|(lag, &symbol)| self.offsets[lag] + usize::from(symbol));
        [0].into_iter().chain(others).collect()
    }
}

/// Gauss-Jordan elimination of a symmetric matrix with no negative eigenvalue. What the data do
/// not determine gets a huge variance.
fn invert(mut matrix: Vec<f64>, size: usize) -> Vec<f64> {
    matrix.iter_mut().step_by(size + 1).for_each(|cell| *cell += 1e-3 + 1e-12 * *cell);
    for pivot in 0..size {
        let scale = std::mem::replace(&mut matrix[pivot * size + pivot], 1.0);
        let row: Vec<f64> =
            matrix[pivot * size..][..size].iter().map(|cell| cell / scale).collect();
        for other in matrix.chunks_exact_mut(size) {
            let factor = std::mem::take(&mut other[pivot]);
            other.iter_mut().zip(&row).for_each(|(cell, above)| *cell -= factor * above);
        }
        matrix[pivot * size..][..size].copy_from_slice(&row);
    }
    matrix
}
