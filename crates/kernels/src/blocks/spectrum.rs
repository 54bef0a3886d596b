//! How many cells of a table hold each count.
//!
//! Likelihoods are sums of a function of each count, so this is all that they need of a table. It is
//! small, exact, and the same in whatever order the cells are visited.

use std::collections::BTreeMap;

/// For each count above zero, how often it was seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spectrum(Vec<(u64, u64)>);

impl Spectrum {
    /// Each count and how often it was seen, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        self.0.iter().copied()
    }

    /// How many counts were seen.
    pub fn cells(&self) -> u64 {
        self.iter().map(|(_, times)| times).sum()
    }

    /// The sum of all the counts.
    pub fn total(&self) -> u64 {
        self.iter().map(|(count, times)| count * times).sum()
    }
}

/// From pairs of a count and how often it was seen, in any order.
impl FromIterator<(u64, u64)> for Spectrum {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(pairs: I) -> Self {
        let mut seen = BTreeMap::<u64, u64>::new();
        for (count, times) in pairs.into_iter().filter(|&(count, times)| count > 0 && times > 0) {
            *seen.entry(count).or_default() += times;
        }
        Self(seen.into_iter().collect())
    }
}

/// What the criteria need to score order k.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OrderCounts {
    /// N(c, a): the count of each (k + 1)-block, a context and the symbol after it.
    pub blocks: Spectrum,
    /// N(c): for each context of k symbols, how often any symbol follows it.
    pub contexts: Spectrum,
    /// For each run of more than k symbols, N(c, a) of the block that it starts with.
    pub head_blocks: Spectrum,
    /// For the same runs, N(c) of the context that they start with.
    pub head_contexts: Spectrum,
}
