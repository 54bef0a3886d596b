//! Whether the estimated order or the estimated lags make the better model.

use lagscan_kernels::Transitions;
use lagscan_scoring::fit::{Estimate, ModelClass};
use lagscan_scoring::order::{KT_MARGIN, KT_VISITS};

use super::FitOptions;
use crate::surveyed::Surveyed;
use crate::{Basis, Engine, Finding, Lags, LagsOptions, Order, OrderOptions, Result};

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
    /// Their KT code length, with a law for each context.
    pub kt: f64,
}

#[derive(Default)]
pub(super) struct Choice {
    pub lags: Vec<u64>,
    /// Their table on all their positions, if the comparison happened to count it.
    pub table: Option<Transitions>,
    pub compared: Vec<Candidate>,
    /// Whether they are an order that KT has chosen against BIC, with no rival.
    pub is_by_kt: bool,
    pub findings: Vec<Finding>,
}

/// A tie goes to the order.
pub(super) fn choose(surveyed: &Surveyed, options: &FitOptions, engine: &Engine) -> Result<Choice> {
    let sample = &surveyed.sample;
    let (sequence, symbols) = (surveyed.judged(), surveyed.judged().symbols());
    let Order { estimate, mut findings, .. } =
        Order::of(sample, surveyed, &OrderOptions::default(), engine)?;
    let mut adjacent: Vec<u64> = (1..=estimate.verdict.order as u64).collect();
    let too_short = sequence.longest_record().len() < 16;
    let (found, are_all) = if (too_short || sequence.alphabet() == 1) && options.max_lag.is_none() {
        (adjacent.clone(), true)
    } else {
        let options = LagsOptions { max_lag: options.max_lag, ..LagsOptions::default() };
        let Lags { selection, findings: more, .. } = Lags::of(sample, surveyed, &options, engine)?;
        let recurrence =
            more.into_iter().filter(|found| matches!(found, Finding::Recurrence { .. }));
        findings.splice(0..0, recurrence);
        (selection.lags.clone(), selection.is_complete())
    };
    // KT has weighed the lower orders already, on all positions.
    let is_by_kt = estimate.verdict.by == Basis::Kt;
    if found == adjacent || is_by_kt && adjacent.starts_with(&found) {
        return Ok(Choice { lags: adjacent, is_by_kt, findings, ..Choice::default() });
    }

    // Such an order is no more than the largest lag, and a pooled table would flatter those between.
    if estimate.verdict.by == Basis::Test && !found.is_empty() {
        if are_all {
            return Ok(Choice { lags: found, findings, ..Choice::default() });
        }
        // Small strata have stopped the search early, so its lags may say far less than the pooled order.
        adjacent.truncate(estimate.order.bic);
    }
    let shared = sequence.covered(&[&adjacent[..], &found].concat());
    // Classes of contexts are a refinement of the table that wins.
    let class = if options.model == ModelClass::Mtd { ModelClass::Mtd } else { ModelClass::Full };
    let score = |from, lags: Vec<u64>| -> Result<_> {
        let table = engine.count_transitions(sequence, &lags, Some(&shared))?;
        let (positions, estimate) =
            (table.positions(), Estimate::new(table, class, symbols, engine)?);
        Ok((
            Candidate { from, lags, positions, bic: estimate.bic, kt: estimate.kt_code_length() },
            estimate.into_table(),
        ))
    };
    let mut rivals = [score("order", adjacent)?, score("lags", found)?];
    let compared = rivals.iter().map(|rival| rival.0.clone()).collect();
    rivals.sort_by(|a, b| a.0.bic.total_cmp(&b.0.bic));
    let [first, second] = rivals;
    let (best, table) = if overrules(&second, &first.0, class) { second } else { first };
    let table = (sample.sequence().covered(&best.lags) == shared).then_some(table);
    Ok(Choice { lags: best.lags, table, compared, is_by_kt: false, findings })
}

/// Whether KT shows decisively a larger model than BIC's `choice`, by the rule of `order`. It judges
/// whole tables, so between MTDs it is heard only on whether to add lags.
fn overrules(
    (larger, table): &(Candidate, Transitions),
    choice: &Candidate,
    class: ModelClass,
) -> bool {
    let uniform = larger.positions as f64 * (table.alphabet() as f64).ln();
    larger.lags.len() > choice.lags.len()
        && (class != ModelClass::Mtd || choice.lags.iter().all(|lag| larger.lags.contains(lag)))
        && larger.positions as f64 >= KT_VISITS * table.contexts().len() as f64
        && larger.kt + KT_MARGIN <= choice.kt.min(uniform)
}
