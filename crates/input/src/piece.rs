//! What a parser makes of one chunk of input: a piece of each column, under an alphabet of its own.

use std::ops::Range;

use lagscan_kernels::{Level, Run, append_bits, pack_symbols, symbol_width};

use crate::dates::Readings;
use crate::value::{TOO_MANY_SYMBOLS, Value};

/// The pieces of one chunk, the main column first. Each thread has one, and uses it again and again.
#[derive(Default)]
pub(crate) struct Sheet {
    pub pieces: Vec<Piece>,
    pub groups: RowGroups,
    /// The time of each row, if the table has times.
    pub times: Vec<Readings>,
    pub skipped: Skipped,
}

/// The lines of a table that were passed over although they might have meant something.
#[derive(Clone, Copy, Default)]
pub(crate) struct Skipped {
    /// Empty rows that stand before a row of values.
    pub empty_rows: u64,
    /// Comments that have the shape of a row.
    pub comments: u64,
}

impl Sheet {
    /// An empty sheet for another thread, which knows the same symbols.
    pub fn blank_copy(&self) -> Self {
        let blank = |piece: &Piece| Piece { values: piece.values.clone(), ..Piece::default() };
        Self { pieces: self.pieces.iter().map(blank).collect(), ..Self::default() }
    }
}

/// The group of each row of a chunk.
#[derive(Default)]
pub(crate) struct RowGroups {
    /// The groups' names, in the order in which they came.
    pub names: Vec<String>,
    /// An index into `names` for each row.
    pub rows: Vec<u32>,
}

/// Consecutive positions of one column.
#[derive(Default)]
pub(crate) struct Piece {
    /// The symbol of each code: those that the column was known to have, then new ones as they came.
    pub values: Vec<Value>,
    /// The number of positions.
    pub len: usize,
    /// The code at each position, and scratch space after them.
    codes: Vec<u8>,
    /// Whether the parser gave `packed` itself, and no codes.
    prepacked: bool,
    /// The codes at the width of `values`, once the piece is sealed.
    pub packed: Vec<u8>,
    /// The number at each position, instead of a code, if the column is to be cut into classes.
    pub numbers: Vec<f64>,
    /// The stretches of missing values.
    pub gaps: Vec<Run>,
    /// The positions at which a record ends.
    pub record_ends: Vec<u64>,
}

impl Piece {
    /// Empties the piece, for a column that is known to have these symbols.
    pub fn reset(&mut self, known: &Vec<Value>) {
        if self.values != *known {
            self.values.clone_from(known);
        }
        (self.len, self.prepacked) = (0, false);
        self.packed.clear();
        self.numbers.clear();
        self.gaps.clear();
        self.record_ends.clear();
    }

    /// The code of `value`, which is a new one if need be.
    pub fn code(&mut self, value: Value) -> Result<u8, String> {
        // Small whole numbers are mostly their own codes.
        let own =
            value.name.parse().ok().filter(|&own: &usize| self.values.get(own) == Some(&value));
        let code = own.or_else(|| self.values.iter().position(|known| *known == value));
        let code = u8::try_from(code.unwrap_or(self.values.len())).map_err(|_| TOO_MANY_SYMBOLS)?;
        if usize::from(code) == self.values.len() {
            self.values.push(value);
        }
        Ok(code)
    }

    /// The code at each position, unless the parser gave numbers or packed bits.
    pub fn codes(&self) -> &[u8] {
        &self.codes[..self.len]
    }

    /// Space for `count` more codes. Whoever fills it adds to `len`.
    #[inline(always)]
    pub fn room(&mut self, count: usize) -> &mut [u8] {
        if self.codes.len() < self.len + count {
            self.codes.resize((self.len + count).next_multiple_of(1024), 0);
        }
        &mut self.codes[self.len..][..count]
    }

    /// Adds a code, or a missing value.
    #[inline(always)]
    pub fn push(&mut self, code: Option<u8>) {
        let Some(code) = code else { return self.push_missing(1) };
        self.room(1)[0] = code;
        self.len += 1;
    }

    pub fn push_missing(&mut self, count: usize) {
        self.room(count).fill(0);
        self.add_gap(count);
    }

    /// Adds a number, or NaN for a missing value.
    #[inline]
    pub fn push_number(&mut self, number: f64) {
        self.numbers.push(number);
        if number.is_nan() { self.add_gap(1) } else { self.len += 1 }
    }

    fn add_gap(&mut self, count: usize) {
        add_gap(&mut self.gaps, self.len..self.len + count);
        self.len += count;
    }

    #[inline]
    pub fn end_record(&mut self) {
        if self.record_ends.last() != Some(&(self.len as u64)) {
            self.record_ends.push(self.len as u64);
        }
    }

    /// The stretches between the gaps, some of which may be empty.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let starts = [0].into_iter().chain(self.gaps.iter().map(|gap| gap.end));
        let ends = self.gaps.iter().map(|gap| gap.start).chain([self.len as u64]);
        starts.zip(ends).map(|(start, end)| Run { start, end })
    }

    /// Packs the codes, unless the parser gave numbers or packed bits.
    pub fn seal(&mut self, level: Level) {
        if self.has_codes() {
            let width = symbol_width(self.values.len());
            self.packed.clear();
            pack_symbols(level, &self.codes[..self.len], width, &mut self.packed);
        }
    }

    fn has_codes(&self) -> bool {
        self.numbers.is_empty() && !self.prepacked
    }

    /// Each run, cut at the ends of records, with the start of its record unless that came earlier.
    pub fn runs_by_record(&self) -> impl Iterator<Item = (Run, Option<u64>)> {
        self.runs().flat_map(move |run| {
            let ends = &self.record_ends;
            let before = ends.partition_point(|&end| end <= run.start);
            let within = ends[before..].iter().copied().take_while(move |&end| end < run.end);
            let first = (run.start, before.checked_sub(1).map(|last| ends[last]));
            within.chain([run.end]).scan(first, |(start, record), end| {
                Some((Run { start: std::mem::replace(start, end), end }, record.replace(end)))
            })
        })
    }

    /// Keeps the first `len` positions, and forgets the symbols that came later.
    pub fn truncate(&mut self, len: usize, level: Level) {
        let had_codes = self.has_codes();
        self.len = len.min(self.len);
        let end = self.len as u64;
        self.numbers.truncate(self.len);
        self.record_ends.retain(|&at| at < end);
        self.gaps.retain(|gap| gap.start < end);
        if let Some(gap) = self.gaps.last_mut() {
            gap.end = gap.end.min(end);
        }
        if had_codes {
            let largest = self.codes[..self.len].iter().max();
            self.values.truncate(largest.map_or(0, |&code| usize::from(code) + 1));
            self.seal(level);
        }
    }

    /// Adds the first `len` bits of `bytes` to a piece whose symbols are `0` and `1`.
    pub fn push_bits(&mut self, bytes: &[u8], len: usize) {
        if !self.prepacked {
            (self.values, self.prepacked) = (Value::numbered(2), true);
        }
        append_bits(&mut self.packed, self.len as u64, bytes, len as u64);
        self.len += len;
    }
}

/// Adds `positions` to the end of `gaps`.
#[inline(always)]
pub(crate) fn add_gap(gaps: &mut Vec<Run>, positions: Range<usize>) {
    let (start, end) = (positions.start as u64, positions.end as u64);
    match gaps.last_mut() {
        Some(gap) if gap.end == start => gap.end = end,
        _ => gaps.push(Run { start, end }),
    }
}
