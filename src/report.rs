//! What every analysis returns.

use std::ops::Deref;

use crate::{Backend, Engine, Result, Sample, Summary};

/// A result, with how the input was read and where the work ran.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report<T> {
    /// What the input is called.
    #[serde(skip)]
    pub name: String,
    /// How the input was read.
    pub input: Summary,
    /// The back end that counted.
    pub backend: Backend,
    /// The analysis' own fields, which the report also derefs to.
    #[serde(flatten)]
    pub result: T,
}

impl<T> Report<T> {
    /// The report of an analysis that has had `engine` to itself, as from [`Engine::for_call`].
    /// There is none of a file that has changed meanwhile.
    pub(crate) fn new(sample: &Sample, engine: &Engine, result: T) -> Result<Self> {
        sample.check_unchanged()?;
        let (name, input) = (sample.name().into(), sample.summary().clone());
        Ok(Self { name, input, backend: engine.backend_used(), result })
    }
}

impl<T> Deref for Report<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.result
    }
}
