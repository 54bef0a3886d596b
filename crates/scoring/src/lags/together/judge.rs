//! What it takes for a proposed relation to be reported.
//!
//! A *recurrence* is the whole story of its bits: it holds exactly or nearly so, or the bits are a shift
//! register's with errors. It stands alone, since beside it the p-values of other lags mean nothing.
//! Any other relation must be significant given the lags that are held, just as one more lag must.

use std::ops::Range;

use lagscan_kernels::{Phases, Polynomial};

use super::counts::XorCounts;
use super::{Brief, Known, Proposal, Reach, Relation, SEARCHES, Search, Sensitivity};
use crate::Result;
use crate::lags::evidence::ln_p_value;
use crate::lags::stepwise::{MAX_CELLS, Stepwise};
use crate::lags::table::{Joint, Table};
use crate::lags::{Candidate, Counter};
use crate::tail::normal_score;

/// The nats that a recurrence must save beyond those that name it.
const DECISIVE_NATS: f64 = 14.0;
/// From this effect on, a relation is a recurrence whatever makes its errors.
const NEARLY_EXACT: f64 = 0.98;
/// A strong relation is tried on this many positions before it costs a count of all.
const TRIAL_POSITIONS: u64 = 1 << 20;
/// The lags that are held make a relation if their xor tells this share of what they do.
const MOSTLY: f64 = 0.9;

/// The linear recurrence that the bits follow, if there is one.
pub fn recurrence(counter: &dyn Counter) -> Result<Option<Relation>> {
    let shape = counter.shape();
    if shape.alphabets[0] != 2 {
        return Ok(None);
    }
    let proposals = counter.propose(&Brief::RECURRENCES)?;
    let Some(proposal) = proposals.all.first() else { return Ok(None) };
    let counts = XorCounts::of(&proposal.lags, proposal.phases, &[], 0..shape.len, counter)?;
    as_recurrence(proposal, &counts, 0..shape.len, counter)
}

/// Adds to a finished search for single lags what matters only together, at a `level` of its own.
pub(in crate::lags) fn seek(steps: &mut Stepwise, level: f64) -> Result<()> {
    let (counter, is_complete) = (steps.scanner.counter, steps.selection.is_complete());
    let known = is_complete.then(|| known(steps)).transpose()?;
    let has_rare_bit =
        counter.shape().alphabets[0] != 2 || known.as_ref().is_none_or(Known::has_rare_bit);
    let brief = Brief {
        alphabet: counter.shape().alphabets[0],
        max_lag: steps.scanner.max_lag,
        known,
        has_lags: !steps.held.is_empty(),
    };
    let mut judge = Judge { steps, counter, ln_level: libm::log(level / SEARCHES) };
    if brief.alphabet == 2 {
        judge.search(&Brief::RECURRENCES)?;
    }
    if !judge.steps.selection.relations.iter().any(|found| found.is_recurrence) {
        judge.search(&brief)?;
    }
    if !has_rare_bit && steps.selection.relations.is_empty() {
        steps.selection.relations.extend(steps.joint.as_ref().and_then(relation_of_all));
    }
    Ok(())
}

/// The model of the symbols' own lags that are held.
fn known(steps: &Stepwise) -> Result<Known> {
    let own = Vec::from_iter(steps.held.iter().copied().filter(|lag| lag.series == 0));
    let counts = match &steps.joint {
        Some(joint) => joint.marginal(&own),
        None => steps.scanner.joint(&[Candidate::own(1)], &steps.whole)?.marginal(&[]),
    };
    Ok(Known { lags: own.iter().map(|own| own.lag).collect(), counts: counts.counts })
}

struct Judge<'a, 'b> {
    steps: &'a mut Stepwise<'b>,
    counter: &'a dyn Counter,
    /// The logarithm of each search's level.
    ln_level: f64,
}

impl Judge<'_, '_> {
    fn search(&mut self, brief: &Brief) -> Result<()> {
        let proposals = self.counter.propose(brief)?;
        let told = Vec::from_iter(proposals.reach.iter().map(|reach| self.sensitivity(reach)));
        self.steps.selection.sensitivity.extend(told);
        proposals.all.iter().try_for_each(|proposal| match brief.alphabet {
            2 => self.relation(proposal),
            _ => self.symbol_pair(proposal),
        })
    }

    fn relation(&mut self, proposal: &Proposal) -> Result<()> {
        let len = self.counter.shape().len;
        if self.is_settled(proposal) {
            return Ok(());
        }
        if proposal.is_strong
            && len > 4 * TRIAL_POSITIONS
            && self.verdict(proposal, 0..TRIAL_POSITIONS)?.is_none()
        {
            return Ok(());
        }
        let Some((relation, counts)) = self.verdict(proposal, 0..len)? else { return Ok(()) };
        let members = if relation.lists_lags() { &relation.lags[..] } else { &[] };
        let members = Vec::from_iter(members.iter().map(|&lag| Candidate::own(lag)));
        if relation.is_recurrence {
            self.steps.selection.relations.clear();
            self.steps.hold_only(&members)?;
        } else if relation.lists_lags() {
            self.steps.hold(&members, true)?;
        } else if relation.cycle.is_some() && counts.ln_p_outside() > self.ln_level {
            // The lag seemed to matter everywhere only because it does in these bits.
            self.steps.release(&in_cycle(proposal))?;
        }
        self.steps.selection.relations.push(relation);
        Ok(())
    }

    /// Whether the relations so far leave nothing for this one to say.
    fn is_settled(&self, proposal: &Proposal) -> bool {
        self.steps.selection.relations.iter().any(|earlier| {
            let is_everywhere = earlier.cycle.is_none() && proposal.phases == Phases::ALL;
            let are_several = earlier.lags.len() > 1 && proposal.lags.len() > 1;
            let divides = || Polynomial::implies(&earlier.lags, &proposal.lags);
            // So many lags cannot be held, and what follows from them could not be told from news.
            let is_unheld = earlier.lags.len() > Relation::LISTED_LAGS;
            earlier.is_recurrence || is_unheld || is_everywhere && are_several && divides()
        })
    }

    fn verdict(
        &self,
        proposal: &Proposal,
        positions: Range<u64>,
    ) -> Result<Option<(Relation, XorCounts)>> {
        let (Stepwise { held, joint, .. }, own) = (&*self.steps, in_cycle(proposal));
        let given = Vec::from_iter(held.iter().copied().filter(|lag| !own.contains(lag)));
        let counts = XorCounts::of(
            &proposal.lags,
            proposal.phases,
            &given,
            positions.clone(),
            self.counter,
        )?;
        // A stretch of zeros obeys every recurrence.
        let is_of_strata = self.counter.strata().is_some()
            && proposal.search != Search::Recurrence
            && counts.ln_p() + proposal.ln_rivals > self.ln_level;
        if !matches!(proposal.search, Search::Lane | Search::Power) && !is_of_strata {
            let recurrence = as_recurrence(proposal, &counts, positions, self.counter)?;
            if let Some(found) =
                recurrence.filter(|found| joint.as_ref().is_none_or(|joint| explains(found, joint)))
            {
                return Ok(Some((found, counts)));
            }
        }
        // Beside lags that leave much unexplained, any xor is significant.
        let outdoes = |joint: &Joint| {
            let all = contexts(joint);
            counts.information() / counts.positions() > all.information() / all.total() as f64
        };
        let is_judged = self.steps.selection.is_complete() || joint.as_ref().is_some_and(outdoes);
        if !is_judged || counts.ln_p() + proposal.ln_rivals > self.ln_level {
            return Ok(None);
        }
        let mut relation = counts.relation(proposal, counts.ln_p());
        relation.is_recurrence = relation.effect == 1.0;
        Ok(Some((relation, counts)))
    }

    fn symbol_pair(&mut self, proposal: &Proposal) -> Result<()> {
        let pair = Vec::from_iter(proposal.lags.iter().map(|&lag| Candidate::own(lag)));
        let Stepwise { held, scanner, whole, .. } = &*self.steps;
        let all = [&held[..], &pair].concat();
        if pair.iter().any(|lag| held.contains(lag))
            || scanner.shape.cells_given(&all[..all.len() - 1]) > MAX_CELLS
        {
            return Ok(());
        }
        // This search is the only one, and has the whole level.
        if ln_p_value(scanner.joint(&all, whole)?.table()) + proposal.ln_rivals
            <= self.ln_level + libm::log(SEARCHES)
        {
            self.steps.hold(&pair, false)?;
        }
        Ok(())
    }

    fn sensitivity(&self, reach: &Reach) -> Sensitivity {
        let Reach { search, max_lag, part, .. } = *reach;
        let effect = part.map(|part| {
            let all = self.counter.shape().symbols as f64 * part.share;
            let to_be_judged = (normal_score(self.ln_level - part.ln_rivals) + 1.0) / all.sqrt();
            to_be_judged.max((part.score + 1.0) / (part.positions as f64 * part.share).sqrt())
        });
        Sensitivity { search, max_lag, effect }
    }
}

/// The lag of a relation that has one, at some phases only.
fn in_cycle(proposal: &Proposal) -> Vec<Candidate> {
    match proposal.lags[..] {
        [lag] if !proposal.phases.is_all() => vec![Candidate::own(lag)],
        _ => Vec::new(),
    }
}

fn as_recurrence(
    proposal: &Proposal,
    counts: &XorCounts,
    positions: Range<u64>,
    counter: &dyn Counter,
) -> Result<Option<Relation>> {
    let relation =
        Relation { is_recurrence: true, ..counts.relation(proposal, counts.ln_p_alone()) };
    if counts.information() < proposal.ln_rivals + DECISIVE_NATS {
        return Ok(None);
    } else if relation.effect == 1.0 {
        return Ok(Some(Relation { error_rate: Some(0.0), ..relation }));
    } else if proposal.lags.len() == 1 {
        return Ok(None);
    }
    // Errors that are laid over a register spoil the square of its relation no more than the relation
    // itself. Errors that feed back into it spoil the square once for each bit of the xor.
    let squared = Vec::from_iter(proposal.lags.iter().map(|lag| 2 * lag));
    let square = XorCounts::of(&squared, proposal.phases, &[], positions, counter)?;
    let bits = (proposal.lags.len() + 1) as f64;
    let least = libm::pow(counts.effect(), 1.5) - 4.0 * bits / square.positions();
    let is_register = square.information() >= DECISIVE_NATS && square.effect() >= least;
    let error_rate = is_register.then(|| (1.0 - libm::pow(relation.effect, 1.0 / bits)) / 2.0);
    Ok((is_register || counts.effect() >= NEARLY_EXACT)
        .then_some(Relation { error_rate, ..relation }))
}

/// Whether a recurrence accounts for each lag that is strong alone: as its own period, or a multiple.
/// If it does not, the bits are sticky or go round a cycle, and obey it for that reason.
fn explains(recurrence: &Relation, joint: &Joint) -> bool {
    let Relation { ref lags, effect, cycle, .. } = *recurrence;
    let strong = if effect >= NEARLY_EXACT { MOSTLY } else { effect / 2.0 };
    // A period's xor has two bits, and so fewer errors.
    let strongest = libm::pow(effect, 2.0 / (lags.len() + 1) as f64) + 0.05;
    let is_explained = |&lag: &Candidate| {
        let alone = joint.marginal(&[lag]).table().shift().unwrap_or(0.0).abs();
        let is_period = || Polynomial::implies(lags, &[lag.lag]);
        alone <= strong || alone <= strongest && lag.lag > 2 * recurrence.order() + 1 && is_period()
    };
    cycle.is_some() || joint.lags.iter().filter(|lag| lag.series == 0).all(is_explained)
}

/// The table of the present symbol against all the lags as one.
fn contexts(joint: &Joint) -> Table<'_> {
    let columns = joint.alphabets[0];
    Table { counts: &joint.counts, rows: joint.counts.len() / columns, columns }
}

/// The relation of lags that were found one by one, if they act through their xor.
fn relation_of_all(joint: &Joint) -> Option<Relation> {
    if joint.lags.len() < 2 || joint.lags.iter().any(|lag| lag.series > 0) {
        return None;
    }
    let mut counts = XorCounts(vec![0; 8]);
    for (cell, count) in joint.counts.iter().enumerate() {
        counts.0[4 + 2 * ((cell / 2).count_ones() as usize % 2) + cell % 2] += count;
    }
    let mut lags = Vec::from_iter(joint.lags.iter().map(|lag| lag.lag));
    lags.sort_unstable();
    let proposal = Proposal::new(Search::Lag, lags, Phases::ALL, 1.0);
    let is_most = counts.information() >= MOSTLY * contexts(joint).information();
    is_most.then(|| counts.relation(&proposal, counts.ln_p_alone()))
}
