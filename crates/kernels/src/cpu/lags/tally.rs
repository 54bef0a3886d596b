//! The correlations that a worker has summed, and how they become the table of a scan.
//!
//! Of 10 positions of a class, let plane 1 have 6 at some lag, and plane 0, the missing, have 1. Then
//! the class has 6 at symbol 1 of that lag, and 10 - 6 - 1 = 3 at symbol 0.

use rayon::prelude::*;

use super::frame::{Frame, Spared};
use super::plane::Plane;
use crate::LagScan;
use crate::cpu::vector::prefetch_all;

/// For each class and plane of the source, a count for each bit of the history.
pub(super) struct Tally {
    pub lags: usize,
    pub symbols: usize,
    /// The positions of each class.
    pub totals: Vec<u64>,
    /// By class and plane, where its row starts, once it has one.
    starts: Vec<Option<usize>>,
    /// The rows in the order of their first use, so that those never used are never touched.
    counts: Vec<u64>,
    used: usize,
}

impl Tally {
    pub fn new(scan: &LagScan, classes: usize) -> Self {
        let (lags, symbols) = (scan.lag_count() as usize, scan.source.alphabet());
        let (starts, counts) =
            (vec![None; classes * symbols], crate::zeroed::zeros(classes * symbols * lags));
        Self { lags, symbols, totals: vec![0; classes], starts, counts, used: 0 }
    }

    #[inline]
    pub fn row(&mut self, class: usize, symbol: usize) -> &mut [u64] {
        let start = self.starts[class * self.symbols + symbol].get_or_insert(self.used);
        self.used = self.used.max(*start + self.lags);
        &mut self.counts[*start..][..self.lags]
    }

    /// Counts every position of `frame` as if it were of class 0. From one lag to the next, the sum
    /// over all positions only loses one bit of the plane and gains another.
    pub fn add_margins(&mut self, frame: &Frame) {
        self.totals[0] += frame.len as u64;
        frame.past.for_each_value(&mut |symbol, plane| {
            let mut oldest = Plane::ones(plane.level, frame.len);
            oldest.keep(&plane, true);
            let mut sum = oldest.count_ones();
            for (start, counts) in (0..).step_by(64).zip(self.row(0, symbol).chunks_mut(64)) {
                let (leaving, entering) = (plane.word_at(start), plane.word_at(start + frame.len));
                for (bit, count) in counts.iter_mut().enumerate() {
                    *count += sum;
                    sum = sum + (entering >> bit & 1) - (leaving >> bit & 1);
                }
            }
        });
    }
}

/// Writes the counts of `scan` to `table`, from the tallies of its classes and of its margins.
pub(super) fn write_table(
    scan: &LagScan,
    spared: Spared,
    tallies: &[Tally],
    margins: &[Tally],
    table: &mut [u64],
) {
    let (symbols, presents) = (scan.source.alphabet(), scan.target.alphabet());
    let (tallies, margins) = (Scatter::new(tallies, presents), Scatter::new(margins, 1));
    let cells = tallies.totals.len();
    let lags_per_chunk = (2048 / cells).max(8);
    let write = |(index, chunk): (usize, &mut [u64])| {
        let (first, lags) = (index * lags_per_chunk, chunk.len() / cells);
        tallies.write(first, chunk);
        match (spared, scan.given.last()) {
            (Spared::Given(symbol, coarser), Some(last)) => {
                let first = (scan.lags.start - coarser.lags.start) as usize + first;
                let sums = &coarser.counts[first * coarser.cells_per_lag()..];
                subtract(chunk, sums, last.series.alphabet(), symbols * presents, symbol);
            }
            (Spared::Present(symbol), _) => {
                let mut sums = vec![0; lags * symbols];
                margins.write(first, &mut sums);
                subtract(chunk, &sums, presents, 1, symbol);
            }
            _ => {}
        }
    };
    if table.len() < 1 << 17 {
        table.chunks_mut(lags_per_chunk * cells).enumerate().for_each(write);
    } else {
        table.par_chunks_mut(lags_per_chunk * cells).enumerate().for_each(write);
    }
}

/// With `table` indexed by `[outer][digit][inner]` and `sums` by `[outer][inner]`, replaces the
/// counts at digit `spared` by what all the digits leave of the sum.
fn subtract(table: &mut [u64], sums: &[u64], digits: usize, inner: usize, spared: usize) {
    for (counts, sums) in table.chunks_exact_mut(digits * inner).zip(sums.chunks_exact(inner)) {
        for (cell, sum) in sums.iter().enumerate() {
            let counted: u64 = (0..digits).map(|digit| counts[digit * inner + cell]).sum();
            counts[spared * inner + cell] = sum.wrapping_sub(counted);
        }
    }
}

/// Where the rows of some tallies go in the table of a lag.
struct Scatter<'a> {
    /// The table if the source were all symbol 0.
    totals: Vec<u64>,
    /// Each row, the cell of its class at symbol 0, and how far beyond that its own cell lies.
    rows: Vec<(&'a [u64], usize, usize)>,
}

impl<'a> Scatter<'a> {
    fn new(tallies: &'a [Tally], presents: usize) -> Self {
        let (mut totals, mut rows) = (vec![0; tallies[0].starts.len()], Vec::new());
        for tally in tallies {
            for (class, planes) in tally.starts.chunks(tally.symbols).enumerate() {
                let home = class / presents * presents * tally.symbols + class % presents;
                totals[home] += tally.totals[class];
                rows.extend(planes.iter().enumerate().filter_map(|(symbol, &start)| {
                    Some((&tally.counts[start?..][..tally.lags], home, symbol * presents))
                }));
            }
        }
        // The tables are then written from end to end.
        rows.sort_by_key(|&(_, home, beyond)| home + beyond);
        Self { totals, rows }
    }

    /// Writes the tables of the lags from the `first` on.
    fn write(&self, first: usize, tables: &mut [u64]) {
        let cells = self.totals.len();
        let lags = tables.len() / cells;
        for (count, total) in tables.iter_mut().zip(self.totals.iter().cycle()) {
            *count = *total;
        }
        for (index, &(row, home, beyond)) in self.rows.iter().enumerate() {
            if let Some((coming, ..)) = self.rows.get(index + 16) {
                prefetch_all(&coming[row.len() - first - lags..][..1]);
                prefetch_all(&coming[row.len() - first - 1..][..1]);
            }
            let history = &row[row.len() - first - lags..][..lags];
            for (lag, &count) in history.iter().rev().enumerate() {
                tables[lag * cells + home] -= count;
                if beyond > 0 {
                    tables[lag * cells + home + beyond] += count;
                }
            }
        }
    }
}
