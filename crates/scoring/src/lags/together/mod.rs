//! Lags that matter only together, as in x(t) = x(t-28) xor x(t-31).
//!
//! A *relation* says that the xor of a bit and the bits at some lags is biased. Searches of the first
//! part of the data [`propose`] relations, and one exact count on all of it then judges each, so a new
//! search adds no statistics.
//!
//! | Module | Job |
//! |---|---|
//! | `recurrences`, `pairs`, `recent`, `lanes` | the searches |
//! | `simplest` | from a relation to the divisor that explains it |
//! | `counts`, `judge` | the count, and what it takes to be reported |
//! | `symbol_pairs` | pairs of lags for more than two symbols |

mod counts;
mod judge;
mod lanes;
mod pairs;
mod recent;
mod recurrences;
mod relation;
mod simplest;
mod symbol_pairs;

use lagscan_kernels::{Engine, Phases, Sequence};
use serde::{Deserialize, Serialize};

pub use self::judge::recurrence;
pub(super) use self::judge::seek;
pub use self::relation::{Relation, Sensitivity};
use crate::Result;
use crate::tail::normal_score;

/// The searches read at most this many positions.
pub const SEARCHED_POSITIONS: u64 = 1 << 33;

/// The searches that share the level: recurrences, pairs, recent bits, lanes and powers of two.
const SEARCHES: f64 = 5.0;
/// A search proposes what would be significant at this level on its own part of the data.
const PROPOSING_LEVEL: f64 = 0.05;
/// Where a symbol is rarer than this, a xor is nearly the sum of its bits, and single lags show it.
const RARE_SHARE: f64 = 0.2;
/// Relations that single lags may hide are strong, and this many positions show them.
const STRONG_POSITIONS: u64 = 1 << 13;

/// What a search for relations is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief {
    /// The number of different symbols in all the data.
    alphabet: usize,
    /// The largest lag of a relation with noise; 0 to seek recurrences instead.
    max_lag: u64,
    /// What the single lags explain, unless a limit stopped the search for them.
    known: Option<Known>,
    /// Whether any single lag matters.
    has_lags: bool,
}

/// A model of the symbols. A search looks for what it does not explain.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Known {
    /// Its lags; the first is the highest digit of a context.
    lags: Vec<u64>,
    /// How often each symbol follows each context.
    counts: Vec<u64>,
}

/// What the searches give.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proposals {
    /// The most promising first.
    all: Vec<Proposal>,
    reach: Vec<Reach>,
}

impl Proposals {
    /// All but the recurrences which say only that some bits come round again.
    pub(super) fn without_cycles(mut self) -> Self {
        self.all.retain(|own| own.search != Search::Recurrence || own.lags.len() > 1);
        self
    }
}

/// A relation that is worth a count.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Proposal {
    search: Search,
    lags: Vec<u64>,
    phases: Phases,
    /// The logarithm of the number of others that could have been proposed in its place.
    ln_rivals: f64,
    /// Whether it was found on a short part, and with no regard to the lags that are held.
    is_strong: bool,
}

impl Proposal {
    fn new(search: Search, lags: Vec<u64>, phases: Phases, rivals: f64) -> Self {
        Self { search, lags, phases, ln_rivals: libm::log(rivals), is_strong: false }
    }
}

/// A kind of search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Search {
    /// For one lag that matters alone.
    Lag,
    /// For a linear recurrence.
    Recurrence,
    /// For two lags.
    Pair,
    /// For any number of recent bits.
    Recent,
    /// For one lag in one bit of each word.
    Lane,
    /// For one lag that is a power of two.
    Power,
}

/// How much a search covered.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reach {
    search: Search,
    max_lag: u64,
    /// What decides how faint an effect it shows, if that is one number.
    part: Option<Part>,
}

/// The part of the data on which a search first chose among its candidates.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Part {
    positions: u64,
    /// The share of the positions that a candidate has.
    share: f64,
    /// The normal score from which a candidate stayed.
    score: f64,
    ln_rivals: f64,
}

impl Part {
    /// A part after which so many `rivals` are proposed or dropped.
    fn new(positions: u64, rivals: f64) -> Self {
        let ln_rivals = libm::log(rivals.max(1.0));
        Self {
            positions,
            share: 1.0,
            score: normal_score(libm::log(PROPOSING_LEVEL) - ln_rivals),
            ln_rivals,
        }
    }
}

impl Brief {
    const RECURRENCES: Self = Self { alphabet: 2, max_lag: 0, known: None, has_lags: false };
}

impl Known {
    /// Independent bits, with this many of each.
    fn independent(counts: [u64; 2]) -> Self {
        Self { lags: Vec::new(), counts: counts.into() }
    }

    /// The probability of a 1 after each context of bits.
    fn chances(&self) -> impl Iterator<Item = f64> {
        let contexts = self.counts.as_chunks().0.iter();
        contexts.map(|&[zeros, ones]| (ones as f64 + 0.5) / ((zeros + ones) as f64 + 1.0))
    }

    /// The same model of bits, without the lags past `depth`.
    fn within(&self, depth: u64) -> Self {
        let lags = Vec::from_iter(self.lags.iter().copied().filter(|&lag| lag <= depth));
        let mut counts = vec![0; 2 << lags.len()];
        for (cell, count) in self.counts.iter().enumerate() {
            let digits = self.lags.iter().zip((1..=self.lags.len()).rev());
            let kept = digits.filter(|(lag, _)| **lag <= depth).map(|(_, digit)| cell >> digit & 1);
            counts[2 * kept.fold(0, |code, bit| 2 * code + bit) + cell % 2] += count;
        }
        Self { lags, counts }
    }

    fn has_rare_bit(&self) -> bool {
        self.within(0).chances().any(|chance| chance.min(1.0 - chance) < RARE_SHARE)
    }
}

/// Runs the searches on the start of the data. They run on the CPU, and no memory cap or number of
/// threads changes what they give.
pub fn propose(symbols: Sequence, brief: &Brief, engine: &Engine) -> Result<Proposals> {
    let (symbols, engine) = (symbols.slice(0..SEARCHED_POSITIONS), &engine.for_call().on_cpu());
    let mut found = Proposals::default();
    if symbols.alphabet() != brief.alphabet {
        return Ok(found);
    } else if brief.alphabet != 2 {
        if let Some(known) = &brief.known {
            symbol_pairs::search(symbols, brief, known, engine, &mut found)?;
        }
        return Ok(found);
    }
    if brief.max_lag == 0 {
        recurrences::search(symbols, engine, &mut found)?;
    }
    if brief.max_lag < 2 {
        return Ok(found);
    }
    if brief.has_lags {
        // The lags of a noisy shift register predict it better than its taps do, and so hide them.
        let short = symbols.slice(0..brief.max_lag.min(STRONG_POSITIONS) + STRONG_POSITIONS);
        let ones = engine.count_blocks(short, 1)?;
        let (alone, mut strong) =
            (Known::independent([0, 1].map(|bit| ones.get(bit))), Proposals::default());
        if !alone.has_rare_bit() {
            pairs::search(short, brief.max_lag, &alone, &engine.quiet(), &mut strong)?;
            recent::search(short, brief.max_lag, &alone, &engine.quiet(), &mut strong)?;
            found
                .all
                .extend(strong.all.into_iter().map(|find| Proposal { is_strong: true, ..find }));
        }
    }
    if let Some(known) = brief.known.as_ref().filter(|known| !known.has_rare_bit()) {
        pairs::search(symbols, brief.max_lag, known, engine, &mut found)?;
        recent::search(symbols, brief.max_lag, known, engine, &mut found)?;
        lanes::search(symbols, brief.max_lag, engine, &mut found)?;
    }
    Ok(found)
}
