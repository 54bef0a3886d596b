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
    cgroup_limit(&std::fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// The least limit of `groups` and of those above them. Each line is `id:controllers:path`: version
/// 2 names no controller, and version 1 keeps the memory controller in a folder of its own.
fn cgroup_limit(groups: &str, root: &Path) -> Option<u64> {
    let limit = |line: &str| {
        let (controllers, own) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, file) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (controllers, "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group| std::fs::read_to_string(root.join(folder).join(group).join(file)).ok();
        Path::new(own).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_of_a_group_or_its_parents_holds_in_either_version() {
        let root = std::env::temp_dir().join(format!("lagscan-cgroup-{}", std::process::id()));
        for (file, limit) in [
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/slurm/job/memory.limit_in_bytes", "4000\n"),
            ("memory/slurm/job/step/memory.limit_in_bytes", "5000\n"),
            ("user/memory.max", "7000\n"),
            ("user/app/memory.max", "max\n"),
        ] {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), limit).unwrap();
        }
        let groups =
            ["5:cpu:/user\n4:memory:/slurm/job/step\n0::/\n", "0::/user/app\n", "5:cpu:/user\n"];
        let limits = groups.map(|groups| cgroup_limit(groups, &root));
        std::fs::remove_dir_all(root).unwrap();
        assert_eq!(limits, [Some(4000), Some(7000), None]);
    }
}
