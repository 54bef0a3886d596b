//! Whether the estimated order or the estimated lags make the better model.

use lagscan_kernels::Transitions;
use lagscan_scoring::fit::{Estimate, ModelClass};

use super::FitOptions;
use crate::{Engine, Finding, Lags, LagsOptions, Order, OrderOptions, Result, Sample};

/// A set of lags, scored on the positions that it shares with its rival.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Candidate {
    /// The command whose estimate it is: `order` or `lags`.
    pub from: &'static str,
    /// The lags.
    pub lags: Vec<u64>,
    /// The number of positions.
    pub positions: u64,
    /// Its BIC on them.
    pub bic: f64,
}

#[derive(Default)]
pub(super) struct Choice {
    pub lags: Vec<u64>,
    /// Their table on all their positions, if the comparison happened to count it.
    pub table: Option<Transitions>,
    pub compared: Vec<Candidate>,
    pub findings: Vec<Finding>,
}

/// A tie goes to the order.
pub(super) fn choose(sample: &Sample, options: &FitOptions, engine: &Engine) -> Result<Choice> {
    let (sequence, symbols) = (sample.sequence(), sample.summary().symbols);
    let Order { estimate, findings, .. } = Order::of(sample, &OrderOptions::default(), engine)?;
    let adjacent: Vec<u64> = (1..=estimate.order.bic as u64).collect();
    let too_short = sequence.longest_record().len() < 16;
    let found = if (too_short || sequence.alphabet() == 1) && options.max_lag.is_none() {
        adjacent.clone()
    } else {
        let options = LagsOptions { max_lag: options.max_lag, ..LagsOptions::default() };
        Lags::of(sample, &options, engine)?.selection.lags
    };
    if found == adjacent {
        return Ok(Choice { lags: found, findings, ..Choice::default() });
    }

    let shared = sequence.covered(&[&adjacent[..], &found].concat());
    // Classes of contexts are a refinement of the table that wins.
    let class = if options.model == ModelClass::Mtd { ModelClass::Mtd } else { ModelClass::Full };
    let score = |from, lags: Vec<u64>| -> Result<_> {
        let table = engine.count_transitions(sequence, &lags, Some(&shared))?;
        let (positions, estimate) =
            (table.positions(), Estimate::new(table, class, symbols, engine)?);
        Ok((Candidate { from, lags, positions, bic: estimate.bic }, estimate.into_table()))
    };
    let ((order, order_table), (lags, lags_table)) =
        (score("order", adjacent)?, score("lags", found)?);
    let (best, table) =
        if lags.bic < order.bic { (&lags, lags_table) } else { (&order, order_table) };
    let table = (sequence.covered(&best.lags) == shared).then_some(table);
    Ok(Choice { lags: best.lags.clone(), table, compared: vec![order, lags], findings })
}
