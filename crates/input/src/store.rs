//! Growing arrays that move to an unnamed temporary file when memory runs short.
//!
//! The file is written first and mapped afterwards, so a full disk is an error and not a signal.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, cast_slice};
use memmap2::{Mmap, MmapMut};

use crate::{Error, Result};

/// A store's tail is moved to its body at this size. A smaller store has no body.
const TAIL_BYTES: usize = 1 << 18;

/// A body is whole pages of this size, so that the system aligns it to them.
const HUGE_PAGE: u64 = 2 << 20;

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
    /// The items that are not in the body. The last item is always here, so that it can be changed.
    pub tail: Vec<T>,
    body: Option<Body>,
}

enum Body {
    /// Address space for all of the budget, of which so many bytes are used. It never has to move.
    Memory(MmapMut, usize),
    File(File),
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { tail: Vec::new(), body: None }
    }
}

impl<T: Pod> Store<T> {
    /// Moves a long tail to the body.
    pub fn settle(&mut self, budget: &Budget) -> Result<()> {
        if size_of_val(&self.tail[..]) < TAIL_BYTES {
            return Ok(());
        }
        let settled = self.tail.len() - 1;
        let body = Body::extend(self.body.take(), cast_slice(&self.tail[..settled]), budget);
        self.body = Some(body.map_err(|source| Error::Spool { source })?);
        self.tail.drain(..settled);
        Ok(())
    }

    /// Calls `look` with the items so far, in parts.
    pub fn view<R>(&self, look: impl FnOnce(&[&[T]]) -> R) -> Result<R> {
        Ok(match &self.body {
            None => look(&[&self.tail]),
            Some(Body::Memory(map, used)) => look(&[cast_slice(&map[..*used]), &self.tail]),
            Some(Body::File(file)) => {
                // SAFETY: the file has no name, and only `self`, which is borrowed, can write to it.
                let map = unsafe { Mmap::map(file) }.map_err(|source| Error::Spool { source })?;
                look(&[cast_slice(&map), &self.tail])
            }
        })
    }

    /// All the items, to be read.
    pub fn freeze(self, budget: &Budget) -> Result<Frozen<T>> {
        if self.body.is_none() {
            return Ok(Frozen::Small(self.tail));
        }
        let map = Body::extend(self.body, cast_slice(&self.tail), budget).and_then(Body::map);
        map.map(|(map, len)| Frozen::Mapped(map, len)).map_err(|source| Error::Spool { source })
    }
}

impl Body {
    /// `body` with `bytes` added: in memory while the budget lasts, and from then on in a file.
    fn extend(body: Option<Self>, bytes: &[u8], budget: &Budget) -> io::Result<Self> {
        let reserve = || {
            let bytes = budget.0.load(Relaxed).next_multiple_of(HUGE_PAGE);
            let map = MmapMut::map_anon(bytes.try_into().ok()?).ok()?;
            // With small pages, the faults would cost more than the parsing.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            Some(map)
        };
        let mut file = match body.or_else(|| Some(Self::Memory(reserve()?, 0))) {
            Some(Self::Memory(mut map, used)) => {
                let end = used + bytes.len();
                if end <= map.len() && budget.take(bytes.len() as u64) {
                    map[used..end].copy_from_slice(bytes);
                    return Ok(Self::Memory(map, end));
                }
                let mut file = tempfile::tempfile()?;
                file.write_all(&map[..used])?;
                budget.0.fetch_add(used as u64, Relaxed);
                file
            }
            Some(Self::File(file)) => file,
            None => tempfile::tempfile()?,
        };
        file.write_all(bytes)?;
        Ok(Self::File(file))
    }

    /// The bytes, and how many of them are used.
    fn map(self) -> io::Result<(Mmap, usize)> {
        match self {
            Self::Memory(map, used) => Ok((map.make_read_only()?, used)),
            Self::File(file) => {
                // SAFETY: the file has no name and this is its only handle, so nothing changes it.
                let map = unsafe { Mmap::map(&file) }?;
                let used = map.len();
                Ok((map, used))
            }
        }
    }
}

/// A [`Store`] that has stopped growing.
pub(crate) enum Frozen<T> {
    Small(Vec<T>),
    /// A map, and how many of its bytes are used.
    Mapped(Mmap, usize),
}

impl<T: Pod> Deref for Frozen<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Small(items) => items,
            Self::Mapped(map, used) => cast_slice(&map[..*used]),
        }
    }
}

impl AsRef<[u8]> for Frozen<u8> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
