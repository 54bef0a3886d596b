//! The labels that matter: the phase in a cycle, or the position in the record.

use lagscan_kernels::{LONGEST_CYCLE, Labels, Repeat, RepeatSearch, Sequence, Strata};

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
/// Several cycles make at most so many labels, each with so many symbols on average.
const MOST_LABELS: usize = 1 << 12;
const LABEL_SYMBOLS: u64 = 8;
/// What comes again after more positions than this is a copy, and no cycle.
const LONGEST_PATTERN: u64 = 64;

/// Labels that matter.
pub(super) struct Labelling {
    pub stratum: Stratum,
    pub labels: Labels<'static>,
    pub finding: Finding,
    /// The logarithm of their p-value, as one of all that could have been proposed.
    rank: f64,
    /// The logarithm of the number of others that could have been proposed in their place.
    ln_rivals: f64,
    /// Whether the symbols come round exactly, which memory explains just as well.
    pub is_exact: bool,
}

/// The labels of all of `labellings` at once.
pub(super) fn combined<'a>(labellings: impl IntoIterator<Item = &'a Labelling>) -> Labels<'static> {
    labellings.into_iter().fold(Labels::None, |all, own| all.and(own.labels.clone()))
}

impl Surveyor<'_> {
    /// The labels that matter most, if any do, and then each other cycle that matters given those before
    /// it. `lines` are the periodogram's.
    pub(super) fn labellings(&self, lines: &[Period]) -> Result<Vec<Labelling>> {
        let (position, to_beat) = self.positions()?;
        let mut all = Vec::from_iter(position);
        let ones = &self.profile.ones_by_phase;
        let proposals =
            cycles::proposals(self.sequence, self.asked.dates, ones, lines, self.ln_level);
        if !proposals.is_empty() && !self.loops()? {
            for proposal in proposals {
                all.extend(self.cycle(proposal)?);
            }
        }
        // Positions that differ make any cycle seem to matter, also where memory explains them.
        all.retain(|own| own.rank <= to_beat);
        all.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        let mut chosen = Vec::new();
        for next in all {
            if chosen.is_empty() || self.adds_to(&chosen, &next)? {
                chosen.push(next);
            }
        }
        Ok(chosen)
    }

    /// Whether the `next` cycle matters given those `chosen`, and given the memory within them all.
    fn adds_to(&self, chosen: &[Labelling], next: &Labelling) -> Result<bool> {
        // Between a short cycle and its divisor, the ranks have chosen. A long one has coarse parts, so
        // a year of 364 days does not know its weeks.
        let is_apart = |own: &Labelling| match (&own.stratum, &next.stratum) {
            (&Stratum::Cycle { period: a }, &Stratum::Cycle { period: b }) => {
                let (longer, shorter) = (a.max(b), a.min(b));
                !own.is_exact && (longer > LONGEST_CYCLE as f64 || longer % shorter > 0.0)
            }
            _ => false,
        };
        let strata = Strata::from(combined(chosen.iter().chain([next])));
        let room =
            self.room().min(MOST_LABELS).min((self.sequence.symbols() / LABEL_SYMBOLS) as usize);
        if !chosen.iter().all(is_apart) || strata.labels.used() > room {
            return Ok(false);
        }
        let tables = Tables::count(self.sequence, &strata, &self.memory(&strata)?, &self.engine)?;
        let (both, labels) = (&tables.by_label()[..strata.labels.used()], next.labels.used());
        let row = |label| both[label..].iter().step_by(labels).flatten().copied().collect();
        Ok(tables.ln_p(&Vec::from_iter((0..labels).map(row))) < self.ln_level - next.ln_rivals)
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
                && self.outlast_memory(self.sequence, &labels, u64::MAX, ln_level)?)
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
            ln_rivals,
            is_exact: is_fixed,
        }))
    }

    /// The positions if they matter, and their rank if they at least differ.
    fn positions(&self) -> Result<(Option<Labelling>, f64)> {
        const NONE: (Option<Labelling>, f64) = (None, f64::INFINITY);
        if self.sequence.records().len() < LEAST_ALIGNED {
            return Ok(NONE);
        }
        let (edges, ln_rivals) = self.edges(false);
        if edges.is_empty() {
            return Ok(NONE);
        }
        let (labels, part) = (Labels::Position(edges), self.sequence.slice(0..TRIAL_POSITIONS));
        let tables = Tables::count(part, &labels.clone().into(), &[1], &self.engine)?;
        let (rows, ln_level) = (tables.by_label(), self.ln_level - ln_rivals);
        if tables.ln_p(&rows) >= ln_level {
            return Ok(NONE);
        }
        // A longer lag would leave most positions out of the test.
        let reach = part.longest_record().len() / 2;
        let matters = self.outlast_memory(part, &labels, reach, ln_level)?;
        let rank = (ln_p_by_ratio(&rows, part.alphabet()) + ln_rivals) * self.sequence.len() as f64
            / part.len() as f64;
        let labelling = Labelling {
            stratum: Stratum::Position,
            labels,
            finding: Finding::Position,
            rank,
            ln_rivals,
            is_exact: false,
        };
        Ok((matters.then_some(labelling), rank))
    }

    /// Whether `labels`, which are significant given lag 1, still are given the memory within them, up to
    /// the lag `reach`.
    fn outlast_memory(
        &self,
        sequence: Sequence,
        labels: &Labels,
        reach: u64,
        ln_level: f64,
    ) -> Result<bool> {
        let strata = Strata::from(labels.clone());
        let mut lags = self.memory(&strata)?;
        lags.retain(|&lag| lag <= reach.max(1));
        if lags == [1] {
            return Ok(true);
        }
        let tables = Tables::count(sequence, &strata, &lags, &self.engine)?;
        Ok(tables.ln_p(&tables.by_label()) < ln_level)
    }
}
