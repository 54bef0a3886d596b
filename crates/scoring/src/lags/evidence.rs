//! The p-value of a lag: could its table have arisen if, in every context, the lagged and the present
//! symbol were independent?
//!
//! Given a context's margins, the mean, variance and skew of each count are known. Four tests look
//! at the deviations, each for another kind of effect, and share the level between them:
//!
//! | Test | Finds |
//! |---|---|
//! | the largest cell, pooled over contexts | one symbol that calls for another; for two symbols this is the Cochran-Mantel-Haenszel test |
//! | all cells, pooled over contexts | an effect spread over the alphabet, as in an MTD |
//! | the diagonal, pooled over contexts | a tendency to repeat, even where every cell is rare |
//! | all cells, context by context | an effect that changes sign with the context |
//!
//! Rare symbols give counts a far longer tail than the normal law's, so every deviation is judged by
//! the Poisson law of its own variance and skew.

use std::ops::AddAssign;

use super::table::{Table, real};
use crate::tail::ln_chi_square_tail;

/// The share of the level that goes to the test context by context.
const CONTEXT_SHARE: f64 = 0.2;
/// The share of the largest cell, and that of the diagonal, with more than two symbols.
const NARROW_SHARE: f64 = 0.2;
/// A count that varies less would add more degrees of freedom than evidence to a sum of squares.
const LEAST_VARIANCE: f64 = 0.5;

/// The logarithm of the p-value, which does not underflow.
pub(super) fn ln_p_value(table: Table) -> f64 {
    table.binary().map_or_else(|| of_any_alphabet(table), of_two_symbols).min(0.0)
}

/// The four cells of a context deviate as one, so the three pooled tests are the same.
fn of_two_symbols(contexts: impl Iterator<Item = [f64; 4]>) -> f64 {
    let (mut pooled, mut separate, mut varying) = (Deviation::default(), Squares::default(), 0);
    for [n00, n01, n10, n11] in contexts {
        let n = n00 + n01 + n10 + n11;
        if n > 1.0 {
            let cell =
                Deviation::of_cell(n11, n, n * n / (n - 1.0), (n10 + n11) / n, (n01 + n11) / n);
            separate.add(cell, 1.0);
            pooled += cell;
            varying += usize::from(cell.variance > 0.0);
        }
    }
    if varying < 2 {
        return pooled.ln_p();
    }
    shared([(pooled.ln_p(), 1.0 - CONTEXT_SHARE), (separate.ln_p(), CONTEXT_SHARE)])
}

fn of_any_alphabet(table: Table) -> f64 {
    // Each pooled cell, with the variance that it would have if the margins were free.
    let mut pooled = vec![(Deviation::default(), 0.0); table.rows * table.columns];
    let (mut diagonal, mut separate) = (Deviation::default(), Squares::default());
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    let (mut lagged, mut present) = (vec![0.0; table.rows], vec![0.0; table.columns]);
    for context in table.contexts() {
        let n = real(context.iter().sum());
        present.fill(0.0);
        for (share, row) in lagged.iter_mut().zip(context.chunks_exact(table.columns)) {
            *share = real(row.iter().sum()) / n;
            present.iter_mut().zip(row).for_each(|(sum, &count)| *sum += real(count));
        }
        present.iter_mut().for_each(|sum| *sum /= n);
        for (seen, shares) in [(&mut rows, &lagged), (&mut columns, &present)] {
            seen.clear();
            seen.extend(shares.iter().copied().enumerate().filter(|&(_, share)| share > 0.0));
        }
        if rows.len() < 2 || columns.len() < 2 {
            continue;
        }
        let scale = n * n / (n - 1.0);
        let matches: f64 = lagged.iter().zip(&present).map(|(p, q)| p * q).sum();
        for &(b, p) in &rows {
            let row_matches = present.get(b).unwrap_or(&0.0);
            for &(a, q) in &columns {
                let at = b * table.columns + a;
                let cell = Deviation::of_cell(real(context[at]), n, scale, p, q);
                separate.add(cell, (1.0 - p) * (1.0 - q));
                pooled[at].0 += cell;
                pooled[at].1 += scale * p * q;
                // What a position in this cell adds to the diagonal, with the margins held fixed.
                let jump =
                    f64::from(a == b) + matches - row_matches - lagged.get(a).unwrap_or(&0.0);
                let variance = scale * p * q * jump * jump;
                let excess = if a == b { cell.excess } else { 0.0 };
                diagonal += Deviation::new(excess, variance, jump);
            }
        }
    }
    let (mut all, mut largest, mut cells) = (Squares::default(), 0.0, 0.0);
    for &(cell, free_variance) in pooled.iter().filter(|(cell, _)| cell.variance > 0.0) {
        all.add(cell, cell.variance / free_variance);
        largest = cell.square().max(largest);
        cells += 1.0;
    }
    shared([
        (ln_chi_square_tail(largest, 1.0), NARROW_SHARE / f64::max(cells, 1.0)),
        (all.ln_p(), 1.0 - CONTEXT_SHARE - 2.0 * NARROW_SHARE),
        (diagonal.ln_p(), NARROW_SHARE),
        (separate.ln_p(), CONTEXT_SHARE),
    ])
}

/// Bonferroni's p-value of tests with these shares of the level.
fn shared<const N: usize>(tests: [(f64, f64); N]) -> f64 {
    tests.into_iter().map(|(ln_p, share)| ln_p - libm::log(share)).fold(0.0, f64::min)
}

/// How far a count lies from its mean, and how it would vary by chance: as a sum of Poisson counts,
/// each of which moves in jumps of its own size.
#[derive(Clone, Copy, Default)]
struct Deviation {
    excess: f64,
    variance: f64,
    /// The sums of the jumps and of their squares, each weighted by its variance.
    jumps: [f64; 2],
}

impl Deviation {
    fn new(excess: f64, variance: f64, jump: f64) -> Self {
        Self { excess, variance, jumps: [variance * jump, variance * jump * jump] }
    }

    /// Of a cell whose row and column hold the shares `p` and `q` of `n` positions. `scale` is
    /// n² / (n - 1). The jump is the one that gives the cell its skew.
    fn of_cell(count: f64, n: f64, scale: f64, p: f64, q: f64) -> Self {
        let variance = scale * p * (1.0 - p) * q * (1.0 - q);
        Self::new(count - n * p * q, variance, (1.0 - 2.0 * p) * (1.0 - 2.0 * q))
    }

    /// The square of the normal score that is as surprising: the deviance of one Poisson count of the
    /// same variance.
    fn square(self) -> f64 {
        let precision = 1.0 / self.variance;
        let normal = self.excess * self.excess * precision;
        // Where jumps differ, the far tail belongs to the largest of those that lead there.
        let [mean_jump, mean_square] = self.jumps.map(|sum| sum * precision);
        let spread = (mean_square - mean_jump * mean_jump).max(0.0).sqrt();
        let jump = mean_jump + spread.copysign(self.excess);
        // The Poisson count lies this share above its mean.
        let above = jump * self.excess * precision;
        if above.abs() < 0.05 {
            return normal / (1.0 + above / 3.0);
        }
        let mean = self.variance / (jump * jump);
        let deviance = |u: f64| 2.0 * mean * ((1.0 + u) * libm::log1p(u) - u);
        if above > 0.0 {
            return deviance(above);
        }
        // The short tail ends at 0, where the steps are coarse: half of one is given away.
        let above = above.max(-1.0) + 0.5 / mean;
        if above < -0.3 { deviance(above).max(normal) } else { normal }
    }

    fn ln_p(self) -> f64 {
        if self.variance > 1e-12 { ln_chi_square_tail(self.square(), 1.0) } else { 0.0 }
    }
}

impl AddAssign for Deviation {
    fn add_assign(&mut self, other: Self) {
        self.excess += other.excess;
        self.variance += other.variance;
        self.jumps = [0, 1].map(|power| self.jumps[power] + other.jumps[power]);
    }
}

/// A weighted sum of squared deviations. With the weights of Pearson's χ², no direction has a
/// variance over 1, so the χ² law of the same mean bounds the tail whichever cells are left out.
#[derive(Default)]
struct Squares {
    sum: f64,
    freedom: f64,
}

impl Squares {
    fn add(&mut self, cell: Deviation, weight: f64) {
        if cell.variance >= LEAST_VARIANCE {
            self.sum += weight * cell.square();
            self.freedom += weight;
        }
    }

    fn ln_p(&self) -> f64 {
        ln_chi_square_tail(self.sum, self.freedom.max(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(counts: &[u64], symbols: usize) -> f64 {
        ln_p_value(Table { counts, rows: symbols, columns: symbols }).exp()
    }

    #[test]
    fn a_balanced_table_has_pearsons_p_value() {
        // χ² = 8 · 199/200.
        assert!((p_value(&[60, 40, 40, 60], 2) - 0.004_782).abs() < 1e-5);
    }

    #[test]
    fn rare_coincidences_are_judged_nearly_as_by_fishers_test() {
        // One coincidence is expected: 7 or more have p = 7e-5, where the normal law says 1e-9.
        assert!((5e-5..2e-4).contains(&p_value(&[9807, 93, 93, 7], 2)));
        // Ten are expected: none has p = 4e-5, where the normal law says 1e-3.
        assert!((3e-5..2e-4).contains(&p_value(&[98_000, 1000, 1000, 0], 2)));
    }

    #[test]
    fn an_effect_that_changes_sign_with_the_context_is_seen() {
        assert!(p_value(&[70, 30, 30, 70, 30, 70, 70, 30], 2) < 1e-10);
    }

    #[test]
    fn tables_without_information_give_no_evidence() {
        for counts in [&[0; 4][..], &[9, 0, 0, 0], &[5, 7, 0, 0], &[1, 0, 0, 0, 0, 0, 0, 1]] {
            assert_eq!(p_value(counts, 2), 1.0);
        }
        assert_eq!(p_value(&[4, 0, 0, 9, 0, 0, 2, 0, 0], 3), 1.0);
    }
}
