//! The one description of a command, from which every front end takes what it needs.

use std::any::Any;
use std::fmt::Display;
use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::flags::Flags;
use super::job::Job;
use crate::text::Table;
use crate::{Each, Engine, Model, Named, ReadOptions, Result};

/// A command, implemented by the struct of its options. Its fields are the flags of the command
/// line, with their comments as the help, and the options of Python and C.
pub(crate) trait Command: clap::Args + DeserializeOwned + Send + Sync + 'static {
    /// What the command answers: `Display` is its text, and `Serialize` its JSON.
    type Report: Display + Serialize + Any + Send;

    const HELP: Help;
    const FILES: Files<Self::Report> = Files::SAMPLE;

    /// Takes the options from those of a call from another language.
    fn take(flags: &mut Flags) -> Result<Self> {
        flags.take()
    }

    /// Refuses what is wrong whatever the data, so that no large file need be read first.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// A column that must be read beside the sample and its sources.
    fn column(&self) -> Option<&str> {
        None
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report>;

    /// Whether the command line is to call [`Command::follow`] instead.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    fn follows(&self) -> bool {
        false
    }

    /// Answers piece by piece, as a stream arrives.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    fn follow(&self, _: &mut dyn Read, _: &ReadOptions, _: &Engine, _: Emit) -> Result<()> {
        Ok(())
    }

    /// Whether the caller asked for such an answer, or for the lack of one, to count as a failure.
    fn fails(&self, _report: Option<&Self::Report>) -> bool {
        false
    }

    /// Whether the report is worth a word beside a table that went to standard output.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    fn reports_beside_table(&self) -> bool {
        true
    }
}

/// Takes each answer of [`Command::follow`].
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&dyn Printable) -> Result<()>;

/// Makes a table of reports.
type Tabulate<R> = fn(Vec<Named<R>>) -> Each<R>;

/// What the command line says of a command.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) struct Help {
    pub name: &'static str,
    pub about: &'static str,
    /// What follows the flags.
    pub examples: &'static str,
}

/// What a command reads, and what it writes of its report `R`.
pub(crate) struct Files<R> {
    pub sample: Need,
    /// Whether it reads other columns beside the sample.
    pub sources: bool,
    pub model: Need,
    pub output: Output<R>,
    /// Draws the SVG of the option `plot`.
    pub plot: Option<fn(&R) -> String>,
    /// The main table of the report, with all its rows and symbols.
    pub table: Option<fn(&R) -> Table>,
    /// Makes the table of the option `each`.
    pub each: Option<Tabulate<R>>,
}

impl<R> Files<R> {
    /// Reads a sample and writes nothing.
    pub const SAMPLE: Self = Self {
        sample: Need::Required,
        sources: false,
        model: Need::Never,
        output: Output::Nothing,
        plot: None,
        table: None,
        each: None,
    };
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Never,
    Optional,
    Required,
}

/// What the option `output` saves.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Output<R> {
    Nothing,
    /// The model that this makes of the report.
    Model(fn(&R) -> Result<Model>),
    /// What the command itself writes to [`Job::output`].
    Table {
        help: &'static str,
        /// Whether the command line prints the table unless it is asked for a file or for JSON.
        printed: bool,
    },
}

/// A report of any command. It downcasts to its own type as [`Any`].
pub trait Printable: Display + Any + Send {
    /// Writes the report's JSON.
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()>;

    /// The report's JSON.
    fn json(&self) -> String;
}

impl<T: Display + Serialize + Any + Send> Printable for T {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        // Small writes to a known type are inlined, and a report may have millions of numbers.
        let mut out = io::BufWriter::new(out);
        serde_json::to_writer(&mut out, self)?;
        out.flush()
    }

    fn json(&self) -> String {
        serde_json::to_string(self).expect("reports are plain data")
    }
}

/// A front end, which is shown each command in turn.
pub(crate) trait FrontEnd {
    fn offer<C: Command>(&mut self);
}
