//! What the name of an output leads to, and whether two names lead to one file.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// Where output goes.
pub(super) enum Target {
    /// A plain file of its own, or the name of a new one. It is replaced. The path holds no link.
    Plain(PathBuf),
    /// Something that others hold open too: a descriptor of ours, such as standard output.
    Shared(File),
    /// A device, a FIFO, or a descriptor of another process. It is added to.
    Special(PathBuf),
}

impl Target {
    /// Follows `path` link by link, since the link of a descriptor also leads on to a file.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return duplicate(io::stdout()).map(Self::Shared);
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let names_folder =
                path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
            let (Some(folder), Some(name), false) =
                (path.parent(), path.file_name(), names_folder || path.is_dir())
            else {
                return Err(io::Error::new(io::ErrorKind::IsADirectory, "that names a folder"));
            };
            let folder = folder.canonicalize().map_err(|error| {
                io::Error::new(error.kind(), format!("no folder {}: {error}", folder.display()))
            })?;
            let found = folder.join(name);
            match fs::symlink_metadata(&found) {
                #[cfg(unix)]
                Ok(_) if Path::new("/dev/fd").canonicalize().is_ok_and(|ours| ours == folder) => {
                    return descriptor(&name.to_string_lossy()).map(Self::Shared);
                }
                Ok(_) if folder.starts_with("/proc") => return Ok(Self::Special(found)),
                Ok(link) if link.is_symlink() => path = folder.join(fs::read_link(found)?),
                Ok(old) if !old.is_file() => return Ok(Self::Special(found)),
                Ok(old) if old.permissions().readonly() => {
                    return Err(io::ErrorKind::PermissionDenied.into());
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => return Ok(Self::Plain(found)),
            }
        }
        Err(io::Error::other("its links go round in a circle"))
    }

    /// Which file would be written, unless it is a pipe or a device.
    pub fn identity(&self) -> Option<Identity> {
        match self {
            Self::Shared(file) => Identity::of_open(file),
            Self::Plain(path) if !path.exists() => Some(Identity::New(path.into())),
            Self::Plain(path) | Self::Special(path) => Identity::of_path(path),
        }
    }
}

/// What tells a file from all others, under whatever name.
#[derive(PartialEq)]
pub(super) enum Identity {
    /// A device and a file's number on it.
    #[cfg(unix)]
    Inode(u64, u64),
    /// The path, free of links, of a file that has no number.
    New(OsString),
}

impl Identity {
    /// That of a file to be read, where `-` is standard input.
    pub fn of_input(path: &Path) -> Option<Self> {
        match path == Path::new("-") {
            true => Self::of_open(&duplicate(io::stdin()).ok()?),
            false => Self::of_path(path),
        }
    }

    fn of_path(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Self::of_inode(&metadata).or_else(|| Some(Self::New(path.canonicalize().ok()?.into())))
    }

    fn of_open(file: &File) -> Option<Self> {
        Self::of_inode(&file.metadata().ok().filter(Metadata::is_file)?)
    }

    fn of_inode(_metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Some(Self::Inode(_metadata.dev(), _metadata.ino()))
        }
        #[cfg(not(unix))]
        None
    }
}

/// Whether output to `path` goes to standard output.
#[cfg(feature = "cli")]
pub(crate) fn is_stdout(path: &Path) -> bool {
    let handle = |file| same_file::Handle::from_file(file).ok();
    match Target::of(path) {
        Ok(Target::Shared(file)) => handle(file) == same_file::Handle::stdout().ok(),
        _ => false,
    }
}

/// A copy of a descriptor shares its position, so what is written follows what others wrote.
#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

#[cfg(unix)]
fn descriptor(number: &str) -> io::Result<File> {
    let number = number.parse::<u16>().map_err(io::Error::other)?;
    // SAFETY: `/dev/fd` has just listed the descriptor as open, and it is only copied.
    duplicate(unsafe { std::os::fd::BorrowedFd::borrow_raw(number.into()) })
}
