//! `order`: how many symbols of the past matter.

mod plot;
mod text;

use std::ops::Deref;

use lagscan_kernels::{Repeat, RepeatSearch, Sequence};
use lagscan_scoring::lags::{Counter, LocalCounter, Relation, recurrence};
pub use lagscan_scoring::order::{Basis, Unit, Verdict};
use lagscan_scoring::order::{Extent, OrderEstimate, estimate};
use lagscan_scoring::strata::{Pooled, check_level};
use serde::{Deserialize, Serialize};

use crate::plot::Plot;
use crate::repeats::{Found, Repetition, find_repeat};
use crate::runner::{Command, Files, Help, Job};
use crate::surveyed::{Brief, Seen, Surveyed};
use crate::{Condition, Each, Engine, Finding, Report, Result, Sample};

/// Which orders to examine.
#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct OrderOptions {
    /// Examine orders 0 to K [default: every order that could win, and any linear recurrence]
    #[arg(long, value_name = "K")]
    pub max_order: Option<usize>,
    /// What else each position is judged given: auto, none, cycle:P, segment, record, position or
    /// column:NAME
    #[arg(long, value_name = "STRATA", default_value = "auto")]
    pub given: Condition,
    /// The chance of a false finding [default: 0.01]
    #[arg(long)]
    pub level: Option<f64>,
}

impl OrderOptions {
    pub(crate) fn brief(&self) -> Brief<'_> {
        Brief { given: &self.given, level: self.level, max_lag: None, takes_bytes: true }
    }
}

impl Command for OrderOptions {
    type Report = Report<Order>;

    const HELP: Help = Help {
        name: "order",
        about: "Estimate the Markov order: how many symbols of the past matter",
        examples: "Examples:
  lagscan order dump.bin
  lagscan order weather.csv --column state --max-order 6 --json
  lagscan order boards/*.bin --each",
    };
    const FILES: Files<Self::Report> = Files {
        plot: Some(Plot::svg),
        each: Some(Each::new),
        table: Some(Self::Report::table),
        ..Files::SAMPLE
    };

    fn check(&self) -> Result<()> {
        Ok(check_level(self.level)?)
    }

    fn column(&self) -> Option<&str> {
        self.given.column()
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        order(job.sample()?, self, job.engine)
    }
}

/// The order of a sample, and what to read it with.
#[derive(Clone, Debug, Serialize)]
pub struct Order {
    /// The verdicts and scores, which this also derefs to.
    #[serde(flatten)]
    pub estimate: OrderEstimate,
    /// The linear recurrence that decides the verdict, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recurrence: Option<Relation>,
    /// What breaks the model's assumptions.
    pub findings: Vec<Finding>,
    /// How many of the findings lead the answer, since the order does not explain them.
    #[serde(skip)]
    leading: usize,
    /// How often each symbol occurs.
    #[serde(skip)]
    counts: Vec<u64>,
}

impl Order {
    /// The order that the pooled counts of blocks show.
    pub(crate) fn of_blocks(
        sequence: Sequence,
        options: &OrderOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let extent = sequence.into();
        let count_orders = |max_order| Ok(engine.count_orders(sequence, max_order)?);
        let search = || estimate(extent, options.max_order, count_orders);
        let mut estimate = engine.with_resident(&[sequence], search)?;
        let quiet = engine.quiet();
        estimate.sharpen_p_values(extent, |k| Ok(quiet.count_blocks(sequence, k)?))?;
        Self::new(estimate, extent, options, |order, search| {
            find_repeat(sequence, order, search, engine)
        })
    }

    /// Completes an estimate with the repeat that `find` gives. KT's verdict must hold without the
    /// copies that it shows.
    pub(crate) fn new(
        mut estimate: OrderEstimate,
        extent: Extent,
        options: &OrderOptions,
        find: impl Fn(usize, RepeatSearch) -> Found,
    ) -> Result<Self> {
        // Beside a count of short blocks, a thorough search would take as long again.
        let search = options.max_order.map_or(RepeatSearch::Thorough, |_| RepeatSearch::Quick);
        let first = estimate.verdict.order;
        let mut repeat = find(first, search)?;
        estimate.discount_copies(
            repeat.as_ref().map_or(1.0, |own| copies(&own.finding, extent.symbols)),
        );
        if estimate.verdict.order != first {
            repeat = find(estimate.verdict.order, search)?;
        }
        let (recurrence, findings, leading, counts) = Default::default();
        Ok(Self { estimate, recurrence, findings, leading, counts }.with_repeat(repeat))
    }

    /// With `repeat` as its only finding.
    fn with_repeat(self, repeat: Option<Repetition>) -> Self {
        let leading = repeat.iter().filter(|repeat| !repeat.explained).count();
        Self { findings: Vec::from_iter(repeat.map(|repeat| repeat.finding)), leading, ..self }
    }

    /// What a survey must know of it, if it is of so many `symbols`.
    pub(crate) fn pooled(&self, symbols: u64) -> Pooled {
        Pooled::of(&self.estimate, symbols)
    }

    /// Adds what a survey has `seen`, and the `verdict` that follows from that.
    pub(crate) fn with_survey(mut self, seen: Seen, verdict: Option<Verdict>) -> Self {
        self.leading += seen.findings.len();
        self.findings.splice(0..0, seen.findings);
        self.estimate.verdict = verdict.unwrap_or(self.estimate.verdict);
        Self { counts: seen.counts, ..self }
    }

    /// The order of `sample` as it is `surveyed`, recurrences aside.
    pub(crate) fn of(
        sample: &Sample,
        surveyed: &Surveyed,
        options: &OrderOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let mut order = Self::of_blocks(sample.sequence(), options, engine)?;
        let verdict =
            surveyed.verdict(order.pooled(sample.summary().symbols), options.max_order, engine)?;
        if let Some(verdict) =
            verdict.as_ref().filter(|own| surveyed.has_copies() && own.unit == Unit::Symbol)
        {
            let search = RepeatSearch::Thorough;
            order =
                order.with_repeat(find_repeat(surveyed.judged(), verdict.order, search, engine)?);
        }
        Ok(order.with_survey(surveyed.seen.clone(), verdict))
    }

    /// Lets a linear recurrence decide, unless `options` bound the order or the data have called for
    /// something else.
    pub(crate) fn with_recurrence(
        mut self,
        counter: &dyn Counter,
        options: &OrderOptions,
    ) -> Result<Self> {
        let is_explained = self.verdict.unit == Unit::Byte
            || self.verdict.given.is_some() && options.given == Condition::Auto;
        if options.max_order.is_none()
            && !is_explained
            && let Some(found) = recurrence(counter)?
        {
            let (order, entropy) = (found.order(), found.entropy());
            let (by, unit) = (Basis::Recurrence, Unit::Symbol);
            self.estimate.verdict = Verdict {
                order: order as usize,
                by,
                unit,
                given: self.verdict.given.clone(),
                entropy,
            };
            self.findings.insert(0, Finding::Recurrence { order });
            (self.recurrence, self.leading) = (Some(found), 1);
        }
        Ok(self)
    }
}

/// How many times a sample of so many `symbols` holds its content, as far as a `repeat` tells.
fn copies(repeat: &Finding, symbols: u64) -> f64 {
    let fresh = match *repeat {
        // A repeat is followed only so far. One that long is taken to go on to the end.
        Finding::Repeats { distance, length } if length >= Repeat::LONGEST => distance,
        Finding::Repeats { distance, length } => symbols.saturating_sub(length).max(distance),
        _ => symbols,
    };
    (symbols as f64 / fresh as f64).max(1.0)
}

impl Deref for Order {
    type Target = OrderEstimate;

    fn deref(&self) -> &OrderEstimate {
        &self.estimate
    }
}

/// Estimates the Markov order by BIC, KT and NML, within the strata that the sample has, and looks for
/// a linear recurrence.
pub fn order(sample: &Sample, options: &OrderOptions, engine: &Engine) -> Result<Report<Order>> {
    options.check()?;
    let engine = &engine.for_call();
    let surveyed = Surveyed::new(sample, options.brief(), engine)?;
    let counter = LocalCounter::new(engine, sample.sequence(), &[]);
    let order =
        Order::of(sample, &surveyed, options, engine)?.with_recurrence(&counter, options)?;
    Report::new(sample, engine, order)
}
