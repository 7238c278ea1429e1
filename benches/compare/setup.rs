//! The namespace and the commands that every section measures.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use stand::{RELEASE, Site, Stand, programs, webhook};

/// The kind that the agent writes.
pub const KIND: &str = "TalosConfigTemplate";

/// A namespace where CABPT's is the only webhook, as in a real cluster, with a minimal pool file.
pub fn new_site(stand: &Stand) -> Site<'_> {
    let site = stand.empty_site(json!({webhook::POLICY: webhook::OFF}));
    site.install_parent(RELEASE);
    write_pool(&site, "");
    site
}

/// Rewrites the site's pool file, with `settings` after the cluster and the pool.
pub fn write_pool(site: &Site, settings: &str) {
    site.write("pool.yaml", &format!("cluster: demo\npool: md0\n{settings}"));
}

/// The agent on the site's pool file.
pub fn agent(site: &Site, arguments: &str) -> Command {
    agent_without_file(site, &format!("{arguments} -f pool.yaml"))
}

/// The agent with just these arguments. `TALOS_RECONCILE_BIN` names another binary than Cargo's.
pub fn agent_without_file(site: &Site, arguments: &str) -> Command {
    let built = env!("CARGO_BIN_EXE_talos-reconcile");
    let binary = std::env::var_os("TALOS_RECONCILE_BIN").unwrap_or(built.into());
    let mut command = command_in(site, binary);
    command.args(arguments.split(' '));
    command
}

/// The shell Job's kubectl calls, which apply `manifest`.
pub fn baseline(site: &Site, manifest: &Path) -> Command {
    let mut script = command_in(site, concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline.sh"));
    script.arg(programs::path("kubectl"));
    script.args([RELEASE, &site.namespace]);
    script.arg(manifest);
    script
}

/// A program that runs in the site's folder, with its kubeconfig.
pub fn command_in(site: &Site, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(&site.folder);
    command.env("KUBECONFIG", "kubeconfig");
    command.env("HOME", &site.folder);
    command
}
