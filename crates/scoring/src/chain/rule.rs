//! What a chain is made of, and the checks on it.

use std::sync::OnceLock;

use super::contexts::{Context, Contexts};
use crate::law::{check_law, normalise};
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
    pub fn mtd(lags: &[u64], mut mtd: Mtd) -> Result<Self> {
        let alphabet = mtd.base.len();
        check_shape(alphabet, lags)?;
        if mtd.matrices.len() != lags.len() || mtd.matrices.iter().any(|m| m.len() != alphabet) {
            return Err(Error::InvalidArgument(format!(
                "each of the {} lags needs a matrix of {alphabet} rows",
                lags.len()
            )));
        }
        check_law(&mut mtd.weights, lags.len() + 1, || "the weights".into())?;
        check_law(&mut mtd.base, alphabet, || "the symbols' probabilities".into())?;
        for (rows, lag) in mtd.matrices.iter_mut().zip(lags) {
            for row in rows {
                check_law(row, alphabet, || format!("the probabilities in a row of lag {lag}"))?;
            }
        }
        Ok(Self::new(alphabet, lags, Rule::Mtd(mtd, None)))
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
        let contexts = Contexts::new(alphabet, lags.len(), contexts)?;
        Ok(Self::new(alphabet, lags, Rule::Contexts(contexts)))
    }

    fn new(alphabet: usize, lags: &[u64], rule: Rule) -> Self {
        let (mean_rows, stationary) = Default::default();
        Self { alphabet, lags: lags.to_vec(), rule, mean_rows, stationary }
    }

    /// The same chain, but what its sample never showed is rare and not impossible: it gets a
    /// share of one more observation. Probabilities that were not estimated stay.
    pub fn smoothed(&self) -> Self {
        let mut rule = self.rule.clone();
        match &mut rule {
            Rule::Contexts(contexts) => contexts.smooth(),
            Rule::Mtd(_, None) => {}
            Rule::Mtd(mtd, Some(count)) => {
                let least = 1.0 / ((*count as f64 + 1.0) * self.alphabet as f64);
                mtd.base.iter_mut().for_each(|p| *p = least.max(*p * mtd.weights[0]));
                mtd.weights[0] = normalise(&mut mtd.base);
                normalise(&mut mtd.weights);
            }
        }
        Self::new(self.alphabet, &self.lags, rule)
    }

    /// The probabilities.
    pub fn rule(&self) -> &Rule {
        &self.rule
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
