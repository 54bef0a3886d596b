//! What a chain expects at each position of a sequence.

use std::ops::Range;

use lagscan_kernels::{Engine, Run, Sequence, block_symbols};
use rayon::prelude::*;

use super::rule::{Chain, Rule};
use crate::Result;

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

/// How well a chain predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Loss {
    /// Minus the log of the probability of what came, in all.
    pub nats: f64,
    /// How often the likeliest symbol came; of equally likely ones, the first.
    pub hits: u64,
    /// How often a symbol came that had no probability. `nats` is then infinite.
    pub impossible: u64,
}

impl Chain {
    /// What follows `past`, the symbols at the chain's lags from the smallest up. `scratch` has
    /// room for a law.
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
                    if unit * self.alphabet <= MAX_MTD_CONTEXTS {
                        context = context.zip(symbol).map(|(code, symbol)| code + unit * symbol);
                        unit *= self.alphabet;
                    }
                }
                Forecast { p: scratch, context }
            }
        }
    }

    /// A bound on every [`Forecast::context`].
    pub(crate) fn context_space(&self) -> usize {
        match &self.rule {
            Rule::Contexts(contexts) => contexts.nodes(),
            Rule::Mtd(..) => {
                self.alphabet.saturating_pow(self.lags.len() as u32).min(MAX_MTD_CONTEXTS)
            }
        }
    }
}

/// A chain, applied to a sequence over the same alphabet.
pub struct Forecaster<'a> {
    chain: &'a Chain,
    sequence: Sequence<'a>,
}

impl<'a> Forecaster<'a> {
    /// Prepares to apply `chain` to `sequence`.
    pub fn new(chain: &'a Chain, sequence: Sequence<'a>) -> Self {
        assert_eq!(chain.alphabet, sequence.alphabet(), "the alphabets differ");
        Self { chain, sequence }
    }

    /// The record that `position` lies in, and how far in, both from 0.
    pub fn locate(&self, position: u64) -> (usize, u64) {
        let mut records = self.sequence.slice(0..position + 1).records();
        let record = records.next_back().expect("a sequence has a record");
        (records.len(), position - record.start)
    }

    /// Gives `visit` the forecast at each of `positions`, which may reach one past the end, and the
    /// symbol that is there.
    pub fn each(&self, positions: Range<u64>, mut visit: impl FnMut(Forecast, Option<u8>)) {
        let (view, wanted) = self.with_past(positions);
        let mut scratch = vec![0.0; self.chain.alphabet];
        view.sequence.for_each_record(|Range { start, end }, runs| {
            let end = if end == view.sequence.len() { wanted.end } else { end };
            view.each_in(start, runs, start.max(wanted.start)..end, &mut scratch, &mut visit);
        });
    }

    /// The part of the sequence that forecasts of `positions` read, and where they lie in it.
    fn with_past(&self, positions: Range<u64>) -> (Self, Range<u64>) {
        let origin = positions.start.saturating_sub(self.chain.order() as u64);
        let view = Self { sequence: self.sequence.slice(origin..positions.end), ..*self };
        (view, positions.start - origin..positions.end - origin)
    }

    /// As [`Self::each`], within the record that begins at `record_start` and has these `runs`.
    #[inline]
    fn each_in(
        &self,
        record_start: u64,
        runs: &[Run],
        positions: Range<u64>,
        scratch: &mut [f64],
        visit: &mut impl FnMut(Forecast, Option<u8>),
    ) {
        // Where the first run that has not ended by `at` starts.
        let run_start = |at: u64| {
            let run = runs.get(runs.partition_point(|run| run.end <= at));
            run.map_or(u64::MAX, |run| run.start)
        };
        for now in positions {
            let (own_start, reach) = (run_start(now), now - record_start);
            let symbol = |lag: u64| {
                let at = (lag <= reach).then(|| now - lag)?;
                (at >= own_start || at >= run_start(at)).then(|| self.sequence.symbol(at))
            };
            let past = self.chain.lags.iter().map(|&lag| symbol(lag));
            visit(self.chain.forecast(past, scratch), symbol(0));
        }
    }

    /// The loss over every symbol.
    pub fn loss(&self, engine: &Engine) -> Result<Loss> {
        let add = |loss: &mut Loss, forecast: Forecast, symbol: usize, count: u64| {
            let (before, p) = (&forecast.p[..symbol], forecast.p[symbol]);
            let likeliest = before.iter().all(|&q| q < p) && forecast.p.iter().all(|&q| q <= p);
            loss.nats -= count as f64 * libm::log(p.min(1.0));
            loss.hits += count * u64::from(likeliest);
            loss.impossible += count * u64::from(p == 0.0);
        };
        let parts = self.survey(engine, Loss::default, add)?;
        Ok(parts.into_iter().fold(Loss::default(), |sum, part| Loss {
            nats: sum.nats + part.nats,
            hits: sum.hits + part.hits,
            impossible: sum.impossible + part.impossible,
        }))
    }

    /// Tells `add` of every symbol with its forecast, and how often the two came together. The
    /// totals that it returns, and their order, do not depend on the threads.
    ///
    /// Where the table on the chain's lags is small, the kernels count it, and only the positions
    /// that lack a part of their past are visited one by one.
    pub(crate) fn survey<T: Send>(
        &self,
        engine: &Engine,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Forecast, usize, u64) + Sync,
    ) -> Result<Vec<T>> {
        const CHUNK: u64 = 1 << 20;
        let Self { chain, sequence } = *self;
        let (mut totals, mut counted, mut left) = (Vec::new(), None, sequence.symbols());
        let cells = (chain.alphabet.max(2) as u64).saturating_pow(chain.lags.len() as u32 + 1);
        if cells <= (sequence.len() / 8).min(engine.memory() / 64).min(1 << 24) {
            let table = engine.count_transitions(sequence, &chain.lags, None)?;
            let (mut total, mut scratch) = (new(), vec![0.0; chain.alphabet]);
            for (context, counts) in table.rows() {
                let past = block_symbols(context, chain.alphabet, chain.lags.len());
                let forecast = chain.forecast(past.into_iter().rev().map(Some), &mut scratch);
                for (symbol, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                    add(&mut total, forecast, symbol, count);
                }
            }
            totals.push(total);
            (counted, left) = (Some(&chain.lags[..]), left - table.positions());
        }
        let per_part = (16 * chain.context_space() * chain.alphabet).max(1 << 16) as u64;
        let parts = (left / per_part).clamp(1, 64);
        engine.monitor().begin("predicting", sequence.len());
        let survey = |part: u64| {
            let [start, end] = [part, part + 1].map(|part| sequence.len() * part / parts);
            let (mut total, mut scratch) = (new(), vec![0.0; chain.alphabet]);
            let mut visit = |forecast: Forecast, symbol: Option<u8>| {
                add(&mut total, forecast, symbol.expect("runs have no gaps").into(), 1);
            };
            for first in (start..end).step_by(CHUNK as usize) {
                let (view, wanted) = self.with_past(first..end.min(first + CHUNK));
                let covered = counted.map_or(Vec::new(), |lags| view.sequence.covered(lags));
                let mut covered = covered.iter().peekable();
                view.sequence.for_each_record(|record, runs| {
                    let mut uncovered = |start: u64, end| {
                        let positions = start.max(wanted.start)..end;
                        view.each_in(record.start, runs, positions, &mut scratch, &mut visit);
                    };
                    for &Run { mut start, end } in runs {
                        while let Some(hole) = covered.next_if(|hole| hole.start < end) {
                            uncovered(start, hole.start);
                            start = hole.end;
                        }
                        uncovered(start, end);
                    }
                });
                engine.advance(wanted.end - wanted.start)?;
            }
            Ok(total)
        };
        let parts = (0..parts).into_par_iter().map(survey);
        totals.extend(engine.install(|| parts.collect::<Result<Vec<T>>>())?);
        Ok(totals)
    }
}
