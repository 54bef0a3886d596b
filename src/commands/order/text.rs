//! The text report of `order`.

use std::fmt;

use lagscan_scoring::order::{Criteria, OrderEstimate, Score};
use serde_json::json;

use super::{Basis, Order, Unit, Verdict};
use crate::each::{Cells, kinds, spelt};
use crate::findings::{opening, sentences, uneven_shares};
use crate::relations::sentence;
use crate::text::{Cell, Table, p_value};
use crate::{Finding, Report, Row};

/// The verdict as a sentence, without its full stop.
fn headline(verdict: &Verdict) -> String {
    let by = match verdict.by {
        Basis::Recurrence => "a linear recurrence",
        Basis::Kt => "KT",
        Basis::Test => "the test of lags",
        _ => "BIC",
    };
    let of = if verdict.unit == Unit::Byte { " of the bytes" } else { "" };
    format!("The Markov order{of} is {} by {by}", verdict.order)
}

impl Report<Order> {
    /// Whether the verdict is that of one of the scores.
    pub(super) fn is_scored(&self) -> bool {
        self.recurrence.is_none()
            && self.verdict.given.is_none()
            && self.verdict.unit == Unit::Symbol
            && !self.has_copies()
    }

    fn has_copies(&self) -> bool {
        matches!(self.findings[..], [Finding::Copies { .. }, ..])
    }

    /// What is plainly so, what was found, and the verdict.
    pub(super) fn answer(&self) -> String {
        let (verdict, leading) = (&self.verdict, &self.findings[..self.leading]);
        let mut lines = match &self.recurrence {
            Some(recurrence) => vec![sentence(recurrence, &self.input)],
            None => sentences(leading, verdict.unit, &self.input),
        };
        if lines.is_empty() {
            lines.extend(uneven_shares(&self.counts, &self.input));
        }
        let caveat = match leading {
            [] | [Finding::Recurrence { .. } | Finding::Constant | Finding::Copies { .. }] => "",
            [.., Finding::Repeats { .. }] if verdict.given.is_some() || self.has_copies() => {
                ", which does not explain the repeat"
            }
            _ if verdict.given.is_some() => "",
            [Finding::Repeats { .. }] => ", which does not explain that",
            _ => ", which may reflect that and not memory",
        };
        let Criteria { bic, kt, nml } = self.order;
        let all = format!("BIC gives {bic}, KT {kt} and NML {nml}");
        let others = match verdict.by {
            Basis::Recurrence => format!("From the counts of blocks, {all}"),
            _ if verdict.unit == Unit::Byte => format!("For the bits, {all}"),
            _ if verdict.given.is_some() => format!("With all positions pooled, {all}"),
            _ if self.has_copies() => format!("With the copies, {all}"),
            Basis::Bic => format!("KT gives {kt} and NML {nml}"),
            _ => format!("BIC, whose penalty hides it, gives {bic}, and NML {nml}"),
        };
        let (unit, decimals) = if verdict.unit == Unit::Byte { ("byte", 2) } else { ("symbol", 4) };
        let (headline, entropy) = (headline(verdict), verdict.entropy.abs());
        let answer = format!(
            "{headline}{caveat}. {others}.\nThe entropy is at most {entropy:.decimals$} bits a {unit}."
        );
        opening(lines, leading, verdict.given.as_ref(), &answer)
    }

    pub(super) fn table(&self) -> Table {
        let OrderEstimate { order, scores, .. } = &self.estimate;
        let mut table = Table::new([
            "order",
            "bits/symbol",
            "gain",
            "BIC",
            "KT",
            "NML",
            "posterior",
            "p-value",
        ]);
        let bits = |bits: f64| format!("{bits:.6}");
        for score in scores {
            let criterion = |winner: usize, of: fn(&Score) -> f64| {
                Cell::number(of(score) - of(&scores[winner]), |excess| match excess {
                    _ if winner == score.k => "best".into(),
                    ..1e12 => format!("+{excess:.1}"),
                    _ => format!("+{excess:.3e}"),
                })
            };
            table.row([
                Cell::plain(score.k),
                Cell::number(score.entropy_rate, bits),
                Cell::number((score.k > 0).then_some(score.gain), bits),
                criterion(order.bic, |score| score.bic),
                criterion(order.kt, |score| score.kt),
                criterion(order.nml, |score| score.nml),
                Cell::number(score.posterior, |p| format!("{p:.3}")),
                Cell::number(score.p_value, p_value),
            ]);
        }
        table
    }
}

impl Row for Report<Order> {
    fn row(&self) -> Cells {
        let Verdict { order, by, unit, given, entropy } = &self.verdict;
        vec![
            ("symbols", json!(self.input.symbols)),
            ("order", json!(order)),
            ("by", json!(by)),
            ("unit", json!(unit)),
            ("entropy", json!(entropy)),
            ("given", spelt(given)),
            ("findings", kinds(&self.findings)),
        ]
    }
}

impl fmt::Display for Report<Order> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let OrderEstimate { verdict, order, exhaustive, deepest_detectable, scores, .. } =
            &self.estimate;
        writeln!(f, "{}", self.answer())?;
        for finding in &self.findings[self.leading..] {
            writeln!(f, "{finding}")?;
        }
        let last = scores.len() - 1;
        if exhaustive.bic {
            write!(f, "No order past {last} could win by BIC.")?;
        } else {
            write!(f, "Orders past {last} were not examined, and one of them could win.")?;
        }
        let shown = if self.is_scored() { verdict.order } else { order.bic };
        let deepest = shown.max(*deepest_detectable);
        writeln!(f, " This much data can show orders up to {deepest}.\n")?;

        let table = self.table();
        writeln!(
            f,
            "{table}\nScores are in nats above the best. Each p-value is against the order before.\n{}",
            self.input
        )
    }
}
