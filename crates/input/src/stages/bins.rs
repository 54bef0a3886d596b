//! Cuts a column of numbers into classes, at given values or into equally frequent ones.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::reading::Reading;
use crate::spool::{BATCH, Spool};
use crate::value::{ONLY_RISE, Value, only_rise};
use crate::{Error, Result};

/// The numbers that one task reads.
const PART: usize = 1 << 18;

/// Replaces the numbers of `spool`, if it has any, by their classes, and returns the breaks. A
/// column with no more different numbers than equal classes keeps them as its symbols.
///
/// A `source` has its own units. Unless it has breaks of its own, it is cut into as many equally
/// frequent classes as the main column has.
pub(crate) fn classify(
    spool: &mut Spool,
    source: Option<&str>,
    reading: &Reading,
) -> Result<Vec<f64>> {
    let (options, main) = (reading.options, source.is_none());
    let (Some(numbers), Some(classes)) = (spool.numbers.take(), options.classes()) else {
        // Binary words are cut at given values as they are parsed.
        return Ok(if main { options.breaks.clone() } else { Vec::new() });
    };
    let numbers = numbers.freeze(&reading.budget)?;
    let given = match source {
        Some(name) => options.source_breaks.get(name),
        None => options.bins.is_none().then_some(&options.breaks),
    };
    if main
        && given.is_none()
        && only_rise(
            spool
                .record_ranges()?
                .into_iter()
                .map(|at| &numbers[at.start as usize..at.end as usize]),
        )
    {
        return Err(Error::content(ONLY_RISE));
    }
    let (breaks, kept) = match (given, distinct(&numbers, classes)) {
        (Some(breaks), _) => (breaks.clone(), false),
        (None, Some(distinct)) => (distinct, true),
        (None, None) => (equal_breaks(&numbers, spool.symbols, classes, reading)?, false),
    };
    if !kept && given.is_none() && (1..classes - 1).contains(&breaks.len()) {
        let found = breaks.len() + 1;
        reading.notice(&format!("ties leave only {found} of {classes} classes; see `breaks`"));
    }
    spool.values = if kept {
        breaks.iter().map(|number| Value::new(&number.to_string())).collect()
    } else {
        Value::numbered(breaks.len() + 1)
    };
    for (batch, at) in numbers.chunks(BATCH).zip((0..).step_by(BATCH)) {
        let class = |number: &f64| breaks.partition_point(|end| end < number) as u8;
        spool.append_codes(at, &batch.iter().map(class).collect::<Vec<_>>(), reading)?;
    }
    let declared = Value::all(&options.alphabet);
    if main && !declared.is_empty() {
        if let Some(class) = spool.values.iter().find(|class| !declared.contains(class)) {
            let cause = format!("class {} is not in the alphabet; check `bins`", class.name);
            return Err(Error::content(cause));
        }
        spool.learn(&declared, reading)?;
    }
    Ok(if kept { Vec::new() } else { breaks })
}

fn present(numbers: &[f64]) -> impl Iterator<Item = f64> {
    numbers.iter().copied().filter(|number| !number.is_nan())
}

/// The different numbers in ascending order, if there are at most `most`.
fn distinct(numbers: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut found: Vec<f64> = Vec::new();
    for number in present(numbers) {
        if let Err(index) = found.binary_search_by(|known| known.total_cmp(&number)) {
            found.insert(index, number);
            if found.len() > most {
                return None;
            }
        }
    }
    Some(found)
}

/// The last number of each class but the top one. Equal numbers share a class: a cut that falls
/// among them moves to the nearer end of their stretch.
fn equal_breaks(numbers: &[f64], n: u64, classes: usize, reading: &Reading) -> Result<Vec<f64>> {
    let classes = classes as u64;
    let sizes: Vec<u64> = (1..classes).map(|class| (class * n).div_ceil(classes)).collect();
    let ranks: Vec<u64> = sizes.iter().map(|size| size - 1).collect();
    let mut breaks = Vec::new();
    for (size, tie) in sizes.into_iter().zip(select(numbers, &ranks, reading)?) {
        let (number, end) = (from_key(tie.key), tie.below + tie.equal);
        let before = end == n || tie.below > 0 && size - tie.below < end - size;
        breaks.push(if before { number.next_down() } else { number });
    }
    breaks.sort_by(f64::total_cmp);
    // Each cut is named by the largest number that is not above it.
    let largest = |part: &[f64]| {
        let mut largest = vec![f64::NEG_INFINITY; breaks.len() + 1];
        for number in present(part) {
            let class = &mut largest[breaks.partition_point(|&end| end < number)];
            if number > *class {
                *class = number;
            }
        }
        largest
    };
    let mut ends = each_part(numbers, reading, largest, f64::max);
    ends.pop();
    // A class that ties have emptied has no largest number. Only the first can end at -inf.
    let is_filled = |&(class, end): &(usize, f64)| class == 0 || end > f64::NEG_INFINITY;
    Ok(ends.into_iter().enumerate().filter(is_filled).map(|(_, end)| end).collect())
}

/// The tables that `tabulate` makes of parts of `numbers`, on all threads, merged cell by cell.
fn each_part<T: Copy + Send>(
    numbers: &[f64],
    reading: &Reading,
    tabulate: impl Fn(&[f64]) -> Vec<T> + Sync,
    merge: fn(T, T) -> T,
) -> Vec<T> {
    if numbers.len() <= PART {
        return tabulate(numbers);
    }
    let merged = |a: Vec<T>, b: Vec<T>| a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect();
    let table =
        reading.engine.install(|| numbers.par_chunks(PART).map(&tabulate).reduce_with(merged));
    table.unwrap_or_default()
}

/// The numbers whose keys start as `key` does: how many there are, and how many lie below them.
#[derive(Clone, Default)]
struct Tie {
    key: u64,
    below: u64,
    equal: u64,
}

/// The number at each of `ranks`, from 0. It is found a byte at a time, from a histogram of the
/// numbers that agree with it so far, which are copied only once they are few.
fn select(numbers: &[f64], ranks: &[u64], reading: &Reading) -> Result<Vec<Tie>> {
    let mut ties = vec![Tie::default(); ranks.len()];
    let mut numbers = Cow::Borrowed(numbers);
    for shift in (0..64).step_by(8).rev() {
        reading.check_cancelled()?;
        let mut prefixes: Vec<u64> = ties.iter().map(|tie| tie.key).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        let candidates: u64 = ties.iter().map(|tie| tie.equal).sum();
        if (1..(numbers.len() as u64 / 8).min(reading.engine.memory() / 64)).contains(&candidates) {
            let agrees =
                |&number: &f64| prefixes.binary_search(&(to_key(number) >> shift >> 8)).is_ok();
            numbers = present(&numbers).filter(agrees).collect();
        }
        let count = |part: &[f64]| {
            let mut histograms = vec![0_u64; 256 * prefixes.len()];
            for key in present(part).map(|number| to_key(number) >> shift) {
                if let Ok(prefix) = prefixes.binary_search(&(key >> 8)) {
                    histograms[256 * prefix + (key as usize & 255)] += 1;
                }
            }
            histograms
        };
        let histograms = each_part(&numbers, reading, count, |a, b| a + b);
        for (tie, &rank) in ties.iter_mut().zip(ranks) {
            let histogram =
                &histograms[256 * prefixes.partition_point(|&prefix| prefix < tie.key)..];
            let mut digit = 0;
            while tie.below + histogram[digit] <= rank {
                tie.below += histogram[digit];
                digit += 1;
            }
            (tie.key, tie.equal) = (tie.key << 8 | digit as u64, histogram[digit]);
        }
    }
    Ok(ties)
}

/// An integer that sorts as the number does.
fn to_key(number: f64) -> u64 {
    if number.is_sign_negative() { !number.to_bits() } else { number.to_bits() | 1 << 63 }
}

fn from_key(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 0 { !key } else { key ^ 1 << 63 })
}
