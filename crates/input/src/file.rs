//! Opens files, and notices when a mapped one changes.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::input::samples;
use crate::mapping::Mapping;
use crate::{Error, Result};

/// A file that has been opened.
pub(crate) enum Opened {
    Mapped(Arc<MappedFile>),
    Stream(File),
}

/// A mapped file, and what it was like then. The handle keeps its identity, whatever becomes of
/// its name.
pub(crate) struct MappedFile {
    name: String,
    file: File,
    map: Mapping,
    modified: Option<SystemTime>,
    fingerprint: u64,
}

/// What messages call the file at `path`.
pub(crate) fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// Maps a file, or standard input for `-`. What cannot be mapped is read as a stream.
pub(crate) fn open(path: &Path) -> Result<Opened> {
    let file = if path == Path::new("-") { standard_input() } else { File::open(path) };
    let mut file = file.map_err(Error::io)?;
    let metadata = file.metadata().map_err(Error::io)?;
    if metadata.is_dir() {
        return Err(Error::content("this is a directory; name the files in it"));
    }
    let is_whole =
        metadata.is_file() && metadata.len() > 0 && file.stream_position().ok() == Some(0);
    if is_whole && let Ok(map) = Mapping::new(&file) {
        let (modified, fingerprint) = (metadata.modified().ok(), fingerprint(&map));
        let file = MappedFile { name: name(path), file, map, modified, fingerprint };
        return Ok(Opened::Mapped(Arc::new(file)));
    }
    Ok(Opened::Stream(file))
}

fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

/// A hash of samples from all over `bytes`, which tells a longer file from one that was added to.
fn fingerprint(bytes: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(samples(bytes).collect::<Vec<_>>())
}

impl MappedFile {
    pub fn check_unchanged(&self) -> Result<()> {
        let now = self.file.metadata().map_err(|error| Error::io(error).named(&self.name))?;
        let len = self.map.len() as u64;
        let is_written = now.len() == len && now.modified().ok() != self.modified;
        let change = if now.len() < len {
            "truncated"
        } else if is_written || fingerprint(&self.map) != self.fingerprint {
            "rewritten"
        } else {
            return Ok(());
        };
        let cause = format!(
            "it was {change} while it was being read; wait until it is complete, or read a copy"
        );
        Err(Error::content(cause).named(&self.name))
    }
}

impl AsRef<[u8]> for MappedFile {
    fn as_ref(&self) -> &[u8] {
        &self.map
    }
}
