//! What every analysis command shares: input, an engine, and a report on stdout.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use crate::{Engine, ReadOptions, Result, Sample};
use serde::Serialize;

use super::input::InputArgs;
use super::run::RunArgs;

#[derive(clap::Args)]
pub struct Analysis {
    /// Print one JSON object instead of the text
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub input: InputArgs,

    #[command(flatten)]
    pub run: RunArgs,
}

impl Analysis {
    /// Starts the engine and reads the input.
    pub fn open(&self) -> Result<(Sample, Engine)> {
        self.open_with(Vec::new())
    }

    /// Likewise, and reads these other columns too.
    pub fn open_with(&self, sources: Vec<String>) -> Result<(Sample, Engine)> {
        let engine = self.run.engine()?;
        let options = ReadOptions { sources, ..self.input.options() };
        let sample = Sample::read(&self.input.files, &options, &engine)?;
        Ok((sample, engine))
    }
}

/// Prints a report as text or as JSON.
pub fn print(report: &(impl Display + Serialize), json: bool) -> Result<()> {
    super::progress::clear();
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer(&mut out, report).map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        write!(out, "{report}")?;
    }
    Ok(out.flush()?)
}
