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
    if let Err(error) = spare_address_space() {
        eprintln!("lagscan: no thread can start ({error}); raise `ulimit -v`");
        return ExitCode::from(2);
    }
    lagscan::cli::main(env::args_os()).into()
}

/// glibc sets 64 MiB aside for each thread, which `ulimit -v` counts although little of it is used.
/// And threads start before the input is mapped, which might leave no room for their stacks.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn spare_address_space() -> Result<(), rayon::ThreadPoolBuildError> {
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: no other thread has started, so none allocates meanwhile.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        rayon::ThreadPoolBuilder::new().build_global()?;
    }
    Ok(())
}
