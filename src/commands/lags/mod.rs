//! `lags`: which earlier symbols the present one depends on.

mod plot;
mod text;

use std::ops::Deref;

use lagscan_kernels::{RepeatSearch, symbol_width};
use lagscan_scoring::lags::{Counter, LocalCounter, Selection, select};
pub use lagscan_scoring::lags::{LagsOptions, Method, Relation, Stop, Threshold};

use crate::findings::{Found, findings};
use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job};
use crate::{Engine, Error, Finding, Report, Result, Sample};

/// A repeat is weighed against the chain whose order is the largest lag found, or the deepest whose
/// contexts take this many bits.
const REPEAT_CONTEXT_BITS: usize = 24;

impl Command for LagsOptions {
    type Report = Report<Lags>;

    const HELP: Help = Help {
        name: "lags",
        about: "Find the lags that the present symbol depends on",
        examples: "Examples:
  lagscan lags dump.bin
  lagscan lags weather.csv --column state --max-lag 400
  lagscan lags neurons.csv --column A --source B,C
  lagscan lags chain.txt --method fsc --max-lag 120 --steps 5
  lagscan lags chain.txt --method cut --lags 1,5,9",
    };
    const FILES: Files<Self::Report> =
        Files { sources: true, plot: Some(Plot::svg), ..Files::SAMPLE };

    fn check(&self) -> Result<()> {
        Ok(LagsOptions::check(self)?)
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
    /// What breaks the model's assumptions; usually nothing.
    pub findings: Vec<Finding>,
}

impl Deref for Lags {
    type Target = Selection;

    fn deref(&self) -> &Selection {
        &self.selection
    }
}

/// Finds the lags that matter, among those of the sample and of its [sources](Sample::sources).
pub fn lags(sample: &Sample, options: &LagsOptions, engine: &Engine) -> Result<Report<Lags>> {
    let engine = &engine.for_call();
    Report::new(sample, engine, Lags::of(sample, options, engine)?)
}

impl Lags {
    pub(crate) fn of(sample: &Sample, options: &LagsOptions, engine: &Engine) -> Result<Self> {
        let sources: Vec<_> = sample.sources().iter().map(|s| (s.name(), s.sequence())).collect();
        let counter = LocalCounter::new(engine, sample.sequence(), &sources);
        let series: Vec<_> =
            sources.iter().map(|source| source.1).chain([sample.sequence()]).collect();
        let find = |order, search| findings(sample, order, search, engine);
        let search = || Self::search(&counter, sample.name(), options, engine, find);
        engine.with_resident(&series, search)
    }

    /// The lags of the input called `name`, wherever it is counted, with the [`findings`] that `find`
    /// gives.
    pub(crate) fn search(
        counter: &(impl Counter + Sync),
        name: &str,
        options: &LagsOptions,
        engine: &Engine,
        find: impl FnOnce(usize, RepeatSearch) -> Found,
    ) -> Result<Self> {
        for flag in options.unused() {
            engine
                .monitor()
                .notice(&format!("{flag} has no effect on `method={}`", options.method));
        }
        let selection =
            engine.install(|| select(counter, options)).map_err(|error| match error {
                lagscan_scoring::Error::InvalidArgument(cause) => {
                    Error::InvalidArgument(format!("{name}: {cause}"))
                }
                other => other.into(),
            })?;
        let deepest = REPEAT_CONTEXT_BITS / symbol_width(counter.shape().alphabets[0]);
        let order = selection.lags.last().map_or(0, |&lag| lag.min(deepest as u64) as usize);
        let (mut findings, _) = find(order, RepeatSearch::Thorough)?;
        let recurrence = selection.relations.iter().filter(|relation| relation.is_recurrence);
        findings.splice(0..0, recurrence.map(|found| Finding::Recurrence { order: found.order() }));
        Ok(Self { selection, findings })
    }
}
