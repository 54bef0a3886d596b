//! How many cells of a table hold each count.
//!
//! Likelihoods are sums of a function of each count, so this is all that they need of a table. It is
//! small, exact, and the same in whatever order the cells are visited.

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
        let mut seen =
            Vec::from_iter(pairs.into_iter().filter(|&(count, times)| count > 0 && times > 0));
        seen.sort_by_key(|&(count, _)| count);
        seen.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        Self(seen)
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

/// A [`CountsOfCounts`] in the making: an array for small counts and a list for the others, of which
/// there cannot be many.
#[derive(Clone, Default)]
pub(crate) struct CountsOfCountsBuilder {
    small: Vec<u64>,
    large: Vec<(u64, u64)>,
}

impl CountsOfCountsBuilder {
    /// The array stays within the second-level cache.
    const MAX_SMALL: u64 = 1 << 15;
    /// The counts of a deep table are below this.
    const TINY: usize = 1 << 8;

    #[inline]
    pub fn add(&mut self, count: u64, times: u64) {
        match self.small.get_mut(count as usize) {
            Some(seen) => *seen += times,
            None => self.add_large(count, times),
        }
    }

    fn add_large(&mut self, count: u64, times: u64) {
        self.large.push((count, times));
        // The array grows only as far as the list has paid for.
        if count < Self::MAX_SMALL.min(16 * self.large.len() as u64) {
            self.small.resize((count as usize + 1).next_power_of_two(), 0);
        }
    }

    pub fn add_each<T>(&mut self, cells: &[T], count: impl Fn(&T) -> u64) {
        let (fours, rest) =
            if cells.len() < 8 * Self::TINY { (&[][..], cells) } else { cells.as_chunks() };
        rest.iter().for_each(|cell| self.add(count(cell), 1));
        if fours.is_empty() {
            return;
        }
        // Neighbouring cells add to different parts of a sum, so that neither waits for the other.
        let mut tiny = [[0; 4]; Self::TINY];
        for counts in fours.iter().map(|four: &[T; 4]| four.each_ref().map(&count)) {
            if counts.iter().fold(0, |all, count| all | count) < Self::TINY as u64 {
                (0..4).for_each(|part| tiny[counts[part] as usize % Self::TINY][part] += 1);
            } else {
                counts.into_iter().for_each(|count| self.add(count, 1));
            }
        }
        let sums = (0..).zip(tiny.map(|parts| parts.iter().sum()));
        sums.filter(|&(_, times)| times > 0).for_each(|(count, times)| self.add(count, times));
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(count, times)| self.add(count, times));
    }

    /// Pairs of a count and how often it was seen; a count may come several times.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let small = (0..).zip(self.small.iter().copied()).filter(|&(_, times)| times > 0);
        small.chain(self.large.iter().copied())
    }
}
