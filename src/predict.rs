//! `predict`: the next symbol's probabilities, and how well a model predicts a sample.

use std::f64::consts::LN_2;
use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use lagscan_scoring::chain::Forecaster;
use rayon::prelude::*;

use crate::output::{is_npy, write_npy_header};
use crate::text::{Speller, Table, counted, probability};
use crate::{Engine, Model, Report, Result, Sample};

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
            (ForecastFormat::Tsv, positions) => lines(forecaster, positions, &speller),
            (ForecastFormat::Npy, positions) => {
                let mut bytes = Vec::new();
                forecaster
                    .each(positions, |forecast, _| bytes.extend(bytemuck::cast_slice(forecast.p)));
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
    let (chain, symbols) = (model.chain().smoothed(), sample.summary().symbols as f64);
    let prediction = model.with_symbols_of(sample, engine, |sequence| {
        let (forecaster, mut next) = (Forecaster::new(&chain, sequence), Vec::new());
        forecaster.each(sequence.len()..sequence.len() + 1, |forecast, _| next = forecast.p.into());
        let loss = forecaster.loss(engine)?;
        also(&forecaster)?;
        Ok(Prediction {
            alphabet: model.alphabet().into(),
            next,
            bits_per_symbol: loss.nats / LN_2 / symbols,
            accuracy: loss.hits as f64 / symbols,
            impossible: loss.impossible,
        })
    })?;
    Ok(Report::new(sample, engine, prediction))
}

fn lines(forecaster: &Forecaster, positions: Range<u64>, speller: &Speller) -> Vec<u8> {
    let (mut lines, mut position) = (Vec::new(), positions.start);
    forecaster.each(positions, |forecast, symbol| {
        let (record, place) = forecaster.locate(position);
        position += 1;
        for number in [record as u64 + 1, place + 1] {
            lines.extend(itoa::Buffer::new().format(number).bytes().chain([b'\t']));
        }
        lines.extend(symbol.map_or("", |symbol| speller.name(symbol.into())).bytes());
        for p in forecast.p {
            lines.push(b'\t');
            serde_json::to_writer(&mut lines, p).expect("a vector takes any number");
        }
        lines.push(b'\n');
    });
    lines
}

impl fmt::Display for Report<Prediction> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 10;
        let (speller, mut ranked) =
            (Speller::new(&self.alphabet), Vec::from_iter(0..self.next.len()));
        ranked.sort_by(|&a, &b| self.next[b].total_cmp(&self.next[a]));
        let (name, p) = (speller.name(ranked[0]), probability(self.next[ranked[0]]));
        writeln!(f, "The next symbol is most likely {name}, with probability {p}.")?;
        let mut table = Table::new(["symbol", "probability"]);
        for &symbol in ranked.iter().take(SHOWN) {
            table.row([speller.name(symbol), &probability(self.next[symbol])]);
        }
        writeln!(f, "\n{table}")?;
        let (bits, accuracy) = (self.bits_per_symbol, 100.0 * self.accuracy);
        if self.impossible > 0 {
            write!(
                f,
                "The model rules out {} of the data, so its loss is infinite",
                counted(self.impossible, "symbol")
            )?;
        } else {
            write!(f, "On these data the model loses {bits:.4} bits a symbol")?;
        }
        writeln!(f, ", and its best guess is right {accuracy:.1} % of the time.")?;
        writeln!(f, "{}", self.input)
    }
}
