//! The tests of [`evidence`](crate::lags::evidence) as running sums, since the tables of a million
//! strata cannot be held at once.

use crate::lags::deviation::{Deviation, Squares};
use crate::lags::evidence::{PooledCells, of_bits};
use crate::lags::pooled::Pooled;
use crate::lags::table::{Judged, Table, real};

#[derive(Clone)]
pub(super) struct Tally {
    rows: usize,
    columns: usize,
    /// Each cell pooled over contexts, with the variance that it would have if the margins were free.
    /// The four of two bits deviate as one.
    cells: Vec<(Deviation, f64)>,
    diagonal: Deviation,
    separate: Squares,
    /// Over all cells of all contexts: the size of the excess, and its standard deviation.
    sizes: [f64; 2],
    /// The sum of the sizes if the lagged symbol fixed the present one.
    most: f64,
    positions: f64,
    /// The shares of the rows and then of the columns of the last context.
    shares: Vec<f64>,
}

impl Tally {
    pub fn new(rows: usize, columns: usize) -> Self {
        let cells =
            vec![Default::default(); if (rows, columns) == (2, 2) { 1 } else { rows * columns }];
        let (diagonal, separate, sizes, most, positions, shares) = Default::default();
        Self { rows, columns, cells, diagonal, separate, sizes, most, positions, shares }
    }

    /// Adds more contexts.
    pub fn add(&mut self, counts: &[u64]) {
        let table = Table { counts, rows: self.rows, columns: self.columns };
        let Some(contexts) = table.binary() else {
            return match Pooled::of_many_contexts(table) {
                Some(pooled) => self.add_pooled(&pooled),
                None => table.contexts().for_each(|context| self.add_context(context)),
            };
        };
        for counts @ [n00, n01, n10, n11] in contexts {
            let (Some(cell), n) = (Deviation::of_bits(counts), n00 + n01 + n10 + n11) else {
                continue;
            };
            self.cells[0].0 += cell;
            self.separate.add(cell, 1.0);
            self.sizes = [
                self.sizes[0] + 4.0 * cell.excess.abs(),
                self.sizes[1] + 4.0 * cell.variance.sqrt(),
            ];
            self.most += 4.0 * (n00 + n01) * (n10 + n11) / n;
            self.positions += n;
        }
    }

    fn add_pooled(&mut self, pooled: &Pooled) {
        for (sum, &(cell, free_variance)) in self.cells.iter_mut().zip(&pooled.cells) {
            sum.0 += cell;
            sum.1 += free_variance;
        }
        self.diagonal += pooled.diagonal;
        self.separate.sum += pooled.separate.sum;
        self.separate.freedom += pooled.separate.freedom;
        self.sizes = [0, 1].map(|part| self.sizes[part] + pooled.sizes[part]);
        self.most += pooled.most;
        self.positions += pooled.positions;
    }

    fn add_context(&mut self, counts: &[u64]) {
        let (n, columns) = (real(counts.iter().sum()), self.columns);
        let of_rows = counts.chunks_exact(columns).map(|row| row.iter().sum());
        let of_columns = (0..columns).map(|column| counts[column..].iter().step_by(columns).sum());
        self.shares.clear();
        self.shares.extend(of_rows.chain(of_columns).map(|total| real(total) / n));
        let ((lagged, present), scale) = (self.shares.split_at(self.rows), n * n / (n - 1.0));
        self.positions += n;
        self.most += 2.0 * n * lagged.iter().map(|p| p * (1.0 - p)).sum::<f64>();
        if self.shares.contains(&1.0) {
            return;
        }
        let repeats = real(counts.iter().step_by(columns + 1).take(columns).sum());
        self.diagonal += Deviation::of_diagonal(repeats, n, scale, lagged, present);
        let rows = self.cells.chunks_exact_mut(columns).zip(counts.chunks_exact(columns));
        for ((sums, counts), &p) in rows.zip(lagged).filter(|row| *row.1 > 0.0) {
            for ((sum, &count), &q) in
                sums.iter_mut().zip(counts).zip(present).filter(|cell| *cell.1 > 0.0)
            {
                let cell = Deviation::of_cell(real(count), n, scale, p, q);
                self.separate.add(cell, (1.0 - p) * (1.0 - q));
                self.sizes =
                    [self.sizes[0] + cell.excess.abs(), self.sizes[1] + cell.variance.sqrt()];
                sum.0 += cell;
                sum.1 += scale * p * q;
            }
        }
    }

    /// Measures each sum from its mean in `shuffles`, allowing for the noise of that mean and for a
    /// share of the bias that it may have `missed`.
    pub fn recentre(&mut self, shuffles: &[&Self], missed: f64) {
        if shuffles.is_empty() {
            return;
        }
        let count = shuffles.len() as f64;
        let centred = |own: f64, of: &dyn Fn(&Self) -> f64| {
            let bias = shuffles.iter().map(|tally| of(tally)).sum::<f64>() / count;
            ((own - bias).abs() - missed * bias.abs()).max(0.0).copysign(own - bias)
                / (1.0 + 1.0 / count).sqrt()
        };
        for (index, (cell, _)) in self.cells.iter_mut().enumerate() {
            cell.excess = centred(cell.excess, &|tally| tally.cells[index].0.excess);
        }
        self.diagonal.excess = centred(self.diagonal.excess, &|tally| tally.diagonal.excess);
        let excess = |tally: &Self| tally.separate.sum - tally.separate.freedom;
        self.separate.sum = (1.0 - missed) * self.separate.freedom + centred(excess(self), &excess);
    }

    pub fn judged(&self) -> Judged {
        let (is_binary, mut cells) = (self.rows == 2 && self.columns == 2, PooledCells::default());
        let ln_p = if is_binary {
            of_bits(self.cells[0].0, &self.separate)
        } else {
            cells.add(&self.cells);
            cells.ln_p(self.diagonal, Some(&self.separate))
        };
        let (most, copies) = (self.most.max(f64::MIN_POSITIVE), if is_binary { 4.0 } else { 1.0 });
        let pooled = copies * self.cells.iter().map(|cell| cell.0.excess.abs()).sum::<f64>();
        let size = pooled.max(self.sizes[0] - self.sizes[1]);
        Judged {
            ln_p,
            nu: size / 4.0 / self.positions.max(1.0),
            effect: (size / most).min(1.0),
            shift: is_binary.then(|| (copies * self.cells[0].0.excess / most).clamp(-1.0, 1.0)),
        }
    }
}
