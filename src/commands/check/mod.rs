//! `check`: whether data could have come from a model.

mod text;

use lagscan_kernels::block_symbols;
use lagscan_scoring::check::{BlockFit, ContextFit, typicality_by};
use lagscan_scoring::strata::{DEFAULT_LEVEL, check_level};

use crate::runner::{Command, Files, Flags, Help, Job, Need};
use crate::text::names;
use crate::{Alignment, Each, Engine, Error, Model, Report, Result, Sample};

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

#[derive(Default, serde::Deserialize, clap::Args)]
#[serde(default)]
pub(crate) struct CheckCommand {
    /// Instead of a model: independent symbols with these probabilities, in the order of the alphabet
    #[arg(long, value_name = "P,P,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(conflicts_with = "model_file")]
    iid: Option<Vec<f64>>,
    #[command(flatten)]
    #[serde(skip)]
    options: CheckOptions,
    /// Exit with status 1 if the data are not typical
    #[arg(long)]
    strict: bool,
}

impl Command for CheckCommand {
    type Report = Report<Check>;

    const HELP: Help = Help {
        name: "check",
        about: "Check whether data are typical of a model",
        examples: "Examples:
  lagscan fit song.txt --order 1 -o model.json
  lagscan check song.txt --model model.json
  lagscan check dump.bin --iid 0.5,0.5 --strict",
    };
    const FILES: Files<Self::Report> = Files {
        sources: true,
        model: Need::Optional,
        each: Some(Each::new),
        table: Some(Self::Report::table),
        ..Files::SAMPLE
    };

    fn take(flags: &mut Flags) -> Result<Self> {
        Ok(Self { options: flags.take()?, ..flags.take()? })
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        let (sample, options) = (job.sample()?, &self.options);
        match (job.model, &self.iid) {
            (Some(model), None) => check(sample, model, options, job.engine),
            (None, Some(shares)) => {
                check(sample, &Model::iid_for(sample, shares)?, options, job.engine)
            }
            _ => Err(Error::Flag("give one of `model` and `iid`".into())),
        }
    }

    fn fails(&self, report: Option<&Self::Report>) -> bool {
        self.strict && !report.is_some_and(|report| report.typical)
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
    /// Whether the model is an estimate, whose own error the p-values allow for.
    pub fitted: bool,
    /// Where the data start in the model's cycle, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Alignment>,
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

/// Checks whether the sample is typical of `model`. Probabilities with a count are taken as
/// estimates, and all others as exact.
pub fn check(
    sample: &Sample,
    model: &Model,
    options: &CheckOptions,
    engine: &Engine,
) -> Result<Report<Check>> {
    let engine = &engine.for_call();
    let (level, alphabet) = (options.level.unwrap_or(DEFAULT_LEVEL), model.alphabet());
    check_level(options.level)?;
    model.note_unread_sources(sample, engine);
    let (chain, phase) = model.aligned(model.chain(), sample, engine)?;
    let found = model.forecasting(&chain, sample, engine, |forecaster| {
        Ok(typicality_by(forecaster, options.max_order, engine)?)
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
    Report::new(
        sample,
        engine,
        Check { typical, p_value, level, simulated, fitted: found.fitted, phase, blocks, contexts },
    )
}
