//! The `lagscan` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    lagscan::cli::main(std::env::args_os()).into()
}
