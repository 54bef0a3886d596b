//! Turns the times of events into bins that do or do not hold one.
//!
//! Where the bins start is known only at the end, so events are first kept as *marks*: a word of 64
//! bins, with a bit for each that has an event. Times that rise, as most do, share their marks.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};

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

/// The events so far.
pub(crate) struct Events {
    width: f64,
    marks: Store<Mark>,
    /// The word of the first event.
    origin: Option<i64>,
    /// The earliest and the latest bin.
    first: i64,
    last: i64,
    /// The number of records that have events, and whether the last of them goes on.
    records: i64,
    is_open: bool,
    /// The times that wait, each with its record, until the end shows whether they are sentinels.
    waiting: Vec<(f64, i64)>,
    /// The least and the greatest of the other times.
    extremes: [f64; 2],
}

impl Events {
    pub fn new(width: f64) -> Self {
        let (first, last) = (i64::MAX, i64::MIN);
        Self {
            width,
            marks: Store::default(),
            origin: None,
            first,
            last,
            records: 0,
            is_open: false,
            waiting: Vec::new(),
            extremes: [f64::INFINITY, f64::NEG_INFINITY],
        }
    }

    /// Adds the numbers of `piece`. If it has the `groups` of its rows, those are the records.
    pub fn append(
        &mut self,
        piece: &Piece,
        groups: Option<&[u32]>,
        reading: &Reading,
    ) -> Result<()> {
        let (mut suspects, [least, most]) =
            dispatch!(reading.level, _ => suspects(&[&piece.numbers]));
        suspects.retain(|_| reading.options.missing.is_none());
        self.extremes = [self.extremes[0].min(least), self.extremes[1].max(most)];
        let mut start = 0;
        for rows in groups.into_iter().flat_map(|groups| groups.chunk_by(|a, b| a == b)) {
            self.records = self.records.max(i64::from(rows[0]) + 1);
            let times =
                self.set_aside(&piece.numbers[start..][..rows.len()], rows[0].into(), &suspects);
            self.add(&times, rows[0].into(), reading.level)?;
            start += rows.len();
        }
        let ends = piece.record_ends.iter().map(|&end| (end as usize, true));
        for (end, ends_record) in ends.chain([(piece.len, false)]).filter(|_| groups.is_none()) {
            let times = &piece.numbers[std::mem::replace(&mut start, end)..end];
            if times.iter().any(|time| !time.is_nan()) {
                self.records += i64::from(!std::mem::replace(&mut self.is_open, true));
                let times = self.set_aside(times, self.records - 1, &suspects);
                self.add(&times, self.records - 1, reading.level)?;
            }
            self.is_open &= !ends_record;
        }
        self.marks.settle(&reading.budget)
    }

    pub fn end_record(&mut self) {
        self.is_open = false;
    }

    /// `times` without the `suspects`, which wait.
    fn set_aside<'t>(&mut self, times: &'t [f64], record: i64, suspects: &[f64]) -> Cow<'t, [f64]> {
        if suspects.is_empty() {
            return times.into();
        }
        let met = suspects.iter().filter(|suspect| times.contains(suspect));
        self.waiting.extend(met.map(|&time| (time, record)));
        times.iter().copied().filter(|time| !suspects.contains(time)).collect()
    }

    /// Adds the times that have waited, but for the sentinels, which it returns.
    pub fn remove_sentinels(&mut self, level: Level) -> Result<Vec<f64>> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let found =
            sentinels(&[&self.extremes, &Vec::from_iter(waiting.iter().map(|&(time, _)| time))]);
        waiting.retain(|(time, _)| !found.contains(time));
        waiting.into_iter().try_for_each(|(time, record)| self.add(&[time], record, level))?;
        Ok(found)
    }

    fn add(&mut self, times: &[f64], record: i64, level: Level) -> Result<()> {
        let mut bins = [0; BATCH_TIMES];
        for times in times.chunks(BATCH_TIMES) {
            let bins = dispatch!(level, _ => {
                let bins = bins_of(times, self.width, &mut bins);
                (self.first, self.last) = bins.iter().fold((self.first, self.last), |(first, last), &bin| {
                    (first.min(bin), last.max(bin))
                });
                bins
            });
            self.mark(bins, record);
        }
        self.check_size()
    }

    fn mark(&mut self, bins: &[i64], record: i64) {
        let Some(&next) = bins.first() else { return };
        let base = (record << 32).wrapping_sub(*self.origin.get_or_insert(next >> 6));
        // Whether an event starts a mark is unpredictable, so this loop does not branch on it.
        let marks = &mut self.marks.tail;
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

    /// The bins of each record, from that of the earliest event of all to that of the latest.
    pub fn into_bins(self, reading: &Reading) -> Result<Spool> {
        let (origin, marks) = (self.origin.unwrap_or(0), self.marks.freeze(&reading.budget)?);
        let mut marks = Cow::Borrowed(&*marks);
        if !marks.is_sorted_by_key(|mark| mark.key) {
            reading.engine.reserve("sorting the events", size_of_val(&*marks) as u64)?;
            marks.to_mut().sort_unstable_by_key(|mark| mark.key);
        }
        let (mut spool, mut piece, mut words) = (Spool::default(), Piece::default(), Vec::new());
        spool.fixed.values = Value::numbered(2);
        let record_of = |mark: &Mark| (mark.key + (1 << 31)) >> 32;
        for marks in marks.chunk_by(|a, b| record_of(a) == record_of(b)) {
            let base = (record_of(&marks[0]) << 32) - origin;
            let (mut marks, mut bin) = (marks.iter().peekable(), self.first);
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
