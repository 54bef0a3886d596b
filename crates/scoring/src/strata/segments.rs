//! The stretches that differ: records, or segments between changes.

use std::ops::Range;

use lagscan_kernels::{Engine, Labels, Sequence, Strata, Streak};

use super::records::{MANY_RECORDS, ln_p_of_histories};
use super::surveyor::{MAX_STRATA, Surveyor};
use super::tables::Tables;
use super::{Asked, Stratum, diffuse};
use crate::{Finding, Result};

/// The tables of records are tested if they are few, or have this length on average, and then those of at
/// most so many.
const LONG_RECORD: u64 = 200;
const TRIED_RECORDS: usize = 1 << 11;

/// What a search for changes alone finds.
#[derive(Clone, Debug)]
pub struct Segments {
    /// The positions of each segment, and the share of each symbol there.
    pub segments: Vec<(Range<u64>, Vec<f64>)>,
    /// What to say of them.
    pub findings: Vec<Finding>,
    /// The longest streak of one symbol.
    pub longest: Option<Streak>,
    /// The length of the windows of an overview.
    pub window: u64,
    /// The [`PairCells`](lagscan_kernels::PairCells) of each of them.
    pub pairs: Vec<u64>,
}

/// Cuts `sequence` where it changes.
pub fn segments(sequence: Sequence, asked: Asked, engine: &Engine) -> Result<Segments> {
    let surveyor = Surveyor::new(sequence, asked, false, engine)?;
    let ((cuts, mut findings), windows) = (surveyor.segments(&Labels::None)?, &surveyor.windows);
    let counted = |positions: Range<u64>| {
        (positions.clone(), windows.cells.shares(&windows.at(sequence, positions, engine)))
    };
    let segments =
        Strata { cuts, labels: Labels::None }.stretches(0..sequence.len()).map(counted).collect();
    let ((window, pairs), longest) =
        (windows.overview(), surveyor.profile.streaks.first().copied());
    findings.extend(surveyor.constant());
    Ok(Segments { segments, findings, longest, window, pairs })
}

impl Surveyor<'_> {
    /// The kind of stretches that differ given `labels`, with their cuts and what to say of them.
    pub(super) fn stretches(
        &self,
        labels: &Labels,
    ) -> Result<(Option<Stratum>, Vec<u64>, Vec<Finding>)> {
        let records = self.sequence.records().len();
        let by_record = || (Some(Stratum::Record), self.record_breaks(), vec![Finding::Records]);
        if records >= MANY_RECORDS && self.records_differ(labels)? {
            return Ok(by_record());
        }
        let (cuts, findings) = self.segments(labels)?;
        let is_few = (2..MANY_RECORDS).contains(&records);
        if is_few
            && cuts.iter().all(|cut| self.record_breaks().contains(cut))
            && self.records_differ(labels)?
        {
            return Ok(by_record());
        }
        Ok(((!cuts.is_empty()).then_some(Stratum::Segment), cuts, findings))
    }

    fn records_differ(&self, labels: &Labels) -> Result<bool> {
        let (sequence, records) = (self.sequence, self.sequence.records().len());
        let (ln_level, pooled) =
            (self.ln_level - std::f64::consts::LN_2, Strata::from(labels.clone()));
        if records >= MANY_RECORDS && ln_p_of_histories(sequence, labels, &[1]) < ln_level {
            let lags = self.memory(&pooled)?;
            if lags == [1] || ln_p_of_histories(sequence, labels, &lags) < ln_level {
                return Ok(true);
            }
        }
        if records >= MANY_RECORDS && sequence.len() < LONG_RECORD * records as u64 {
            return Ok(false);
        }
        let room = (self.room() / labels.count()).clamp(2, TRIED_RECORDS);
        let part = sequence
            .slice(0..sequence.records().nth(room).map_or(sequence.len(), |record| record.start));
        let strata =
            Strata { cuts: part.records().skip(1).map(|record| record.start).collect(), ..pooled };
        let differing = |lags: &[u64]| -> Result<Option<Tables>> {
            let tables = Tables::count(part, &strata, lags, &self.engine)?;
            Ok((tables.ln_p(&tables.stretches) < ln_level).then_some(tables))
        };
        Ok(differing(&[1])?.is_some()
            && differing(&self.memory(&strata)?)?
                .is_some_and(|tables| !diffuse::explains(part, &tables, 0)))
    }

    /// The cuts between segments that differ given `labels`, and what to say of them.
    pub(super) fn segments(&self, labels: &Labels) -> Result<(Vec<u64>, Vec<Finding>)> {
        let Self { sequence, ref windows, ref engine, .. } = *self;
        let ln_level = self.ln_level_of_cut();
        if !self.is_judged() {
            return Ok(Default::default());
        }
        let most = (self.room() / labels.count()).clamp(2, MAX_STRATA);
        let mut cuts = windows.cuts(ln_level, most, || windows.wandering());
        windows.sharpen(&mut cuts, sequence, engine);
        let streaks =
            self.profile.streaks.iter().filter(|streak| windows.is_surprising(streak, ln_level));
        cuts.extend(
            streaks.take(most / 2).flat_map(|streak| [streak.start, streak.start + streak.len]),
        );
        cuts.retain(|&cut| 0 < cut && cut < sequence.len());
        if cuts.is_empty() {
            return Ok(Default::default());
        }
        // A change at the end of one of a few records needs no search, and so less evidence.
        let breaks = if sequence.records().len() < MANY_RECORDS.min(most) {
            self.record_breaks()
        } else {
            Vec::new()
        };
        cuts.extend(&breaks);
        cuts.sort_unstable();
        cuts.dedup();
        let ln_level_at = |cut| {
            if breaks.contains(&cut) {
                self.ln_level - libm::log(breaks.len() as f64)
            } else {
                ln_level
            }
        };

        let mut strata = Strata { cuts, labels: labels.clone() };
        let mut tables = Tables::count(sequence, &strata, &[1], engine)?;
        tables.prune(&mut strata.cuts, ln_level_at);
        let mut lags = vec![1];
        // Fewer segments hide less of the memory, which may then explain more of the cuts.
        while !strata.cuts.is_empty() {
            let (found, before) = (self.memory(&strata)?, strata.cuts.len());
            if found.iter().all(|lag| lags.contains(lag)) {
                break;
            }
            lags = found;
            tables = Tables::count(sequence, &strata, &lags, engine)?;
            tables.prune(&mut strata.cuts, ln_level_at);
            if strata.cuts.len() == before {
                break;
            }
        }
        if strata.cuts.is_empty() || diffuse::explains(sequence, &tables, strata.cuts.len()) {
            return Ok(Default::default());
        }
        let findings = self.describe(&Vec::from_iter(strata.stretches(0..sequence.len())), &tables);
        Ok((strata.cuts, findings))
    }
}
