//! `check`: whether data could have come from a model.

mod text;

use lagscan_kernels::block_symbols;
use lagscan_scoring::check::{BlockFit, ContextFit, typicality};

use crate::runner::{Command, Files, Help, Job, Need};
use crate::text::names;
use crate::{Engine, Error, Model, Report, Result, Sample};

/// How to check.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct CheckOptions {
    /// The longest blocks [default: the longest that are expected often enough to judge]
    #[arg(long, value_name = "K")]
    pub max_order: Option<usize>,
    /// The most that the chance of rejecting one of the model's own paths may be [default: 0.01]
    #[arg(long)]
    pub level: Option<f64>,
}

impl Command for CheckOptions {
    type Report = Report<Check>;

    const HELP: Help = Help {
        name: "check",
        about: "Check whether data are typical of a model",
        examples: "Examples:
  lagscan fit song.txt --order 1 -o model.json
  lagscan check song.txt --model model.json",
    };
    const FILES: Files<Self::Report> = Files { model: Need::Required, ..Files::SAMPLE };

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        check(job.sample()?, job.model()?, self, job.engine)
    }
}

/// The verdict.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Check {
    /// Whether chance explains all that follows.
    pub typical: bool,
    /// The least of the p-values, each of which allows for all the comparisons.
    pub p_value: f64,
    /// What it is compared with.
    pub level: f64,
    /// Whether the blocks' probabilities were simulated, not solved for.
    pub simulated: bool,
    /// The blocks of each length.
    pub blocks: Vec<BlockCheck>,
    /// What follows the model's own contexts.
    pub contexts: ContextFit,
}

/// The blocks of one length.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct BlockCheck {
    /// The length.
    pub k: usize,
    /// The largest |frequency / probability - 1|.
    pub max_ratio_error: f64,
    /// The block that has it.
    pub block: Vec<String>,
    /// How many different blocks occur that the model cannot produce.
    pub impossible: u64,
    /// How likely the model is to stray as far.
    pub p_value: f64,
    /// Whether chance explains it.
    pub typical: bool,
}

/// Checks whether the sample is typical of `model`, which is taken to be exact.
pub fn check(
    sample: &Sample,
    model: &Model,
    options: &CheckOptions,
    engine: &Engine,
) -> Result<Report<Check>> {
    let engine = &engine.for_call();
    let (level, alphabet) = (options.level.unwrap_or(0.01), model.alphabet());
    if !(level > 0.0 && level < 1.0) {
        return Err(Error::InvalidArgument(format!(
            "`level` must lie between 0 and 1, not {level}"
        )));
    }
    let found = model.with_symbols_of(sample, engine, |sequence| {
        Ok(typicality(model.chain(), sequence, options.max_order, engine)?)
    })?;
    let block = |(k, BlockFit { max_ratio_error, worst, impossible, p_value })| {
        let block = names(alphabet, &block_symbols(worst, alphabet.len(), k))
            .into_iter()
            .map(String::from)
            .collect();
        BlockCheck { k, max_ratio_error, block, impossible, p_value, typical: p_value >= level }
    };
    let blocks: Vec<BlockCheck> = (1..).zip(found.blocks).map(block).collect();
    let p_value = blocks.iter().map(|block| block.p_value).fold(found.contexts.p_value, f64::min);
    let (typical, simulated, contexts) = (p_value >= level, !found.solved, found.contexts);
    Report::new(sample, engine, Check { typical, p_value, level, simulated, blocks, contexts })
}
