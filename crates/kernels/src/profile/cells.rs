//! The cells in which pairs of neighbouring symbols are counted.

/// How pairs of symbols are told apart.
///
/// Up to four symbols there is a row for each earlier symbol, and one for having none. With more, a
/// single row holds the symbols that are new, and then those that repeat the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairCells {
    /// The size of the alphabet. A cell's index modulo this is its later symbol.
    pub alphabet: usize,
}

impl PairCells {
    #[inline]
    fn has_rows(self) -> bool {
        self.alphabet <= 4
    }

    /// The number of cells.
    #[inline]
    pub fn count(self) -> usize {
        self.alphabet * if self.has_rows() { self.alphabet + 1 } else { 2 }
    }

    /// The number of cells in a row.
    #[inline]
    pub fn row(self) -> usize {
        if self.has_rows() { self.alphabet } else { self.count() }
    }

    /// The cell of `symbol`, given the one `before` it in its run.
    #[inline]
    pub fn of(self, before: Option<u8>, symbol: u8) -> usize {
        let row = match self.has_rows() {
            true => before.map_or(self.alphabet, usize::from),
            false => usize::from(before == Some(symbol)),
        };
        row * self.alphabet + usize::from(symbol)
    }

    /// How often each symbol occurs in these `counts`.
    pub fn symbols(self, counts: &[u64]) -> Vec<u64> {
        (0..self.alphabet)
            .map(|symbol| counts[symbol..].iter().step_by(self.alphabet).sum())
            .collect()
    }

    /// The share of each symbol in them; all are 0 if there is none.
    pub fn shares(self, counts: &[u64]) -> Vec<f64> {
        let total = counts.iter().sum::<u64>().max(1) as f64;
        self.symbols(counts).into_iter().map(|count| count as f64 / total).collect()
    }

    /// The share of their symbols that repeat the one before.
    pub fn repeating(self, counts: &[u64]) -> f64 {
        let repeats: u64 = (0..self.alphabet).map(|symbol| self.repeats(counts, symbol)).sum();
        repeats as f64 / counts.iter().sum::<u64>().max(1) as f64
    }

    /// How often `symbol` follows itself in them.
    pub fn repeats(self, counts: &[u64], symbol: usize) -> u64 {
        counts[self.of(Some(symbol as u8), symbol as u8)]
    }
}
