//! A mapping of a file that survives the file's truncation.
//!
//! To read past the end of a mapped file raises SIGBUS, which would end the process, an embedding
//! program's too. So a handler puts zeros in the place of such a mapping. The work then ends as
//! usual, and its result is discarded when the file is seen to have changed.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::Mmap;

/// The addresses of all mappings. No thread reads a mapping while it holds the lock, so the handler,
/// which runs on a thread that was reading one, may wait for it.
fn mapped() -> MutexGuard<'static, Vec<Range<usize>>> {
    static MAPPED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
    MAPPED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: a file must not be rewritten while it is being read, as the manual says.
        let map = unsafe { Mmap::map(file) }?;
        #[cfg(unix)]
        signal::install();
        mapped().push(map.as_ptr().addr()..map.as_ptr().addr() + map.len());
        Ok(Self(map))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        mapped().retain(|addresses| addresses.start != self.0.as_ptr().addr());
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(unix)]
mod signal {
    use std::sync::OnceLock;
    use std::{mem, ptr};

    use libc::{MAP_ANON, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, PROT_READ, SIGBUS, c_int, c_void};

    static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

    pub fn install() {
        // SAFETY: all zeros are a valid action, and the handler has the form that its flags name.
        EARLIER.get_or_init(|| unsafe {
            let (mut action, mut earlier): (libc::sigaction, _) = (mem::zeroed(), mem::zeroed());
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(SIGBUS, &action, &mut earlier);
            earlier
        });
    }

    extern "C" fn handle(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the system gives `info`, and only a mapping of ours is replaced, by one as readable.
        unsafe {
            let (at, mapped) = ((*info).si_addr(), super::mapped());
            let is_replaced =
                mapped.iter().find(|own| own.contains(&at.addr())).is_some_and(|own| {
                    let (start, flags) =
                        (at.with_addr(own.start), MAP_PRIVATE | MAP_ANON | MAP_FIXED);
                    libc::mmap(start, own.len(), PROT_READ, flags, -1, 0) != MAP_FAILED
                });
            if !is_replaced {
                libc::sigaction(SIGBUS, EARLIER.wait(), ptr::null_mut());
                libc::raise(SIGBUS);
            }
        }
    }
}
