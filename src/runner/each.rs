//! Runs a command on each file, or on each record of a single one.

use std::path::PathBuf;

use super::{Command, Input, Outcome, Request};
use crate::output::write_file;
use crate::{Engine, Error, Named, ReadOptions, Result, Sample};

impl Request<'_> {
    pub(super) fn run_each<C: Command>(
        &self,
        command: &C,
        how: &ReadOptions,
        engine: &Engine,
        analyse: impl Fn(&Sample, &Engine) -> Result<C::Report> + Sync,
    ) -> Result<Outcome> {
        let (files, quiet) = (self.input.files(), &engine.quiet());
        let named = if matches!(self.input, Input::Unread(_)) && files.len() > 1 {
            // Each is read on its own, so that it has its own symbols and only one is held at a time.
            let bits = |file: &PathBuf| std::fs::metadata(file).map_or(0, |about| 8 * about.len());
            engine.monitor().begin("analysing each file", files.iter().map(bits).sum());
            let of_file = |file: &PathBuf| {
                let report = Sample::read(&[file], how, quiet)
                    .map_err(Error::from)
                    .and_then(|own| analyse(&own, quiet));
                engine.advance(bits(file))?;
                Named::new(file.display().to_string(), report)
            };
            files.iter().map(of_file).collect::<Result<_>>()?
        } else {
            let sample = self
                .input
                .read(how, engine)?
                .ok_or_else(|| Error::Flag("give the data to analyse".into()))?;
            engine.monitor().begin("analysing each record", sample.sequence().len());
            Named::of_records(&sample, |record| {
                engine.advance(record.sequence().len())?;
                analyse(record, quiet)
            })?
        };
        if let Some(error) =
            named[0].error.clone().filter(|_| named.iter().all(|own| own.report.is_none()))
        {
            return Err(Error::InvalidArgument(error));
        }
        let fails = named.iter().any(|own| command.fails(own.report.as_ref()));
        let each = C::FILES.each.expect("only such a command takes `each`")(named);
        if let Some(path) = &self.output {
            write_file(path, |out| Ok(each.write_tsv(out)?))?;
        }
        Ok(Outcome::new::<C>(each, fails))
    }
}
