//! Brings input to the device, a page at a time.
//!
//! Pages lie on a fixed grid over a sequence's bytes, whatever view or lag they are read for, and
//! overlap the next page by a margin. They go through a ring of mapped buffers, so that the host
//! fills one while the device works on the others.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, WriteOnly};

use super::device::LOST;
use super::resident::PageKey;
use super::session::{Mapping, Session, THREADS};
use super::stages::Stage;
use crate::{BitOrder, Result, Sequence};

/// What a shader may read past the word in which its first symbol starts: 32 symbols and a word.
const MARGIN_BYTES: usize = 64;

const STAGING_BUFFERS: usize = 3;

/// The pages that are kept besides the resident ones. A lag scan reads each several times.
const RECENT_PAGES: usize = 4;

#[derive(Default)]
pub(super) struct Pages {
    staging: VecDeque<Mapping>,
    /// Their keys hold, because the pages are dropped by the call that borrows its input.
    recent: VecDeque<(PageKey, Buffer)>,
    /// The buffer of a page that has left `recent`.
    spare: Option<Buffer>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Orient {
    vectors: u32,
    least_first: u32,
}

impl Pages {
    /// A page of `sequence`'s storage, valid for the commands recorded before the next is asked for.
    pub fn get(&mut self, session: &mut Session, sequence: Sequence, page: u64) -> Result<Buffer> {
        let bytes = page_range(session, sequence, page);
        let key = PageKey::new(sequence, &bytes);
        let recent = self.recent.iter().find(|(known, _)| *known == key);
        if let Some(buffer) = session.resident.get(key).or_else(|| Some(recent?.1.clone())) {
            return Ok(buffer);
        }
        let buffer = self.upload(session, sequence, bytes)?;
        if !session.resident.offer(key, &buffer, session.tuning.resident_bytes) {
            self.recent.push_back((key, buffer.clone()));
            if self.recent.len() > RECENT_PAGES {
                self.spare = self.recent.pop_front().map(|(_, buffer)| buffer);
            }
        }
        Ok(buffer)
    }

    fn upload(
        &mut self,
        session: &mut Session,
        sequence: Sequence,
        range: Range<usize>,
    ) -> Result<Buffer> {
        let storage = sequence.storage();
        let size = (range.len() + MARGIN_BYTES).next_multiple_of(16) as u64;
        let page = match self.spare.take() {
            Some(spare) if spare.size() >= size => spare,
            _ => session.storage(size)?,
        };
        let staging = self.staging(session, size)?;
        let mut view = staging.get_mapped_range_mut(..).map_err(|_| session.device.fail(LOST))?;
        copy_in_parallel(&storage.bytes[range.clone()], view.slice(..range.len()));
        drop(view);
        staging.unmap();

        session.encoder().copy_buffer_to_buffer(&staging, 0, &page, 0, size);
        let least_first = (storage.bit_order == BitOrder::Lsb).into();
        let params = Orient { vectors: (size / 16) as u32, least_first };
        session.dispatch(Stage::Orient, params, &[&page], [(size / 16).div_ceil(THREADS), 1]);
        let mapping = session.submit_and_map(staging, wgpu::MapMode::Write)?;
        self.staging.push_back(mapping);
        Ok(page)
    }

    /// A mapped buffer of at least `size` bytes.
    fn staging(&mut self, session: &mut Session, size: u64) -> Result<Buffer> {
        if self.staging.len() == STAGING_BUFFERS
            && let Some(oldest) = self.staging.pop_front()
            && let buffer = session.receive(oldest)?
            && buffer.size() >= size
        {
            return Ok(buffer);
        }
        session.allocate(size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)
    }
}

/// Whether a page stays on the device.
#[cfg(test)]
pub(super) fn is_resident(session: &Session, sequence: Sequence, page: u64) -> bool {
    session.resident.get(PageKey::new(sequence, &page_range(session, sequence, page))).is_some()
}

fn page_range(session: &Session, sequence: Sequence, page: u64) -> Range<usize> {
    let start = (page * session.tuning.page_bytes) as usize;
    let end = start + session.tuning.page_bytes as usize + MARGIN_BYTES;
    start..end.min(sequence.storage().bytes.len())
}

/// One core copies at a fraction of the speed of a PCIe link, and slower still from a mapped file.
fn copy_in_parallel(source: &[u8], mut destination: WriteOnly<[u8]>) {
    if source.len() <= 2 << 20 {
        return destination.copy_from_slice(source);
    }
    let (first, second) = source.split_at(source.len() / 2);
    let (to_first, to_second) = destination.split_at(first.len());
    rayon::join(|| copy_in_parallel(first, to_first), || copy_in_parallel(second, to_second));
}
