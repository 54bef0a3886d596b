//! Counts a sequence that comes in pieces, on one machine or on many.
//!
//! Beside its table, a counter keeps an *outline* of what it has seen: the gaps, the ends of records,
//! and each run with its middle cut out. That is all it takes to count the blocks across a seam, to
//! wrap records around, and to fold the table to lower orders.

use serde::{Deserialize, Serialize};

use crate::blocks::{BlockCounts, Edges, Entry, Fold, OrderCounts, block_space, seams, tidy};
use crate::{Engine, Error, PackedSequence, Result, Run, Sequence};

/// The counts of the `k`-blocks of a sequence that is fed in pieces.
///
/// A block across a seam is counted once, however short the pieces. Counters of consecutive parts
/// [merge](Self::merge) exactly and in any grouping, and serde can carry them between machines.
///
/// ```
/// use lagscan_kernels::{BitOrder, BlockCounter, Engine, Sequence};
///
/// let engine = Engine::default();
/// let mut older = BlockCounter::new(2, 4)?;
/// older.push(Sequence::bits(&[0b0000_0011], BitOrder::Msb), &engine)?;
/// let mut newer = BlockCounter::new(2, 4)?;
/// newer.push(Sequence::bits(&[0b1100_0000], BitOrder::Msb), &engine)?;
///
/// older.merge(newer)?;
/// assert_eq!(older.counts().get(0b1111), 1);
/// # Ok::<(), lagscan_kernels::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockCounter {
    alphabet: usize,
    k: usize,
    table: BlockCounts,
    /// Counts that wait, unsorted, until they are enough to pay for rewriting a sparse table.
    pending: Vec<Entry>,
    outline: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Mark {
    /// A run: its first `k` and last `k` symbols, or all of a shorter one.
    Run {
        len: u64,
        ends: Vec<u8>,
    },
    Gap,
    RecordEnd,
}

impl BlockCounter {
    /// An empty counter of blocks of `k` symbols from `0..alphabet`.
    pub fn new(alphabet: usize, k: usize) -> Result<Self> {
        Sequence::packed(&[], alphabet, 0)?;
        let table = BlockCounts::empty(block_space(alphabet, k)?);
        Ok(Self { alphabet, k, table, pending: Vec::new(), outline: Vec::new() })
    }

    /// Counts `piece`, whose first record continues the last one so far. After an error, the counter
    /// is as it was.
    pub fn push(&mut self, piece: Sequence, engine: &Engine) -> Result<()> {
        self.check(piece.alphabet(), self.k)?;
        let held = self.table.bytes() + size_of_val(&self.pending[..]) as u64;
        engine.reserve("the table of these blocks", held)?;
        self.absorb(engine.count_blocks(piece, self.k)?);
        for (number, positions) in piece.records().enumerate() {
            if number > 0 {
                self.end_record();
            }
            let (record, mut done) = (piece.slice(positions), 0);
            for run in record.runs() {
                if run.start > done {
                    self.append(Mark::Gap);
                }
                self.append(self.mark(record, run));
                done = run.end;
            }
            if done < record.len() {
                self.append(Mark::Gap);
            }
        }
        Ok(())
    }

    /// Ends the last record: no block reaches from it into what comes next.
    pub fn end_record(&mut self) {
        self.append(Mark::RecordEnd);
    }

    /// Adds the counter of the part that comes right after this one's.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        self.check(later.alphabet, later.k)?;
        self.pending.extend(later.pending);
        self.absorb(later.table);
        later.outline.into_iter().for_each(|mark| self.append(mark));
        Ok(())
    }

    /// The size of the alphabet.
    pub fn alphabet(&self) -> usize {
        self.alphabet
    }

    /// The number of symbols in each run so far.
    pub fn run_lengths(&self) -> impl Iterator<Item = u64> {
        self.outline.iter().filter_map(|mark| match mark {
            Mark::Run { len, .. } => Some(*len),
            Mark::Gap | Mark::RecordEnd => None,
        })
    }

    /// What [`Engine::count_blocks`] gives for the whole sequence so far.
    pub fn counts(&mut self) -> &BlockCounts {
        self.settle();
        &self.table
    }

    /// The final counts; if `cyclic`, with each record wrapped around as by [`seams`].
    pub fn finish(mut self, cyclic: bool, engine: &Engine) -> Result<BlockCounts> {
        if cyclic {
            let seams = seams(self.outline()?.view(), self.k)?;
            self.absorb(engine.count_blocks(seams.view(), self.k)?);
        }
        self.settle();
        Ok(self.table)
    }

    /// What [`Engine::count_orders`] gives for the whole sequence so far, up to order `k - 1`.
    pub fn order_counts(&mut self, engine: &Engine) -> Result<Vec<OrderCounts>> {
        engine.install(|| {
            let (edges, job) = Edges::new(engine.job(), self.outline()?.view(), self.k)?;
            let mut fold = Fold::new(self.alphabet, self.k, &edges);
            fold.add(job, &self.counts().shard())?;
            Ok(fold.finish())
        })
    }

    fn check(&self, alphabet: usize, k: usize) -> Result<()> {
        if (alphabet, k) == (self.alphabet, self.k) {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!(
            "a counter of {}-blocks over {} symbols cannot take {k}-blocks over {alphabet}",
            self.k, self.alphabet
        )))
    }

    fn absorb(&mut self, counts: BlockCounts) {
        if counts.bytes() >= self.table.bytes() {
            self.table.merge(counts);
        } else {
            self.pending.extend(counts.as_slice().entries());
        }
        if size_of_val(&self.pending[..]) as u64 >= self.table.bytes() {
            self.settle();
        }
    }

    fn settle(&mut self) {
        let mut entries = std::mem::take(&mut self.pending);
        tidy(&mut entries);
        self.table.add(entries);
    }

    fn mark(&self, record: Sequence, run: Run) -> Mark {
        let middle = run.end.min(run.start + self.k as u64);
        let ends =
            (run.start..middle).chain(run.end.saturating_sub(self.k as u64).max(middle)..run.end);
        Mark::Run { len: run.symbols(), ends: ends.map(|at| record.symbol(at)).collect() }
    }

    /// Extends the outline. Where two runs meet, they become one and their seam is counted.
    fn append(&mut self, mark: Mark) {
        let (alphabet, k) = (self.alphabet as u64, self.k);
        match (self.outline.last_mut(), mark) {
            (Some(Mark::Run { len, ends }), Mark::Run { len: added, ends: after }) => {
                let first = ends.len().saturating_sub(k - 1);
                let end = ends.len() + after.len().min(k - 1);
                ends.extend(after);
                self.pending.extend(ends[first..end].windows(k).map(|block| Entry {
                    code: block.iter().fold(0, |code, &symbol| code * alphabet + u64::from(symbol)),
                    count: 1,
                }));
                if ends.len() > 2 * k {
                    ends.drain(k..ends.len() - k);
                }
                *len += added;
            }
            (Some(last), mark) if *last == mark => {}
            (_, mark) => self.outline.push(mark),
        }
    }

    fn outline(&self) -> Result<PackedSequence> {
        let mut outline = PackedSequence::new(self.alphabet)?;
        for mark in &self.outline {
            match mark {
                Mark::Run { ends, .. } => outline.push(ends)?,
                Mark::Gap => outline.push_missing(1),
                Mark::RecordEnd => outline.end_record(),
            }
        }
        Ok(outline)
    }
}
