//! How much working memory a job gets unless the user says.

use std::path::Path;
use std::sync::OnceLock;

/// Half of what this process may use: the least of the machine's memory, its container's or
/// batch job's, and what is left now under `ulimit -v`.
pub(crate) fn default_memory() -> u64 {
    static INSTALLED: OnceLock<u64> = OnceLock::new();
    let installed = *INSTALLED.get_or_init(|| {
        let mut system = sysinfo::System::new();
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let limits = [
            Some(system.total_memory()),
            system.cgroup_limits().map(|limits| limits.total_memory),
            own_cgroup_limit(),
        ];
        limits.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(2 << 30)
    });
    installed.min(address_space_left().unwrap_or(u64::MAX)) / 2
}

/// `ulimit -v` counts mapped files too, and what the allocator sets aside for each thread.
#[cfg(unix)]
fn address_space_left() -> Option<u64> {
    const PER_THREAD: u64 = 66 << 20;
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages: u64 = pages.split(' ').next()?.parse().unwrap_or(0);
    let left = limit.saturating_sub(pages * rustix::param::page_size() as u64);
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    Some(left - (threads * PER_THREAD).min(left / 2))
}

#[cfg(not(unix))]
fn address_space_left() -> Option<u64> {
    None
}

/// The least limit of the control groups that this process is in, as Slurm and systemd set them.
fn own_cgroup_limit() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/"))?);
    let limit = |group: &Path| {
        let file = Path::new("/sys/fs/cgroup").join(group).join("memory.max");
        std::fs::read_to_string(file).ok()?.trim().parse().ok()
    };
    own.ancestors().filter_map(limit).min()
}
