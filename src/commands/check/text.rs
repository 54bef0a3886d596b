//! The text report of `check`.

use std::fmt;

use lagscan_scoring::check::ContextFit;
use serde_json::json;

use super::Check;
use crate::each::Cells;
use crate::text::{self, Cell, Table, counted, probability, spell_context};
use crate::{Report, Row};

impl fmt::Display for Report<Check> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (level, seen) = (self.level, self.contexts.seen);
        match self.blocks.iter().find(|blocks| !blocks.typical) {
            _ if self.typical => writeln!(f, "The data are typical of the model (level {level})."),
            Some(blocks) => writeln!(
                f,
                "The data are not typical of the model: chance does not explain the blocks of {} (level {level}).",
                counted(blocks.k as u64, "symbol")
            ),
            None => writeln!(
                f,
                "The data are not typical of the model: chance does not explain what follows its contexts (level {level})."
            ),
        }?;
        self.phase.iter().try_for_each(|phase| writeln!(f, "{phase}"))?;
        writeln!(f, "\n{}", self.table())?;
        writeln!(
            f,
            "Ratio error: the largest |frequency / probability - 1|. P-values allow for all the rows."
        )?;
        if self.simulated {
            writeln!(
                f,
                "The blocks' probabilities are simulated, and the p-values allow for that too."
            )?;
        }
        if self.fitted {
            writeln!(f, "The model is an estimate, and the p-values allow for its own error.")?;
        }
        if seen == 0 {
            writeln!(
                f,
                "No record is long enough to hold one of the model's contexts, so they went unchecked."
            )?;
        }
        writeln!(f, "{}", self.input)
    }
}

impl Report<Check> {
    pub(super) fn table(&self) -> Table {
        let verdict = |typical, impossible| match (typical, impossible) {
            (true, _) => Cell::new(true, "yes"),
            (false, 0) => Cell::new(false, "no"),
            (false, count) => Cell::new(false, format!("no: {count} impossible")),
        };
        let mut table = Table::new(["length", "ratio error", "in block", "p-value", "chance"]);
        for blocks in &self.blocks {
            table.row([
                Cell::plain(blocks.k),
                Cell::number(blocks.max_ratio_error, probability),
                spell_context(&blocks.block).into(),
                Cell::number(blocks.p_value, text::p_value),
                verdict(blocks.typical, blocks.impossible),
            ]);
        }
        let ContextFit { seen, impossible, p_value } = self.contexts;
        table.row([
            Cell::new((), counted(seen, "context")),
            Cell::new((), ""),
            Cell::new((), ""),
            Cell::number(p_value, text::p_value),
            verdict(p_value >= self.level, impossible),
        ]);
        table
    }
}

impl Row for Report<Check> {
    fn row(&self) -> Cells {
        vec![
            ("symbols", json!(self.input.symbols)),
            ("typical", json!(self.typical)),
            ("p_value", json!(self.p_value)),
        ]
    }
}
