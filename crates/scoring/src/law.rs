//! The arithmetic of laws: a probability, or a count, for each symbol.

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
