//! Input that stays on the device from one pass or call to the next.
//!
//! A page is known by its address, which identifies its content only for as long as the bytes are
//! borrowed. So pages are kept only inside [`Resident::hold`], which borrows them, and are dropped
//! when it returns.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::device::lock;
use crate::{BitOrder, Sequence};

/// The address and length of the bytes that a sequence is a view of.
type Address = (usize, usize);

/// A part of some storage, as read in one bit order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageKey {
    storage: Address,
    bytes: (usize, usize),
    least_first: bool,
}

impl PageKey {
    pub fn new(sequence: Sequence, bytes: &std::ops::Range<usize>) -> Self {
        let least_first = sequence.storage().bit_order == BitOrder::Lsb;
        Self { storage: storage(sequence), bytes: (bytes.start, bytes.end), least_first }
    }
}

#[derive(Default)]
pub(super) struct Resident(Mutex<State>);

#[derive(Default)]
struct State {
    /// One entry for each `hold` in progress.
    held: Vec<Address>,
    pages: BTreeMap<PageKey, wgpu::Buffer>,
    /// Whether the device has run out of memory since it last held nothing.
    full: bool,
}

impl Resident {
    /// Runs `work`, during which the pages of `sequences` may be kept.
    pub fn hold<T>(&self, sequences: &[Sequence], work: impl FnOnce() -> T) -> T {
        struct Release<'a>(&'a Resident, &'a [Sequence<'a>]);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                let State { held, pages, full } = &mut *lock(&self.0.0);
                for &sequence in self.1 {
                    let entry = held.iter().position(|&entry| entry == storage(sequence));
                    held.swap_remove(entry.expect("`hold` added it"));
                }
                pages.retain(|key, _| held.contains(&key.storage));
                *full &= !held.is_empty();
            }
        }
        lock(&self.0).held.extend(sequences.iter().copied().map(storage));
        let _release = Release(self, sequences);
        work()
    }

    pub fn get(&self, key: PageKey) -> Option<wgpu::Buffer> {
        lock(&self.0).pages.get(&key).cloned()
    }

    /// Keeps a page if it is held and all pages then take at most `limit` bytes. Says whether it did.
    pub fn offer(&self, key: PageKey, page: &wgpu::Buffer, limit: u64) -> bool {
        let mut state = lock(&self.0);
        let bytes = state.pages.values().chain([page]).map(wgpu::Buffer::size).sum::<u64>();
        let keep = state.held.contains(&key.storage) && !state.full && bytes <= limit;
        if keep {
            state.pages.insert(key, page.clone());
        }
        keep
    }

    /// Drops half of the pages and takes no more. Says whether there were any.
    pub fn evict(&self) -> bool {
        let mut state = lock(&self.0);
        let count = state.pages.len();
        for _ in count / 2..count {
            state.pages.pop_last();
        }
        state.full = true;
        count > 0
    }
}

fn storage(sequence: Sequence) -> Address {
    let bytes = sequence.storage().bytes;
    (bytes.as_ptr().addr(), bytes.len())
}
