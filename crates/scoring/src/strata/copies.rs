//! Records that are copies of earlier ones, exact or nearly so, and so no new evidence.
//!
//! Records are cut into pieces that are too long to be equal by chance. In a copy, most pieces are those
//! that an earlier record has in the same place. What is chance is judged by a chain fitted to the very
//! record, so the equal paths of a chain that leaves little choice are no copies.

use std::collections::HashSet;

use lagscan_kernels::{Engine, Layout, Run, Sequence};

use crate::Result;
use crate::law::row_cost;
use crate::order::neg_log_likelihood;

/// A piece counts if it holds the nats that it takes to name two records, and this many. On average it
/// holds twice that.
const MARGIN_NATS: f64 = 7.0;
/// That average comes from so many records, each up to this length, by a chain whose contexts occur so often.
const SAMPLED_RECORDS: usize = 16;
const SAMPLED_POSITIONS: u64 = 1 << 11;
const VISITS: u64 = 16;
/// Of a long record, at most so many pieces are compared, and if all of them have more positions, none.
const PIECES: u64 = 16;
const MAX_POSITIONS: u64 = 1 << 22;
/// A copy has more than this share of its pieces from earlier records. A shared adapter is shorter.
const COPIED_SHARE: f64 = 0.7;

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
        let (records, offset) = (sequence.records().len(), sequence.offset());
        if records < 2 {
            return Ok(None);
        }
        let least = 2.0 * libm::log(records as f64) + MARGIN_NATS;
        let sampled = sequence.records().step_by(records.div_ceil(SAMPLED_RECORDS));
        let usual = entropy(sampled.map(|positions| sequence.slice(positions)), engine)?;
        let len = ((2.0 * least / usual).ceil() as u64).max(2);
        let starts = |positions: u64| {
            let step = (positions / len).div_ceil(PIECES).next_power_of_two();
            (0..positions / len).step_by(step as usize).map(|piece| piece * len)
        };
        let pieces: usize = sequence.records().map(|own| starts(own.end - own.start).count()).sum();
        if !(1..=MAX_POSITIONS).contains(&(pieces as u64 * len)) {
            return Ok(None);
        }
        let (mut seen, mut copies, mut runs) = (HashSet::new(), 0, Vec::new());
        for positions in sequence.records() {
            let (start, record) = (offset + positions.start, sequence.slice(positions));
            let (mut all, mut copied) = (0.0, 0.0);
            for at in starts(record.len()) {
                let piece = record.slice(at..at + len);
                let is_copied = !seen.insert((at, piece.unpacked()));
                if !is_copied || information(piece) >= least {
                    (all, copied) = (all + 1.0, copied + f64::from(is_copied));
                }
            }
            if copied > COPIED_SHARE * all && entropy([record], engine)? >= usual / 2.0 {
                copies += 1;
            } else {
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

/// The nats a symbol of some `records`, each by its own chain.
fn entropy<'a>(records: impl IntoIterator<Item = Sequence<'a>>, engine: &Engine) -> Result<f64> {
    let (mut nats, mut symbols) = (0.0, 1);
    for record in records.into_iter().map(|record| record.slice(0..SAMPLED_POSITIONS)) {
        let order = (record.symbols() / VISITS).max(1).ilog(record.alphabet().max(2) as u64).max(1);
        nats += neg_log_likelihood(&engine.count_orders(record, order as usize)?[order as usize]);
        symbols += record.symbols();
    }
    Ok(nats.max(0.0) / symbols as f64)
}

/// The nats of a piece, by its own shares of the symbols.
fn information(piece: Sequence) -> f64 {
    row_cost(piece.count_symbols().into_iter())
}
