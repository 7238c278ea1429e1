//! A registry that has only the kubelet's image, for the tests of mirrors.

use std::process::Command;

use crate::harness::*;

/// A registry that exists nowhere. No image of it is loaded before a boot, so a worker must pull from a mirror.
pub const UPSTREAM: &str = "images.example.com";

/// Serves over plain HTTP until it is dropped.
pub struct Registry {
    /// Its address and port.
    pub host: String,
    /// Logs each request that it serves.
    pub server: Running,
}

impl Registry {
    /// Listens at the address of the site's Service, so the tenant must be running.
    pub fn start(site: &Site) -> Self {
        let host = format!("{}:5000", site.address());
        let mut command = Command::new(project("target/e2e/talos/bin/registry"));
        command.arg(&host).arg(project("target/e2e/talos/kubelet.tar"));
        let mut server = Running::start(&mut command);
        server.await_log("listening on");
        Self { host, server }
    }
}
