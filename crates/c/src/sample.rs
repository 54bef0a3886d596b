//! Samples, from files and from the caller's memory.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::slice;
use std::sync::Arc;

use lagscan::embed::Call;
use lagscan::{Engine, ReadOptions, Sample};

use crate::boundary::{Failure, guarded_into, lagscan_options, lagscan_status, not_null};

/// A sequence of symbols. Many threads may analyse one at once.
pub struct lagscan_sample(pub(crate) Sample);

/// Reads `count` files as the records of one sample. The flags are those that say how to read, such
/// as `format`, `column` and `limit`. The files must not change until the sample is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_sample_read(
    paths: *const *const c_char,
    count: usize,
    options: *const lagscan_options,
    result: *mut *mut lagscan_sample,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(paths, "paths")?;
            let path = |&name| not_null(name, "paths[i]").map(|()| path(CStr::from_ptr(name)));
            let paths = slice::from_raw_parts(paths, count).iter().map(path);
            let paths = paths.collect::<Result<Vec<_>, _>>()?;
            read(call, |how, engine| Ok(Sample::read(&paths, how, engine)?))
        })
    }
}

/// Takes `len` bytes as packed bits, without a copy: they must stay as they are until the sample is
/// freed. The flags `bit_order` and `limit` say which bit of a byte is first, and how many count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_sample_from_bits(
    bytes: *const u8,
    len: usize,
    options: *const lagscan_options,
    result: *mut *mut lagscan_sample,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null, and for the life of the bytes.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(bytes, "bytes")?;
            let bytes = Arc::new(slice::from_raw_parts::<'static>(bytes, len));
            read(call, |how, engine| Ok(Sample::from_bits(bytes, how, engine)?))
        })
    }
}

/// Packs a copy of `len` symbols, one a byte. The alphabet is the values that occur, unless the flag
/// `alphabet` lists it, as in `{"alphabet": ["0", "1", "2"]}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_sample_from_symbols(
    symbols: *const u8,
    len: usize,
    options: *const lagscan_options,
    result: *mut *mut lagscan_sample,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(symbols, "symbols")?;
            let symbols = slice::from_raw_parts(symbols, len);
            read(call, |how, engine| Ok(Sample::from_values(symbols, None, how, engine)?))
        })
    }
}

/// The number of different symbols; 0 for a null sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_sample_alphabet(sample: *const lagscan_sample) -> usize {
    // SAFETY: the caller vouches for a sample that is not null.
    unsafe { sample.as_ref() }.map_or(0, |sample| sample.0.summary().alphabet.len())
}

/// Frees a sample, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_sample_free(sample: *mut lagscan_sample) {
    if !sample.is_null() {
        // SAFETY: `read` boxed the sample, and the caller frees it once.
        drop(unsafe { Box::from_raw(sample) });
    }
}

fn read(
    call: &mut Call,
    read: impl FnOnce(&ReadOptions, &Engine) -> lagscan::Result<Sample> + Send,
) -> Result<*mut lagscan_sample, Failure> {
    let how = call.take()?;
    let sample = call.run(None, |engine| read(&how, engine))?;
    Ok(Box::into_raw(Box::new(lagscan_sample(sample))))
}

/// A name is any bytes on Unix, and UTF-8 elsewhere.
fn path(name: &CStr) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name.to_bytes()).into();
    #[cfg(not(unix))]
    name.to_string_lossy().into_owned().into()
}
