//! How often each block occurs in a chain's own paths, and how much that varies.

use lagscan_kernels::{Engine, Layout, Sequence};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::pattern::{Budget, Pattern};
use crate::Result;
use crate::chain::Chain;

/// The number of paths.
const PATHS: u64 = 100;
/// Their seeds start here, far from those that users choose.
const FIRST_SEED: u64 = 1 << 63;

/// The blocks of one length.
#[derive(Clone, Debug)]
pub(super) struct Simulated {
    /// Each block's share of all the paths' blocks.
    pub law: Vec<f64>,
    /// The variance of its count in a path, per block of the path.
    variances: Vec<f64>,
    /// The blocks in all the paths.
    total: f64,
    /// Whether the variances hold for the data too.
    scales: bool,
}

/// The blocks of each length from 1 to `longest`, in paths with the records and gaps of `like`.
pub(super) fn simulate(
    chain: &Chain,
    like: Sequence,
    longest: usize,
    engine: &Engine,
) -> Result<Vec<Simulated>> {
    if longest == 0 {
        return Ok(Vec::new());
    }
    let Budget { symbols: budget, is_outlasted } = Budget::of(chain);
    let scales = !is_outlasted || like.symbols() <= budget;
    let pattern = Pattern::new(like, budget);
    // The paths are too short for a GPU, and their counts are no stage of their own to report.
    let counter = engine.for_call().on_cpu().quiet();
    let path = |seed: u64| {
        let runs = pattern.layout(seed);
        let path = chain.sample(runs[runs.len() - 1].end, seed);
        let path = path.view().with_layout(Layout { runs: &runs, record_breaks: &[] });
        let mut tables = vec![(0, Vec::new()); longest];
        counter.visit_lengths(path, longest, |k, counts| {
            tables[k - 1] = (counts.iter().sum(), counts.into())
        })?;
        Ok(tables)
    };
    // For each length: the blocks, and for each block the sums of its counts and of their squares.
    let zeros = |k| (0, vec![(0u64, 0u128); chain.alphabet().pow(k as u32)]);
    let mut sums: Vec<_> = (1..=longest).map(zeros).collect();
    let seeds: Vec<u64> = (FIRST_SEED..FIRST_SEED + PATHS).collect();
    let at_once = (engine.memory() / 64 / sums[longest - 1].1.len() as u64).clamp(1, 20);
    engine.monitor().begin("simulating", PATHS * budget);
    for seeds in seeds.chunks(at_once as usize) {
        let paths: Result<Vec<_>> =
            engine.install(|| seeds.par_iter().map(|&seed| path(seed)).collect());
        for tables in paths? {
            for ((total, moments), (blocks, counts)) in sums.iter_mut().zip(tables) {
                *total += blocks;
                for ((sum, squares), count) in moments.iter_mut().zip(counts) {
                    *sum += count;
                    *squares += u128::from(count).pow(2);
                }
            }
        }
        engine.advance(seeds.len() as u64 * budget)?;
    }
    let summarise = |(total, moments): (u64, Vec<(u64, u128)>)| {
        let total = total.max(1) as f64;
        let scatter =
            |sum: u64, squares| (u128::from(PATHS) * squares - u128::from(sum).pow(2)) as f64;
        let of_block = |&(sum, squares)| {
            (sum as f64 / total, scatter(sum, squares) / (PATHS - 1) as f64 / total)
        };
        let (law, variances) = moments.iter().map(of_block).unzip();
        Simulated { law, variances, total, scales }
    };
    Ok(sums.into_iter().map(summarise).collect())
}

impl Simulated {
    /// A block's variance is trusted once it has come in this many separate bursts.
    const BURSTS: f64 = 100.0;

    /// Whether every block that came at all came often enough to know its probability.
    pub fn is_ample(&self) -> bool {
        self.law.iter().all(|&p| p == 0.0 || p * self.total >= 10.0 * Self::BURSTS)
    }

    /// The chance that any of `counts`, out of `total` blocks, strays as far as the worst. Without
    /// the `solved` law, the error of the simulated one is allowed for, and so is the `doubt` of a
    /// fitted chain.
    pub fn p_value(
        &self,
        counts: &[u64],
        total: f64,
        solved: Option<&Vec<f64>>,
        doubt: f64,
    ) -> f64 {
        // A block must have come in enough bursts in the fit, too.
        let known = self.total.min(total / doubt);
        let inflation = doubt + if solved.is_some() { 1.0 } else { 1.0 + total / self.total };
        let (mut worst, mut rarest, mut tests) = (0.0, 1.0, 0.0);
        for (code, &p) in solved.unwrap_or(&self.law).iter().enumerate().filter(|&(_, &p)| p > 0.0)
        {
            tests += 1.0;
            // Work with the rarer of the block and its absence: that is the one that comes in bursts.
            let (count, p, share) = match (counts[code] as f64, self.law[code]) {
                (count, share) if p > 0.5 => (total - count, (1.0 - p).max(0.0), 1.0 - share),
                (count, share) => (count, p, share),
            };
            let (mean, burst) = (total * p, self.variances[code] / share);
            if self.scales && share * known >= Self::BURSTS * burst.max(1.0) {
                // Bursts lengthen the upper tail, which the square root takes back. The variance of
                // 1 is for rounding, which is all that a periodic chain has.
                let gap =
                    if count > mean { 2.0 * ((count * mean).sqrt() - mean) } else { mean - count };
                worst = f64::max(worst, gap / (mean * burst * inflation + 1.0).sqrt());
            } else if solved.is_some() && doubt == 0.0 && count > 0.0 {
                rarest = f64::min(rarest, mean / count);
            }
        }
        let student =
            StudentsT::new(0.0, 1.0, (PATHS - 1) as f64).expect("there are several paths");
        f64::max(tests, 1.0) * f64::min(2.0 * student.sf(worst), rarest)
    }
}
