//! Positive numbers of any size. The probability of a sample is far below the least `f64`, and in
//! logarithms each sum would cost an `exp` and a `log`.

use std::f64::consts::LN_2;
use std::ops::{Div, Mul};

/// The bits of an `f64`'s fraction, and the bias of its exponent.
const FRACTION_BITS: u32 = 52;
const BIAS: i64 = 1023;
/// A ratio is cut off at this power of two, and at its inverse.
const EXTREME_RATIO: i64 = 700;

/// `fraction` · 2^`exponent`, with a fraction from 1 up to 2.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wide {
    fraction: f64,
    exponent: i64,
}

impl Wide {
    pub const ONE: Self = Self { fraction: 1.0, exponent: 0 };

    #[inline]
    fn new(number: f64, exponent: i64) -> Self {
        let own = (number.to_bits() >> FRACTION_BITS) as i64 - BIAS;
        let fraction = f64::from_bits(number.to_bits().wrapping_sub((own as u64) << FRACTION_BITS));
        Self { fraction, exponent: exponent + own }
    }

    pub fn exp(nats: f64) -> Self {
        let exponent = (nats / LN_2) as i64;
        Self::new(libm::exp(nats - exponent as f64 * LN_2), exponent)
    }

    pub fn ln(self) -> f64 {
        libm::log(self.fraction) + self.exponent as f64 * LN_2
    }

    /// How many times `other` it is.
    #[inline]
    pub fn ratio(self, other: Self) -> f64 {
        let power = (self.exponent - other.exponent).clamp(-EXTREME_RATIO, EXTREME_RATIO);
        self.fraction / other.fraction * f64::from_bits(((power + BIAS) as u64) << FRACTION_BITS)
    }

    /// `share` of `other`, and the rest of itself.
    #[inline]
    pub fn mix(self, other: Self, share: f64) -> Self {
        let top = Self { exponent: self.exponent.max(other.exponent), ..Self::ONE };
        Self::new((1.0 - share) * self.ratio(top) + share * other.ratio(top), top.exponent)
    }
}

impl From<f64> for Wide {
    fn from(number: f64) -> Self {
        Self::new(number, 0)
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.fraction * other.fraction, self.exponent + other.exponent)
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::new(self.fraction / other.fraction, self.exponent - other.exponent)
    }
}
