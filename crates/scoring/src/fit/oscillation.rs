//! How much each lag moves the law of the present symbol, the other lags held fixed.

use std::ops::Range;

use lagscan_kernels::Transitions;
use rayon::prelude::*;

use crate::law::total_variation;

/// For each lag, ascending, and as hdMTD defines it: over the pairs of symbols at that lag, the
/// largest mean distance between the two laws. A context never seen takes part as the uniform law.
/// `counts` gives the counts that a row's law is estimated from.
pub(super) fn oscillations<'a>(
    table: &Transitions,
    counts: impl Fn(usize) -> &'a [u64],
) -> Vec<f64> {
    let (alphabet, positions) = (table.alphabet(), table.positions() as f64);
    if table.lags().is_empty() {
        return Vec::new();
    }
    // For each row, how often its context occurs and then its law.
    let mut laws = Vec::with_capacity(table.contexts().len() * (alphabet + 1));
    for (row, (_, own)) in table.rows().enumerate() {
        let total = counts(row).iter().sum::<u64>() as f64;
        laws.push(own.iter().sum::<u64>() as f64);
        laws.extend(counts(row).iter().map(|&count| count as f64 / total));
    }
    let law = |row: usize| &laws[row * (alphabet + 1) + 1..][..alphabet];
    let (uniform, index) = (vec![1.0 / alphabet as f64; alphabet], index(table));
    let of_lag = |digit: usize| {
        // A pair's sum is what each symbol has against the uniform law, put right where both occur.
        let (mut alone, mut both) = (vec![0.0; alphabet], vec![0.0; alphabet * alphabet]);
        let mut from_uniform = vec![0.0; alphabet];
        let add = |rows: &[(usize, usize)]| {
            let weight: f64 = rows.iter().map(|&(_, row)| laws[row * (alphabet + 1)]).sum();
            let some_unseen = rows.len() < alphabet;
            for &(symbol, row) in rows.iter().filter(|_| some_unseen) {
                from_uniform[symbol] = total_variation(law(row), &uniform);
                alone[symbol] += weight * from_uniform[symbol];
            }
            for (i, &(b, row)) in rows.iter().enumerate() {
                for &(c, other) in &rows[i + 1..] {
                    let charged = if some_unseen { from_uniform[b] + from_uniform[c] } else { 0.0 };
                    let apart = total_variation(law(row), law(other));
                    both[b * alphabet + c] += weight * (apart - charged);
                }
            }
        };
        let unit = (alphabet as u64).pow(digit as u32);
        match &index {
            Some(index) => indexed_siblings(index, alphabet, unit as usize, add),
            None => siblings(table, unit, add),
        }
        let pairs = (0..alphabet).flat_map(|c| (0..c).map(move |b| (b, c)));
        let sums = pairs.map(|(b, c)| alone[b] + alone[c] + both[b * alphabet + c]);
        sums.fold(0.0, f64::max) / positions
    };
    let per_task = if table.contexts().len() < 1 << 10 { usize::MAX } else { 1 };
    (0..table.lags().len()).into_par_iter().with_min_len(per_task).map(of_lag).collect()
}

/// For each code, one more than its row, or 0; unless most contexts never occur.
fn index(table: &Transitions) -> Option<Vec<u32>> {
    let rows = u32::try_from(table.contexts().len()).ok()?;
    (table.context_space() <= 4 * u64::from(rows)).then(|| {
        let mut index = vec![0; table.context_space() as usize];
        table.contexts().iter().zip(1..=rows).for_each(|(&code, row)| index[code as usize] = row);
        index
    })
}

/// As [`siblings`], from an [`index`].
fn indexed_siblings(
    index: &[u32],
    alphabet: usize,
    unit: usize,
    mut visit: impl FnMut(&[(usize, usize)]),
) {
    let mut rows = vec![(0, 0); alphabet];
    for family in index.chunks_exact(unit * alphabet) {
        for rest in 0..unit {
            let mut seen = 0;
            for symbol in 0..alphabet {
                if let Some(row) = family[symbol * unit + rest].checked_sub(1) {
                    rows[seen] = (symbol, row as usize);
                    seen += 1;
                }
            }
            visit(&rows[..seen]);
        }
    }
}

/// Gives `visit` each set of rows whose contexts differ only in the digit of this unit, with that
/// digit.
fn siblings(table: &Transitions, unit: u64, mut visit: impl FnMut(&[(usize, usize)])) {
    let (codes, alphabet) = (table.contexts(), table.alphabet());
    let (mut lists, mut rows) = (Vec::new(), Vec::new());
    let mut next = 0;
    while let Some(&code) = codes.get(next) {
        // The rows that share the higher digits form one sorted list for each value of this digit.
        let first = code - code % (unit * alphabet as u64);
        for symbol in 0..alphabet {
            let (start, end) = (next, first + (symbol as u64 + 1) * unit);
            next += codes[next..].iter().take_while(|&&code| code < end).count();
            lists.extend((next > start).then_some((symbol, start..next)));
        }
        let rest =
            |(symbol, list): &(usize, Range<usize>)| codes[list.start] - *symbol as u64 * unit;
        while let Some(least) = lists.iter().map(rest).min() {
            rows.clear();
            for list in lists.iter_mut().filter(|list| rest(list) == least) {
                rows.push((list.0, list.1.start));
                list.1.start += 1;
            }
            lists.retain(|(_, list)| !list.is_empty());
            visit(&rows);
        }
    }
}
