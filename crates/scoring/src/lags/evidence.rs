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

use super::deviation::{Deviation, Squares};
use super::pooled::Pooled;
use super::table::{Table, real};
use crate::tail::ln_chi_square_tail;

/// The share of the level that goes to the test context by context.
const CONTEXT_SHARE: f64 = 0.2;
/// The share of the largest cell, and that of the diagonal, with more than two symbols.
const NARROW_SHARE: f64 = 0.2;

/// The logarithm of the p-value, which does not underflow.
pub(crate) fn ln_p_value(table: Table) -> f64 {
    table.binary().map_or_else(|| of_any_alphabet(table), of_two_symbols).min(0.0)
}

/// The four cells of a context deviate as one, so the three pooled tests are the same.
fn of_two_symbols(contexts: impl Iterator<Item = [f64; 4]>) -> f64 {
    let (mut pooled, mut separate, mut varying) = (Deviation::default(), Squares::default(), 0);
    for cell in contexts.filter_map(Deviation::of_bits) {
        separate.add(cell, 1.0);
        pooled += cell;
        varying += usize::from(cell.variance > 0.0);
    }
    if varying < 2 {
        return pooled.ln_p();
    }
    of_bits(pooled, &separate)
}

/// The p-value of two symbols, from their cell `pooled` over the contexts and in each.
pub(super) fn of_bits(pooled: Deviation, separate: &Squares) -> f64 {
    shared([(pooled.ln_p(), 1.0 - CONTEXT_SHARE), (separate.ln_p(), CONTEXT_SHARE)])
}

/// What the cells of a larger table show, each pooled over the contexts.
#[derive(Default)]
pub(super) struct PooledCells {
    all: Squares,
    largest: f64,
    count: f64,
}

impl PooledCells {
    /// Adds cells, each with the variance that it would have if the margins were free.
    pub fn add(&mut self, cells: &[(Deviation, f64)]) {
        for &(cell, free_variance) in cells.iter().filter(|(cell, _)| cell.variance > 0.0) {
            self.all.add(cell, cell.variance / free_variance);
            // No square is more than twice the normal one.
            if 2.0 * cell.excess * cell.excess > self.largest * cell.variance {
                self.largest = cell.square().max(self.largest);
            }
            self.count += 1.0;
        }
    }

    /// The p-value of all four tests. With one context, none is `separate`.
    pub fn ln_p(&self, diagonal: Deviation, separate: Option<&Squares>) -> f64 {
        shared([
            (ln_chi_square_tail(self.largest, 1.0), NARROW_SHARE / f64::max(self.count, 1.0)),
            (self.all.ln_p(), 1.0 - CONTEXT_SHARE - 2.0 * NARROW_SHARE),
            (diagonal.ln_p(), NARROW_SHARE),
            (separate.unwrap_or(&self.all).ln_p(), CONTEXT_SHARE),
        ])
    }
}

/// A context in which both symbols vary.
struct Varying<'a> {
    counts: &'a [u64],
    n: f64,
    /// n² / (n - 1).
    scale: f64,
    /// Where the shares of its rows, and then of its columns, start.
    shares: usize,
}

fn of_any_alphabet(table: Table) -> f64 {
    let Table { rows, columns, .. } = table;
    if let Some(pooled) = Pooled::of_many_contexts(table) {
        let mut cells = PooledCells::default();
        cells.add(&pooled.cells);
        return cells.ln_p(pooled.diagonal, (pooled.varying > 1).then_some(&pooled.separate));
    }
    let (mut contexts, mut shares, mut diagonal) = (Vec::new(), Vec::new(), Deviation::default());
    let (mut lagged, mut present) = (vec![0; rows], vec![0; columns]);
    for counts in table.contexts() {
        present.fill(0);
        for (total, row) in lagged.iter_mut().zip(counts.chunks_exact(columns)) {
            *total = row.iter().sum();
            present.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
        }
        let n: u64 = lagged.iter().sum();
        if lagged.contains(&n) || present.contains(&n) {
            continue;
        }
        let (n, start) = (real(n), shares.len());
        let scale = n * n / (n - 1.0);
        shares.extend(lagged.iter().chain(&present).map(|&total| real(total) / n));
        let (lagged, present) = shares[start..].split_at(rows);
        let repeats = counts.iter().step_by(columns + 1).take(columns).sum();
        diagonal += Deviation::of_diagonal(real(repeats), n, scale, lagged, present);
        contexts.push(Varying { counts, n, scale, shares: start });
    }

    let (mut cells, mut separate) = (PooledCells::default(), Squares::default());
    let mut pooled = vec![(Deviation::default(), 0.0); columns];
    for row in 0..rows {
        pooled.fill(Default::default());
        for &Varying { counts, n, scale, shares: start } in &contexts {
            let (p, present) = (shares[start + row], &shares[start + rows..]);
            if p == 0.0 {
                continue;
            }
            for ((sum, &count), &q) in pooled.iter_mut().zip(&counts[row * columns..]).zip(present)
            {
                let cell = Deviation::of_cell(real(count), n, scale, p, q);
                if contexts.len() > 1 {
                    separate.add(cell, (1.0 - p) * (1.0 - q));
                }
                sum.0 += cell;
                sum.1 += scale * p * q;
            }
        }
        cells.add(&pooled);
    }
    cells.ln_p(diagonal, (contexts.len() > 1).then_some(&separate))
}

/// Bonferroni's p-value of tests with these shares of the level.
fn shared<const N: usize>(tests: [(f64, f64); N]) -> f64 {
    tests.into_iter().map(|(ln_p, share)| ln_p - libm::log(share)).fold(0.0, f64::min)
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
