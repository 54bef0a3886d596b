//! The one pass over a sequence, and the memory that might explain what it shows.

use lagscan_kernels::{Engine, Profile, Sequence, Strata};

use super::Asked;
use super::changes::Windows;
use super::records::LEAST_ALIGNED;
use super::tables::MAX_CELLS;
use crate::lags::{LocalCounter, default_max_lag, single_lags};
use crate::{Finding, Result};

/// Shorter data is not judged.
const LEAST_SYMBOLS: u64 = 128;
/// Cycles, positions, records and segments share the level.
const KINDS: f64 = 4.0;
/// The most segments, or classes of positions.
pub(super) const MAX_STRATA: usize = 256;
/// The memory that might explain a proposal is sought on this many positions and up to this lag. A scan
/// has at most so many counts, and if that ends the search, it goes on among the near lags.
const MEMORY_POSITIONS: u64 = 1 << 20;
const MEMORY_LAG: u64 = 1 << 11;
const MEMORY_CELLS: u64 = 1 << 23;
const NEAR_LAG: u64 = 16;

pub(super) struct Surveyor<'a> {
    pub sequence: Sequence<'a>,
    pub asked: Asked<'a>,
    pub engine: Engine,
    pub windows: Windows,
    /// All but the pairs, which `windows` has.
    pub profile: Profile,
    /// The logarithm of each kind's level.
    pub ln_level: f64,
}

impl<'a> Surveyor<'a> {
    /// Cycles need the ones `by_phase`.
    pub fn new(
        sequence: Sequence<'a>,
        asked: Asked<'a>,
        by_phase: bool,
        engine: &Engine,
    ) -> Result<Self> {
        let window = Windows::len_for(sequence);
        engine.monitor().begin("looking for changes", sequence.len());
        // What is found must not depend on the cap, and takes a few tens of megabytes at most.
        let engine = engine.on_cpu().uncapped();
        let mut profile = engine.profile(sequence, window, by_phase)?;
        let windows = Windows::new(std::mem::take(&mut profile.pairs), sequence.alphabet(), window);
        let (ln_level, engine) = (libm::log(asked.level / KINDS), engine.quiet());
        Ok(Self { sequence, asked, engine, windows, profile, ln_level })
    }

    /// How often each symbol occurs.
    pub fn counts(&self) -> Vec<u64> {
        self.windows.cells.symbols(self.windows.total())
    }

    pub fn constant(&self) -> Option<Finding> {
        (self.counts().iter().filter(|&&count| count > 0).count() == 1).then_some(Finding::Constant)
    }

    /// Whether there is enough to test.
    pub fn is_judged(&self) -> bool {
        self.constant().is_none() && self.sequence.symbols() >= LEAST_SYMBOLS
    }

    pub fn record_breaks(&self) -> Vec<u64> {
        self.sequence.records().skip(1).map(|record| record.start).collect()
    }

    /// How many strata have room for their pairs.
    pub fn room(&self) -> usize {
        MAX_CELLS / self.sequence.alphabet().pow(2)
    }

    /// The level of a change that could have been at any position.
    pub fn ln_level_of_cut(&self) -> f64 {
        self.ln_level - libm::log(self.sequence.len() as f64 / 4.0)
    }

    /// Lag 1, and the other lags that matter within `strata`, the strongest first.
    pub fn memory(&self, strata: &Strata) -> Result<Vec<u64>> {
        let part = self.sequence.slice(0..MEMORY_POSITIONS);
        let longest = part.longest_record().len();
        let far =
            if part.records().len() < LEAST_ALIGNED { MEMORY_LAG.min(longest * 2 / 5) } else { 0 };
        let suspected = self.asked.max_lag.unwrap_or(0).min(longest / 2);
        let alphabet = part.alphabet().max(2) as u64;
        let cells = (strata.stretches(0..part.len()).len() * strata.labels.count()) as u64
            * alphabet.pow(2);
        let max_lag = default_max_lag(part.len(), longest).max(far).max(suspected);
        let max_lag = max_lag.min((MEMORY_CELLS / (cells * alphabet)).max(NEAR_LAG));
        let (counter, mut lags) =
            (LocalCounter::new(&self.engine, part, &[]).given(strata), vec![1]);
        for max_lag in [max_lag]
            .into_iter()
            .chain((NEAR_LAG < max_lag).then_some(NEAR_LAG))
            .filter(|&lag| lag < longest)
        {
            let steps = (MEMORY_CELLS / (cells * max_lag)).max(alphabet).ilog(alphabet);
            let (mut found, are_all) =
                single_lags(&counter, max_lag, steps as usize, self.asked.level)?;
            found.retain(|lag| !lags.contains(lag));
            lags.extend(found);
            if are_all {
                break;
            }
        }
        Ok(lags)
    }
}
