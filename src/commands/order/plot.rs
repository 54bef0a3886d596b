//! The picture of `order`: the entropy, and each criterion, against the order.

use lagscan_scoring::order::{Criteria, Score};

use super::Order;
use crate::Report;
use crate::plot::{Axis, Chart, Mark, Plot, Series};

const CAUTION: &str =
    "Deep orders lower the entropy by chance alone; the criteria charge for that.";

impl Plot for Report<Order> {
    fn svg(&self) -> String {
        let curve = |name: &str, best: usize, of: fn(&Score) -> f64| {
            let least = of(&self.scores[best]);
            let points = self.scores.iter().map(|score| (score.k as f64, of(score) - least));
            Series { name: format!("{name}: order {best}"), points: points.collect() }
        };
        let Criteria { bic, kt, nml } = self.order;
        let verdict = self.is_scored().then(|| &self.scores[self.verdict.order]);
        let mark = |height: fn(&Score) -> f64| {
            Vec::from_iter(
                verdict.map(|own| Mark { label: String::new(), at: (own.k as f64, height(own)) }),
            )
        };
        let later = self.findings[self.leading..].iter().map(ToString::to_string);
        let entropies = self.scores.iter().map(|score| (score.k as f64, score.entropy_rate));
        let entropy = Chart {
            title: self.title_with(
                "How much each order explains",
                [self.answer()].into_iter().chain(later).chain([CAUTION.into()]),
            ),
            x: Axis::whole("order"),
            y: Axis::fitted("entropy, in bits a symbol"),
            series: vec![Series { name: String::new(), points: entropies.collect() }],
            marks: mark(|own| own.entropy_rate),
            ..Chart::default()
        };
        let criteria = Chart {
            x: Axis::whole("order"),
            y: Axis::log_from_zero("nats above the criterion's best"),
            series: vec![
                curve("BIC", bic, |score| score.bic),
                curve("KT", kt, |score| score.kt),
                curve("NML", nml, |score| score.nml),
            ],
            marks: mark(|_| 0.0),
            ..Chart::default()
        };
        [entropy, criteria].svg()
    }
}
