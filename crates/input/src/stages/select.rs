//! Keeps the positions that `from`, `every` and `limit` ask for.

use lagscan_kernels::Sequence;

use super::rewrite::{Writer, rewrite};
use crate::reading::Reading;
use crate::selection::Selection;
use crate::spool::Spool;
use crate::timing::Timing;
use crate::value::Value;
use crate::{Error, Result};

/// Selects from the main column and its sources alike, and moves `timing` along.
pub(crate) fn select(
    columns: Vec<Spool>,
    timing: &mut Option<Timing>,
    reading: &Reading,
) -> Result<Vec<Spool>> {
    let selection = Selection::new(reading.options);
    let mut wanted = reading.options.limit.unwrap_or(u64::MAX);
    if selection == Selection::ALL && columns[0].symbols <= wanted {
        return Ok(columns);
    }
    // The main column decides where the limit falls.
    let (mut most, mut firsts, mut selected) = (u64::MAX, Vec::new(), Vec::new());
    for spool in columns {
        let is_main = selected.is_empty();
        let spool = rewrite(spool, reading, |old, lookup, writer| {
            for record in old.records() {
                let (first, count) = selection.among(record.clone(), record.start);
                if is_main && count > 0 && timing.is_some() {
                    firsts.push((writer.len(), first));
                }
                for index in 0..count {
                    if wanted == 0 || writer.len() == most {
                        return Ok(());
                    }
                    let held = lookup.get(first + index * selection.every);
                    wanted -= u64::from(is_main && !held.is_nan());
                    writer.push(held)?;
                }
                writer.end_record();
            }
            Ok(())
        })?;
        if spool.len == 0 {
            return Err(past_the_end(selection));
        }
        (most, wanted) = (spool.len, u64::MAX);
        selected.push(spool);
    }
    *timing = timing.as_ref().map(|timing| timing.of_part(firsts.into_iter(), selection.every));
    Ok(selected)
}

/// Selects from one record with nothing missing, whose symbols are numbered.
pub(crate) fn select_packed(sequence: Sequence, reading: &Reading) -> Result<Spool> {
    let selection = Selection::new(reading.options);
    let (first, count) = selection.among(0..sequence.len(), 0);
    if count == 0 {
        return Err(past_the_end(selection));
    }
    let mut spool = Spool::default();
    spool.learn(&Value::numbered(sequence.alphabet()), reading)?;
    if sequence.alphabet() == 2 {
        spool.fixed.values = Value::numbered(2);
    }
    let mut writer = Writer::new(spool, reading);
    for index in 0..count.min(reading.options.limit.unwrap_or(u64::MAX)) {
        writer.push(sequence.symbol(first + index * selection.every).into())?;
    }
    writer.finish()
}

fn past_the_end(Selection { from, .. }: Selection) -> Error {
    Error::content(format!("no record reaches position {from}; lower `from`, which counts from 0"))
}
