//! `lagscan._native`, which the package in `python/lagscan` wraps and `_native.pyi` there describes.
//!
//! Flags come in as one JSON object, and reports go out as their JSON and their text.

mod array;
mod call;
mod cluster;
mod command;
mod data;
mod model;
mod spelling;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::array::Array;
    #[pymodule_export]
    use crate::cluster::{Remote, answer, answer_whole, merge, plain_format};
    #[pymodule_export]
    use crate::command::{Views, run};
    #[pymodule_export]
    use crate::data::Data;
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `lagscan` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| lagscan::cli::main(arguments))
    }
}
