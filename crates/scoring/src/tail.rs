//! Tail probabilities as logarithms, since on gigabytes the probabilities themselves underflow.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

/// ln P(Z > z) for a standard normal Z.
pub(crate) fn ln_normal_tail(z: f64) -> f64 {
    if z < 30.0 {
        libm::log(0.5 * libm::erfc(z * FRAC_1_SQRT_2))
    } else {
        -0.5 * z * z - libm::log((z + 1.0 / z) * TAU.sqrt())
    }
}

/// The score that a standard normal variable exceeds, either way, with this logarithm of a chance.
pub(crate) fn normal_score(ln_p: f64) -> f64 {
    let (mut low, mut high) = (0.0, (-2.0 * ln_p).max(0.0).sqrt());
    while high - low > 1e-3 {
        let middle = (low + high) / 2.0;
        *if LN_2 + ln_normal_tail(middle) > ln_p { &mut low } else { &mut high } = middle;
    }
    high
}

/// ln P(χ² > x) with at least one degree of `freedom`. It is exact for one, and otherwise the
/// saddle-point approximation, whose probability is within a few per cent.
pub(crate) fn ln_chi_square_tail(x: f64, freedom: f64) -> f64 {
    if x <= 1e-9 {
        return 0.0;
    }
    if freedom == 1.0 {
        return LN_2 + ln_normal_tail(x.sqrt());
    }
    let score = (x - freedom) / (2.0 * freedom).sqrt();
    if score.abs() < 1e-2 {
        return ln_normal_tail(score + (2.0 / freedom).sqrt() / 3.0);
    }
    let above = x / freedom - 1.0;
    let root = (freedom * (above - libm::log1p(above))).sqrt().copysign(score);
    ln_normal_tail(root + libm::log(score / root) / root)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ChiSquared, ContinuousCDF};

    use super::*;

    #[test]
    fn the_tail_agrees_with_the_incomplete_gamma_function() {
        for freedom in [1.0, 2.0, 3.5, 9.0, 361.0, 1e5] {
            for spreads in [-0.5, 0.0, 0.005, 1.0, 4.0, 10.0, 25.0] {
                let x = freedom + spreads * f64::sqrt(2.0 * freedom);
                let exact = ChiSquared::new(freedom).unwrap().sf(x).ln();
                let error = (ln_chi_square_tail(x, freedom) - exact).abs();
                assert!(error < 0.08, "{freedom} degrees, x = {x}: off by {error}");
            }
        }
    }

    #[test]
    fn normal_scores_are_the_tables() {
        for (p, score) in [(0.05, 1.960), (1e-3, 3.291), (1e-9, 6.109)] {
            assert!((normal_score(f64::ln(p)) - score).abs() < 2e-3);
        }
    }

    #[test]
    fn the_far_tail_joins_the_near_one_and_does_not_underflow() {
        assert!((ln_normal_tail(30.0) - ln_normal_tail(30.0 - 1e-9)).abs() < 1e-5);
        assert!((ln_chi_square_tail(2e9, 2.0) + 1e9).abs() < 0.1);
    }
}
