//! `lagscan tree`.

use std::path::PathBuf;

use crate::{Criterion, Result, TreeOptions};

use super::analysis::{Analysis, print};
use super::plot::PlotArgs;
use super::run::word;

/// Find the context tree (variable-length Markov chain) that describes the data best
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan tree spikes.txt --plot tree.svg
  lagscan tree genome.fa --max-depth 12 --criterion kt -o model.json")]
pub struct Args {
    /// The longest context [default: 100 for up to 10^7 symbols; for more, as deep as order looks]
    #[arg(long, value_name = "D")]
    max_depth: Option<usize>,

    /// What the tree minimises: bic or kt
    #[arg(long, default_value = "bic", value_parser = word::<Criterion>)]
    criterion: Criterion,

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
        let Self { max_depth, criterion, output, plot, analysis } = self;
        let (sample, engine) = analysis.open()?;
        let report = crate::tree(&sample, &TreeOptions { max_depth, criterion }, &engine)?;
        if let Some(path) = output {
            report.to_model()?.save(&path)?;
        }
        plot.draw(&report)?;
        print(&report, analysis.json)
    }
}
