//! Searches for linear recurrences, in the stream and in each bit of a word.
//!
//! A recurrence of degree d shows in any 2 d + [`MARGIN`] bits that have no error. So a few long
//! stretches find the long ones, and many short stretches find the short ones among errors.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lagscan_kernels::{Engine, LONGEST_CYCLE, Lane, Phases, Polynomial, Sequence};

use super::{Proposal, Proposals, Reach, Search};
use crate::Result;

/// The bits that a recurrence must predict beyond those that fix it.
const MARGIN: u64 = 32;
/// The largest degree, in words.
const MAX_DEGREE: u64 = 20_000;
/// Smaller degrees, and how many stretches are tried for each, shared among the bits of a word.
const SHORT_DEGREES: [(u64, u64); 7] =
    [(16, 512), (32, 1024), (64, 512), (128, 256), (256, 128), (1024, 16), (4096, 4)];
/// The bits of a word; 1 is the stream itself.
const WORDS: [u64; 6] = [1, 8, 16, 24, 32, 64];
/// How many different finds are checked, and on how many positions.
const CHECKED: usize = 16;
const CHECKED_POSITIONS: u64 = 1 << 19;
/// The least normal score at which a find holds.
const HOLDING_SCORE: f64 = 5.0;
/// The share of an effect from which another counts as holding as well.
const AS_WELL: f64 = 0.9;
/// A bit of a word that is more lopsided than this obeys many a recurrence for that reason alone.
const LOPSIDED: f64 = 0.8;

/// A recurrence, in words of so many bits.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Find {
    largest_lag: u64,
    word: u64,
    lags: Vec<u64>,
    /// Whether it says only that the bits go round a cycle.
    is_cycle: bool,
}

pub(super) fn search(bits: Sequence, engine: &Engine, found: &mut Proposals) -> Result<()> {
    let mut votes = BTreeMap::new();
    let mut try_words = |words: &[u64], degrees: &[(u64, u64)]| -> Result<bool> {
        let lanes = Vec::from_iter(words.iter().flat_map(|&word| lanes(bits.len(), word, degrees)));
        engine.monitor().begin("looking for a recurrence", lanes.iter().map(|lane| lane.len).sum());
        let solved = engine.shortest_recurrences(bits, &lanes, MARGIN)?.into_iter().zip(&lanes);
        let mut is_any = false;
        for (polynomial, lane) in solved.filter_map(|(found, lane)| Some((found?, lane))) {
            *votes.entry((lane.stride, polynomial)).or_insert(0) += 1;
            is_any = true;
        }
        Ok(is_any)
    };
    let deepest = [(MAX_DEGREE + 1, 1)];
    try_words(&WORDS, &SHORT_DEGREES)?;
    // Every other bit of a recurrence follows one that is no longer, so the widest word finds all.
    if try_words(&[1, 24, 64], &deepest)? || bits.len() < 64 * (2 * deepest[0].0 + MARGIN) {
        try_words(&[8, 16, 32], &deepest)?;
    }
    let max_lag = MAX_DEGREE.min(bits.len().saturating_sub(MARGIN) / 2);
    found.reach.push(Reach { search: Search::Recurrence, max_lag, part: None });

    let mut ranked = Vec::from_iter(votes);
    ranked.sort_by_key(|((word, polynomial), votes)| (Reverse(*votes), word * polynomial.degree()));
    let finds = ranked.iter().filter_map(|((word, polynomial), _)| Find::new(*word, polynomial));
    let mut finds = Vec::from_iter(finds.take(CHECKED));
    finds.sort();
    finds.dedup();
    let (mut best, mut of_cycles): (Option<(Find, Phases, f64)>, f64) = (None, 0.0);
    for find in finds {
        match find.check(bits, &engine.quiet())? {
            Check::Periodic(effect) => of_cycles = of_cycles.max(effect),
            Check::Holds(phases, effect) => {
                // After a start of few ones, a register's bits nearly obey shorter recurrences too.
                let outdoes = |(shorter, _, least): &(Find, _, f64)| {
                    effect > *least && !Polynomial::implies(&shorter.lags, &find.lags)
                };
                if best.as_ref().is_none_or(outdoes) {
                    best = Some((find, phases, effect));
                }
            }
            Check::Fails => {}
        }
    }
    let best = best.filter(|(.., effect)| of_cycles < AS_WELL * effect);
    found.all.extend(best.map(|(find, phases, _)| find.proposal(phases)));
    Ok(())
}

/// The stretches to try in each bit of a word, spread evenly over `len` positions.
fn lanes(len: u64, word: u64, degrees: &[(u64, u64)]) -> Vec<Lane> {
    let (words, mut lanes) = (len / word, Vec::new());
    for &(degree, stretches) in degrees {
        let len = 2 * degree + MARGIN;
        // Data that are too short for a small degree are tried whole, for the largest.
        if words <= MARGIN + 1 || len >= words && degree < MAX_DEGREE {
            break;
        }
        let len = len.min(words);
        let stretches = (stretches.min(words / len) / word).max(1);
        for stretch in 0..stretches {
            let first = (words - len) * (2 * stretch + 1) / (2 * stretches) * word;
            lanes.extend((first..first + word).map(|start| Lane { start, stride: word, len }));
        }
    }
    lanes
}

enum Check {
    /// At these phases, with this effect.
    Holds(Phases, f64),
    /// All the bits go round a cycle, with this effect, and so obey countless recurrences.
    Periodic(f64),
    Fails,
}

impl Find {
    /// Constant bits give none.
    fn new(word: u64, polynomial: &Polynomial) -> Option<Self> {
        // With a factor of 1 + z the rest is constant: it may be 1, as in inverted bits.
        let rest = polynomial.divided_by(&Polynomial::of_lags(&[1]));
        let rest = rest.as_ref().unwrap_or(polynomial);
        // A cycle is the simpler story if it takes no more bits than the taps, a state and a sign.
        let period = polynomial.period(2 * rest.degree() + 1);
        let lags = match (rest.lags(), period) {
            (lags, Some(period)) if lags.len() > 1 => vec![period],
            (lags, _) => lags,
        };
        let lags = Vec::from_iter(lags.into_iter().map(|lag| lag * word));
        Some(Self { largest_lag: *lags.last()?, word, lags, is_cycle: period.is_some() })
    }

    /// Where the recurrence holds, on the middle of the data.
    fn check(&self, bits: Sequence, engine: &Engine) -> Result<Check> {
        let Some(room) = bits.len().checked_sub(self.largest_lag).filter(|&room| room >= self.word)
        else {
            return Ok(Check::Fails);
        };
        let len = room.min(CHECKED_POSITIONS) / self.word * self.word;
        let start = self.largest_lag + (room - len) / 2;
        let sets = [&self.lags[..], &[], &[self.word]];
        let counts = engine.xors_by_phase(bits, &sets, start..start + len)?;
        let each = (len / self.word) as f64;
        let [own, alone, with_last] = [0, 1, 2].map(|set| {
            let ones = |phase: usize| {
                (phase..LONGEST_CYCLE)
                    .step_by(self.word as usize)
                    .map(|at| counts[set][at])
                    .sum::<u64>()
            };
            Vec::from_iter(
                (0..self.word as usize).map(|phase| 1.0 - 2.0 * ones(phase) as f64 / each),
            )
        });
        let is_telling = |phase: usize| {
            // A shift register's next bit owes nothing to the one before it.
            let is_sticky = !self.is_cycle && with_last[phase].abs() > own[phase].abs() / 2.0;
            alone[phase].abs() < LOPSIDED && (own[phase].abs() == 1.0 || !is_sticky)
        };
        let telling = (0..own.len()).filter(|&phase| is_telling(phase)).map(|phase| own[phase]);
        let best =
            telling.fold(0.0, |best: f64, own| if own.abs() > best.abs() { own } else { best });
        let least = if best.abs() == 1.0 { 1.0 } else { AS_WELL };
        Ok(if best.abs() * each.sqrt() < HOLDING_SCORE {
            Check::Fails
        } else if self.is_cycle && own.iter().all(|own| own.abs() >= AS_WELL * best.abs()) {
            Check::Periodic(best.abs())
        } else {
            let holds = |phase: usize| is_telling(phase) && own[phase] / best >= least;
            Check::Holds(Phases::of(self.word, |phase| holds(phase as usize)), best.abs())
        })
    }

    fn proposal(self, phases: Phases) -> Proposal {
        // It takes a bit for each lag up to the largest to name it, or else a number for each lag.
        let degree = (self.largest_lag / self.word) as f64;
        let named =
            f64::min(degree * libm::log(2.0), self.lags.len() as f64 * libm::log(2.0 * degree));
        let ln_rivals = named + libm::log(WORDS.iter().sum::<u64>() as f64);
        let is_plain = phases.is_all() && self.lags.len() <= super::Relation::LISTED_LAGS;
        let phases = if is_plain { Phases::ALL } else { in_shortest_word(phases) };
        Proposal {
            search: Search::Recurrence,
            lags: self.lags,
            phases,
            ln_rivals,
            is_strong: false,
        }
    }
}

/// The same bits of the shortest word that has them, unless they are all.
fn in_shortest_word(phases: Phases) -> Phases {
    let words =
        WORDS.into_iter().filter(|&word| phases.cycle.is_multiple_of(word) && !phases.is_all());
    let mut shorter = words.map(|word| Phases::of(word, |phase| phases.contains(phase)));
    let is_same =
        |short: &Phases| Phases::of(phases.cycle, |phase| short.contains(phase)) == phases;
    shorter.find(is_same).unwrap_or(phases)
}
