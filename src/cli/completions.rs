//! `lagscan completions`.

use std::io::{self, Write};

use clap_complete::Shell;

use crate::Result;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(lagscan completions bash)
  lagscan completions fish > ~/.config/fish/completions/lagscan.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "lagscan", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
