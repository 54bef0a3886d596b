//! How much each lag moves the law of the present symbol, the other lags held fixed.

use std::ops::Range;

use rayon::prelude::*;

use super::Transitions;

/// For each lag, ascending, and as hdMTD defines it: over the pairs of symbols at that lag, the
/// largest mean distance between the two laws. A context never seen takes part as the uniform law.
/// `counts` gives the counts that a row's law is estimated from.
pub(super) fn oscillations<'a>(
    table: &Transitions,
    counts: impl Fn(usize) -> &'a [u64] + Sync,
) -> Vec<f64> {
    let (alphabet, positions) = (table.alphabet(), table.positions() as f64);
    let uniform = vec![1; alphabet];
    let of_lag = |place: usize| {
        // A pair's sum is what each symbol has against the uniform law, put right where both occur.
        let (mut alone, mut both) = (vec![0.0; alphabet], vec![0.0; alphabet * alphabet]);
        let mut from_uniform = vec![0.0; alphabet];
        siblings(table, (alphabet as u64).pow(place as u32), |rows| {
            let weight = rows.iter().flat_map(|&(_, row)| table.row(row)).sum::<u64>() as f64;
            if rows.len() < alphabet {
                for &(symbol, row) in rows {
                    from_uniform[symbol] = distance(counts(row), &uniform);
                    alone[symbol] += weight * from_uniform[symbol];
                }
            } else {
                from_uniform.fill(0.0);
            }
            for (i, &(b, row)) in rows.iter().enumerate() {
                for &(c, other) in &rows[i + 1..] {
                    let apart = distance(counts(row), counts(other));
                    both[b * alphabet + c] += weight * (apart - from_uniform[b] - from_uniform[c]);
                }
            }
        });
        let pairs = (0..alphabet).flat_map(|c| (0..c).map(move |b| (b, c)));
        let sums = pairs.map(|(b, c)| alone[b] + alone[c] + both[b * alphabet + c]);
        sums.fold(0.0, f64::max) / positions
    };
    let per_task = if table.contexts().len() < 1 << 10 { usize::MAX } else { 1 };
    (0..table.lags().len()).into_par_iter().with_min_len(per_task).map(of_lag).collect()
}

/// The total variation between the laws that two rows of counts estimate.
#[inline]
fn distance(first: &[u64], second: &[u64]) -> f64 {
    let (m, n) = (first.iter().sum::<u64>() as f64, second.iter().sum::<u64>() as f64);
    let gaps = first.iter().zip(second).map(|(&a, &b)| (a as f64 * n - b as f64 * m).abs());
    gaps.sum::<f64>() / (2.0 * m * n)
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
