//! One function for each command.

use std::fmt::Display;
use std::path::PathBuf;

use lagscan::plot::Plot;
use lagscan::{
    CountFormat, FitOptions, ForecastFormat, LagsOptions, PathFormat, Result, SimulateOptions,
    write_counts, write_file, write_predictions, write_simulation,
};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::array::Array;
use crate::call::{Call, Rendered, exception, rendered};
use crate::data::Data;
use crate::model::Model;

#[derive(Deserialize)]
struct Output {
    output: Option<PathBuf>,
}

#[derive(Deserialize)]
pub struct Picture {
    plot: Option<PathBuf>,
}

impl Picture {
    /// Renders a report, and draws it if that was asked for.
    pub fn of(&self, report: &(impl Display + Serialize + Plot)) -> Result<Rendered> {
        self.plot.iter().try_for_each(|path| report.write_svg(path))?;
        rendered(report)
    }
}

impl Output {
    fn save(&self, model: lagscan::Model) -> Result<Model> {
        self.output.iter().try_for_each(|path| model.save(path))?;
        Ok(Model(model))
    }
}

#[pyfunction]
pub fn order(py: Python, data: &Data, mut call: Call) -> PyResult<Rendered> {
    let (options, picture): (_, Picture) = (call.take()?, call.take()?);
    call.analyse(py, data, |sample, engine| picture.of(&lagscan::order(sample, &options, engine)?))
}

#[pyfunction]
pub fn lags(py: Python, data: &Data, mut call: Call) -> PyResult<Rendered> {
    let (options, picture): (LagsOptions, Picture) = (call.take()?, call.take()?);
    options.check().map_err(|error| exception(error.into()))?;
    call.analyse(py, data, |sample, engine| picture.of(&lagscan::lags(sample, &options, engine)?))
}

/// A table that goes to a file need not fit in memory, and is not returned.
#[pyfunction]
pub fn count(
    py: Python,
    data: &Data,
    mut call: Call,
) -> PyResult<(Rendered, Option<(Array, bool)>)> {
    let (options, Output { output }) = (call.take()?, call.take()?);
    call.analyse(py, data, |sample, engine| {
        let Some(path) = output else {
            let (report, table) = lagscan::count_table(sample, options, engine)?;
            return Ok((rendered(&report)?, Some(Array::of_counts(table))));
        };
        let format = CountFormat::of_file(&path);
        let report = write_file(&path, |out| write_counts(sample, options, engine, format, out))?;
        Ok((rendered(&report)?, None))
    })
}

#[pyfunction]
pub fn fit(py: Python, data: &Data, mut call: Call) -> PyResult<(Rendered, Model)> {
    let (options, picture, output): (FitOptions, Picture, Output) =
        (call.take()?, call.take()?, call.take()?);
    options.check().map_err(exception)?;
    call.analyse(py, data, |sample, engine| {
        let report = lagscan::fit(sample, &options, engine)?;
        Ok((picture.of(&report)?, output.save(report.to_model()?)?))
    })
}

#[pyfunction]
pub fn tree(py: Python, data: &Data, mut call: Call) -> PyResult<(Rendered, Model)> {
    let (options, picture, output): (_, Picture, Output) =
        (call.take()?, call.take()?, call.take()?);
    call.analyse(py, data, |sample, engine| {
        let report = lagscan::tree(sample, &options, engine)?;
        Ok((picture.of(&report)?, output.save(report.to_model()?)?))
    })
}

#[pyfunction]
pub fn check(py: Python, data: &Data, model: &Model, mut call: Call) -> PyResult<Rendered> {
    let options = call.take()?;
    call.analyse(py, data, |sample, engine| {
        rendered(&lagscan::check(sample, &model.0, &options, engine)?)
    })
}

/// If `probabilities`, also gives the bytes of an `.npy` file of those at every position.
#[pyfunction]
pub fn predict(
    py: Python,
    data: &Data,
    model: &Model,
    probabilities: bool,
    mut call: Call,
) -> PyResult<(Rendered, Array)> {
    let (Output { output }, Model(model)) = (call.take()?, model);
    call.analyse(py, data, |sample, engine| {
        let mut npy = Vec::new();
        let report = match output {
            Some(path) => write_file(&path, |out| {
                write_predictions(sample, model, engine, ForecastFormat::of_file(&path), out)
            })?,
            None if probabilities => {
                let cells = sample.sequence().len() * model.alphabet().len() as u64;
                engine.reserve("the array of probabilities", cells * 8)?;
                write_predictions(sample, model, engine, ForecastFormat::Npy, &mut npy)?
            }
            None => lagscan::predict(sample, model, engine)?,
        };
        Ok((rendered(&report)?, Array::new(npy)))
    })
}

/// A path as one symbol a byte, or `packed`.
#[pyfunction]
pub fn simulate(py: Python, model: &Model, packed: bool, mut call: Call) -> PyResult<Array> {
    let options: SimulateOptions = call.take()?;
    let (format, bytes) =
        if packed { (PathFormat::Bits, options.n / 8) } else { (PathFormat::Bytes, options.n) };
    call.run(py, Some(options.n), |engine| {
        engine.reserve("the path", bytes)?;
        let mut path = Vec::with_capacity(bytes as usize);
        write_simulation(&model.0, &options, engine, format, &mut path)?;
        Ok(Array::new(path))
    })
}

/// Simulates into a file.
#[pyfunction]
pub fn write_path(py: Python, model: &Model, path: PathBuf, mut call: Call) -> PyResult<Rendered> {
    #[derive(Deserialize)]
    struct Format {
        format: Option<PathFormat>,
    }
    let (options, Format { format }): (SimulateOptions, _) = (call.take()?, call.take()?);
    let format = format.filter(|&format| format != PathFormat::Auto);
    let format = format.unwrap_or_else(|| PathFormat::of_file(&path));
    call.run(py, Some(options.n), |engine| {
        rendered(&write_file(&path, |out| {
            write_simulation(&model.0, &options, engine, format, out)
        })?)
    })
}
