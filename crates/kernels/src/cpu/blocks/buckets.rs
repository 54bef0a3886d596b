//! Counts windows in one table that is too large for the cache, a cache-sized slice at a time.
//!
//! Each thread sorts its codes into a bucket for each slice. When a bucket is full, the thread locks
//! that slice and empties the bucket into it.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::Pass;
use super::counters::{Carries, Counters, Slice};
use super::windows::Take;
use crate::Result;
use crate::cpu::{prefetch, prefetch_all};
use crate::workers::share;
use crate::zeroed::Zeroed;

/// How a table is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    /// A slice has 2^`slice_bits` counters.
    pub slice_bits: u32,
    /// The places that a bucket holds: a power of two.
    pub capacity: usize,
}

impl Partition {
    /// Whether a place within a slice fits a `u16`, and needs no `u32`.
    pub fn has_short_places(self) -> bool {
        self.slice_bits <= u16::BITS
    }
}

/// A place within a slice.
pub(super) trait Place: bytemuck::Pod + Into<u32> + Send {
    /// The low bits of `offset`.
    fn cut(offset: u64) -> Self;
}

impl Place for u16 {
    fn cut(offset: u64) -> Self {
        offset as u16
    }
}

impl Place for u32 {
    fn cut(offset: u64) -> Self {
        offset as u32
    }
}

/// The counts of those windows of `pass` that lie in `codes`.
pub(super) fn count<T: Place>(
    pass: &Pass,
    partition: Partition,
    codes: Range<u64>,
) -> Result<Counters> {
    let mut counters = Counters::new((codes.end - codes.start) as usize)?;
    let slices: Vec<_> = counters.slices(1 << partition.slice_bits).map(Mutex::new).collect();
    let start = || Ok((Buckets::<T>::new(partition, &slices)?, Vec::new()));
    let mut states = share(pass.tasks.len(), usize::MAX, start, |(buckets, scratch), task| {
        let codes = codes.start.into()..codes.end.into();
        dispatch!(pass.level, simd => {
            pass.windows.read(simd, pass.tasks[task], &codes, scratch, &mut buckets.filler());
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
    places: Zeroed<T>,
    /// Where in `places` each bucket's next goes: always inside that bucket.
    next: Vec<usize>,
    drain: Drain<'a, 'b>,
}

/// What it takes to empty a bucket.
struct Drain<'a, 'b> {
    partition: Partition,
    slices: &'a [Mutex<Slice<'b>>],
    /// Where each bucket's first place is.
    first: Vec<usize>,
    carries: Carries,
}

/// [`Buckets`], with what each code needs at hand in registers.
struct Filler<'s, 'a, 'b, T> {
    places: &'s mut [T],
    next: &'s mut [usize],
    partition: Partition,
    drain: &'s mut Drain<'a, 'b>,
}

impl<'a, 'b, T: Place> Buckets<'a, 'b, T> {
    fn new(partition: Partition, slices: &'a [Mutex<Slice<'b>>]) -> Result<Self> {
        // Buckets start at different depths: otherwise their ends would share a few cache sets.
        let capacity = partition.capacity;
        let start = |bucket: usize| bucket * capacity + bucket * 37 * 32 % capacity;
        let first: Vec<_> = (0..slices.len()).map(start).collect();
        Ok(Self {
            places: Zeroed::new(slices.len() * capacity)?,
            next: first.clone(),
            drain: Drain { partition, slices, first, carries: Carries::default() },
        })
    }

    #[inline(always)]
    fn filler(&mut self) -> Filler<'_, 'a, 'b, T> {
        let partition = self.drain.partition;
        Filler { places: &mut self.places, next: &mut self.next, partition, drain: &mut self.drain }
    }

    fn finish(mut self) -> Carries {
        for (bucket, &next) in self.next.iter().enumerate() {
            self.drain.empty(bucket, &self.places[..next]);
        }
        self.drain.carries
    }
}

impl<T: Place> Take for Filler<'_, '_, '_, T> {
    #[inline(always)]
    fn take(&mut self, offset: u64) {
        let Partition { slice_bits, capacity } = self.partition;
        let bucket = (offset >> slice_bits) as usize;
        // SAFETY: `Windows::read` hands over only offsets into the table, each slice of which has a
        // bucket.
        let next = unsafe { self.next.get_unchecked_mut(bucket) };
        let at = *next;
        // SAFETY: `next` starts inside its bucket, and is set back below when it reaches the end.
        let place = unsafe { self.places.get_unchecked_mut(at) };
        *place = T::cut(offset & ((1 << slice_bits) - 1));
        prefetch(std::ptr::from_ref(place).wrapping_byte_add(64).cast());
        *next = at + 1;
        if (at + 1) & (capacity - 1) == 0 {
            *next = self.drain.empty(bucket, &self.places[..=at]);
        }
    }
}

impl Drain<'_, '_> {
    /// Counts the bucket that `places` ends in, and returns where it starts.
    #[cold]
    #[inline(never)]
    fn empty<T: Place>(&mut self, bucket: usize, places: &[T]) -> usize {
        let places = &places[self.first[bucket]..];
        let mut slice = self.slices[bucket].lock().expect("incrementing does not panic");
        if places.len() * 64 >= slice.low.len() {
            prefetch_all(slice.low);
        }
        slice.increment(places, &mut self.carries);
        self.first[bucket] = bucket * self.partition.capacity;
        self.first[bucket]
    }
}
