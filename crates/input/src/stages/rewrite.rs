//! Writes a column anew, a position at a time.
//!
//! On its way, what a position holds is one `f64`: the number of a column that is yet to be cut into
//! classes, or else the symbol's code, or NaN if it is missing.

use lagscan_kernels::{Run, Sequence};

use crate::Result;
use crate::piece::Piece;
use crate::reading::Reading;
use crate::spool::{BATCH, Spool, Spooled};

/// Looks up the positions of a column, soonest if they are near each other.
pub(super) struct Lookup<'a> {
    column: &'a Spooled,
    codes: Option<Sequence<'a>>,
    /// The run that was met last.
    run: Run,
}

impl<'a> Lookup<'a> {
    pub fn new(column: &'a Spooled) -> Self {
        let codes = column.numbers.is_none().then(|| column.sequence());
        Self { column, codes, run: Run { start: 0, end: 0 } }
    }

    #[inline]
    pub fn get(&mut self, position: u64) -> f64 {
        let Some(codes) = &self.codes else {
            return self.column.numbers.as_ref().map_or(f64::NAN, |all| all[position as usize]);
        };
        if !(self.run.start..self.run.end).contains(&position) {
            let runs = &self.column.runs;
            match runs.get(runs.partition_point(|run| run.end <= position)) {
                Some(&run) if run.start <= position => self.run = run,
                _ => return f64::NAN,
            }
        }
        codes.symbol(position).into()
    }
}

/// A column that is being written.
pub(super) struct Writer<'a> {
    spool: Spool,
    piece: Piece,
    occurs: [bool; 256],
    reading: &'a Reading<'a>,
}

impl<'a> Writer<'a> {
    /// A writer that adds to `spool`, which is empty but knows its symbols.
    pub fn new(spool: Spool, reading: &'a Reading) -> Self {
        let mut piece = Piece::default();
        piece.reset(&spool.values);
        Self { spool, piece, occurs: [false; 256], reading }
    }

    /// The number of positions so far.
    pub fn len(&self) -> u64 {
        self.spool.len + self.piece.len as u64
    }

    #[inline]
    pub fn push(&mut self, held: f64) -> Result<()> {
        if self.spool.numbers.is_some() {
            self.piece.push_number(held);
        } else if held.is_nan() {
            self.piece.push_missing(1);
        } else {
            self.occurs[usize::from(held as u8)] = true;
            self.piece.push(Some(held as u8));
        }
        if self.piece.len == BATCH { self.flush() } else { Ok(()) }
    }

    pub fn end_record(&mut self) {
        self.piece.end_record();
    }

    /// The column, without the symbols that it no longer has.
    pub fn finish(mut self) -> Result<Spool> {
        self.flush()?;
        let Self { mut spool, occurs, reading, .. } = self;
        let kept = spool.values.iter().zip(occurs);
        let kept = kept.filter(|(value, occurs)| *occurs || spool.fixed.values.contains(value));
        let kept: Vec<_> = kept.map(|(value, _)| value.clone()).collect();
        if kept.len() < spool.values.len() && !kept.is_empty() {
            spool.recode(&kept, reading)?;
        }
        Ok(spool)
    }

    #[cold]
    fn flush(&mut self) -> Result<()> {
        self.piece.seal(self.reading.level);
        self.spool.append(&self.piece, self.reading)?;
        self.piece.reset(&self.spool.values);
        self.reading.check_cancelled()
    }
}

/// The column that `write` makes from the positions of `spool`.
pub(super) fn rewrite(
    spool: Spool,
    reading: &Reading,
    write: impl FnOnce(&Spooled, &mut Lookup, &mut Writer) -> Result<()>,
) -> Result<Spool> {
    let mut writer = Writer::new(spool.blank_copy(), reading);
    let old = spool.freeze(reading)?;
    write(&old, &mut Lookup::new(&old), &mut writer)?;
    writer.finish()
}
