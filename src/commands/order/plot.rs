//! The picture of `order`: each criterion against the order.

use lagscan_scoring::order::{Criteria, Score};

use super::Order;
use super::text::headline;
use crate::Report;
use crate::plot::{Axis, Chart, Mark, Plot, Series};

impl Plot for Report<Order> {
    fn svg(&self) -> String {
        let curve = |name: &str, best: usize, of: fn(&Score) -> f64| {
            let least = of(&self.scores[best]);
            let points = self.scores.iter().map(|score| (score.k as f64, of(score) - least));
            Series { name: format!("{name}: order {best}"), points: points.collect() }
        };
        let Criteria { bic, kt, nml } = self.order;
        let mark = Mark { label: String::new(), at: (self.verdict.order as f64, 0.0) };
        let chart = Chart {
            title: match &self.verdict.given {
                Some(given) => format!("{}, given {given}", headline(&self.verdict)),
                None => headline(&self.verdict),
            },
            x: Axis::whole("order k"),
            y: Axis::log_from_zero("nats above the criterion's best"),
            series: vec![
                curve("BIC", bic, |score| score.bic),
                curve("KT", kt, |score| score.kt),
                curve("NML", nml, |score| score.nml),
            ],
            marks: Vec::from_iter(self.is_scored().then_some(mark)),
        };
        chart.svg()
    }
}
