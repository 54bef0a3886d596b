//! `fit`: transition probabilities on an order or a set of lags.

mod choose;
mod plot;
mod text;
mod transitions;

use lagscan_kernels::{Run, Sequence, Transitions};
use lagscan_scoring::chain::MAX_LAG;
pub use lagscan_scoring::fit::ModelClass;
use lagscan_scoring::fit::{Estimate, Intervals, shares};
use lagscan_scoring::mtd::Mtd;
use serde::Serialize;

pub use choose::Candidate;
pub use transitions::{Transition, TransitionTable};

use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job, Output};
use crate::text::word;
use crate::{Engine, Error, Finding, Model, Report, Result, Sample};

/// What to fit. With neither an order nor lags, both are estimated and the better by BIC is fitted.
#[derive(Clone, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct FitOptions {
    /// Fit on the last K symbols
    #[arg(long, value_name = "K")]
    pub order: Option<usize>,
    /// Fit on the symbols at these lags
    #[arg(long, value_name = "1,5", value_delimiter = ',')]
    pub lags: Option<Vec<u64>>,
    /// full: a law for each context. mtd: each lag adds a term. minimal: contexts share laws where
    /// BIC prefers that
    #[arg(long, value_name = "CLASS", default_value = "full", value_parser = word::<ModelClass>)]
    pub model: ModelClass,
    /// The largest lag to look for, when the lags are estimated [default: as for lags]
    #[arg(long, value_name = "D")]
    pub max_lag: Option<u64>,
    /// Leave out the first D symbols of each unbroken stretch, so that fits on any lags up to D
    /// score the same positions
    #[arg(long, value_name = "D")]
    pub skip: Option<u64>,
    /// The level of the intervals [default: 0.95]
    #[arg(long)]
    pub confidence: Option<f64>,
}

impl Command for FitOptions {
    type Report = Report<Fit>;

    const HELP: Help = Help {
        name: "fit",
        about: "Estimate transition probabilities, on an order or on a set of lags",
        examples:
            "With neither --order nor --lags, both are estimated and the better by BIC is fitted.

Examples:
  lagscan fit song.txt
  lagscan fit genome.fa --order 3 --model minimal
  lagscan fit weather.csv --column state --lags 1,364 --model mtd -o model.json",
    };
    const FILES: Files<Self::Report> = Files {
        output: Output::Model(Self::Report::to_model),
        plot: Some(Plot::svg),
        ..Files::SAMPLE
    };

    fn check(&self) -> Result<()> {
        FitOptions::check(self)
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
    /// What was found to break the model's assumptions while the order and lags were estimated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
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

impl FitOptions {
    /// Refuses what is wrong whatever the data, so that no large file need be read first.
    pub fn check(&self) -> Result<()> {
        self.intervals()?;
        let (mut lags, given) =
            (self.lags.iter().flatten(), self.order.is_some() || self.lags.is_some());
        let cause = if self.order.is_some() && self.lags.is_some() {
            "give `order` or `lags`, not both".into()
        } else if let Some(lag) = lags.find(|lag| !(1..=MAX_LAG).contains(lag)) {
            format!("`lags` lie between 1, the previous symbol, and {MAX_LAG}; {lag} does not")
        } else if given && self.max_lag.is_some() {
            "`max_lag` bounds the search for lags, so it goes with neither `order` nor `lags`"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause))
    }

    fn intervals(&self) -> Result<(f64, Intervals)> {
        let confidence = self.confidence.unwrap_or(0.95);
        Ok((confidence, Intervals::new(confidence)?))
    }

    /// The lags that were asked for, ascending.
    fn given_lags(&self, alphabet: usize) -> Result<Option<Vec<u64>>> {
        if let Some(order) = self.order {
            Transitions::check_size(alphabet, order)?;
            return Ok(Some((1..=order as u64).collect()));
        }
        let mut lags = self.lags.clone();
        lags.iter_mut().for_each(|lags| lags.sort_unstable());
        lags.iter_mut().for_each(Vec::dedup);
        Ok(lags)
    }

    /// The positions that `skip` leaves, if it is set.
    fn positions(&self, sequence: Sequence, lags: &[u64]) -> Result<Option<Vec<Run>>> {
        let Some(skip) = self.skip else { return Ok(None) };
        if let Some(lag) = lags.last().filter(|&&lag| lag > skip) {
            let cause =
                format!("`skip={skip}` is less than the largest lag; make it {lag} or more");
            return Err(Error::InvalidArgument(cause));
        }
        let long = sequence.runs().filter(|run| run.symbols() > skip);
        Ok(Some(long.map(|run| Run { start: run.start + skip, ..run }).collect()))
    }
}

/// Estimates the transition probabilities of a chain.
pub fn fit(sample: &Sample, options: &FitOptions, engine: &Engine) -> Result<Report<Fit>> {
    options.check()?;
    let engine = &engine.for_call();
    let (sequence, summary) = (sample.sequence(), sample.summary());
    let choose::Choice { lags, table, compared, findings } =
        match options.given_lags(sequence.alphabet())? {
            Some(lags) => choose::Choice { lags, ..Default::default() },
            None => choose::choose(sample, options, engine)?,
        };
    let only = options.positions(sequence, &lags)?;
    let table = match table.filter(|_| only.is_none()) {
        Some(table) => table,
        None => engine.count_transitions(sequence, &lags, only.as_deref())?,
    };
    let (positions, unseen) =
        (table.positions(), table.context_space() - table.contexts().len() as u64);
    if positions == 0 {
        return Err(Error::InvalidArgument(format!(
            "{} has no symbol with a past of {} in its record, the lags all present; use shorter lags or more data",
            sample.name(),
            options.skip.or(lags.last().copied()).unwrap_or(0)
        )));
    }
    let estimate = Estimate::new(table, options.model, summary.symbols, engine)?;
    let (confidence, intervals) = options.intervals()?;
    let Estimate { log_likelihood, parameters, bic, .. } = estimate;
    let transitions = TransitionTable { estimate, intervals, alphabet: summary.alphabet.clone() };
    let mtd = transitions.estimate.mtd().map(|fit| MtdParameters {
        mtd: fit.mtd.clone(),
        iterations: fit.iterations,
        converged: fit.converged,
    });
    let classes = transitions.estimate.classes().map(|classes| {
        let spell = |&code: &u64| transitions.context(code).into_iter().map(String::from).collect();
        let named = classes.iter().map(|class| ContextClass {
            contexts: class.contexts.iter().map(spell).collect(),
            count: class.counts.iter().sum(),
            p: shares(&class.counts),
        });
        named.collect()
    });
    let fit = Fit {
        model: options.model,
        lags,
        positions,
        parameters,
        log_likelihood,
        bic,
        oscillations: transitions.estimate.oscillations(engine),
        confidence,
        unseen,
        transitions,
        mtd,
        classes,
        compared,
        findings,
    };
    Report::new(sample, engine, fit)
}

impl Report<Fit> {
    /// The model, to save, simulate, check or predict with.
    pub fn to_model(&self) -> Result<Model> {
        let model = Model::new(self.input.alphabet.clone(), self.transitions.estimate.chain()?)?;
        Ok(model.cut_at(&self.input.breaks))
    }
}
