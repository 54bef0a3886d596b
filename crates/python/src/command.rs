//! Runs any command.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use lagscan::embed::{Input, Inputs, Kept, Outcome};
use pyo3::prelude::*;

use crate::array::Array;
use crate::call::Call;
use crate::data::Data;
use crate::model::Model;
use crate::spelling::as_keywords;

/// A report's JSON, text and views; the model; and the table, with whether that is sparse.
pub type Answer = ((String, String, Views), Option<Model>, Option<(Array, bool)>);

/// Makes what few callers want of a report, when they ask for it.
#[pyclass(frozen, module = "lagscan._native")]
pub struct Views(Mutex<Outcome>);

#[pymethods]
impl Views {
    fn svg(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).svg())
    }

    fn table(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).table())
    }
}

/// `spared` are files that the caller reads.
#[pyfunction]
pub fn run(
    py: Python,
    name: &str,
    data: Option<&Data>,
    model: Option<&Model>,
    spared: Vec<PathBuf>,
    call: Call,
) -> PyResult<Answer> {
    let data = data.map_or(Input::Nothing, |data| Input::Unread(data));
    let inputs = Inputs { data, model: model.map(|model| &model.0), spared };
    call.detached(py, |call| call.command(name, inputs).map(answer))
}

pub fn answer(mut outcome: Outcome) -> Answer {
    let table = outcome.kept.take().map(|kept| match kept {
        Kept::Counts(counts) => Array::of_counts(counts),
        Kept::Bytes(bytes) => (Array::new(bytes), false),
    });
    let (model, report) = (outcome.model.take().map(Model), &outcome.report);
    let (json, text) = (report.json(), as_keywords(&report.to_string()));
    ((json, text, Views(Mutex::new(outcome))), model, table)
}
