//! Increments a table that is too large for the cache, one cache-sized slice at a time.
//!
//! Each thread sorts its codes into a bucket for each slice. When a bucket is full, the thread locks
//! that slice and empties the bucket into it.

use std::sync::Mutex;

use super::counters::{Carries, Slice};
use crate::Result;
use crate::cpu::prefetch;
use crate::zeroed::Zeroed;

/// How a table is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    /// A slice has 2^`slice_bits` counters.
    pub slice_bits: u32,
    /// The places that a bucket holds: a power of two.
    pub capacity: usize,
}

/// The most slices of a table.
pub(super) const MAX_SLICES: usize = 2048;

/// A place within a slice.
pub(super) trait Place: bytemuck::Pod + Into<u32> + Send {
    /// The low bits of `offset`.
    fn cut(offset: u32) -> Self;
}

impl Place for u16 {
    fn cut(offset: u32) -> Self {
        offset as u16
    }
}

impl Place for u32 {
    fn cut(offset: u32) -> Self {
        offset
    }
}

/// One thread's buckets.
pub(super) struct Buckets<'a, 'b, T> {
    partition: Partition,
    slices: &'a [Mutex<Slice<'b>>],
    /// The buckets, end to end.
    places: Zeroed<T>,
    /// Where in `places` each bucket's next goes.
    next: Box<[u32; MAX_SLICES]>,
    /// Where each bucket's first is.
    first: Vec<u32>,
    carries: Carries,
}

impl<'a, 'b, T: Place> Buckets<'a, 'b, T> {
    pub fn new(partition: Partition, slices: &'a [Mutex<Slice<'b>>]) -> Result<Self> {
        // Buckets start at different depths: otherwise their ends would share a few cache sets.
        let capacity = partition.capacity;
        let start =
            |bucket: usize| (bucket * capacity + bucket * 37 * 32 % capacity.min(4096)) as u32;
        Ok(Self {
            partition,
            slices,
            places: Zeroed::new(slices.len() * capacity)?,
            next: Box::new(std::array::from_fn(start)),
            first: (0..slices.len()).map(start).collect(),
            carries: Carries::default(),
        })
    }

    /// Adds 1 at each of `offsets` of the table, sooner or later.
    #[inline(always)]
    pub fn increment(&mut self, offsets: &[u32]) {
        let Partition { slice_bits, capacity } = self.partition;
        let (place_mask, full_mask) = ((1 << slice_bits) - 1, capacity as u32 - 1);
        let places = self.places.as_mut_ptr();
        let next = self.next.as_mut_ptr();
        let mut put = |offset: u32| {
            let bucket = (offset >> slice_bits) as usize;
            unsafe {
                let at = *next.add(bucket);
                *places.add(at as usize) = T::cut(offset & place_mask);
                if PREFETCH {
                    prefetch(places.wrapping_add(at as usize).cast::<u8>().wrapping_add(64));
                }
                *next.add(bucket) = at + 1;
                if (at + 1) & full_mask == 0 {
                    self.empty(bucket);
                }
            }
        };
        let (groups, rest) = offsets.as_chunks::<4>();
        for group in groups {
            group.iter().for_each(|&offset| put(offset));
        }
        rest.iter().for_each(|&offset| put(offset));
    }

    /// Empties every bucket.
    pub fn finish(mut self) -> Carries {
        (0..self.slices.len()).for_each(|bucket| self.empty(bucket));
        self.carries
    }

    #[cold]
    #[inline(never)]
    fn empty(&mut self, bucket: usize) {
        let places = &self.places[self.first[bucket] as usize..self.next[bucket] as usize];
        let mut slice = self.slices[bucket].lock().expect("incrementing does not panic");
        if places.len() * 64 >= slice.low.len() {
            slice.low.chunks(64).for_each(|line| prefetch(line.as_ptr()));
        }
        slice.increment(places, &mut self.carries);
        self.first[bucket] = (bucket * self.partition.capacity) as u32;
        self.next[bucket] = self.first[bucket];
    }
}
const PREFETCH: bool = true;
