//! `order`: how many symbols of the past matter.

use std::fmt;
use std::ops::Deref;

use lagscan_kernels::RepeatSearch;
use lagscan_scoring::order::{OrderEstimate, estimate};
use serde::{Deserialize, Serialize};

use crate::findings::{Found, findings};
use crate::text::Table;
use crate::{Engine, Finding, Report, Result, Sample};

/// Which orders to examine.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OrderOptions {
    /// Orders 0 to this one. Without it, every order that could win by BIC.
    pub max_order: Option<usize>,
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
    let sequence = sample.sequence();
    let count_orders = |max_order| Ok(engine.count_orders(sequence, max_order)?);
    let search = || estimate(sequence.into(), options.max_order, count_orders);
    let estimate = engine.with_resident(&[sequence], search)?;
    let find = |order, search| findings(sample, order, search, engine);
    Ok(Report::new(sample, engine, Order::new(estimate, options, find)?))
}

impl fmt::Display for Report<Order> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let OrderEstimate { order, exhaustive, deepest_detectable, scores } = &self.estimate;
        let (leading, explained) = self.findings.split_at(self.leading);
        for finding in leading {
            writeln!(f, "{finding}")?;
        }
        let caveat = match leading {
            [] => "",
            [Finding::Repeats { .. }] => ", which does not explain that",
            _ => ", which may reflect that and not memory",
        };
        writeln!(
            f,
            "The Markov order is {} by BIC{caveat}. KT gives {} and NML {}.",
            order.bic, order.kt, order.nml
        )?;
        for finding in explained {
            writeln!(f, "{finding}")?;
        }
        let last = scores.len() - 1;
        if exhaustive.bic {
            write!(f, "No order past {last} could win by BIC.")?;
        } else {
            write!(f, "Orders past {last} were not examined, and one of them could win.")?;
        }
        writeln!(f, " This much data can show orders up to {deepest_detectable}.\n")?;

        let mut table = Table::new(["order", "bits/symbol", "gain", "BIC", "KT", "NML"]);
        let best = [scores[order.bic].bic, scores[order.kt].kt, scores[order.nml].nml];
        for score in scores {
            let gain = if score.k == 0 { String::new() } else { format!("{:.6}", score.gain) };
            let criteria =
                [score.bic, score.kt, score.nml].into_iter().zip([order.bic, order.kt, order.nml]);
            let criteria = criteria.zip(best).map(|((value, winner), best)| match value - best {
                _ if winner == score.k => "best".into(),
                excess @ ..1e12 => format!("+{excess:.1}"),
                excess => format!("+{excess:.3e}"),
            });
            table.row(
                [score.k.to_string(), format!("{:.6}", score.entropy_rate), gain]
                    .into_iter()
                    .chain(criteria),
            );
        }
        writeln!(f, "{table}\nScores are in nats above the best.\n{}", self.input)
    }
}
