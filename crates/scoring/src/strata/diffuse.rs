//! Memory that is spread thinly over many recent lags. No one of them shows in a short sample, yet
//! together they make a chain wander far. So stretches must also code the symbols shorter than this
//! chain does: a symbol is the one before it, or any of the last k, or drawn afresh.

use lagscan_kernels::Sequence;

use super::tables::{Tables, freedom, nats};
use crate::law::{normalise, shares};

/// The values of k. Far longer spans would follow a real drift too well.
const SPANS: [usize; 7] = [3, 5, 7, 10, 14, 20, 32];
/// In more positions than this, the lags show one by one.
const POSITIONS: u64 = 1 << 18;
/// The updates of the three weights, and what they and k cost in nats.
const UPDATES: usize = 100;
const COST: f64 = 4.0;

/// Whether that chain beats the `tables` of the stretches of `sequence`, if so many `cuts` were sought
/// for them.
pub(super) fn explains(sequence: Sequence, tables: &Tables, cuts: usize) -> bool {
    if sequence.len() > POSITIONS {
        return false;
    }
    let (alphabet, symbols) = (sequence.alphabet(), sequence.symbols() as f64);
    let (all, ln_n) = (tables.stretches.concat(), libm::log(symbols));
    let by_stretch = |parameter: f64, cut: f64| {
        let nats = nats(&all, alphabet) + freedom(&all, alphabet) * parameter + cuts as f64 * cut;
        nats * symbols / all.iter().sum::<u64>() as f64
    };
    let (unpacked, base) = (sequence.unpacked(), shares(&sequence.count_symbols()));
    let records = sequence.records().map(|own| &unpacked[own.start as usize..own.end as usize]);
    let records = Vec::from_iter(
        records.map(|own| Vec::from_iter(own.iter().flatten().map(|&symbol| usize::from(symbol)))),
    );
    let lengths = SPANS.map(|span| loss(&records, &base, span) * symbols + COST);
    let best = lengths.into_iter().fold(f64::MAX, f64::min);
    // Real stretches are followed best by the longest span. If a shorter does clearly better, they must
    // pay in full for their laws and their cuts.
    let is_short = best + COST / 2.0 < lengths[SPANS.len() - 1];
    best < if is_short { by_stretch(ln_n / 2.0, ln_n) } else { by_stretch(1.0, ln_n / 2.0) }
}

/// The nats a symbol of the best such chain with this `span`, whose fresh symbols have the law `base`.
fn loss(records: &[Vec<usize>], base: &[f64], span: usize) -> f64 {
    // How often each symbol comes, by whether it repeats and by how often the span has it.
    let (mut counts, mut recent) = (vec![0.0; base.len() * 2 * (span + 1)], vec![0; base.len()]);
    for record in records {
        recent.fill(0);
        for at in 1..record.len() {
            let (before, symbol) = (record[at - 1], record[at]);
            recent[before] += 1;
            if at > span {
                recent[record[at - 1 - span]] -= 1;
            }
            counts[(2 * symbol + usize::from(before == symbol)) * (span + 1)
                + recent[symbol] * span / at.min(span)] += 1.0;
        }
    }
    let chances = |cell: usize| {
        [
            base[cell / (span + 1) / 2],
            (cell / (span + 1) % 2) as f64,
            (cell % (span + 1)) as f64 / span as f64,
        ]
    };
    let cells = Vec::from_iter(
        counts
            .iter()
            .enumerate()
            .filter(|cell| *cell.1 > 0.0)
            .map(|(cell, &count)| (count, chances(cell))),
    );
    let (mut weights, mut loss) = ([1.0 / 3.0; 3], f64::MAX);
    for _ in 0..UPDATES {
        let (mut next, mut nats) = ([0.0; 3], 0.0);
        for &(count, chances) in &cells {
            let mut terms = [0, 1, 2].map(|term| weights[term] * chances[term]);
            nats -= count * libm::log(normalise(&mut terms));
            next = [0, 1, 2].map(|term| next[term] + count * terms[term]);
        }
        loss = nats / normalise(&mut next);
        weights = next;
    }
    loss
}
