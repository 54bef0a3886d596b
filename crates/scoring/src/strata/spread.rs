//! How much less a pooled estimate is worth where strata differ.

use lagscan_kernels::{Engine, Sequence, Strata};

use crate::Result;

/// The most counts of one stretch, and of all.
const STRETCH_CELLS: usize = 1 << 16;
const ALL_CELLS: usize = 1 << 27;

/// For each context on as many of `lags` as there is room for, the first the lowest digit: how many
/// times more its pooled shares vary than those of independent trials, if the strata are a sample of
/// such strata. It is at least 1.
pub fn design_effects(
    sequence: Sequence,
    strata: &Strata,
    lags: &[u64],
    engine: &Engine,
) -> Result<Vec<f64>> {
    let (alphabet, stretches) = (sequence.alphabet(), strata.stretches(0..sequence.len()).len());
    let room = STRETCH_CELLS.min(ALL_CELLS / stretches) / (strata.labels.count() * alphabet);
    let lags = &lags[..lags.len().min(room.max(1).ilog(alphabet.max(2)) as usize)];
    let cells = alphabet.pow(lags.len() as u32 + 1);
    // For each cell, over the strata that have its context, with its count k and the context's n: the
    // sums of 1, k, n, k², k n and n².
    let (mut sums, mut own) = (vec![[0.0; 6]; cells], vec![0; cells]);
    engine.monitor().begin("comparing the strata", sequence.len());
    engine.count_strata(sequence, strata, if lags.is_empty() { &[1] } else { lags }, |counts| {
        for counts in counts.chunks(counts.len() / strata.labels.count()) {
            own.fill(0);
            counts.chunks(cells).for_each(|part| super::tables::add(&mut own, part));
            for (sums, row) in sums.chunks_mut(alphabet).zip(own.chunks(alphabet)) {
                let n = row.iter().sum::<u64>() as f64;
                for (sums, &k) in sums.iter_mut().zip(row).filter(|_| n > 0.0) {
                    let k = k as f64;
                    sums.iter_mut()
                        .zip([1.0, k, n, k * k, k * n, n * n])
                        .for_each(|(sum, term)| *sum += term);
                }
            }
        }
    })?;
    let effect = |&[strata, k, n, kk, kn, nn]: &[f64; 6]| {
        let p = k / n;
        let effect = strata / (strata - 1.0) * (kk - 2.0 * p * kn + p * p * nn) / (k * (1.0 - p));
        if effect.is_finite() { effect } else { 1.0 }
    };
    Ok(sums.chunks(alphabet).map(|row| row.iter().map(effect).fold(1.0, f64::max)).collect())
}
