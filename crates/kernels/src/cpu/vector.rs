//! What the kernels need of the CPU beyond its vector operations.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*};

pub(super) fn vector_bits(level: Level) -> usize {
    fn bits<S: Simd>(_: S) -> usize {
        8 * S::u8s::LEN
    }
    dispatch!(level, simd => bits(simd))
}

/// The vector at the start of `bytes`.
#[inline(always)]
pub(crate) fn load_bytes<S: Simd>(simd: S, bytes: &[u8]) -> S::u64s {
    S::u8s::from_slice(simd, &bytes[..S::u8s::LEN]).bitcast()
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
pub(crate) fn prefetch_all<T>(values: &[T]) {
    for offset in (0..size_of_val(values)).step_by(64) {
        prefetch(values.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}

/// Asks for a cache line that is not needed at once, and so should not crowd the nearest cache.
#[inline(always)]
pub(super) fn prefetch_far(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address as *const i8, std::arch::x86_64::_MM_HINT_T1);
    }
    let _ = address;
}

/// Words that no vector load finds on two lines of the cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct CacheLine(pub [u64; 8]);

/// What [`stream`] writes at once.
pub(super) type Line = [CacheLine; 2];

/// Copies a line to memory without fetching what it replaces.
///
/// # Safety
/// This thread must call [`finish_streaming`] before `to` is used again.
#[inline(always)]
pub(super) unsafe fn stream(from: &Line, to: &mut Line) {
    #[cfg(target_arch = "x86_64")]
    for (&from, to) in bytemuck::cast_slice(from).iter().zip(bytemuck::cast_slice_mut(to)) {
        // SAFETY: every x86-64 CPU has SSE2, and `to` is a reference, so it is valid and aligned.
        unsafe { std::arch::x86_64::_mm_stream_si128(to, from) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    to.clone_from(from);
}

#[inline(always)]
pub(super) fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
