//! Programs and folders that go when their owner does, even if it is killed.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A shell that blocks on a pipe from us. The kernel closes that pipe however this process ends.
pub struct Guard(Child);

impl Guard {
    pub fn run(program: &Path, args: &[String], log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut shell = shell(r#""$@" </dev/null & read -r _; kill -9 $!; wait"#);
        shell
            .arg(program)
            .args(args)
            .env("ETCD_UNSUPPORTED_ARCH", "arm64")
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Self(shell.spawn().expect("sh starts"))
    }

    pub fn folder() -> (PathBuf, Self) {
        let folder = tempfile::Builder::new()
            .prefix("talos-reconcile-stand-")
            .tempdir()
            .unwrap()
            .keep();
        // The second try covers a server that wrote a file while it was being killed.
        let mut shell = shell(r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#);
        let guard = Self(
            shell
                .arg(&folder)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .expect("sh starts"),
        );
        (folder, guard)
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    // A group of its own keeps Ctrl-C from killing the guard before it has cleaned up.
    command
        .args(["-c", script, "guard"])
        .stdin(Stdio::piped())
        .process_group(0);
    command
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
