//! The rolling counter: one increment for each bit, in a table for each thread.

use rayon::prelude::*;

use crate::workers::share;
use crate::{Error, Result, Sequence};

/// The longest blocks, at which each thread's table takes 4 GiB.
const MAX_K: usize = 30;

/// The blocks that a thread takes at a time.
const TASK_BLOCKS: u64 = 1 << 22;

/// The blocks that the 32-bit tables take before they are added up.
const ROUND_BLOCKS: u64 = (1 << 32) - TASK_BLOCKS;

/// The count of every `k`-block of unbroken bits, by its code, on all threads of the current pool.
///
/// This is the loop of the fastest public counter of bit blocks, that of Sýs and Říha's optimised
/// NIST test suite.
pub fn rolling_count(bits: Sequence, k: usize) -> Result<Vec<u64>> {
    if bits.alphabet() != 2 || !bits.is_unbroken() || !(1..=MAX_K).contains(&k) {
        let cause = format!("the rolling counter takes unbroken bits and blocks of 1 to {MAX_K}");
        return Err(Error::InvalidArgument(cause));
    }
    let mut counts = vec![0; 1 << k];
    let overlap = k as u64 - 1;
    for start in (0..bits.len()).step_by(ROUND_BLOCKS as usize) {
        let round = bits.slice(start..start + ROUND_BLOCKS + overlap);
        let tasks = round.len().div_ceil(TASK_BLOCKS) as usize;
        let start = || Ok((vec![0u32; 1 << k], Vec::new()));
        let tables = share(tasks, usize::MAX, start, |(table, scratch), task| {
            let start = task as u64 * TASK_BLOCKS;
            roll(round.slice(start..start + TASK_BLOCKS + overlap), k, table, scratch);
            Ok(())
        })?;
        for (table, _) in tables {
            counts
                .par_iter_mut()
                .zip(table)
                .with_min_len(1 << 14)
                .for_each(|(sum, n)| *sum += u64::from(n));
        }
    }
    Ok(counts)
}

fn roll(bits: Sequence, k: usize, table: &mut [u32], scratch: &mut Vec<u8>) {
    let blocks = (bits.len() as usize + 1).saturating_sub(k);
    let tile = bits.tile(0..bits.len(), scratch);
    let mask = (1 << k) - 1;
    let table = &mut table[..=mask];
    for first in (0..blocks / 32).map(|word| word * 32) {
        let word = (tile.word(first) >> (33 - k)) as usize;
        for i in 0..32 {
            table[word >> i & mask] += 1;
        }
    }
    for first in blocks / 32 * 32..blocks {
        table[(tile.word(first) >> (64 - k)) as usize] += 1;
    }
}
