//! `lagscan simulate`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::scoring::chain::Chain;
use crate::{Model, PathFormat, Result, SimulateOptions, write_file, write_simulation};

use super::analysis::print;
use super::progress;
use super::run::{RunArgs, length, word};

/// Draw a stationary path of a model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan simulate --mtd 1:0.16,15:0.16 -n 8192 --seed 1 | lagscan lags -
  lagscan simulate --iid 0.99,0.01 -n 1e9 -o spikes.bin
  lagscan simulate --model model.json -n 100000 -o surrogate.txt")]
pub struct Args {
    #[command(flatten)]
    source: Source,

    /// The number of symbols, such as 5000, 1e9 or 2^33
    #[arg(short, value_parser = length)]
    n: u64,

    /// The same seed gives the same path, on any machine [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// bits, bytes, text, table, fasta or npy [default: by the file's extension, and one that reads
    /// back with no flags]
    #[arg(long, value_name = "F", value_parser = word::<PathFormat>)]
    format: Option<PathFormat>,

    /// Describe the file in one JSON object instead of the text
    #[arg(long, requires = "output")]
    json: bool,

    #[command(flatten)]
    run: RunArgs,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// A model that fit or tree wrote
    #[arg(long, value_name = "MODEL.json")]
    model: Option<PathBuf>,

    /// Balanced bits in which a 1 at each lag moves P(1) by the given amount
    #[arg(long, value_name = "LAG:EFFECT,...", value_delimiter = ',', value_parser = effect)]
    mtd: Vec<(u64, f64)>,

    /// Independent symbols 0, 1, ... with these probabilities
    #[arg(long, value_name = "P,P,...", value_delimiter = ',', allow_hyphen_values = true)]
    iid: Vec<f64>,
}

impl Source {
    fn model(&self) -> Result<Model> {
        match (&self.model, &self.iid[..]) {
            (Some(path), _) => Model::load(path),
            (None, []) => Ok(Chain::binary_mtd(&self.mtd)?.into()),
            (None, probabilities) => Ok(Chain::iid(probabilities)?.into()),
        }
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (model, engine) = (self.source.model()?, self.run.engine()?);
        let options = SimulateOptions { n: self.n, seed: self.seed };
        let usual = self.output.as_deref().map(PathFormat::of_file).unwrap_or_default();
        let format = self.format.filter(|&format| format != PathFormat::Auto).unwrap_or(usual);
        let write =
            |out: &mut (dyn Write + Send)| write_simulation(&model, &options, &engine, format, out);
        if let Some(path) = &self.output {
            return print(&write_file(path, write)?, self.json);
        }
        let written = write(&mut progress::Stdout)?;
        progress::Stdout.flush()?;
        progress::clear();
        // The path is the result, so a seed that the user does not know goes to stderr.
        if self.seed.is_none() {
            write!(io::stderr(), "{written}")?;
        }
        Ok(())
    }
}

fn effect(text: &str) -> std::result::Result<(u64, f64), &'static str> {
    let parsed = text
        .split_once(':')
        .and_then(|(lag, effect)| Some((lag.trim().parse().ok()?, effect.trim().parse().ok()?)));
    parsed.ok_or("give a lag and its effect, such as 15:0.16")
}
