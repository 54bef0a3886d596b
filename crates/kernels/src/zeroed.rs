//! Zeroed memory for large tables: on huge pages, and costing nothing until it is touched.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// A slice of zeros.
pub(crate) enum Zeroed<T> {
    Small(Vec<T>),
    Mapped(MmapMut, usize),
}

impl<T: Pod> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len * size_of::<T>();
        if bytes < HUGE_PAGE / 8 {
            return Ok(Self::Small(bytemuck::zeroed_vec(len)));
        }
        let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE));
        let map = map.map_err(|_| Error::Allocation(bytes as u64))?;
        // Without huge pages the table is slower, but no less right.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map, bytes))
    }
}

impl<T: Pod> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Small(values) => values,
            Self::Mapped(map, bytes) => bytemuck::cast_slice(&map[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for Zeroed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(values) => values,
            Self::Mapped(map, bytes) => bytemuck::cast_slice_mut(&mut map[..*bytes]),
        }
    }
}
