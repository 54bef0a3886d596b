//! Counts a short record symbol by symbol.

use std::ops::Range;

use super::{Labels, Listing};
use crate::{LagScan, Sequence};

/// Sets `counts` to those of `positions`, which start a record and lie in it.
pub(super) fn count(
    scan: &LagScan,
    labels: &Labels,
    listing: Listing,
    positions: Range<u64>,
    counts: &mut Vec<u64>,
) {
    let unpack = |series: Sequence| series.slice(positions.clone()).unpacked();
    let (target, source) = (unpack(scan.target), unpack(scan.source));
    let given = Vec::from_iter(scan.given.iter().map(|given| (given, unpack(given.series))));
    let locate = |(at, label): (usize, u16)| {
        let context = given.iter().try_fold(usize::from(label), |code, (given, symbols)| {
            let symbol = symbols[at.checked_sub(given.lag as usize)?]?;
            Some(code * given.series.alphabet() + usize::from(symbol))
        });
        Some((context?, at, usize::from(target[at]?)))
    };
    let labelled = labels.of(scan.target, positions.clone()).into_iter().enumerate();
    let mut found = Vec::from_iter(labelled.filter_map(locate));
    let mut contexts = scan.contexts() as usize * labels.count();
    if listing == Listing::Repeated && contexts > 2 {
        found.sort_unstable();
        let groups =
            Vec::from_iter(found.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1));
        let renumbered = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.iter().map(move |own| (index, own.1, own.2)));
        (contexts, found) = (groups.len().max(1), renumbered.collect());
    }

    let (rows, columns) = (scan.source.alphabet(), scan.target.alphabet());
    counts.clear();
    counts.resize(scan.lag_count() as usize * contexts * rows * columns, 0);
    for (context, at, present) in found {
        let past = source[..(at + 1).saturating_sub(scan.lags.start as usize)].iter().rev();
        for (table, lagged) in counts.chunks_exact_mut(contexts * rows * columns).zip(past) {
            if let &Some(lagged) = lagged {
                table[(context * rows + usize::from(lagged)) * columns + present] += 1;
            }
        }
    }
}
