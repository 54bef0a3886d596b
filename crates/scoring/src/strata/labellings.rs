//! The labels that matter: the phase in a cycle, or the position in the record.

use lagscan_kernels::{Labels, Repeat, RepeatSearch, Sequence, Strata};

use super::Stratum;
use super::cycles::{self, Cycle, Proposal};
use super::records::{self, LEAST_ALIGNED};
use super::surveyor::{MAX_STRATA, Surveyor};
use super::tables::{Tables, ln_p_by_ratio, nats, total};
use crate::periods::Period;
use crate::{Finding, Result};

/// Positions are tested on this many.
const TRIAL_POSITIONS: u64 = 1 << 22;
/// From this many positions on, phases that are alike share a label.
const MERGING_POSITIONS: u64 = 1 << 22;
/// What comes again after more positions than this is a copy, and no cycle.
const LONGEST_PATTERN: u64 = 64;

/// Labels that matter.
pub(super) struct Labelling {
    pub stratum: Stratum,
    pub labels: Labels<'static>,
    pub finding: Finding,
    /// The logarithm of their p-value, as one of all that could have been proposed.
    rank: f64,
    /// Whether the symbols come round exactly, which memory explains just as well.
    pub is_exact: bool,
}

impl Surveyor<'_> {
    /// The labels that matter most, if any do. `line` is the periodogram's.
    pub(super) fn labelling(&self, line: Option<Period>) -> Result<Option<Labelling>> {
        let mut all = Vec::from_iter(self.positions()?);
        let ones = &self.profile.ones_by_phase;
        let proposals =
            cycles::proposals(self.sequence, self.asked.dates, ones, line, self.ln_level);
        if !proposals.is_empty() && !self.loops()? {
            for proposal in proposals {
                all.extend(self.cycle(proposal)?);
            }
        }
        Ok(all.into_iter().min_by(|a, b| a.rank.total_cmp(&b.rank)))
    }

    /// Whether a long stretch comes again and again. Each of its chance ripples is then a cycle.
    fn loops(&self) -> Result<bool> {
        let least = Repeat::LONGEST.min(self.sequence.len() / 2);
        let is_loop = |repeat: &Repeat| repeat.length >= least && repeat.distance > LONGEST_PATTERN;
        Ok(self.engine.find_repeats(self.sequence, RepeatSearch::Quick)?.iter().any(is_loop))
    }

    /// A cycle in the parts that the data call for, with its tables on lag 1 and their rows.
    pub(super) fn divided(&self, period: f64) -> Result<(Cycle, Tables, Vec<Vec<u64>>)> {
        let mut cycle = Cycle::finest(period, self.sequence, self.asked.dates, self.room());
        let tables = Tables::count(self.sequence, &cycle.labels().into(), &[1], &self.engine)?;
        let rows = cycle.coarsen(tables.by_label(), self.sequence.alphabet());
        Ok((cycle, tables, rows))
    }

    /// As [`records::edges`].
    pub(super) fn edges(&self, are_asked_for: bool) -> (Vec<u64>, f64) {
        records::edges(self.sequence, MAX_STRATA.min(self.room()), are_asked_for, self.ln_level)
    }

    fn cycle(&self, Proposal { period, ln_rivals }: Proposal) -> Result<Option<Labelling>> {
        let ((mut cycle, tables, rows), alphabet) =
            (self.divided(period)?, self.sequence.alphabet());
        let (kept, phases): (Vec<_>, _) =
            cycle.standing_out(&rows, alphabet, self.ln_level).into_iter().unzip();
        if self.sequence.len() >= MERGING_POSITIONS {
            cycle.merge_others(&kept, &rows, alphabet, self.ln_level);
        }
        let (labels, ln_level) = (cycle.labels(), self.ln_level - ln_rivals);
        let is_fixed =
            rows.iter().all(|row| nats(&total(row.chunks(alphabet), alphabet), alphabet) == 0.0);
        let is_fixed = is_fixed && 4.0 * period <= self.sequence.symbols() as f64;
        if !(is_fixed
            || tables.ln_p(&rows) < ln_level
                && self.outlast_memory(self.sequence, &labels, ln_level)?)
        {
            return Ok(None);
        }
        let (finding, rank) =
            (Finding::Period { period, phases }, ln_p_by_ratio(&rows, alphabet) + ln_rivals);
        Ok(Some(Labelling {
            stratum: Stratum::Cycle { period },
            labels,
            finding,
            rank,
            is_exact: is_fixed,
        }))
    }

    fn positions(&self) -> Result<Option<Labelling>> {
        if self.sequence.records().len() < LEAST_ALIGNED {
            return Ok(None);
        }
        let (edges, ln_rivals) = self.edges(false);
        if edges.is_empty() {
            return Ok(None);
        }
        let (labels, part) = (Labels::Position(edges), self.sequence.slice(0..TRIAL_POSITIONS));
        let tables = Tables::count(part, &labels.clone().into(), &[1], &self.engine)?;
        let (rows, ln_level) = (tables.by_label(), self.ln_level - ln_rivals);
        let matters =
            tables.ln_p(&rows) < ln_level && self.outlast_memory(part, &labels, ln_level)?;
        let rank = (ln_p_by_ratio(&rows, part.alphabet()) + ln_rivals) * self.sequence.len() as f64
            / part.len() as f64;
        Ok(matters.then_some(Labelling {
            stratum: Stratum::Position,
            labels,
            finding: Finding::Position,
            rank,
            is_exact: false,
        }))
    }

    /// Whether `labels`, which are significant given lag 1, still are given all the memory within them.
    fn outlast_memory(&self, sequence: Sequence, labels: &Labels, ln_level: f64) -> Result<bool> {
        let strata = Strata::from(labels.clone());
        let lags = self.memory(&strata)?;
        if lags == [1] {
            return Ok(true);
        }
        let tables = Tables::count(sequence, &strata, &lags, &self.engine)?;
        Ok(tables.ln_p(&tables.by_label()) < ln_level)
    }
}
