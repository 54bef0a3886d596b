//! Counts superblocks in one table that is too large for the cache, a cache-sized slice at a time.
//!
//! Each thread sorts its codes into a bucket for each slice. When a bucket is full, the thread locks
//! that slice and empties the bucket into it. With slices of 100 counters and buckets of three:
//!
//! ```text
//! codes 207 31 250 114 207    bucket 0: 31
//!                             bucket 1: 14
//!                             bucket 2: 7 50 7    full: counter 207 gains 2, and 250 gains 1
//! ```

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::counters::{BYTES_PER_COUNTER, Carries, Slice, SplitCounters};
use super::method::{MAX_PASSES, TableSize, Work};
use super::pass::Pass;
use super::superblocks::Take;
use crate::Result;
use crate::cpu::vector::{prefetch, prefetch_all};
use crate::workers::share;
use crate::zeroed::Zeroed;

/// The counters of a pass have 32-bit indices.
const COUNTERS: RangeInclusive<u64> = 1 << 10..=1 << 32;
/// The superblocks that hold a block are added up in 32 bits.
const MAX_SUPERBLOCKS_PER_BLOCK: u64 = 1 << 16;
/// A thread has up to 512 buckets, and twice as many for a huge table.
const BUCKET_BITS: u32 = 9;
const HUGE_TABLE_BITS: u32 = 30;
const MIN_SLICE_BITS: u32 = 15;
/// The offsets that a bucket holds at least: if memory allows, and in any case.
const GOOD_CAPACITY: u64 = 1 << 15;
const MIN_CAPACITY: u64 = 64;

/// The cycles of an increment in a table of up to 2^n counters.
const INCREMENT_CYCLES: [(u32, f64); 3] = [(25, 8.0), (28, 9.5), (32, 12.5)];
/// To find a superblock of the pass among those of the others, by its prefix or by its whole code.
const PREFIX_CYCLES: f64 = 4.0;
const PREFIX_CYCLES_PER_PASS: f64 = 0.3;
const FILTER_CYCLES_PER_PASS: f64 = 3.5;
/// For memory that is touched for the first time.
const CYCLES_PER_NEW_BYTE: f64 = 2.0;
/// To take a counter apart, for each block in it; and to read a block's count.
const CYCLES_PER_NESTED_BLOCK: f64 = 0.3;
const CYCLES_PER_BLOCK_CELL: f64 = 4.0;
const START_CYCLES: f64 = 1e5;

/// The cycles, the counters of each pass, and their partition. Counters get three quarters of the
/// memory, in as many passes as that demands, and buckets the rest.
pub(super) fn plan(work: Work, size: TableSize) -> Option<(f64, u64, Partition)> {
    let TableSize { stride, blocks, superblocks, memory } = size;
    let most = (memory / 4 * 3 / BYTES_PER_COUNTER).clamp(*COUNTERS.start(), *COUNTERS.end());
    // Passes of whole prefixes find their superblocks without reading each.
    let has_prefixes = work.alphabet.is_power_of_two();
    let passes = superblocks.div_ceil(if has_prefixes { 1 << most.ilog2() } else { most });
    let needs_stride_one = passes > 1 || superblocks / blocks > MAX_SUPERBLOCKS_PER_BLOCK;
    if passes > MAX_PASSES || stride > 1 && needs_stride_one {
        return None;
    }
    let counters = superblocks.div_ceil(passes);
    let bits = counters.next_power_of_two().ilog2();
    let bucket_bits = BUCKET_BITS + u32::from(bits >= HUGE_TABLE_BITS);
    let slice_bits = bits.saturating_sub(bucket_bits).max(MIN_SLICE_BITS);
    let buckets = counters.div_ceil(1 << slice_bits) * work.threads as u64;
    // Emptying a bucket loads its whole slice, which pays once a quarter of that is incremented.
    let wanted = GOOD_CAPACITY.max((1 << slice_bits) / 4);
    let affordable = memory / 4 / (size_of::<u32>() as u64 * buckets);
    let capacity = 1 << wanted.min(affordable).max(MIN_CAPACITY).ilog2();
    let partition = Partition { slice_bits, capacity };

    let (_, increment) = INCREMENT_CYCLES.into_iter().find(|&(most, _)| bits <= most)?;
    let filtering = match passes {
        1 => 0.0,
        _ if has_prefixes => PREFIX_CYCLES + PREFIX_CYCLES_PER_PASS * passes as f64,
        _ => FILTER_CYCLES_PER_PASS * passes as f64,
    };
    let offsets = (buckets * capacity as u64 * passes).min(work.blocks / stride as u64);
    let offset_bytes = if partition.has_short_offsets() { 2.0 } else { 4.0 };
    let cycles = work.reading_cycles(stride, increment + filtering)
        + CYCLES_PER_NEW_BYTE * offset_bytes * offsets as f64
        + superblocks as f64 * (CYCLES_PER_NEW_BYTE + CYCLES_PER_NESTED_BLOCK * stride as f64)
        + blocks as f64 * CYCLES_PER_BLOCK_CELL
        + START_CYCLES;
    Some((cycles, counters, partition))
}

/// How a table is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    /// A slice has 2^`slice_bits` counters.
    pub slice_bits: u32,
    /// The offsets that a bucket holds: a power of two.
    pub capacity: usize,
}

impl Partition {
    /// Whether an offset within a slice fits a `u16`, and needs no `u32`.
    fn has_short_offsets(self) -> bool {
        self.slice_bits <= u16::BITS
    }
}

/// An offset within a slice.
trait Offset: bytemuck::Pod + Into<u32> + Send {
    /// The low bits of `offset`.
    fn cut(offset: u64) -> Self;
}

impl Offset for u16 {
    fn cut(offset: u64) -> Self {
        offset as u16
    }
}

impl Offset for u32 {
    fn cut(offset: u64) -> Self {
        offset as u32
    }
}

/// The counts of those superblocks of `pass` that lie in `codes`.
pub(super) fn count(pass: &Pass, partition: Partition, codes: Range<u64>) -> Result<SplitCounters> {
    let count = if partition.has_short_offsets() { count_as::<u16> } else { count_as::<u32> };
    count(pass, partition, codes)
}

fn count_as<T: Offset>(
    pass: &Pass,
    partition: Partition,
    codes: Range<u64>,
) -> Result<SplitCounters> {
    let mut counters = SplitCounters::new((codes.end - codes.start) as usize)?;
    let slices: Vec<_> = counters.slices(1 << partition.slice_bits).map(Mutex::new).collect();
    let start = || Ok((Buckets::<T>::new(partition, &slices)?, Vec::new()));
    let mut states = share(pass.tasks.len(), usize::MAX, start, |(buckets, scratch), task| {
        let codes = codes.start.into()..codes.end.into();
        dispatch!(pass.level, simd => {
            pass.superblocks.read(simd, pass.tasks[task], &codes, scratch, &mut buckets.filler());
        });
        pass.done(task)
    })?;
    let carries: Vec<_> = states.par_drain(..).map(|(buckets, _)| buckets.finish()).collect();
    carries.into_iter().for_each(|carries| counters.carries.merge(carries));
    Ok(counters)
}

/// One thread's buckets.
struct Buckets<'a, 'b, T> {
    /// The buckets, end to end.
    offsets: Zeroed<T>,
    /// Where in `offsets` each bucket's next goes: always inside that bucket.
    next: Vec<usize>,
    drain: Drain<'a, 'b>,
}

/// What it takes to empty a bucket.
struct Drain<'a, 'b> {
    partition: Partition,
    slices: &'a [Mutex<Slice<'b>>],
    /// Where each bucket's first offset is.
    first: Vec<usize>,
    carries: Carries,
}

/// [`Buckets`], with what each code needs at hand in registers.
struct Filler<'s, 'a, 'b, T> {
    offsets: &'s mut [T],
    next: &'s mut [usize],
    partition: Partition,
    drain: &'s mut Drain<'a, 'b>,
}

impl<'a, 'b, T: Offset> Buckets<'a, 'b, T> {
    fn new(partition: Partition, slices: &'a [Mutex<Slice<'b>>]) -> Result<Self> {
        // Buckets start at different depths: otherwise their ends would share a few cache sets.
        let capacity = partition.capacity;
        assert!(capacity.is_power_of_two());
        let start = |bucket: usize| bucket * capacity + bucket * 37 * 32 % capacity;
        let first: Vec<_> = (0..slices.len()).map(start).collect();
        Ok(Self {
            offsets: Zeroed::new(slices.len() * capacity)?,
            next: first.clone(),
            drain: Drain { partition, slices, first, carries: Carries::default() },
        })
    }

    #[inline(always)]
    fn filler(&mut self) -> Filler<'_, 'a, 'b, T> {
        let partition = self.drain.partition;
        Filler {
            offsets: &mut self.offsets,
            next: &mut self.next,
            partition,
            drain: &mut self.drain,
        }
    }

    fn finish(mut self) -> Carries {
        for (bucket, &next) in self.next.iter().enumerate() {
            self.drain.empty(bucket, &self.offsets[..next]);
        }
        self.drain.carries
    }
}

impl<T: Offset> Take for Filler<'_, '_, '_, T> {
    fn limit(&self) -> u128 {
        (self.next.len() as u128) << self.partition.slice_bits
    }

    #[inline(always)]
    unsafe fn take(&mut self, code: u64) {
        let Partition { slice_bits, capacity } = self.partition;
        let bucket = (code >> slice_bits) as usize;
        // SAFETY: the caller keeps `code` below the limit, so its slice has a bucket.
        let next = unsafe { self.next.get_unchecked_mut(bucket) };
        let at = *next;
        // SAFETY: `next` starts inside its bucket, and is set back below when it reaches the end.
        let slot = unsafe { self.offsets.get_unchecked_mut(at) };
        *slot = T::cut(code & ((1 << slice_bits) - 1));
        prefetch(std::ptr::from_ref(slot).wrapping_byte_add(64).cast());
        *next = at + 1;
        if (at + 1) & (capacity - 1) == 0 {
            *next = self.drain.empty(bucket, &self.offsets[..=at]);
        }
    }
}

impl Drain<'_, '_> {
    /// Counts the bucket that `offsets` ends in, and returns where it starts.
    #[cold]
    #[inline(never)]
    fn empty<T: Offset>(&mut self, bucket: usize, offsets: &[T]) -> usize {
        let offsets = &offsets[self.first[bucket]..];
        let mut slice = self.slices[bucket].lock().expect("incrementing does not panic");
        if offsets.len() * 64 >= slice.low.len() {
            prefetch_all(slice.low);
        }
        slice.increment(offsets, &mut self.carries);
        self.first[bucket] = bucket * self.partition.capacity;
        self.first[bucket]
    }
}
