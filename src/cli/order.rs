//! `lagscan order`.

use crate::{OrderOptions, Result};

use super::analysis::{Analysis, print};
use super::plot::PlotArgs;

/// Estimate the Markov order: how many symbols of the past matter
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan order dump.bin
  lagscan order weather.csv --column state --max-order 6 --json")]
pub struct Args {
    /// Examine orders 0 to K [default: every order that could win by BIC]
    #[arg(long, value_name = "K")]
    max_order: Option<usize>,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (sample, engine) = self.analysis.open()?;
        let report = crate::order(&sample, &OrderOptions { max_order: self.max_order }, &engine)?;
        self.plot.draw(&report)?;
        print(&report, self.analysis.json)
    }
}
