//! Makes gaps of numbers such as -9999 and -99.9, where they lie far outside all the others.

use super::rewrite::rewrite;
use crate::Result;
use crate::reading::Reading;
use crate::spool::Spool;
use crate::value::may_be_sentinel;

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

/// The sentinels among the numbers of `parts`, in ascending order.
fn sentinels(parts: &[&[f64]]) -> Vec<f64> {
    // The extremes that are spelt like sentinels are set aside, until the others are left.
    let (mut found, mut bounds) = (Vec::new(), [f64::NEG_INFINITY, f64::INFINITY]);
    let [least, most] = loop {
        let extremes = extremes(parts, bounds);
        let before = found.len();
        for (bound, extreme) in bounds.iter_mut().zip(extremes) {
            if may_be_sentinel(extreme) {
                *bound = extreme;
                found.push(extreme);
            }
        }
        if found.len() == before {
            break extremes;
        }
        // A whole column of numbers as large as fill values has no others.
        if found.len() > 8 {
            return Vec::new();
        }
    };
    let spread = most - least;
    // Counts and amounts have long tails upwards, so a high number must lie much further out.
    found.retain(|&number| {
        let is_low = number < 0.0 && (least >= 0.0 || least - number > spread / 4.0);
        least <= most && (is_low || spread > 0.0 && number - most > 2.0 * spread)
    });
    found.sort_by(f64::total_cmp);
    found
}

/// The least and the greatest number that lie strictly between `bounds`.
fn extremes(parts: &[&[f64]], [low, high]: [f64; 2]) -> [f64; 2] {
    let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
    for &number in parts.iter().copied().flatten() {
        if number < least && number > low && number < high {
            least = number;
        }
        if number > most && number > low && number < high {
            most = number;
        }
    }
    [least, most]
}
