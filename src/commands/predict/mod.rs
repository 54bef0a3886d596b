//! `predict`: the next symbol's probabilities, and how well a model predicts a sample.

mod text;

use std::f64::consts::LN_2;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use lagscan_kernels::roomy;
use lagscan_scoring::chain::Forecaster;
use rayon::prelude::*;

use crate::output::{is_npy, write_file, write_npy_header};
use crate::runner::{Command, Files, Help, Job, Kept, Need, Output};
use crate::text::{Speller, text_cell};
use crate::{Alignment, Engine, Error, Model, Report, Result, Sample};

/// More than the header of an array takes.
const HEADER_BYTES: usize = 256;

#[derive(Default, serde::Deserialize, clap::Args)]
#[serde(default)]
pub(crate) struct PredictCommand {
    /// Whether to keep the probabilities at every position, as the content of an `.npy` file.
    #[arg(skip)]
    probabilities: bool,
}

impl Command for PredictCommand {
    type Report = Report<Prediction>;

    const HELP: Help = Help {
        name: "predict",
        about: "Predict the next symbol, and measure how well a model predicts the data",
        examples: "Examples:
  lagscan tree training.txt -o model.json
  lagscan predict test.txt --model model.json -o probabilities.tsv",
    };
    const FILES: Files<Self::Report> = Files {
        sources: true,
        model: Need::Required,
        output: Output::Table {
            help: "Write the probabilities at every position: as an array to an .npy file, as TSV to any other",
            printed: false,
        },
        table: Some(Self::Report::table),
        ..Files::SAMPLE
    };

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        let (sample, model, engine) = (job.sample()?, job.model()?, job.engine);
        match (job.output, self.probabilities) {
            (None, false) => predict(sample, model, engine),
            (Some(path), false) => write_file(path, |out| {
                write_predictions(sample, model, engine, ForecastFormat::of_file(path), out)
            }),
            (None, true) => {
                let cells = sample.sequence().len() * model.alphabet().len() as u64;
                engine.reserve("the array of probabilities", cells * 8)?;
                let mut npy = roomy(HEADER_BYTES + cells as usize * 8);
                let report =
                    write_predictions(sample, model, engine, ForecastFormat::Npy, &mut npy)?;
                job.kept = Some(Kept::Bytes(npy));
                Ok(report)
            }
            (Some(_), true) => {
                Err(Error::Flag("give `probabilities` or `output`, not both".into()))
            }
        }
    }
}

/// A model's predictions.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Prediction {
    /// The model's symbols, which `next` follows.
    pub alphabet: Vec<String>,
    /// The probabilities of the symbol after the last record's last.
    pub next: Vec<f64>,
    /// The mean of minus log2 of the probability of what came.
    pub bits_per_symbol: f64,
    /// How often the likeliest symbol came.
    pub accuracy: f64,
    /// How often a symbol came that the model rules out, which makes the loss infinite. A fitted
    /// model rules out nothing.
    pub impossible: u64,
    /// Where the data start in the model's cycle, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Alignment>,
}

/// How to write the probabilities at every position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForecastFormat {
    /// A header, then the record, the position in it (both from 1), the symbol and the probabilities.
    Tsv,
    /// A `float64` array with a row for each position and a column for each symbol.
    Npy,
}

impl ForecastFormat {
    /// The format that a file's extension asks for.
    pub fn of_file(path: &Path) -> Self {
        if is_npy(path) { Self::Npy } else { Self::Tsv }
    }
}

/// Predicts each symbol of the sample from its past, and the one after the last.
pub fn predict(sample: &Sample, model: &Model, engine: &Engine) -> Result<Report<Prediction>> {
    predict_and(sample, model, engine, |_| Ok(()))
}

/// The same, and writes the probabilities at every position to `out`, missing values' included.
pub fn write_predictions(
    sample: &Sample,
    model: &Model,
    engine: &Engine,
    format: ForecastFormat,
    out: &mut (dyn Write + Send),
) -> Result<Report<Prediction>> {
    let (len, alphabet) = (sample.sequence().len(), model.alphabet().len());
    let speller = Speller::new(model.alphabet());
    let cells = Vec::from_iter((0..alphabet).map(|symbol| text_cell(speller.name(symbol))));
    predict_and(sample, model, engine, |forecaster| {
        if format == ForecastFormat::Npy {
            write_npy_header::<f64>(out, &[len, alphabet as u64])?;
        } else {
            write!(out, "record\tposition\tsymbol")?;
            (0..alphabet).try_for_each(|symbol| write!(out, "\tP({})", speller.name(symbol)))?;
            writeln!(out)?;
        }
        let piece = (1 << 15) / alphabet as u64;
        let render = |start: u64| match (format, start..len.min(start + piece)) {
            (ForecastFormat::Tsv, positions) => lines(forecaster, positions, &cells),
            (ForecastFormat::Npy, positions) => {
                let mut bytes = Vec::with_capacity(8 * alphabet * piece as usize);
                forecaster.each(positions, |forecast, _| {
                    bytes.extend_from_slice(bytemuck::cast_slice(forecast.p))
                });
                bytes
            }
        };
        engine.monitor().begin("writing", len);
        let mut starts = (0..len).step_by(piece as usize).peekable();
        while starts.peek().is_some() {
            let batch: Vec<u64> = starts.by_ref().take(16).collect();
            let rendered: Vec<Vec<u8>> =
                engine.install(|| batch.into_par_iter().map(render).collect());
            rendered.iter().try_for_each(|bytes| out.write_all(bytes))?;
            engine.advance(rendered.len() as u64 * piece)?;
        }
        Ok(())
    })
}

fn predict_and(
    sample: &Sample,
    model: &Model,
    engine: &Engine,
    also: impl FnOnce(&Forecaster) -> Result<()>,
) -> Result<Report<Prediction>> {
    let engine = &engine.for_call();
    let (chain, symbols) = (model.chain().smoothed(), sample.summary().symbols as f64);
    model.note_unread_sources(sample, engine);
    let (chain, phase) = model.aligned(&chain, sample, engine)?;
    let prediction = model.forecasting(&chain, sample, engine, |forecaster| {
        let (len, mut next) = (sample.sequence().len(), Vec::new());
        forecaster.each(len..len + 1, |forecast, _| next = forecast.p.into());
        let loss = forecaster.loss(engine)?;
        also(forecaster)?;
        Ok(Prediction {
            alphabet: model.alphabet().into(),
            next,
            bits_per_symbol: loss.nats / LN_2 / symbols,
            accuracy: loss.hits as f64 / symbols,
            impossible: loss.impossible,
            phase,
        })
    })?;
    Report::new(sample, engine, prediction)
}

fn lines(forecaster: &Forecaster, positions: Range<u64>, cells: &[String]) -> Vec<u8> {
    let (mut lines, mut position) = (Vec::new(), positions.start);
    forecaster.each(positions, |forecast, symbol| {
        let (record, offset) = forecaster.locate(position);
        position += 1;
        for number in [record as u64 + 1, offset + 1] {
            lines.extend(itoa::Buffer::new().format(number).bytes().chain([b'\t']));
        }
        lines.extend(symbol.map_or("", |symbol| &cells[usize::from(symbol)]).bytes());
        for p in forecast.p {
            lines.push(b'\t');
            serde_json::to_writer(&mut lines, p).expect("a vector takes any number");
        }
        lines.push(b'\n');
    });
    lines
}
