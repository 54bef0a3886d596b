//! Segments as findings: the stretches that differ from the usual one, or a drift.

use std::ops::Range;

use super::surveyor::Surveyor;
use super::tables::Tables;
use crate::Finding;

/// Changes are a drift if a polynomial of this degree fits the shares in the windows as well as their
/// steps do, when each step but one costs so many variances, and if it explains so many by itself.
const DEGREE: i32 = 3;
const STEP_COST: f64 = 10.0;
const LEAST_EXPLAINED: f64 = 20.0;
/// A drift's range is that of so many equal parts.
const PARTS: u64 = 8;
/// The usual segment is the first that has this share of the length of the longest.
const NEARLY_LONGEST: f64 = 0.8;

impl Surveyor<'_> {
    /// What to say of these `segments`, which have these `tables`.
    pub(super) fn describe(&self, segments: &[Range<u64>], tables: &Tables) -> Vec<Finding> {
        if let Some(drift) = self.drift(segments) {
            return vec![drift];
        }
        let len = |index: usize| (segments[index].end - segments[index].start) as f64;
        let longest = (0..segments.len()).map(len).fold(0.0, f64::max);
        let usual = (0..segments.len())
            .find(|&index| len(index) >= NEARLY_LONGEST * longest)
            .expect("one is the longest");
        let differs = |&index: &usize| {
            index.abs_diff(usual) == 1
                || tables.ln_p(&[usual, index].map(|index| tables.stretches[index].clone()))
                    < self.ln_level_of_cut()
        };
        let (usual_shares, usual_repeats) = self.shares_at(segments[usual].clone());
        let change = |index: usize| {
            let (own, repeats) = self.shares_at(segments[index].clone());
            let symbol = most_moved(|symbol| (own[symbol] - usual_shares[symbol]).abs(), own.len());
            let (share, usual) = (own[symbol], usual_shares[symbol]);
            let is_of_repeats = (repeats - usual_repeats).abs() > 2.0 * (share - usual).abs();
            let Range { start: from, end: to } = segments[index];
            match is_of_repeats {
                true => {
                    Finding::Change { from, to, symbol: None, share: repeats, usual: usual_repeats }
                }
                false => Finding::Change {
                    from,
                    to,
                    symbol: Some(self.asked.alphabet[symbol].clone()),
                    share,
                    usual,
                },
            }
        };
        (0..segments.len()).filter(differs).map(change).collect()
    }

    fn drift(&self, segments: &[Range<u64>]) -> Option<Finding> {
        let edge = |part: u64| self.sequence.len() / PARTS * part;
        let mut parts =
            Vec::from_iter((0..PARTS).map(|part| self.shares_at(edge(part)..edge(part + 1)).0));
        parts.retain(|shares| shares.iter().sum::<f64>() > 0.0);
        let range = |symbol: usize| {
            parts.iter().fold((1.0, 0.0), |(least, most), part| {
                (part[symbol].min(least), part[symbol].max(most))
            })
        };
        let symbol =
            most_moved(|symbol| range(symbol).1 - range(symbol).0, self.sequence.alphabet());
        let (least, most) = range(symbol);
        let name = self.asked.alphabet[symbol].clone();
        self.is_smooth(symbol, segments).then_some(Finding::Drift { symbol: name, least, most })
    }

    /// Whether the share of `symbol` rather moves smoothly than steps from segment to segment.
    fn is_smooth(&self, symbol: usize, segments: &[Range<u64>]) -> bool {
        let (cells, (len, pairs)) = (self.windows.cells, self.windows.overview());
        let levels =
            Vec::from_iter(segments.iter().map(|own| self.shares_at(own.clone()).0[symbol]));
        // Each window's place from -1 to 1, the root of its size, and its share times that.
        let (mut places, mut weights, mut rest, mut of_steps) =
            (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for (window, counts) in (0..).zip(pairs.chunks(cells.count())) {
            let (middle, weight) =
                (window * len + len / 2, (counts.iter().sum::<u64>() as f64).sqrt());
            let (share, segment) = (
                cells.shares(counts)[symbol],
                segments.partition_point(|own| own.start <= middle) - 1,
            );
            of_steps += (weight * (share - levels[segment])).powi(2);
            places.push(2.0 * middle as f64 / self.sequence.len() as f64 - 1.0);
            weights.push(weight);
            rest.push(weight * share);
        }
        let (mut basis, mut squares) = (Vec::<Vec<f64>>::new(), Vec::new());
        for power in 0..=DEGREE {
            let mut term = Vec::from_iter(
                places.iter().zip(&weights).map(|(place, weight)| weight * place.powi(power)),
            );
            basis.iter().for_each(|earlier| take_out(&mut term, earlier));
            take_out(&mut rest, &term);
            squares.push(dot(&rest, &rest));
            basis.push(term);
        }
        let (of_mean, of_curve, variance) =
            (squares[0], squares[DEGREE as usize], of_steps / places.len() as f64);
        of_curve < of_steps + STEP_COST * (segments.len() - 2) as f64 * variance
            && of_mean - of_curve > (LEAST_EXPLAINED * variance).max((of_mean - of_steps) / 2.0)
    }

    /// The share of each symbol at `positions`, and that of symbols which repeat the one before.
    fn shares_at(&self, positions: Range<u64>) -> (Vec<f64>, f64) {
        let (counts, cells) =
            (self.windows.at(self.sequence, positions, &self.engine), self.windows.cells);
        (cells.shares(&counts), cells.repeating(&counts))
    }
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Leaves of `vector` what is orthogonal to `direction`.
fn take_out(vector: &mut [f64], direction: &[f64]) {
    let share = dot(vector, direction) / dot(direction, direction).max(f64::MIN_POSITIVE);
    vector.iter_mut().zip(direction).for_each(|(own, other)| *own -= share * other);
}

/// Of two that move alike, the later.
fn most_moved(movement: impl Fn(usize) -> f64, alphabet: usize) -> usize {
    (0..alphabet)
        .max_by_key(|&symbol| (movement(symbol) * 1e9).round() as u64)
        .expect("there are symbols")
}
