//! `lagscan count`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::{CountFormat, CountOptions, Result, write_counts, write_file};

use super::analysis::{Analysis, print};
use super::progress;

/// Count overlapping blocks of K symbols
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan count -k 8 genome.fa > 8-mers.tsv
  lagscan count -k 16 --cyclic dump.bin -o counts.npy")]
pub struct Args {
    /// The symbols in a block
    #[arg(short)]
    k: usize,

    /// Wrap each record around
    #[arg(long)]
    cyclic: bool,

    /// Write the table to a file: every count to an .npy, the blocks that occur to any other
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    analysis: Analysis,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (sample, engine) = self.analysis.open()?;
        let options = CountOptions { k: self.k, cyclic: self.cyclic };
        let report = match &self.output {
            Some(path) => {
                let format = CountFormat::of_file(path);
                write_file(path, |out| write_counts(&sample, options, &engine, format, out))?
            }
            None if self.analysis.json => crate::count(&sample, options, &engine, |_| Ok(()))?,
            None => {
                // The table is the result, so the sentences go to stderr.
                let mut out = progress::Stdout;
                let report = write_counts(&sample, options, &engine, CountFormat::Tsv, &mut out)?;
                out.flush()?;
                progress::clear();
                return Ok(write!(io::stderr(), "{report}")?);
            }
        };
        print(&report, self.analysis.json)
    }
}
