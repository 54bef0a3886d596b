//! Judges lags within strata, each of which is one more context.
//!
//! A small stratum biases that test, since its own law is estimated from the same symbols: in 2,000
//! records of 20 independent symbols, every lag seems to repel. So where strata are small, each count
//! is measured from its mean over [shuffles](shuffle) in which the lag cannot matter.

mod shuffle;
mod tally;

use std::ops::Range;
use std::sync::Mutex;

use lagscan_kernels::{Engine, LagScan, Lagged, Listing, Sequence, Strata};
use rayon::prelude::*;

use self::tally::Tally;
use super::table::Judged;
use super::{Candidate, Shape};
use crate::Result;

/// The bias of a normal score is about the number of strata over √n. Past this it is taken out.
const TOLERATED_BIAS: f64 = 0.25;
/// Shuffles are dear, so small strata are judged on at most so many positions and stretches, and on no
/// more stretches than have [`STRETCH_CELLS`] pairs of symbols.
const SHUFFLED_POSITIONS: u64 = 1 << 23;
const SHUFFLED_STRETCHES: u64 = 1 << 16;
/// There are as many shuffles as make this many positions, within these bounds.
const SHUFFLE_POSITIONS: u64 = 1 << 21;
const SHUFFLES: (u64, u64) = (2, 16);
/// Given lags, a shuffle keeps a stratum's counts only nearly, and may miss this share of the bias.
const MISSED_BIAS: f64 = 0.15;
/// The most counts that one lag may have in a stretch.
const STRETCH_CELLS: u64 = 1 << 22;
/// A scan may always visit this many counts. Past that it has the fewest shuffles, and each lag at most
/// so many counts for each position.
const SCAN_CELLS: u64 = 1 << 26;
const CELLS_PER_POSITION: u64 = 2;
/// Fewer counts than this are tallied sooner than other threads wake.
const PARALLEL_CELLS: usize = 1 << 16;

/// Sequences that are at hand, and their strata.
pub struct Stratified<'a> {
    engine: Engine,
    /// The predicted series, and then the sources.
    series: Vec<Sequence<'a>>,
    pub(super) strata: &'a Strata<'a>,
    len: u64,
    shuffles: u64,
    /// The last scan and each single lag that has been judged, since a search asks again when it prunes.
    known: Mutex<Vec<(Question, Vec<Judged>)>>,
}

#[derive(Clone)]
struct Question {
    given: Vec<Candidate>,
    series: usize,
    lags: Range<u64>,
    positions: Range<u64>,
}

impl<'a> Stratified<'a> {
    /// For the lags of the first of `series`, and of the others, which have its length and records.
    pub(super) fn new(engine: &Engine, series: &[Sequence<'a>], strata: &'a Strata) -> Self {
        let (target, mut shuffles) = (series[0], 0);
        let mut len = target.len();
        let count = (strata.stretches(0..len).len() * strata.labels.used()) as f64;
        if count > (TOLERATED_BIAS * (target.symbols() as f64).sqrt()).max(1.0) {
            let pairs = target.alphabet().pow(2) as u64;
            let stretches = (STRETCH_CELLS / pairs).min(SHUFFLED_STRETCHES);
            len = strata
                .cuts
                .get(stretches as usize - 1)
                .map_or(len, |&cut| cut.min(len))
                .min(SHUFFLED_POSITIONS);
            shuffles = (SHUFFLE_POSITIONS / len.max(1)).clamp(SHUFFLES.0, SHUFFLES.1);
        }
        // Many small counts do not suit a GPU.
        let engine = if shuffles > 0 { engine.on_cpu() } else { engine.clone() };
        let series = series.iter().map(|series| series.slice(0..len)).collect();
        Self { engine, series, strata, len, shuffles, known: Mutex::default() }
    }

    /// How many positions, from the first, are judged.
    pub fn positions(&self) -> u64 {
        self.len
    }

    /// The number of strata at those positions.
    pub(super) fn count(&self) -> u64 {
        (self.strata.stretches(0..self.len).len() * self.strata.labels.count()) as u64
    }

    /// Whether the strata are so small that their bias is taken out.
    pub(crate) fn is_shuffled(&self) -> bool {
        self.shuffles > 0
    }

    /// Whether the strata are large enough for a scan of so many `lags` that is `given` these.
    pub(super) fn has_room(&self, shape: &Shape, given: &[Candidate], lags: u64) -> bool {
        let cells = shape.cells_given(given).saturating_mul(self.strata.labels.count() as u64);
        let most = (SCAN_CELLS / (lags * (1 + self.shuffles.min(SHUFFLES.0))))
            .max(CELLS_PER_POSITION * self.len);
        given.is_empty() || cells <= STRETCH_CELLS && self.listed(cells) <= most
    }

    /// The counts that a lag has in all stretches, if it could have so many `cells` in each.
    fn listed(&self, cells: u64) -> u64 {
        let of_pairs = self.len / 2 * self.series[0].alphabet().pow(2) as u64;
        cells.saturating_mul(self.strata.stretches(0..self.len).len() as u64).min(of_pairs)
    }

    /// The evidence for one lag, given those of `others` that are not it.
    pub(super) fn judge_one(
        &self,
        lag: Candidate,
        others: &[Candidate],
        positions: &Range<u64>,
    ) -> Result<Judged> {
        let given = Vec::from_iter(others.iter().copied().filter(|&other| other != lag));
        Ok(self.judge(&given, lag.series, lag.lag..lag.lag + 1, positions)?[0])
    }

    /// The evidence for each of the `lags` of a `series`.
    pub(super) fn judge(
        &self,
        given: &[Candidate],
        series: usize,
        lags: Range<u64>,
        positions: &Range<u64>,
    ) -> Result<Vec<Judged>> {
        let mut asked =
            Question { given: given.to_vec(), series, lags, positions: positions.clone() };
        asked.given.sort_unstable();
        let answers = |(old, judged): &(Question, Vec<Judged>)| {
            let is_same =
                (&old.given, old.series, &old.positions) == (&asked.given, series, positions);
            let skipped = asked.lags.start.checked_sub(old.lags.start).filter(|_| is_same)?;
            Some(judged.get(skipped as usize..(asked.lags.end - old.lags.start) as usize)?.to_vec())
        };
        if let Some(judged) = self.known.lock().expect("no holder panics").iter().find_map(answers)
        {
            return Ok(judged);
        }
        let cells = self.with_scan(&asked, self.series[0], |scan| scan.cells_per_lag())
            * self.strata.labels.count() as u64;
        let at_once =
            (STRETCH_CELLS.min(self.engine.memory() / 256) / (cells * (1 + self.shuffles))).max(1);
        let total = (positions.end - positions.start)
            * (asked.lags.end - asked.lags.start).div_ceil(at_once);
        self.engine.monitor().begin(&format!("looking for lag number {}", given.len() + 1), total);
        let shuffle = |seed| {
            self.with_scan(&asked, self.series[0], |scan| {
                shuffle::shuffled(scan, &asked.given, self.strata, seed)
            })
        };
        let affordable =
            SCAN_CELLS / (self.listed(cells) * (asked.lags.end - asked.lags.start)).max(1);
        let shuffles = (0..self.shuffles.min(affordable.max(SHUFFLES.0)))
            .into_par_iter()
            .map(shuffle)
            .collect::<Result<Vec<_>>>()?;

        let (mut judged, quiet) = (Vec::new(), self.engine.quiet());
        for first in asked.lags.clone().step_by(at_once as usize) {
            let part =
                Question { lags: first..asked.lags.end.min(first + at_once), ..asked.clone() };
            let by_chance =
                shuffles.par_iter().map(|path| self.tallies(&part, path.view(), &quiet));
            let by_chance = by_chance.collect::<Result<Vec<_>>>()?;
            for (index, mut tally) in
                self.tallies(&part, self.series[0], &self.engine)?.into_iter().enumerate()
            {
                let missed = if given.is_empty() { 0.0 } else { MISSED_BIAS };
                tally.recentre(
                    &Vec::from_iter(by_chance.iter().map(|tallies| &tallies[index])),
                    missed,
                );
                judged.push(tally.judged());
            }
        }
        let mut known = self.known.lock().expect("no holder panics");
        known.retain(|old| judged.len() == 1 || old.1.len() == 1 || old.0.series != series);
        known.push((asked, judged.clone()));
        Ok(judged)
    }

    fn tallies(&self, asked: &Question, target: Sequence, engine: &Engine) -> Result<Vec<Tally>> {
        self.with_scan(asked, target, |scan| {
            let mut tallies = vec![
                Tally::new(scan.source.alphabet(), target.alphabet());
                scan.lag_count() as usize
            ];
            engine.scan_strata(scan, self.strata, Listing::Repeated, |counts| {
                let (cells, add) =
                    (counts.len() / tallies.len(), |(tally, table): (&mut Tally, &[u64])| {
                        tally.add(table)
                    });
                match counts.len() {
                    ..PARALLEL_CELLS => {
                        tallies.iter_mut().zip(counts.chunks_exact(cells)).for_each(add)
                    }
                    _ => tallies.par_iter_mut().zip(counts.par_chunks_exact(cells)).for_each(add),
                }
            })?;
            Ok(tallies)
        })
    }

    /// Gives `work` the scan that is asked for, with `target` as the predicted series.
    fn with_scan<T>(
        &self,
        asked: &Question,
        target: Sequence,
        work: impl FnOnce(&LagScan) -> T,
    ) -> T {
        let series = |index: usize| if index == 0 { target } else { self.series[index] };
        let given =
            asked.given.iter().map(|given| Lagged { series: series(given.series), lag: given.lag });
        let (lags, positions) = (asked.lags.clone(), asked.positions.clone());
        work(&LagScan {
            target,
            given: &Vec::from_iter(given),
            source: series(asked.series),
            lags,
            positions,
            coarser: None,
        })
    }
}
