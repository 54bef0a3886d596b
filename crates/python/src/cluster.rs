//! What `lagscan.dask` needs: the tasks of its workers, and a driver that asks them through Python.

use std::path::PathBuf;

use lagscan::embed::cluster::{self, Cluster, Driver, Place};
use lagscan::{Format, ReadOptions, Result, Sample, kernels};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::analyses::Picture;
use crate::array::Array;
use crate::call::{Call, Raised, Rendered, exception, rendered};
use crate::data::Data;

/// The name of a file's format, or `None` if its bytes cannot be read in ranges.
#[pyfunction]
pub fn plain_format(py: Python, path: PathBuf, mut call: Call) -> PyResult<Option<String>> {
    let how = call.take()?;
    let format = call.run(py, None, |engine| Ok(Sample::plain_format(&path, &how, engine)?))?;
    Ok(format.map(|format| format.to_string()))
}

/// The flags say where the piece lies.
#[pyfunction]
pub fn answer(py: Python, question: &[u8], data: &Data, mut call: Call) -> PyResult<Vec<u8>> {
    let (place, how): (Place, _) = (call.take()?, call.take()?);
    call.run(py, data.symbols(), |engine| {
        cluster::answer(question, place, &how, engine, |how| data.read(how, engine))
    })
}

#[pyfunction]
pub fn answer_whole(py: Python, question: &[u8], data: &Data, call: Call) -> PyResult<Vec<u8>> {
    call.analyse(py, data, |sample, engine| cluster::answer_whole(question, sample, engine))
}

#[pyfunction]
pub fn merge(py: Python, answers: Vec<PyBackedBytes>, call: Call) -> PyResult<Vec<u8>> {
    call.run(py, None, |_| cluster::merge(answers.iter().map(|answer| &answer[..])))
}

/// Records of these lengths on a cluster, which a Python object asks as [`Cluster`] says.
#[pyclass(frozen, module = "lagscan._native")]
pub struct Remote {
    cluster: Py<PyAny>,
    records: Vec<u64>,
}

#[pymethods]
impl Remote {
    #[new]
    fn new(cluster: Py<PyAny>, records: Vec<u64>) -> Self {
        Self { cluster, records }
    }

    fn count(&self, py: Python, mut call: Call) -> PyResult<(Rendered, (Array, bool))> {
        let options = call.take()?;
        self.drive(py, call, |driver| {
            let (report, table) = driver.count(options)?;
            Ok((rendered(&report)?, Array::of_counts(table)))
        })
    }

    fn order(&self, py: Python, mut call: Call) -> PyResult<Rendered> {
        let (options, picture): (_, Picture) = (call.take()?, call.take()?);
        self.drive(py, call, |driver| picture.of(&driver.order(&options)?))
    }

    fn lags(&self, py: Python, mut call: Call) -> PyResult<Rendered> {
        let (options, picture): (lagscan::LagsOptions, Picture) = (call.take()?, call.take()?);
        options.check().map_err(|error| exception(error.into()))?;
        self.drive(py, call, |driver| picture.of(&driver.lags(&options)?))
    }
}

impl Remote {
    fn drive<T: Send>(
        &self,
        py: Python,
        mut call: Call,
        work: impl FnOnce(&Driver) -> Result<T> + Send,
    ) -> PyResult<T> {
        let how: ReadOptions = call.take()?;
        let format = if how.format == Format::Auto { Format::Npy } else { how.format };
        let asker = Asker { cluster: &self.cluster, raised: call.raised.clone() };
        // With no symbols of its own the driver stays on this thread, where Dask sees Ctrl-C.
        call.run(py, Some(0), |engine| {
            work(&Driver::new(&asker, &self.records, format, &how, engine)?)
        })
    }
}

struct Asker<'a> {
    cluster: &'a Py<PyAny>,
    raised: Raised,
}

impl Asker<'_> {
    /// An exception cancels the driver, and is then raised in its place.
    fn ask(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> Result<Option<Vec<u8>>> {
        let answer = Python::attach(|py| {
            let answer = self.cluster.bind(py).call_method1(method, arguments)?;
            Ok(answer.extract::<Option<&[u8]>>()?.map(<[u8]>::to_vec))
        });
        answer.map_err(|error: PyErr| {
            self.raised.get_or_init(|| error);
            kernels::Error::Cancelled.into()
        })
    }
}

impl Cluster for Asker<'_> {
    fn ask_pieces(&self, question: &[u8], lead: u64) -> Result<Vec<u8>> {
        self.ask("ask_pieces", (question, lead)).map(Option::unwrap_or_default)
    }

    fn ask_whole(&self, question: &[u8]) -> Result<Option<Vec<u8>>> {
        self.ask("ask_whole", (question,))
    }
}
