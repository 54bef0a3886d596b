//! The picture of `fit`: a row of probabilities and intervals for each context.

use super::Fit;
use crate::findings::sentences;
use crate::plot::laws::{Panel, Row, shortened};
use crate::plot::{Plot, picture};
use crate::text::Speller;
use crate::{Report, Unit};

const MAX_ROWS: usize = 32;

impl Plot for Report<Fit> {
    fn svg(&self) -> String {
        let (speller, table) = (Speller::new(&self.input.alphabet), &self.transitions);
        let row = |&code: &u64| {
            let law = table.law(code);
            let ends = |symbol: usize| [law.low[symbol], law.p[symbol], law.high[symbol]];
            (law.count > 0).then(|| Row {
                label: shortened(&table.spell(code, &speller), 40),
                count: law.count,
                law: (0..law.p.len()).map(ends).collect(),
            })
        };
        let panel = Panel::new(
            &self.input.alphabet,
            table.shown(MAX_ROWS).iter().filter_map(row).collect(),
            true,
        );

        let mut notes = sentences(&self.findings, Unit::Symbol, &self.input);
        let seen = table.counts().filter(|&(_, count)| count > 0).count();
        let rows = panel.rows.len();
        let remarks = [
            panel
                .is_dotted()
                .then(|| format!("Lines are {} % intervals.", (100.0 * self.confidence) as f32)),
            (rows < seen)
                .then(|| format!("These are the {rows} most frequent of {seen} contexts.")),
            (table.unseen() > 0)
                .then(|| format!("Contexts that never occur are left out: {}.", table.unseen())),
        ];
        notes.push(Vec::from_iter(remarks.into_iter().flatten()).join(" "));
        let title = self.title_with(&format!("Fitted {}", self.title()), notes);
        picture(&title, panel.height(), |area| panel.draw(area, 16))
    }
}
