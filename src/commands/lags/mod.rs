//! `lags`: which earlier symbols the present one depends on.

mod plot;
mod text;

use std::ops::Deref;

use lagscan_kernels::{RepeatSearch, symbol_width};
use lagscan_scoring::lags::{Counter, LocalCounter, Selection, select};
pub use lagscan_scoring::lags::{LagsOptions, Method, Relation, Stop, Threshold};

use crate::plot::Plot;
use crate::repeats::{Found, find_repeat};
use crate::runner::{Command, Files, Help, Job};
use crate::surveyed::{Brief, Seen, Surveyed, named};
use crate::{Condition, Each, Engine, Finding, Given, Report, Result, Sample, Unit};

/// A repeat is weighed against the chain whose order is the largest lag found, or the deepest whose
/// contexts take this many bits.
const REPEAT_CONTEXT_BITS: usize = 24;
/// Between bytes, the largest lag is by default this many of them.
const MAX_BYTE_LAG: u64 = 128;

impl Command for LagsOptions {
    type Report = Report<Lags>;

    const HELP: Help = Help {
        name: "lags",
        about: "Find the lags that the present symbol depends on",
        examples: "Examples:
  lagscan lags dump.bin
  lagscan lags weather.csv --column state --max-lag 400
  lagscan lags neurons.csv --column A --source B,C
  lagscan lags trials.csv --column spike --group trial --given position
  lagscan lags chain.txt --method fsc --max-lag 120 --steps 5
  lagscan lags chain.txt --method cut --lags 1,5,9",
    };
    const FILES: Files<Self::Report> = Files {
        sources: true,
        plot: Some(Plot::svg),
        each: Some(Each::new),
        table: Some(|report| report.table()),
        ..Files::SAMPLE
    };

    fn check(&self) -> Result<()> {
        Ok(LagsOptions::check(self)?)
    }

    fn column(&self) -> Option<&str> {
        self.given.column()
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        lags(job.sample()?, self, job.engine)
    }
}

/// The lags that matter.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Lags {
    /// The lags and the evidence for them, which this also derefs to.
    #[serde(flatten)]
    pub selection: Selection,
    /// What each position was judged given, besides the other lags.
    pub given: Option<Given>,
    /// What the dependence lies between. The lags count symbols, whatever this is.
    pub between: Unit,
    /// What breaks the model's assumptions; usually nothing.
    pub findings: Vec<Finding>,
    /// How often each symbol occurs.
    #[serde(skip)]
    counts: Vec<u64>,
}

impl Deref for Lags {
    type Target = Selection;

    fn deref(&self) -> &Selection {
        &self.selection
    }
}

/// Finds the lags that matter, among those of the sample and of its [sources](Sample::sources).
pub fn lags(sample: &Sample, options: &LagsOptions, engine: &Engine) -> Result<Report<Lags>> {
    options.check()?;
    let engine = &engine.for_call();
    let surveyed = Surveyed::new(sample, Lags::brief(options), engine)?;
    Report::new(sample, engine, Lags::of(sample, &surveyed, options, engine)?)
}

impl Lags {
    /// The published methods pool all positions.
    pub(crate) fn brief(options: &LagsOptions) -> Brief<'_> {
        let given = if options.method == Method::Test { &options.given } else { &Condition::None };
        Brief { given, level: options.level, max_lag: options.max_lag, takes_bytes: true }
    }

    /// The lags of `sample` as it is `surveyed`.
    pub(crate) fn of(
        sample: &Sample,
        surveyed: &Surveyed,
        options: &LagsOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let (selection, sequence) =
            (Self::select_in(surveyed, options, engine)?, sample.sequence());
        let searched = if surveyed.seen.unit == Unit::Byte { sequence } else { surveyed.judged() };
        let find = |order, search| find_repeat(searched, order, search, engine);
        Self::new(selection, surveyed.seen.clone(), sequence.alphabet(), find)
    }

    /// The lags within the strata of what is `surveyed`, in the symbols that were read.
    pub(crate) fn select_in(
        surveyed: &Surveyed,
        options: &LagsOptions,
        engine: &Engine,
    ) -> Result<Selection> {
        let (sample, positions, mut options) =
            (&surveyed.sample, surveyed.seen.unit.symbols(), options.clone());
        if surveyed.seen.unit == Unit::Byte {
            let default = MAX_BYTE_LAG.min(sample.sequence().longest_record().len() / 8);
            options.max_lag = Some(options.max_lag.map_or(default, |lag| lag / positions).max(1));
        }
        let sources: Vec<_> = sample.sources().iter().map(|s| (s.name(), s.sequence())).collect();
        let counter =
            LocalCounter::new(engine, surveyed.judged(), &sources).given(&surveyed.strata);
        let series: Vec<_> =
            sources.iter().map(|source| source.1).chain([sample.sequence()]).collect();
        let mut selection = engine
            .with_resident(&series, || Self::select(&counter, sample.name(), &options, engine))?;
        selection.scale(positions);
        Ok(selection)
    }

    /// The lags of the input called `name`, wherever it is counted.
    pub(crate) fn select(
        counter: &(impl Counter + Sync),
        name: &str,
        options: &LagsOptions,
        engine: &Engine,
    ) -> Result<Selection> {
        for flag in options.unused() {
            engine
                .monitor()
                .notice(&format!("{flag} has no effect on `method={}`", options.method));
        }
        engine.install(|| select(counter, options)).map_err(|error| named(error, name))
    }

    /// Completes a `selection` with what a survey has `seen`, and with the repeat that `find` gives.
    pub(crate) fn new(
        selection: Selection,
        seen: Seen,
        alphabet: usize,
        find: impl FnOnce(usize, RepeatSearch) -> Found,
    ) -> Result<Self> {
        let Seen { mut findings, given, unit: between, counts } = seen;
        let reach = selection.lags.last().unwrap_or(&0) + between.symbols() - 1;
        let order = (reach as usize).min(REPEAT_CONTEXT_BITS / symbol_width(alphabet));
        findings.extend(find(order, RepeatSearch::Thorough)?.map(|repeat| repeat.finding));
        let recurrence = selection.relations.iter().filter(|relation| relation.is_recurrence);
        findings.splice(0..0, recurrence.map(|found| Finding::Recurrence { order: found.order() }));
        Ok(Self { selection, given, between, findings, counts })
    }
}
