//! An owner of packed symbols, filled piece by piece.

use crate::{Error, Layout, Result, Run, Sequence, symbol_width};

/// A sequence held in memory.
#[derive(Clone, Debug)]
pub struct PackedSequence {
    alphabet: usize,
    bytes: Vec<u8>,
    len: u64,
    runs: Vec<Run>,
    record_breaks: Vec<u64>,
}

impl PackedSequence {
    /// An empty sequence over the symbols `0..alphabet`.
    pub fn new(alphabet: usize) -> Result<Self> {
        Sequence::packed(&[], alphabet, 0)?;
        let (runs, record_breaks) = Default::default();
        Ok(Self { alphabet, bytes: Vec::new(), len: 0, runs, record_breaks })
    }

    /// One record of `symbols`, given one a byte.
    pub fn from_symbols(symbols: &[u8], alphabet: usize) -> Result<Self> {
        let mut packed = Self::new(alphabet)?;
        packed.push(symbols)?;
        Ok(packed)
    }

    /// Appends `symbols`, given one a byte, to the last record.
    pub fn push(&mut self, symbols: &[u8]) -> Result<()> {
        let Some(largest) = symbols.iter().copied().max() else { return Ok(()) };
        if usize::from(largest) >= self.alphabet {
            let cause = format!("symbol {largest} is outside an alphabet of {}", self.alphabet);
            return Err(Error::InvalidArgument(cause));
        }
        let (start, width) = (self.len, symbol_width(self.alphabet));
        self.push_missing(symbols.len() as u64);
        for (i, &symbol) in symbols.iter().enumerate() {
            let bit = (start as usize + i) * width;
            let [high, low] = (u16::from(symbol) << (16 - width - bit % 8)).to_be_bytes();
            self.bytes[bit / 8] |= high;
            self.bytes[bit / 8 + 1] |= low;
        }
        match self.runs.last_mut() {
            Some(run) if run.end == start && self.record_breaks.last() != Some(&start) => {
                run.end = self.len;
            }
            _ => self.runs.push(Run { start, end: self.len }),
        }
        Ok(())
    }

    /// Appends `count` missing values to the last record.
    pub fn push_missing(&mut self, count: u64) {
        self.len += count;
        self.bytes.resize(self.len as usize * symbol_width(self.alphabet) / 8 + 2, 0);
    }

    /// Ends the last record, unless it is empty.
    pub fn end_record(&mut self) {
        if self.record_breaks.last().unwrap_or(&0) != &self.len {
            self.record_breaks.push(self.len);
        }
    }

    /// The view that the kernels read.
    pub fn view(&self) -> Sequence<'_> {
        Sequence::packed(&self.bytes, self.alphabet, self.len)
            .expect("`new` checked the alphabet, and `bytes` grows with `len`")
            .with_layout(Layout { runs: &self.runs, record_breaks: &self.record_breaks })
            .slice(0..self.len)
    }
}
