//! The picture of `fit`: a row of probabilities and intervals for each context.

use super::Fit;
use crate::Report;
use crate::plot::laws::{Panel, Row, shortened};
use crate::plot::{Plot, picture};
use crate::text::{Speller, shown_symbols};

const MAX_ROWS: usize = 32;

impl Plot for Report<Fit> {
    fn svg(&self) -> String {
        let speller = Speller::new(&self.input.alphabet);
        let symbols = shown_symbols(&self.transitions.frequencies());
        let row = |&code: &u64| {
            let law = self.transitions.law(code);
            let known = symbols.iter().filter(|_| self.transitions.is_known(&law));
            Row {
                label: shortened(&self.transitions.spell(code, &speller), 40),
                count: law.count,
                dots: known
                    .map(|&symbol| [law.low[symbol], law.p[symbol], law.high[symbol]])
                    .collect(),
            }
        };
        let rows: Vec<Row> = self.transitions.shown(MAX_ROWS).iter().map(row).collect();
        let seen: u64 = rows.iter().map(|row| row.count).sum();
        let part = if seen < self.positions { ", most frequent contexts" } else { "" };
        let title = format!(
            "Fitted {}: {} % intervals{part}",
            self.title(),
            (100.0 * self.confidence) as f32
        );
        let panel = Panel::new(&speller, &symbols, rows, true);
        picture(&title, panel.height(), |area| panel.draw(area, 16))
    }
}
