//! Maximum likelihood for an MTD by EM on a table of counts, so that an update costs the same
//! however long the sequence was.
//!
//! The work is done on *masses*, each a weight times a probability: those of the base, then those
//! of each matrix row by row. A transition probability is a sum of masses, so the log-likelihood
//! is concave in them and has no local maximum to be trapped in.
//!
//! Neighbouring lags are taken in *groups*, whose masses are added up once for each update. A cell
//! then needs one *sum* from each group, not one mass from each lag.

use std::mem;
use std::ops::Range;

use lagscan_kernels::Transitions;
use rayon::prelude::*;

use super::parameters::Mtd;
use crate::law::{mean_row, normalise};

/// The most sums of a group of several lags.
const MAX_SUMS: usize = 1 << 10;
/// The fewest cells that a thread takes at a time, and the most such parts.
const PART_CELLS: usize = 1 << 14;
const MAX_PARTS: usize = 32;

/// The cells of a joint table that occur.
#[derive(Clone, Debug)]
pub struct MtdCells {
    alphabet: usize,
    /// Where each term's masses lie, the base's first.
    terms: Vec<Range<usize>>,
    counts: Vec<f64>,
    groups: usize,
    sums: usize,
    /// Pairs of a sum and a mass that goes into it.
    summands: Vec<(u32, u32)>,
    /// For each cell, its sum in each group.
    cell_sums: Vec<u32>,
}

/// Neighbouring lags. The first group has the base too.
struct Group {
    lags: Range<usize>,
    /// The combinations of their symbols, and those of the groups before.
    rows: usize,
    first_row: usize,
}

impl Group {
    /// From the last lag down, each with at most `most_rows` unless it has one lag.
    fn all(lag_alphabets: &[usize], most_rows: usize) -> Vec<Self> {
        let end = lag_alphabets.len();
        let (mut groups, mut last) = (Vec::new(), Self { lags: end..end, rows: 1, first_row: 0 });
        for (lag, &rows) in lag_alphabets.iter().enumerate().rev() {
            if last.lags.is_empty() || last.rows * rows <= most_rows {
                last = Self { lags: lag..last.lags.end, rows: last.rows * rows, ..last };
            } else {
                let first_row = last.first_row + last.rows;
                groups.push(mem::replace(&mut last, Self { lags: lag..lag + 1, rows, first_row }));
            }
        }
        groups.push(last);
        groups
    }
}

/// When plain EM ends.
#[derive(Clone, Copy, Debug)]
pub struct EmLimits {
    /// An update that gains fewer nats than this is discarded and ends the fit.
    pub min_gain: f64,
    /// The most updates.
    pub max_iterations: usize,
}

/// A fitted MTD.
#[derive(Clone, Debug, PartialEq)]
pub struct MtdFit {
    /// The parameters.
    pub mtd: Mtd,
    /// Their log-likelihood on the table, in nats.
    pub log_likelihood: f64,
    /// The updates made.
    pub iterations: usize,
    /// Whether the likelihood had stopped rising.
    pub converged: bool,
}

impl MtdCells {
    /// Those of `table`, for an MTD whose matrices run from the largest lag down.
    pub fn of(table: &Transitions) -> Self {
        Self::new(table.cells(), table.bases(), table.alphabet())
    }

    /// From pairs of an index into a table, as for [`super::fit`], and its count.
    pub fn new(
        cells: impl IntoIterator<Item = (u64, u64)>,
        lag_alphabets: &[usize],
        alphabet: usize,
    ) -> Self {
        let mut end = 0;
        let terms = [1].iter().chain(lag_alphabets).map(|rows| {
            end += rows * alphabet;
            end - rows * alphabet..end
        });
        let terms: Vec<_> = terms.collect();
        let cells = cells.into_iter().filter(|&(_, count)| count > 0);
        let (codes, counts): (Vec<u64>, Vec<f64>) = cells.map(|(code, n)| (code, n as f64)).unzip();
        let groups = Group::all(lag_alphabets, MAX_SUMS.min(codes.len() / 8) / alphabet);

        let (mut sums, mut summands) = (0, Vec::new());
        for group in &groups {
            for (mut row, symbol) in
                (0..group.rows * alphabet).map(|i| (i / alphabet, i % alphabet))
            {
                summands.extend((group.first_row == 0).then_some((sums, symbol as u32)));
                for lag in group.lags.clone().rev() {
                    let mass = terms[lag + 1].start + row % lag_alphabets[lag] * alphabet + symbol;
                    summands.push((sums, mass as u32));
                    row /= lag_alphabets[lag];
                }
                sums += 1;
            }
        }
        let mut cell_sums = Vec::with_capacity(codes.len() * groups.len());
        for code in codes {
            let (mut context, symbol) = (code / alphabet as u64, code as usize % alphabet);
            for group in &groups {
                let row = group.first_row + (context % group.rows as u64) as usize;
                cell_sums.push((row * alphabet + symbol) as u32);
                context /= group.rows as u64;
            }
        }
        let (groups, sums) = (groups.len(), sums as usize);
        Self { alphabet, terms, counts, groups, sums, summands, cell_sums }
    }

    /// The most likely MTD, in its [identifiable](Mtd::identifiable) form.
    ///
    /// EM alone crawls, so every two updates are extrapolated (SQUAREM, Varadhan and Roland). The
    /// fit ends where it stands once `cancelled` says so.
    pub fn fit(&self, cancelled: impl Fn() -> bool) -> MtdFit {
        const MAX_ITERATIONS: usize = 6000;
        let pairs = self.pair_counts();
        let mut masses = self.start(&pairs);
        let min_gain = 1e-7 * (masses.len() / 64).max(1) as f64;
        let (mut once, mut log_likelihood) = self.update(&masses);
        let (mut iterations, mut converged) = (1, false);
        while !converged && iterations < MAX_ITERATIONS && !cancelled() {
            let (twice, plain) = self.update(&once);
            let (leap, leapt) = self.update(&extrapolate(&masses, &once, &twice));
            masses = if leapt >= plain { leap } else { twice };
            let before = log_likelihood;
            (once, log_likelihood) = self.update(&masses);
            iterations += 3;
            converged = log_likelihood - before <= min_gain - 1e-15 * log_likelihood;
        }
        let mut mtd = self.mtd(&masses);
        for (rows, term) in mtd.matrices.iter_mut().zip(&self.terms[1..]) {
            fill_unseen_rows(rows, &pairs[term.clone()]);
        }
        MtdFit { mtd: mtd.identifiable(), log_likelihood, iterations, converged }
    }

    /// Plain EM from `start`, which must have the table's shape and make every cell possible. It
    /// repeats a fit of the R package hdMTD step by step; [`Self::fit`] gets further, sooner.
    pub fn em(&self, start: &Mtd, limits: EmLimits) -> MtdFit {
        let base = start.base.iter().map(|p| start.weights[0] * p);
        let rows = start.terms().flat_map(|(w, rows)| rows.iter().flatten().map(move |p| w * p));
        let mut masses: Vec<f64> = base.chain(rows).collect();
        let (mut next, mut log_likelihood) = self.update(&masses);
        let (mut iterations, mut converged) = (0, false);
        while !converged && iterations < limits.max_iterations {
            let (after, gained) = self.update(&next);
            converged = (gained - log_likelihood).abs() < limits.min_gain;
            if !converged {
                (masses, next, log_likelihood) = (next, after, gained);
                iterations += 1;
            }
        }
        MtdFit { mtd: self.mtd(&masses), log_likelihood, iterations, converged }
    }

    /// For each mass, the total of `weigh(count, sums)` over the cells that have it. `weigh` also
    /// gives a score, and those are added up. No order of addition depends on the threads.
    fn totals(&self, weigh: impl Fn(f64, &[u32]) -> (f64, f64) + Sync) -> (Vec<f64>, f64) {
        let part = |(counts, cell_sums): (&[f64], &[u32])| {
            let (mut totals, mut scores) = (vec![0.0; self.sums], 0.0);
            for (&count, cell_sums) in counts.iter().zip(cell_sums.chunks_exact(self.groups)) {
                let (weight, score) = weigh(count, cell_sums);
                cell_sums.iter().for_each(|&sum| totals[sum as usize] += weight);
                scores += score;
            }
            (totals, scores)
        };
        let len = self.counts.len().div_ceil(MAX_PARTS).max(PART_CELLS).max(4 * self.sums);
        let parts = self.counts.par_chunks(len).zip(self.cell_sums.par_chunks(len * self.groups));
        let (mut totals, mut scores) = (vec![0.0; self.terms[self.terms.len() - 1].end], 0.0);
        for (of_sums, score) in parts.map(part).collect::<Vec<_>>() {
            for &(sum, mass) in &self.summands {
                totals[mass as usize] += of_sums[sum as usize];
            }
            scores += score;
        }
        (totals, scores)
    }

    /// How often each symbol occurs, and follows each symbol at each lag, laid out as the masses.
    fn pair_counts(&self) -> Vec<f64> {
        self.totals(|count, _| (count, 0.0)).0
    }

    /// Equal weights, and for each lag the law that it has when taken alone. No mass that a cell
    /// needs is 0, which EM could never leave.
    fn start(&self, pairs: &[f64]) -> Vec<f64> {
        let mut masses = pairs.to_vec();
        for row in masses.chunks_mut(self.alphabet) {
            normalise(row);
            row.iter_mut().for_each(|mass| *mass /= self.terms.len() as f64);
        }
        masses
    }

    /// The masses after one update, and the log-likelihood of those before it.
    fn update(&self, masses: &[f64]) -> (Vec<f64>, f64) {
        let mut sums = vec![0.0; self.sums];
        self.summands.iter().for_each(|&(sum, mass)| sums[sum as usize] += masses[mass as usize]);
        let (mut shares, log_likelihood) = self.totals(|count, cell_sums| {
            let probability: f64 = cell_sums.iter().map(|&sum| sums[sum as usize]).sum();
            (count / probability, count * libm::log(probability))
        });
        shares.iter_mut().zip(masses).for_each(|(share, mass)| *share *= mass);
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for term in &self.terms {
            let weight = shares[term.clone()].iter().sum::<f64>() / total;
            for row in shares[term.clone()].chunks_mut(self.alphabet) {
                normalise(row);
                row.iter_mut().for_each(|share| *share *= weight);
            }
        }
        (shares, log_likelihood)
    }

    fn mtd(&self, masses: &[f64]) -> Mtd {
        let (mut weights, mut matrices) = (Vec::new(), Vec::new());
        for term in &self.terms {
            let rows = masses[term.clone()].chunks(self.alphabet).map(<[f64]>::to_vec);
            let mut rows: Vec<Vec<f64>> = rows.collect();
            weights.push(rows.iter_mut().map(|row| normalise(row)).fold(0.0, f64::max));
            matrices.push(rows);
        }
        let base = matrices.remove(0).remove(0);
        Mtd { weights, base, matrices }
    }
}

/// Where two updates from `start` are heading, as far as no mass falls to 0.
fn extrapolate(start: &[f64], once: &[f64], twice: &[f64]) -> Vec<f64> {
    let moves =
        || (0..start.len()).map(|i| (once[i] - start[i], twice[i] - 2.0 * once[i] + start[i]));
    let (speed, bend) = moves().fold((0.0, 0.0), |(s, b), (r, v)| (s + r * r, b + v * v));
    // A longer step would magnify the rounding of the masses until they no longer summed to 1.
    let mut step = f64::sqrt(speed / f64::max(bend, f64::MIN_POSITIVE)).min(1e3);
    while step > 1.01 {
        let leap =
            start.iter().zip(moves()).map(|(x, (r, v))| x + 2.0 * step * r + step * step * v);
        let leap: Vec<f64> = leap.collect();
        if leap.iter().zip(twice).all(|(&leap, &twice)| leap > 0.0 || leap == twice) {
            return leap;
        }
        step = (step + 1.0) / 2.0;
    }
    twice.to_vec()
}

/// Gives each symbol that never stood at a lag the mean of the others' rows, so that it adds
/// nothing to the lag's weight.
fn fill_unseen_rows(rows: &mut [Vec<f64>], pairs: &[f64]) {
    let alphabet = rows[0].len();
    let seen: Vec<f64> = pairs.chunks(alphabet).map(|row| row.iter().sum()).collect();
    let mean = mean_row(rows, &seen);
    for (row, _) in rows.iter_mut().zip(&seen).filter(|&(_, &n)| n == 0.0) {
        row.clone_from(&mean);
    }
}
