//! The picture of `lags`: a score against the lag.

use lagscan_scoring::lags::{Effect, NamedLag};

use super::Lags;
use crate::Report;
use crate::plot::{Axis, Bar, Bars, Chart, Mark, Plot, Series};

impl Plot for Report<Lags> {
    fn svg(&self) -> String {
        if self.first_nu.is_empty() {
            return judged(&self.effects).svg();
        }
        let curves: Vec<&[f64]> = self.first_nu.chunks(self.max_lag as usize).collect();
        let names = [None].into_iter().chain(self.sources.iter().map(|source| Some(&source.name)));
        let names: Vec<Option<&String>> = names.collect();
        let series = curves.iter().zip(&names).map(|(nu, name)| Series {
            name: name.map_or("its own past".into(), |name| format!("{name:?}")),
            points: (1..).map(f64::from).zip(nu.iter().copied()).collect(),
        });
        let mark = |NamedLag { lag, source }: &NamedLag| {
            let curve = curves.get(names.iter().position(|&name| name == source.as_ref())?)?;
            Some(Mark { label: lag.to_string(), at: (*lag as f64, *curve.get(*lag as usize - 1)?) })
        };
        let kept = self.effects.iter().filter(|effect| effect.kept);
        let chart = Chart {
            title: "Dependence on each lag alone; the chosen lags are ringed".into(),
            // Short lags are the usual ones, and on a linear axis of thousands they would merge.
            x: if self.max_lag > 500 { Axis::log("lag") } else { Axis::whole("lag") },
            y: Axis::linear("ν"),
            series: series.collect(),
            marks: kept.filter_map(|effect| mark(&effect.at)).collect(),
        };
        chart.svg()
    }
}

/// The methods that scan no lags have only the effects of those that they were given.
fn judged(effects: &[Effect]) -> Bars {
    let bar = |effect: &Effect| Bar {
        label: format!("lag {}", effect.at),
        value: effect.effect,
        note: format!("{:.3}, {}", effect.effect, if effect.kept { "chosen" } else { "dropped" }),
        group: usize::from(!effect.kept),
    };
    Bars {
        title: "Effect of each lag, given the chosen ones".into(),
        bars: effects.iter().map(bar).collect(),
    }
}
