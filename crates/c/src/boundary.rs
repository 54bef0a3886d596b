//! What every function does at the boundary: checks pointers, catches panics and keeps a message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use lagscan::embed::{Call, Watcher};
use lagscan::{Error, ErrorKind};

/// How a call ended. `lagscan_message` gives the cause and the cure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum lagscan_status {
    /// It succeeded.
    LAGSCAN_OK = 0,
    /// A pointer is null.
    LAGSCAN_ERROR_NULL = 1,
    /// An argument or a flag is unknown, out of range, or does not suit the data.
    LAGSCAN_ERROR_ARGUMENT = 2,
    /// The data cannot be read as symbols.
    LAGSCAN_ERROR_DATA = 3,
    /// A file cannot be read or written.
    LAGSCAN_ERROR_IO = 4,
    /// The work needs more memory than it may have.
    LAGSCAN_ERROR_MEMORY = 5,
    /// The progress function asked to stop.
    LAGSCAN_ERROR_CANCELLED = 6,
    /// Threads or a GPU failed.
    LAGSCAN_ERROR_SYSTEM = 7,
    /// There is a bug in lagscan.
    LAGSCAN_ERROR_INTERNAL = 8,
}
use lagscan_status::*;

/// The options of a call. A null pointer to them, or any field of zero, means the default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct lagscan_options {
    /// The command's flags as a JSON object, such as `{"max_order": 8, "threads": 2}`. Every call
    /// takes `backend`, `threads` and `memory`.
    pub flags: *const c_char,
    /// Called about 20 times a second on the calling thread. It returns false to cancel.
    pub progress: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            stage: *const c_char,
            done: u64,
            total: u64,
        ) -> bool,
    >,
    /// Passed to `progress`.
    pub context: *mut c_void,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Why this thread's last call failed; after a success its notices, one a line, which are usually
/// none. It is never null, and stays valid until this thread's next call that returns a status.
#[unsafe(no_mangle)]
pub extern "C" fn lagscan_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn lagscan_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub(crate) struct Failure(lagscan_status, String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Flag | ErrorKind::Argument => LAGSCAN_ERROR_ARGUMENT,
            ErrorKind::Data => LAGSCAN_ERROR_DATA,
            ErrorKind::Io(_) => LAGSCAN_ERROR_IO,
            ErrorKind::Memory => LAGSCAN_ERROR_MEMORY,
            ErrorKind::Cancelled => LAGSCAN_ERROR_CANCELLED,
            ErrorKind::System => LAGSCAN_ERROR_SYSTEM,
        };
        Self(status, error.to_string())
    }
}

/// Refuses a null pointer by its name.
pub(crate) fn not_null<T>(pointer: *const T, name: &str) -> Result<(), Failure> {
    match pointer.is_null() {
        true => Err(Failure(LAGSCAN_ERROR_NULL, format!("`{name}` is a null pointer"))),
        false => Ok(()),
    }
}

/// Text for C, which cannot hold a zero byte.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Runs `work` as a call with these options, which must be null or valid.
pub(crate) unsafe fn guarded(
    options: *const lagscan_options,
    work: impl FnOnce(&mut Call) -> Result<(), Failure>,
) -> lagscan_status {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: the caller vouches for the options and their flags, and neither is null here.
        let (options, flags) = unsafe {
            let options = options.as_ref();
            let flags = options.filter(|options| !options.flags.is_null());
            (options, flags.map_or(c"{}", |options| CStr::from_ptr(options.flags)))
        };
        let mut call = Call::new(&flags.to_string_lossy(), options.and_then(watcher))?;
        work(&mut call).map(|()| call.notices().join("\n"))
    }));
    let (status, message) = match outcome {
        Ok(Ok(notices)) => (LAGSCAN_OK, notices),
        Ok(Err(Failure(status, message))) => (status, message),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            (LAGSCAN_ERROR_INTERNAL, format!("a bug in lagscan, please report it: {cause}"))
        }
    };
    // A thread that is being torn down keeps no message.
    let _ = MESSAGE.try_with(|kept| kept.replace(c_string(&message)));
    status
}

/// As [`guarded`], for work that makes a result. After a failure, the result is all zeros.
pub(crate) unsafe fn guarded_into<T>(
    result: *mut T,
    options: *const lagscan_options,
    work: impl FnOnce(&mut Call) -> Result<T, Failure>,
) -> lagscan_status {
    // SAFETY: the caller vouches for `options`, and for `result` unless it is null.
    unsafe {
        guarded(options, |call| {
            not_null(result, "result")?;
            result.write_bytes(0, 1);
            result.write(work(call)?);
            Ok(())
        })
    }
}

fn watcher(options: &lagscan_options) -> Option<Watcher> {
    let (progress, context) = (options.progress?, options.context.expose_provenance());
    Some(Box::new(move |stage, done, total| {
        let context = std::ptr::with_exposed_provenance_mut(context);
        // SAFETY: these are the caller's function and context, on its thread and during its call.
        unsafe { progress(context, c_string(stage).as_ptr(), done, total) }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_becomes_a_status() {
        extern "C" fn go_on(_: *mut c_void, _: *const c_char, _: u64, _: u64) -> bool {
            true
        }
        for progress in [None, Some(go_on as _)] {
            let options =
                lagscan_options { flags: std::ptr::null(), progress, context: Default::default() };
            // SAFETY: the options are valid, and the message is read before the next call.
            let (status, message) = unsafe {
                let status = guarded(&options, |call| Ok(call.run(None, |_| panic!("oops"))?));
                (status, CStr::from_ptr(lagscan_message()))
            };
            assert_eq!(status, LAGSCAN_ERROR_INTERNAL);
            assert!(message.to_bytes().ends_with(b"oops"));
        }
    }
}
