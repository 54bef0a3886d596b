//! The text report of `predict`.

use std::fmt;

use super::Prediction;
use crate::Report;
use crate::text::{Speller, Table, counted, probability};

impl fmt::Display for Report<Prediction> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 10;
        let (speller, mut ranked) =
            (Speller::new(&self.alphabet), Vec::from_iter(0..self.next.len()));
        ranked.sort_by(|&a, &b| self.next[b].total_cmp(&self.next[a]));
        let (name, p) = (speller.name(ranked[0]), probability(self.next[ranked[0]]));
        writeln!(f, "The next symbol is most likely {name}, with probability {p}.")?;
        let mut table = Table::new(["symbol", "probability"]);
        for &symbol in ranked.iter().take(SHOWN) {
            table.row([speller.name(symbol), &probability(self.next[symbol])]);
        }
        writeln!(f, "\n{table}")?;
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
