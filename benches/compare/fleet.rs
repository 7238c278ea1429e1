//! The commands that read: `status` on a fleet, and `check` from afar.

use std::time::Duration;

use serde_json::json;
use stand::agent::run;
use stand::relay::{Front, Relay};
use stand::{RELEASE, Site, Stand, TEMPLATE, in_parallel, programs};

use crate::measure::{median, milliseconds, peak_megabytes, process_milliseconds, processor_seconds};
use crate::setup::{KIND, agent, agent_without_file, command_in, new_site};

const POOLS_PER_NAMESPACE: usize = 10;
const MACHINES_PER_POOL: usize = 3;
/// The loop takes minutes, and as long for each namespace.
const NAMESPACES_IN_LOOP: usize = 10;
const ROUND_TRIP: Duration = Duration::from_millis(50);

/// Prints the time and the memory of `status -A` as the fleet grows to each of these numbers of pools.
pub fn status(stand: &Stand, sizes: &[usize]) {
    let mut sites = Vec::new();
    for &size in sizes {
        let missing: Vec<usize> = (sites.len()..size / POOLS_PER_NAMESPACE).collect();
        sites.extend(in_parallel(&missing, 4, |_| {
            site_with_pools(stand, POOLS_PER_NAMESPACE)
        }));

        let command = || agent_without_file(&sites[0], "status -A");
        let samples: Vec<f64> = (0..3).map(|_| process_milliseconds(command(), "current")).collect();
        let seconds = median(&samples) / 1000.0;
        let peak = peak_megabytes(&sites[0], &command());
        let own = processor_seconds(&sites[0], &command());

        let sampled = milliseconds(|| sites[..NAMESPACES_IN_LOOP].iter().for_each(kubectl_loop));
        let looped = sampled / 1000.0 * sites.len() as f64 / NAMESPACES_IN_LOOP as f64;
        let factor = looped / seconds;
        println!("status -A, {size} pools: {seconds:.2} s, of which {own:.2} s its own, and {peak:.1} MB");
        println!("kubectl, {size} pools: {looped:.0} s, {factor:.0}x");
    }
}

/// Prints how long `check` takes where each request and its answer travel for [`ROUND_TRIP`].
pub fn distant_check(stand: &Stand) {
    let site = site_with_pools(stand, 1);
    let relay = Relay::start(Front::Distant(ROUND_TRIP), &site.admin.url, &stand.server.ca);
    site.write("distant", &site.kubeconfig(&relay.url, &site.token));
    for subject in ["-f pool.yaml", TEMPLATE] {
        let command = || agent_without_file(&site, &format!("check {subject} --kubeconfig distant"));
        let samples: Vec<f64> = (0..11).map(|_| process_milliseconds(command(), "faults: 0")).collect();
        println!("check {subject}, {ROUND_TRIP:?} away: {:.0} ms", median(&samples));
    }
}

/// One cluster, whose pools are healthy and have their files in ConfigMaps.
fn site_with_pools(stand: &Stand, count: usize) -> Site<'_> {
    let site = new_site(stand);
    let trustd = site.talos_ca.issue(&[&format!("{RELEASE}.{}.svc", site.namespace)]);
    site.put_secret(
        &format!("{RELEASE}-talos-tls-cert"),
        &[("tls.crt", &trustd.certificate)],
    );
    for number in 0..count {
        let pool = format!("md{number}");
        let name = format!("{RELEASE}-{pool}");
        run(&mut agent(&site, &format!("apply --pool {pool}"))).exits(0);
        site.put_machine_group("MachineDeployment", &name, &name);
        site.put_machine_group("MachineSet", &name, &name);
        let labels = json!({"app.kubernetes.io/name": "talos-reconcile"});
        let data = json!({"pool": pool, "pool.yaml": "cluster: demo"});
        site.put(
            "ConfigMap",
            &name,
            json!({"metadata": {"labels": labels}, "data": data}),
        );

        let config = site.get(KIND, &name).unwrap()["spec"]["template"].take();
        for machine in 0..MACHINES_PER_POOL {
            let machine = format!("{name}-{machine}");
            let metadata = json!({"labels": {"cluster.x-k8s.io/deployment-name": name}});
            let spec = site.machine_spec("TalosConfig", &machine);
            site.put("Machine", &machine, json!({"metadata": metadata, "spec": spec}));
            site.put("TalosConfig", &machine, config.clone());
        }
    }
    site
}

/// Reads what `status` reads of one namespace, in as few calls as kubectl allows, and compares nothing.
fn kubectl_loop(site: &Site) {
    let kinds = "machinedeployments,machinesets,machines,clusters,kamajicontrolplanes,talosconfigtemplates,talosconfigs,\
                 kubevirtmachinetemplates,services,configmaps";
    let secrets =
        ["talos-ca", "ca", "talos-secrets", "talos-tls-cert"].map(|suffix| format!("secret/{RELEASE}-{suffix}"));
    for what in [vec![kinds.to_owned()], secrets.to_vec()] {
        let mut kubectl = command_in(site, programs::path("kubectl"));
        run(kubectl.args(["get", "-o", "json"]).args(what)).exits(0);
    }
}
