//! What a chain is made of, and the checks on it.

use std::sync::OnceLock;

use super::contexts::{Context, Contexts};
use super::start::Start;
use super::varying::Varying;
use crate::law::check_law;
use crate::mtd::Mtd;
use crate::{Error, Result};

/// The largest lag that a model may have.
pub const MAX_LAG: u64 = 1 << 26;

/// A chain on the symbols `0..alphabet`.
#[derive(Clone, Debug)]
pub struct Chain {
    pub(super) alphabet: usize,
    pub(super) lags: Vec<u64>,
    pub(super) rule: Rule,
    pub(super) start: Start,
    pub(super) sources: Vec<Source>,
    /// What takes the place of the rule at each position, if the laws vary.
    pub(super) varying: Option<Varying>,
    /// What each term of an MTD adds when its lag is missing, once one has been.
    pub(super) mean_rows: OnceLock<Vec<Vec<f64>>>,
    /// The stationary law of `order` symbols, once it has been sought.
    pub(super) stationary: OnceLock<Option<Vec<f64>>>,
}

/// How the past gives the law of the next symbol.
#[derive(Clone, Debug)]
pub enum Rule {
    /// Each context has its law: full tables, minimal models and context trees.
    Contexts(Contexts),
    /// Each lag adds a term. The count is that of the positions it was estimated from, if it was.
    Mtd(Mtd, Option<u64>),
}

/// Another series that an MTD reads. Its terms follow those of the chain's own lags.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// Its lags, ascending.
    pub lags: Vec<u64>,
    /// The share of each of its symbols, which stands in for a missing one.
    pub shares: Vec<f64>,
}

impl Chain {
    /// Independent symbols with these probabilities.
    pub fn iid(probabilities: &[f64]) -> Result<Self> {
        let base = probabilities.to_vec();
        Self::mtd(&[], Mtd { weights: vec![1.0], base, matrices: Vec::new() })
    }

    /// Balanced bits in which a 1 at each lag moves P(1) by the amount beside it.
    pub fn binary_mtd(effects: &[(u64, f64)]) -> Result<Self> {
        let mut effects = effects.to_vec();
        effects.sort_by_key(|&(lag, _)| lag);
        let total: f64 = effects.iter().map(|(_, effect)| effect.abs()).sum();
        if total.is_nan() || total > 1.0 + 1e-12 {
            return Err(Error::InvalidArgument(format!(
                "the lags' effects add up to {total}, signs aside, but a probability can move by 1 at most; make them smaller"
            )));
        }
        let mut mtd =
            Mtd { weights: vec![(1.0 - total).max(0.0)], base: vec![0.5; 2], matrices: Vec::new() };
        for &(_, effect) in &effects {
            let copy = f64::from(effect >= 0.0);
            mtd.weights.push(effect.abs());
            mtd.matrices.push(vec![vec![copy, 1.0 - copy], vec![1.0 - copy, copy]]);
        }
        Self::mtd(&effects.iter().map(|&(lag, _)| lag).collect::<Vec<_>>(), mtd)
    }

    /// An MTD whose matrices read `lags`, which ascend. One lag of weight 1 makes any chain of
    /// order 1.
    pub fn mtd(lags: &[u64], mtd: Mtd) -> Result<Self> {
        Self::joint_mtd(lags, Vec::new(), mtd)
    }

    /// An MTD whose matrices read `lags`, and then the lags of each of `sources`.
    pub fn joint_mtd(lags: &[u64], mut sources: Vec<Source>, mut mtd: Mtd) -> Result<Self> {
        let alphabet = mtd.base.len();
        check_shape(alphabet, lags)?;
        let mut terms: Vec<_> = lags.iter().map(|&lag| (lag, alphabet)).collect();
        for Source { lags, shares } in &mut sources {
            let rows = shares.len();
            check_shape(rows, lags)?;
            check_law(shares, rows, || "the shares of a source's symbols".into())?;
            terms.extend(lags.iter().map(|&lag| (lag, rows)));
        }
        if !mtd.matrices.iter().map(Vec::len).eq(terms.iter().map(|&(_, rows)| rows)) {
            let rows = if sources.is_empty() {
                format!("{alphabet} rows")
            } else {
                "a row for each symbol of its series".into()
            };
            let cause = format!("each of the {} lags needs a matrix of {rows}", terms.len());
            return Err(Error::InvalidArgument(cause));
        }
        check_law(&mut mtd.weights, terms.len() + 1, || "the weights".into())?;
        check_law(&mut mtd.base, alphabet, || "the symbols' probabilities".into())?;
        for (rows, (lag, _)) in mtd.matrices.iter_mut().zip(terms) {
            for row in rows {
                check_law(row, alphabet, || format!("the probabilities in a row of lag {lag}"))?;
            }
        }
        Ok(Self { sources, ..Self::new(alphabet, lags, Rule::Mtd(mtd, None)) })
    }

    /// The same MTD, known to be an estimate from `count` positions.
    pub fn estimated_from(mut self, count: Option<u64>) -> Self {
        if let Rule::Mtd(_, known) = &mut self.rule {
            *known = count;
        }
        self
    }

    /// A chain with a law for each of `contexts`, none of which ends in another. A past that has
    /// none of them gets the mean law of those that agree with it on the most recent lags.
    pub fn contexts(
        alphabet: usize,
        lags: &[u64],
        contexts: impl IntoIterator<Item = Result<Context>>,
    ) -> Result<Self> {
        check_shape(alphabet, lags)?;
        let contexts = Contexts::new(alphabet, lags.len(), false, contexts)?;
        Ok(Self::new(alphabet, lags, Rule::Contexts(contexts)))
    }

    /// The same where a context may end in another. A past gets the law of the longest that it has.
    pub fn nested_contexts(
        alphabet: usize,
        lags: &[u64],
        contexts: impl IntoIterator<Item = Result<Context>>,
    ) -> Result<Self> {
        check_shape(alphabet, lags)?;
        let contexts = Contexts::new(alphabet, lags.len(), true, contexts)?;
        Ok(Self::new(alphabet, lags, Rule::Contexts(contexts)))
    }

    fn new(alphabet: usize, lags: &[u64], rule: Rule) -> Self {
        let (start, sources, varying, mean_rows, stationary) = Default::default();
        Self { alphabet, lags: lags.to_vec(), rule, start, sources, varying, mean_rows, stationary }
    }

    /// The same chain, whose records begin by these `laws`. The symbols of each are all that the
    /// record has so far. Any other beginning is a past that is partly missing.
    pub fn starting_with(self, laws: Vec<Context>) -> Result<Self> {
        let reach = self.reach().max(1);
        Ok(Self { start: Start::new(self.alphabet, reach, laws)?, ..self })
    }

    /// The probabilities; pooled, if the chain has [strata](Self::strata).
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The laws that records begin by. Without any, a record is a stretch of a stationary path.
    pub fn start(&self) -> &[Context] {
        &self.start.laws
    }

    /// The number of positions that the rule was estimated from, if all of it was.
    pub fn observations(&self) -> Option<u64> {
        match &self.rule {
            Rule::Contexts(contexts) => contexts.total_observations(),
            Rule::Mtd(_, count) => *count,
        }
    }

    /// The other series that the chain reads.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// How far into a record a position must lie to have all of its past, and no law of the start.
    pub fn reach(&self) -> usize {
        let lags = self.sources.iter().filter_map(|source| source.lags.last());
        lags.fold(self.order().max(self.start.depth()), |reach, &lag| reach.max(lag as usize))
    }

    /// The number of symbols.
    pub fn alphabet(&self) -> usize {
        self.alphabet
    }

    /// The lags that the chain reads, ascending.
    pub fn lags(&self) -> &[u64] {
        &self.lags
    }

    /// The largest lag, or 0.
    pub fn order(&self) -> usize {
        self.lags.last().map_or(0, |&lag| lag as usize)
    }
}

fn check_shape(alphabet: usize, lags: &[u64]) -> Result<()> {
    let cause = if !(1..=256).contains(&alphabet) {
        format!("a model has 1 to 256 symbols, not {alphabet}")
    } else if let Some(lag) = lags.iter().find(|lag| !(1..=MAX_LAG).contains(lag)) {
        format!("a model's lags lie between 1, the previous symbol, and {MAX_LAG}; {lag} does not")
    } else if let Some(pair) = lags.windows(2).find(|pair| pair[0] >= pair[1]) {
        format!("lag {} follows lag {}; give each lag once, ascending", pair[1], pair[0])
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument(cause))
}
