//! Joins the pieces of one column into a packed sequence.
//!
//! The alphabet is found on the way. A new symbol takes the next code, and what is stored is packed
//! again only when codes need another bit, or at the end if they are out of order. Most inputs show
//! all their symbols in the first piece, and are packed once.

use std::ops::Range;

use lagscan_kernels::{Layout, Run, Sequence, append_bits, pack_symbols, symbol_width};

use crate::piece::Piece;
use crate::reading::Reading;
use crate::store::{Frozen, Store};
use crate::value::{Fixed, TOO_MANY_SYMBOLS, Value};
use crate::{Error, Result};

/// Positions that are packed again at a time. A multiple of 8, so that each batch starts a byte.
pub(crate) const BATCH: usize = 1 << 16;

/// One column, as far as it has been read.
#[derive(Default)]
pub(crate) struct Spool {
    /// The symbol of each code.
    pub values: Vec<Value>,
    pub fixed: Fixed,
    /// The number of positions, and of those that are not missing.
    pub len: u64,
    pub symbols: u64,
    /// The numbers, if the column is yet to be cut into classes. Otherwise it has `packed` codes.
    pub numbers: Option<Store<f64>>,
    packed: Store<u8>,
    runs: Store<Run>,
    record_ends: Store<u64>,
    /// Where the last record starts.
    pub record_start: u64,
    /// The number of records before it.
    ended_records: u64,
}

/// A finished column.
pub(crate) struct Spooled {
    pub values: Vec<Value>,
    pub len: u64,
    pub numbers: Option<Frozen<f64>>,
    pub packed: Frozen<u8>,
    pub runs: Frozen<Run>,
    pub record_ends: Frozen<u64>,
}

impl Spooled {
    /// The symbols of a column that has codes.
    pub fn sequence(&self) -> Sequence<'_> {
        Sequence::packed(&self.packed, self.values.len().max(1), self.len)
            .expect("a column has at most 256 symbols, and a code at each position")
            .with_layout(Layout { runs: &self.runs, record_breaks: &self.record_ends })
            .slice(0..self.len)
    }

    pub fn records(&self) -> impl Iterator<Item = Range<u64>> {
        ranges(self.record_ends.iter().copied(), self.len)
    }
}

impl Spool {
    /// An empty column of the same kind, which knows the same symbols.
    pub fn blank_copy(&self) -> Self {
        let numbers = self.numbers.as_ref().map(|_| Store::default());
        Self { values: self.values.clone(), fixed: self.fixed.clone(), numbers, ..Self::default() }
    }

    /// Adds symbols that the column has whether they occur or not.
    pub fn fix(&mut self, fixed: Fixed, reading: &Reading) -> Result<()> {
        self.learn(&fixed.values, reading)?;
        if !fixed.values.is_empty() {
            self.fixed = fixed;
        }
        Ok(())
    }

    /// The positions of each record so far.
    pub fn record_ranges(&self) -> Result<Vec<Range<u64>>> {
        self.record_ends
            .view(|parts| ranges(parts.iter().copied().flatten().copied(), self.len).collect())
    }

    /// The number of records that are not empty.
    pub fn records(&self) -> u64 {
        self.ended_records + u64::from(self.len > self.record_start)
    }

    /// Adds `values` to the alphabet, and returns their codes.
    pub fn learn(&mut self, values: &[Value], reading: &Reading) -> Result<Vec<u8>> {
        let mut all = self.values.clone();
        all.extend(values.iter().filter(|value| !self.values.contains(value)).cloned());
        all[self.values.len()..].sort_by(Value::order);
        all.dedup();
        if all.len() > 256 {
            return Err(Error::content(TOO_MANY_SYMBOLS));
        }
        if symbol_width(all.len()) > symbol_width(self.values.len()) {
            self.recode(&all, reading)?;
        }
        self.values = all;
        Ok(codes_among(values, &self.values))
    }

    /// Adds a sealed piece at the end.
    pub fn append(&mut self, piece: &Piece, reading: &Reading) -> Result<()> {
        if let Some(numbers) = &mut self.numbers {
            numbers.tail.extend_from_slice(&piece.numbers);
            numbers.settle(&reading.budget)?;
        } else if piece.values == self.values {
            self.append_packed(self.len, &piece.packed, piece.len, reading)?;
        } else {
            let codes = self.learn(&piece.values, reading)?;
            self.append_recoded(self.len, &piece.packed, piece.len as u64, &codes, reading)?;
        }
        self.append_layout(piece);
        self.runs.settle(&reading.budget)?;
        self.record_ends.settle(&reading.budget)
    }

    pub fn end_record(&mut self) {
        self.add_break(self.len);
    }

    /// Writes codes, one a byte, at position `at`, which is where those written so far end.
    pub fn append_codes(&mut self, at: u64, codes: &[u8], reading: &Reading) -> Result<()> {
        let mut packed = Vec::new();
        pack_symbols(reading.level, codes, symbol_width(self.values.len()), &mut packed);
        self.append_packed(at, &packed, codes.len(), reading)?;
        reading.check_cancelled()
    }

    /// Sorts the alphabet and stops growing.
    pub fn finish(mut self, reading: &Reading) -> Result<Spooled> {
        let mut sorted = self.values.clone();
        sorted.sort_by(|a, b| self.fixed.order(a, b));
        if sorted != self.values {
            self.recode(&sorted, reading)?;
        }
        self.freeze(reading)
    }

    /// Stops growing.
    pub fn freeze(self, reading: &Reading) -> Result<Spooled> {
        let budget = &reading.budget;
        Ok(Spooled {
            values: self.values,
            len: self.len,
            numbers: self.numbers.map(|numbers| numbers.freeze(budget)).transpose()?,
            packed: self.packed.freeze(budget)?,
            runs: self.runs.freeze(budget)?,
            record_ends: self.record_ends.freeze(budget)?,
        })
    }

    /// Packs what is stored again, under another alphabet that has all the symbols that occur.
    pub fn recode(&mut self, values: &[Value], reading: &Reading) -> Result<()> {
        let codes = codes_among(&self.values, values);
        self.values = values.to_vec();
        let old = std::mem::take(&mut self.packed).freeze(&reading.budget)?;
        self.append_recoded(0, &old, self.len, &codes, reading)
    }

    /// Writes `len` packed symbols at position `at`, each `i` as `codes[i]`.
    fn append_recoded(
        &mut self,
        at: u64,
        packed: &[u8],
        len: u64,
        codes: &[u8],
        reading: &Reading,
    ) -> Result<()> {
        let width = symbol_width(codes.len());
        let mut table = [0; 256];
        table[..codes.len()].copy_from_slice(codes);
        let mut batch = Vec::new();
        for (start, bytes) in (0..len).step_by(BATCH).zip(packed.chunks(BATCH / 8 * width)) {
            batch.clear();
            for octet in bytes.chunks(width) {
                let word = octet.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
                let word = word << (8 * (8 - octet.len()));
                let code = |i: usize| table[(word << (i * width) >> (64 - width)) as usize & 255];
                batch.extend(std::array::from_fn::<u8, 8, _>(code));
            }
            batch.truncate((len - start).min(BATCH as u64) as usize);
            self.append_codes(at + start, &batch, reading)?;
        }
        Ok(())
    }

    fn append_packed(
        &mut self,
        at: u64,
        bytes: &[u8],
        len: usize,
        reading: &Reading,
    ) -> Result<()> {
        let width = symbol_width(self.values.len()) as u64;
        append_bits(&mut self.packed.tail, at * width, bytes, len as u64 * width);
        self.packed.settle(&reading.budget)
    }

    /// Adds the gaps and the records of a piece, but not what it holds.
    pub fn append_layout(&mut self, piece: &Piece) {
        let offset = self.len;
        let mut record_ends = piece.record_ends.iter().map(|at| offset + at).peekable();
        for run in piece.runs() {
            let (mut start, end) = (offset + run.start, offset + run.end);
            while let Some(at) = record_ends.next_if(|&at| at <= end) {
                self.add_run(start, at);
                self.add_break(at);
                start = start.max(at);
            }
            self.add_run(start, end);
        }
        self.len += piece.len as u64;
    }

    #[inline]
    fn add_run(&mut self, start: u64, end: u64) {
        if start >= end {
            return;
        }
        self.symbols += end - start;
        match self.runs.tail.last_mut() {
            Some(run) if run.end == start && start != self.record_start => run.end = end,
            _ => self.runs.tail.push(Run { start, end }),
        }
    }

    #[inline]
    fn add_break(&mut self, at: u64) {
        if at > self.record_start {
            self.record_ends.tail.push(at);
            self.record_start = at;
            self.ended_records += 1;
        }
    }
}

/// The records of a column of `len` positions, given where they end.
fn ranges(ends: impl Iterator<Item = u64>, len: u64) -> impl Iterator<Item = Range<u64>> {
    let all = ends.chain([len]).scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    all.filter(|record| !record.is_empty())
}

/// The code of each of `values` in `alphabet`; any code for one that it lacks.
fn codes_among(values: &[Value], alphabet: &[Value]) -> Vec<u8> {
    let code = |value| alphabet.iter().position(|known| known == value);
    values.iter().map(|value| code(value).unwrap_or(0) as u8).collect()
}
