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
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    spare_address_space();
    lagscan::cli::main(env::args_os()).into()
}

/// glibc sets 64 MiB aside for each thread, which `ulimit -v` counts although little of it is used.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn spare_address_space() {
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: no other thread has started, so none allocates meanwhile.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
