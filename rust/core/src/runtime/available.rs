//! How much more memory this process can get.

use sysinfo::{MemoryRefreshKind, System};

pub(super) fn available_bytes() -> usize {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // sysinfo answers 0 where it cannot tell.
    let room = Some(system.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX);
    #[cfg(target_os = "linux")]
    let room = linux::rooms().fold(room, u64::min);
    usize::try_from(room).unwrap_or(usize::MAX)
}

/// sysinfo's own cgroup figure counts the file cache as taken, which would refuse work after any large write.
#[cfg(target_os = "linux")]
mod linux {
    use std::fs::read_to_string;
    use std::path::Path;

    /// What is left under each limit on this process.
    pub(super) fn rooms() -> impl Iterator<Item = u64> {
        let read = |name| read_to_string(format!("/proc/self/{name}")).unwrap_or_default();
        let (limits, status) = (read("limits"), read("status"));
        let rlimits = [("Max address space", "VmSize:"), ("Max data size", "VmData:")]
            .map(|(limit, kb)| Some(field(&limits, limit)?.saturating_sub(field(&status, kb)? * 1024)));
        rlimits.into_iter().flatten().chain(cgroup_room(&read("cgroup"), Path::new("/sys/fs/cgroup")))
    }

    fn cgroup_room(memberships: &str, mount: &Path) -> Option<u64> {
        let room_in = |line: &str| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            let (top, [limit, usage, cache]) = match controllers {
                "" => (mount.to_owned(), ["memory.max", "memory.current", ""]),
                "memory" => {
                    (mount.join("memory"), ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_"])
                }
                _ => return None,
            };
            let room = |folder: &Path| {
                let read = |name| read_to_string(top.join(folder).join(name)).ok();
                let (limit, usage) = (field(&read(limit)?, "")?, field(&read(usage)?, "")?);
                let stat = read("memory.stat")?;
                let cached = ["active", "inactive"].map(|list| field(&stat, &format!("{cache}{list}_file ")));
                Some(limit.saturating_sub(usage.saturating_sub(cached.iter().flatten().sum())))
            };
            Path::new(group.trim_start_matches('/')).ancestors().filter_map(room).min()
        };
        memberships.lines().filter_map(room_in).min()
    }

    /// The number after `name` at the start of a line; `None` for "max" or "unlimited".
    fn field(text: &str, name: &str) -> Option<u64> {
        text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
    }

    #[test]
    fn the_tightest_ancestor_counts_and_file_cache_is_free() {
        let mount = std::env::temp_dir().join(format!("sgn-fast-cgroup-{}", std::process::id()));
        std::fs::create_dir_all(mount.join("pod/job")).unwrap();
        std::fs::create_dir_all(mount.join("memory")).unwrap();
        for (name, text) in [
            ("pod/job/memory.max", "max\n"),
            ("pod/memory.max", "1000\n"),
            ("pod/memory.current", "900\n"),
            ("pod/memory.stat", "anon 400\ninactive_file 300\nactive_file 200\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.usage_in_bytes", "200\n"),
            ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n"),
        ] {
            std::fs::write(mount.join(name), text).unwrap();
        }
        assert_eq!(cgroup_room("0::/pod/job\n", &mount), Some(600));
        assert_eq!(cgroup_room("4:memory:/docker/hidden\n0::/\n", &mount), Some(350));
        assert_eq!(cgroup_room("0::/\n", &mount), None);
        std::fs::remove_dir_all(mount).unwrap();
    }
}
