//! `check`: whether data could have come from a model.

use std::fmt;

use lagscan_kernels::block_symbols;
use lagscan_scoring::check::{BlockFit, ContextFit, typicality};

use crate::text::{Speller, Table, counted, names, probability};
use crate::{Engine, Error, Model, Report, Result, Sample};

/// How to check.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckOptions {
    /// The longest blocks. By default, the longest that are expected often enough to judge.
    pub max_order: Option<usize>,
    /// The most that the chance of rejecting one of the model's own paths may be; 0.01 by default.
    pub level: Option<f64>,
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
    Ok(Report::new(sample, engine, Check { typical, p_value, level, simulated, blocks, contexts }))
}

impl fmt::Display for Report<Check> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (level, ContextFit { seen, impossible, p_value }) = (self.level, self.contexts);
        let shown = |p: f64| if p < 1e-15 { "<1e-15".into() } else { probability(p) };
        match self.blocks.iter().find(|blocks| !blocks.typical) {
            _ if self.typical => writeln!(f, "The data are typical of the model (level {level})."),
            Some(blocks) => writeln!(
                f,
                "The data are not typical of the model: chance does not explain the blocks of {} (level {level}).",
                counted(blocks.k as u64, "symbol")
            ),
            None => writeln!(
                f,
                "The data are not typical of the model: chance does not explain what follows its contexts (level {level})."
            ),
        }?;
        let verdict = |typical, impossible| match (typical, impossible) {
            (true, _) => "yes".into(),
            (false, 0) => "no".into(),
            (false, count) => format!("no: {count} impossible"),
        };
        let mut table = Table::new(["length", "ratio error", "in block", "p-value", "chance"]);
        for blocks in &self.blocks {
            let symbols: Vec<u8> = (0..blocks.k as u8).collect();
            table.row([
                blocks.k.to_string(),
                probability(blocks.max_ratio_error),
                Speller::new(&blocks.block).context(&symbols),
                shown(blocks.p_value),
                verdict(blocks.typical, blocks.impossible),
            ]);
        }
        let contexts = counted(seen, "context");
        table.row([
            contexts,
            String::new(),
            String::new(),
            shown(p_value),
            verdict(p_value >= level, impossible),
        ]);
        writeln!(f, "\n{table}")?;
        writeln!(
            f,
            "Ratio error: the largest |frequency / probability - 1|. P-values allow for all the rows."
        )?;
        if self.simulated {
            writeln!(
                f,
                "The blocks' probabilities are simulated, and the p-values allow for that too."
            )?;
        }
        if seen == 0 {
            writeln!(
                f,
                "No record is long enough to hold one of the model's contexts, so they went unchecked."
            )?;
        }
        writeln!(f, "{}", self.input)
    }
}
