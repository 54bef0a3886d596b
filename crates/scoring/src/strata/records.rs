//! Whether many short records differ from each other, and where they change along their length.

use lagscan_kernels::{Labels, PairCells, Sequence};

use super::changes::Windows;
use crate::tail::ln_normal_tail;

/// The most positions that are read, and the most windows along a record.
const POSITIONS: u64 = 1 << 20;
const WINDOWS: u64 = 1 << 10;
/// Fewer records do not show what they have in common.
pub(super) const LEAST_ALIGNED: usize = 8;
/// From this many records on, their histories are tested.
pub(super) const MANY_RECORDS: usize = 64;
/// When the user asks for them, positions fall into at least so many classes.
const ASKED_CLASSES: u64 = 32;
/// The most numbers that the test of histories keeps for its contexts.
const HISTORY_CELLS: usize = 1 << 20;
/// It reads at least so many positions times symbols, and twice as many positions as there are
/// records: a difference too faint to show in those fakes no lag in all.
const HISTORY_WORK: u64 = 1 << 19;
const POSITIONS_PER_RECORD: u64 = 2;

/// Takes a step's record, context and symbol, and the score of each symbol there.
type Visit<'a> = &'a mut dyn FnMut(usize, usize, usize, &[f64]);

/// The distances from the start of a record at which the laws seem to change, with the logarithm of
/// the number of other such lists. If they are `asked` for, even steps are among them.
pub(super) fn edges(
    sequence: Sequence,
    most: usize,
    asked: bool,
    ln_level: f64,
) -> (Vec<u64>, f64) {
    let (part, cells) = (sequence.slice(0..POSITIONS), PairCells { alphabet: sequence.alphabet() });
    let longest = if asked { sequence } else { part }.longest_record().len();
    let (window, mut edges, mut ln_rivals) = (longest.div_ceil(WINDOWS).max(1), Vec::new(), 0.0);
    if part.records().len() >= LEAST_ALIGNED {
        let (windows, symbols) = (longest.div_ceil(window), part.unpacked());
        let mut pairs = vec![0; windows as usize * cells.count()];
        for record in part.records() {
            let record = &symbols[record.start as usize..record.end as usize];
            for (at, pair) in (1..).zip(record.windows(2)) {
                if let [before @ Some(_), Some(symbol)] = *pair {
                    pairs[(at / window) as usize * cells.count() + cells.of(before, symbol)] += 1;
                }
            }
        }
        let along = Windows::new(pairs, cells.alphabet, window);
        // Among many records, windows that differ all along are no wandering, but laws of their own.
        let wandering =
            || if part.records().len() < MANY_RECORDS { along.wandering() } else { 1.0 };
        edges = along.cuts(ln_level - libm::log(windows as f64), most / 2, wandering);
        ln_rivals = edges.len() as f64 * libm::log(windows as f64);
    }
    if asked {
        let step = longest.div_ceil(ASKED_CLASSES.min(most as u64 / 2)).max(1);
        edges.extend((step..longest).step_by(step as usize));
        edges.sort_unstable();
        edges.dedup();
    }
    (edges, ln_rivals)
}

/// The logarithm of the p-value for all records following one chain on `lags` and `labels`.
///
/// If they do, a record's history tells nothing more. So each symbol is scored by how often the record
/// has had it so far, and each repeat by how often the record has repeated. Given the context those
/// scores have a known mean, however short the records are.
pub(super) fn ln_p_of_histories(sequence: Sequence, labels: &Labels, lags: &[u64]) -> f64 {
    let alphabet = sequence.alphabet();
    let len = (POSITIONS_PER_RECORD * sequence.records().len() as u64)
        .min(8 * POSITIONS / alphabet as u64);
    let part = sequence.slice(0..len.max(HISTORY_WORK / alphabet as u64));
    // What is missing, or lies before the record, is one more symbol.
    let room = (HISTORY_CELLS / (labels.used() * alphabet)).max(1).ilog(alphabet + 1);
    let lags = &lags[..lags.len().min(room.max(1) as usize)];
    let mut laws = vec![0.0; labels.used() * (alphabet + 1).pow(lags.len() as u32) * alphabet];
    let (symbols, labels) = (part.unpacked(), labels.of(part, 0..part.len()));
    // Each record's symbols, with their context and the symbol before.
    let records = Vec::from_iter(part.records().map(|record| {
        let (own, labels) = (
            &symbols[record.start as usize..record.end as usize],
            &labels[record.start as usize..],
        );
        let step = |at: usize| {
            let past = |lag: u64| own[at.checked_sub(lag as usize)?];
            let digit = |code: usize, &lag: &u64| {
                code * (alphabet + 1) + past(lag).map_or(alphabet, usize::from)
            };
            Some((lags.iter().fold(labels[at].into(), digit) as u32, past(1), own[at]?))
        };
        Vec::from_iter((0..own.len()).filter_map(step))
    }));
    let wide = |&(context, before, symbol): &(u32, Option<u8>, u8)| {
        (context as usize, before.map(usize::from), usize::from(symbol))
    };
    let steps = || records.iter().flatten().map(wide);
    steps().for_each(|(context, _, symbol)| laws[context * alphabet + symbol] += 1.0);
    let visits = Vec::from_iter(laws.chunks(alphabet).map(|law| law.iter().sum::<f64>()));
    laws.chunks_mut(alphabet).for_each(|law| _ = crate::law::normalise(law));
    let (all, mut shares) = (visits.iter().sum::<f64>(), vec![0.0; alphabet]);
    steps().for_each(|step| shares[step.2] += 1.0 / all);
    let repeats = steps().filter(|step| step.1 == Some(step.2)).count() as f64;
    let repeating = repeats / steps().filter(|step| step.1.is_some()).count().max(1) as f64;

    let test = |of_repeats: bool| {
        let replay = |visit: Visit| {
            let mut scores = vec![0.0; alphabet];
            for (index, record) in records.iter().enumerate() {
                let mut repeats = 0.0;
                scores.fill(0.0);
                for (context, before, symbol) in record.iter().map(wide) {
                    if !of_repeats {
                        visit(index, context, symbol, &scores);
                        scores.iter_mut().zip(&shares).for_each(|(score, share)| *score -= share);
                        scores[symbol] += 1.0;
                    } else if let Some(before) = before {
                        scores[before] = repeats;
                        visit(index, context, symbol, &scores);
                        scores[before] = 0.0;
                        repeats += f64::from(before == symbol) - repeating;
                    }
                }
            }
        };
        let mut means = vec![0.0; laws.len()];
        replay(&mut |_, context, _, scores| {
            means[context * alphabet..]
                .iter_mut()
                .zip(scores)
                .for_each(|(mean, score)| *mean += score / visits[context]);
        });
        let mut sums = vec![0.0; records.len()];
        replay(&mut |record, context, symbol, scores| {
            let centred = |symbol: usize| scores[symbol] - means[context * alphabet + symbol];
            let expected: f64 =
                (0..alphabet).map(|other| laws[context * alphabet + other] * centred(other)).sum();
            sums[record] += centred(symbol) - expected;
        });
        // The records' own spread stands for the variance, which errs on the safe side of a long tail.
        let spread = sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt();
        if spread > 1e-6 { ln_normal_tail(sums.iter().sum::<f64>() / spread) } else { 0.0 }
    };
    let (of_symbols, of_repeats) = rayon::join(|| test(false), || test(true));
    of_symbols.min(of_repeats) + std::f64::consts::LN_2
}
