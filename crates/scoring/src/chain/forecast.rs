//! What a chain expects after a past.

use super::contexts::{Context, Contexts};
use super::rule::{Chain, Rule};
use super::start::Start;
use crate::law::{normalise, smooth};

/// The most contexts that an MTD tells apart. Past that, its largest lags are pooled.
const MAX_MTD_CONTEXTS: usize = 1 << 12;

/// The law of the symbol at one position.
#[derive(Clone, Copy, Debug)]
pub struct Forecast<'a> {
    /// The probability of each symbol.
    pub p: &'a [f64],
    /// Which of the chain's contexts the past is, unless a part of it that matters is missing.
    pub context: Option<usize>,
}

impl Chain {
    /// What follows `past`, the symbols at the chain's lags from the smallest up, and then at those
    /// of its sources. `scratch` has room for a law.
    #[inline]
    pub(super) fn forecast<'a>(
        &'a self,
        past: impl Iterator<Item = Option<u8>>,
        scratch: &'a mut [f64],
    ) -> Forecast<'a> {
        match &self.rule {
            Rule::Contexts(contexts) => {
                let (node, ended) = contexts.descend(0, past.map_while(|symbol| symbol));
                Forecast { p: contexts.law(node), context: ended.then_some(node) }
            }
            Rule::Mtd(mtd, _) => {
                mtd.law(std::iter::empty(), scratch);
                let (mut context, mut unit) = (Some(0), 1);
                for (term, ((weight, rows), symbol)) in mtd.terms().zip(past).enumerate() {
                    let symbol = symbol.map(usize::from);
                    let row = symbol.map_or_else(|| &self.mean_rows(mtd)[term], |at| &rows[at]);
                    scratch.iter_mut().zip(row).for_each(|(p, q)| *p += weight * q);
                    context = context.filter(|_| symbol.is_some());
                    if unit * rows.len() <= MAX_MTD_CONTEXTS {
                        context = context.zip(symbol).map(|(code, symbol)| code + unit * symbol);
                        unit *= rows.len();
                    }
                }
                Forecast { p: scratch, context }
            }
        }
    }

    /// What follows `beginning`, all that a record has so far, oldest first.
    pub(crate) fn forecast_beginning<'a>(
        &'a self,
        beginning: &[u8],
        scratch: &'a mut [f64],
    ) -> Forecast<'a> {
        self.forecast_by_start(beginning).unwrap_or_else(|| {
            let symbol = |&lag: &u64| Some(beginning[beginning.len().checked_sub(lag as usize)?]);
            let of_sources = self.sources.iter().flat_map(|source| &source.lags).map(|_| None);
            let label = self.labels().map_or(0, |labels| labels.at(0, beginning.len() as i64));
            self.forecast_in(label.into(), self.lags.iter().map(symbol).chain(of_sources), scratch)
        })
    }

    /// The same if the start has a law for it. Its contexts are numbered after the rule's.
    pub(super) fn forecast_by_start(&self, beginning: &[u8]) -> Option<Forecast<'_>> {
        let index = self.start.find(beginning)?;
        Some(Forecast { p: &self.start.laws[index].p, context: Some(self.rule_contexts() + index) })
    }

    /// The law after `context`, the symbols at the chain's lags with the oldest first.
    pub fn law_after(&self, context: &[u8]) -> Vec<f64> {
        let past = context.iter().rev().map(|&symbol| Some(symbol)).chain(std::iter::repeat(None));
        self.forecast(past, &mut vec![0.0; self.alphabet]).p.into()
    }

    /// What follows the block of [`Self::order`] symbols with this code.
    pub(crate) fn forecast_state<'a>(
        &'a self,
        state: usize,
        scratch: &'a mut [f64],
    ) -> Forecast<'a> {
        let symbol = |lag: u64| state / self.alphabet.pow(lag as u32 - 1) % self.alphabet;
        self.forecast(self.lags.iter().map(|&lag| Some(symbol(lag) as u8)), scratch)
    }

    /// A bound on every [`Forecast::context`].
    pub(crate) fn context_space(&self) -> usize {
        self.rule_contexts() + self.start.laws.len()
    }

    fn rule_contexts(&self) -> usize {
        match &self.rule {
            _ if self.varying.is_some() => self.strata().map(Contexts::nodes).sum(),
            Rule::Contexts(contexts) => contexts.nodes(),
            Rule::Mtd(mtd, _) => mtd.matrices.iter().fold(1, |space, rows| {
                if space * rows.len() <= MAX_MTD_CONTEXTS { space * rows.len() } else { space }
            }),
        }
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
        let (lags, sources, start) = (self.lags.clone(), self.sources.clone(), Start::default());
        let ((mean_rows, stationary), mut varying) = (Default::default(), self.varying.clone());
        varying
            .iter_mut()
            .flat_map(|varying| &mut varying.strata)
            .for_each(|stratum| stratum.0.smooth());
        let chain = Self { lags, rule, start, sources, varying, mean_rows, stationary, ..*self };
        let (mut start, mut scratch) = (self.start.clone(), vec![0.0; self.alphabet]);
        for Context { symbols, count, p } in &mut start.laws {
            smooth(p, *count, chain.forecast_beginning(symbols, &mut scratch).p);
        }
        Self { start, ..chain }
    }
}
