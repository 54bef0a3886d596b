//! What a running command has to work with.

use std::path::Path;

use lagscan_kernels::BlockCounts;

use crate::{Engine, Error, Model, Result, Sample, Settings};

/// The inputs of a command, read and checked, and the way out for its table.
pub(crate) struct Job<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub sample: Option<&'a Sample>,
    pub model: Option<&'a Model>,
    /// The file that the table goes to.
    pub output: Option<&'a Path>,
    /// Whether the caller takes a table that goes to no file.
    pub keeps: bool,
    /// The table for such a caller.
    pub kept: Option<Kept>,
}

/// A table that stays in memory.
pub enum Kept {
    /// The counts of blocks.
    Counts(BlockCounts),
    /// A simulated path, or the content of an `.npy` file.
    Bytes(Vec<u8>),
}

impl<'a> Job<'a> {
    pub fn sample(&self) -> Result<&'a Sample> {
        self.sample.ok_or_else(|| Error::Flag("give the data to analyse".into()))
    }

    pub fn model(&self) -> Result<&'a Model> {
        self.model.ok_or_else(|| Error::Flag("give a `model`".into()))
    }
}
