//! What a chain expects at each position of a sequence.

use std::ops::Range;

use lagscan_kernels::{Engine, Run, Sequence};
use rayon::prelude::*;

use super::{Chain, Rule};
use crate::Result;
use crate::fit::{Transitions, covered, digits};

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
    /// Writes the law that follows `past`, the symbols at the chain's lags from the smallest up,
    /// and returns its [`Forecast::context`].
    #[inline]
    pub(super) fn law(
        &self,
        past: impl Iterator<Item = Option<u8>>,
        law: &mut [f64],
    ) -> Option<usize> {
        match &self.rule {
            Rule::Contexts(contexts) => {
                let (node, ended) = contexts.descend(0, past.map_while(|symbol| symbol));
                law.copy_from_slice(contexts.law(node));
                ended.then_some(node)
            }
            Rule::Mtd(mtd, _) => {
                mtd.law(std::iter::empty(), law);
                let mut add = |weight: f64, row: &[f64]| {
                    law.iter_mut().zip(row).for_each(|(p, q)| *p += weight * q);
                };
                let (mut context, mut unit) = (Some(0), 1);
                for ((weight, rows), symbol) in mtd.terms().zip(past) {
                    let Some(symbol) = symbol.map(usize::from) else {
                        self.marginal(mtd)
                            .iter()
                            .zip(rows)
                            .for_each(|(p, row)| add(weight * p, row));
                        context = None;
                        continue;
                    };
                    add(weight, &rows[symbol]);
                    if unit * self.alphabet <= MAX_MTD_CONTEXTS {
                        context = context.map(|context| context + unit * symbol);
                        unit *= self.alphabet;
                    }
                }
                context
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
    runs: Vec<Run>,
    record_starts: Vec<u64>,
}

impl<'a> Forecaster<'a> {
    /// Prepares to apply `chain` to `sequence`.
    pub fn new(chain: &'a Chain, sequence: Sequence<'a>) -> Self {
        assert_eq!(chain.alphabet, sequence.alphabet(), "the alphabets differ");
        let record_starts = sequence.records().map(|record| record.start).collect();
        Self { chain, sequence, runs: sequence.runs().collect(), record_starts }
    }

    /// The record that `position` lies in, and how far in, both from 0.
    pub fn locate(&self, position: u64) -> (usize, u64) {
        let record = self.record_starts.partition_point(|&start| start <= position) - 1;
        (record, position - self.record_starts[record])
    }

    /// Gives `visit` the forecast at each of `positions`, which may reach one past the end, and the
    /// symbol that is there.
    pub fn each(&self, positions: Range<u64>, mut visit: impl FnMut(Forecast, Option<u8>)) {
        let Self { chain, sequence, runs, record_starts } = self;
        let run_at = |position| runs.partition_point(|run| run.end <= position);
        let (mut run, mut record) = (run_at(positions.start), self.locate(positions.start).0);
        let mut p = vec![0.0; chain.alphabet];
        for now in positions {
            run += usize::from(runs.get(run).is_some_and(|run| run.end <= now));
            record += usize::from(record_starts.get(record + 1) == Some(&now));
            let start_of = |run: usize| runs.get(run).map_or(u64::MAX, |run| run.start);
            let (run_start, reach) = (start_of(run), now - record_starts[record]);
            let symbol = |lag: u64| {
                let at = (lag <= reach).then(|| now - lag)?;
                (at >= run_start || at >= start_of(run_at(at))).then(|| sequence.symbol(at))
            };
            let context = chain.law(chain.lags.iter().map(|&lag| symbol(lag)), &mut p);
            visit(Forecast { p: &p, context }, symbol(0));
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
    /// tallies that it returns, and their order, do not depend on the threads.
    ///
    /// Where the table on the chain's lags is small, the kernels count it, and only the positions
    /// that lack a part of their past are visited one by one.
    pub(crate) fn survey<T: Send>(
        &self,
        engine: &Engine,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Forecast, usize, u64) + Sync,
    ) -> Result<Vec<T>> {
        const PIECE: u64 = 1 << 16;
        let Self { chain, sequence, .. } = *self;
        let (mut tallies, mut counted) = (Vec::new(), Vec::new());
        let cells = (chain.alphabet.max(2) as u64).saturating_pow(chain.lags.len() as u32 + 1);
        if cells <= (sequence.len() / 8).min(engine.memory() / 64).min(1 << 24) {
            let table = Transitions::count(sequence, &chain.lags, None, engine)?;
            let (mut tally, mut p) = (new(), vec![0.0; chain.alphabet]);
            for (context, counts) in table.rows() {
                let past = digits(context, chain.alphabet, chain.lags.len());
                let context = chain.law(past.into_iter().rev().map(Some), &mut p);
                for (symbol, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                    add(&mut tally, Forecast { p: &p, context }, symbol, count);
                }
            }
            tallies.push(tally);
            counted = covered(sequence, &chain.lags);
        }
        let pieces = without(&self.runs, &counted).into_iter().flat_map(|run| {
            (run.start..run.end).step_by(PIECE as usize).map(move |at| at..run.end.min(at + PIECE))
        });
        let pieces: Vec<Range<u64>> = pieces.collect();
        let total: u64 = pieces.iter().map(|piece| piece.end - piece.start).sum();
        let size = PIECE.max(16 * (chain.context_space() * chain.alphabet) as u64);
        let parts = (total / size).clamp(1, 64) as usize;
        engine.monitor().begin("predicting", total);
        let survey = |pieces: &[Range<u64>]| {
            let mut tally = new();
            let mut unreported = 0;
            for piece in pieces {
                self.each(piece.clone(), |forecast, symbol| {
                    add(&mut tally, forecast, symbol.expect("runs have no gaps").into(), 1);
                });
                unreported += piece.end - piece.start;
                if unreported >= PIECE {
                    engine.advance(std::mem::take(&mut unreported))?;
                }
            }
            Ok(tally)
        };
        let parts = pieces.par_chunks(pieces.len().div_ceil(parts).max(1));
        tallies.extend(engine.install(|| parts.map(survey).collect::<Result<Vec<T>>>())?);
        Ok(tallies)
    }
}

/// What remains of `runs` without `holes`, each of which lies inside one of them.
fn without(runs: &[Run], holes: &[Run]) -> Vec<Run> {
    let (mut rest, mut holes) = (Vec::new(), holes.iter().peekable());
    for &Run { mut start, end } in runs {
        while let Some(hole) = holes.next_if(|hole| hole.start < end) {
            rest.push(Run { start, end: hole.start });
            start = hole.end;
        }
        rest.push(Run { start, end });
    }
    rest
}
