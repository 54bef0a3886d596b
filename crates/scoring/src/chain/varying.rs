//! Chains whose laws go round a cycle, or change along a record.
//!
//! Such a chain has a set of contexts for each label, and keeps its pooled rule beside them. A stratum
//! is fitted on the pooled rule's contexts, with that rule as its prior: next to no weight if the
//! strata differ much, and much if they are sparse or alike.

use lagscan_kernels::{Engine, Labels, Sequence, block_symbols};

use super::contexts::{Context, Contexts};
use super::forecast::Forecast;
use super::forecaster::{Forecaster, Observed};
use super::rule::{Chain, Rule};
use crate::law::{PRIOR_WEIGHTS, best_prior_weight, dirichlet_cost, normalise};
use crate::{Error, Result};

/// The most probabilities of all strata together.
const MAX_CELLS: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub(super) struct Varying {
    pub labels: Labels<'static>,
    /// The contexts of each label, and how many the labels before it have.
    pub strata: Vec<(Contexts, usize)>,
}

/// The contexts of one label, each with how often each symbol followed it there.
pub type FittedContexts = Vec<(Context, Vec<u64>)>;

impl Chain {
    /// The same chain, in which a position with each of the `labels` has contexts of its own.
    pub fn varying(self, labels: Labels<'static>, strata: Vec<Vec<Context>>) -> Result<Self> {
        let is_valid = match &labels {
            Labels::Cycle { period, parts, .. } => {
                *period >= 2.0 && period.is_finite() && !parts.is_empty()
            }
            Labels::Position(edges) => edges.is_sorted_by(|a, b| a < b) && edges.len() < 1 << 16,
            _ => false,
        };
        if !is_valid || strata.len() != labels.used() || !self.sources.is_empty() {
            let cause = "strata need a cycle of 2 or more or ascending positions, contexts for each label, and no sources";
            return Err(Error::InvalidArgument(cause.into()));
        }
        let (mut all, mut before) = (Vec::new(), 0);
        for contexts in strata {
            let contexts =
                Contexts::new(self.alphabet, self.lags.len(), true, contexts.into_iter().map(Ok))?;
            let nodes = contexts.nodes();
            all.push((contexts, before));
            before += nodes;
        }
        Ok(Self { varying: Some(Varying { labels, strata: all }), ..self })
    }

    /// What chooses among the chain's strata, if it has any.
    pub fn labels(&self) -> Option<&Labels<'static>> {
        self.varying.as_ref().map(|varying| &varying.labels)
    }

    /// The contexts of each label.
    pub fn strata(&self) -> impl Iterator<Item = &Contexts> {
        self.varying.iter().flat_map(|varying| &varying.strata).map(|stratum| &stratum.0)
    }

    /// The same chain for records that start at these phases of its cycle.
    pub fn at_phases(mut self, phases: Vec<f64>) -> Self {
        if let Some(Varying { labels: Labels::Cycle { starts, .. }, .. }) = &mut self.varying {
            *starts = phases;
        }
        self
    }

    /// As [`Self::forecast`], at a position with this label.
    #[inline]
    pub(super) fn forecast_in<'a>(
        &'a self,
        label: usize,
        past: impl Iterator<Item = Option<u8>>,
        scratch: &'a mut [f64],
    ) -> Forecast<'a> {
        let Some(varying) = &self.varying else { return self.forecast(past, scratch) };
        let (contexts, before) = &varying.strata[label];
        let (node, ended) = contexts.descend(0, past.map_while(|symbol| symbol));
        Forecast { p: contexts.law(node), context: ended.then_some(before + node) }
    }

    /// As [`Self::law_after`], at a position with this label.
    pub fn law_in(&self, label: usize, context: &[u8]) -> Vec<f64> {
        let past = context.iter().rev().map(|&symbol| Some(symbol)).chain(std::iter::repeat(None));
        self.forecast_in(label, past, &mut vec![0.0; self.alphabet]).p.into()
    }

    /// The strata of this pooled chain that `labels` give in `sequence`, unless they are too large.
    pub fn fit_strata(
        &self,
        labels: &Labels<'static>,
        sequence: Sequence,
        engine: &Engine,
    ) -> Result<Option<Vec<FittedContexts>>> {
        let (alphabet, lags) = (self.alphabet, self.lags.len());
        let room = MAX_CELLS / (labels.used() * alphabet) as u64;
        let pooled: Vec<Context> = match (&self.rule, (alphabet as u64).saturating_pow(lags as u32))
        {
            (Rule::Contexts(contexts), _) if contexts.nodes() as u64 <= room => {
                contexts.iter().collect()
            }
            (Rule::Mtd(..), contexts) if contexts <= room && self.sources.is_empty() => {
                let pasts = (0..contexts).map(|code| block_symbols(code, alphabet, lags));
                pasts
                    .map(|symbols| Context { p: self.law_after(&symbols), symbols, count: None })
                    .collect()
            }
            _ => return Ok(None),
        };
        let alike = self.clone().varying(labels.clone(), vec![pooled; labels.used()])?;
        let cells = alike.context_space() * alphabet;
        let add = |counts: &mut Vec<u64>, Observed { forecast, symbol, count, .. }: Observed| {
            forecast
                .context
                .into_iter()
                .for_each(|context| counts[context * alphabet + symbol] += count);
        };
        let parts =
            Forecaster::new(&alike, sequence).observe(0, cells, engine, || vec![0; cells], add)?;
        let row = |node: usize| {
            Vec::from_iter(
                (node * alphabet..(node + 1) * alphabet)
                    .map(|cell| parts.iter().map(|part| part[cell]).sum()),
            )
        };
        let counted = |(contexts, before): &(Contexts, usize)| {
            contexts.with_nodes().map(|(node, context)| (context, row(before + node))).collect()
        };
        let mut strata: Vec<FittedContexts> =
            alike.varying.iter().flat_map(|varying| &varying.strata).map(counted).collect();

        let (_, weight) = best_prior_weight(|weight| {
            let cost = |(context, counts): &(Context, Vec<u64>)| {
                dirichlet_cost(counts, |symbol| (weight * context.p[symbol]).max(1e-12))
            };
            strata.iter().flatten().map(cost).sum()
        });
        for (context, counts) in strata.iter_mut().flatten() {
            let count = counts.iter().sum();
            // Laws that are far from the pooled one keep their zeros.
            let weight = if count > 0 && weight == PRIOR_WEIGHTS[0] { 0.0 } else { weight };
            context
                .p
                .iter_mut()
                .zip(&*counts)
                .for_each(|(p, &count)| *p = count as f64 + weight * *p);
            normalise(&mut context.p);
            context.count = Some(count);
        }
        Ok(Some(strata))
    }
}
