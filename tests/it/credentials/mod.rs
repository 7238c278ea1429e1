//! Kubeconfigs, client certificates and credential plugins, each compared with the real kubectl.

mod certificates;
mod kubeconfigs;
mod plugins;

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::harness::*;

const EXEC_VERSION: &str = "client.authentication.k8s.io/v1";

/// The site's kubeconfig, with this user.
fn kubeconfig_for(site: &Site, user: Value) -> Value {
    let mut kubeconfig = STAND.server.kubeconfig(&site.admin.url, "", &site.namespace);
    kubeconfig["users"][0]["user"] = user;
    kubeconfig
}

/// Writes a kubeconfig into the site's folder, and returns its path.
fn store(site: &Site, kubeconfig: &Value) -> PathBuf {
    site.write("tried-kubeconfig", &kubeconfig.to_string())
}

/// Prepares a subcommand with this value for `KUBECONFIG`.
fn agent_with<'a>(site: &'a Site, words: &str, kubeconfig: impl AsRef<OsStr>) -> Invocation<'a> {
    let mut invocation = site.agent(words, "");
    invocation.command.env("KUBECONFIG", kubeconfig).stdin(Stdio::null());
    invocation
}

/// Runs `apply --dry-run -o json`, which takes a refusal as final.
fn preview_with(site: &Site, kubeconfig: impl AsRef<OsStr>) -> Finished {
    agent_with(site, "apply --dry-run", kubeconfig).json().run()
}

/// Prepares a kubectl command that succeeds only for a user whom the apiserver knows.
fn kubectl_with(site: &Site, kubeconfig: impl AsRef<OsStr>) -> Command {
    let mut kubectl = programs::command("kubectl");
    kubectl.env_clear().env("HOME", &site.folder);
    kubectl.env("KUBECONFIG", kubeconfig).stdin(Stdio::null());
    kubectl.args(["get", "--raw", "/api"]);
    kubectl
}

/// A shell script as a credential plugin, which counts its runs.
struct Plugin {
    script: PathBuf,
}

impl Plugin {
    /// In `body`, `$RUN` is 1 for the first run.
    fn new(site: &Site, body: &str) -> Self {
        let text = format!("#!/bin/sh\nPATH=/usr/bin:/bin\necho $$ >>$0.runs\nRUN=$(wc -l <$0.runs)\n{body}\n");
        // Another thread's fork could keep a file that we wrote open, and so too busy to run.
        let source = site.write("plugin.source", &text);
        std::fs::set_permissions(&source, PermissionsExt::from_mode(0o755)).unwrap();
        let script = site.folder.join("plugin");
        run(Command::new("cp").arg(source).arg(&script)).exits(0);
        site.write("plugin.runs", "");
        Self { script }
    }

    /// A kubeconfig's user who has only this plugin.
    fn user(&self) -> Value {
        json!({"exec": {"apiVersion": EXEC_VERSION, "command": self.script, "interactiveMode": "IfAvailable"}})
    }

    /// The process ID of each run so far.
    fn runs(&self) -> Vec<String> {
        let runs = read(self.script.with_extension("runs"));
        runs.lines().map(str::to_owned).collect()
    }
}

/// The shell command that prints an `ExecCredential` with this status. The shell expands each `$` in it.
fn answer(status: &Value) -> String {
    let credential = json!({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status});
    format!("cat <<END\n{credential}\nEND\n")
}
