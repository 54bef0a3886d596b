//! The code lengths of very many rows of counts, from tables of the terms that small counts have.

/// What the symbols of one row cost.
pub(crate) struct RowCost {
    /// Their number.
    pub total: u64,
    /// Minus the log of their greatest likelihood.
    pub likelihood: f64,
    /// The length of their Krichevsky-Trofimov code, in nats.
    pub kt: f64,
    /// The probability that it gives them, or 0 if they are many.
    pub kt_chance: f64,
}

pub(crate) struct Costs {
    cells: Terms,
    totals: Terms,
}

impl Costs {
    /// For the rows of a sample of so many `symbols`.
    pub fn new(alphabet: usize, symbols: u64) -> Self {
        let tabulated = symbols / 16;
        Self {
            cells: Terms::new(0.5, 1.0, tabulated),
            totals: Terms::new(alphabet as f64 / 2.0, -1.0, tabulated),
        }
    }

    #[inline(always)]
    pub fn of(&self, counts: &[u64]) -> RowCost {
        let (mut total, mut likelihood, mut kt, mut plain) = (0, 0.0, 0.0, 1.0);
        let mut add = |&count: &u64| {
            let terms = self.cells.of(count);
            (total, likelihood, kt) = (total + count, likelihood + terms[0], kt + terms[1]);
            plain *= terms[2];
        };
        // Most counts of a large alphabet are 0.
        let (eights, rest) = counts.as_chunks::<8>();
        let seen = eights.iter().filter(|eight| eight.iter().fold(0, |any, count| any | count) > 0);
        seen.for_each(|eight| eight.iter().for_each(&mut add));
        rest.iter().for_each(add);
        let terms = self.totals.of(total);
        RowCost {
            total,
            likelihood: terms[0] - likelihood,
            kt: terms[1] - kt,
            kt_chance: plain * terms[2],
        }
    }
}

/// Up to this count, KT's factors are kept as they are too. With one of [`SCALE`] for each symbol taken
/// out, they fit a double.
const MAX_PLAIN: u64 = 256;
const SCALE: f64 = 64.0;

/// A function of a count n in both codes: n ln n; ln Γ(n + offset) - ln Γ(offset); and the exponential
/// of that, scaled and raised to `power`, or else 0.
struct Terms {
    offset: f64,
    power: f64,
    small: Vec<[f64; 3]>,
}

impl Terms {
    fn new(offset: f64, power: f64, largest: u64) -> Self {
        let mut terms = Self { offset, power, small: Vec::new() };
        terms.small = (0..=largest.min(1 << 14)).map(|count| terms.compute(count)).collect();
        terms
    }

    #[cold]
    fn compute(&self, count: u64) -> [f64; 3] {
        let n = count as f64;
        let rising = libm::lgamma(n + self.offset) - libm::lgamma(self.offset);
        let plain =
            (count <= MAX_PLAIN).then(|| libm::exp(self.power * (rising - n * libm::log(SCALE))));
        [n * libm::log(n.max(1.0)), rising, plain.unwrap_or(0.0)]
    }

    #[inline(always)]
    fn of(&self, count: u64) -> [f64; 3] {
        self.small.get(count as usize).copied().unwrap_or_else(|| self.compute(count))
    }
}
