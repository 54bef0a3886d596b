//! Whether packed bits are really 8-bit samples.
//!
//! They are if their dependence follows the byte boundaries, so that the bytes code shorter than eight
//! bits that start anywhere else, and if a model of bytes then beats a chain of bits, also one with a
//! law for each bit of a byte. A model of bytes predicts a bit from the last few of its own byte and
//! the first few of the one before.

use lagscan_kernels::Sequence;

use super::tables::{kt_nats, nats};
use crate::law::{entropy, shares};

/// The bytes that are read: so many excerpts of this length.
const EXCERPTS: u64 = 64;
const EXCERPT_BYTES: u64 = 1 << 11;
/// The boundaries must save so many nats, and so many standard deviations of the code's length.
const MARGIN: f64 = 40.0;
const DEVIATIONS: f64 = 4.0;
/// A chain with a law for each bit of a byte is a model of bytes once its order is past this.
const DEEPEST_BY_PHASE: u32 = 6;

/// Whether `bits`, whose bytes start at position 0, are better read as those.
pub fn are_bytes(bits: Sequence) -> bool {
    let bytes = bits.len() / 8;
    let excerpts = bytes.div_ceil(EXCERPT_BYTES).min(EXCERPTS);
    let (mut pairs, mut scratch) = (Vec::new(), Vec::new());
    for start in (0..excerpts).map(|excerpt| bytes / excerpts * excerpt) {
        let len = EXCERPT_BYTES.min(bytes / excerpts).min(bytes - 1 - start);
        let tile = bits.tile(8 * start..8 * (start + len + 1), &mut scratch);
        pairs.extend((0..len as usize).map(|byte| (tile.word(8 * byte) >> 48) as u16));
    }
    let count = |cells: usize, shift: u32| {
        let mut counts = vec![0; cells];
        pairs.iter().for_each(|pair| counts[usize::from(pair >> shift) & (cells - 1)] += 1);
        counts
    };
    let aligned = count(1 << 8, 0);
    let noise = (pairs.len() as f64 * entropy(&shares(&aligned)).1).sqrt();
    let saved = (1..8).map(|shift| nats(&count(1 << 8, shift), 1 << 8) - nats(&aligned, 1 << 8));
    if saved.sum::<f64>() / 7.0 < MARGIN + DEVIATIONS * noise {
        return false;
    }
    let blocks = Blocks::new(count(1 << 16, 0));
    let as_bytes = (0..=8).map(|first| blocks.as_bytes(first)).fold(f64::MAX, f64::min);
    (0..=DEEPEST_BY_PHASE).all(|order| as_bytes < blocks.by_phase(order))
        && (0..=8).all(|order| as_bytes < blocks.pooled(order))
}

/// For each bit of a byte, the counts of the blocks that end with it and start with the byte before.
struct Blocks(Vec<Vec<u64>>);

impl Blocks {
    fn new(counts: Vec<u64>) -> Self {
        let shorter =
            |counts: &Vec<u64>| Some(counts.chunks(2).map(|two| two.iter().sum()).collect());
        let mut tables = Vec::from_iter(std::iter::successors(Some(counts), shorter).take(8));
        tables.reverse();
        Self(tables)
    }

    /// The counts of the bit at `phase` after the `first` bits of its block and the `last` before it.
    fn table(&self, phase: usize, first: u32, last: u32) -> Vec<u64> {
        let bits = self.0[phase].len().ilog2();
        let last = last + 1;
        let mut counts = vec![0; 1 << (first + last)];
        for (code, count) in self.0[phase].iter().enumerate() {
            counts[code >> (bits - first) << last | code & ((1 << last) - 1)] += count;
        }
        counts
    }

    fn as_bytes(&self, first: u32) -> f64 {
        let of_phase = |phase: usize| {
            (0..=phase as u32)
                .map(|last| kt_nats(&self.table(phase, first, last), 2))
                .fold(f64::MAX, f64::min)
        };
        (0..8).map(|phase| of_phase(phase) + libm::log(phase as f64 + 1.0)).sum()
    }

    fn by_phase(&self, order: u32) -> f64 {
        (0..8).map(|phase| kt_nats(&self.table(phase, 0, order), 2)).sum()
    }

    fn pooled(&self, order: u32) -> f64 {
        let tables = Vec::from_iter((0..8).map(|phase| self.table(phase, 0, order)));
        kt_nats(&super::tables::total(tables.iter().map(Vec::as_slice), 2 << order), 2)
    }
}
