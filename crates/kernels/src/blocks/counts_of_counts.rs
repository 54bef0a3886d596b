//! How many cells of a table hold each count.
//!
//! Likelihoods are sums of a function of each count, so this is all that they need of a table. It is
//! small, exact, and the same in whatever order the cells are visited.

use std::collections::BTreeMap;

/// For each count above zero, how often it was seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CountsOfCounts(Vec<(u64, u64)>);

impl CountsOfCounts {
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
impl FromIterator<(u64, u64)> for CountsOfCounts {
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
    pub blocks: CountsOfCounts,
    /// N(c): for each context of k symbols, how often any symbol follows it.
    pub contexts: CountsOfCounts,
    /// For each run of more than k symbols, N(c, a) of the block that it starts with.
    pub head_blocks: CountsOfCounts,
    /// For the same runs, N(c) of the context that they start with.
    pub head_contexts: CountsOfCounts,
}

/// A [`CountsOfCounts`] in the making: an array for small counts and a map for the others.
#[derive(Clone, Default)]
pub(crate) struct CountsOfCountsBuilder {
    /// Neighbouring cells add to different parts of a sum, so that neither waits for the other.
    small: Vec<[u64; 4]>,
    large: BTreeMap<u64, u64>,
    misses: u64,
}

impl CountsOfCountsBuilder {
    const MAX_SMALL: u64 = 1 << 15;

    pub fn add(&mut self, count: u64, times: u64) {
        // The array grows only as far as the slow additions so far have paid for.
        if (self.small.len() as u64..Self::MAX_SMALL.min(4 * self.misses)).contains(&count) {
            self.small.resize((count as usize + 1).next_power_of_two(), [0; 4]);
        }
        match self.small.get_mut(count as usize) {
            Some(seen) => seen[0] += times,
            None => {
                self.misses += 1;
                *self.large.entry(count).or_default() += times;
            }
        }
    }

    pub fn add_each<T>(&mut self, cells: &[T], count: impl Fn(&T) -> u64) {
        let (fours, rest) = cells.as_chunks::<4>();
        let mut fours = fours.iter().map(|four| four.each_ref().map(&count));
        loop {
            let small = &mut self.small[..];
            let is_missed = |counts: &[u64; 4]| {
                let fit = counts.iter().all(|&count| count < small.len() as u64);
                (0..4).filter(|_| fit).for_each(|part| small[counts[part] as usize][part] += 1);
                !fit
            };
            let Some(missed) = fours.find(is_missed) else { break };
            missed.into_iter().for_each(|count| self.add(count, 1));
        }
        rest.iter().for_each(|cell| self.add(count(cell), 1));
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(count, times)| self.add(count, times));
    }

    /// Pairs of a count and how often it was seen; a count may come twice.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let small = (0..)
            .zip(self.small.iter().map(|parts| parts.iter().sum()))
            .filter(|&(_, times)| times > 0);
        small.chain(self.large.iter().map(|(&count, &times)| (count, times)))
    }
}
