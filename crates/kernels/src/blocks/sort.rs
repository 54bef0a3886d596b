//! Lists that are sorted by code.

use rayon::prelude::*;

use super::{CountSlice, Entry};

/// Sorts on all threads, unless the list is too short to be worth waking them.
pub(crate) fn sort<T: Send, K: Ord>(list: &mut [T], code: impl Fn(&T) -> K + Sync) {
    if list.len() < 1 << 15 {
        list.sort_unstable_by_key(code);
    } else {
        list.par_sort_unstable_by_key(code);
    }
}

/// Each of `codes`, which are below `space`, with how often it occurs; ascending.
pub(crate) fn count_codes(mut codes: Vec<u64>, space: u64) -> Vec<Entry> {
    if space <= 2 * codes.len() as u64 {
        let mut counts = vec![0; space as usize];
        // Only bytes that are no symbol of their alphabet can give a code that is not.
        codes.iter().for_each(|&code| counts[code.min(space - 1) as usize] += 1);
        return CountSlice::Dense { first: 0, counts: &counts }.entries().collect();
    }
    sort(&mut codes, |&code| code);
    codes.chunk_by(u64::eq).map(|same| Entry { code: same[0], count: same.len() as u64 }).collect()
}

/// Sorts by code, with one entry for each.
pub(crate) fn tidy(entries: &mut Vec<Entry>) {
    sort(entries, |entry| entry.code);
    merge_equal(entries);
}

/// Adds up neighbours of equal code.
pub(crate) fn merge_equal(entries: &mut Vec<Entry>) {
    entries.dedup_by(|next, kept| {
        let equal = next.code == kept.code;
        kept.count += if equal { next.count } else { 0 };
        equal
    });
}
