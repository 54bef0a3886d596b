//! The text report of `scan`.

use std::fmt;

use super::{LongestRun, Scan, Window, byte_offsets};
use crate::Report;
use crate::findings::sentences;
use crate::text::{Speller, Table, counted, shown_symbols, with_commas};

impl Report<Scan> {
    /// The symbols whose shares there is room for.
    pub(super) fn shown(&self) -> Vec<usize> {
        let count = |symbol: usize| {
            self.segments
                .iter()
                .map(|part| part.shares[symbol] * (part.to - part.from) as f64)
                .sum::<f64>() as u64
        };
        shown_symbols(&Vec::from_iter((0..self.input.alphabet.len()).map(count)))
    }
}

impl fmt::Display for Report<Scan> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (speller, shown) = (Speller::new(&self.input.alphabet), self.shown());
        match self.segments.len() as u64 - 1 {
            0 if self.findings.is_empty() => {
                writeln!(f, "No change in the frequencies or the transitions was found.")?
            }
            0 => {}
            changes => writeln!(f, "Found {}.", counted(changes, "change"))?,
        }
        sentences(&self.findings, crate::Unit::Symbol, &self.input)
            .iter()
            .try_for_each(|sentence| writeln!(f, "{sentence}"))?;
        let LongestRun { ref symbol, from, length } = self.longest_run;
        let byte = byte_offsets(&self.input, from, from)
            .map(|[byte, _]| format!(" (byte {})", with_commas(byte)));
        let (length, from) = (with_commas(length), with_commas(from));
        writeln!(
            f,
            "The longest run is {length} of {symbol:?}, from position {from}{}.\n",
            byte.unwrap_or_default()
        )?;

        let has_bytes = self.segments[0].bytes.is_some();
        let places = ["from", "to", "from byte", "to byte"]
            .map(String::from)
            .into_iter()
            .take(if has_bytes { 4 } else { 2 });
        let mut table = Table::new(
            places.chain(headings(&speller, &shown)).chain(["order".into(), "bits/symbol".into()]),
        );
        for segment in &self.segments {
            let places =
                [segment.from, segment.to].into_iter().chain(segment.bytes.into_iter().flatten());
            let shares = shown.iter().map(|&symbol| format!("{:.6}", segment.shares[symbol]));
            let rest = [segment.order.to_string(), format!("{:.6}", segment.entropy)];
            table.row(places.map(|place| place.to_string()).chain(shares).chain(rest));
        }
        writeln!(f, "{table}")?;
        if !self.windows.is_empty() {
            let mut table = Table::new(Window::header(&speller, &shown));
            self.windows.iter().for_each(|window| table.row(window.cells(&shown)));
            writeln!(f, "{table}")?;
        }
        writeln!(f, "{}", self.input)
    }
}

fn headings(speller: &Speller, shown: &[usize]) -> Vec<String> {
    shown.iter().map(|&symbol| format!("P({})", speller.name(symbol))).collect()
}

impl Window {
    pub(super) fn header(speller: &Speller, shown: &[usize]) -> Vec<String> {
        [
            vec!["from".into(), "to".into()],
            headings(speller, shown),
            vec!["repeats".into(), "entropy".into()],
        ]
        .concat()
    }

    pub(super) fn cells(&self, shown: &[usize]) -> Vec<String> {
        let numbers =
            shown.iter().map(|&symbol| self.shares[symbol]).chain([self.repeats, self.entropy]);
        [self.from, self.to]
            .iter()
            .map(u64::to_string)
            .chain(numbers.map(|number| format!("{number:.6}")))
            .collect()
    }
}
