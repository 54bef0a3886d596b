//! `order`: how many symbols of the past matter.

mod plot;
mod text;

use std::ops::Deref;

use lagscan_kernels::{Repeat, RepeatSearch};
use lagscan_scoring::lags::{Counter, LocalCounter, Relation, recurrence};
pub use lagscan_scoring::order::{Basis, Given, Unit, Verdict};
use lagscan_scoring::order::{Extent, OrderEstimate, estimate};
use serde::{Deserialize, Serialize};

use crate::findings::{Found, findings};
use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job};
use crate::{Engine, Finding, Report, Result, Sample};

/// Which orders to examine.
#[derive(Clone, Copy, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct OrderOptions {
    /// Examine orders 0 to K [default: every order that could win, and any linear recurrence]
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
    /// The linear recurrence that decides the verdict, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recurrence: Option<Relation>,
    /// What breaks the model's assumptions.
    pub findings: Vec<Finding>,
    /// How many of the findings lead the answer, since the order does not explain them.
    #[serde(skip)]
    leading: usize,
}

impl Order {
    /// The order that the counts of blocks show.
    pub(crate) fn of_blocks(
        sample: &Sample,
        options: &OrderOptions,
        engine: &Engine,
    ) -> Result<Self> {
        let (sequence, extent) = (sample.sequence(), sample.sequence().into());
        let count_orders = |max_order| Ok(engine.count_orders(sequence, max_order)?);
        let search = || estimate(extent, options.max_order, count_orders);
        let mut estimate = engine.with_resident(&[sequence], search)?;
        let quiet = engine.quiet();
        estimate.sharpen_p_values(extent, |k| Ok(quiet.count_blocks(sequence, k)?))?;
        Self::new(estimate, extent, options, |order, search| {
            findings(sample, order, search, engine)
        })
    }

    /// Completes an estimate with the [`findings`] that `find` gives. KT's verdict must hold without
    /// the copies that they show.
    pub(crate) fn new(
        mut estimate: OrderEstimate,
        extent: Extent,
        options: &OrderOptions,
        find: impl Fn(usize, RepeatSearch) -> Found,
    ) -> Result<Self> {
        // Beside a count of short blocks, a thorough search would take as long again.
        let search = options.max_order.map_or(RepeatSearch::Thorough, |_| RepeatSearch::Quick);
        let first = estimate.verdict.order;
        let (mut findings, mut leading) = find(first, search)?;
        estimate.discount_copies(copies(&findings, extent.symbols));
        if estimate.verdict.order != first {
            (findings, leading) = find(estimate.verdict.order, search)?;
        }
        Ok(Self { estimate, recurrence: None, findings, leading })
    }

    /// Lets a linear recurrence decide, unless `options` bound the order.
    pub(crate) fn with_recurrence(
        mut self,
        counter: &dyn Counter,
        options: &OrderOptions,
    ) -> Result<Self> {
        if options.max_order.is_none()
            && let Some(found) = recurrence(counter)?
        {
            let (order, entropy) = (found.order(), found.entropy());
            let (by, unit) = (Basis::Recurrence, Unit::Symbol);
            self.estimate.verdict =
                Verdict { order: order as usize, by, unit, given: None, entropy };
            self.findings.insert(0, Finding::Recurrence { order });
            (self.recurrence, self.leading) = (Some(found), 1);
        }
        Ok(self)
    }
}

/// How many times a sample of so many `symbols` holds its content, as far as `findings` tell.
fn copies(findings: &[Finding], symbols: u64) -> f64 {
    let fresh = findings.iter().find_map(|finding| match *finding {
        // A repeat is followed only so far. One that long is taken to go on to the end.
        Finding::Repeats { distance, length } if length >= Repeat::LONGEST => Some(distance),
        Finding::Repeats { distance, length } => Some(symbols.saturating_sub(length).max(distance)),
        _ => None,
    });
    fresh.map_or(1.0, |fresh| (symbols as f64 / fresh as f64).max(1.0))
}

impl Deref for Order {
    type Target = OrderEstimate;

    fn deref(&self) -> &OrderEstimate {
        &self.estimate
    }
}

/// Estimates the Markov order by BIC, KT and NML, and looks for a linear recurrence.
pub fn order(sample: &Sample, options: &OrderOptions, engine: &Engine) -> Result<Report<Order>> {
    let engine = &engine.for_call();
    let counter = LocalCounter::new(engine, sample.sequence(), &[]);
    let order = Order::of_blocks(sample, options, engine)?.with_recurrence(&counter, options)?;
    Report::new(sample, engine, order)
}
