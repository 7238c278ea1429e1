//! From `helm install` to a Running Machine, whose kubelet knows only its bootstrap Secret.

use super::management::site_with_pods;
use super::release::Release;
use super::tenant::Tenant;
use super::worker::Worker;
use crate::harness::*;
use crate::pool::{ClusterApi, VERSION, cluster};

const MEMORY_MIB: u64 = 8192;

const VALUES: &str = "
config:
  bootstrap: {pki: true, tenant: true}
  resources: {cpu: 2, memory: 8Gi}
  nodeLabels: {example.com/tier: batch, node.kubernetes.io/pool: md0}
  nodeTaints: [{key: example.com/dedicated, value: batch, effect: NoSchedule}]
";

#[test]
fn a_worker_joins_the_tenant_that_the_job_bootstrapped() {
    let site = site_with_pods();
    site.delete_talos_pki();
    let tenant = Tenant::start(&site);
    site.provision_cluster(&tenant.server, VERSION);
    site.put_pool(TEMPLATE, VERSION, 1);

    let release = Release::install(&site, VALUES);
    assert_eq!(release.await_job_end(), "CompletionsReached");
    let (machine, machineconfig) = until("a Machine with its bootstrap data", || {
        let machine = site.list("Machine").pop()?;
        let machineconfig = site.bootstrap_data(&machine)?;
        Some((machine, machineconfig))
    });
    let name = machine["metadata"]["name"].text();

    let provider_id = site.provision_machine(&machine);
    let mut worker = Worker::boot(name, &machineconfig, MEMORY_MIB);
    worker.join(&tenant);

    // The provider also tells Cluster API which Node is the Machine's.
    let admin = &tenant.server.admin;
    admin.patch(&worker.node.path(), &json!({"spec": {"providerID": provider_id}}));
    eventually("the Machine to be Running", || {
        site.object("Machine", name)["status"]["phase"] == "Running"
    });

    let node = until("the Node to lose the taints of a newcomer", || {
        let node = admin.get(&worker.node.path())?;
        let taints = node["spec"]["taints"].to_string();
        (!taints.contains("node.kubernetes.io/not-ready")).then_some(node)
    });
    let labels = &node["metadata"]["labels"];
    let taint = json!({"key": "example.com/dedicated", "value": "batch", "effect": "NoSchedule"});
    assert_eq!(labels["example.com/tier"], "batch");
    assert_eq!(labels["node.kubernetes.io/pool"], "md0");
    assert_eq!(node["spec"]["taints"], json!([taint]));
    assert_allocatable(&node);
}

/// The system and Kubernetes each hold back 5% of the pool's size, and eviction 7% of the memory.
fn assert_allocatable(node: &Value) {
    let allocatable = &node["status"]["allocatable"];

    // The worker has as many cores as the machine that runs this test.
    let cores: u64 = node["status"]["capacity"]["cpu"].text().parse().unwrap();
    assert_eq!(allocatable["cpu"], format!("{}m", cores * 1000 - 2 * 100));

    // 8Gi less twice 409Mi less 7% of 8Gi, to within the rounding of the kubelet's floats.
    assert_eq!(allocatable["memory"], "7130904k");
}

#[test]
fn a_worker_that_is_smaller_than_its_reservations_says_so_and_exits() {
    let rendered = cluster(ClusterApi::V1_10).render("-o machineconfig", "resources: {cpu: 2, memory: 8Gi}");
    let machineconfig = rendered.exits(0).stdout;

    let mut worker = Worker::boot("small", &machineconfig, 800);

    let finished = worker.node.await_exit();
    finished.exits(1).says("invalid Node Allocatable configuration");
}
