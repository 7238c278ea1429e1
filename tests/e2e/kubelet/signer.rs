//! Plays trustd, which a tenant's control plane runs beside its apiserver.

use std::process::Command;

use crate::harness::*;

/// Signs workers' certificates with the PKI that the site's Secrets hold now, until the result is dropped.
///
/// It listens at the address of the site's Service, so the tenant must be running.
pub fn start(site: &Site) -> Running {
    let folder = site.folder.join("signer");
    std::fs::create_dir_all(&folder).unwrap();
    let files = [
        ("ca.crt", TALOS_CA, "tls.crt"),
        ("ca.key", TALOS_CA, "tls.key"),
        ("tls.crt", TRUSTD, "tls.crt"),
        ("tls.key", TRUSTD, "tls.key"),
        ("token", TALOS_SECRETS, "token"),
    ];
    for (file, secret, key) in files {
        std::fs::write(folder.join(file), site.secret(secret, key)).unwrap();
    }

    let mut command = Command::new(project("target/e2e/talos/bin/signer"));
    command.current_dir(folder);
    command.arg(format!("{}:50001", site.address()));
    let mut signer = Running::start(&mut command);
    signer.await_log("listening on");
    signer
}
