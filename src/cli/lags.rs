//! `lagscan lags`.

use crate::{LagsOptions, Method, Result, Threshold};

use super::analysis::{Analysis, print};
use super::plot::PlotArgs;
use super::run::{length, word};

/// Find the lags that the present symbol depends on
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  lagscan lags dump.bin
  lagscan lags weather.csv --column state --max-lag 400
  lagscan lags neurons.csv --column A --source B,C
  lagscan lags chain.txt --method fsc --max-lag 120 --steps 5
  lagscan lags chain.txt --method cut --lags 1,5,9"
)]
pub struct Args {
    /// The largest lag [default: 1024, or an eighth of the longest record if that is less]
    #[arg(long, value_name = "D", value_parser = length)]
    max_lag: Option<u64>,

    /// test: add lags while they are significant. fs: forward steps. cut: judge --lags by a
    /// threshold. fsc: fs on the older half, cut on the newer. pcp: cut of every lag (small D only).
    /// bic: the best subset of --lags, or of those of fs
    #[arg(long, default_value = "test", value_parser = word::<Method>)]
    method: Method,

    /// The chance that test reports a false lag [default: 0.01]
    #[arg(long)]
    level: Option<f64>,

    /// The forward steps of fs, fsc and bic [default: 5], or the most lags that test takes
    /// [default: 10]
    #[arg(long, value_name = "L")]
    steps: Option<u64>,

    /// The candidates of cut and bic
    #[arg(long, value_name = "1,5,9", value_delimiter = ',')]
    lags: Vec<u64>,

    /// Other columns of the table, whose past may matter too
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    source: Vec<String>,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    cut: CutArgs,

    #[command(flatten)]
    analysis: Analysis,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The threshold of cut, fsc and pcp")]
struct CutArgs {
    /// The larger, the fewer lags stay [default: 0.075 ln n]
    #[arg(long)]
    alpha: Option<f64>,

    /// Between 0 and 1.256 [default: 0.5]
    #[arg(long)]
    mu: Option<f64>,

    /// Above 0; hdMTD calls it xi [default: 0.1]
    #[arg(long)]
    epsilon: Option<f64>,

    /// symmetric, as in hdMTD, or binary, as on Ost and Takahashi's slides [default: symmetric]
    #[arg(long, value_name = "FORM", value_parser = word::<Threshold>)]
    threshold: Option<Threshold>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { max_lag, method, level, steps, lags, source, plot, cut, analysis } = self;
        let CutArgs { alpha, mu, epsilon, threshold } = cut;
        let options =
            LagsOptions { max_lag, method, level, steps, lags, alpha, mu, epsilon, threshold };
        options.check()?;
        let (sample, engine) = analysis.open_with(source)?;
        let report = crate::lags(&sample, &options, &engine)?;
        plot.draw(&report)?;
        print(&report, analysis.json)
    }
}
