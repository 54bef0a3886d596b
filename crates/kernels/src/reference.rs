//! The definition of every count, as loops too plain to be wrong. They are slow, share no counting
//! code with the back ends, and exist to check them.

use std::collections::BTreeMap;

use crate::{LagCounts, LagScan, OrderCounts, Sequence, XorScan};

/// The count of each `k`-block that occurs, by its code.
pub fn count_blocks(sequence: Sequence, k: usize) -> BTreeMap<u64, u64> {
    let mut counts = BTreeMap::new();
    for run in sequence.runs() {
        for start in run.start..run.start + run.blocks(k) {
            *counts.entry(code(sequence, start, k)).or_default() += 1;
        }
    }
    counts
}

/// The same for DNA, with each block counted as the lesser of itself and its reverse complement.
pub fn count_canonical_blocks(sequence: Sequence, k: usize) -> BTreeMap<u64, u64> {
    let mut counts = BTreeMap::new();
    for (code, count) in count_blocks(sequence, k) {
        let other = (0..k).fold(0, |other, base| other * 4 + (3 - (code >> (2 * base)) % 4));
        *counts.entry(code.min(other)).or_default() += count;
    }
    counts
}

/// The counts of orders `0..=max_order`, each order counted afresh.
pub fn count_orders(sequence: Sequence, max_order: usize) -> Vec<OrderCounts> {
    let alphabet = sequence.alphabet() as u64;
    let count_order = |order: usize| {
        let blocks = count_blocks(sequence, order + 1);
        let mut contexts = BTreeMap::<u64, u64>::new();
        for (block, count) in &blocks {
            *contexts.entry(block / alphabet).or_default() += count;
        }
        let long_runs = sequence.runs().filter(|run| run.symbols() > order as u64);
        let heads: Vec<u64> = long_runs.map(|run| code(sequence, run.start, order + 1)).collect();
        OrderCounts {
            blocks: blocks.values().map(|&count| (count, 1)).collect(),
            contexts: contexts.values().map(|&count| (count, 1)).collect(),
            head_blocks: heads.iter().map(|head| (blocks[head], 1)).collect(),
            head_contexts: heads.iter().map(|head| (contexts[&(head / alphabet)], 1)).collect(),
        }
    };
    (0..=max_order).map(count_order).collect()
}

/// The joint counts that `scan` asks for.
pub fn scan_lags(scan: &LagScan) -> LagCounts {
    let (target, source) = (unpack(scan.target), unpack(scan.source));
    let given: Vec<_> = scan.given.iter().map(|given| (unpack(given.series), given)).collect();
    let mut result = LagCounts::zeros(scan);
    let cells = result.cells_per_lag();
    for record in scan.target.records() {
        for now in record.start.max(scan.positions.start)..record.end.min(scan.positions.end) {
            let past = |series: &[Option<usize>], lag: u64| {
                if lag <= now - record.start { series[(now - lag) as usize] } else { None }
            };
            let context = given.iter().try_fold(0, |context, (series, given)| {
                Some(context * given.series.alphabet() + past(series, given.lag)?)
            });
            let (Some(context), Some(present)) = (context, target[now as usize]) else { continue };
            for (lag, table) in scan.lags.clone().zip(result.counts.chunks_mut(cells)) {
                if let Some(lagged) = past(&source, lag) {
                    let row = context * scan.source.alphabet() + lagged;
                    table[row * scan.target.alphabet() + present] += 1;
                }
            }
        }
    }
    result
}

/// The counts of a xor that `scan` asks for.
pub fn count_xor(scan: &XorScan) -> Vec<u64> {
    let target = unpack(scan.target);
    let given: Vec<_> = scan.given.iter().map(|given| (unpack(given.series), given)).collect();
    let contexts: usize = scan.given.iter().map(|given| given.series.alphabet()).product();
    let mut counts = vec![0; 8 * contexts];
    for record in scan.target.records() {
        for now in record.clone().filter(|now| scan.positions.contains(now)) {
            let past = |series: &[Option<usize>], lag: u64| {
                if lag <= now - record.start { series[(now - lag) as usize] } else { None }
            };
            let at_phase = usize::from(scan.phases.contains(now));
            let context = given.iter().try_fold(at_phase, |context, (series, given)| {
                Some(context * given.series.alphabet() + past(series, given.lag)?)
            });
            let xor = scan.lags.iter().try_fold(0, |xor, &lag| Some(xor ^ past(&target, lag)?));
            if let (Some(context), Some(xor), Some(present)) = (context, xor, past(&target, 0)) {
                counts[4 * context + 2 * xor + present] += 1;
            }
        }
    }
    counts
}

/// What follows each context on `lags`, by its code, at the positions that have all of `needed` too.
pub fn count_transitions(
    sequence: Sequence,
    lags: &[u64],
    needed: &[u64],
) -> BTreeMap<u64, Vec<u64>> {
    let (symbols, alphabet) = (unpack(sequence), sequence.alphabet());
    let mut rows = BTreeMap::new();
    for record in sequence.records() {
        for now in record.clone() {
            let at = |&lag: &u64| {
                if lag <= now - record.start { symbols[(now - lag) as usize] } else { None }
            };
            let past: Option<Vec<usize>> = lags.iter().rev().map(at).collect();
            let (Some(past), Some(present)) = (past, at(&0)) else { continue };
            if needed.iter().all(|lag| at(lag).is_some()) {
                let context = past.iter().fold(0, |code, &s| code * alphabet as u64 + s as u64);
                rows.entry(context).or_insert(vec![0; alphabet])[present] += 1;
            }
        }
    }
    rows
}

/// Every position's symbol, or `None` where it is missing.
pub fn unpack(sequence: Sequence) -> Vec<Option<usize>> {
    let mut symbols = vec![None; sequence.len() as usize];
    for position in sequence.runs().flat_map(|run| run.start..run.end) {
        symbols[position as usize] = Some(sequence.symbol(position).into());
    }
    symbols
}

fn code(sequence: Sequence, start: u64, k: usize) -> u64 {
    let symbols = (start..start + k as u64).map(|position| u64::from(sequence.symbol(position)));
    symbols.fold(0, |code, symbol| code * sequence.alphabet() as u64 + symbol)
}
