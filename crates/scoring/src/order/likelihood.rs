//! Code lengths from spectra of counts, right to a thousandth of a nat at 10^11 symbols.
//!
//! There a sum of x ln x is near 10^12, where doubles are 10^-4 apart, so each logarithm is split
//! into a power of two, summed as an integer, and a small rest. Logarithms come from `libm`, which
//! gives the same bits on every machine.

use std::f64::consts::{LN_2, SQRT_2, TAU};

use lagscan_kernels::{CountsOfCounts, OrderCounts};

/// Σ weight(x) ln x over the counts of `above`, less the same over `below`.
pub(super) fn log_ratio(
    above: &CountsOfCounts,
    below: &CountsOfCounts,
    weight: impl Fn(u64) -> u64,
) -> f64 {
    let (mut octaves, mut rest) = (0, Sum::default());
    for (spectrum, sign) in [(above, 1), (below, -1)] {
        for (count, times) in spectrum.iter() {
            let weight = sign * (weight(count) * times) as i64;
            let octave = ((count as f64 * SQRT_2) as u64).ilog2();
            octaves += weight * i64::from(octave);
            rest.add(weight as f64 * libm::log(count as f64 / (1u64 << octave) as f64));
        }
    }
    rest.add(octaves as f64 * LN_2);
    // Rounding must not make a determined sequence more likely than certain.
    if above == below { 0.0 } else { rest.value().max(0.0) }
}

/// By how much the KT code of the transitions (Csiszár and Shields, equation 2.11) is longer than their
/// maximum-likelihood code.
pub(super) fn kt_regret(counts: &OrderCounts, alphabet: usize) -> f64 {
    rising_sum(&counts.contexts, alphabet as f64 / 2.0) - rising_sum(&counts.blocks, 0.5)
}

/// The KT code length that these contexts would have if each had a single successor. No deeper
/// order of the same run codes its transitions and its longer start in less.
pub(super) fn kt_floor(contexts: &CountsOfCounts, alphabet: usize) -> f64 {
    rising_sum(contexts, alphabet as f64 / 2.0) - rising_sum(contexts, 0.5)
}

fn rising_sum(spectrum: &CountsOfCounts, prior: f64) -> f64 {
    let (mut sum, ln_gamma_prior) = (Sum::default(), libm::lgamma(prior));
    for (count, times) in spectrum.iter() {
        sum.add(times as f64 * rising_excess(count, prior, ln_gamma_prior));
    }
    sum.value()
}

/// ln [Γ(x + prior) / Γ(prior)] - (x ln x - x), which grows only as ln x.
fn rising_excess(count: u64, prior: f64, ln_gamma_prior: f64) -> f64 {
    let x = count as f64;
    if count < 30 {
        return libm::log((0..count).map(|i| (i as f64 + prior) / x).product()) + x;
    }
    let z = x + prior;
    let r = 1.0 / (z * z);
    let stirling = (1.0 / 12.0 - r * (1.0 / 360.0 - r * (1.0 / 1260.0 - r / 1680.0))) / z;
    (x * libm::log1p(prior / x) - prior)
        + (prior - 0.5) * libm::log(z)
        + stirling
        + (libm::log(TAU) / 2.0 - ln_gamma_prior)
}

/// Neumaier's compensated sum.
#[derive(Default)]
struct Sum {
    sum: f64,
    lost: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let (large, small) =
            if self.sum.abs() >= term.abs() { (self.sum, term) } else { (term, self.sum) };
        self.lost += (large - sum) + small;
        self.sum = sum;
    }

    fn value(&self) -> f64 {
        self.sum + self.lost
    }
}
