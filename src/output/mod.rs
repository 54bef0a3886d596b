//! Output that loses nothing: a file appears whole or not at all, and never in the place of an input.

mod target;

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use npyz::WriterBuilder;

#[cfg(feature = "cli")]
pub(crate) use self::target::is_stdout;
use self::target::{Identity, Target};
use crate::{Error, Result};

/// Lets `fill` write a temporary file, which then takes the place of `path`, or of the file that a
/// link there leads to. If anything fails, what was at `path` stays. Whatever is not a plain file of
/// its own (a descriptor, a device, a FIFO, or `-` for standard output) is written to instead.
pub fn write_file<T>(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        let value = fill(&mut writer)?;
        writer.flush()?;
        Ok(value)
    };
    let write = || {
        let file = match Target::of(path)? {
            Target::Plain(path) => return replace(&path, fill),
            Target::Shared(file) => file,
            Target::Special(path) => File::options().append(true).open(path)?,
        };
        let value = fill(&file)?;
        close(file)?;
        Ok(value)
    };
    write().map_err(|error| match error {
        Error::Write(source) => Error::WriteFile { path: path.into(), source },
        other => other,
    })
}

/// Refuses `outputs` of which one is among the files that are read or is another output, under
/// whatever name, or cannot be made.
pub fn spare_inputs(inputs: &[impl AsRef<Path>], outputs: &[impl AsRef<Path>]) -> Result<()> {
    let mut written = Vec::new();
    for path in outputs.iter().map(AsRef::as_ref) {
        let failed = |source| Error::WriteFile { path: path.into(), source };
        let target = Target::of(path).map_err(failed)?;
        if let Target::Plain(file) = &target {
            tempfile::tempfile_in(folder_of(file)).map_err(failed)?;
        }
        let Some(file) = target.identity() else { continue };
        let is_read = |input: &Path| Identity::of_input(input).as_ref() == Some(&file);
        let clash = if inputs.iter().map(AsRef::as_ref).any(is_read) {
            "is an input"
        } else if written.contains(&file) {
            "would take two outputs"
        } else {
            written.push(file);
            continue;
        };
        let name = if path == Path::new("-") { Path::new("standard output") } else { path };
        let cause = format!("{} {clash}; write to another file", name.display());
        return Err(Error::InvalidArgument(cause));
    }
    Ok(())
}

/// Starts an `.npy` file of this shape, whose items the caller then writes.
pub(crate) fn write_npy_header<T: npyz::AutoSerialize>(
    out: &mut dyn Write,
    shape: &[u64],
) -> Result<()> {
    drop(npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(out).begin_nd()?);
    Ok(())
}

/// Whether a file's name asks for a NumPy array.
pub(crate) fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn replace<T>(path: &Path, fill: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    let (folder, permissions) = (folder_of(path), fs::metadata(path).map(|old| old.permissions()));
    // The file has no name until it is whole, so not even a killed process leaves part of it behind.
    let unnamed = tempfile::tempfile_in(folder)?;
    let value = fill(&unnamed)?;
    let named = tempfile::Builder::new()
        .prefix(".lagscan")
        .make_in(folder, |at| name(&unnamed, at, permissions.as_ref().ok()))?;
    close(unnamed)?;
    named.persist(path).map_err(|failure| failure.error)?;
    // The file is in its place by now, and not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(value)
}

/// Puts the content of `file` on the disk at `path`: by a link where the system allows it, and else
/// by a copy.
fn name(mut file: &File, path: &Path, permissions: Option<&fs::Permissions>) -> io::Result<()> {
    let settle = |file: &File| {
        permissions.map_or(Ok(()), |old| file.set_permissions(old.clone()))?;
        file.sync_all()
    };
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let descriptor = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        settle(file)?;
        if linkat(CWD, descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    let mut copy = File::create_new(path)?;
    let copied = file.rewind().and_then(|()| io::copy(&mut file, &mut copy));
    let closed = copied.and_then(|_| settle(&copy)).and_then(|()| close(copy));
    closed.or_else(|error| fs::remove_file(path).and(Err(error)))
}

/// Dropping a file would hide the errors that some file systems report only now.
fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    // SAFETY: the descriptor is the file's own, and the file is gone.
    if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
