//! The p-value of an order against the order before.
//!
//! The blocks that share their inner symbols make a table of the oldest symbol against the newest.
//! If the shorter order holds, the two are independent in every table. The statistic is G, twice the
//! log of the likelihood ratio. It follows χ² only where the cells are full; in sparse tables its
//! mean and spread come from [`of_blocks`].

use std::collections::HashMap;

use lagscan_kernels::{BlockCounts, CountsOfCounts, Entry, OrderCounts};
use statrs::function::gamma::gamma_ur;

use crate::tail::ln_chi_square_tail;

/// A cell with a lower count is sparse.
const FULL_CELL: u64 = 5;
/// From this variance of its count on, G of a 2 × 2 table is taken to be χ².
const NORMAL_VARIANCE: f64 = 12.0;

/// The p-value of `g` by χ², with Williams' correction, if nearly all cells are full.
pub(super) fn of_full_tables(g: f64, shorter: &OrderCounts, own: &OrderCounts) -> Option<f64> {
    // The cells and the tables count up, and the rows and the columns down.
    let signed = |term: fn(u64) -> f64| {
        let sum = |counts: &CountsOfCounts| -> f64 {
            counts.iter().map(|(count, times)| times as f64 * term(count)).sum()
        };
        sum(&own.blocks) + sum(&shorter.contexts) - sum(&own.contexts) - sum(&shorter.blocks)
    };
    let sparse = own.blocks.iter().filter(|&(count, _)| count < FULL_CELL).map(|(_, times)| times);
    let freedom = signed(|_| 1.0);
    (freedom >= 1.0 && sparse.sum::<u64>() as f64 <= freedom.sqrt() / 2.0).then(|| {
        chi_square_tail(g / (1.0 + signed(|count| 1.0 / count as f64) / 6.0 / freedom), freedom)
    })
}

/// The p-value of `order` from the counts of its blocks, however sparse.
///
/// G of a table is a sum over 2 × 2 tables (Lancaster's partition): each cell against the rest of
/// its row and of its column, within what the cells before it have left. Given those, the cell is
/// hypergeometric, so each part's moments are exact. A χ² with the same three gives the tail.
pub(super) fn of_blocks(blocks: &BlockCounts, alphabet: usize, order: usize) -> f64 {
    let (base, contexts) = (alphabet as u64, (alphabet as u64).pow(order as u32));
    let inner = |cell: &Entry| cell.code % contexts / base;
    let mut cells: Vec<Entry> = blocks.as_slice().entries().collect();
    cells.sort_by_key(inner);
    let (mut known, mut columns) = (HashMap::new(), Vec::<(u64, u64)>::new());
    let (mut excess, mut variance, mut third) = (0.0, 0.0, 0.0);
    for table in cells.chunk_by(|a, b| inner(a) == inner(b)) {
        columns.clear();
        for cell in table {
            match columns.binary_search_by_key(&(cell.code % base), |column| column.0) {
                Ok(found) => columns[found].1 += cell.count,
                Err(next) => columns.insert(next, (cell.code % base, cell.count)),
            }
        }
        for cells in table.chunk_by(|a, b| a.code / base == b.code / base) {
            let mut row: u64 = cells.iter().map(|cell| cell.count).sum();
            let mut total: u64 = columns.iter().map(|column| column.1).sum();
            let mut cells = cells.iter().peekable();
            for (symbol, column) in &mut columns {
                let count = cells.next_if(|c| c.code % base == *symbol).map_or(0, |c| c.count);
                if (1..total).contains(&row) && (1..total).contains(column) {
                    let margins = Margins { total, row, column: *column };
                    let moments = known.entry(margins).or_insert_with(|| margins.moments());
                    excess += margins.g(count) - moments[0];
                    (variance, third) = (variance + moments[1], third + moments[2]);
                }
                (row, total, *column) = (row - count, total - *column, *column - count);
            }
        }
    }
    if variance < 1e-9 {
        return 1.0;
    }
    let freedom = (8.0 * variance.powi(3) / third.max(1e-3 * variance).powi(2)).min(1e12);
    chi_square_tail(freedom + excess * (2.0 * freedom / variance).sqrt(), freedom)
}

fn chi_square_tail(x: f64, freedom: f64) -> f64 {
    match freedom {
        _ if x <= 0.0 => 1.0,
        ..1e3 => gamma_ur(freedom / 2.0, x / 2.0),
        _ => libm::exp(ln_chi_square_tail(x, freedom)),
    }
}

/// Of a 2 × 2 table, the sums of all cells, of the first row and of the first column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Margins {
    total: u64,
    row: u64,
    column: u64,
}

impl Margins {
    /// G of the table whose first cell is `count`.
    fn g(self, count: u64) -> f64 {
        let Self { total, row, column } = self;
        let term = |count: u64, row: u64, column: u64| {
            let ratio = count as f64 * total as f64 / (row as f64 * column as f64);
            if count > 0 { 2.0 * count as f64 * libm::log(ratio) } else { 0.0 }
        };
        term(count, row, column)
            + term(row - count, row, total - column)
            + term(column - count, total - row, column)
            + term(total + count - row - column, total - row, total - column)
    }

    /// The mean, the variance and the third central moment of G under independence.
    fn moments(self) -> [f64; 3] {
        // Swapping the rows, or the columns, changes nothing. The least cell then starts from 0.
        let total = self.total;
        let [row, column] = [self.row, self.column].map(|sum| sum.min(total - sum));
        let [n, r, c] = [total, row, column].map(|sum| sum as f64);
        let (row_spread, column_spread) = (r / n * (1.0 - r / n), c / n * (1.0 - c / n));
        if n * row_spread * column_spread > NORMAL_VARIANCE {
            let williams = 1.0 + (1.0 / row_spread - 1.0) * (1.0 / column_spread - 1.0) / (6.0 * n);
            return [williams, 2.0 * williams.powi(2), 8.0 * williams.powi(3)];
        }
        let (mut weight, mut sums) = (1.0, [0.0; 4]);
        for count in 0..=row.min(column) {
            let (g, x) = (Self { total, row, column }.g(count), count as f64);
            (0..).zip(&mut sums).for_each(|(power, sum)| *sum += weight * g.powi(power));
            weight *= (r - x) * (c - x) / ((x + 1.0) * (n - r - c + x + 1.0));
            if weight < 1e-12 * sums[0] {
                break;
            }
        }
        let [_, mean, square, cube] = sums.map(|sum| sum / sums[0]);
        [mean, square - mean * mean, cube - 3.0 * mean * square + 2.0 * mean.powi(3)]
    }
}
