//! `lagscan.Model`.

use std::path::PathBuf;

use lagscan::scoring::chain::Chain;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::call::exception;

/// A Markov chain over named symbols, made from the text of a model file.
#[pyclass(frozen, module = "lagscan")]
pub struct Model(pub lagscan::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        lagscan::Model::from_json(json).map(Self).map_err(exception)
    }

    /// Reads a model file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        lagscan::Model::load(&path).map(Self).map_err(exception)
    }

    /// Independent symbols 0, 1, ... with these probabilities.
    #[staticmethod]
    fn iid(probabilities: Vec<f64>) -> PyResult<Self> {
        Self::of(Chain::iid(&probabilities))
    }

    /// Balanced bits in which a 1 at each lag moves P(1) by the given amount.
    #[staticmethod]
    fn mtd(effects: Vec<(u64, f64)>) -> PyResult<Self> {
        Self::of(Chain::binary_mtd(&effects))
    }

    /// The chain of order 1 that goes from the state of each row to that of each column.
    #[staticmethod]
    #[pyo3(signature = (matrix, states = None))]
    fn from_matrix<'py>(
        mut matrix: Bound<'py, PyAny>,
        mut states: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        if let Some(columns) = matrix.getattr_opt("columns")? {
            // A DataFrame's rows are matched to its columns by their labels.
            matrix = matrix.getattr("loc")?.get_item(&columns)?.call_method0("to_numpy")?;
            states.get_or_insert(columns);
        }
        let rows: Vec<Vec<f64>> = matrix.extract()?;
        let states = match states {
            Some(states) => states
                .try_iter()?
                .map(|state| Ok(state?.str()?.to_string()))
                .collect::<PyResult<_>>()?,
            None => (0..rows.len()).map(|state| state.to_string()).collect(),
        };
        lagscan::Model::from_matrix(states, rows).map(Self).map_err(exception)
    }

    /// A DataFrame with a row for each context on the lags, and a column for each symbol.
    fn transition_matrix<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (contexts, rows): (Vec<_>, Vec<_>) =
            self.0.transition_matrix().map_err(exception)?.into_iter().unzip();
        let pandas = py.import("pandas")?;
        let index = match contexts[0].len() {
            1 => self.alphabet().into_pyobject(py)?,
            _ => pandas.getattr("MultiIndex")?.call_method1("from_tuples", (contexts,))?,
        };
        pandas.call_method1("DataFrame", (rows, index, self.alphabet()))
    }

    /// The name of each symbol.
    #[getter]
    fn alphabet(&self) -> &[String] {
        self.0.alphabet()
    }

    /// The lags that the next symbol depends on.
    #[getter]
    fn lags(&self) -> &[u64] {
        self.0.chain().lags()
    }

    /// Writes a model file.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(&path).map_err(exception)
    }

    /// The text of a model file.
    fn to_json(&self) -> PyResult<String> {
        let mut json = Vec::new();
        self.0.write_json(&mut json)?;
        Ok(String::from_utf8(json)?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        Ok((py.get_type::<Self>(), (self.to_json()?,)))
    }

    fn __repr__(&self) -> String {
        format!("<lagscan.Model of {:?} on lags {:?}>", self.alphabet(), self.lags())
    }
}

impl Model {
    fn of(chain: lagscan::scoring::Result<Chain>) -> PyResult<Self> {
        chain.map(|chain| Self(chain.into())).map_err(|error| exception(error.into()))
    }
}
