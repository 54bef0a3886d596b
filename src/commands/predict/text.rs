//! The text report of `predict`.

use std::fmt;

use super::Prediction;
use crate::Report;
use crate::text::{Cell, Table, counted, probability, quote};

impl Report<Prediction> {
    /// The symbols, from the most likely to the least.
    fn ranked(&self) -> Vec<usize> {
        let mut ranked = Vec::from_iter(0..self.next.len());
        ranked.sort_by(|&a, &b| self.next[b].total_cmp(&self.next[a]));
        ranked
    }

    pub(super) fn table(&self) -> Table {
        self.likeliest(usize::MAX)
    }

    fn likeliest(&self, most: usize) -> Table {
        let mut table = Table::new(["symbol", "probability"]);
        for symbol in self.ranked().into_iter().take(most) {
            let name = &self.alphabet[symbol];
            table.row([Cell::new(name, quote(name)), Cell::number(self.next[symbol], probability)]);
        }
        table
    }
}

impl fmt::Display for Report<Prediction> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 10;
        let best = self.ranked()[0];
        let (name, p) = (quote(&self.alphabet[best]), probability(self.next[best]));
        writeln!(f, "The next symbol is most likely {name}, with probability {p}.")?;
        writeln!(f, "\n{}", self.likeliest(SHOWN))?;
        let (bits, accuracy) = (self.bits_per_symbol, 100.0 * self.accuracy);
        if self.impossible > 0 {
            write!(
                f,
                "The model rules out {} of the data, so its loss is infinite",
                counted(self.impossible, "symbol")
            )?;
        } else {
            write!(f, "On these data the model loses {bits:.4} bits a symbol")?;
        }
        writeln!(f, ", and its best guess is right {accuracy:.1} % of the time.")?;
        self.phase.iter().try_for_each(|phase| writeln!(f, "{phase}"))?;
        writeln!(f, "{}", self.input)
    }
}
