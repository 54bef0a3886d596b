//! What all stages of reading one sample share.

use lagscan_kernels::{Engine, Level};

use crate::store::Budget;
use crate::{ReadOptions, Result};

/// The settings and the means for reading one sample.
pub(crate) struct Reading<'a> {
    pub options: &'a ReadOptions,
    pub engine: &'a Engine,
    pub level: Level,
    pub budget: Budget,
    /// What messages call the input that is being read.
    pub name: String,
    /// Whether each column is kept as numbers. The first table settles it for those after it.
    pub binned: Vec<bool>,
    /// Whether there are several inputs.
    pub has_several: bool,
    /// Whether the limit has ended the reading.
    pub is_cut_off: bool,
}

impl<'a> Reading<'a> {
    pub fn new(options: &'a ReadOptions, engine: &'a Engine) -> Result<Self> {
        options.check()?;
        let level = engine.level();
        let budget = Budget::new(engine.memory());
        Ok(Self {
            options,
            engine,
            level,
            budget,
            name: String::new(),
            binned: Vec::new(),
            has_several: false,
            is_cut_off: false,
        })
    }

    pub fn check_cancelled(&self) -> Result<()> {
        Ok(self.engine.advance(0)?)
    }

    /// Tells the user something about the input that is being read.
    pub fn notice(&self, message: &str) {
        self.engine.monitor().notice(&format!("{}: {message}", self.name));
    }
}
