//! What the kernels need of the CPU beyond its vector operations.

use fearless_simd::{Level, dispatch, prelude::*};

pub(super) fn vector_bits(level: Level) -> usize {
    fn bits<S: Simd>(_: S) -> usize {
        8 * S::u8s::LEN
    }
    dispatch!(level, simd => bits(simd))
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

/// Asks for the cache lines of `values`.
#[inline(always)]
pub(super) fn prefetch_all<T>(values: &[T]) {
    for offset in (0..size_of_val(values)).step_by(64) {
        prefetch(values.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}
