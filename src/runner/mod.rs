//! Runs a command for any front end: checks the options, guards the files, reads, analyses, saves
//! and draws.

mod command;
mod each;
mod flags;
mod job;

use std::any::Any;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

pub use self::command::Printable;
pub(crate) use self::command::{Command, Emit, Files, FrontEnd, Help, Need, Output};
pub(crate) use self::flags::Flags;
pub use self::flags::memory_size;
pub(crate) use self::job::Job;
pub use self::job::Kept;
use crate::output::{spare_inputs, write_file};
use crate::{Backend, Engine, Error, Model, ReadOptions, Result, Sample, Settings};

/// Data that have yet to be read.
pub trait Data: Sync {
    /// Reads them.
    fn read(&self, how: &ReadOptions, engine: &Engine) -> Result<Sample>;

    /// The files that they lie in, which must not be written to.
    fn files(&self) -> Vec<PathBuf>;

    /// About how many symbols there are, where that is known before reading.
    fn symbols(&self) -> Option<u64> {
        None
    }
}

impl Data for Vec<PathBuf> {
    fn read(&self, how: &ReadOptions, engine: &Engine) -> Result<Sample> {
        Ok(Sample::read(self, how, engine)?)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.clone()
    }
}

/// The data of a command.
#[derive(Clone, Copy, Default)]
pub enum Input<'a> {
    /// It has none.
    #[default]
    Nothing,
    /// They are read as the options say.
    Unread(&'a dyn Data),
    /// They have been read.
    Read(&'a Sample),
}

impl Input<'_> {
    /// Starts an engine, and reads. A GPU that the user asks for starts meanwhile.
    fn start(self, how: &ReadOptions, settings: &Settings) -> Result<(Engine, Option<Sample>)> {
        if settings.backend != Backend::Gpu {
            let engine = Engine::new(settings.clone())?;
            return self.read(how, &engine).map(|sample| (engine, sample));
        }
        let reader = Engine::new(Settings { backend: Backend::Simd, ..settings.clone() })?;
        let (engine, sample) = std::thread::scope(|scope| {
            let starting = scope.spawn(|| Engine::new(settings.clone()));
            let sample = self.read(how, &reader);
            (starting.join().unwrap_or_else(|panic| resume_unwind(panic)), sample)
        });
        Ok((engine.inspect(Engine::measure_memory)?, sample?))
    }

    fn read(self, how: &ReadOptions, engine: &Engine) -> Result<Option<Sample>> {
        match self {
            Self::Nothing => Ok(None),
            Self::Unread(data) => data.read(how, engine).map(Some),
            Self::Read(sample) => Ok(Some(sample.clone())),
        }
    }

    pub(crate) fn symbols(self) -> Option<u64> {
        match self {
            Self::Nothing => None,
            Self::Unread(data) => data.symbols(),
            Self::Read(sample) => Some(sample.summary().symbols),
        }
    }

    pub(crate) fn files(self) -> Vec<PathBuf> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Unread(data) => data.files(),
            Self::Read(sample) => sample.files().to_vec(),
        }
    }
}

/// How to run.
#[derive(Default, serde::Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Running")]
pub(crate) struct RunOptions {
    /// Where to count: auto, scalar, simd or gpu
    #[arg(long, default_value = "auto", value_parser = crate::text::word::<Backend>)]
    backend: Backend,

    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// A cap on working memory, such as 2G [default: half of what the process may use]
    #[arg(long, value_name = "SIZE")]
    memory: Option<flags::Bytes>,
}

impl From<RunOptions> for Settings {
    fn from(RunOptions { backend, threads, memory }: RunOptions) -> Self {
        Self { backend, threads, memory: memory.map(|bytes| bytes.0), ..Self::default() }
    }
}

/// All that a front end asks of a command, beside the command's own options.
#[derive(Default)]
pub(crate) struct Request<'a> {
    pub input: Input<'a>,
    pub how: ReadOptions,
    pub model: Option<&'a Model>,
    pub model_file: Option<PathBuf>,
    /// Other files that the caller reads, and which must not be written to.
    pub spared: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub plot: Option<PathBuf>,
    /// Whether the caller takes the model, and a table that goes to no file.
    pub keeps: bool,
    /// Whether each file, or each record of a single one, gets a result of its own.
    pub each: bool,
}

/// What comes of a command.
pub struct Outcome {
    /// Its answer.
    pub report: Box<dyn Printable>,
    /// The model, if it makes one.
    pub model: Option<Model>,
    /// Its table, if it makes one and that went to no file.
    pub kept: Option<Kept>,
    /// Whether the answer counts as a failure.
    pub(crate) fails: bool,
    svg: View,
    table: View,
}

/// Makes something of a report, if it is of a kind that has that.
type View = fn(&dyn Any) -> Option<String>;

impl Outcome {
    /// The outcome of `C`, with no model and no table.
    fn new<C: Command>(report: impl Printable, fails: bool) -> Self {
        Self {
            report: Box::new(report),
            model: None,
            kept: None,
            fails,
            svg: |report| Some(C::FILES.plot?(report.downcast_ref()?)),
            table: |report| Some(C::FILES.table?(report.downcast_ref()?).json()),
        }
    }

    /// Draws the picture of the option `plot`, if the report has one.
    pub fn svg(&self) -> Option<String> {
        (self.svg)(&*self.report)
    }

    /// The values of the report's main table, if it has one: a JSON array of the header and the rows.
    pub fn table(&self) -> Option<String> {
        (self.table)(&*self.report)
    }
}

impl Request<'_> {
    /// Runs `command`, with `work` as its analysis: [`Command::run`], unless a cluster counts.
    pub fn run<C: Command>(
        &self,
        command: &C,
        settings: Settings,
        work: impl Fn(&mut Job) -> Result<C::Report> + Sync,
    ) -> Result<Outcome> {
        command.check()?;
        self.check::<C>()?;
        let loaded = self.model_file.as_deref().map(Model::load).transpose()?;
        let (mut how, model) = (self.how.clone(), self.model.or(loaded.as_ref()));
        how.sources.extend(command.column().map(String::from));
        how.source_breaks.extend(model.into_iter().flat_map(Model::source_breaks));
        if self.each {
            let engine = Engine::new(settings.clone())?;
            let analyse = |sample: &Sample, engine: &Engine| {
                let (settings, sample) = (&settings, Some(sample));
                work(&mut Job {
                    engine,
                    settings,
                    sample,
                    model,
                    output: None,
                    keeps: false,
                    kept: None,
                })
            };
            return engine.install(|| self.run_each(command, &how, &engine, analyse));
        }
        let (engine, sample) = self.input.start(&how, &settings)?;
        let mut job = Job {
            engine: &engine,
            settings: &settings,
            sample: sample.as_ref(),
            model,
            output: self.output.as_deref(),
            keeps: self.keeps,
            kept: None,
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| engine.install(|| work(&mut job))));
        // An input that changed is the cause of whatever came of the work.
        sample.as_ref().map(Sample::check_unchanged).transpose()?;
        let report = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        let model = self.save::<C>(&report)?;
        let fails = command.fails(Some(&report));
        Ok(Outcome { model, kept: job.kept, ..Outcome::new::<C>(report, fails) })
    }

    /// Finds what is wrong with the request before any work is done.
    fn check<C: Command>(&self) -> Result<()> {
        let name = C::HELP.name;
        let models = usize::from(self.model.is_some()) + usize::from(self.model_file.is_some());
        let refuse = |cause: String| Err(Error::Flag(cause));
        if !C::FILES.sources && !self.how.sources.is_empty() {
            return refuse(format!("{name} reads one column, and takes no `source`"));
        }
        if C::FILES.sample == Need::Never && !matches!(self.input, Input::Nothing) {
            return refuse(format!("{name} takes no data"));
        }
        if self.each && self.plot.is_some() {
            return refuse("`each` makes a table, and takes no `plot`".into());
        }
        if !self.each && self.output.is_some() && matches!(C::FILES.output, Output::Nothing) {
            return refuse(format!("{name} writes only the table of `each` to `output`"));
        }
        match (models, C::FILES.model) {
            (1.., Need::Never) => return refuse(format!("{name} takes no model to start from")),
            (2.., _) => return refuse("give one model, not two".into()),
            _ => {}
        }
        let mut inputs = self.input.files();
        inputs.extend(self.model_file.iter().chain(&self.spared).cloned());
        spare_inputs(&inputs, &Vec::from_iter(self.output.iter().chain(&self.plot)))?;
        let is_svg =
            |path: &Path| path.extension().is_none_or(|end| end.eq_ignore_ascii_case("svg"));
        match self.plot.as_deref().filter(|path| !is_svg(path)) {
            Some(_) => Err(Error::InvalidArgument(
                "plots are SVG; give `plot` a name that ends in .svg".into(),
            )),
            None => Ok(()),
        }
    }

    /// Writes the model and the picture, and gives the model.
    fn save<C: Command>(&self, report: &C::Report) -> Result<Option<Model>> {
        let model = match C::FILES.output {
            Output::Model(of) if self.keeps || self.output.is_some() => Some(of(report)?),
            _ => None,
        };
        if let (Some(model), Some(path)) = (&model, &self.output) {
            model.save(path)?;
        }
        if let (Some(draw), Some(path)) = (C::FILES.plot, &self.plot) {
            write_file(path, |out| Ok(out.write_all(draw(report).as_bytes())?))?;
        }
        Ok(model)
    }
}
