//! Keeps the few largest of many values.

/// Of equals, those that come first.
pub(super) struct Largest<T> {
    /// With their sizes, the largest first.
    kept: Vec<(u64, T)>,
    most: usize,
    /// The size from which one more is kept.
    least: u64,
}

impl<T> Largest<T> {
    pub fn new(most: usize, least: u64) -> Self {
        Self { kept: Vec::new(), most, least }
    }

    #[inline(always)]
    pub fn offer(&mut self, size: u64, value: T) {
        if size >= self.least {
            self.keep(size, value);
        }
    }

    #[cold]
    fn keep(&mut self, size: u64, value: T) {
        self.kept.insert(self.kept.partition_point(|own| own.0 >= size), (size, value));
        self.kept.truncate(self.most);
        if self.kept.len() == self.most {
            self.least = self.kept.last().map_or(u64::MAX, |last| last.0 + 1);
        }
    }

    pub fn finish(self) -> impl Iterator<Item = T> {
        self.kept.into_iter().map(|own| own.1)
    }
}
