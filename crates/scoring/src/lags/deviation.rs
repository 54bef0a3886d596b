//! How surprising a count is, given the margins of its table.
//!
//! Rare symbols give counts a far longer tail than the normal law's, so every deviation is judged by
//! a Poisson law of its own variance and skew.

use std::hint::select_unpredictable;
use std::ops::{AddAssign, Range};

use crate::tail::ln_chi_square_tail;

/// A count that varies less would add more degrees of freedom than evidence to a sum of squares.
pub(super) const LEAST_VARIANCE: f64 = 0.5;

/// How far a count lies from its mean, and how it would vary by chance: as a sum of Poisson counts,
/// each of which moves in jumps of its own size.
#[derive(Clone, Copy, Default)]
pub(super) struct Deviation {
    pub excess: f64,
    pub variance: f64,
    /// The sums of the jumps and of their squares, each weighted by its variance.
    pub jumps: [f64; 2],
}

impl Deviation {
    /// Of a cell whose row and column hold the shares `p` and `q` of `n` positions. `scale` is
    /// n² / (n - 1).
    #[inline(always)]
    pub fn of_cell(count: f64, n: f64, scale: f64, p: f64, q: f64) -> Self {
        let variance = scale * p * (1.0 - p) * q * (1.0 - q);
        let jump = (1.0 - 2.0 * p) * (1.0 - 2.0 * q);
        Self {
            excess: count - n * p * q,
            variance,
            jumps: [variance * jump, variance * jump * jump],
        }
    }

    /// Of the counts `[n00, n01, n10, n11]` of two bits, if there is more than one.
    #[inline]
    pub fn of_bits([n00, n01, n10, n11]: [f64; 4]) -> Option<Self> {
        let n = n00 + n01 + n10 + n11;
        (n > 1.0)
            .then(|| Self::of_cell(n11, n, n * n / (n - 1.0), (n10 + n11) / n, (n01 + n11) / n))
    }

    /// Likewise of the sum of the diagonal, from the shares of all rows and columns.
    pub fn of_diagonal(count: f64, n: f64, scale: f64, rows: &[f64], columns: &[f64]) -> Self {
        let share = |shares: &[f64], symbol| [shares.get(symbol).copied().unwrap_or(0.0)];
        let shares =
            (0..rows.len().max(columns.len())).map(|at| (share(rows, at), share(columns, at)));
        Diagonal::<1>::new(shares).deviation(0, count, n, scale)
    }

    /// The square of the normal score that is as surprising: the deviance of one Poisson count of the
    /// same variance.
    #[inline]
    pub fn square(self) -> f64 {
        self.square_by(deviance_ratio)
    }

    /// The same without a branch, but not finite where it takes a logarithm.
    #[inline(always)]
    #[allow(clippy::manual_range_contains, reason = "`contains` would branch")]
    pub fn quick_square(self) -> f64 {
        self.square_by(|u| {
            select_unpredictable((u >= NEAR.start) & (u < NEAR.end), pade(u), f64::INFINITY)
        })
    }

    #[inline(always)]
    fn square_by(self, deviance_ratio: impl Fn(f64) -> f64) -> f64 {
        let precision = 1.0 / self.variance;
        let normal = self.excess * self.excess * precision;
        // Where jumps differ, the far tail belongs to the largest of those that lead there.
        let [mean_jump, mean_square] = self.jumps.map(|sum| sum * precision);
        let spread = (mean_square - mean_jump * mean_jump).max(0.0).sqrt();
        let jump = mean_jump + spread.copysign(self.excess);
        // The Poisson count lies this share above its mean.
        let above = jump * self.excess * precision;
        // The short tail ends at 0, where the steps are coarse: half of one is given away.
        let eased = (above.max(-1.0) + 0.5 * jump * jump * precision).min(0.0);
        // Which tail it is cannot be predicted, so it is no branch.
        let is_long = above >= 0.0;
        let ratio = deviance_ratio(select_unpredictable(is_long, above, eased));
        normal * select_unpredictable(is_long, ratio, (ratio * (eased / above).powi(2)).max(1.0))
    }

    pub fn ln_p(self) -> f64 {
        // Anything less is the rounding of a sum that cannot vary.
        if self.variance > 1e-9 { ln_chi_square_tail(self.square(), 1.0) } else { 0.0 }
    }
}

/// Where [`pade`] is within 0.5 %.
const NEAR: Range<f64> = -0.8..2.0;

/// The deviance over the normal square, for a Poisson count that lies the share `u` above its mean.
#[inline]
fn deviance_ratio(u: f64) -> f64 {
    if NEAR.contains(&u) {
        pade(u)
    } else {
        2.0 * ((1.0 + u) * libm::log(1.0 + u).max(f64::MIN) - u) / (u * u)
    }
}

/// Padé's approximant of that, which is far quicker than a logarithm.
#[inline(always)]
fn pade(u: f64) -> f64 {
    (30.0 + u * (20.0 + u)) / (30.0 + u * (30.0 + 6.0 * u))
}

/// What a position adds to the sum of the diagonal, in each of `L` tables.
///
/// With the margins held, a position in row b and column a adds [a = b] + x(b) + y(a), where
/// x(b) = chance - columns[b] and y(a) = chance - rows[a], less `chance` once more.
pub(super) struct Diagonal<const L: usize> {
    chance: [f64; L],
    /// The second to fourth moments of x, of y, and of what equal symbols add beyond them.
    x: [[f64; L]; 3],
    y: [[f64; L]; 3],
    equal: [[f64; L]; 3],
}

#[inline(always)]
fn powers(value: f64) -> [f64; 3] {
    [value * value, value * value * value, (value * value) * (value * value)]
}

impl<const L: usize> Diagonal<L> {
    /// From each symbol's shares of the rows and of the columns.
    #[inline(always)]
    pub fn new(shares: impl Iterator<Item = ([f64; L], [f64; L])> + Clone) -> Self {
        let (mut chance, [mut x, mut y, mut equal]) = ([0.0; L], [[[0.0; L]; 3]; 3]);
        for (p, q) in shares.clone() {
            for lane in 0..L {
                chance[lane] += p[lane] * q[lane];
            }
        }
        for (p, q) in shares {
            for lane in 0..L {
                let (p, q, chance) = (p[lane], q[lane], chance[lane]);
                let unequal = chance - p - q;
                for i in 0..3 {
                    x[i][lane] += p * powers(chance - q)[i];
                    y[i][lane] += q * powers(chance - p)[i];
                    equal[i][lane] += p * q * (powers(1.0 + unequal)[i] - powers(unequal)[i]);
                }
            }
        }
        Self { chance, x, y, equal }
    }

    /// As [`Deviation::of_diagonal`], for one of the tables.
    #[inline(always)]
    pub fn deviation(&self, lane: usize, count: f64, n: f64, scale: f64) -> Deviation {
        let own = |all: &[[f64; L]; 3]| [all[0][lane], all[1][lane], all[2][lane]];
        let (chance, x, y, equal) =
            (self.chance[lane], own(&self.x), own(&self.y), own(&self.equal));
        // The moments of x + y, which are independent and have mean 0; then the second to fourth of
        // what a position adds.
        let (second, third, fourth) = (x[0] + y[0], x[1] + y[1], x[2] + y[2] + 6.0 * x[0] * y[0]);
        let [c2, c3, c4] = powers(chance);
        let moments = [
            second + c2,
            third - 3.0 * chance * second - c3,
            fourth - 4.0 * chance * third + 6.0 * c2 * second + c4,
        ];
        let sum = |i: usize| scale * (moments[i] + equal[i]);
        Deviation { excess: count - n * chance, variance: sum(0), jumps: [sum(1), sum(2)] }
    }
}

impl AddAssign for Deviation {
    fn add_assign(&mut self, other: Self) {
        self.excess += other.excess;
        self.variance += other.variance;
        self.jumps = [0, 1].map(|power| self.jumps[power] + other.jumps[power]);
    }
}

/// A weighted sum of squared deviations. With the weights of Pearson's χ², no direction has a
/// variance over 1, so the χ² law of the same mean bounds the tail whichever cells are left out.
#[derive(Clone, Default)]
pub(super) struct Squares {
    pub sum: f64,
    pub freedom: f64,
}

impl Squares {
    #[inline]
    pub fn add(&mut self, cell: Deviation, weight: f64) {
        if cell.variance >= LEAST_VARIANCE {
            self.sum += weight * cell.square();
            self.freedom += weight;
        }
    }

    pub fn ln_p(&self) -> f64 {
        ln_chi_square_tail(self.sum, self.freedom.max(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_deviance_is_close_to_the_exact_one() {
        for u in (-79..200).map(|hundredths| f64::from(hundredths) / 100.0 + 0.001) {
            let exact = 2.0 * ((1.0 + u) * u.ln_1p() - u) / (u * u);
            assert!((deviance_ratio(u) / exact - 1.0).abs() < 0.005, "{u}");
        }
    }

    #[test]
    fn the_diagonals_moments_are_sums_over_its_cells() {
        let (rows, columns) = ([0.5, 0.3, 0.2, 0.0], [0.1, 0.2, 0.3, 0.4]);
        let jump = |b: usize, a: usize| f64::from(a == b) + 0.17 - columns[b] - rows[a];
        let moment = |power| -> f64 {
            (0..16).map(|i| rows[i / 4] * columns[i % 4] * jump(i / 4, i % 4).powi(power)).sum()
        };
        let found = Deviation::of_diagonal(0.0, 1.0, 1.0, &rows[..3], &columns);
        for (found, power) in [(found.variance, 2), (found.jumps[0], 3), (found.jumps[1], 4)] {
            assert!((found - moment(power)).abs() < 1e-12);
        }
    }
}
