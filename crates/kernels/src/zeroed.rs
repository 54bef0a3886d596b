//! Zeroed memory for large tables: on huge pages, and costing nothing until it is touched.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Zeroable;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// `len` zeros, on huge pages but for the two ends.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    advise_huge_pages(&mut values);
    values
}

/// Zeros for random access: all on huge pages, unless they are few.
pub(crate) struct Zeroed<T> {
    padded: Vec<T>,
    used: Range<usize>,
}

impl<T: Zeroable> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len * size_of::<T>();
        let padding = if bytes < HUGE_PAGE / 8 { 0 } else { HUGE_PAGE / size_of::<T>() };
        let padded = bytemuck::try_zeroed_vec::<T>(len + 2 * padding);
        let mut padded = padded.map_err(|()| Error::Allocation(bytes as u64))?;
        advise_huge_pages(&mut padded);
        let start = padded.as_ptr().align_offset(HUGE_PAGE).min(padding);
        Ok(Self { padded, used: start..start + len })
    }
}

impl<T> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.padded[self.used.clone()]
    }
}

impl<T> DerefMut for Zeroed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.padded[self.used.clone()]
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
