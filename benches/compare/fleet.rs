//! The commands that read: `status` on a fleet, and `check` from afar.

use std::time::Duration;

use stand::agent::run;
use stand::relay::{Front, Relay};
use stand::{RELEASE, Site, Stand, TEMPLATE, in_parallel, programs};

use crate::fleet_objects::{Files, site_with_pools};
use crate::measure::{median, milliseconds, peak_megabytes, process_milliseconds, processor_seconds};
use crate::setup::{agent_without_file, command_in};

const POOLS_PER_NAMESPACE: usize = 10;
/// The loop takes minutes, and as long for each namespace.
const NAMESPACES_IN_LOOP: usize = 10;
const ROUND_TRIP: Duration = Duration::from_millis(50);

/// Prints the time and the memory of `status -A` as the fleet grows to each of these numbers of pools.
pub fn spread(stand: &Stand, files: Files, sizes: &[usize]) {
    let mut sites = Vec::new();
    for &size in sizes {
        let missing: Vec<usize> = (sites.len()..size / POOLS_PER_NAMESPACE).collect();
        sites.extend(in_parallel(&missing, 4, |_| {
            site_with_pools(stand, POOLS_PER_NAMESPACE, files)
        }));
        let seconds = measure_status(&sites[0], "status -A", size, files);

        if files == Files::InSecrets {
            let sampled = milliseconds(|| sites[..NAMESPACES_IN_LOOP].iter().for_each(kubectl_loop));
            let looped = sampled / 1000.0 * sites.len() as f64 / NAMESPACES_IN_LOOP as f64;
            let factor = looped / seconds;
            println!("kubectl, {size} pools: {looped:.0} s, {factor:.0}x");
        }
    }
}

/// The same for pools that share one namespace, at two sizes, which shows how the time grows.
pub fn in_one_namespace(stand: &Stand) {
    for files in [Files::InOwnReleases, Files::InOneRelease] {
        for size in [150, 300] {
            measure_status(&site_with_pools(stand, size, files), "status", size, files);
        }
    }
}

/// Returns the median's seconds. Panics unless every pool can scale, and has no cause.
fn measure_status(site: &Site, words: &str, size: usize, files: Files) -> f64 {
    let command = || agent_without_file(site, &format!("{words} --strict -o json"));
    let samples: Vec<f64> = (0..3)
        .map(|_| process_milliseconds(command(), "the pool file is from"))
        .collect();
    let seconds = median(&samples) / 1000.0;
    let peak = peak_megabytes(site, &command());
    let own = processor_seconds(site, &command());
    println!("{words}, {size} pools {files:?}: {seconds:.2} s, of which {own:.2} s its own, and {peak:.1} MB");
    seconds
}

/// Prints how long `check` takes where each request and its answer travel for [`ROUND_TRIP`].
pub fn distant_check(stand: &Stand) {
    let site = site_with_pools(stand, 1, Files::InSecrets);
    let relay = Relay::start(Front::Distant(ROUND_TRIP), &site.admin.url, &stand.server.ca);
    site.write("distant", &site.kubeconfig(&relay.url, &site.token));
    for subject in ["-f pool.yaml", TEMPLATE] {
        let command = || agent_without_file(&site, &format!("check {subject} --kubeconfig distant"));
        let samples: Vec<f64> = (0..11).map(|_| process_milliseconds(command(), "faults: 0")).collect();
        println!("check {subject}, {ROUND_TRIP:?} away: {:.0} ms", median(&samples));
    }
}

/// Reads what `status` reads of one namespace, in as few calls as kubectl allows, and compares nothing.
fn kubectl_loop(site: &Site) {
    let kinds = "machinedeployments,machinesets,machines,clusters,kamajicontrolplanes,talosconfigtemplates,talosconfigs,\
                 kubevirtmachinetemplates,services,configmaps,jobs";
    let secrets =
        ["talos-ca", "ca", "talos-secrets", "talos-tls-cert"].map(|suffix| format!("secret/{RELEASE}-{suffix}"));
    for what in [vec![kinds.to_owned()], secrets.to_vec()] {
        let mut kubectl = command_in(site, programs::path("kubectl"));
        run(kubectl.args(["get", "-o", "json"]).args(what)).exits(0);
    }
}
