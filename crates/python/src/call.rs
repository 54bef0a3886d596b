//! Runs a call without the GIL, and turns what comes of it into warnings and exceptions.

use std::ffi::CString;
use std::io;
use std::sync::{Arc, OnceLock};

use lagscan::embed::{self, Watcher};
use lagscan::{Engine, Error, ErrorKind, Result};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::spelling::as_keywords;

/// The first exception that Python code raised while Rust was calling it.
pub type Raised = Arc<OnceLock<PyErr>>;

pub struct Call {
    call: embed::Call,
    pub raised: Raised,
}

/// From the JSON of the flags, and a function to tell of progress or `None`.
impl<'py> FromPyObject<'_, 'py> for Call {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (flags, progress): (String, Option<Py<PyAny>>) = object.extract()?;
        let raised = Raised::default();
        let call = embed::Call::new(&flags, Some(watcher(progress, raised.clone())));
        Ok(Self { call: call.map_err(exception)?, raised })
    }
}

/// Stops the work at Ctrl-C, or when `progress` raises an exception.
fn watcher(progress: Option<Py<PyAny>>, raised: Raised) -> Watcher {
    Box::new(move |stage, done, total| {
        let report = |py: Python| {
            py.check_signals()?;
            progress.iter().try_for_each(|tell| tell.call1(py, (stage, done, total)).map(drop))
        };
        // A daemon thread may outlive the interpreter.
        let outcome = Python::try_attach(report);
        outcome.is_some_and(|outcome| outcome.map_err(|error| raised.set(error)).is_ok())
    })
}

impl Call {
    /// Takes the flags that are fields of `T`.
    pub fn take<T: DeserializeOwned>(&mut self) -> PyResult<T> {
        self.call.take().map_err(exception)
    }

    /// As [`embed::Call::run`].
    pub fn run<T: Send>(
        self,
        py: Python,
        symbols: Option<u64>,
        work: impl FnOnce(&Engine) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.detached(py, |call| call.run(symbols, work))
    }

    /// Lets `work` make the call without the GIL.
    pub fn detached<T: Send>(
        mut self,
        py: Python,
        work: impl FnOnce(&mut embed::Call) -> Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| work(&mut self.call));
        if let Some(error) = self.raised.get() {
            return Err(error.clone_ref(py));
        }
        for notice in self.call.notices() {
            PyErr::warn(
                py,
                &py.get_type::<PyUserWarning>(),
                &CString::new(as_keywords(&notice))?,
                3,
            )?;
        }
        outcome.map_err(exception)
    }
}

pub fn exception(error: Error) -> PyErr {
    let message = as_keywords(&error.to_string());
    match error.kind() {
        ErrorKind::Flag => PyTypeError::new_err(message),
        ErrorKind::Argument | ErrorKind::Data => PyValueError::new_err(message),
        ErrorKind::Io(kind) => io::Error::new(kind, message).into(),
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Cancelled | ErrorKind::System => PyRuntimeError::new_err(message),
    }
}
