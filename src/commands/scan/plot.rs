//! The picture of `scan`: the shares in each window, with the changes marked.

use super::{Scan, Window};
use crate::findings::sentences;
use crate::plot::{Axis, Chart, Mark, Plot, Series};
use crate::text::{Speller, counted, with_commas};
use crate::{Report, Unit};

/// More changes than this are marked without their positions.
const NAMED_CHANGES: usize = 6;

impl Plot for Report<Scan> {
    fn svg(&self) -> String {
        let windows = if self.windows.is_empty() { &self.overview } else { &self.windows };
        let curve = |name: String, of: &dyn Fn(&Window) -> f64| {
            let filled =
                windows.iter().filter(|window| window.shares.iter().any(|&share| share > 0.0));
            Series {
                name,
                points: filled
                    .map(|window| ((window.from + window.to) as f64 / 2.0, of(window)))
                    .collect(),
            }
        };
        let (speller, shown, later) =
            (Speller::new(&self.input.alphabet), self.shown(), &self.segments[1..]);
        let shares = shown.iter().map(|&symbol| {
            curve(format!("P({})", speller.name(symbol)), &|window| window.shares[symbol])
        });
        let marks = later.iter().map(|segment| Mark {
            label: if later.len() <= NAMED_CHANGES {
                with_commas(segment.from)
            } else {
                String::new()
            },
            at: (segment.from as f64, segment.shares[shown[0]]),
        });
        let mut notes = sentences(&self.findings, Unit::Symbol, &self.input);
        let symbols = self.input.alphabet.len();
        if symbols > shown.len().max(2) {
            notes
                .push(format!("The {} most frequent of {symbols} symbols are drawn.", shown.len()));
        }
        let chart = Chart {
            title: self
                .title_with(&format!("Found {}", counted(later.len() as u64, "change")), notes),
            x: Axis::whole("position"),
            y: Axis::fitted(&format!("share in each window of {}", with_commas(windows[0].to))),
            series: shares
                .chain([curve("same as the last".into(), &|window| window.repeats)])
                .collect(),
            marks: marks.collect(),
            ..Chart::default()
        };
        chart.svg()
    }
}
