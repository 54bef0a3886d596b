//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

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
        old => replace(path, old.ok().map(|old| old.permissions()), fill),
    };
    written.map_err(|error| match error {
        Error::Write(source) => Error::WriteFile { path: path.into(), source },
        other => other,
    })
}

fn replace<T>(
    path: &Path,
    permissions: Option<fs::Permissions>,
    fill: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    // Through a symbolic link, it is the link's target that is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let temporary =
        tempfile::Builder::new().prefix(".lagscan").make_in(folder, |at| File::create_new(at))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    let value = fill(temporary.as_file())?;
    temporary.persist(&path).map_err(|failure| failure.error)?;
    Ok(value)
}
