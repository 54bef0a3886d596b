//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use npyz::WriterBuilder;

use crate::{Error, Result};

/// Lets `fill` write a temporary file, which then takes the place of `path`. If anything fails,
/// what was at `path` stays. A pipe or a device cannot be replaced, and is written to directly.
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
    let written = match fs::metadata(path) {
        Ok(old) if !old.is_file() => File::create(path).map_err(Error::from).and_then(|f| fill(&f)),
        Ok(old) if old.permissions().readonly() => {
            Err(io::Error::from(io::ErrorKind::PermissionDenied).into())
        }
        old => replace(path, old.ok().map(|old| old.permissions()), fill),
    };
    written.map_err(|error| match error {
        Error::Write(source) => Error::WriteFile { path: path.into(), source },
        other => other,
    })
}

/// Refuses `outputs` of which one is among the files that are read, under whatever name.
pub fn spare_inputs(inputs: &[impl AsRef<Path>], outputs: &[impl AsRef<Path>]) -> Result<()> {
    let file = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    for output in outputs.iter().filter_map(|output| file(output.as_ref())) {
        if inputs.iter().any(|input| file(input.as_ref()).as_ref() == Some(&output)) {
            let cause = format!("{} is an input; write to another file", output.display());
            return Err(Error::InvalidArgument(cause));
        }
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

fn replace<T>(
    path: &Path,
    permissions: Option<fs::Permissions>,
    fill: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    // Through a symbolic link, it is the link's target that is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // The file has no name until it is whole, so not even a killed process leaves part of it behind.
    let unnamed = tempfile::tempfile_in(folder)?;
    let value = fill(&unnamed)?;
    let named = tempfile::Builder::new()
        .prefix(".lagscan")
        .make_in(folder, |at| name(&unnamed, at, permissions.clone()))?;
    named.persist(&path).map_err(|failure| failure.error)?;
    Ok(value)
}

/// Puts the content of `file` at `path`: by a link where the system allows it, and else by a copy.
fn name(mut file: &File, path: &Path, permissions: Option<fs::Permissions>) -> io::Result<()> {
    let permit = |file: &File| permissions.clone().map_or(Ok(()), |old| file.set_permissions(old));
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let descriptor = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        permit(file)?;
        if linkat(CWD, descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    let mut copy = File::create_new(path)?;
    let copied =
        permit(&copy).and_then(|()| file.rewind()).and_then(|()| io::copy(&mut file, &mut copy));
    copied.map(drop).or_else(|error| fs::remove_file(path).and(Err(error)))
}
