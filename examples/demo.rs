//! Starts a throwaway management cluster, and shows a pool created, unchanged and replaced.
//!
//! With `--stay` the cluster stays up until Enter is pressed or stdin closes.

use std::path::PathBuf;
use std::process::Command;

use stand::{Crds, RELEASE, Stand, TEMPLATE, programs};

fn main() {
    let stay = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("--stay") => true,
        Some(other) => return eprintln!("unknown argument {other}; the only one is --stay"),
    };
    let agent = build_agent();
    println!("# Starting etcd, kube-apiserver and a stand-in for CABPT's webhook on loopback");
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    let host = format!("{RELEASE}.{}.svc", site.namespace);
    site.put_secret(
        &format!("{RELEASE}-talos-tls-cert"),
        &[("tls.crt", &site.talos_ca.issue(&[&host]).certificate)],
    );
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    let kubeconfig = site.folder.join("kubeconfig");
    let show = |heading: &str, arguments: &str| {
        println!("\n# {heading}\n$ talos-reconcile {arguments}");
        let mut command = Command::new(&agent);
        command
            .args(arguments.split(' '))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .env("KUBECONFIG", &kubeconfig);
        assert!(command.status().expect("the agent starts").success());
    };

    let apply = "apply -f examples/minimal.yaml";
    show("A new pool", apply);
    show("Nothing has changed, so nothing is written", apply);
    let (old, new) = (site.address(), site.move_address());
    show(
        &format!("The apiserver has moved from {old} to {new}"),
        &format!("{apply} --dry-run"),
    );
    show("CABPT refuses the edit, so the template is replaced", apply);

    if stay {
        let folders = [agent, programs::path("kubectl")].map(|program| program.parent().unwrap().display().to_string());
        println!("\n# In another terminal:\nexport KUBECONFIG={}", kubeconfig.display());
        println!("export PATH={}:$PATH", folders.join(":"));
        println!("talos-reconcile check -f examples/minimal.yaml\nkubectl get talosconfigtemplates,events");
        println!("\n# Press Enter to remove the cluster.");
        let _ = std::io::stdin().read_line(&mut String::new());
    }
}

/// `cargo run --example` does not build the package's binary.
fn build_agent() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // Naming the example too keeps the dependencies' features as they are, so none is built twice.
    cargo
        .args(["build", "--quiet", "--bin", "talos-reconcile", "--example", "demo"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Build scripts watch the variables that `cargo run` sets for us, and would run again.
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    let agent = std::env::current_exe()
        .unwrap()
        .parent()
        .unwrap()
        .with_file_name("talos-reconcile");
    assert!(cargo.status().expect("cargo starts").success());
    agent
}
