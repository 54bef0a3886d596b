//! The `lagscan` command: flags in, a library call, a report out.
//!
//! It is part of the library so that the Python package can offer it too.

mod analysis;
mod backends;
mod bench;
mod check;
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
mod tree;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};

use crate::Error;
use clap::Parser;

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
}

/// Runs the command, whose name is the first argument, and returns its exit code. For `--help` and
/// for bad flags it ends the process itself.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Command::parse_from(arguments) {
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
    };
    match outcome {
        Ok(()) => 0,
        Err(Error::Write(error)) if error.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            progress::clear();
            // With stderr gone too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "lagscan: {error}");
            2
        }
    }
}
