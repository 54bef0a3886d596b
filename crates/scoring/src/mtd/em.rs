//! Maximum likelihood for an MTD by EM on a table of counts, so that an update costs the same
//! however long the sequence was.
//!
//! The work is done on *masses*, each a weight times a probability: those of the base, then those
//! of each matrix row by row. A transition probability is a sum of masses, so the log-likelihood
//! is concave in them and has no local maximum to be trapped in.

use std::ops::Range;

use super::{Mtd, normalise};

/// The cells of a joint table that occur.
#[derive(Clone, Debug)]
pub struct Cells {
    alphabet: usize,
    /// Where each term's masses lie, the base's first.
    terms: Vec<Range<usize>>,
    counts: Vec<f64>,
    /// For each cell, the mass that each term gives it.
    places: Vec<u32>,
}

/// When plain EM ends.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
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

impl Cells {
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
        let (mut counts, mut places) = (Vec::new(), Vec::new());
        for (code, count) in cells.into_iter().filter(|&(_, count)| count > 0) {
            let (mut context, present) = (code / alphabet as u64, code % alphabet as u64);
            counts.push(count as f64);
            places.push(present as u32);
            for (term, &rows) in terms[1..].iter().zip(lag_alphabets).rev() {
                let row = context % rows as u64;
                places.push((term.start as u64 + row * alphabet as u64 + present) as u32);
                context /= rows as u64;
            }
        }
        Self { alphabet, terms, counts, places }
    }

    /// The most likely MTD, in its [identifiable](Mtd::identifiable) form.
    ///
    /// EM alone crawls, so every two updates are extrapolated (SQUAREM, Varadhan and Roland).
    pub fn fit(&self) -> MtdFit {
        const MAX_ITERATIONS: usize = 6000;
        let pairs = self.pair_counts();
        let mut masses = self.start(&pairs);
        let min_gain = 1e-7 * (masses.len() / 64).max(1) as f64;
        let (mut once, mut log_likelihood) = self.update(&masses);
        let (mut iterations, mut converged) = (1, false);
        while !converged && iterations < MAX_ITERATIONS {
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

    /// Plain EM from `start`, which must have the table's shape and make every cell possible.
    pub fn em(&self, start: &Mtd, stop: Stop) -> MtdFit {
        let base = start.base.iter().map(|p| start.weights[0] * p);
        let rows = start.terms().flat_map(|(w, rows)| rows.iter().flatten().map(move |p| w * p));
        let mut masses: Vec<f64> = base.chain(rows).collect();
        let (mut next, mut log_likelihood) = self.update(&masses);
        let (mut iterations, mut converged) = (0, false);
        while !converged && iterations < stop.max_iterations {
            let (after, gained) = self.update(&next);
            converged = (gained - log_likelihood).abs() < stop.min_gain;
            if !converged {
                (masses, next, log_likelihood) = (next, after, gained);
                iterations += 1;
            }
        }
        MtdFit { mtd: self.mtd(&masses), log_likelihood, iterations, converged }
    }

    fn cells(&self) -> impl Iterator<Item = (f64, &[u32])> {
        self.counts.iter().copied().zip(self.places.chunks_exact(self.terms.len()))
    }

    fn zeros(&self) -> Vec<f64> {
        vec![0.0; self.terms[self.terms.len() - 1].end]
    }

    /// How often each symbol occurs, and follows each symbol at each lag, laid out as the masses.
    fn pair_counts(&self) -> Vec<f64> {
        let mut pairs = self.zeros();
        for (count, places) in self.cells() {
            places.iter().for_each(|&place| pairs[place as usize] += count);
        }
        pairs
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
        let (mut shares, mut log_likelihood) = (self.zeros(), 0.0);
        for (count, places) in self.cells() {
            let probability: f64 = places.iter().map(|&place| masses[place as usize]).sum();
            log_likelihood += count * libm::log(probability);
            let per_mass = count / probability;
            places.iter().for_each(|&place| shares[place as usize] += per_mass);
        }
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
    let mean = (0..alphabet).map(|a| rows.iter().zip(&seen).map(|(row, n)| n * row[a]).sum());
    let mut mean: Vec<f64> = mean.collect();
    normalise(&mut mean);
    for (row, _) in rows.iter_mut().zip(&seen).filter(|&(_, &n)| n == 0.0) {
        row.clone_from(&mean);
    }
}
