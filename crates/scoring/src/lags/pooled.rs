//! The deviations of a table with many contexts and more than two symbols, summed over the contexts.
//!
//! Contexts are taken side by side, one in each *lane*, and every loop over the lanes becomes vector
//! operations. Their number is the same on every CPU, so the sums round alike.
#![allow(clippy::needless_range_loop, reason = "the loops index many arrays")]

use std::array::from_fn;
use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use super::deviation::{Deviation, Diagonal, LEAST_VARIANCE, Squares};
use super::table::{Table, real};

const LANES: usize = 64;
/// With fewer contexts, adding up the lanes would take as long as filling them.
const MIN_CONTEXTS: usize = 3 * LANES / 4;

type Lanes = [f64; LANES];

pub(super) struct Pooled {
    /// Each cell, with the variance that it would have if the margins were free.
    pub cells: Vec<(Deviation, f64)>,
    pub diagonal: Deviation,
    /// All cells, context by context, and in how many contexts both symbols vary.
    pub separate: Squares,
    pub varying: usize,
    /// Over all cells of all contexts: the size of the excess, and its standard deviation.
    pub sizes: [f64; 2],
    /// The sum of the sizes if the lagged symbol fixed the present one.
    pub most: f64,
    pub positions: f64,
}

impl Pooled {
    pub fn of_many_contexts(table: Table) -> Option<Self> {
        let Table { rows, columns, counts } = table;
        let contexts: Vec<&[u64]> = match counts.len() >= MIN_CONTEXTS * rows * columns {
            true => table.contexts().collect(),
            false => return None,
        };
        (contexts.len() >= MIN_CONTEXTS).then(|| {
            let (mut group, mut totals) = (Group::new(rows, columns), Totals::new(rows * columns));
            dispatch!(Level::new(), _ => for contexts in contexts.chunks(LANES) {
                group.read(contexts, &mut totals);
                totals.add(&group);
            });
            let [sum, freedom, sizes @ ..] = totals.separate.each_ref().map(total);
            Self {
                cells: totals.cells.iter().map(Sums::total).collect(),
                diagonal: totals.diagonal.total().0,
                separate: Squares { sum, freedom },
                varying: totals.varying,
                sizes,
                most: total(&totals.most),
                positions: total(&totals.positions),
            }
        })
    }
}

/// A context in each lane. One in which a symbol does not vary has no counts, like the lanes past the last.
struct Group {
    columns: usize,
    counts: Vec<Lanes>,
    n: Lanes,
    /// n² / (n - 1).
    scale: Lanes,
    /// Each symbol's share of the rows, and of the columns.
    lagged: Vec<Lanes>,
    present: Vec<Lanes>,
}

impl Group {
    fn new(rows: usize, columns: usize) -> Self {
        let (zero, symbols) = ([0.0; LANES], rows.max(columns));
        let (lagged, present) = (vec![zero; symbols], vec![zero; symbols]);
        Self { columns, counts: vec![zero; rows * columns], n: zero, scale: zero, lagged, present }
    }

    /// Takes these contexts, and adds to `totals` what their margins alone say.
    #[inline(always)]
    fn read(&mut self, contexts: &[&[u64]], totals: &mut Totals) {
        let Self { columns, counts, n, scale, lagged, present } = self;
        if contexts.len() < LANES {
            counts.fill([0.0; LANES]);
        }
        for (lane, context) in contexts.iter().enumerate() {
            counts
                .iter_mut()
                .zip(*context)
                .for_each(|(lanes, &count)| lanes[lane % LANES] = real(count));
        }
        lagged.iter_mut().chain(&mut *present).chain([&mut *n]).for_each(|sums| sums.fill(0.0));
        for (lagged, counts) in lagged.iter_mut().zip(counts.chunks(*columns)) {
            for (present, counts) in present.iter_mut().zip(counts) {
                add(present, counts);
                add(lagged, counts);
            }
            add(n, lagged);
        }
        let mut weight = [1.0; LANES];
        for sums in lagged.iter_mut().chain(&mut *present) {
            for lane in 0..LANES {
                weight[lane] *= f64::from(sums[lane] < n[lane]);
                sums[lane] /= n[lane].max(1.0);
            }
        }
        add(&mut totals.positions, n);
        for p in lagged {
            add(&mut totals.most, &from_fn(|lane| 2.0 * n[lane] * p[lane] * (1.0 - p[lane])));
        }
        for lane in 0..LANES {
            n[lane] *= weight[lane];
            scale[lane] = n[lane] * n[lane] / (n[lane] - 1.0).max(1.0);
        }
        for counts in counts {
            for lane in 0..LANES {
                counts[lane] *= weight[lane];
            }
        }
        totals.varying += weight.iter().filter(|&&weight| weight > 0.0).count();
    }
}

#[inline(always)]
fn add(sums: &mut Lanes, terms: &Lanes) {
    *sums = from_fn(|lane| sums[lane] + terms[lane]);
}

/// Adds up the lanes in eight sums, so that few additions wait for another.
fn total(lanes: &Lanes) -> f64 {
    let add = |sums: [f64; 8], terms: &[f64; 8]| from_fn(|at| sums[at] + terms[at]);
    lanes.as_chunks().0.iter().fold([0.0; 8], add).iter().sum()
}

/// The parts of a [`Deviation`], and a free variance.
#[derive(Clone, Copy)]
struct Sums([Lanes; 5]);

impl Sums {
    #[inline(always)]
    fn add(&mut self, lane: usize, cell: Deviation, free_variance: f64) {
        let terms = [cell.excess, cell.variance, cell.jumps[0], cell.jumps[1], free_variance];
        for part in 0..terms.len() {
            self.0[part][lane] += terms[part];
        }
    }

    fn total(&self) -> (Deviation, f64) {
        let [excess, variance, jumps @ .., free] = self.0.each_ref().map(total);
        (Deviation { excess, variance, jumps }, free)
    }
}

/// A [`Pooled`] for each lane.
struct Totals {
    cells: Vec<Sums>,
    diagonal: Sums,
    /// The sum and the freedom of [`Squares`], and the two sizes.
    separate: [Lanes; 4],
    most: Lanes,
    positions: Lanes,
    varying: usize,
}

impl Totals {
    fn new(cells: usize) -> Self {
        let [most, positions] = [[0.0; LANES]; 2];
        let zero = Sums([[0.0; LANES]; 5]);
        Self {
            cells: vec![zero; cells],
            diagonal: zero,
            separate: [[0.0; LANES]; 4],
            most,
            positions,
            varying: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, group: &Group) {
        let Group { columns, counts, n, scale, lagged, present } = group;
        let mut repeats = [0.0; LANES];
        for counts in counts.iter().step_by(columns + 1).take(*columns) {
            add(&mut repeats, counts);
        }
        let diagonal = Diagonal::new(lagged.iter().copied().zip(present.iter().copied()));
        for lane in 0..LANES {
            self.diagonal.add(
                lane,
                diagonal.deviation(lane, repeats[lane], n[lane], scale[lane]),
                0.0,
            );
        }
        let rows = self.cells.chunks_mut(*columns).zip(counts.chunks(*columns));
        for ((sums, counts), p) in rows.zip(lagged) {
            for ((sums, counts), q) in sums.iter_mut().zip(counts).zip(present) {
                add_cell(sums, &mut self.separate, [counts, n, scale, p, q]);
            }
        }
    }
}

#[inline(always)]
fn add_cell(
    sums: &mut Sums,
    [sum, freedom, sizes, noise]: &mut [Lanes; 4],
    [count, n, scale, p, q]: [&Lanes; 5],
) {
    let cell =
        |lane: usize| Deviation::of_cell(count[lane], n[lane], scale[lane], p[lane], q[lane]);
    let (mut weights, mut squares, mut is_any) = ([0.0; LANES], [0.0; LANES], false);
    let mut own = Sums([[0.0; LANES]; 5]);
    for lane in 0..LANES {
        let (cell, weight) = (cell(lane), (1.0 - p[lane]) * (1.0 - q[lane]));
        own.add(lane, cell, scale[lane] * p[lane] * q[lane]);
        weights[lane] = select_unpredictable(cell.variance >= LEAST_VARIANCE, weight, 0.0);
        is_any |= cell.variance >= LEAST_VARIANCE;
    }
    for (sums, terms) in sums.0.iter_mut().zip(&own.0) {
        add(sums, terms);
    }
    add(sizes, &from_fn(|lane| own.0[0][lane].abs()));
    add(noise, &from_fn(|lane| own.0[1][lane].sqrt()));
    if !is_any {
        return;
    }
    let mut is_known = true;
    for lane in 0..LANES {
        squares[lane] = select_unpredictable(weights[lane] > 0.0, cell(lane).quick_square(), 0.0);
        is_known &= squares[lane].is_finite();
    }
    if !is_known {
        for (lane, square) in squares.iter_mut().enumerate().filter(|lane| !lane.1.is_finite()) {
            *square = cell(lane).square();
        }
    }
    for lane in 0..LANES {
        sum[lane] += weights[lane] * squares[lane];
        freedom[lane] += weights[lane];
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn lanes_give_the_sums_over_single_contexts() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let shapes = [(4, 4, 201, 9), (3, 2, 377, 2), (2, 5, 256, 999), (4, 3, 250, 3)];
        for (rows, columns, contexts, most) in shapes {
            // Cubes are skewed, so some cells lie far out.
            let count = |_| random.random_range(0..most as u64).pow(3);
            let counts: Vec<u64> = (0..contexts * rows * columns).map(count).collect();
            let table = Table { counts: &counts, rows, columns };
            let mut cells = vec![Deviation::default(); rows * columns];
            let (mut diagonal, mut separate) = (Deviation::default(), Squares::default());
            let mut sizes = [0.0; 4];
            for counts in table.contexts() {
                let n = real(counts.iter().sum());
                let share = |sum: u64| real(sum) / n;
                let p = Vec::from_iter(counts.chunks(columns).map(|row| share(row.iter().sum())));
                let column = |at: usize| share(counts[at..].iter().step_by(columns).sum());
                let (q, scale) = (Vec::from_iter((0..columns).map(column)), n * n / (n - 1.0));
                sizes[2] += p.iter().map(|p| 2.0 * n * p * (1.0 - p)).sum::<f64>();
                sizes[3] += n;
                if p.contains(&1.0) || q.contains(&1.0) {
                    continue;
                }
                let repeats = real(counts.iter().step_by(columns + 1).take(columns).sum());
                diagonal += Deviation::of_diagonal(repeats, n, scale, &p, &q);
                for (at, &count) in counts.iter().enumerate() {
                    let (p, q) = (p[at / columns], q[at % columns]);
                    let cell = Deviation::of_cell(real(count), n, scale, p, q);
                    separate.add(cell, (1.0 - p) * (1.0 - q));
                    cells[at] += cell;
                    sizes[0] += cell.excess.abs();
                    sizes[1] += cell.variance.sqrt();
                }
            }
            let found = Pooled::of_many_contexts(table).unwrap();
            let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-7 * (1.0 + b.abs());
            let own = [found.sizes[0], found.sizes[1], found.most, found.positions];
            assert!(own.into_iter().zip(sizes).all(|(own, size)| is_near(own, size)));
            let all = found.cells.iter().map(|cell| cell.0).chain([found.diagonal]);
            for (found, cell) in all.zip(cells.into_iter().chain([diagonal])) {
                assert!(
                    is_near(found.variance, cell.variance) && is_near(found.ln_p(), cell.ln_p())
                );
            }
            assert!(is_near(found.separate.ln_p(), separate.ln_p()), "{rows} x {columns}");
        }
    }
}
