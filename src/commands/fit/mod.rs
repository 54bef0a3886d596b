//! `fit`: transition probabilities on an order or a set of lags.

mod choose;
mod holdout;
mod options;
mod plot;
mod sources;
mod text;
mod transitions;

use lagscan_kernels::Transitions;
use lagscan_scoring::ctw::{self, Weighting};
pub use lagscan_scoring::fit::ModelClass;
use lagscan_scoring::fit::{
    Beginnings, Class, Estimate, Intervals, StrataScores, Summary, bic, shares,
};
use lagscan_scoring::mtd::Mtd;
use serde::Serialize;

pub use self::choose::Candidate;
use self::choose::{Choice, choose};
pub use self::holdout::Holdout;
pub use self::options::FitOptions;
pub use self::sources::FittedSource;
use self::transitions::Laws;
pub use self::transitions::{Transition, TransitionTable};
use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job, Output};
use crate::strata::mean;
use crate::surveyed::{Brief, Surveyed};
use crate::text::names;
use crate::{
    Conditions, Each, Engine, Error, Finding, Lags, LagsOptions, Model, Report, Result, Sample,
};

impl Command for FitOptions {
    type Report = Report<Fit>;

    const HELP: Help = Help {
        name: "fit",
        about: "Estimate transition probabilities, on an order or on a set of lags",
        examples: "With neither --order nor --lags, both are estimated and the better is fitted.

Examples:
  lagscan fit song.txt
  lagscan fit genome.fa --order 3 --model minimal
  lagscan fit song.txt --model ctw --holdout 0.3
  lagscan fit neurons.csv --column A --source B,C
  lagscan fit weather.csv --column state --lags 1,364 --model mtd -o model.json",
    };
    const FILES: Files<Self::Report> = Files {
        sources: true,
        output: Output::Model(Self::Report::to_model),
        plot: Some(Plot::svg),
        each: Some(Each::new),
        table: Some(Self::Report::table),
        ..Files::SAMPLE
    };

    fn check(&self) -> Result<()> {
        FitOptions::check(self)
    }

    fn column(&self) -> Option<&str> {
        self.given.column()
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        fit(job.sample()?, self, job.engine)
    }
}

/// A fitted model.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// Its class.
    pub model: ModelClass,
    /// Its lags, ascending.
    pub lags: Vec<u64>,
    /// Those of the other columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<FittedSource>,
    /// The number of positions that have all the lags, which the scores are over.
    pub positions: u64,
    /// The number of free parameters.
    pub parameters: u64,
    /// The log-likelihood, in nats.
    pub log_likelihood: f64,
    /// Half the parameters times the log of the number of symbols, less the log-likelihood.
    pub bic: f64,
    /// For each lag, how much changing its symbol moves the law of the present one.
    pub oscillations: Vec<f64>,
    /// The level of the intervals.
    pub confidence: f64,
    /// The number of contexts that never occur.
    pub unseen: u64,
    /// The stationary law, the entropy rate and the min-entropy.
    #[serde(flatten)]
    pub summary: Summary,
    /// The context that has the min-entropy.
    pub most_predictable: Vec<String>,
    /// The share of the records that begin with each symbol, if there are many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Vec<f64>>,
    /// The loss on the part of the data that was held out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holdout: Option<Holdout>,
    /// The prior of a mixture of trees.
    #[serde(flatten)]
    pub weighting: Option<Weighting>,
    /// What follows each context.
    pub transitions: TransitionTable,
    /// An MTD's parameters.
    #[serde(flatten)]
    pub mtd: Option<MtdParameters>,
    /// A minimal model's classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<Vec<ContextClass>>,
    /// The estimated order and lags, if they were compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compared: Vec<Candidate>,
    /// The strata that it was fitted given. Where some are part of it, the scores and the summary are
    /// theirs, and the rest is pooled.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// What was found to break the assumptions of one stationary chain.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    beginnings: Beginnings,
    #[serde(skip)]
    is_by_kt: bool,
}

/// An MTD in its [identifiable](Mtd::identifiable) form, and how EM ended.
#[derive(Clone, Debug, Serialize)]
pub struct MtdParameters {
    /// The weights, the base, and the matrices from the smallest lag up.
    #[serde(flatten)]
    pub mtd: Mtd,
    /// The updates that EM made.
    pub iterations: usize,
    /// Whether the likelihood had stopped rising.
    pub converged: bool,
}

/// Contexts that share a law.
#[derive(Clone, Debug, Serialize)]
pub struct ContextClass {
    /// The contexts.
    pub contexts: Vec<Vec<String>>,
    /// How often any of them occurs.
    pub count: u64,
    /// The probability of each symbol.
    pub p: Vec<f64>,
}

/// Estimates the transition probabilities of a chain.
pub fn fit(sample: &Sample, options: &FitOptions, engine: &Engine) -> Result<Report<Fit>> {
    options.check()?;
    let engine = &engine.for_call();
    let cut = options.holdout.map(|share| holdout::cut(sample, share)).transpose()?;
    let fit =
        Fit::of(&cut.map_or_else(|| sample.clone(), |cut| sample.slice(0..cut)), options, engine)?;
    let mut report = Report::new(sample, engine, fit)?;
    if let Some(cut) = cut {
        report.result.holdout = Some(Holdout::of(&report.to_model()?, sample, cut, engine)?);
        sample.check_unchanged()?;
    }
    Ok(report)
}

impl Fit {
    fn of(sample: &Sample, options: &FitOptions, engine: &Engine) -> Result<Self> {
        let brief = Brief {
            given: &options.given,
            level: None,
            max_lag: options.max_lag,
            takes_bytes: false,
        };
        let surveyed = &Surveyed::new(sample, brief, engine)?;
        let sample = &surveyed.sample;
        let (sequence, model) = (sample.sequence(), options.class(!sample.sources().is_empty())?);
        let (laws, choice, sources) = if model == ModelClass::Ctw {
            let mixture = ctw::fit(surveyed.judged(), options.order, engine)?;
            let choice = Choice {
                lags: mixture.lags(),
                findings: surveyed.seen.findings.clone(),
                ..Choice::default()
            };
            (Laws::Mixture(mixture), choice, Vec::new())
        } else {
            let (mut choice, sources) = lags_to_fit(surveyed, options, engine)?;
            let table = count(sample, options, &mut choice, &sources, engine)?;
            let estimate = Estimate::new(table, model, sample.summary().symbols, engine)?;
            (Laws::Table(Box::new(estimate)), choice, sources)
        };
        let (confidence, intervals) = options.intervals()?;
        let beginnings = Beginnings::count(sequence, reach(&choice.lags, &sources), engine)?;
        let chain = || Ok(beginnings.start(laws.chain(sources::for_model(&sources).1)?)?);
        let own_lags = if model == ModelClass::Ctw { &[] } else { &choice.lags[..] };
        let (conditions, design_effects) =
            Conditions::new(surveyed, chain, (own_lags, options.skip), intervals, engine)?;
        let widened = intervals.widened(mean(&design_effects));
        let (log_likelihood, parameters, summary, weighting) = match &laws {
            Laws::Table(own) => (own.log_likelihood, own.parameters, own.summary(&widened)?, None),
            Laws::Mixture(own) => {
                (own.log_likelihood, own.parameters, own.summary(&widened)?, Some(own.weighting))
            }
        };
        let others =
            sources.iter().rev().flat_map(|own| vec![own.alphabet.clone(); own.lags.len()]);
        let alphabet = sample.summary().alphabet.clone();
        let transitions =
            TransitionTable { laws, intervals, design_effects, alphabet, others: others.collect() };
        let spell = |code: u64| transitions.context(code).into_iter().map(String::from).collect();
        let estimate = transitions.estimate();
        let class = |class: &Class| ContextClass {
            contexts: class.contexts.iter().copied().map(spell).collect(),
            count: class.counts.iter().sum(),
            p: shares(&class.counts),
        };
        let (most_predictable, _) =
            transitions.counts().nth(summary.most_predictable).unwrap_or_default();
        let Choice { lags, compared, is_by_kt, findings, .. } = choice;
        let symbols = if model == ModelClass::Ctw { surveyed.judged() } else { sequence }.symbols();
        let fit = Self {
            model,
            lags,
            sources,
            positions: estimate.map_or(symbols, |estimate| estimate.table().positions()),
            parameters,
            log_likelihood,
            bic: bic(log_likelihood, parameters, symbols),
            oscillations: estimate.map_or(Vec::new(), |estimate| estimate.oscillations(engine)),
            confidence,
            unseen: transitions.unseen(),
            summary,
            most_predictable: spell(most_predictable),
            start: beginnings.first_shares(sequence.alphabet()),
            holdout: None,
            weighting,
            mtd: estimate.and_then(Estimate::mtd).map(|fit| MtdParameters {
                mtd: fit.mtd.clone(),
                iterations: fit.iterations,
                converged: fit.converged,
            }),
            classes: estimate
                .and_then(Estimate::classes)
                .map(|all| all.iter().map(class).collect()),
            transitions,
            compared,
            conditions,
            findings,
            beginnings,
            is_by_kt,
        };
        Ok(fit.scored_by_strata(&widened, sample))
    }

    /// With the scores of its strata, if it has any. A mixture's are those of its code.
    fn scored_by_strata(self, intervals: &Intervals, sample: &Sample) -> Self {
        let strata = self.conditions.strata.as_ref().filter(|_| self.weighting.is_none());
        let scores = strata
            .and_then(|strata| StrataScores::new(&strata.contexts, self.lags.len(), intervals));
        let Some(StrataScores { positions, parameters, log_likelihood, summary, most_predictable }) =
            scores
        else {
            return self;
        };
        let most_predictable = names(&sample.summary().alphabet, &most_predictable)
            .into_iter()
            .map(String::from)
            .collect();
        let bic = bic(log_likelihood, parameters, sample.summary().symbols);
        Self { positions, parameters, log_likelihood, bic, summary, most_predictable, ..self }
    }
}

/// Lags that are given hold for every column.
fn lags_to_fit(
    surveyed: &Surveyed,
    options: &FitOptions,
    engine: &Engine,
) -> Result<(Choice, Vec<FittedSource>)> {
    let (sample, findings) = (&surveyed.sample, surveyed.seen.findings.clone());
    let sources = sample.sources().iter();
    if let Some(lags) = options.given_lags(sample.sequence().alphabet())? {
        let sources = sources.map(|source| FittedSource::new(source, lags.clone())).collect();
        return Ok((Choice { lags, findings, ..Choice::default() }, sources));
    } else if sample.sources().is_empty() {
        return Ok((choose(surveyed, options, engine)?, Vec::new()));
    }
    let options = LagsOptions { max_lag: options.max_lag, ..LagsOptions::default() };
    let Lags { selection, findings, .. } = Lags::of(sample, surveyed, &options, engine)?;
    let sources =
        sources.zip(selection.sources).map(|(source, own)| FittedSource::new(source, own.lags));
    Ok((Choice { lags: selection.lags, findings, ..Choice::default() }, sources.collect()))
}

/// The largest lag of any column.
fn reach(lags: &[u64], sources: &[FittedSource]) -> u64 {
    sources.iter().flat_map(|source| &source.lags).chain(lags).copied().max().unwrap_or(0)
}

/// The table of the chosen lags, unless `choice` has it already.
fn count(
    sample: &Sample,
    options: &FitOptions,
    choice: &mut Choice,
    sources: &[FittedSource],
    engine: &Engine,
) -> Result<Transitions> {
    let (sequence, reach) = (sample.sequence(), reach(&choice.lags, sources));
    let (only, others) = (options.positions(sequence, &[reach])?, sources::lagged(sources, sample));
    let table = match choice.table.take().filter(|_| only.is_none()) {
        Some(table) => table,
        None => engine.count_joint_transitions(sequence, &choice.lags, &others, only.as_deref())?,
    };
    if table.contexts().is_empty() {
        return Err(Error::InvalidArgument(format!(
            "{} has no symbol with a past of {} in its record, the lags all present; use shorter lags or more data",
            sample.name(),
            options.skip.unwrap_or(reach)
        )));
    }
    Ok(table)
}

impl Report<Fit> {
    /// The model, to save, simulate, check or predict with.
    pub fn to_model(&self) -> Result<Model> {
        let (columns, sources) = sources::for_model(&self.sources);
        let chain = self.beginnings.start(self.transitions.laws.chain(sources)?)?;
        let model = Model::with_sources(self.input.alphabet.clone(), chain, columns)?;
        self.conditions.added_to(model.cut_at(&self.input.breaks))
    }
}
