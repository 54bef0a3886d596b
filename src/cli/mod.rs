//! The `lagscan` command: flags in, a library call, a report out.
//!
//! It is part of the library so that the Python package can offer it too.

mod analysis;
mod backends;
mod bench;
mod check;
mod completions;
mod count;
mod fit;
mod input;
mod lags;
mod order;
mod plot;
mod predict;
mod progress;
mod run;
mod simulate;
mod spelling;
mod tree;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::{Error, Result};

/// How much memory a sequence has, and where it lies.
#[derive(Parser)]
#[command(name = "lagscan", version)]
enum Command {
    Order(order::Args),
    Lags(lags::Args),
    Count(count::Args),
    Fit(fit::Args),
    Tree(tree::Args),
    Simulate(simulate::Args),
    Check(check::Args),
    Predict(predict::Args),
    Backends(backends::Args),
    Bench(bench::Args),
    Completions(completions::Args),
}

/// Runs the command, whose name is the first argument, and returns its exit code. For `--help` and
/// for bad flags it ends the process itself.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = Command::command().get_matches_from(arguments);
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = spare_inputs(&matches).and_then(|()| match command {
        Command::Lags(args) => args.run(),
        Command::Order(args) => args.run(),
        Command::Count(args) => args.run(),
        Command::Fit(args) => args.run(),
        Command::Tree(args) => args.run(),
        Command::Simulate(args) => args.run(),
        Command::Backends(args) => args.run(),
        Command::Bench(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Predict(args) => args.run(),
        Command::Completions(args) => args.run(Command::command()),
    });
    match outcome {
        Ok(()) => 0,
        Err(Error::Write(error)) if error.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            progress::clear();
            // With stderr gone too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "lagscan: {}", spelling::as_flags(&error.to_string()));
            2
        }
    }
}

/// Refuses to write over a file that the command reads.
fn spare_inputs(matches: &ArgMatches) -> Result<()> {
    let Some((_, flags)) = matches.subcommand() else { return Ok(()) };
    let files = |names: [&str; 2]| -> Vec<&PathBuf> {
        names.into_iter().filter_map(|name| flags.try_get_many(name).ok()?).flatten().collect()
    };
    crate::spare_inputs(&files(["files", "model"]), &files(["output", "plot"]))
}
