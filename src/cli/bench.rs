//! `lagscan bench`.

use crate::Result;

use super::analysis::{Analysis, print};
use super::plot::PlotArgs;

/// Time the back ends side by side, and check that their counts are equal
#[derive(clap::Args)]
#[command(
    mut_arg("files", |files| files.required(false).help("The sample [default: fair bits]")),
    mut_arg("backend", |backend| backend.help("Time only this back end beside simd; auto times all")),
    after_help = "Examples:
  lagscan bench
  lagscan bench genome.fa --backend gpu --plot speeds.svg"
)]
pub struct Args {
    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Analysis { json, input, run } = &self.analysis;
        let opened = (!input.files.is_empty()).then(|| self.analysis.open()).transpose()?;
        let report = crate::bench(opened.as_ref().map(|(sample, _)| sample), &run.settings())?;
        self.plot.draw(&report)?;
        print(&report, *json)
    }
}
