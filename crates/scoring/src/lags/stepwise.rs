//! The default method, `test`: add the most significant lag given those held, drop any that the
//! others now explain, and stop when no lag is significant.
//!
//! A scan of gigabytes is dear, so the search runs on ever larger parts of the data and ends on all
//! of it. Each part starts from the lags of the one before, and only looks for weaker ones.

use std::cmp::Ordering;

use super::evidence::ln_p_value;
use super::scan::{Scanner, Span};
use super::shares::Shares;
use super::table::{Joint, Judged, Table};
use super::{Candidate, Overview, RunnerUp, Selection, Step, Stop};
use crate::Result;
use crate::tail::normal_score;

/// The fewest positions in a part.
const SMALLEST_PART: u64 = 1 << 18;
/// How many times as large each part is as the one before.
const GROWTH: u64 = 32;
/// From this many positions on, a scan adds all the lags that it finds, not only the best.
const DEAR_PART: u64 = 1 << 24;
/// Where a scan has this many counts, so many of the best lags of the last are first tried on their own.
const DEAR_CELLS: u64 = 1 << 21;
const RETRIED: usize = 16;
/// The level on a part, as a share of the level on the whole. A false lag would be dropped later,
/// but would slow the scans until then.
const PART_LEVEL: f64 = 0.01;
/// The search stops before contexts hold fewer positions than this on average.
const POSITIONS_PER_CONTEXT: u64 = 8;
/// The search stops before a lag's table has more counts than this.
pub(super) const MAX_CELLS: u64 = 1 << 20;
/// Lags that are dropped again do not count as steps, but the scans of a part must end.
const SCANS_PER_STEP: usize = 3;

/// A lag, and the logarithm of the least level at which it is significant.
type Scored = (f64, Candidate);

fn by_level(a: &Scored, b: &Scored) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

/// A search, and the lags that it holds.
pub(super) struct Stepwise<'a> {
    pub scanner: Scanner<'a>,
    pub selection: Selection,
    /// All of the data.
    pub whole: Span,
    pub held: Vec<Candidate>,
    /// The counts of `held` on the current part, unless there are no lags.
    pub joint: Option<Joint>,
    /// Those of `held` that stay whatever their own evidence, as members of a relation.
    members: Vec<Candidate>,
    level: f64,
    shares: Shares,
    max_steps: usize,
}

impl<'a> Stepwise<'a> {
    /// Searches until the evidence ends, or a limit is reached.
    pub fn search(
        scanner: Scanner<'a>,
        selection: Selection,
        level: f64,
        max_steps: usize,
    ) -> Result<Self> {
        let (shape, max_lag) = (scanner.shape, scanner.max_lag);
        let mut whole = Span::published(shape, 0..shape.len, max_lag);
        if max_lag > shape.len / 256 {
            // The first symbols are too many to spare: each lag counts wherever it is there.
            whole.positions.start = 0;
        }
        let mut least = SMALLEST_PART.max(8 * max_lag);
        if let Some(strata) = scanner.counter.strata().filter(|strata| strata.is_shuffled()) {
            (whole.positions, least) = (0..strata.positions(), u64::MAX);
        }
        let smaller = |len: &u64| Some(len / GROWTH).filter(|&len| len >= least);
        let parts: Vec<u64> = std::iter::successors(smaller(&whole.len()), smaller).collect();
        let (start, shares) = (whole.positions.start, Shares::new(max_lag, shape.alphabets.len()));
        let (held, joint, members) = Default::default();
        let mut search =
            Self { scanner, selection, whole, held, joint, members, level, shares, max_steps };
        for len in parts.into_iter().rev() {
            search.run(&Span { positions: start..start + len, origin: 0 }, level * PART_LEVEL)?;
        }
        search.run_on_whole()?;
        Ok(search)
    }

    /// Holds `lags` too, and drops the lags that they explain. The members of a relation stay.
    pub fn hold(&mut self, lags: &[Candidate], are_members: bool) -> Result<()> {
        self.held.retain(|lag| !lags.contains(lag));
        self.held.splice(0..0, lags.iter().copied());
        self.members.extend(lags.iter().filter(|_| are_members));
        while self.scanner.shape.cells_given(&self.held[1..]) > MAX_CELLS {
            self.held.pop();
        }
        self.selection.runner_up = None;
        // A search that ran into a limit may now come to its end.
        if self.selection.is_complete() { self.release(&[]) } else { self.run_on_whole() }
    }

    /// Holds the members of a relation that leaves nothing else to look for.
    pub fn hold_only(&mut self, members: &[Candidate]) -> Result<()> {
        (self.held, self.members) = (members.into(), members.into());
        (self.selection.stop, self.selection.runner_up) = (Some(Stop::Evidence), None);
        self.release(&[])
    }

    /// Drops `lags`, and any that then cease to be significant.
    pub fn release(&mut self, lags: &[Candidate]) -> Result<()> {
        self.held.retain(|lag| !lags.contains(lag));
        self.prune(&self.whole.clone(), libm::log(self.level))
    }

    /// The lags that are held, with their steps and effects.
    pub fn finish(self) -> Result<Selection> {
        let Self {
            mut selection,
            joint,
            mut held,
            whole,
            scanner: Scanner { shape, counter, .. },
            ..
        } = self;
        if let Some(strata) = counter.strata() {
            selection.judged = Some(strata.positions()).filter(|&judged| judged < shape.len);
            let judge = |lag, given: &[Candidate]| strata.judge_one(lag, given, &whole.positions);
            for (step, &lag) in held.iter().enumerate() {
                let Judged { nu, ln_p, .. } = judge(lag, &held[..step])?;
                selection.steps.push(Step::new(lag, nu, ln_p, shape));
            }
            held.sort_unstable();
            for &lag in &held {
                selection.note(lag, true, [judge(lag, &held)?, judge(lag, &[])?], None, shape);
            }
        } else if let Some(joint) = joint {
            let step = |steps| Step::last_of(&joint.marginal(&held[..steps]), shape);
            selection.steps = (1..=held.len()).map(step).collect();
            selection.choose(&joint, &held, &[], shape);
        }
        Ok(selection)
    }

    /// The faintest effect of one of two symbols that the search would have shown five times in six.
    pub fn faintest_effect(&self) -> f64 {
        let ln_level = libm::log(self.level * self.shares.even);
        (normal_score(ln_level) + 1.0)
            / (self.scanner.shape.symbols.min(self.whole.positions.end) as f64).sqrt()
    }

    fn run_on_whole(&mut self) -> Result<()> {
        self.selection.stop = Some(self.run(&self.whole.clone(), self.level)?);
        Ok(())
    }

    fn run(&mut self, span: &Span, level: f64) -> Result<Stop> {
        let (ln_level, dear) = (libm::log(level), span.len() >= DEAR_PART);
        self.selection.runner_up = None;
        let mut significant = Vec::new();
        for _ in 0..SCANS_PER_STEP * self.max_steps {
            self.prune(span, ln_level)?;
            let is_scanned = |lag: &&Candidate| lag.lag <= self.scanner.max_lag;
            if self.held.iter().filter(is_scanned).count() == self.scanner.candidates() {
                return Ok(Stop::MaxLag);
            }
            // Where it is cheap, one scan past the last step tells whether the limit mattered.
            match (self.limit(span), self.table_limit(span)) {
                (Some(limit), table_limit) if dear || table_limit.is_some() => return Ok(limit),
                _ => {}
            }
            significant = if dear { Vec::new() } else { self.retry(significant, span, ln_level)? };
            if significant.is_empty() {
                let best;
                (best, significant) = self.scan(span, ln_level)?;
                if significant.is_empty() {
                    self.selection.runner_up =
                        Some(RunnerUp::new(best.1, best.0, self.scanner.shape));
                    return Ok(Stop::Evidence);
                }
            }
            if let Some(limit) = self.limit(span) {
                return Ok(limit);
            }
            for _ in 0..if dear { significant.len() } else { 1 } {
                self.held.push(take_best(&mut significant));
                if self.limit(span).is_some() {
                    break;
                }
            }
        }
        self.prune(span, ln_level)?;
        Ok(Stop::Steps)
    }

    /// What forbids one more lag.
    fn limit(&self, span: &Span) -> Option<Stop> {
        if self.held.len() >= self.max_steps { Some(Stop::Steps) } else { self.table_limit(span) }
    }

    /// What forbids one more scan.
    fn table_limit(&self, span: &Span) -> Option<Stop> {
        let shape = self.scanner.shape;
        let positions = span.len().min(shape.symbols);
        let (strata, lags) = (self.scanner.counter.strata(), self.scanner.candidates() as u64);
        if !self.held.is_empty() && shape.contexts(&self.held) > positions / POSITIONS_PER_CONTEXT {
            Some(Stop::Sample)
        } else if shape.cells_given(&self.held) > MAX_CELLS {
            Some(Stop::Table)
        } else {
            strata.filter(|strata| !strata.has_room(shape, &self.held, lags)).map(|_| Stop::Sample)
        }
    }

    /// Those of the best of `lags` that are still significant, if a scan would be dear.
    fn retry(&self, mut lags: Vec<Scored>, span: &Span, ln_level: f64) -> Result<Vec<Scored>> {
        let (Scanner { shape, counter, .. }, held) = (&self.scanner, &self.held[..]);
        let strata = counter.strata().map_or(1, |strata| strata.count());
        let cells =
            shape.cells_given(held).saturating_mul(strata * self.scanner.candidates() as u64);
        lags.sort_unstable_by(by_level);
        let mut kept = Vec::new();
        for &(_, lag) in lags.iter().take(if cells >= DEAR_CELLS { RETRIED } else { 0 }) {
            let joint = || self.scanner.joint(&[held, &[lag]].concat(), span);
            kept.push(self.score(lag, span, joint)?);
        }
        kept.retain(|scored| scored.0 <= ln_level);
        Ok(kept)
    }

    /// A lag given the others that are held. `joint` counts them all, with this one last.
    fn score(
        &self,
        lag: Candidate,
        span: &Span,
        joint: impl Fn() -> Result<Joint>,
    ) -> Result<Scored> {
        let ln_p = match self.scanner.counter.strata() {
            Some(strata) => strata.judge_one(lag, &self.held, &span.positions)?.ln_p,
            None => ln_p_value(joint()?.table()),
        };
        Ok((self.shares.ln_level(lag, ln_p, &self.held), lag))
    }

    /// The best lag given those held, and all that are significant.
    fn scan(&mut self, span: &Span, ln_level: f64) -> Result<(Scored, Vec<Scored>)> {
        let Self { ref held, shares, .. } = *self;
        let (mut levels, mut shifts) = (Vec::with_capacity(self.scanner.candidates()), Vec::new());
        let level = |candidate, ln_p: &dyn Fn() -> f64| match held.contains(&candidate) {
            true => f64::INFINITY,
            false => shares.ln_level(candidate, ln_p(), held),
        };
        if let Some(strata) = self.scanner.counter.strata() {
            for series in 0..self.scanner.shape.alphabets.len() {
                let all =
                    strata.judge(held, series, 1..self.scanner.max_lag + 1, &span.positions)?;
                levels.extend(
                    (1..)
                        .zip(&all)
                        .map(|(lag, own)| level(Candidate { lag, series }, &|| own.ln_p)),
                );
                shifts.extend(all.iter().map(|own| own.shift.unwrap_or(0.0)));
            }
        } else {
            self.scanner.scan(held, span, |tables| {
                tables.score(
                    |candidate, table: Table| level(candidate, &|| ln_p_value(table)),
                    &mut levels,
                );
                tables.score(|_, table| table.shift().unwrap_or(0.0), &mut shifts);
            })?;
        }
        self.selection.overview = Overview::new(&self.scanner, self.level, &levels, &shifts);
        let least = levels.iter().copied().fold(f64::INFINITY, f64::min);
        let up_to = |bound: f64| {
            let places = levels.iter().enumerate().filter(move |&(_, &level)| level <= bound);
            places.map(|(place, &level)| (level, self.scanner.candidate(place)))
        };
        Ok((up_to(least).min_by(by_level).expect("a lag is left"), up_to(ln_level).collect()))
    }

    /// Drops, worst first, each lag that is not significant given the others.
    fn prune(&mut self, span: &Span, ln_level: f64) -> Result<()> {
        // Unless a lag may be missing, fewer lags count the same positions.
        let complete = self.scanner.shape.unbroken && span.positions.start >= self.scanner.max_lag;
        self.joint = None;
        while !self.held.is_empty() {
            let joint = match self.joint.take() {
                Some(joint) if complete => joint.marginal(&self.held),
                _ => self.scanner.joint(&self.held, span)?,
            };
            let score =
                |&lag: &Candidate| self.score(lag, span, || Ok(joint.given(lag, &self.held)));
            let judged = self.held.iter().filter(|lag| !self.members.contains(lag));
            let worst = judged.map(score).collect::<Result<Vec<_>>>()?.into_iter().max_by(by_level);
            self.joint = Some(joint);
            match worst {
                Some((level, worst)) if level > ln_level => self.held.retain(|&lag| lag != worst),
                _ => return Ok(()),
            }
        }
        self.joint = None;
        Ok(())
    }
}

/// Removes the most significant lag, or the least that is as significant within chance and at most
/// half as long: in periodic data every multiple of the period does equally well.
fn take_best(significant: &mut Vec<Scored>) -> Candidate {
    let best = significant.iter().copied().min_by(by_level).expect("a lag is significant");
    let z = |scored: &Scored| (-2.0 * scored.0).sqrt();
    let tied = (z(&best) - 5.0).max(0.9 * z(&best));
    let shorter = significant.iter().filter(|s| 2 * s.1.lag <= best.1.lag && z(s) >= tied);
    let taken = shorter.map(|scored| scored.1).min().unwrap_or(best.1);
    significant.retain(|scored| scored.1 != taken);
    taken
}
