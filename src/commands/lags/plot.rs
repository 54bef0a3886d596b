//! The picture of `lags`: how each lag acts, and from where on that is significant.

use lagscan_scoring::lags::{Curve, Effect, Method, Stop};
use lagscan_scoring::strata::DEFAULT_LEVEL;

use super::Lags;
use crate::Report;
use crate::plot::{Axis, Bar, Bars, Chart, Mark, Plot, Series};
use crate::text::Speller;

/// Short lags are the usual ones, and on a linear axis of more than this many they would merge.
const LINEAR_LAGS: u64 = 500;

impl Plot for Report<Lags> {
    fn svg(&self) -> String {
        let title = self.title_with("How each lag acts", [self.opening()]);
        match self.overview.curves() {
            // The methods that scan no lags have only the effects of those that they were given.
            curves if curves.is_empty() => {
                let title = title + "\nBars: the effect of each lag, given the chosen ones.";
                Bars { title, bars: self.effects.iter().map(bar).collect() }.svg()
            }
            curves => self.chart(title, curves).svg(),
        }
    }
}

impl Report<Lags> {
    fn chart(&self, title: String, mut curves: Vec<Curve>) -> Chart {
        let sources = self.sources.iter().map(|source| Some(&source.name));
        let names = Vec::from_iter([None].into_iter().chain(sources));
        let mut marks = Vec::new();
        for (name, Curve { points, .. }) in names.iter().zip(&mut curves) {
            for own in self.kept().filter(|own| own.at.source.as_ref() == *name) {
                let lag = own.at.lag as f64;
                let place = points.partition_point(|point| point.0 < lag);
                if self.method == Method::Test {
                    points.retain(|point| point.0 != lag);
                    points.insert(place, (lag, self.overview.value_of(own)));
                }
                let either_way = if own.sign == Some(0) { " (either way)" } else { "" };
                let at = points[place.min(points.len() - 1)];
                marks.push(Mark { label: format!("{}{either_way}", own.at.lag), at });
            }
        }
        let shown = match (self.method, self.stop) {
            _ if !self.relations.is_empty() => "The ringed lags are shown given each other.",
            (Method::Test, Some(Stop::Evidence | Stop::MaxLag)) => {
                "Each lag is shown given the ringed ones."
            }
            (Method::Test, _) => {
                "A limit stopped the search, so more lags than the ringed ones may matter."
            }
            _ => "Each lag is shown alone, and the chosen ones are ringed.",
        };
        let y = match self.overview.has_signs {
            true => {
                let speller = Speller::new(&self.input.alphabet);
                let symbol = speller.name(self.input.alphabet.len() - 1);
                Axis::linear(&format!("change in P({symbol}) by the symbol at that lag"))
            }
            false => Axis::log_from_zero("evidence for that lag, in standard errors"),
        };
        let name =
            |name: Option<&String>| name.map_or("its own past".into(), |name| format!("{name:?}"));
        Chart {
            title: if marks.is_empty() { title } else { format!("{title}\n{shown}") },
            x: if self.max_lag > LINEAR_LAGS { Axis::log("lag") } else { Axis::whole("lag") },
            y,
            bounds: self.bounds(&curves),
            series: Vec::from_iter(
                names
                    .into_iter()
                    .zip(curves)
                    .map(|(own, curve)| Series { name: name(own), points: curve.points }),
            ),
            marks,
        }
    }

    /// The lines of significance, from the first lag to the last. Only the first has a name.
    fn bounds(&self, curves: &[Curve]) -> Vec<Series> {
        let sides: &[f64] = if self.overview.has_signs { &[1.0, -1.0] } else { &[1.0] };
        let mut name = format!("significant at level {}", self.level.unwrap_or(DEFAULT_LEVEL));
        let mut lines = Vec::new();
        for Curve { bound, .. } in curves {
            let Some((first, last)) = bound.first().zip(bound.last()) else { continue };
            let whole = [&[(1.0, first.1)], &bound[..], &[(self.max_lag as f64, last.1)]].concat();
            for side in sides {
                let points = whole.iter().map(|&(lag, size)| (lag, side * size)).collect();
                lines.push(Series { name: std::mem::take(&mut name), points });
            }
        }
        lines
    }
}

fn bar(effect: &Effect) -> Bar {
    Bar {
        label: format!("lag {}", effect.at),
        value: effect.effect,
        note: format!("{:.3}, {}", effect.effect, if effect.kept { "chosen" } else { "dropped" }),
        group: usize::from(!effect.kept),
    }
}
