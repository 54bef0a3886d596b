//! How often each block occurs in a chain's own paths, and how much that varies.

use lagscan_kernels::{Backend, Engine, Layout, Run, Sequence, Settings};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::each_length;
use crate::Result;
use crate::chain::Chain;
use crate::fit::each_record;

/// The number of paths.
const PATHS: u64 = 100;
/// Their seeds start here, far from those that users choose.
const FIRST_SEED: u64 = 1 << 63;
/// The longest path of a chain of low order.
const PATH_SYMBOLS: u64 = 1 << 19;
/// The longest pause between two runs of a path.
const LONGEST_PAUSE: u64 = 1 << 10;

/// The blocks of one length.
#[derive(Clone, Debug)]
pub(super) struct Simulated {
    /// Each block's share of all the paths' blocks.
    pub law: Vec<f64>,
    /// The variance of its count in a path, per block of the path.
    variances: Vec<f64>,
    /// The blocks in all the paths.
    total: f64,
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
    let budget = path_symbols(chain);
    let pattern = pattern(like, budget);
    // The paths are too short for a GPU, and their counts are no stage of their own to report.
    let (backend, memory) = (Backend::Simd, Some(engine.memory()));
    let counter = Engine::new(Settings { backend, memory, ..Settings::default() })?;
    let path = |seed: u64| {
        let runs = layout(&pattern, seed);
        let path = chain.sample(runs[runs.len() - 1].end, seed);
        let path = path.view().with_layout(Layout { runs: &runs, record_breaks: &[] });
        let mut tables = vec![(0, Vec::new()); longest];
        each_length(path, longest, &counter, |k, counts| {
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
        Simulated { law, variances, total }
    };
    Ok(sums.into_iter().map(summarise).collect())
}

/// The symbols of a path, unless the data has fewer. Beyond them a count's variance grows in
/// proportion: the chain has forgotten its start many times over, and its rarest state has come often.
fn path_symbols(chain: &Chain) -> u64 {
    let most = PATH_SYMBOLS.max(256 * chain.order() as u64);
    let Some((steps, law)) = chain.settling_time().zip(chain.stationary()) else { return most };
    let rarest = law.iter().copied().filter(|&p| p > 0.0).fold(1.0, f64::min);
    ((steps as f64 * (2.0 / rarest).max(256.0)) as u64).clamp(1, most)
}

/// A run of a path.
struct Part {
    symbols: u64,
    /// The missing values before it, unless it starts a record.
    gap: Option<u64>,
}

/// About `budget` symbols in runs like those of `like`. They are taken from all along it, and a run is
/// cut short only to a length that is long beside the chain's memory.
fn pattern(like: Sequence, budget: u64) -> Vec<Part> {
    let share = (budget as f64 / like.symbols() as f64).min(1.0);
    let (mut parts, mut owed) = (Vec::new(), 0.0);
    each_record(like, None, |record| {
        let mut last_end = None;
        for run in record.present {
            owed += share * run.symbols() as f64;
            let symbols = run.symbols().min(owed.round() as u64);
            if symbols >= run.symbols().min(budget.div_ceil(8)) {
                parts.push(Part { symbols, gap: last_end.map(|end| run.start - end) });
                owed -= symbols as f64;
            }
            last_end = Some(run.end);
        }
    });
    parts
}

/// Where the runs lie in a path. One path serves for all records, so each starts after a pause of
/// random length, lest it continue the phase of the last.
fn layout(pattern: &[Part], seed: u64) -> Vec<Run> {
    let (mut random, mut last) = (SplitMix64::seed_from_u64(!seed), Run { start: 0, end: 0 });
    let place = |&Part { symbols, gap }: &Part| {
        let pause = || random.next_u64() % (2 * last.symbols() + 1).min(LONGEST_PAUSE);
        let start = last.end + gap.unwrap_or_else(pause).min(LONGEST_PAUSE);
        last = Run { start, end: start + symbols };
        last
    };
    pattern.iter().map(place).collect()
}

impl Simulated {
    /// A block's variance is trusted once it has come in this many separate bursts.
    const BURSTS: f64 = 100.0;

    /// Whether every block that came at all came often enough to know its probability.
    pub fn is_ample(&self) -> bool {
        self.law.iter().all(|&p| p == 0.0 || p * self.total >= 10.0 * Self::BURSTS)
    }

    /// The chance that any of `counts`, out of `total` blocks, strays as far as the worst. Without
    /// the `solved` law, the error of the simulated one is allowed for.
    pub fn p_value(&self, counts: &[u64], total: f64, solved: Option<&Vec<f64>>) -> f64 {
        let inflation = if solved.is_some() { 1.0 } else { 1.0 + total / self.total };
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
            if share * self.total >= Self::BURSTS * burst.max(1.0) {
                // Bursts lengthen the upper tail, which the square root takes back. The variance of
                // 1 is for rounding, which is all that a periodic chain has.
                let gap =
                    if count > mean { 2.0 * ((count * mean).sqrt() - mean) } else { mean - count };
                worst = f64::max(worst, gap / (mean * burst * inflation + 1.0).sqrt());
            } else if solved.is_some() && count > 0.0 {
                rarest = f64::min(rarest, mean / count);
            }
        }
        let student =
            StudentsT::new(0.0, 1.0, (PATHS - 1) as f64).expect("there are several paths");
        f64::max(tests, 1.0) * f64::min(2.0 * student.sf(worst), rarest)
    }
}
