//! Runs any command.

use std::path::PathBuf;

use lagscan::embed::{Input, Inputs, Kept, Outcome};
use pyo3::prelude::*;

use crate::array::Array;
use crate::call::Call;
use crate::data::Data;
use crate::model::Model;

/// A report's JSON and text; the model; and the table, with whether that is sparse.
pub type Answer = ((String, String), Option<Model>, Option<(Array, bool)>);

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

pub fn answer(Outcome { report, model, kept, .. }: Outcome) -> Answer {
    let table = kept.map(|kept| match kept {
        Kept::Counts(counts) => Array::of_counts(counts),
        Kept::Bytes(bytes) => (Array::new(bytes), false),
    });
    ((report.json(), report.to_string()), model.map(Model), table)
}
