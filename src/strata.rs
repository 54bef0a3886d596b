//! The strata of a fitted model: a cycle or a position, which becomes part of it, or others, over which
//! it is pooled.

use std::fmt;

use lagscan_kernels::{Labels, Layout, Run, Strata};
use lagscan_scoring::chain::{Chain, Context, FittedContexts};
use lagscan_scoring::fit::{Intervals, Law};
use lagscan_scoring::strata::design_effects;
use serde::{Serialize, Serializer};

use crate::model::Clock;
use crate::surveyed::Surveyed;
use crate::text::{Speller, Table, listed, names, probability};
use crate::{Engine, Given, Model, Result, Transition};

/// The most rows of the table.
const ROWS: usize = 48;

/// What a model was fitted given.
#[derive(Clone, Debug, Serialize)]
pub struct Conditions {
    /// The kinds of strata.
    pub given: Option<Given>,
    /// Whether some of them are no part of the model, which is pooled over those.
    pub pooled: bool,
    /// The laws in each part of a cycle or of a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strata: Option<FittedStrata>,
}

/// The laws in each part of a cycle or of a record.
#[derive(Clone, Debug)]
pub struct FittedStrata {
    labels: Labels<'static>,
    pub(crate) contexts: Vec<FittedContexts>,
    clock: Option<Clock>,
    alphabet: Vec<String>,
    intervals: Intervals,
}

/// The laws in one part.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FittedStratum<'a> {
    /// Its phases or positions: each range is the first, and one past the last if it has an end.
    pub at: Vec<(u64, Option<u64>)>,
    /// What follows each context there.
    pub transitions: Vec<Transition<'a>>,
}

impl Conditions {
    /// Those of the chain that `pooled` gives, which was fitted to what is `surveyed`, but for so many
    /// symbols of each run as are `skipped`. With them come the [`design_effects`] of its contexts on
    /// `lags`.
    pub(crate) fn new(
        surveyed: &Surveyed,
        pooled: impl FnOnce() -> Result<Chain>,
        (lags, skipped): (&[u64], Option<u64>),
        intervals: Intervals,
        engine: &Engine,
    ) -> Result<(Self, Vec<f64>)> {
        let (sample, Strata { cuts, labels }) = (&surveyed.sample, surveyed.strata.clone());
        let (sequence, given) = (sample.sequence(), surveyed.seen.given.clone());
        let (first, others) = labels.clone().split_first();
        let saved = match first {
            Labels::Cycle { period, parts, starts } => {
                Some(Labels::Cycle { period, parts, starts })
            }
            Labels::Position(edges) => Some(Labels::Position(edges)),
            _ => None,
        };
        let mut contexts = None;
        if let Some(labels) = &saved {
            let (chain, offset) = (pooled()?, sequence.offset());
            let early = skipped.map_or(0, |skipped| skipped - chain.order() as u64);
            let runs = sequence.runs().filter(|run| run.symbols() > early);
            let runs = Vec::from_iter(
                runs.map(|run| Run { start: offset + run.start + early, end: offset + run.end }),
            );
            let record_breaks =
                &Vec::from_iter(sequence.records().skip(1).map(|record| offset + record.start));
            contexts = chain.fit_strata(
                labels,
                sequence.with_layout(Layout { runs: &runs, record_breaks }),
                engine,
            )?;
        }
        let rest = Strata { cuts, labels: if contexts.is_some() { others } else { labels } };
        let pooled = !rest.cuts.is_empty() || rest.labels.count() > 1;
        let effects =
            if pooled { design_effects(sequence, &rest, lags, engine)? } else { vec![1.0] };
        let strata = saved.zip(contexts).map(|(labels, contexts)| FittedStrata {
            clock: Clock::of(sample).filter(|_| matches!(labels, Labels::Cycle { .. })),
            labels,
            contexts,
            alphabet: sample.summary().alphabet.clone(),
            intervals: intervals.widened(mean(&effects)),
        });
        Ok((Self { given, pooled, strata }, effects))
    }

    /// The `pooled` model with the strata that are saved.
    pub(crate) fn added_to(&self, pooled: Model) -> Result<Model> {
        let Some(FittedStrata { labels, contexts, clock, .. }) = &self.strata else {
            return Ok(pooled);
        };
        let contexts = contexts.iter().map(|own| own.iter().map(|row| row.0.clone()).collect());
        pooled.varying(labels.clone(), contexts.collect(), *clock)
    }

    /// What is part of the model, and what it is pooled over.
    pub(crate) fn write_kinds(&self, has_intervals: bool, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(given) = &self.given else { return Ok(()) };
        let mut unsaved = Some(given.to_string());
        if self.strata.is_some() {
            writeln!(f, "Its laws depend on {}, which is part of the model.", given.stratum)?;
            unsaved = given.and.as_ref().map(ToString::to_string);
        }
        let Some(unsaved) = unsaved.filter(|_| self.pooled) else { return Ok(()) };
        let intervals =
            if has_intervals { ", and its intervals allow for the differences" } else { "" };
        writeln!(f, "The model is pooled: it does not know {unsaved}{intervals}.")
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl FittedStrata {
    /// Each stratum, by its label.
    pub fn iter(&self) -> impl Iterator<Item = FittedStratum<'_>> {
        let transition = |(Context { symbols, p, .. }, counts): &(Context, Vec<u64>)| {
            let count = counts.iter().sum();
            let bounds = |(&own, &p): (&u64, &f64)| {
                let (low, high) =
                    self.intervals.bounds(own as f64 / (count as f64).max(1.0), count as f64);
                (low.min(p), high.max(p))
            };
            let (low, high) = counts.iter().zip(p).map(bounds).unzip();
            Transition {
                context: names(&self.alphabet, symbols),
                seen: count > 0,
                law: Law { count, p: p.clone(), low, high },
            }
        };
        let stratum = move |(at, own): (_, &FittedContexts)| FittedStratum {
            at,
            transitions: own.iter().map(transition).collect(),
        };
        self.ranges().into_iter().zip(&self.contexts).map(stratum)
    }

    /// Those of each label.
    fn ranges(&self) -> Vec<Vec<(u64, Option<u64>)>> {
        let mut ranges = vec![Vec::new(); self.contexts.len()];
        match &self.labels {
            Labels::Cycle { period, parts, .. } => {
                let (phase, mut first) =
                    (|part: usize| (part as f64 * period / parts.len() as f64).ceil() as u64, 0);
                for alike in parts.chunk_by(u16::eq) {
                    ranges[usize::from(alike[0])]
                        .push((phase(first), Some(phase(first + alike.len()))));
                    first += alike.len();
                }
            }
            Labels::Position(edges) => {
                let starts = [0].into_iter().chain(edges.iter().copied()).enumerate();
                starts.for_each(|(label, start)| {
                    ranges[label].push((start, edges.get(label).copied()))
                });
            }
            _ => {}
        }
        ranges
    }

    /// The table of the laws, with a column for each of `symbols`, and a line to lead the pooled ones.
    pub(crate) fn write_table(
        &self,
        speller: &Speller,
        symbols: &[usize],
        f: &mut fmt::Formatter,
    ) -> fmt::Result {
        let kind = if matches!(self.labels, Labels::Cycle { .. }) { "phase" } else { "position" };
        let columns = speller.headings(symbols);
        let mut table =
            Table::new([kind, "context", "count"].map(String::from).into_iter().chain(columns));
        let mut rows = self.ranges().into_iter().zip(&self.contexts).flat_map(|(ranges, own)| {
            let spell = |&(from, to): &(u64, Option<u64>)| match to {
                Some(to) if to <= from + 1 => from.to_string(),
                Some(to) => format!("{from}-{}", to - 1),
                None => format!("{from} on"),
            };
            let mut at = listed(ranges.iter().map(spell), 4);
            own.iter()
                .filter(|row| row.0.count > Some(0))
                .map(move |row| (std::mem::take(&mut at), &row.0))
        });
        for (at, Context { symbols: context, count, p }) in rows.by_ref().take(ROWS) {
            let lead = [at, speller.context(context), count.unwrap_or(0).to_string()];
            table.row(lead.into_iter().chain(symbols.iter().map(|&symbol| probability(p[symbol]))));
        }
        writeln!(f, "\n{table}")?;
        let more = if rows.next().is_some() { "`json` has the other rows. " } else { "" };
        writeln!(f, "{more}Over all {kind}s together:")
    }
}

impl Serialize for FittedStrata {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
