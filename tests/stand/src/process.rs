//! Programs and folders that go when their owner does, even if it is killed.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Starts its arguments as a program, and kills that once stdin closes.
const RUN_THEN_KILL: &str = r#"
    "$@" </dev/null &
    read -r _
    kill -9 $!
    wait
"#;

/// Removes a folder once stdin closes. The second try covers a server that wrote a file while it was being killed.
const REMOVE_FOLDER: &str = r#"
    read -r _
    rm -rf "$1" || { sleep 1; rm -rf "$1"; }
"#;

/// A shell that blocks on a pipe from us, and then cleans up. The kernel closes that pipe however this process ends.
pub struct Guard(Child);

impl Guard {
    /// Runs a program until the guard goes, and appends its output to `log`.
    pub fn run(program: &Path, arguments: &[String], environment: &[(&str, &str)], log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut shell = shell(RUN_THEN_KILL);
        shell.arg(program);
        shell.args(arguments);
        shell.envs(environment.iter().copied());
        shell.stdout(log.try_clone().unwrap());
        shell.stderr(log);
        Self(shell.spawn().expect("sh starts"))
    }

    /// Makes a temporary folder that lasts until the guard goes.
    pub fn folder() -> (PathBuf, Self) {
        let folder = tempfile::TempDir::with_prefix("talos-reconcile-stand-").unwrap().keep();
        let mut shell = shell(REMOVE_FOLDER);
        shell.arg(&folder);
        shell.stdout(Stdio::null());
        shell.stderr(Stdio::null());
        let guard = Self(shell.spawn().expect("sh starts"));
        (folder, guard)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // `wait` first closes the shell's stdin.
        let _ = self.0.wait();
    }
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "guard"]);
    shell.stdin(Stdio::piped());
    // A group of its own keeps Ctrl-C from killing the guard before it has cleaned up.
    shell.process_group(0);
    shell
}
