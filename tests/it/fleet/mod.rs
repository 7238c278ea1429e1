//! `status`, and the commands that need no pool file.

mod discovery;
mod failures;
mod status;

use crate::harness::*;

/// Adds a pool to the site's cluster, with its file in a Secret, and no template.
fn put_pool(site: &Site, pool: &str, values: &str) {
    let name = format!("{RELEASE}-{pool}");
    site.put_machine_group("MachineDeployment", &name, &name);
    put_pool_file(site, pool, values);
}

/// Runs the agent without a pool file, under another kubeconfig than the site's.
fn run_with(site: &Site, url: &str, token: &str, words: &str) -> Finished {
    let kubeconfig = site.write("other-kubeconfig", &site.kubeconfig(url, token));
    run_without_file(site, &format!("{words} --kubeconfig {}", kubeconfig.display()))
}
