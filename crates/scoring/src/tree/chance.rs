//! Probabilities of any size. Most contexts are rare, and theirs are mixed without a logarithm.

use std::f64::consts::LN_2;

/// The product of two larger probabilities does not underflow.
const LEAST_PLAIN: f64 = 1e-140;

/// If positive, a probability; otherwise its logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Chance(f64);

/// Certainty.
impl Default for Chance {
    fn default() -> Self {
        Self(1.0)
    }
}

impl Chance {
    /// The probability `plain`, unless that is too small to hold, or no number.
    #[inline(always)]
    pub fn new(plain: f64, nats: impl FnOnce() -> f64) -> Self {
        Self(if plain > LEAST_PLAIN { plain } else { -nats().max(0.0) })
    }

    /// Its code length.
    #[inline(always)]
    pub fn nats(self) -> f64 {
        if self.0 > 0.0 { -self.0.ln() } else { -self.0 }
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self::new(self.0.max(0.0) * other.0, || self.nats() + other.nats())
    }

    /// The mixture in which `deeper` has the weight 2^-`levels`, for 1 to 1,022 levels.
    #[inline(always)]
    pub fn or(self, deeper: Self, levels: usize) -> Self {
        let weight = f64::from_bits((1023 - levels as u64) << 52);
        if self.0 > 0.0 && deeper.0 > 0.0 {
            return Self((1.0 - weight) * self.0 + weight * deeper.0);
        }
        let stop = if levels == 1 { LN_2 } else { -(-weight).ln_1p() };
        let (a, b) = (self.nats() + stop, deeper.nats() + levels as f64 * LN_2);
        let (least, gap) = (a.min(b), (a - b).abs());
        Self(if gap > 40.0 { -least } else { ((1.0 + (-gap).exp()).ln() - least).min(0.0) })
    }
}
