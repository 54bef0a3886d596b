//! What is reported of relations.

use lagscan_kernels::Phases;
use serde::{Deserialize, Serialize};

use super::Search;
use crate::lags::PValue;

/// The xor of a bit and the bits at `lags` is biased.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    /// The lags, ascending.
    pub lags: Vec<u64>,
    /// If it holds only at some positions of a cycle, such as one bit of each word: the cycle.
    pub cycle: Option<u64>,
    /// It then holds where `position % cycle` is this.
    pub phase: Option<u64>,
    /// All such phases, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<u64>,
    /// For a recurrence in a cycle, its largest lag in cycles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degree: Option<u64>,
    /// The likelier value of the xor.
    pub xor: u8,
    /// |P(xor is 0) - P(xor is 1)|.
    pub effect: f64,
    /// If the bits are those of a shift register with these taps, of which some were then flipped:
    /// the share that were. It is 0 for an exact relation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<f64>,
    /// Whether it is the whole story of its bits, so that no other lag was judged.
    #[serde(skip)]
    pub is_recurrence: bool,
    /// The evidence.
    #[serde(flatten)]
    pub p: PValue,
}

impl Relation {
    /// A relation with more lags is a recurrence of a degree, not a list of lags.
    pub const LISTED_LAGS: usize = 10;

    /// The largest lag.
    pub fn order(&self) -> u64 {
        self.lags.last().copied().unwrap_or(0)
    }

    /// Whether its lags count among those that matter.
    pub fn lists_lags(&self) -> bool {
        self.cycle.is_none() && self.lags.len() <= Self::LISTED_LAGS
    }

    /// The positions at which it holds.
    pub fn positions(&self) -> Phases {
        let holds = |phase| self.phase == Some(phase) || self.phases.contains(&phase);
        self.cycle.map_or(Phases::ALL, |cycle| Phases::of(cycle, holds))
    }

    /// The entropy, in bits a symbol, of the model that knows only this of otherwise fair bits.
    pub fn entropy(&self) -> f64 {
        let bits = |p: f64| if p > 0.0 { -p * libm::log2(p) } else { 0.0 };
        let (holds, positions) = ((1.0 + self.effect) / 2.0, self.positions());
        let share = positions.iter().count() as f64 / positions.cycle as f64;
        1.0 - share * (1.0 - bits(holds) - bits(1.0 - holds))
    }
}

/// What a search would have shown five times in six.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// The search.
    pub search: Search,
    /// The largest lag that it tried.
    pub max_lag: u64,
    /// The faintest effect, for two symbols. That of a lane is for words of 32 bits, and a recurrence
    /// has none.
    pub effect: Option<f64>,
}
