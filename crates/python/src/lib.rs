//! `lagscan._native`, which the package in `python/lagscan` wraps and `_native.pyi` there describes.
//!
//! Flags come in as one JSON object, and reports go out as their JSON and their text.

mod analyses;
mod array;
mod call;
mod cluster;
mod data;
mod model;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analyses::{check, count, fit, lags, order, predict, simulate, tree, write_path};
    #[pymodule_export]
    use crate::array::Array;
    #[pymodule_export]
    use crate::cluster::{Remote, answer, answer_whole, merge, plain_format};
    #[pymodule_export]
    use crate::data::Data;
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Refuses to write over a file that is read.
    #[pyfunction]
    fn spare_inputs(inputs: Vec<PathBuf>, outputs: Vec<PathBuf>) -> PyResult<()> {
        lagscan::spare_inputs(&inputs, &outputs).map_err(crate::call::exception)
    }

    /// Runs the `lagscan` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| lagscan::cli::main(arguments))
    }
}
