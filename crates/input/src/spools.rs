//! The columns of a sample as far as they have been read, kept in step.

use crate::Result;
use crate::groups::Groups;
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::spool::Spool;

/// Where the sheets go.
pub(crate) struct Spools {
    /// The main column, then the sources.
    pub columns: Vec<Spool>,
    pub groups: Option<Groups>,
    pub limit: Option<u64>,
    /// Empty rows that were passed over.
    pub empty_rows: u64,
}

impl Spools {
    /// How many more symbols are wanted, if there is a limit.
    pub fn wanted(&self) -> Option<u64> {
        self.limit.map(|limit| limit - self.columns[0].symbols)
    }

    /// Empties `sheet`, and tells it the symbols found so far, so that its codes will be theirs.
    pub fn reset(&self, sheet: &mut Sheet) {
        sheet.pieces.resize_with(self.columns.len(), Piece::default);
        for (piece, spool) in sheet.pieces.iter_mut().zip(&self.columns) {
            piece.reset(&spool.values);
        }
        sheet.groups.names.clear();
        sheet.groups.rows.clear();
        sheet.empty_rows = 0;
    }

    /// Adds as much of a sheet of sealed pieces as the limit allows.
    pub fn append(&mut self, sheet: &mut Sheet, reading: &Reading) -> Result<()> {
        let mut end = self.wanted().and_then(|wanted| sheet.pieces[0].position_after(wanted));
        // A fault may have left a row half read.
        let grouped = self.groups.as_ref().map(|_| sheet.groups.rows.len());
        let whole_rows = sheet.pieces.iter().map(|piece| piece.len).chain(grouped).min();
        if whole_rows < Some(end.unwrap_or(sheet.pieces[0].len)) {
            end = whole_rows;
        }
        for (piece, spool) in sheet.pieces.iter_mut().zip(&mut self.columns) {
            if let Some(end) = end {
                piece.truncate(end, reading.level);
            }
            spool.append(piece, reading)?;
        }
        self.empty_rows += sheet.empty_rows;
        let len = sheet.pieces[0].len;
        self.groups.as_mut().map_or(Ok(()), |groups| groups.append(&sheet.groups, len, reading))
    }
}
