//! Makes gaps of numbers such as -9999 and -99.9, where they lie far outside all the others.

use super::rewrite::rewrite;
use crate::Result;
use crate::reading::Reading;
use crate::sentinel::sentinels;
use crate::spool::Spool;

/// The column without its sentinels, and which they were.
pub(crate) fn remove_sentinels(mut spool: Spool, reading: &Reading) -> Result<(Spool, Vec<f64>)> {
    let of_codes: Option<Vec<f64>> = spool.values.iter().map(|value| value.number).collect();
    let found = match (&mut spool.numbers, &of_codes) {
        _ if !spool.fixed.values.is_empty() => Vec::new(),
        (Some(numbers), _) => numbers.view(sentinels)?,
        (None, Some(numbers)) => sentinels(&[numbers]),
        (None, None) => Vec::new(),
    };
    if found.is_empty() {
        return Ok((spool, found));
    }
    let of_codes = of_codes.filter(|_| spool.numbers.is_none());
    let number = |held: f64| of_codes.as_ref().map_or(held, |numbers| numbers[held as usize]);
    let spool = rewrite(spool, reading, |old, lookup, writer| {
        for record in old.records() {
            for held in record.map(|position| lookup.get(position)) {
                writer.push(if found.contains(&number(held)) { f64::NAN } else { held })?;
            }
            writer.end_record();
        }
        Ok(())
    })?;
    Ok((spool, found))
}
