//! Runs the command that a call names.

use std::path::PathBuf;

use super::Call;
use crate::commands::offer_all;
use crate::runner::{Command, FrontEnd, Input, Job, Need, Outcome, Output, Request};
use crate::{Error, Model, Result};

/// What a caller holds for a command.
#[derive(Default)]
pub struct Inputs<'a> {
    /// The data.
    pub data: Input<'a>,
    /// The model, unless the flag `model` names its file.
    pub model: Option<&'a Model>,
    /// Other files that the caller reads, such as those that it has mapped. None is written to.
    pub spared: Vec<PathBuf>,
}

impl Call {
    /// Runs the command of this `name` as the command line would, with the call's flags. A table
    /// that goes to no file comes back in the outcome.
    pub fn command(&mut self, name: &str, inputs: Inputs) -> Result<Outcome> {
        let mut named = Named { name, call: self, inputs: Some(inputs), outcome: None };
        offer_all(&mut named);
        named.outcome.unwrap_or_else(|| Err(Error::Flag(format!("there is no command {name:?}"))))
    }

    /// Runs the command `C` with `work` as its analysis. `symbols` is as for [`Call::run`].
    pub(super) fn run_as<C: Command>(
        &mut self,
        inputs: Inputs,
        symbols: Option<u64>,
        work: impl Fn(&C, &mut Job) -> Result<C::Report> + Send + Sync,
    ) -> Result<Outcome> {
        let Inputs { data: input, model, spared } = inputs;
        let command = C::take(&mut self.flags)?;
        let mut request = Request { input, model, spared, keeps: true, ..Request::default() };
        if matches!(input, Input::Unread(_)) {
            request.how = self.flags.take()?;
        }
        if C::FILES.model != Need::Never {
            request.model_file = self.flags.take_path("model")?;
        }
        let takes_each = C::FILES.each.is_some() && !matches!(input, Input::Nothing);
        request.each = takes_each && self.flags.take_switch("each")?;
        if request.each || !matches!(C::FILES.output, Output::Nothing) {
            request.output = self.flags.take_path("output")?;
        }
        if C::FILES.plot.is_some() {
            request.plot = self.flags.take_path("plot")?;
        }
        let run = |settings| request.run(&command, settings, |job| work(&command, job));
        let outcome = self.watched(symbols, run)?;
        if outcome.fails {
            return Err(Error::Strict(outcome.report.to_string().trim_end().into()));
        }
        Ok(outcome)
    }
}

struct Named<'a> {
    name: &'a str,
    call: &'a mut Call,
    inputs: Option<Inputs<'a>>,
    outcome: Option<Result<Outcome>>,
}

impl FrontEnd for Named<'_> {
    fn offer<C: Command>(&mut self) {
        if let Some(inputs) = self.inputs.take_if(|_| self.name == C::HELP.name) {
            let symbols = inputs.data.symbols();
            self.outcome = Some(self.call.run_as(inputs, symbols, C::run));
        }
    }
}
