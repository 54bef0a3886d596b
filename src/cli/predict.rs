//! `lagscan predict`.

use std::path::PathBuf;

use crate::{ForecastFormat, Model, Result, write_file, write_predictions};

use super::analysis::{Analysis, print};

/// Predict the next symbol, and measure how well a model predicts the data
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan tree training.txt -o model.json
  lagscan predict test.txt --model model.json -o probabilities.tsv")]
pub struct Args {
    /// A model that fit or tree wrote
    #[arg(long, value_name = "MODEL.json")]
    model: PathBuf,

    /// Write the probabilities at every position: as an array to an .npy file, as TSV to any other
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (model, (sample, engine)) = (Model::load(&self.model)?, self.analysis.open()?);
        let report = match &self.output {
            Some(path) => {
                let format = ForecastFormat::of_file(path);
                write_file(path, |out| write_predictions(&sample, &model, &engine, format, out))?
            }
            None => crate::predict(&sample, &model, &engine)?,
        };
        print(&report, self.analysis.json)
    }
}
