//! Paths to search.

use lagscan_kernels::{PackedSequence, reference};
use lagscan_scoring::chain::Chain;
use lagscan_scoring::mtd::Mtd;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each symbol is `ratio` times as frequent as the one before.
pub fn skewed(alphabet: usize, ratio: f64) -> Vec<f64> {
    let weights = (0..alphabet as i32).map(|rank| ratio.powi(rank));
    let total: f64 = weights.clone().sum();
    weights.map(|weight| weight / total).collect()
}

/// With the weight beside a lag, the symbol there comes again, `shift` places on in the alphabet.
/// Otherwise the symbol is drawn from `base`.
pub fn shifting(base: &[f64], lags: &[(u64, f64)], shift: usize) -> Chain {
    let alphabet = base.len();
    let row = |from| (0..alphabet).map(|to| f64::from(to == (from + shift) % alphabet)).collect();
    let (lags, mut weights): (Vec<u64>, Vec<f64>) = lags.iter().copied().unzip();
    weights.insert(0, 1.0 - weights.iter().sum::<f64>());
    let matrices = vec![(0..alphabet).map(row).collect(); lags.len()];
    Chain::mtd(&lags, Mtd { weights, base: base.to_vec(), matrices }).unwrap()
}

pub fn copying(base: &[f64], lags: &[(u64, f64)]) -> Chain {
    shifting(base, lags, 0)
}

pub fn symbols(path: &PackedSequence) -> Vec<u8> {
    reference::unpack(path.view()).into_iter().map(|symbol| symbol.unwrap() as u8).collect()
}

/// `path` with about this share of its values missing, in records of `record` positions.
pub fn broken(path: &PackedSequence, missing: f64, record: usize, seed: u64) -> PackedSequence {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut broken = PackedSequence::new(path.view().alphabet()).unwrap();
    for (place, record) in symbols(path).chunks(record).enumerate() {
        if place > 0 {
            broken.end_record();
        }
        for &symbol in record {
            if random.random_bool(missing) {
                broken.push_missing(1)
            } else {
                broken.push(&[symbol]).unwrap()
            }
        }
    }
    broken
}

/// Each symbol is the one that `law` gives for its position, with the probability beside it, and
/// otherwise any of the others.
pub fn varying(n: u64, alphabet: u8, seed: u64, law: impl Fn(u64) -> (u8, f64)) -> PackedSequence {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let draw = |(symbol, probability): (u8, f64)| {
        let step =
            if random.random_bool(probability) { 0 } else { random.random_range(1..alphabet) };
        (symbol + step) % alphabet
    };
    let symbols: Vec<u8> = (0..n).map(law).map(draw).collect();
    PackedSequence::from_symbols(&symbols, alphabet.into()).unwrap()
}
