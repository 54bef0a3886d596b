//! The `lagscan` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    // With no desktop, Mesa's layer that looks for the screen's GPU only prints errors.
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"]
        .iter()
        .all(|n| env::var_os(n).is_none())
    {
        // SAFETY: no other thread has started.
        unsafe { env::set_var("NODEVICE_SELECT", "1") };
    }
    lagscan::cli::main(env::args_os()).into()
}
