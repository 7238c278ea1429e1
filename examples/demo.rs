//! Starts a throwaway management cluster, and shows a pool found broken, created, unchanged and replaced.
//!
//! With `--stay` the cluster stays up until Enter is pressed or stdin closes.

use std::path::{Path, PathBuf};
use std::process::Command;

use stand::{Crds, RELEASE, Site, Stand, TEMPLATE, programs};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const APPLY: &str = "apply -f examples/minimal.yaml";

fn main() {
    let stay = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("--stay") => true,
        Some(other) => {
            eprintln!("unknown argument {other}; the only one is --stay");
            return;
        }
    };
    let agent = build_agent();

    println!("# Starting etcd, kube-apiserver and a stand-in for CABPT's webhook on loopback");
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    put_what_check_expects(&site);
    let kubeconfig = site.folder.join("kubeconfig");

    println!("\n# A new pool, which has no template yet");
    assert!(!succeeds(&agent, &kubeconfig, "status -A"));
    show(&agent, &kubeconfig, APPLY);
    show(&agent, &kubeconfig, "status -A");

    println!("\n# Nothing has changed, so nothing is written");
    show(&agent, &kubeconfig, APPLY);

    let old_address = site.address();
    let new_address = site.move_address();
    println!("\n# The apiserver has moved from {old_address} to {new_address}");
    show(&agent, &kubeconfig, &format!("{APPLY} --dry-run"));

    println!("\n# CABPT refuses the edit, so the template is replaced");
    show(&agent, &kubeconfig, APPLY);

    if stay {
        stay_until_enter(&agent, &kubeconfig);
    }
}

/// `apply` needs no certificate for trustd, no status and no MachineDeployment, but `check` and `status` would miss them.
fn put_what_check_expects(site: &Site) {
    let host = format!("{RELEASE}.{}.svc", site.namespace);
    let trustd = site.talos_ca.issue(&[&host]);
    site.put_secret(
        &format!("{RELEASE}-talos-tls-cert"),
        &[("tls.crt", &trustd.certificate)],
    );
    site.report_control_plane(RELEASE, "v1.35.6");
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
}

/// Shows a command that must succeed.
fn show(agent: &Path, kubeconfig: &Path, arguments: &str) {
    assert!(succeeds(agent, kubeconfig, arguments));
}

/// Prints a command of the agent's, and runs it.
fn succeeds(agent: &Path, kubeconfig: &Path, arguments: &str) -> bool {
    println!("$ talos-reconcile {arguments}");
    let status = Command::new(agent)
        .args(arguments.split(' '))
        .current_dir(PROJECT)
        .env("KUBECONFIG", kubeconfig)
        .status()
        .expect("the agent starts");
    status.success()
}

/// `scripts/stand.sh` reads the `export` lines, and waits for the last line.
fn stay_until_enter(agent: &Path, kubeconfig: &Path) {
    let kubectl = programs::path("kubectl");
    let agent_folder = agent.parent().unwrap().display();
    let kubectl_folder = kubectl.parent().unwrap().display();
    println!("\n# In another terminal:");
    println!("export KUBECONFIG={}", kubeconfig.display());
    println!("export PATH={agent_folder}:{kubectl_folder}:$PATH");
    println!("talos-reconcile check -f examples/minimal.yaml");
    println!("kubectl get talosconfigtemplates,events");
    println!("\n# Press Enter to remove the cluster.");
    let _ = std::io::stdin().read_line(&mut String::new());
}

/// Builds the package's binary, which `cargo run --example` does not, and returns its path.
fn build_agent() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(PROJECT);
    // Naming the example too keeps the dependencies' features as they are, so none is built twice.
    cargo.args(["build", "--quiet", "--bin", "talos-reconcile", "--example", "demo"]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Build scripts watch the variables that `cargo run` sets for us, and would run again.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }

    // Asked before the build, which may replace this very program.
    let this_program = std::env::current_exe().unwrap();
    let status = cargo.status().expect("cargo starts");
    assert!(status.success());
    let examples_folder = this_program.parent().unwrap();
    examples_folder.with_file_name("talos-reconcile")
}
