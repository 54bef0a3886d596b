//! What a chain expects at each position of a sequence.

use std::ops::Range;

use lagscan_kernels::{Engine, Run, Sequence, block_symbols};
use rayon::prelude::*;

use super::forecast::Forecast;
use super::rule::Chain;
use crate::Result;

/// The most cells of a table that stands in for the positions.
const MAX_TABLE_CELLS: u64 = 1 << 24;
/// The positions between two reports of progress.
const CHUNK: u64 = 1 << 20;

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

/// A symbol that came `count` times after the same past.
#[derive(Clone, Copy)]
pub(crate) struct Observed<'a> {
    pub forecast: Forecast<'a>,
    /// The symbols just before it in its run, as many as were asked for at most: their number, and
    /// their code.
    pub recent: (usize, usize),
    pub symbol: usize,
    pub count: u64,
}

/// A chain, applied to a sequence over the same alphabet.
pub struct Forecaster<'a> {
    chain: &'a Chain,
    sequence: Sequence<'a>,
    sources: Vec<Sequence<'a>>,
    /// In a part that is being visited, the label of each position, if the chain has strata.
    labels: Vec<u16>,
}

impl<'a> Forecaster<'a> {
    /// Prepares to apply `chain`, which reads no other series, to `sequence`.
    pub fn new(chain: &'a Chain, sequence: Sequence<'a>) -> Self {
        Self::with_sources(chain, sequence, &[])
    }

    /// The same with a series for each of the chain's sources.
    pub fn with_sources(
        chain: &'a Chain,
        sequence: Sequence<'a>,
        sources: &[Sequence<'a>],
    ) -> Self {
        let needed = chain.sources.iter().map(|source| (source.shares.len(), sequence.len()));
        let given = sources.iter().map(|series| (series.alphabet(), series.len()));
        assert!(
            chain.alphabet == sequence.alphabet() && needed.eq(given),
            "the series do not suit the chain"
        );
        Self { chain, sequence, sources: sources.into(), labels: Vec::new() }
    }

    pub(crate) fn chain(&self) -> &'a Chain {
        self.chain
    }

    pub(crate) fn sequence(&self) -> Sequence<'a> {
        self.sequence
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
        let (view, wanted) = self.with_past(positions, self.chain.reach());
        let mut scratch = vec![0.0; self.chain.alphabet];
        view.sequence.for_each_record(|Range { start, end }, runs| {
            let end = if end == view.sequence.len() { wanted.end } else { end };
            for now in start.max(wanted.start)..end {
                let (forecast, symbol) = view.at(now, start, runs, &mut scratch);
                visit(forecast, symbol);
            }
        });
    }

    /// `positions` and the `reach` before them, and where they lie in that part.
    fn with_past(&self, positions: Range<u64>, reach: usize) -> (Self, Range<u64>) {
        let origin = positions.start.saturating_sub(reach as u64);
        let part = |series: &Sequence<'a>| series.slice(origin..positions.end);
        let (sequence, sources) = (part(&self.sequence), self.sources.iter().map(part).collect());
        let labels = self.chain.labels().map_or(Vec::new(), |labels| {
            let (len, (record, offset)) =
                (self.sequence.len(), self.locate(origin + sequence.len()));
            [
                labels.of(self.sequence, origin.min(len)..positions.end.min(len)),
                vec![labels.at(record, offset as i64)],
            ]
            .concat()
        });
        (
            Self { chain: self.chain, sequence, sources, labels },
            positions.start - origin..positions.end - origin,
        )
    }

    /// The forecast and the symbol at `now`, in the record that begins at `start` and has these `runs`.
    #[inline]
    fn at<'s>(
        &'s self,
        now: u64,
        start: u64,
        runs: &[Run],
        scratch: &'s mut [f64],
    ) -> (Forecast<'s>, Option<u8>) {
        // Where the first run that has not ended by `at` starts.
        let run_start = |at: u64| {
            runs.get(runs.partition_point(|run| run.end <= at)).map_or(u64::MAX, |run| run.start)
        };
        let (chain, own_start, reach) = (self.chain, run_start(now), now - start);
        let symbol = |lag: u64| {
            let at = (lag <= reach).then(|| now - lag)?;
            (at >= own_start || at >= run_start(at)).then(|| self.sequence.symbol(at))
        };
        if reach < chain.start.depth() as u64
            && let Some(beginning) = (1..=reach).rev().map(symbol).collect::<Option<Vec<u8>>>()
            && let Some(forecast) = chain.forecast_by_start(&beginning)
        {
            return (forecast, symbol(0));
        }
        let own = chain.lags.iter().map(|&lag| symbol(lag));
        if self.sources.is_empty() {
            let label = self.labels.get(now as usize).map_or(0, |&label| label.into());
            return (chain.forecast_in(label, own, scratch), symbol(0));
        }
        let others = chain.sources.iter().zip(&self.sources).flat_map(|(source, series)| {
            source.lags.iter().map(move |&lag| {
                let at = (lag <= reach).then(|| now - lag)?;
                series.slice(at..at + 1).runs().next().map(|_| series.symbol(at))
            })
        });
        (chain.forecast(own.chain(others), scratch), symbol(0))
    }

    /// The loss over every symbol.
    pub fn loss(&self, engine: &Engine) -> Result<Loss> {
        let add = |loss: &mut Loss, Observed { forecast, symbol, count, .. }: Observed| {
            let (before, p) = (&forecast.p[..symbol], forecast.p[symbol]);
            let likeliest = before.iter().all(|&q| q < p) && forecast.p.iter().all(|&q| q <= p);
            loss.nats -= count as f64 * libm::log(p.min(1.0));
            loss.hits += count * u64::from(likeliest);
            loss.impossible += count * u64::from(p == 0.0);
        };
        let parts = self.observe(0, 0, engine, Loss::default, add)?;
        Ok(parts.into_iter().fold(Loss::default(), |sum, part| Loss {
            nats: sum.nats + part.nats,
            hits: sum.hits + part.hits,
            impossible: sum.impossible + part.impossible,
        }))
    }

    /// Tells `add` of every symbol, with its forecast and up to `recent` symbols before it. The
    /// totals that it returns, of about `cells` numbers each, do not depend on the threads.
    ///
    /// Where the table on the lags is small, the kernels count it, and only the positions that lack
    /// a part of their past are visited one by one.
    pub(crate) fn observe<T: Send>(
        &self,
        recent: usize,
        cells: usize,
        engine: &Engine,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Observed) + Sync,
    ) -> Result<Vec<T>> {
        let Self { chain, sequence, .. } = *self;
        // Strata are counted by a scan, which takes a lag.
        let reach = chain.reach().max(recent).max(chain.labels().is_some().into());
        let mut lags: Vec<u64> = (1..=recent as u64).chain(chain.lags.iter().copied()).collect();
        lags.extend((reach > 0).then_some(reach as u64));
        lags.sort_unstable();
        lags.dedup();
        let table_cells = (chain.alphabet.max(2) as u64).saturating_pow(lags.len() as u32 + 1);
        let table_cells =
            table_cells.saturating_mul(chain.labels().map_or(1, |labels| labels.count() as u64));
        let most = (sequence.len() / 8).min(engine.memory() / 64).min(MAX_TABLE_CELLS);
        let is_counted = self.sources.is_empty() && table_cells <= most;
        let (mut totals, mut left) = (Vec::new(), sequence.symbols());
        if is_counted {
            let mut total = new();
            left -=
                self.observe_table(&lags, recent, engine, |observed| add(&mut total, observed))?;
            totals.push(total);
        }
        let parts = (left / (16 * cells as u64).max(1 << 16)).clamp(1, 64);
        engine.monitor().begin("predicting", sequence.len());
        let observe = |part: u64| {
            let [start, end] = [part, part + 1].map(|part| sequence.len() * part / parts);
            let mut total = new();
            for first in (start..end).step_by(CHUNK as usize) {
                let (view, wanted) = self.with_past(first..end.min(first + CHUNK), reach);
                let counted = if is_counted { view.sequence.covered(&lags) } else { Vec::new() };
                view.observe_positions(wanted.start, &counted, recent, |observed| {
                    add(&mut total, observed)
                });
                engine.advance(wanted.end - wanted.start)?;
            }
            Ok(total)
        };
        let parts = (0..parts).into_par_iter().map(observe);
        totals.extend(engine.install(|| parts.collect::<Result<Vec<T>>>())?);
        Ok(totals)
    }

    /// Visits the cells of the table on `lags`, and returns its number of positions.
    fn observe_table(
        &self,
        lags: &[u64],
        recent: usize,
        engine: &Engine,
        mut visit: impl FnMut(Observed),
    ) -> Result<u64> {
        let (chain, mut positions) = (self.chain, 0);
        let digit = |own: &u64| lags.len() - lags.partition_point(|lag| lag <= own);
        let digits: Vec<usize> = chain.lags.iter().map(digit).collect();
        let (mut scratch, recent_codes) =
            (vec![0.0; chain.alphabet], chain.alphabet.pow(recent as u32));
        let mut visit_row = |label: usize, context: u64, counts: &[u64]| {
            let past = block_symbols(context, chain.alphabet, lags.len());
            let forecast =
                chain.forecast_in(label, digits.iter().map(|&at| Some(past[at])), &mut scratch);
            let recent = (recent, context as usize % recent_codes);
            for (symbol, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                visit(Observed { forecast, recent, symbol, count });
                positions += count;
            }
        };
        if let Some(labels) = chain.labels() {
            engine.count_strata(self.sequence, &labels.clone().into(), lags, |counts| {
                for (label, counts) in
                    counts.chunks(counts.len() / labels.count()).take(labels.used()).enumerate()
                {
                    (0..)
                        .zip(counts.chunks(chain.alphabet))
                        .for_each(|(context, row)| visit_row(label, context, row));
                }
            })?;
        } else {
            let table = engine.count_transitions(self.sequence, lags, None)?;
            table.rows().for_each(|(context, row)| visit_row(0, context, row));
        }
        Ok(positions)
    }

    /// Visits the symbols from `first` on, but for those that were `counted`.
    fn observe_positions(
        &self,
        first: u64,
        counted: &[Run],
        recent: usize,
        mut visit: impl FnMut(Observed),
    ) {
        let (mut counted, mut scratch) =
            (counted.iter().peekable(), vec![0.0; self.chain.alphabet]);
        self.sequence.for_each_record(|record, runs| {
            for run in runs {
                let mut visit_all = |start: u64, end: u64| {
                    for now in start.max(first)..end {
                        let (forecast, symbol) = self.at(now, record.start, runs, &mut scratch);
                        let symbol = symbol.expect("runs have no gaps").into();
                        let recent = match recent.min((now - run.start) as usize) {
                            0 => (0, 0),
                            len => (len, self.sequence.block(now - len as u64, len) as usize),
                        };
                        visit(Observed { forecast, recent, symbol, count: 1 });
                    }
                };
                let mut start = run.start;
                while let Some(hole) = counted.next_if(|hole| hole.start < run.end) {
                    visit_all(start, hole.start);
                    start = hole.end;
                }
                visit_all(start, run.end);
            }
        });
    }
}
