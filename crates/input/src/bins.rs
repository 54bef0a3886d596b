//! Cuts a column of numbers into classes, at given values or into equally frequent ones.

use crate::Result;
use crate::spool::{BATCH, Context, Spool};
use crate::value::Value;

/// Where to cut.
#[derive(Clone, Copy)]
pub(crate) enum Cuts<'a> {
    At(&'a [f64]),
    /// Into this many classes, as nearly equal as ties allow.
    Equal(usize),
}

/// Replaces the numbers of `spool`, if it has any, by their classes, and returns the breaks. A
/// column with no more different numbers than equal classes keeps them as its symbols.
pub(crate) fn classify(spool: &mut Spool, cuts: Cuts, context: &Context) -> Result<Vec<f64>> {
    let Some(numbers) = spool.numbers.take() else { return Ok(Vec::new()) };
    let numbers = numbers.freeze(&context.budget)?;
    let (breaks, kept) = match cuts {
        Cuts::At(breaks) => (breaks.to_vec(), false),
        Cuts::Equal(classes) => match distinct(&numbers, classes) {
            Some(distinct) => (distinct, true),
            None => (equal_breaks(&numbers, spool.symbols, classes, context)?, false),
        },
    };
    spool.values = if kept {
        breaks.iter().map(|number| Value::new(&number.to_string())).collect()
    } else {
        Value::numbered(breaks.len() + 1)
    };
    for (batch, at) in numbers.chunks(BATCH).zip((0..).step_by(BATCH)) {
        let class = |number: &f64| breaks.partition_point(|end| end < number) as u8;
        spool.append_codes(at, &batch.iter().map(class).collect::<Vec<_>>(), context)?;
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
        if let Err(place) = found.binary_search_by(|known| known.total_cmp(&number)) {
            found.insert(place, number);
            if found.len() > most {
                return None;
            }
        }
    }
    Some(found)
}

/// The last number of each class but the top one. Equal numbers share a class: a cut that falls
/// among them moves to the nearer end of their stretch.
fn equal_breaks(numbers: &[f64], n: u64, classes: usize, context: &Context) -> Result<Vec<f64>> {
    let classes = classes as u64;
    let sizes: Vec<u64> = (1..classes).map(|class| (class * n).div_ceil(classes)).collect();
    let ranks: Vec<u64> = sizes.iter().map(|size| size - 1).collect();
    let mut found = select(numbers, &ranks, context)?;
    let nearer = |(&size, tie): (&u64, &Tie)| {
        let end = tie.below + tie.equal;
        let before = end == n || tie.below > 0 && size - tie.below < end - size;
        if before { tie.below - 1 } else { size - 1 }
    };
    let moved: Vec<u64> = sizes.iter().zip(&found).map(nearer).collect();
    if moved != ranks {
        found = select(numbers, &moved, context)?;
    }
    let mut breaks: Vec<f64> = found.iter().map(|tie| from_key(tie.key)).collect();
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    Ok(breaks)
}

/// The numbers whose keys start as `key` does: how many there are, and how many lie below them.
#[derive(Clone, Default)]
struct Tie {
    key: u64,
    below: u64,
    equal: u64,
}

/// The number at each of `ranks`, from 0. It is found a byte at a time, from a histogram of the
/// numbers that agree with it so far, so the numbers are neither copied nor moved.
fn select(numbers: &[f64], ranks: &[u64], context: &Context) -> Result<Vec<Tie>> {
    let mut ties = vec![Tie::default(); ranks.len()];
    for shift in (0..64).step_by(8).rev() {
        context.check_cancelled()?;
        let mut prefixes: Vec<u64> = ties.iter().map(|tie| tie.key).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        let mut histograms = vec![[0_u64; 256]; prefixes.len()];
        for key in present(numbers).map(|number| to_key(number) >> shift) {
            if let Ok(prefix) = prefixes.binary_search(&(key >> 8)) {
                histograms[prefix][key as usize & 255] += 1;
            }
        }
        for (tie, &rank) in ties.iter_mut().zip(ranks) {
            let histogram = &histograms[prefixes.partition_point(|&prefix| prefix < tie.key)];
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
