//! Turns the times of events into bins that do or do not hold one.
//!
//! Where the bins start is known only at the end, so events are first kept as *marks*: a word of 64
//! bins, with a bit for each that has an event. Times that rise, as most do, share their marks.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};

use crate::error::quoted;
use crate::piece::Piece;
use crate::reading::Reading;
use crate::sentinel::{sentinels, suspects};
use crate::spool::Spool;
use crate::store::Store;
use crate::value::Value;
use crate::{Error, Result};

/// The most bins of all records together.
const MOST_BINS: u128 = 1 << 36;

/// A time, the width and their quotient are each rounded by up to 2^-53 of their size. Raising the
/// quotient by a little more than all three puts a time on an edge in the later bin.
const ROUNDING: f64 = 1.0 / (1_u64 << 51) as f64;

/// Beyond this bin, that allowance would be over 3 % of a bin.
const LAST_EXACT_BIN: i64 = 1 << 46;

/// Adding this to a whole number of at most 2^51 leaves that in the lowest bits.
const LOW_BITS: f64 = (3_u64 << 51) as f64;

/// The times whose bins are found at once.
const BATCH_TIMES: usize = 256;

/// The words of bins that are written at a time.
const BATCH_WORDS: i64 = 1 << 13;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    /// The record times 2^32, plus the word, counted from that of the first event.
    key: i64,
    /// The first bin is the most significant.
    bins: u64,
}

impl Mark {
    fn record(&self) -> i64 {
        (self.key + (1 << 31)) >> 32
    }
}

/// The events so far.
pub(crate) struct Events {
    width: f64,
    /// The marks of all events, and then those of each of the `units`.
    marks: Vec<Store<Mark>>,
    /// Whose events are wanted: the main one's, and then each source's. With none, all are one series.
    units: Vec<Value>,
    /// The word of the first event.
    origin: Option<i64>,
    /// The earliest and the latest bin.
    first: i64,
    last: i64,
    /// The number of records that have events, and whether the last of them goes on.
    records: i64,
    is_open: bool,
    /// The times that wait, each with its record and series, until the end shows whether they are sentinels.
    waiting: Vec<(f64, i64, usize)>,
    /// The least and the greatest of the other times.
    extremes: [f64; 2],
}

impl Events {
    pub fn new(width: f64, units: Vec<Value>) -> Self {
        let (first, last) = (i64::MAX, i64::MIN);
        Self {
            width,
            marks: (0..=units.len()).map(|_| Store::default()).collect(),
            units,
            origin: None,
            first,
            last,
            records: 0,
            is_open: false,
            waiting: Vec::new(),
            extremes: [f64::INFINITY, f64::NEG_INFINITY],
        }
    }

    /// Adds the numbers of the first of `pieces`; a second has their units. If the rows have `groups`,
    /// those are the records.
    pub fn append(
        &mut self,
        pieces: &[Piece],
        groups: Option<&[u32]>,
        reading: &Reading,
    ) -> Result<()> {
        let (piece, series) = (&pieces[0], pieces.get(1).map(|units| self.series_of(units)));
        let (mut suspects, [least, most]) =
            dispatch!(reading.level, _ => suspects(&[&piece.numbers]));
        suspects.retain(|_| reading.options.missing.is_none());
        self.extremes = [self.extremes[0].min(least), self.extremes[1].max(most)];
        let take = |events: &mut Self, rows: Range<usize>, record: i64| {
            let times = &piece.numbers[rows.clone()];
            events.take(times, record, 0, &suspects, reading.level)?;
            let of_units = series.iter().flat_map(|series| times.iter().zip(&series[rows.clone()]));
            of_units.filter(|own| *own.1 > 0).try_for_each(|(&time, &series)| {
                events.take(&[time], record, series, &suspects, reading.level)
            })
        };
        let mut start = 0;
        for rows in groups.into_iter().flat_map(|groups| groups.chunk_by(|a, b| a == b)) {
            self.records = self.records.max(i64::from(rows[0]) + 1);
            take(self, start..start + rows.len(), rows[0].into())?;
            start += rows.len();
        }
        let ends = piece.record_ends.iter().map(|&end| (end as usize, true));
        for (end, ends_record) in ends.chain([(piece.len, false)]).filter(|_| groups.is_none()) {
            let rows = std::mem::replace(&mut start, end)..end;
            if piece.numbers[rows.clone()].iter().any(|time| !time.is_nan()) {
                self.records += i64::from(!std::mem::replace(&mut self.is_open, true));
                take(self, rows, self.records - 1)?;
            }
            self.is_open &= !ends_record;
        }
        self.marks.iter_mut().try_for_each(|marks| marks.settle(&reading.budget))
    }

    /// The series of each row that has these `units`; 0 if its unit is not wanted.
    fn series_of(&self, units: &Piece) -> Vec<usize> {
        let place = |value| self.units.iter().position(|unit| unit == value).map_or(0, |at| at + 1);
        let (of_code, mut series) =
            (Vec::from_iter(units.values.iter().map(place)), vec![0; units.len]);
        for row in units.runs().flat_map(|run| run.start as usize..run.end as usize) {
            series[row] = of_code[usize::from(units.codes()[row])];
        }
        series
    }

    pub fn end_record(&mut self) {
        self.is_open = false;
    }

    /// Adds `times`, but for the `suspects`, which wait.
    fn take(
        &mut self,
        times: &[f64],
        record: i64,
        series: usize,
        suspects: &[f64],
        level: Level,
    ) -> Result<()> {
        if suspects.is_empty() {
            return self.add(times, record, series, level);
        }
        let met = suspects.iter().filter(|suspect| times.contains(suspect));
        self.waiting.extend(met.map(|&time| (time, record, series)));
        let others = times.iter().copied().filter(|time| !suspects.contains(time));
        self.add(&Vec::from_iter(others), record, series, level)
    }

    /// Adds the times that have waited, but for the sentinels, which it returns.
    pub fn remove_sentinels(&mut self, level: Level) -> Result<Vec<f64>> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let found =
            sentinels(&[&self.extremes, &Vec::from_iter(waiting.iter().map(|&(time, ..)| time))]);
        waiting.retain(|(time, ..)| !found.contains(time));
        waiting
            .into_iter()
            .try_for_each(|(time, record, series)| self.add(&[time], record, series, level))?;
        Ok(found)
    }

    fn add(&mut self, times: &[f64], record: i64, series: usize, level: Level) -> Result<()> {
        let mut bins = [0; BATCH_TIMES];
        for times in times.chunks(BATCH_TIMES) {
            let bins = dispatch!(level, _ => {
                let bins = bins_of(times, self.width, &mut bins);
                (self.first, self.last) = bins.iter().fold((self.first, self.last), |(first, last), &bin| {
                    (first.min(bin), last.max(bin))
                });
                bins
            });
            self.mark(bins, record, series);
        }
        self.check_size()
    }

    fn mark(&mut self, bins: &[i64], record: i64, series: usize) {
        let Some(&next) = bins.first() else { return };
        let base = (record << 32).wrapping_sub(*self.origin.get_or_insert(next >> 6));
        // Whether an event starts a mark is unpredictable, so this loop does not branch on it.
        let marks = &mut self.marks[series].tail;
        let (mut len, mut mark) = (marks.len(), Mark { key: i64::MIN, bins: 0 });
        marks.resize(len + bins.len(), mark);
        let room = &mut marks[..];
        for &bin in bins {
            let key = base.wrapping_add(bin >> 6);
            let is_new = key != mark.key;
            len += usize::from(is_new);
            mark =
                Mark { key, bins: select_unpredictable(is_new, 0, mark.bins) | 1 << (!bin & 63) };
            room[len - 1] = mark;
        }
        marks.truncate(len);
    }

    fn check_size(&self) -> Result<()> {
        if self.origin.is_none() {
            return Ok(());
        }
        let bins = (u128::from(self.last.abs_diff(self.first)) + 1) * self.records as u128;
        let cause = if bins > MOST_BINS || self.records > i32::MAX.into() {
            "would make more than 2^36 bins; give a larger `events`, in the unit of the times"
        } else if self.first < -LAST_EXACT_BIN || self.last > LAST_EXACT_BIN {
            "are too large for bins this narrow; subtract the start from them, or give a larger `events`"
        } else {
            return Ok(());
        };
        Err(Error::content(format!("its times {cause}")))
    }

    /// For each series that is wanted, the bins of each record that has any event, from that of the
    /// earliest event of all to that of the latest.
    pub fn into_bins(mut self, reading: &Reading) -> Result<Vec<Spool>> {
        let (mut records, mut spools) = (Vec::new(), Vec::new());
        for (series, marks) in std::mem::take(&mut self.marks).into_iter().enumerate() {
            let marks = marks.freeze(&reading.budget)?;
            let mut marks = Cow::Borrowed(&*marks);
            if !marks.is_sorted_by_key(|mark| mark.key) {
                reading.engine.reserve("sorting the events", size_of_val(&*marks) as u64)?;
                marks.to_mut().sort_unstable_by_key(|mark| mark.key);
            }
            if series == 0 {
                records.extend(
                    marks.chunk_by(|a, b| a.record() == b.record()).map(|own| own[0].record()),
                );
            } else if marks.is_empty() {
                let unit = quoted(&self.units[series - 1].name);
                return Err(Error::content(format!(
                    "no event is of {unit}; check `unit` and `source`"
                )));
            }
            if series > 0 || self.units.is_empty() {
                spools.push(self.bins(&marks, &records, reading)?);
            }
        }
        Ok(spools)
    }

    fn bins(&self, marks: &[Mark], records: &[i64], reading: &Reading) -> Result<Spool> {
        let (mut spool, mut piece, mut words) = (Spool::default(), Piece::default(), Vec::new());
        spool.fixed.values = Value::numbered(2);
        let mut marks = marks.iter().peekable();
        for &record in records {
            let (base, mut bin) = ((record << 32) - self.origin.unwrap_or(0), self.first);
            while bin <= self.last {
                // A first word that is only partly used is a batch of its own.
                let (word, unused) = (bin >> 6, bin & 63);
                let count =
                    if unused > 0 { 1 } else { BATCH_WORDS.min((self.last >> 6) - word + 1) };
                words.clear();
                words.resize(count as usize, 0_u64);
                while let Some(mark) = marks.next_if(|mark| mark.key - base < word + count) {
                    words[(mark.key - base - word) as usize] |= (mark.bins << unused).to_be();
                }
                let end = (64 * (word + count)).min(self.last + 1);
                piece.reset(&spool.values);
                piece.push_bits(bytemuck::cast_slice(&words), (end - bin) as usize);
                spool.append(&piece, reading)?;
                reading.check_cancelled()?;
                bin = end;
            }
            spool.end_record();
        }
        Ok(spool)
    }
}

/// The bins of those `times` that are not missing, written to `bins` in a loop of vectors.
#[inline(always)]
fn bins_of<'a>(times: &[f64], width: f64, bins: &'a mut [i64]) -> &'a [i64] {
    const FAR: f64 = (4 * LAST_EXACT_BIN) as f64;
    let mut has_gaps = false;
    for (time, bin) in times.iter().zip(&mut *bins) {
        let widths = (time / width).clamp(-FAR, FAR);
        let whole = (widths + widths.abs() * ROUNDING).floor();
        *bin = (whole + LOW_BITS).to_bits().wrapping_sub(LOW_BITS.to_bits()) as i64;
        has_gaps |= time.is_nan();
    }
    let mut len = times.len();
    if has_gaps {
        len = 0;
        for (at, time) in times.iter().enumerate() {
            bins[len] = bins[at];
            len += usize::from(!time.is_nan());
        }
    }
    &bins[..len]
}
