//! The text report of `order`.

use std::fmt;

use lagscan_scoring::order::OrderEstimate;

use super::{Basis, Order, Verdict};
use crate::relations::sentence;
use crate::text::{Table, p_value};
use crate::{Finding, Report};

/// The verdict as a sentence, without its full stop.
pub(super) fn headline(verdict: &Verdict) -> String {
    let by = match verdict.by {
        Basis::Recurrence => "a linear recurrence",
        Basis::Kt => "KT",
        _ => "BIC",
    };
    format!("The Markov order is {} by {by}", verdict.order)
}

impl fmt::Display for Report<Order> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let OrderEstimate { verdict, order, exhaustive, deepest_detectable, scores, .. } =
            &self.estimate;
        let (leading, explained) = self.findings.split_at(self.leading);
        for finding in leading {
            match &self.recurrence {
                Some(recurrence) => writeln!(f, "{}", sentence(recurrence, &self.input))?,
                None => writeln!(f, "{finding}")?,
            }
        }
        let caveat = match leading {
            [] | [Finding::Recurrence { .. }] => "",
            [Finding::Repeats { .. }] => ", which does not explain that",
            _ => ", which may reflect that and not memory",
        };
        write!(f, "{}{caveat}. ", headline(verdict))?;
        match verdict.by {
            Basis::Bic => writeln!(f, "KT gives {} and NML {}.", order.kt, order.nml),
            Basis::Recurrence => writeln!(
                f,
                "From the counts of blocks, BIC gives {}, KT {} and NML {}.",
                order.bic, order.kt, order.nml
            ),
            _ => writeln!(
                f,
                "BIC, whose penalty hides it, gives {}, and NML {}.",
                order.bic, order.nml
            ),
        }?;
        for finding in explained {
            writeln!(f, "{finding}")?;
        }
        let last = scores.len() - 1;
        if exhaustive.bic {
            write!(f, "No order past {last} could win by BIC.")?;
        } else {
            write!(f, "Orders past {last} were not examined, and one of them could win.")?;
        }
        let shown = if self.recurrence.is_some() { order.bic } else { verdict.order };
        let deepest = shown.max(*deepest_detectable);
        writeln!(f, " This much data can show orders up to {deepest}.\n")?;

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
                    .chain(criteria)
                    .chain([format!("{:.3}", score.posterior)])
                    .chain(score.p_value.map(p_value)),
            );
        }
        writeln!(
            f,
            "{table}\nScores are in nats above the best. Each p-value is against the order before.\n{}",
            self.input
        )
    }
}
