//! Proposes where a sequence changes, from the pairs of symbols in each of its windows.
//!
//! Stretches of every scale are set against the rest of the segment that holds them. The one that
//! differs most is cut out, its edges are moved to the very position, and the parts are searched again.

use std::cell::LazyCell;
use std::collections::BinaryHeap;
use std::ops::Range;

use lagscan_kernels::{Engine, PairCells, Sequence, Streak};
use rayon::prelude::*;

use super::tables::{add, freedom, nats};
use crate::tail::ln_chi_square_tail;

/// The most windows, and the most counts in them.
const MAX_WINDOWS: u64 = 1 << 16;
const MAX_CELLS: u64 = 1 << 20;
/// Fewer windows are searched sooner than another thread wakes.
const PARALLEL_WINDOWS: usize = 1 << 12;
/// The most windows of an overview.
const OVERVIEW: usize = 512;
/// The wandering at one scale is measured on at least so many triples of stretches, and at most.
const TRIPLES: (usize, usize) = (48, 512);
/// By chance that measure is up to this many times too large.
const WANDERING_NOISE: f64 = 1.6;
/// An edge is sought this many windows to each side, and all edges so many times.
const EDGE_WINDOWS: u64 = 3;
const EDGE_ROUNDS: usize = 3;

/// The counts of [`PairCells`] in each window, as running sums.
pub(super) struct Windows {
    pub cells: PairCells,
    /// The positions in a window.
    pub len: u64,
    sums: Vec<u64>,
}

impl Windows {
    /// The length that suits `sequence`.
    pub fn len_for(sequence: Sequence) -> u64 {
        let most =
            MAX_WINDOWS.min(MAX_CELLS / PairCells { alphabet: sequence.alphabet() }.count() as u64);
        (sequence.len().isqrt() / 2).max(sequence.len() / most).max(8).next_power_of_two()
    }

    pub fn new(mut sums: Vec<u64>, alphabet: usize, len: u64) -> Self {
        let (cells, mut rest) = (PairCells { alphabet }, &mut sums[..]);
        while let Some(before) = rest.split_off_mut(..cells.count()) {
            add(rest, before);
        }
        Self { cells, len, sums }
    }

    fn count(&self) -> usize {
        self.sums.len() / self.cells.count()
    }

    #[inline]
    fn before(&self, window: usize) -> &[u64] {
        let (cells, none) = (self.cells.count(), &[0; 2 * 256]);
        window.checked_sub(1).map_or(&none[..cells], |last| &self.sums[last * cells..][..cells])
    }

    fn within(&self, windows: Range<usize>) -> Vec<u64> {
        difference(self.before(windows.end), self.before(windows.start))
    }

    /// The counts of all windows.
    pub fn total(&self) -> &[u64] {
        self.before(self.count())
    }

    /// The length and the counts of windows that are few enough to draw, and long enough to be steady.
    pub fn overview(&self) -> (u64, Vec<u64>) {
        let joined = self.count().div_ceil(OVERVIEW).max(1);
        let pairs = (0..self.count())
            .step_by(joined)
            .flat_map(|first| self.within(first..self.count().min(first + joined)));
        (self.len * joined as u64, pairs.collect())
    }

    /// The counts at any `positions` of the `sequence` whose windows these are.
    pub fn at(&self, sequence: Sequence, positions: Range<u64>, engine: &Engine) -> Vec<u64> {
        let [start, end] = [positions.start, positions.end].map(|position| {
            let mut counts = engine.count_pairs(sequence, position - position % self.len..position);
            add(&mut counts, self.before((position / self.len) as usize));
            counts
        });
        difference(&end, &start)
    }

    /// Twice the nats saved by giving the `part` of `whole` laws of its own.
    fn gain(&self, part: Range<usize>, whole: &[u64]) -> f64 {
        let (row, inside) = (self.cells.row(), self.within(part));
        2.0 * (nats(whole, row) - nats(&inside, row) - nats(&difference(whole, &inside), row))
    }

    /// How many times more neighbouring stretches typically differ than those of a chain of order 1.
    /// Memory that reaches further does that all along, where changes and trends do not.
    pub fn wandering(&self) -> f64 {
        let degrees = freedom(self.total(), self.cells.row()).max(1.0);
        let median = degrees * (1.0 - 2.0 / (9.0 * degrees)).powi(3);
        let at_scale = |len: usize| {
            let triples = self.count() / (3 * len);
            let starts =
                (0..triples).step_by(triples.div_ceil(TRIPLES.1)).map(|triple| 3 * len * triple);
            let mut gains = Vec::from_iter(
                starts.map(|at| self.gain(at + len..at + 2 * len, &self.within(at..at + 3 * len))),
            );
            let middle = gains.len() / 2;
            *gains.select_nth_unstable_by(middle, f64::total_cmp).1 / median / WANDERING_NOISE
        };
        let scales =
            (0..).map(|power| 1 << power).take_while(|len| self.count() / (3 * len) >= TRIPLES.0);
        scales.map(at_scale).fold(1.0, f64::max)
    }

    /// The part of `segment` that differs most from the rest, with its gain, if that is over `least`.
    fn oddest(&self, segment: Range<usize>, least: f64) -> Option<(f64, Range<usize>)> {
        let (whole, Range { start, end }) = (self.within(segment.clone()), segment);
        let (mut best, degrees) = ((least, start..start), freedom(&whole, self.cells.row()));
        let pearson = Pearson::new(&whole, self.cells.row());
        let offer = |best: &mut (f64, Range<usize>), part: Range<usize>| {
            // No divergence is greater than the χ² of the same laws. By chance both measures are about
            // the degrees of freedom, so only the excess can double.
            if 2.0 * pearson.of(self.before(part.start), self.before(part.end)) > best.0 + degrees {
                let gain = self.gain(part.clone(), &whole);
                if gain > best.0 {
                    *best = (gain, part);
                }
            }
        };
        let of_length = |power: u32| {
            let (mut best, len) = (best.clone(), 1_usize << power);
            for first in (start..end - len).step_by(len.div_ceil(2)).chain([end - len]) {
                offer(&mut best, first..first + len);
            }
            best
        };
        let powers = 0..(end - start).next_power_of_two().ilog2();
        let all: Vec<_> = match end - start {
            ..PARALLEL_WINDOWS => powers.map(of_length).collect(),
            _ => powers.into_par_iter().with_max_len(1).map(of_length).collect(),
        };
        best = all.into_iter().fold(best, |best, own| if own.0 > best.0 { own } else { best });
        if best.1.is_empty() {
            (start + 1..end).for_each(|cut| offer(&mut best, start..cut));
        }
        for _ in 0..if best.1.is_empty() { 0 } else { EDGE_ROUNDS } {
            let part = best.1.clone();
            let firsts = part.start.saturating_sub(2 * part.len()).max(start)..part.end;
            firsts.for_each(|first| offer(&mut best, first..part.end));
            let first = best.1.start;
            (first + 1..=end.min(part.end + 2 * part.len()))
                .for_each(|last| offer(&mut best, first..last));
            if best.1 == part {
                break;
            }
        }
        (!best.1.is_empty()).then_some(best)
    }

    /// At most so many positions at which the laws seem to change, if each stretch is judged at a
    /// level with this logarithm. They are edges of windows. Gains count less by the `wandering`.
    pub fn cuts(&self, ln_level: f64, most: usize, wandering: impl FnOnce() -> f64) -> Vec<u64> {
        let degrees = freedom(self.total(), self.cells.row()).max(1.0);
        let least = (1..)
            .map(|step| degrees + f64::from(step))
            .find(|&x| ln_chi_square_tail(x, degrees) < ln_level);
        let (least, wandering) = (least.expect("the tail falls"), LazyCell::new(wandering));
        let search = |segment: Range<usize>| {
            let (gain, part) = self.oddest(segment.clone(), least)?;
            let edges = [segment.start, part.start, part.end, segment.end];
            (gain > least * *wandering).then_some((gain as u64, edges))
        };
        let (mut cuts, mut waiting) = (Vec::new(), BinaryHeap::from_iter(search(0..self.count())));
        while let Some((_, edges)) = waiting.pop().filter(|_| cuts.len() + 2 <= most) {
            let inner = edges[1..3].iter().filter(|&&edge| edge != edges[0] && edge != edges[3]);
            cuts.extend(inner.map(|&edge| edge as u64 * self.len));
            waiting.extend(edges.windows(2).filter_map(|ends| search(ends[0]..ends[1])));
        }
        cuts.sort_unstable();
        cuts
    }

    /// Moves each cut to the position nearby that best parts the laws of its two sides.
    pub fn sharpen(&self, cuts: &mut [u64], sequence: Sequence, engine: &Engine) {
        let ln_laws = |positions: Range<u64>| {
            let (counts, row) = (self.at(sequence, positions, engine), self.cells.row());
            let of_row = |counts: &[u64]| {
                let total = counts.iter().sum::<u64>() as f64 + 0.5 * row as f64;
                Vec::from_iter(counts.iter().map(|&count| libm::log((count as f64 + 0.5) / total)))
            };
            Vec::from_iter(counts.chunks(row).flat_map(of_row))
        };
        for at in (0..EDGE_ROUNDS).flat_map(|_| 0..cuts.len()).collect::<Vec<_>>() {
            let (start, cut) = (at.checked_sub(1).map_or(0, |before| cuts[before]), cuts[at]);
            let (end, reach) =
                (cuts.get(at + 1).copied().unwrap_or(sequence.len()), EDGE_WINDOWS * self.len);
            let (left, right) = (ln_laws(start..cut), ln_laws(cut..end));
            let (first, mut before, mut sum, mut best) =
                (cut.saturating_sub(reach).max(start), None, 0.0, f64::MIN);
            sequence.slice(first..(cut + reach).min(end - 1)).for_each_symbol(|offset, symbol| {
                let before =
                    before.replace((offset + 1, symbol)).filter(|before| before.0 == offset);
                let cell = self.cells.of(before.map(|before| before.1), symbol);
                sum += left[cell] - right[cell];
                if sum > best {
                    (best, cuts[at]) = (sum, first + offset + 1);
                }
            });
        }
    }

    /// Whether the pooled pairs would make this `streak` only with a chance under e^`ln_level`.
    pub fn is_surprising(&self, streak: &Streak, ln_level: f64) -> bool {
        let symbol = usize::from(streak.symbol);
        let repeats =
            self.cells.repeats(self.total(), symbol).saturating_sub(streak.len - 1) as f64;
        let occurs = (self.cells.symbols(self.total())[symbol] - streak.len) as f64;
        (streak.len - 1) as f64 * libm::log((repeats + 0.5) / (occurs + 1.0)) < ln_level
    }
}

/// Pearson's χ² of a part of some counts against the rest, row by row.
struct Pearson {
    /// For each row that varies: its first cell, and 1 over its total.
    rows: Vec<(usize, f64)>,
    columns: usize,
    /// 1 over each count.
    inverses: Vec<f64>,
}

impl Pearson {
    fn new(whole: &[u64], columns: usize) -> Self {
        let inverse = |count: u64| 1.0 / count.max(1) as f64;
        let rows = (0..).step_by(columns).zip(whole.chunks(columns));
        let rows = rows.filter(|row| freedom(row.1, columns) > 0.0);
        let rows = rows.map(|(first, counts)| (first, inverse(counts.iter().sum()))).collect();
        Self { rows, columns, inverses: whole.iter().copied().map(inverse).collect() }
    }

    /// Of the part between two running sums.
    #[inline(always)]
    fn of(&self, start: &[u64], end: &[u64]) -> f64 {
        // A constant unrolls the loop.
        if self.columns == 2 { self.sum(start, end, 2) } else { self.sum(start, end, self.columns) }
    }

    #[inline(always)]
    fn sum(&self, start: &[u64], end: &[u64], columns: usize) -> f64 {
        let mut sum = 0.0;
        for &(first, inverse) in &self.rows {
            let (mut own, mut squares) = (0.0, 0.0);
            for cell in first..first + columns {
                let count = (end[cell] - start[cell]) as i64 as f64;
                (own, squares) = (own + count, squares + count * count * self.inverses[cell]);
            }
            let share = own * inverse;
            sum += (squares - own * share) / (share * (1.0 - share)).max(inverse / 2.0);
        }
        sum
    }
}

fn difference(more: &[u64], less: &[u64]) -> Vec<u64> {
    more.iter().zip(less).map(|(more, less)| more - less).collect()
}
