//! A small number for each position, which owes nothing to the symbols.

use std::ops::Range;

use crate::{PackedSequence, Result, Sequence};

/// The labels that are written out at a time.
const BATCH: u64 = 1 << 16;

/// What gives each position its label.
#[derive(Clone, Debug, Default)]
pub enum Labels<'a> {
    /// Nothing: all have label 0.
    #[default]
    None,
    /// Its phase, which counts from the start of its record.
    Cycle {
        /// The cycle's length in positions.
        period: f64,
        /// The label of each of some equal parts of the cycle.
        parts: Vec<u16>,
        /// The phase at which each record starts. The last holds for all later records, and with
        /// none it is 0.
        starts: Vec<f64>,
    },
    /// Its distance from the start of its record: how many of these, which ascend, it has reached.
    Position(Vec<u64>),
    /// The symbol of another series, or the size of its alphabet where that is missing.
    Column(Sequence<'a>),
    /// Two labels at once; the first is the higher digit.
    Both(Box<[Labels<'a>; 2]>),
}

impl Labels<'_> {
    /// The first of several, and the others.
    pub fn split_first(self) -> (Self, Self) {
        let Self::Both(both) = self else { return (self, Self::None) };
        let [earlier, last] = *both;
        let (first, others) = earlier.split_first();
        (first, others.and(last))
    }

    /// Both these and `more`.
    pub fn and(self, more: Self) -> Self {
        if matches!(self, Self::None) { more } else { Self::Both(Box::new([self, more])) }
    }

    /// The number of labels.
    pub fn used(&self) -> usize {
        match self {
            Self::None => 1,
            Self::Cycle { parts, .. } => {
                parts.iter().max().map_or(1, |&last| usize::from(last) + 1)
            }
            Self::Position(edges) => edges.len() + 1,
            Self::Column(series) => {
                series.alphabet() + usize::from(series.symbols() < series.len())
            }
            Self::Both(both) => both[0].used() * both[1].used(),
        }
    }

    /// The number that tables have room for: past 256, a multiple of that.
    pub fn count(&self) -> usize {
        let used = self.used();
        if used > 256 { used.next_multiple_of(256) } else { used }
    }

    /// The label that lies so far into a record, or before it, unless a column gives it.
    #[inline]
    pub fn at(&self, record: usize, offset: i64) -> u16 {
        match self {
            Self::Cycle { period, parts, starts } => {
                let time = starts.get(record).or(starts.last()).unwrap_or(&0.0) + offset as f64;
                let phase = time - (time / period).floor() * period;
                parts[((phase * parts.len() as f64 / period) as usize).min(parts.len() - 1)]
            }
            Self::Position(edges) => {
                edges.partition_point(|&edge| edge <= offset.max(0) as u64) as u16
            }
            Self::Both(both) => {
                both[0].at(record, offset) * both[1].used() as u16 + both[1].at(record, offset)
            }
            Self::None | Self::Column(_) => 0,
        }
    }

    /// The labels of `positions` of `sequence`.
    pub fn of(&self, sequence: Sequence, positions: Range<u64>) -> Vec<u16> {
        let len = (positions.end - positions.start) as usize;
        if let Self::Column(series) = self {
            let mut labels = vec![series.alphabet() as u16; len];
            series
                .slice(positions)
                .for_each_symbol(|at, symbol| labels[at as usize] = symbol.into());
            return labels;
        } else if let Self::Both(both) = self {
            let ([first, second], base) =
                (both.each_ref().map(|own| own.of(sequence, positions.clone())), both[1].used());
            return first.into_iter().zip(second).map(|(a, b)| a * base as u16 + b).collect();
        }
        let (mut labels, (first, start)) =
            (Vec::with_capacity(len), record_at(sequence, positions.start));
        for (record, own) in (first..).zip(sequence.slice(start..positions.end).records()) {
            let offsets = (positions.start - start).saturating_sub(own.start)..own.end - own.start;
            let (held, end) = (labels.len(), labels.len() + (offsets.end - offsets.start) as usize);
            let different = self.period().map_or(usize::MAX, |period| period as usize);
            labels.extend(offsets.take(different).map(|offset| self.at(record, offset as i64)));
            while labels.len() < end {
                labels.extend_from_within(held..labels.len().min(held + end - labels.len()));
            }
        }
        labels
    }

    /// After how many positions the labels of a record repeat, if they do.
    pub(super) fn period(&self) -> Option<u64> {
        match *self {
            Self::None => Some(1),
            Self::Cycle { period, .. } if period.fract() == 0.0 => Some(period as u64),
            _ => None,
        }
    }

    /// The labels of `positions` as digits of at most 256 values, each one position early, since a
    /// context's least lag is 1.
    pub(super) fn digits(
        &self,
        sequence: Sequence,
        positions: Range<u64>,
    ) -> Result<Vec<PackedSequence>> {
        let count = self.count();
        let digits = if count > 256 { vec![(8, count / 256), (0, 256)] } else { vec![(0, count)] };
        let pack = |(shift, values): (u32, usize)| {
            let mut digits = PackedSequence::new(values)?;
            for start in (positions.start + 1..positions.end).step_by(BATCH as usize) {
                let labels = self.of(sequence, start..positions.end.min(start + BATCH));
                digits.push(&Vec::from_iter(labels.iter().map(|label| (label >> shift) as u8)))?;
            }
            digits.push(&[0])?;
            Ok(digits)
        };
        digits.into_iter().filter(|digit| digit.1 > 1).map(pack).collect()
    }
}

/// The index and the start of the record that holds `position`.
pub(super) fn record_at(sequence: Sequence, position: u64) -> (usize, u64) {
    let mut records = sequence.slice(0..position + 1).records();
    (records.len() - 1, records.next_back().map_or(0, |record| record.start))
}
