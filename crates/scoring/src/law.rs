//! The arithmetic of laws: a probability, or a count, for each symbol.

use crate::{Error, Result};

/// How far from 1 probabilities may sum, as they do when written with few digits.
const SUM_TOLERANCE: f64 = 1e-3;

/// The weights that are tried for a prior, in observations.
pub(crate) const PRIOR_WEIGHTS: [f64; 9] = [0.25, 2.0, 8.0, 32.0, 128.0, 512.0, 4e3, 3e4, 3e5];

/// Half the sum of the differences between two laws.
#[inline]
pub(crate) fn total_variation(p: &[f64], q: &[f64]) -> f64 {
    p.iter().zip(q).map(|(p, q)| (p - q).abs()).sum::<f64>() / 2.0
}

/// Scales `masses` to sum to 1, or makes them uniform if all are 0. Returns what they summed to.
pub(crate) fn normalise(masses: &mut [f64]) -> f64 {
    let (sum, uniform) = (masses.iter().sum::<f64>(), 1.0 / masses.len() as f64);
    masses.iter_mut().for_each(|mass| *mass = if sum > 0.0 { *mass / sum } else { uniform });
    sum
}

/// Each count's share of their sum.
pub fn shares(counts: &[u64]) -> Vec<f64> {
    let mut shares: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
    normalise(&mut shares);
    shares
}

/// The mean of `rows` with these weights.
pub(crate) fn mean_row(rows: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    let mass = |symbol: usize| rows.iter().zip(weights).map(|(row, w)| w * row[symbol]).sum();
    let mut mean: Vec<f64> = (0..rows[0].len()).map(mass).collect();
    normalise(&mut mean);
    mean
}

/// Minus the log of the greatest likelihood that one law gives these counts.
#[inline]
pub(crate) fn row_cost(counts: impl Iterator<Item = u64> + Clone) -> f64 {
    let total = counts.clone().sum::<u64>() as f64;
    counts
        .filter(|&count| count > 0)
        .map(|count| count as f64 * libm::log(total / count as f64))
        .sum()
}

/// The free parameters of the law that these counts show: those that they leave at 0 are none.
pub(crate) fn free_parameters(counts: &[u64]) -> u64 {
    counts.iter().filter(|&&count| count > 0).count().saturating_sub(1) as u64
}

/// Checks that `law` is `len` probabilities, and takes the rounding out of their sum.
pub(crate) fn check_law(law: &mut [f64], len: usize, name: impl Fn() -> String) -> Result<()> {
    let sum: f64 = law.iter().sum();
    let cause = if law.len() != len {
        format!("must be {len} numbers, not {}", law.len())
    } else if let Some(p) = law.iter().find(|p| !(0.0..=1.0 + SUM_TOLERANCE).contains(*p)) {
        format!("must lie between 0 and 1, and {p} does not")
    } else if (sum - 1.0).abs() > SUM_TOLERANCE * 1.001 {
        format!("must sum to 1, not {}", sum as f32)
    } else {
        normalise(law);
        return Ok(());
    };
    Err(Error::InvalidArgument(format!("{} {cause}", name())))
}

/// If `law` was estimated from `count` positions and rules a symbol out, adds one observation: half
/// of it spread evenly, and half as in `prior`.
pub(crate) fn smooth(law: &mut [f64], count: Option<u64>, prior: &[f64]) {
    let Some(count) = count.filter(|_| law.contains(&0.0)) else { return };
    let (count, even) = (count as f64, 1.0 / law.len() as f64);
    for (p, prior) in law.iter_mut().zip(prior) {
        *p = (count * *p + (prior + even) / 2.0) / (count + 1.0);
    }
}

/// The entropy of a law in nats, and the variance of a symbol's surprise about it.
pub(crate) fn entropy(law: &[f64]) -> (f64, f64) {
    let surprises = law.iter().filter(|&&p| p > 0.0).map(|&p| (p, -libm::log(p.min(1.0))));
    let (mean, square) = surprises.fold((0.0, 0.0), |(m, s), (p, x)| (m + p * x, s + p * x * x));
    (mean, (square - mean * mean).max(0.0))
}

/// The one of [`PRIOR_WEIGHTS`] whose `cost` is least, after that cost.
pub(crate) fn best_prior_weight(cost: impl Fn(f64) -> f64) -> (f64, f64) {
    let tried = PRIOR_WEIGHTS.into_iter().map(|weight| (cost(weight), weight));
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are weights")
}

/// Minus the log of the probability of a sequence with these counts, if its law is drawn from a
/// Dirichlet prior with this `weight` on each symbol.
pub(crate) fn dirichlet_cost(counts: &[u64], weight: impl Fn(usize) -> f64) -> f64 {
    let rising =
        |weight: f64, count: u64| libm::lgamma(weight + count as f64) - libm::lgamma(weight);
    let seen = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
    rising((0..counts.len()).map(&weight).sum(), counts.iter().sum())
        - seen.map(|(symbol, &count)| rising(weight(symbol), count)).sum::<f64>()
}
