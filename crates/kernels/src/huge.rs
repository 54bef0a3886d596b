//! Large vectors on huge pages, which are several times quicker to touch for the first time.

use bytemuck::Zeroable;

/// `len` zeros, which cost nothing until they are touched.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec::<T>(len);
    advise_huge_pages(&mut values);
    values
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: the pages lie inside `values`, and this advice changes no content. If it is
        // refused, the pages are small but no less right.
        let _ = unsafe { rustix::mm::madvise(start.add(skipped).cast(), bytes, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T]) {}
