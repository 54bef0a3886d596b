//! Memory that Rust has filled, lent to NumPy without a copy.

use std::ffi::c_int;

use bytemuck::Pod;
use lagscan_kernels::{BlockCounts, StoredCounts};
use pyo3::ffi;
use pyo3::prelude::*;

trait Storage: Send + Sync {
    fn bytes(&mut self) -> (*mut u8, usize);
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn bytes(&mut self) -> (*mut u8, usize) {
        (self.as_mut_ptr().cast(), self.len() * size_of::<T>())
    }
}

/// A writable buffer for `numpy.frombuffer`.
#[pyclass(module = "lagscan._native")]
pub struct Array(Box<dyn Storage>);

impl Array {
    pub fn new<T: Pod + Send + Sync>(values: Vec<T>) -> Self {
        Self(Box::new(values))
    }

    /// Every count and `false`, or pairs of a code and its count and `true`.
    pub fn of_counts(counts: BlockCounts) -> (Self, bool) {
        match counts.into_stored() {
            StoredCounts::Dense(counts) => (Self::new(counts), false),
            StoredCounts::Sparse(entries) => (Self::new(entries), true),
        }
    }
}

#[pymethods]
impl Array {
    unsafe fn __getbuffer__(
        this: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let (start, len) = this.try_borrow_mut()?.0.bytes();
        // SAFETY: Python gives a view to fill. The view holds a reference to `this`, whose vector is
        // valid with any bytes, and which Rust never again reads, writes or moves.
        let status = unsafe {
            ffi::PyBuffer_FillInfo(view, this.as_ptr(), start.cast(), len as isize, 0, flags)
        };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}
