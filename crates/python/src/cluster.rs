//! What `lagscan.dask` needs: the tasks of its workers, and a driver that asks them through Python.

use std::path::PathBuf;

use lagscan::embed::Data as _;
use lagscan::embed::cluster::{self, Cluster, Place};
use lagscan::{Result, Sample, kernels};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::{Call, Raised};
use crate::command::{self, Answer};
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
pub fn answer_whole(py: Python, question: &[u8], data: &Data, mut call: Call) -> PyResult<Vec<u8>> {
    let how = call.take()?;
    call.run(py, data.symbols(), |engine| {
        cluster::answer_whole(question, &data.read(&how, engine)?, engine)
    })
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

    /// As [`run`](crate::command::run).
    fn run(&self, py: Python, name: &str, spared: Vec<PathBuf>, call: Call) -> PyResult<Answer> {
        let asker = Asker { cluster: &self.cluster, raised: call.raised.clone() };
        call.detached(py, |call| {
            call.command_on_cluster(name, &asker, &self.records, spared).map(command::answer)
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

    fn ask_start(&self, question: &[u8], positions: u64) -> Result<Option<Vec<u8>>> {
        self.ask("ask_start", (question, positions))
    }
}
