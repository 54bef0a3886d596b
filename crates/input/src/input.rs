//! Bytes to be read: all there at once, as in a mapped file, or arriving from a stream.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::sync::Arc;

use lagscan_kernels::Monitor;

use crate::{Error, Result};

/// What a stream's buffer is filled with when a decoder reads from it.
const REFILL: usize = 1 << 16;

/// An input is judged from this many samples of this size.
const SAMPLES: usize = 32;
pub(crate) const SAMPLE_BYTES: usize = 1024;

/// Bytes that a sample can keep alive without copying them. They must stay the same.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Bytes that can be looked at before they are taken.
pub(crate) struct Input<'a> {
    buffer: Cow<'a, [u8]>,
    /// Where the bytes that are not yet taken start in `buffer`.
    start: usize,
    /// What follows the buffer, until it has ended.
    rest: Option<Box<dyn Read + Send + 'a>>,
    /// The number of bytes taken.
    pub taken: u64,
    /// Who hears of each byte taken.
    pub monitor: Option<&'a dyn Monitor>,
}

impl<'a> Input<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { buffer: bytes.into(), start: 0, rest: None, taken: 0, monitor: None }
    }

    pub fn stream(stream: impl Read + Send + 'a) -> Self {
        Self { buffer: Vec::new().into(), rest: Some(Box::new(stream)), ..Self::whole(&[]) }
    }

    /// Whether there is nothing beyond what [`Input::peek`] shows.
    pub fn is_complete(&self) -> bool {
        self.rest.is_none()
    }

    /// Whether the bytes are the caller's own, neither decoded nor copied.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.buffer, Cow::Borrowed(_))
    }

    /// The bytes that have arrived and are not yet taken.
    pub fn at_hand(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The first `len` of the bytes at hand, or all if they are fewer.
    pub fn head(&self, len: usize) -> &[u8] {
        self.at_hand().get(..len).unwrap_or(self.at_hand())
    }

    /// The bytes at hand: at least `len`, unless the input ends before that.
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        self.fill(len).map_err(Error::io)
    }

    /// Takes `len` bytes of those at hand, through `scratch` if they are a stream's.
    pub fn next<'s>(&mut self, len: usize, scratch: &'s mut Vec<u8>) -> &'s [u8]
    where
        'a: 's,
    {
        let range = self.start..self.start + len;
        self.consume(len);
        match &self.buffer {
            Cow::Borrowed(bytes) => &bytes[range],
            Cow::Owned(bytes) => {
                bytes[range].clone_into(scratch);
                scratch
            }
        }
    }

    fn fill(&mut self, len: usize) -> io::Result<&[u8]> {
        let lacking = len.saturating_sub(self.buffer.len() - self.start);
        if let Some(rest) = self.rest.as_mut().filter(|_| lacking > 0) {
            let buffer = self.buffer.to_mut();
            buffer.drain(..std::mem::take(&mut self.start));
            buffer.reserve(lacking);
            if rest.take(lacking as u64).read_to_end(buffer)? < lacking {
                self.rest = None;
            }
        }
        Ok(&self.buffer[self.start..])
    }
}

impl AsRef<[u8]> for Input<'_> {
    fn as_ref(&self) -> &[u8] {
        self.at_hand()
    }
}

impl Read for Input<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.fill(if self.start == self.buffer.len() { REFILL } else { 0 })
    }

    fn consume(&mut self, len: usize) {
        self.start += len;
        self.taken += len as u64;
        if let Some(monitor) = self.monitor {
            monitor.advance(len as u64);
        }
    }
}

/// Evenly spaced stretches that cover `bytes`. Each starts at an even offset, for UTF-16.
pub(crate) fn stretches(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.chunks(bytes.len().div_ceil(SAMPLES).next_multiple_of(SAMPLE_BYTES).max(1))
}

/// The start of each stretch.
pub(crate) fn samples(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    stretches(bytes).map(|stretch| &stretch[..stretch.len().min(SAMPLE_BYTES)])
}
