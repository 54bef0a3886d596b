//! The text report of `scan`.

use std::fmt;

use super::{LongestRun, Scan, Window, byte_offsets};
use crate::Report;
use crate::findings::sentences;
use crate::text::{Cell, Speller, Table, counted, shown_symbols, with_commas};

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

    pub(super) fn table(&self) -> Table {
        let all = Vec::from_iter(0..self.input.alphabet.len());
        if self.windows.is_empty() { self.segment_table(&all) } else { self.window_table(&all) }
    }

    fn segment_table(&self, shown: &[usize]) -> Table {
        let places = ["from", "to", "from byte", "to byte"].map(Cell::from).into_iter();
        let places = places.take(if self.segments[0].bytes.is_some() { 4 } else { 2 });
        let speller = Speller::new(&self.input.alphabet);
        let shares = speller.headings(shown).map(Cell::from);
        let mut table =
            Table::new(places.chain(shares).chain(["order".into(), "bits/symbol".into()]));
        for segment in &self.segments {
            let places =
                [segment.from, segment.to].into_iter().chain(segment.bytes.into_iter().flatten());
            let shares = shown.iter().map(|&symbol| real(segment.shares[symbol]));
            let rest = [Cell::plain(segment.order), real(segment.entropy)];
            table.row(places.map(Cell::plain).chain(shares).chain(rest));
        }
        table
    }

    fn window_table(&self, shown: &[usize]) -> Table {
        let mut table = Table::new(Window::header(&Speller::new(&self.input.alphabet), shown));
        self.windows.iter().for_each(|window| table.row(window.cells(shown)));
        table
    }
}

fn real(number: f64) -> Cell {
    Cell::new(number, format!("{number:.6}"))
}

impl fmt::Display for Report<Scan> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.shown();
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

        writeln!(f, "{}", self.segment_table(&shown))?;
        if !self.windows.is_empty() {
            writeln!(f, "{}", self.window_table(&shown))?;
        }
        writeln!(f, "{}", self.input)
    }
}

impl Window {
    pub(super) fn header(speller: &Speller, shown: &[usize]) -> Vec<Cell> {
        let places = ["from", "to"].map(Cell::from).into_iter();
        places
            .chain(speller.headings(shown).map(Cell::from))
            .chain(["repeats", "entropy"].map(Cell::from))
            .collect()
    }

    pub(super) fn cells(&self, shown: &[usize]) -> Vec<Cell> {
        let numbers =
            shown.iter().map(|&symbol| self.shares[symbol]).chain([self.repeats, self.entropy]);
        [self.from, self.to].map(Cell::plain).into_iter().chain(numbers.map(real)).collect()
    }
}
