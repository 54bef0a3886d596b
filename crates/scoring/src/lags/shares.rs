//! How the level is shared among the candidate lags.

use super::Candidate;

/// Half of the level is shared evenly, and half in proportion to 1/lag, as short lags matter more
/// often. No lag gets less than half of its even share.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    pub even: f64,
    harmonic: f64,
}

impl Shares {
    pub fn new(max_lag: u64, series: usize) -> Self {
        let (max_lag, half) = (max_lag as f64, 0.5 / series as f64);
        // Just over 1 + 1/2 + ... + 1/max_lag.
        let harmonic_sum = libm::log(max_lag) + 0.5773 + 0.5 / max_lag;
        Self { even: half / max_lag, harmonic: half / harmonic_sum }
    }

    pub fn of(self, candidate: Candidate) -> f64 {
        self.even + self.harmonic / candidate.lag as f64
    }

    /// The logarithm of the least level at which `candidate` is significant. As in Holm's method, the
    /// other lags that are `held` need their shares no more, and leave them to the rest.
    pub fn ln_level(self, candidate: Candidate, ln_p: f64, held: &[Candidate]) -> f64 {
        let others = held.iter().filter(|&&other| other != candidate);
        let left = (1.0 - others.map(|&other| self.of(other)).sum::<f64>()).max(self.of(candidate));
        ln_p - libm::log(self.of(candidate) / left)
    }
}
