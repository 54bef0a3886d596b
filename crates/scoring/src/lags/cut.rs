//! The slides' CUT: a lag stays if changing its symbol, in some context of the other lags, moves the
//! law of the present symbol by more than a threshold.

use super::table::{Table, real};

/// The form of CUT's threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    /// That of the R package hdMTD, for any alphabet.
    #[default]
    Symmetric,
    /// That of Ost and Takahashi's slides, for two symbols. It depends on which of them sorts last.
    Binary,
}

/// CUT's settings, under Ost and Takahashi's names.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cut {
    /// The form of the threshold.
    pub threshold: Threshold,
    /// α: the larger, the fewer lags stay.
    pub alpha: f64,
    /// μ of the martingale bound.
    pub mu: f64,
    /// ε, hdMTD's ξ.
    pub epsilon: f64,
}

/// μ - ψ(μ), which must be positive.
pub(super) fn slack(mu: f64) -> f64 {
    2.0 * mu + 1.0 - libm::exp(mu)
}

impl Cut {
    /// The most by which a distance exceeds its threshold, or `None` if no context was seen with two
    /// different symbols at the lag.
    pub(super) fn margin(&self, table: Table) -> Option<f64> {
        let mut margin = None;
        let mut seen: Vec<(&[u64], f64, f64)> = Vec::new();
        for context in table.contexts() {
            seen.clear();
            for row in context.chunks_exact(table.columns) {
                let total = real(row.iter().sum());
                if total == 0.0 {
                    continue;
                }
                let radius = self.radius(row, total);
                for &(other, other_total, other_radius) in &seen {
                    let gap = |(&a, &b)| f64::abs(real(a) / total - real(b) / other_total);
                    let distance = row.iter().zip(other).map(gap).sum::<f64>() / 2.0;
                    let excess = distance - radius - other_radius;
                    margin = Some(margin.map_or(excess, |most| excess.max(most)));
                }
                seen.push((row, total, radius));
            }
        }
        margin
    }

    /// Whether a lag with this margin stays. The two sources differ only at exactly 0.
    pub(super) fn keeps(&self, margin: Option<f64>) -> bool {
        margin.is_some_and(|m| m > 0.0 || (m == 0.0 && self.threshold == Threshold::Binary))
    }

    /// The slides' s: how far chance may move the frequencies of a context seen `n` times.
    fn radius(&self, counts: &[u64], n: f64) -> f64 {
        let Self { alpha, mu, epsilon, .. } = *self;
        let slack = slack(mu);
        match self.threshold {
            Threshold::Symmetric => {
                let spread = |&count| f64::sqrt((real(count) + alpha) / n * mu / slack);
                (alpha * (1.0 + epsilon) / (2.0 * n)).sqrt()
                    * counts.iter().map(spread).sum::<f64>()
                    + alpha * counts.len() as f64 / (6.0 * n)
            }
            Threshold::Binary => {
                let variance = (mu * real(counts[1]) + alpha) / (n * slack);
                (2.0 * alpha * (1.0 + epsilon) * variance / n).sqrt() + 2.0 * alpha / (3.0 * n)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binary_threshold_is_the_slides_formula() {
        let cut = Cut { threshold: Threshold::Binary, alpha: 2.0, mu: 0.5, epsilon: 0.1 };
        let margin = cut.margin(Table { counts: &[70, 30, 80, 120], rows: 2, columns: 2 });
        // By hand: μ - ψ(μ) = 0.351279, V = 0.483946 and 0.882490, s = 0.159257 and 0.146004.
        assert!((margin.unwrap() - (0.3 - 0.159_257 - 0.146_004)).abs() < 1e-5, "{margin:?}");
    }
}
