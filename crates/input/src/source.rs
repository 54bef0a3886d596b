//! Bytes to be read: all there at once, as in a mapped file, or arriving from a stream.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use lagscan_kernels::Monitor;
use memmap2::Mmap;

use crate::{Error, Result, SharedBytes};

/// What a stream's buffer is filled with when a decoder reads from it.
const REFILL: usize = 1 << 16;

/// An input that has been opened.
pub(crate) enum Opened {
    Whole(SharedBytes),
    Stream(Box<dyn Read + Send>),
}

impl Opened {
    /// Maps a file, or standard input for `-`, and reads as a stream what cannot be mapped.
    pub fn new(path: &Path) -> Result<Self> {
        let file = if path == Path::new("-") { standard_input() } else { File::open(path) };
        let mut file = file.map_err(Error::io)?;
        let metadata = file.metadata().map_err(Error::io)?;
        if metadata.is_dir() {
            return Err(Error::content("this is a directory; name the files in it"));
        }
        if metadata.is_file() && metadata.len() > 0 && file.stream_position().ok() == Some(0) {
            // SAFETY: a file must not be changed while it is being read, as the manual says.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self::Whole(Arc::new(map)));
            }
        }
        Ok(Self::Stream(Box::new(file)))
    }
}

fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

/// Bytes that can be looked at before they are taken.
pub(crate) struct Source<'a> {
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

impl<'a> Source<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { buffer: bytes.into(), start: 0, rest: None, taken: 0, monitor: None }
    }

    pub fn stream(stream: impl Read + Send + 'a) -> Self {
        Self { buffer: Vec::new().into(), rest: Some(Box::new(stream)), ..Self::whole(&[]) }
    }

    /// Whether there is nothing beyond what [`Source::peek`] shows.
    pub fn is_complete(&self) -> bool {
        self.rest.is_none()
    }

    /// Whether the bytes are the caller's own, neither decoded nor copied.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.buffer, Cow::Borrowed(_))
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

impl Read for Source<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl BufRead for Source<'_> {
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
