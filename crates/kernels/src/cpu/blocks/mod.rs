//! Block counts on the CPU.
//!
//! A [`pass`] reads the input as [`superblocks`], and one of the [`METHODS`] counts them. Sorting,
//! in [`sparse`], takes any job that they leave.

mod buckets;
mod counters;
mod dense;
mod hashed;
mod method;
mod pass;
mod per_thread;
mod sliced;
mod sparse;
mod superblocks;
#[cfg(test)]
mod tests;

use fearless_simd::Level;

use self::method::{Offer, Work};
use crate::job::Job;
use crate::kernels::ShardSink;
use crate::{Result, Sequence, Shard, block_space};

/// Each sees the best offer so far, and makes one if it can do better.
const METHODS: &[fn(Work, &Offer) -> Option<Offer>] = &[dense::offer, hashed::offer, sliced::offer];

pub(super) fn count(
    level: Level,
    job: Job,
    parts: &[Sequence],
    k: usize,
    sink: ShardSink,
) -> Result<()> {
    let work = Work::new(level, job, parts, k);
    if work.blocks == 0 {
        return sink(&Shard::sparse(0..block_space(work.alphabet, k)?, &[]));
    }
    let mut offers = vec![sparse::offer(work)];
    for offer in METHODS {
        offers.extend(offer(work, &offers[offers.len() - 1]));
    }
    for offer in offers.iter().rev() {
        if offer.method.count(work, sink)? {
            break;
        }
    }
    Ok(())
}
