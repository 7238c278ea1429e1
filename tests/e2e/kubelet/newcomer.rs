//! The way of docs/kamaji.md: one `helm install`, and then only labels.

use super::management::site_with_pods;
use super::release::Release;
use super::signer;
use super::talos_node::{CONTAINER_PATCH, KUBELET_VERSION};
use super::tenant::Tenant;
use super::worker::Worker;
use crate::harness::*;
use crate::pool::{MANAGEMENT_1_10, Pool};

const SECOND: &str = "batch";

#[test]
fn two_labelled_pools_get_workers_and_so_does_one_after_the_address_has_moved() {
    let home = site_with_pods();
    let mut values = parse(&blocks_in("kamaji.md", "yaml")[0]);
    values["image"] = json!({});
    values["config"]["talos"] = json!({"patches": [parse(CONTAINER_PATCH)]});
    let _release = Release::install_fleet(&home, &values.to_string());

    let site = MANAGEMENT_1_10.stand.site();
    site.delete_talos_pki();
    let mut tenant = Tenant::start(&site);
    site.provision_cluster(&tenant.server, KUBELET_VERSION);
    site.put_pool(TEMPLATE, KUBELET_VERSION, 1);
    put_second_pool(&site);
    for pool in [TEMPLATE, SECOND] {
        set_labels(&site, pool, json!({"talos-reconcile/managed": "true"}));
    }

    until("a template", || site.get(KIND, TEMPLATE));
    let mut signer = signer::start(&site);
    let mut join_next = || {
        let mut worker = Worker::boot_next(&site);
        worker.await_running(&site, &tenant, &mut signer);
        worker
    };
    let workers = [join_next(), join_next()];
    assert!(workers.iter().any(|worker| worker.talos.name.starts_with(SECOND)));

    let address = site.move_address();
    tenant.follow_service(&site);
    // This gives the Service its load balancer again.
    site.put_pool(TEMPLATE, KUBELET_VERSION, 1);
    site.await_config(&format!("{address:?}"));
    let mut signer = signer::start(&site);
    site.scale(2);

    Worker::boot_next(&site).await_running(&site, &tenant, &mut signer);
    assert_eq!(site.revision(), 1, "a new address rolls nothing");
}

fn put_second_pool(site: &Site) {
    let mut machine = site.deployment()["spec"]["template"]["spec"].take();
    machine["bootstrap"]["configRef"]["name"] = SECOND.into();
    let spec = json!({"clusterName": RELEASE, "replicas": 1, "template": {"spec": machine}});
    site.put("MachineDeployment", SECOND, json!({"spec": spec}));
}
