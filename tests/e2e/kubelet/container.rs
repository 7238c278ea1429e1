//! The agent's container: what the kubelet reports of it, and what the kernel holds it to.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::harness::*;

/// The kubelet's report on a Pod's only container.
pub fn status(pod: &Value) -> &Value {
    &pod["status"]["containerStatuses"][0]
}

/// Asserts that the container ended with this code, and that its termination message holds `text`.
#[track_caller]
pub fn assert_ended(pod: &Value, code: i32, text: &str) {
    let end = &status(pod)["state"]["terminated"];
    let message = end["message"].as_str().unwrap_or_default();
    assert_eq!(end["exitCode"], code, "{end}");
    assert!(message.contains(text), "no {text:?} in {end}");
}

/// The process of a running container.
pub struct Process {
    /// Its folder under `/proc`.
    folder: PathBuf,
}

impl Process {
    /// Finds it by its cgroup, which is named after the container. Panics unless it runs.
    #[track_caller]
    pub fn of(pod: &Value) -> Self {
        let id = status(pod)["containerID"].text().trim_start_matches("containerd://");
        for folder in paths_in("/proc") {
            let cgroups = std::fs::read_to_string(folder.join("cgroup")).unwrap_or_default();
            if cgroups.contains(id) {
                return Self { folder };
            }
        }
        panic!("no process is in the container {id}");
    }

    /// The ID of the user that it runs as.
    pub fn user(&self) -> u32 {
        let status = read(self.folder.join("status"));
        let ids = status.lines().find_map(|line| line.strip_prefix("Uid:")).unwrap();
        ids.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Whether even root is refused a new file in its root folder.
    pub fn has_read_only_root(&self) -> bool {
        let written = std::fs::write(self.folder.join("root/new-file"), "");
        written.is_err_and(|error| error.kind() == ErrorKind::ReadOnlyFilesystem)
    }

    /// The bytes of memory beyond which the kernel kills it, as its own view of its cgroup has them.
    pub fn memory_limit(&self) -> String {
        let is_v2 = Path::new("/sys/fs/cgroup/cgroup.controllers").exists();
        let file = if is_v2 {
            "memory.max"
        } else {
            "memory/memory.limit_in_bytes"
        };
        let limit = read(self.folder.join("root/sys/fs/cgroup").join(file));
        limit.trim().to_owned()
    }
}
