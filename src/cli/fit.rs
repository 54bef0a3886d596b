//! `lagscan fit`.

use std::path::PathBuf;

use crate::{FitOptions, ModelClass, Result};

use super::analysis::{Analysis, print};
use super::plot::PlotArgs;
use super::run::{length, word};

/// Estimate transition probabilities, on an order or on a set of lags
#[derive(clap::Args)]
#[command(
    after_help = "With neither --order nor --lags, both are estimated and the better by BIC is fitted.

Examples:
  lagscan fit song.txt
  lagscan fit genome.fa --order 3 --model minimal
  lagscan fit weather.csv --column state --lags 1,364 --model mtd -o model.json"
)]
pub struct Args {
    /// Fit on the last K symbols
    #[arg(long, value_name = "K")]
    order: Option<usize>,

    /// Fit on the symbols at these lags
    #[arg(long, value_name = "1,5", value_delimiter = ',')]
    lags: Option<Vec<u64>>,

    /// full: a law for each context. mtd: each lag adds a term. minimal: contexts share laws where
    /// BIC prefers that
    #[arg(long, value_name = "CLASS", default_value = "full", value_parser = word::<ModelClass>)]
    model: ModelClass,

    /// The largest lag to look for, when the lags are estimated [default: as for lags]
    #[arg(long, value_name = "D", value_parser = length)]
    max_lag: Option<u64>,

    /// Leave out the first D symbols of each unbroken stretch, so that fits on any lags up to D
    /// score the same positions
    #[arg(long, value_name = "D")]
    skip: Option<u64>,

    /// The level of the intervals [default: 0.95]
    #[arg(long)]
    confidence: Option<f64>,

    /// Save the model, for simulate, check and predict
    #[arg(short, long, value_name = "MODEL.json")]
    output: Option<PathBuf>,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { order, lags, model, max_lag, skip, confidence, output, plot, analysis } = self;
        let options = FitOptions { order, lags, model, max_lag, skip, confidence };
        options.check()?;
        let (sample, engine) = analysis.open()?;
        let report = crate::fit(&sample, &options, &engine)?;
        if let Some(path) = output {
            report.to_model()?.save(&path)?;
        }
        plot.draw(&report)?;
        print(&report, analysis.json)
    }
}
