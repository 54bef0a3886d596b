//! The columns of a sample as far as they have been read, kept in step.

use crate::Result;
use crate::dates::{Readings, Timebase, UNDATED};
use crate::piece::{Piece, Sheet, Skipped};
use crate::reading::Reading;
use crate::selection::Selection;
use crate::spool::{BATCH, Spool};
use crate::stages::{Events, Groups};
use crate::store::Store;

/// Where the sheets go.
#[derive(Default)]
pub(crate) struct Spools {
    /// The main column, then the sources.
    pub columns: Vec<Spool>,
    /// The groups, and that of each row.
    pub groups: Option<(Groups, Store<u32>)>,
    /// The column of times, and the time of each row.
    pub times: Option<(Timebase, Store<Readings>)>,
    /// What takes the numbers of the main column, if they are the times of events.
    pub events: Option<Events>,
    /// How many more symbols are wanted, and which count, if reading stops at a limit.
    pub limit: Option<(u64, Selection)>,
    pub skipped: Skipped,
}

impl Spools {
    /// How many more symbols are wanted, if reading stops at a limit.
    pub fn wanted(&self) -> Option<u64> {
        self.limit.map(|(wanted, _)| wanted)
    }

    /// Keeps times from now on. The rows of earlier inputs have none.
    pub fn keep_times(&mut self, base: Timebase, reading: &Reading) -> Result<()> {
        if self.times.is_none() {
            let mut times = Store::default();
            for start in (0..self.columns[0].len).step_by(BATCH) {
                let rows = BATCH.min((self.columns[0].len - start) as usize);
                times.tail.extend(std::iter::repeat_n([UNDATED; 2], rows));
                times.settle(&reading.budget)?;
            }
            self.times = Some((base, times));
            // Which rows `from` and `every` keep shows only once the rows are in order.
            self.limit = self.limit.filter(|&(_, selection)| selection == Selection::ALL);
        }
        Ok(())
    }

    /// Empties `sheet`, and tells it the symbols found so far, so that its codes will be theirs.
    pub fn reset(&self, sheet: &mut Sheet) {
        sheet.pieces.resize_with(self.columns.len(), Piece::default);
        for (piece, spool) in sheet.pieces.iter_mut().zip(&self.columns) {
            piece.reset(&spool.values);
        }
        sheet.groups.names.clear();
        sheet.groups.rows.clear();
        sheet.times.clear();
        sheet.skipped = Skipped::default();
    }

    /// Adds as much of a sheet of sealed pieces as the limit allows.
    pub fn append(&mut self, sheet: &mut Sheet, reading: &Reading) -> Result<()> {
        // A fault may have left a row half read. The main column's cell is read last.
        let mut end = sheet.pieces[0].len;
        end = self.count_towards_limit(&sheet.pieces[0]).unwrap_or(end);
        for piece in &mut sheet.pieces {
            if end < piece.len || self.limit.is_some_and(|(wanted, _)| wanted == 0) {
                piece.truncate(end, reading.level);
            }
        }
        self.skipped.empty_rows += sheet.skipped.empty_rows;
        self.skipped.comments += sheet.skipped.comments;
        let groups =
            self.groups.as_mut().map(|(groups, _)| groups.number(&sheet.groups, end, reading));
        let groups = groups.transpose()?;
        if let Some(events) = &mut self.events {
            self.columns[0].append_layout(&sheet.pieces[0]);
            return events.append(&sheet.pieces, groups.as_deref(), reading);
        }
        if let Some(((_, rows), groups)) = self.groups.as_mut().zip(groups) {
            rows.tail.extend(groups);
            rows.settle(&reading.budget)?;
        }
        if let Some((_, times)) = &mut self.times {
            sheet.times.resize(end, [UNDATED; 2]);
            times.tail.extend_from_slice(&sheet.times);
            times.settle(&reading.budget)?;
        }
        sheet
            .pieces
            .iter()
            .zip(&mut self.columns)
            .try_for_each(|(piece, spool)| spool.append(piece, reading))
    }

    pub fn end_record(&mut self) {
        self.columns.iter_mut().for_each(Spool::end_record);
        self.events.iter_mut().for_each(Events::end_record);
    }

    /// Takes the symbols of `piece` off those that are wanted. If they suffice, returns the
    /// position after the last that is needed.
    fn count_towards_limit(&mut self, piece: &Piece) -> Option<usize> {
        let (wanted, selection) = self.limit.as_mut()?;
        let Spool { len, record_start, .. } = self.columns[0];
        piece.runs_by_record().find_map(|(run, record)| {
            let record = record.map_or(record_start, |start| len + start);
            let (first, count) = selection.among(len + run.start..len + run.end, record);
            let taken = count.min(*wanted);
            *wanted -= taken;
            (*wanted == 0)
                .then(|| (first + taken.saturating_sub(1) * selection.every + 1 - len) as usize)
        })
    }
}
