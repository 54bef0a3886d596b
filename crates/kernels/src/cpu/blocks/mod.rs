//! Block counts on the CPU.

use fearless_simd::Level;

use crate::job::Job;
use crate::kernels::ShardSink;
use crate::{Entry, Result, Sequence, Shard, block_space};

pub(super) fn count(
    _level: Level,
    _job: Job,
    parts: &[Sequence],
    k: usize,
    sink: &mut ShardSink,
) -> Result<()> {
    let mut counts = std::collections::BTreeMap::new();
    for (code, count) in parts.iter().flat_map(|&part| crate::reference::count_blocks(part, k)) {
        *counts.entry(code).or_default() += count;
    }
    let entries: Vec<_> = counts.into_iter().map(|(code, count)| Entry { code, count }).collect();
    sink(&Shard::sparse(0..block_space(parts[0].alphabet(), k)?, &entries))
}
