//! `lagscan backends`.

use crate::Result;

use super::analysis::print;

/// Show what this machine can count on, and what --backend auto picks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lagscan backends
  WGPU_ADAPTER_NAME=nvidia lagscan backends --json")]
pub struct Args {
    /// Print one JSON object instead of the text
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        print(&crate::backends(), self.json)
    }
}
