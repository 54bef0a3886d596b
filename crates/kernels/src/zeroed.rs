//! Zeroed memory for large tables: on huge pages, and costing nothing until it is touched.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// `len` zeros, on huge pages but for the two ends.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    advise_huge_pages(&mut values);
    values
}

/// An empty vector with room for `capacity` values, on huge pages but for the two ends.
pub fn roomy<T>(capacity: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(capacity);
    advise_huge_pages(values.spare_capacity_mut());
    values
}

/// Zeros for random access: all on huge pages, unless they are few.
pub(crate) enum Zeroed<T> {
    Few(Vec<T>),
    /// A map of its own, and the bytes of it that are used. The allocator might hand back old memory,
    /// and clear the padding too.
    Many(MmapMut, Range<usize>),
}

impl<T: Pod> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len * size_of::<T>();
        if bytes < HUGE_PAGE / 8 {
            return Ok(Self::Few(bytemuck::zeroed_vec(len)));
        }
        let map = MmapMut::map_anon(bytes + 2 * HUGE_PAGE);
        let mut map = map.map_err(|_| Error::Allocation(bytes as u64))?;
        advise_huge_pages(&mut map);
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        Ok(Self::Many(map, start..start + bytes))
    }
}

impl<T: Pod> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Few(values) => values,
            Self::Many(map, used) => bytemuck::cast_slice(&map[used.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Zeroed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Few(values) => values,
            Self::Many(map, used) => bytemuck::cast_slice_mut(&mut map[used.clone()]),
        }
    }
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(values: &mut [T]) {
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: the pages lie inside `values`, and this advice changes no content. If it is
        // refused, the pages are small but no less right.
        let _ = unsafe { rustix::mm::madvise(start.add(skipped).cast(), bytes, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T]) {}
