//! The flags that say how to read the input.

use std::path::PathBuf;

use lagscan::ReadOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// The input; several files are records of one sample, and - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Read only the first N symbols
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

impl InputArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions { limit: self.limit, ..ReadOptions::default() }
    }
}
