//! The `lagscan` command: flags in, a run, a report out.
//!
//! It is part of the library so that the Python package can offer it too.

mod flags;
mod progress;
mod spelling;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgMatches, FromArgMatches};

use self::flags::Utility;
use self::progress::Progress;
use crate::commands::offer_all;
use crate::output::is_stdout;
use crate::runner::{Command, FrontEnd, Input, Outcome, Output, Printable, Request, RunOptions};
use crate::{Engine, Error, ErrorKind, ReadOptions, Result, Settings};

/// Runs the command, whose name is the first argument, and returns its exit code. For `--help` and
/// for bad flags it ends the process itself.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = flags::lagscan().get_matches_from(arguments);
    let mut line = Line { matches: &matches, outcome: None };
    offer_all(&mut line);
    match line.outcome.unwrap_or_else(|| run_utility(parsed(&matches)).map(|()| 0)) {
        Ok(code) => code,
        Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            progress::clear();
            // With stderr gone too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "lagscan: {}", spelling::as_flags(&error.to_string()));
            2
        }
    }
}

/// A command line, which runs the command that it names.
struct Line<'a> {
    matches: &'a ArgMatches,
    outcome: Option<Result<u8>>,
}

impl FrontEnd for Line<'_> {
    fn offer<C: Command>(&mut self) {
        if let Some(flags) = self.matches.subcommand_matches(C::HELP.name) {
            self.outcome = Some(run::<C>(flags));
        }
    }
}

/// Gives the exit code.
fn run<C: Command>(flags: &ArgMatches) -> Result<u8> {
    let (command, json): (C, _) = (parsed(flags), flags.get_flag("json"));
    let files: Vec<PathBuf> = values(flags, "files");
    let mut request = Request {
        model_file: values(flags, "model_file").pop(),
        output: values(flags, "output").pop(),
        plot: values(flags, "plot").pop(),
        each: values(flags, "each").contains(&true),
        ..Request::default()
    };
    if !files.is_empty() {
        request.input = Input::Unread(&files);
        request.how = ReadOptions { sources: values(flags, "source"), ..parsed(flags) };
    }
    if command.follows() {
        let engine = Engine::new(parsed::<RunOptions>(flags).into())?;
        return command
            .follow(&mut open(&files)?, &request.how, &engine, &mut |own| print(own, json))
            .map(|()| 0);
    }
    if matches!(C::FILES.output, Output::Table { printed: true, .. }) && !json {
        request.output.get_or_insert("-".into());
    }
    let takes_stdout = request.output.iter().chain(&request.plot).any(|path| is_stdout(path));
    if takes_stdout && json {
        let cause = "`json` takes standard output; give `output` or `plot` the name of a file";
        return Err(Error::Flag(cause.into()));
    }
    let monitor = Some(Arc::new(Progress::new(takes_stdout)) as _);
    let settings = Settings { monitor, ..parsed::<RunOptions>(flags).into() };
    let Outcome { report, fails, .. } = request.run(&command, settings, |job| command.run(job))?;
    progress::clear();
    let printed = match takes_stdout {
        false => print(&*report, json),
        true if command.reports_beside_table() && !request.each => {
            Ok(write!(io::stderr(), "{}", spelling::as_flags(&report.to_string()))?)
        }
        true => Ok(()),
    };
    // A closed pipe must not turn a failure into a success.
    if fails { Ok(1) } else { printed.map(|()| 0) }
}

/// The one stream that is followed.
fn open(files: &[PathBuf]) -> Result<Box<dyn io::Read>> {
    match files {
        [path] if path.as_os_str() == "-" => Ok(Box::new(io::stdin().lock())),
        [path] => Ok(Box::new(
            File::open(path).map_err(|source| Error::ReadFile { path: path.clone(), source })?,
        )),
        _ => Err(Error::Flag(
            "`follow` reads one stream; give one file, or - for standard input".into(),
        )),
    }
}

fn run_utility(utility: Utility) -> Result<()> {
    match utility {
        Utility::Backends { json } => print(&crate::backends(), json),
        Utility::Completions { shell } => {
            // The generator would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut flags::lagscan(), "lagscan", &mut script);
            io::stdout().write_all(&script).map_err(Error::from)
        }
    }
}

fn parsed<T: FromArgMatches>(flags: &ArgMatches) -> T {
    T::from_arg_matches(flags).unwrap_or_else(|error| error.exit())
}

/// The values of a flag, or none if the command has no such flag.
fn values<T: Clone + Send + Sync + 'static>(flags: &ArgMatches, id: &str) -> Vec<T> {
    flags.try_get_many(id).into_iter().flatten().flatten().cloned().collect()
}

fn print(report: &dyn Printable, json: bool) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        report.write_json(&mut out)?;
        writeln!(out)?;
    } else {
        out.write_all(spelling::as_flags(&report.to_string()).as_bytes())?;
    }
    Ok(out.flush()?)
}
