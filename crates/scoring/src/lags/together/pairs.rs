//! Searches all pairs of lags, on a part of the data that grows as √n.
//!
//! The best of each first lag are counted again on a longer part, which makes the search about as
//! sensitive as one that took three times as long.

use std::ops::Range;

use lagscan_kernels::{BitOrder, Engine, PairCount, Phases, Polynomial, Sequence};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::simplest::simplest;
use super::{Known, Part, Proposal, Proposals, Reach, Search};
use crate::Result;

/// The work grows as the square of the largest lag, so that is at most this.
const MAX_LAG: u64 = 1 << 15;
/// The first part has this many times √n positions if the largest lag is [`USUAL_LAG`], and otherwise
/// as many as take the same time.
const POSITIONS_PER_ROOT: u64 = 8;
const USUAL_LAG: u64 = 1024;
/// The fewest positions of a first part, which are also what the strong effect of a carry needs.
const FEWEST_POSITIONS: u64 = 512;
/// How many times as long the second part is.
const GROWTH: u64 = 16;
/// The pairs of each first lag that reach the second part, and about the normal score that it takes.
const KEPT: usize = 2;
const KEPT_SCORE: f64 = 3.0;
/// How many finds help to tell a relation from its multiples.
const COMPARED: usize = 12;

pub(super) fn search(
    bits: Sequence,
    max_lag: u64,
    known: &Known,
    engine: &Engine,
    found: &mut Proposals,
) -> Result<()> {
    let max_lag = max_lag.min(MAX_LAG).min(bits.len() / 2);
    let start = known.lags.iter().copied().fold(max_lag + 1, u64::max);
    if max_lag < 2 || start >= bits.len() {
        return Ok(());
    }
    let work = POSITIONS_PER_ROOT * bits.len().isqrt() * USUAL_LAG.pow(2);
    let first_len =
        (work / max_lag.max(USUAL_LAG / 4).pow(2) / FEWEST_POSITIONS).max(1) * FEWEST_POSITIONS;
    let positions = start..bits.len().min(start + GROWTH * first_len);
    let len = positions.end - positions.start;
    let surprises = surprises(bits, known, positions.clone(), engine);
    let pairs = (max_lag * (max_lag - 1)) as f64;
    let propose = |lags| Proposal::new(Search::Pair, lags, Phases::ALL, pairs);
    let part = Part::new(len, pairs);

    let sieve = Sieve { max_lag, first_len, least_score: part.score, engine };
    let finds = sieve.run(&surprises, bits, positions.clone())?;
    let finds = Vec::from_iter(finds.into_iter().map(|pair| propose(pair.into())));
    let is_explained = !finds.is_empty();
    found.all.extend(simplest(finds, bits, len, &engine.quiet())?);
    let part = if first_len < len {
        Part { positions: first_len, score: KEPT_SCORE, ..part }
    } else {
        part
    };
    found.reach.push(Reach { search: Search::Pair, max_lag, part: Some(part) });
    if is_explained {
        return Ok(());
    }

    // A sum of two earlier words is their xor but for the carries, and neighbouring bits mostly have
    // the same carry. So it is the changes from each bit to the next that show the pair.
    let changes = engine.xor_bits(bits, &[0, 1], 1..positions.end);
    let last = engine.xor_bits(bits, &[1], positions.clone());
    let surprises = Vec::from_iter(surprises.iter().zip(last).map(|(a, b)| a ^ b));
    let (changes, sieve) =
        (Sequence::bits(&changes, BitOrder::Msb), Sieve { first_len: FEWEST_POSITIONS, ..sieve });
    let finds = sieve.run(&surprises, changes, start - 1..positions.end - 1)?;
    let of_bits = |[i, j]: [u64; 2]| Polynomial::of_lags(&[1, i, i + 1, j, j + 1]).lags();
    found.all.extend(finds.into_iter().map(of_bits).find(|lags| lags.len() > 2).map(propose));
    Ok(())
}

struct Sieve<'a> {
    max_lag: u64,
    first_len: u64,
    least_score: f64,
    engine: &'a Engine,
}

impl Sieve<'_> {
    /// The pairs of lags of `past` that predict `present`, the best first.
    fn run(&self, present: &[u8], past: Sequence, positions: Range<u64>) -> Result<Vec<[u64; 2]>> {
        let Self { max_lag, first_len, engine, .. } = *self;
        let (present, start) = (Sequence::bits(present, BitOrder::Msb), positions.start);
        let [first_len, len] =
            [first_len, GROWTH * first_len].map(|len| len.min(positions.end - start));
        engine.monitor().begin("looking for pairs of lags", first_len + len);
        let rows = Vec::from_iter((1..max_lag).map(|first| (first, first + 1..max_lag + 1)));
        let mut best = engine.uneven_pairs(present, past, start..start + first_len, &rows, KEPT)?;
        if len > first_len {
            let rows =
                Vec::from_iter(best.iter().map(|&PairCount { lags: [i, j], .. }| (i, j..j + 1)));
            best = engine.uneven_pairs(present, past, start..start + len, &rows, 1)?;
        }
        let score = |pair: &PairCount| (2 * pair.ones).abs_diff(len) as f64 / (len as f64).sqrt();
        best.retain(|pair| score(pair) >= self.least_score);
        best.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.lags[1].cmp(&b.lags[1])));
        Ok(best.into_iter().take(COMPARED).map(|pair| pair.lags).collect())
    }
}

/// The bits at `positions`, with so many of each context's likelier bit flipped at random that both
/// are as likely. If `known` is the whole truth these are fair coins, whatever the past: and so is
/// their xor with any earlier bits, however biased or dependent those are.
fn surprises(bits: Sequence, known: &Known, positions: Range<u64>, engine: &Engine) -> Vec<u8> {
    let flips = |chance: f64| {
        let share = |own: f64| ((1.0 - 0.5 / own).max(0.0) * 65536.0) as u16;
        [share(1.0 - chance), share(chance)]
    };
    let flips = Vec::from_iter(known.chances().flat_map(flips));
    let lags = known.lags.iter().chain(&[0]);
    let columns = Vec::from_iter(lags.map(|&lag| engine.xor_bits(bits, &[lag], positions.clone())));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let surprise = |byte: usize| {
        let draws = u128::from(random.next_u64()) << 64 | u128::from(random.next_u64());
        let flipped = (0..8).map(|bit| {
            let cell = columns
                .iter()
                .fold(0, |cell, column| 2 * cell + usize::from(column[byte] >> bit & 1));
            u8::from(((draws >> (16 * bit)) as u16) < flips[cell]) << bit
        });
        columns[known.lags.len()][byte] ^ flipped.sum::<u8>()
    };
    (0..columns[0].len()).map(surprise).collect()
}
