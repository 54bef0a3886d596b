//! The interface that each back end implements.

use crate::job::Job;
use crate::{LagCounts, LagScan, OrderCounts, Result, Sequence, Shard};

/// Receives the shards of a table in ascending order of their codes.
pub(crate) type ShardSink<'a> = &'a mut (dyn FnMut(&Shard) -> Result<()> + Send);

/// The kernels of a back end. The engine has checked the arguments.
pub(crate) trait Kernels: Sync {
    /// Counts the `k`-blocks of all `parts`, which share an alphabet. The shards cover every code.
    fn count_blocks(&self, job: Job, parts: &[Sequence], k: usize, sink: ShardSink) -> Result<()>;

    /// The counts of the orders below `k`.
    fn count_orders(&self, job: Job, sequence: Sequence, k: usize) -> Result<Vec<OrderCounts>>;

    /// The joint counts of `scan`. Their own memory has been set aside.
    fn scan_lags(&self, job: Job, scan: &LagScan) -> Result<LagCounts>;
}
