//! From a relation to the divisor that explains it. Bits that obey a relation obey all its multiples,
//! and with noise any of those may happen to be the strongest.

use lagscan_kernels::{Engine, Polynomial, Sequence};

use super::Proposal;
use crate::Result;

/// How many of a search's finds are proposed. The others still help to find divisors.
const PROPOSED: usize = 3;
/// The least normal score at which a divisor holds at all.
const HOLDING_SCORE: f64 = 4.0;

/// The first of `finds`, each replaced by the least divisor of it that holds nearly as well on the
/// first `len` of `bits`.
pub(super) fn simplest(
    mut finds: Vec<Proposal>,
    bits: Sequence,
    len: u64,
    engine: &Engine,
) -> Result<Vec<Proposal>> {
    let all = Vec::from_iter(finds.iter().map(|find| Polynomial::of_lags(&find.lags)));
    finds.truncate(PROPOSED);
    for find in &mut finds {
        let start = find.lags.last().copied().unwrap_or(0);
        let positions = start..bits.len().min(start + len);
        let count = (positions.end - positions.start) as f64;
        let effect = |lags: &[u64]| -> Result<f64> {
            let ones: u64 = engine.xors_by_phase(bits, &[lags], positions.clone())?[0].iter().sum();
            Ok((1.0 - 2.0 * ones as f64 / count).abs())
        };
        'smaller: loop {
            let own = effect(&find.lags)?;
            for lags in divisors(&find.lags, &all) {
                // Each more bit in a xor brings its own errors.
                let bits_per_own = (lags.len() + 1) as f64 / (find.lags.len() + 1) as f64;
                let least = 0.5 * libm::pow(own, bits_per_own.max(1.0));
                if effect(&lags)? >= least.max(HOLDING_SCORE / count.sqrt()) {
                    find.lags = lags;
                    continue 'smaller;
                }
            }
            break;
        }
    }
    finds.dedup_by(|a, b| a.lags == b.lags);
    Ok(finds)
}

/// Proper divisors of at least two lags that are worth a try, the shortest first.
fn divisors(lags: &[u64], others: &[Polynomial]) -> Vec<Vec<u64>> {
    let own = Polynomial::of_lags(lags);
    let mut divisors = Vec::from_iter(others.iter().map(|other| own.gcd(other)));
    divisors.extend(own.divided_by(&Polynomial::of_lags(&[1])));
    if lags.iter().all(|lag| lag % 2 == 0) {
        divisors.push(Polynomial::of_lags(&Vec::from_iter(lags.iter().map(|lag| lag / 2))));
    }
    divisors.sort_by(|a, b| (a.degree(), a).cmp(&(b.degree(), b)));
    divisors.dedup();
    let proper = divisors.iter().filter(|divisor| **divisor != own).map(Polynomial::lags);
    proper.filter(|lags| lags.len() > 1).collect()
}
