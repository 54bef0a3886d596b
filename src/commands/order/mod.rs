//! `order`: how many symbols of the past matter.

mod plot;
mod text;

use std::ops::Deref;

use lagscan_kernels::RepeatSearch;
use lagscan_scoring::order::{OrderEstimate, estimate};
use serde::{Deserialize, Serialize};

use crate::findings::{Found, findings};
use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job};
use crate::{Engine, Finding, Report, Result, Sample};

/// Which orders to examine.
#[derive(Clone, Copy, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct OrderOptions {
    /// Examine orders 0 to K [default: every order that could win by BIC]
    #[arg(long, value_name = "K")]
    pub max_order: Option<usize>,
}

impl Command for OrderOptions {
    type Report = Report<Order>;

    const HELP: Help = Help {
        name: "order",
        about: "Estimate the Markov order: how many symbols of the past matter",
        examples: "Examples:
  lagscan order dump.bin
  lagscan order weather.csv --column state --max-order 6 --json",
    };
    const FILES: Files<Self::Report> = Files { plot: Some(Plot::svg), ..Files::SAMPLE };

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
    /// What breaks the model's assumptions.
    pub findings: Vec<Finding>,
    /// How many of the findings lead the answer, since the order does not explain them.
    #[serde(skip)]
    leading: usize,
}

impl Order {
    pub(crate) fn of(sample: &Sample, options: &OrderOptions, engine: &Engine) -> Result<Self> {
        let sequence = sample.sequence();
        let count_orders = |max_order| Ok(engine.count_orders(sequence, max_order)?);
        let search = || estimate(sequence.into(), options.max_order, count_orders);
        let estimate = engine.with_resident(&[sequence], search)?;
        Self::new(estimate, options, |order, search| findings(sample, order, search, engine))
    }

    /// Completes an estimate with the [`findings`] that `find` gives.
    pub(crate) fn new(
        estimate: OrderEstimate,
        options: &OrderOptions,
        find: impl FnOnce(usize, RepeatSearch) -> Found,
    ) -> Result<Self> {
        // Beside a count of short blocks, a thorough search would take as long again.
        let search = options.max_order.map_or(RepeatSearch::Thorough, |_| RepeatSearch::Quick);
        let (findings, leading) = find(estimate.order.bic, search)?;
        Ok(Self { estimate, findings, leading })
    }
}

impl Deref for Order {
    type Target = OrderEstimate;

    fn deref(&self) -> &OrderEstimate {
        &self.estimate
    }
}

/// Estimates the Markov order by BIC, KT and NML.
pub fn order(sample: &Sample, options: &OrderOptions, engine: &Engine) -> Result<Report<Order>> {
    let engine = &engine.for_call();
    Report::new(sample, engine, Order::of(sample, options, engine)?)
}
