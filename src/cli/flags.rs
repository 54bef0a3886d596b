//! The flags of each command, made from its description.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Args, Subcommand, value_parser};
use clap_complete::Shell;

use crate::ReadOptions;
use crate::commands::offer_all;
use crate::runner::{Command, FrontEnd, Help, Need, Output, RunOptions};

/// The commands that only the command line has.
#[derive(Subcommand)]
pub enum Utility {
    /// Show what this machine can count on, and what --backend auto picks
    #[command(after_help = "Examples:
  lagscan backends
  WGPU_ADAPTER_NAME=nvidia lagscan backends --json")]
    Backends {
        /// Print one JSON object instead of the text
        #[arg(long)]
        json: bool,
    },
    /// Print completions for a shell
    #[command(after_help = "Examples:
  source <(lagscan completions bash)
  lagscan completions fish > ~/.config/fish/completions/lagscan.fish")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// The whole command line.
pub fn lagscan() -> clap::Command {
    let mut commands = Vec::new();
    offer_all(&mut commands);
    Utility::augment_subcommands(clap::Command::new("lagscan").subcommands(commands))
        .about("How much memory a sequence has, and where it lies")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
}

impl FrontEnd for Vec<clap::Command> {
    fn offer<C: Command>(&mut self) {
        let Help { name, about, examples } = C::HELP;
        let mut command = clap::Command::new(name).args(file_flags::<C>());
        command = C::augment_args(command).next_help_heading(None).arg(
            Arg::new("json")
                .long("json")
                .action(ArgAction::SetTrue)
                .help("Print one JSON object instead of the text"),
        );
        if C::FILES.sample != Need::Never {
            let files = path("files", "FILE")
                .num_args(1..)
                .action(ArgAction::Append)
                .required(C::FILES.sample == Need::Required)
                .help("The input, plain or in gzip or zstd; several files are records of one sample, and - is standard input");
            command = ReadOptions::augment_args(command.next_help_heading("Input").arg(files))
                .mut_group("ReadOptions", |flags| flags.requires("files"));
        }
        command = RunOptions::augment_args(command).mut_args(|flag| {
            let is_count = flag.get_value_parser().type_id() == TypeId::of::<u64>();
            if is_count { flag.value_parser(count) } else { flag }
        });
        let command = command.about(about).long_about(None).after_help(examples);
        self.push(command.allow_negative_numbers(true));
    }
}

/// The flags for what the command reads and writes, the sample aside.
fn file_flags<C: Command>() -> impl Iterator<Item = Arg> {
    let model = (C::FILES.model != Need::Never).then(|| {
        path("model_file", "MODEL.json")
            .long("model")
            .required(C::FILES.model == Need::Required)
            .help("A model that fit or tree wrote")
    });
    let sources = C::FILES.sources.then(|| {
        Arg::new("source")
            .long("source")
            .value_name("NAME,...")
            .value_delimiter(',')
            .action(ArgAction::Append)
            .help("Other columns of the table, whose past may matter too")
    });
    let output = match C::FILES.output {
        Output::Nothing => C::FILES
            .each
            .map(|_| ("FILE.tsv", "Write the table of --each as TSV; - is standard output")),
        Output::Model(_) if C::FILES.each.is_some() => Some((
            "MODEL.json",
            "Save the model, for simulate, check and predict; with --each, the table as TSV",
        )),
        Output::Model(_) => Some(("MODEL.json", "Save the model, for simulate, check and predict")),
        Output::Table { help, .. } => Some(("FILE", help)),
    };
    let output =
        output.map(|(name, help)| path("output", name).short('o').long("output").help(help));
    let plot =
        C::FILES.plot.map(|_| path("plot", "FILE.svg").long("plot").help("Also draw the result"));
    let each = C::FILES.each.map(|_| {
        let help = "One result for each file, or for each record of a single file, as a table";
        Arg::new("each").long("each").action(ArgAction::SetTrue).help(help)
    });
    [model, sources, each, output, plot].into_iter().flatten()
}

fn path(id: &'static str, value_name: &'static str) -> Arg {
    Arg::new(id).value_name(value_name).value_parser(value_parser!(PathBuf))
}

/// Parses a whole number as people write large ones.
fn count(text: &str) -> Result<u64, &'static str> {
    let power = || {
        let (base, power) = text.split_once('^')?;
        base.parse::<u64>().ok()?.checked_pow(power.parse().ok()?)
    };
    let float = || text.parse().ok().filter(|n: &f64| *n >= 0.0 && n.fract() == 0.0);
    let count = text.parse().ok().or_else(power).or_else(|| float().map(|n| n as u64));
    count.ok_or("give a whole number, such as 5000, 1e9 or 2^33")
}
