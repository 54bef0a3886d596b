//! The `lagscan` command: flags in, a library call, a report out.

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

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use lagscan::Error;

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

fn main() -> ExitCode {
    let outcome = match Command::parse() {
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
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Write(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            progress::clear();
            // With stderr gone too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "lagscan: {error}");
            ExitCode::from(2)
        }
    }
}
