//! The namespaces in which `scripts/e2e.sh` runs these tests, and their network.

use std::process::Command;

use stand::Server;

use crate::harness::*;

/// Panics outside the sandbox, where a test would change this machine's own network.
pub fn require() {
    let is_inside = std::env::var_os("TALOS_RECONCILE_SANDBOX").is_some();
    assert!(is_inside, "this test needs a sandbox: run it with scripts/e2e.sh");
}

/// Plays kube-proxy: until the result is dropped, nodes and Pods reach `server` at this ClusterIP and port.
pub fn expose(server: &Server, cluster_ip: &str, port: u16) -> Running {
    require();
    let mut ip = Command::new("ip");
    ip.args(["address", "replace", cluster_ip, "dev", "lo"]);
    run(&mut ip).exits(0);

    let backend = server.admin.url.strip_prefix("https://").unwrap();
    let mut socat = Command::new("socat");
    socat.args(["-d", "-d"]);
    // Without nodelay, a small write waits 40 ms for the acknowledgement of the last.
    socat.arg(format!("TCP-LISTEN:{port},bind={cluster_ip},reuseaddr,fork,nodelay"));
    socat.arg(format!("TCP:{backend},nodelay"));
    let mut forwarder = Running::start(&mut socat);
    forwarder.await_log("listening on");
    forwarder
}
