//! Records that are copies of earlier ones, exact or nearly so, and so no new evidence.
//!
//! A piece that an earlier record has in the same place proposes that record. A copy then differs from it
//! in a tenth as many positions as two records usually do, which must be many. And those differences code
//! it far shorter than a chain fitted to the very record does. So short records, sticky ones, shared
//! adapters and the common paths of an event log are no copies.

use std::collections::HashMap;
use std::f64::consts::E;

use lagscan_kernels::{Engine, Layout, Run, Sequence};

use crate::Result;
use crate::order::neg_log_likelihood;

/// Equality must be more surprising than the name of two records is long, by this many nats.
const MARGIN_NATS: f64 = 7.0;
/// What is usual is measured on so many records.
const SAMPLED: usize = 16;
/// A record's chain is fitted to so many positions, and its contexts occur so often.
const FITTED_POSITIONS: u64 = 1 << 11;
const VISITS: u64 = 16;
/// Of a long record at most so many pieces are kept, and if all of them have more positions, none.
const PIECES: u64 = 16;
const MAX_POSITIONS: u64 = 1 << 22;
/// Two records are compared at no more than so many positions, spread over their length.
const COMPARED: u64 = 1 << 12;
/// A copy has at most this share of the usual differences. Chance then gives it e^-0.67 for each of those.
const DIFFERING: f64 = 0.1;
const NATS_PER_DIFFERENCE: f64 = 0.67;

/// The layout of a sequence in which the copies are missing.
#[derive(Clone, Debug)]
pub struct Originals {
    /// How many records are copies.
    pub(super) copies: u64,
    runs: Vec<Run>,
    record_breaks: Vec<u64>,
}

impl Originals {
    /// If `sequence` has copies.
    pub(super) fn of(sequence: Sequence, engine: &Engine) -> Result<Option<Self>> {
        let (count, offset) = (sequence.records().len(), sequence.offset());
        if count < 2 {
            return Ok(None);
        }
        let least = 2.0 * libm::log(count as f64) + MARGIN_NATS;
        let records = || sequence.records().map(|positions| sequence.slice(positions));
        let sampled = sequence.records().step_by(count.div_ceil(SAMPLED));
        let sampled = Vec::from_iter(sampled.map(|positions| sequence.slice(positions)));
        let usual = usual_share(&sampled);
        let is_telling =
            |record: &Sequence| usual * record.len() as f64 * NATS_PER_DIFFERENCE >= least;
        if !sampled.iter().any(is_telling) {
            return Ok(None);
        }
        let len = ((2.0 * least / entropy(&sampled, engine)?).ceil() as u64).max(2);
        let starts = |record: Sequence| {
            let step = (record.len() / len).div_ceil(PIECES).next_power_of_two();
            (0..record.len() / len).step_by(step as usize).map(|piece| piece * len)
        };
        if !(1..=MAX_POSITIONS).contains(&(records().flat_map(starts).count() as u64 * len)) {
            return Ok(None);
        }

        let (mut holders, mut copies, mut runs) = (HashMap::new(), 0, Vec::new());
        for record in records() {
            let pieces = starts(record).map(|at| (at, record.slice(at..at + len).unpacked()));
            let mut earlier =
                Vec::from_iter(pieces.filter_map(|piece| holders.insert(piece, record)));
            earlier.dedup_by_key(|other| other.offset());
            let shares = earlier.into_iter().map(|other| differing_share(record, other));
            let nearest = shares.fold(1.0, f64::min);
            if is_telling(&record)
                && nearest <= DIFFERING * usual
                && saved_nats(record, nearest, engine)? >= 2.0 * least
            {
                copies += 1;
            } else {
                let start = record.offset();
                runs.extend(
                    record.runs().map(|run| Run { start: start + run.start, end: start + run.end }),
                );
            }
        }
        let record_breaks =
            sequence.records().skip(1).map(|record| offset + record.start).collect();
        Ok((copies > 0).then_some(Self { copies, runs, record_breaks }))
    }

    /// The `sequence` that it is of, without the copies.
    pub fn view<'a>(&'a self, sequence: Sequence<'a>) -> Sequence<'a> {
        sequence.with_layout(Layout { runs: &self.runs, record_breaks: &self.record_breaks })
    }
}

/// The share of positions at which two of `records` differ on average, as far as both reach. If
/// they never do, that at which the halves of one differ.
fn usual_share(records: &[Sequence]) -> f64 {
    let pairs = (0..records.len())
        .flat_map(|at| records[..at].iter().map(move |&other| (records[at], other)));
    let shares = Vec::from_iter(pairs.map(|(a, b)| differing_share(a.slice(0..b.len()), b)));
    let (mean, first) = (shares.iter().sum::<f64>() / shares.len() as f64, records[0]);
    if mean > 0.0 {
        mean
    } else {
        differing_share(first.slice(first.len() / 2..first.len()), first)
    }
}

/// The share of the positions of `record` at which `other` has another symbol, or has ended.
fn differing_share(record: Sequence, other: Sequence) -> f64 {
    // An odd step meets every bit of a word.
    let positions = (0..record.len()).step_by((record.len() / COMPARED) as usize | 1);
    let differs = |&at: &u64| at >= other.len() || record.symbol(at) != other.symbol(at);
    positions.clone().filter(differs).count() as f64 / positions.count().max(1) as f64
}

/// What it saves to code `record` by its differences from another, which are this `share` of it.
fn saved_nats(record: Sequence, share: f64, engine: &Engine) -> Result<f64> {
    let by_differences = share * libm::log(E * record.alphabet() as f64 / share.max(f64::EPSILON));
    Ok((entropy(&[record], engine)? - by_differences) * record.len() as f64)
}

/// The nats a symbol of some `records`, each by its own chain.
fn entropy(records: &[Sequence], engine: &Engine) -> Result<f64> {
    let (mut nats, mut symbols) = (0.0, 1);
    for record in records.iter().map(|record| record.slice(0..FITTED_POSITIONS)) {
        let order = (record.symbols() / VISITS).max(1).ilog(record.alphabet().max(2) as u64).max(1);
        nats += neg_log_likelihood(&engine.count_orders(record, order as usize)?[order as usize]);
        symbols += record.symbols();
    }
    Ok(nats.max(0.0) / symbols as f64)
}
