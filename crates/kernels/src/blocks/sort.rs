//! Lists that are sorted by code.

use std::ops::Range;

use rayon::prelude::*;

use super::Entry;

/// Sorts on all threads, unless the list is too short to be worth waking them.
pub(crate) fn sort<T: Send, K: Ord>(list: &mut [T], code: impl Fn(&T) -> K + Sync) {
    if list.len() < 1 << 15 {
        list.sort_unstable_by_key(code);
    } else {
        list.par_sort_unstable_by_key(code);
    }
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

/// The places of those of the sorted `entries` whose codes lie in `codes`.
pub(crate) fn places(entries: &[Entry], codes: Range<u128>) -> Range<usize> {
    let below = |bound| entries.partition_point(|entry| u128::from(entry.code) < bound);
    below(codes.start)..below(codes.end)
}
