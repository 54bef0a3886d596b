//! Growing arrays that move to an unnamed temporary file when memory runs short.
//!
//! The file is written first and mapped afterwards, so a full disk is an error and not a signal.

use std::fs::File;
use std::io::Write;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::Mmap;

use crate::{Error, Result};

/// A store below this size stays in memory whatever the cap, and one on disk writes this much at once.
const BUFFER_BYTES: usize = 1 << 18;

/// The memory that all stores of one sample may still take.
pub(crate) struct Budget(AtomicU64);

impl Budget {
    /// A small share of the cap on `memory`, since the stores outlive the reading, and the counting
    /// needs the rest.
    pub fn new(memory: u64) -> Self {
        Self(AtomicU64::new(memory / 16))
    }

    fn take(&self, bytes: u64) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }
}

/// An array that grows at its end.
pub(crate) struct Store<T> {
    /// The items that are not in the file. The last item is always here, so that it can be changed.
    pub tail: Vec<T>,
    file: Option<File>,
    /// Bytes taken from the budget.
    charged: u64,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { tail: Vec::new(), file: None, charged: 0 }
    }
}

impl<T: Pod> Store<T> {
    /// Pays for what was added to the tail, or moves it to the file.
    pub fn settle(&mut self, budget: &Budget) -> Result<()> {
        let bytes = size_of_val(&self.tail[..]);
        if bytes < BUFFER_BYTES {
            return Ok(());
        }
        if self.file.is_none() && budget.take(bytes as u64 - self.charged) {
            self.charged = bytes as u64;
            return Ok(());
        }
        self.spill(self.tail.len() - 1)?;
        self.tail.shrink_to(4 * BUFFER_BYTES / size_of::<T>());
        budget.0.fetch_add(std::mem::take(&mut self.charged), Relaxed);
        Ok(())
    }

    fn spill(&mut self, count: usize) -> Result<()> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok);
        let file = self.file.insert(file.map_err(|source| Error::Spool { source })?);
        let bytes = bytemuck::cast_slice(&self.tail[..count]);
        file.write_all(bytes).map_err(|source| Error::Spool { source })?;
        self.tail.drain(..count);
        Ok(())
    }

    /// All the items, to be read.
    pub fn freeze(mut self) -> Result<Frozen<T>> {
        if self.file.is_some() {
            self.spill(self.tail.len())?;
        }
        let Some(file) = self.file else { return Ok(Frozen::Memory(self.tail)) };
        // SAFETY: the file has no name and this was its only handle, so nothing can change it.
        unsafe { Mmap::map(&file) }.map(Frozen::File).map_err(|source| Error::Spool { source })
    }
}

/// A [`Store`] that has stopped growing.
pub(crate) enum Frozen<T> {
    Memory(Vec<T>),
    File(Mmap),
}

impl<T: Pod> Deref for Frozen<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Memory(items) => items,
            Self::File(map) => bytemuck::cast_slice(map),
        }
    }
}

impl AsRef<[u8]> for Frozen<u8> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
