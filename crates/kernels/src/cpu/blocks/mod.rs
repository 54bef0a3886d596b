//! Block counts on the CPU.
//!
//! A [`pass`] reads the input as [`superblocks`], and one of the [`METHODS`] counts them. Sorting,
//! in [`sparse`], takes any job that they leave. Both that and a [`partitioned`] table first deal the
//! input into [`buckets`].

mod buckets;
mod counters;
mod divisor;
mod hashed;
mod method;
mod partitioned;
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

/// Each sees the last offer, and may make one that is to be tried before it.
const METHODS: &[fn(Work, &Offer) -> Option<Offer>] =
    &[per_thread::offer, partitioned::offer, hashed::offer, sliced::offer];

pub(super) fn count(
    level: Level,
    job: Job,
    parts: &[Sequence],
    k: usize,
    is_canonical: bool,
    sink: ShardSink,
) -> Result<()> {
    let work = Work { is_canonical, ..Work::new(level, job, parts, k) };
    if work.blocks == 0 {
        return sink(&Shard::sparse(0..block_space(work.alphabet, k)?, &[]));
    }
    for offer in offers(work).iter().rev() {
        if offer.method.count(work, sink)? {
            break;
        }
    }
    Ok(())
}

/// The cycles that [`count`] should take from start to end.
#[cfg(feature = "gpu")]
pub(super) fn time(level: Level, job: Job, parts: &[Sequence], k: usize) -> f64 {
    let work = Work::new(level, job, parts, k);
    let best = (work.blocks > 0).then(|| offers(work).pop()).flatten();
    best.map_or(0.0, |offer| offer.cycles / work.threads as f64)
}

/// The best last.
fn offers(work: Work) -> Vec<Offer> {
    let mut offers = vec![sparse::offer(work)];
    for offer in METHODS {
        offers.extend(offer(work, &offers[offers.len() - 1]));
    }
    offers
}
