//! `lagscan check`.

use std::path::PathBuf;

use crate::{CheckOptions, Model, Result};

use super::analysis::{Analysis, print};

/// Check whether data are typical of a model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan fit song.txt --order 1 -o model.json
  lagscan check song.txt --model model.json")]
pub struct Args {
    /// A model that fit or tree wrote
    #[arg(long, value_name = "MODEL.json")]
    model: PathBuf,

    /// The longest blocks [default: the longest that are expected often enough to judge]
    #[arg(long, value_name = "K")]
    max_order: Option<usize>,

    /// The most that the chance of rejecting one of the model's own paths may be [default: 0.01]
    #[arg(long)]
    level: Option<f64>,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { model, max_order, level, analysis } = self;
        let (model, (sample, engine)) = (Model::load(&model)?, analysis.open()?);
        let report = crate::check(&sample, &model, &CheckOptions { max_order, level }, &engine)?;
        print(&report, analysis.json)
    }
}
