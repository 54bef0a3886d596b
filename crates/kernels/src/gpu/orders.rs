//! The counts of every order, without reading a large table back.
//!
//! Each shard is folded on the device, one symbol at a time, as in [`Fold`], and only the counts of
//! counts of its tables leave. What remains at the *top* is a small table of short blocks, which the
//! host folds.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::blocks::Passes;
use super::counts_of_counts::DeviceCountsOfCounts;
use super::session::{Session, THREADS};
use super::stages::Stage;
use crate::blocks::{Edges, Fold, merge_equal, total_blocks};
use crate::{Entry, OrderCounts, Result, Sequence, Shard};

const MAX_WORKGROUPS: u64 = 65_535;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sum {
    alphabet: u32,
}

/// An order that is counted on the device.
struct Order {
    /// The length of a context.
    len: usize,
    /// The current shard's contexts; with their tails, the blocks of the order below.
    table: Buffer,
    blocks: Role,
    contexts: Role,
}

/// The counts of counts of a table: of all its cells, and of those that runs start with.
struct Role {
    all: DeviceCountsOfCounts,
    heads: DeviceCountsOfCounts,
}

pub(super) fn count(
    session: &mut Session,
    sequence: Sequence,
    k: usize,
) -> Result<Vec<OrderCounts>> {
    let alphabet = sequence.alphabet() as u64;
    let mut passes = Passes::new(session, &[sequence], k)?;
    let small = session.tuning.host_cells.checked_ilog(alphabet).unwrap_or(u32::MAX);
    let top = (small.max(passes.split.prefix).max(1) as usize).min(k);
    let top_cells = alphabet.pow(top as u32);
    let top_table = session.counters(top_cells)?;
    let deep = fold_on_device(session, &mut passes, sequence, top..k, &top_table)?;

    let download = session.download(&top_table, top_table.size())?;
    let counters = download.counters(0);
    let total = |len| total_blocks(&[sequence], len);
    session.verify(counters.from(0).fold(0, u64::wrapping_add) == total(top))?;
    for (len, order) in (top..).zip(&deep) {
        session.verify([order.blocks.total(), order.contexts.total()] == [total(len + 1); 2])?;
    }

    let (edges, job) = Edges::new(session.job, sequence, top)?;
    let mut fold = Fold::new(sequence.alphabet(), top, &edges);
    fold.add(job, &Shard::dense(0..top_cells.into(), &counters))?;
    Ok(fold.finish().into_iter().chain(deep).collect())
}

/// Counts `orders`, and leaves in `top_table` the blocks as long as the first one's contexts.
fn fold_on_device(
    session: &mut Session,
    passes: &mut Passes,
    sequence: Sequence,
    orders: Range<usize>,
    top_table: &Buffer,
) -> Result<Vec<OrderCounts>> {
    let k = orders.end;
    let edges = (!orders.is_empty()).then(|| Edges::new(session.job, sequence, k)).transpose()?;
    let orders = orders.map(|len| Order::new(session, passes, sequence, len));
    let orders = orders.collect::<Result<Vec<_>>>()?;
    for shard in 0..passes.split.shards() {
        passes.count(session, shard)?;
        let mut table = &passes.table;
        if let Some((edges, _)) = &edges {
            for order in orders.iter().rev() {
                order.fold(session, table, edges, shard)?;
                table = &order.table;
            }
        }
        let half = table.size() / 2;
        for (from, to) in [(0, 0), (half, top_table.size() / 2)] {
            session.encoder().copy_buffer_to_buffer(
                table,
                from,
                top_table,
                to + shard * half,
                half,
            );
        }
    }
    orders.iter().map(|order| order.read(session)).collect()
}

impl Order {
    fn new(session: &mut Session, passes: &Passes, sequence: Sequence, len: usize) -> Result<Self> {
        let (alphabet, runs) = (passes.split.alphabet, sequence.runs().len() as u64);
        let contexts = alphabet.pow(len as u32);
        let mut role = |cells: u64| -> Result<Role> {
            Ok(Role {
                all: DeviceCountsOfCounts::new(session, cells, sequence.len())?,
                heads: DeviceCountsOfCounts::new(session, cells.min(runs), sequence.len())?,
            })
        };
        Ok(Self {
            len,
            blocks: role(contexts * alphabet)?,
            contexts: role(contexts)?,
            table: session.counters(contexts / passes.split.shards())?,
        })
    }

    /// Records the commands that tally a shard's `blocks` and fold them into this order's table.
    fn fold(
        &self,
        session: &mut Session,
        blocks: &Buffer,
        edges: &Edges,
        shard: u64,
    ) -> Result<()> {
        let cells = self.table.size() / 8;
        let alphabet = blocks.size() / self.table.size();
        let params = Sum { alphabet: alphabet as u32 };
        let groups = cells.div_ceil(THREADS).min(MAX_WORKGROUPS);
        session.dispatch(Stage::Fold, params, &[blocks, &self.table], [groups, 1]);

        let first = shard * cells;
        let codes = |unit: u64| u128::from(first * unit)..u128::from((first + cells) * unit);
        let heads = edges.heads(self.len + 1, codes(alphabet));
        for (role, table, unit) in
            [(&self.blocks, blocks, 1), (&self.contexts, &self.table, alphabet)]
        {
            role.all.tally(session, table, None)?;
            let mut picks =
                heads.iter().map(|head| Entry { code: head.code / unit, ..*head }).collect();
            merge_equal(&mut picks);
            for_lists(session, &picks, shard * (table.size() / 8), |session, picks| {
                role.heads.tally(session, table, Some(picks))
            })?;
        }

        for_lists(session, edges.tails(self.len, codes(1)), first, |session, tails| {
            let groups = (tails.size() / 8).div_ceil(THREADS);
            session.dispatch(Stage::Tails, (), &[tails, &self.table], [groups, 1]);
            Ok(())
        })
    }

    fn read(&self, session: &mut Session) -> Result<OrderCounts> {
        Ok(OrderCounts {
            blocks: self.blocks.all.read(session)?,
            contexts: self.contexts.all.read(session)?,
            head_blocks: self.blocks.heads.read(session)?,
            head_contexts: self.contexts.heads.read(session)?,
        })
    }
}

/// Uploads `entries` as lists of a cell and a count, where cell 0 has the code `first`.
fn for_lists(
    session: &mut Session,
    entries: &[Entry],
    first: u64,
    mut record: impl FnMut(&mut Session, &Buffer) -> Result<()>,
) -> Result<()> {
    for entries in entries.chunks(session.tuning.list_pairs()) {
        let pairs = entries.iter().map(|entry| [(entry.code - first) as u32, entry.count as u32]);
        let list = session.list(&pairs.collect::<Vec<_>>())?;
        record(session, &list)?;
    }
    Ok(())
}
