//! Tables of counts, and how strongly a lag acts in them.

use super::Candidate;
use super::evidence::ln_p_value;

/// The counts of one lag, indexed by `[context][lagged symbol][present symbol]`.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub counts: &'a [u64],
    /// The number of lagged symbols.
    pub rows: usize,
    /// The number of present symbols.
    pub columns: usize,
}

/// What is reported of a lag.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judged {
    pub ln_p: f64,
    /// As [`Table::nu`], [`Table::effect`] and [`Table::shift`].
    pub nu: f64,
    pub effect: f64,
    pub shift: Option<f64>,
}

impl From<Table<'_>> for Judged {
    fn from(table: Table) -> Self {
        Self {
            ln_p: ln_p_value(table),
            nu: table.nu(),
            effect: table.effect(),
            shift: table.shift(),
        }
    }
}

/// A count as a real number. No count reaches 2^63, and the signed conversion is the quicker.
pub(super) fn real(count: u64) -> f64 {
    count as i64 as f64
}

impl<'a> Table<'a> {
    /// The rows of each context in which the lagged symbol can be compared at all.
    pub fn contexts(self) -> impl Iterator<Item = &'a [u64]> {
        let contexts = self.counts.chunks_exact(self.rows * self.columns);
        contexts.filter(|context| context.iter().sum::<u64>() > 1)
    }

    /// The contexts as `[n00, n01, n10, n11]`, if both alphabets have two symbols.
    pub fn binary(self) -> Option<impl Iterator<Item = [f64; 4]>> {
        let contexts = self.counts.as_chunks().0.iter().map(|context| context.map(real));
        (self.rows == 2 && self.columns == 2).then_some(contexts)
    }

    pub fn total(self) -> u64 {
        self.counts.iter().sum()
    }

    /// For two symbols: by how much a lagged 1 raises the probability of a 1, pooled over contexts.
    pub fn shift(self) -> Option<f64> {
        let (mut gaps, mut weights) = (0.0, 0.0);
        for [n00, n01, n10, n11] in self.binary()? {
            let n = (n00 + n01 + n10 + n11).max(1.0);
            gaps += (n00 * n11 - n01 * n10) / n;
            weights += (n00 + n01) * (n10 + n11) / n;
        }
        Some(if weights > 0.0 { gaps / weights } else { 0.0 })
    }

    /// The nats that the lagged symbols save in coding the present ones, given the contexts.
    pub fn information(self) -> f64 {
        let n_ln_n = |count: u64| real(count) * libm::log(real(count.max(1)));
        let of_context = |counts: &[u64]| {
            let rows = counts.chunks_exact(self.columns).map(|row| row.iter().sum());
            let columns =
                (0..self.columns).map(|at| counts[at..].iter().step_by(self.columns).sum());
            let cells = counts.iter().copied().chain([counts.iter().sum()]);
            cells.map(n_ln_n).sum::<f64>() - rows.chain(columns).map(n_ln_n).sum::<f64>()
        };
        self.contexts().map(of_context).sum()
    }

    /// The slides' ν: the mean absolute covariance of the lagged and the present symbol, given the
    /// context. Over contexts w and pairs b < c of lagged symbols, it sums the distance between the
    /// laws after wb and wc, with the weight N(wb) N(wc) / N(w).
    pub fn nu(self) -> f64 {
        let covariance = |[n00, n01, n10, n11]: [f64; 4]| {
            (n00 * n11 - n01 * n10).abs() / (n00 + n01 + n10 + n11).max(1.0)
        };
        let sum = self.binary().map_or_else(|| self.distances(), |all| all.map(covariance).sum());
        sum / real(self.total().max(1))
    }

    /// With the rows in the order of a present symbol's share, all differences have one sign, so each
    /// row meets the sum of those before it.
    fn distances(self) -> f64 {
        let (mut distances, mut totals) = (0.0, Vec::new());
        // For each present symbol, the rows that have it: the bits of its share there, and the row.
        let mut columns: Vec<Vec<u64>> = vec![Vec::new(); self.columns];
        for context in self.contexts() {
            totals.clear();
            for (row, counts) in (0..).zip(context.chunks_exact(self.columns)) {
                let total = real(counts.iter().sum());
                for (column, &count) in columns.iter_mut().zip(counts).filter(|cell| *cell.1 > 0) {
                    column.push((real(count) / total).to_bits() & !0xff | row);
                }
                totals.push(total);
            }
            let (n, mut gaps) = (totals.iter().sum::<f64>(), 0.0);
            for (symbol, column) in columns.iter_mut().enumerate() {
                column.sort_unstable();
                let (mut counts_above, mut totals_above) = (0.0, 0.0);
                for row in column.drain(..).rev().map(|key| key as usize & 0xff) {
                    let count = real(context[row * self.columns + symbol]);
                    gaps += counts_above * totals[row] - count * totals_above;
                    (counts_above, totals_above) =
                        (counts_above + count, totals_above + totals[row]);
                }
                gaps += counts_above * (n - totals_above);
            }
            distances += gaps / (2.0 * n);
        }
        distances
    }

    /// The mean distance (total variation) by which changing the lagged symbol moves the law of the
    /// present one, with the weights of ν. In a binary MTD it estimates the lag's δ.
    ///
    /// In a rare context the distance is mostly noise, so the differences are pooled over contexts
    /// first. That would hide an effect that changes sign, so the mean distance context by context
    /// counts instead where it is larger even less its noise.
    pub fn effect(self) -> f64 {
        let contexts: Vec<Context> =
            self.contexts().map(|c| Context::new(c, self.columns)).collect();
        let (mut pooled, mut separate, mut weights) = (0.0, 0.0, 0.0);
        for (b, c) in (0..self.rows).flat_map(|c| (0..c).map(move |b| (b, c))) {
            let mut gaps = vec![0.0; self.columns];
            for Context { counts, totals, n, noise } in &contexts {
                let (n_b, n_c) = (totals[b], totals[c]);
                if n_b == 0.0 || n_c == 0.0 {
                    continue;
                }
                let [after_b, after_c] = [b, c].map(|row| &counts[row * self.columns..]);
                for ((sum, &after_b), &after_c) in gaps.iter_mut().zip(after_b).zip(after_c) {
                    let gap = (real(after_b) * n_c - real(after_c) * n_b) / n;
                    *sum += gap;
                    separate += gap.abs();
                }
                separate -= noise * (n_b * n_c * (n_b + n_c)).sqrt() / n;
                weights += n_b * n_c / n;
            }
            pooled += gaps.into_iter().map(f64::abs).sum::<f64>();
        }
        if weights > 0.0 { pooled.max(separate) / (2.0 * weights) } else { 0.0 }
    }
}

/// The rows of a context, with their sums.
struct Context<'a> {
    counts: &'a [u64],
    totals: Vec<f64>,
    n: f64,
    /// The sum over the present symbols of the standard deviation of one position's count.
    noise: f64,
}

impl<'a> Context<'a> {
    fn new(counts: &'a [u64], columns: usize) -> Self {
        let totals: Vec<f64> =
            counts.chunks_exact(columns).map(|row| real(row.iter().sum())).collect();
        let n: f64 = totals.iter().sum();
        let deviation = |column: usize| {
            let total = real(counts[column..].iter().step_by(columns).sum());
            (total * (n - total) / (n * (n - 1.0))).sqrt()
        };
        Self { counts, totals, n, noise: (0..columns).map(deviation).sum() }
    }
}

/// The counts of some lags and the present symbol. The first lag is the most significant digit of
/// the index, and the present symbol the least.
#[derive(Clone)]
pub(super) struct Joint {
    pub lags: Vec<Candidate>,
    /// The size of each series' alphabet.
    pub alphabets: Vec<usize>,
    pub counts: Vec<u64>,
}

impl Joint {
    /// The table of the last lag, given the others.
    pub fn table(&self) -> Table<'_> {
        let rows = self.lags.last().map_or(1, |last| self.alphabets[last.series]);
        Table { counts: &self.counts, rows, columns: self.alphabets[0] }
    }

    /// The counts of `lags`, which are some of these in any order.
    pub fn marginal(&self, lags: &[Candidate]) -> Self {
        let (columns, size) = (self.alphabets[0], |lag: &Candidate| self.alphabets[lag.series]);
        let cells = |lags: &[Candidate]| columns * lags.iter().map(size).product::<usize>();
        // Where each of our contexts goes, built up digit by digit.
        let mut targets = vec![0];
        for lag in &self.lags {
            let place = lags.iter().position(|kept| kept == lag);
            let stride = place.map_or(0, |place| cells(&lags[place + 1..]));
            let digits = |&at: &usize| (0..size(lag)).map(move |digit| at + digit * stride);
            targets = targets.iter().flat_map(digits).collect();
        }
        let mut counts = vec![0; cells(lags)];
        for (row, target) in self.counts.chunks_exact(columns).zip(targets) {
            for (sum, count) in counts[target..].iter_mut().zip(row) {
                *sum += count;
            }
        }
        Self { lags: lags.to_vec(), alphabets: self.alphabets.clone(), counts }
    }

    /// The counts whose [`table`](Self::table) is that of `lag`, given the rest of `others`.
    pub fn given(&self, lag: Candidate, others: &[Candidate]) -> Self {
        let others = others.iter().copied().filter(|&other| other != lag);
        self.marginal(&others.chain([lag]).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn nu_is_the_sum_over_pairs_of_rows() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for (rows, columns, most) in [(3, 2, 2), (4, 4, 1 << 30), (256, 3, 3), (2, 20, 50)] {
            let counts: Vec<u64> =
                (0..3 * rows * columns).map(|_| random.random_range(0..most)).collect();
            let (table, mut sum) = (Table { counts: &counts, rows, columns }, 0.0);
            for context in table.contexts() {
                let total = |counts: &[u64]| real(counts.iter().sum());
                for b in context.chunks(columns) {
                    for c in context.chunks(columns) {
                        let gap = |a: usize| (real(b[a]) * total(c) - real(c[a]) * total(b)).abs();
                        sum += (0..columns).map(gap).sum::<f64>() / (4.0 * total(context));
                    }
                }
            }
            assert!((table.nu() - sum / real(table.total())).abs() < 1e-12, "{rows} x {columns}");
        }
    }
}
