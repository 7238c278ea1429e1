//! The whole product: from `helm install` to a Pod on a Talos worker, which knows only its bootstrap Secret.

use std::io::Write;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::management::site_with_pods;
use super::node::has_condition;
use super::release::Release;
use super::signer;
use super::talos_node::{CONTAINER_PATCH, KUBELET_VERSION};
use super::tenant::Tenant;
use super::worker::{MEMORY_MIB, Worker};
use crate::harness::*;
use crate::pool::Pool;

const TIER: &str = "example.com/tier";

#[test]
fn talos_joins_with_the_built_in_config() {
    let node = join_two_workers("the built-in config", json!({}));

    // The system and Kubernetes each hold back 5% of the pool's size, and eviction 7% of the memory.
    // That is 8Gi less twice 409Mi less 7% of 8Gi, to within the rounding of the kubelet's floats.
    assert_allocatable(&node, 2 * 100, "7130904k");
}

#[test]
fn talos_joins_with_a_machine_config() {
    let settings = json!({"machineConfig": fixture("own-config.yaml")});

    let node = join_two_workers("a machineConfig", settings);

    // None of the agent's reservations is added, so Talos's 384Mi and the kubelet's threshold of 100Mi apply.
    assert_allocatable(&node, 50, &format!("{}Mi", MEMORY_MIB - 384 - 100));
}

/// Joins a worker, replaces the template, and joins another. Returns the first one's Node.
fn join_two_workers(title: &str, settings: Value) -> Value {
    let site = site_with_pods();
    site.delete_talos_pki();
    let tenant = Tenant::start(&site);
    site.provision_cluster(&tenant.server, KUBELET_VERSION);
    site.put_pool(TEMPLATE, KUBELET_VERSION, 1);

    let started = Instant::now();
    let release = Release::install(&site, &values(&settings, "batch"));
    // The agent issues the PKI before it writes the template.
    until("the template", || site.get(KIND, TEMPLATE));
    let mut signer = signer::start(&site);
    let mut first = Worker::boot_next(&site);
    first.talos.await_ready(&tenant);
    let until_ready = started.elapsed();
    assert_eq!(release.await_job_end(), "CompletionsReached");
    print_times(title, until_ready, agents_share(&site));

    let node = assert_serves(&mut first, &site, &tenant, &mut signer, "batch");

    // What the real worker has just done, the probe must find possible.
    let probed = run_without_file(&site, &format!("check {TEMPLATE} --probe"));
    probed
        .says(":6443 lets the bootstrap token ask")
        .says(":50001 has a certificate from the Talos CA");

    let old_uid = site.uid();
    let new_values = values(&settings, "web");
    release.upgrade("--wait --wait-for-jobs", &new_values).exits(0);
    assert_ne!(site.uid(), old_uid);
    site.scale(2);

    let mut second = Worker::boot_next(&site);
    second.talos.await_ready(&tenant);
    assert_serves(&mut second, &site, &tenant, &mut signer, "web");

    let untouched = tenant.server.admin.get(&first.talos.path()).unwrap();
    assert!(has_condition(&untouched, "Ready"), "{untouched}");
    assert_eq!(untouched["metadata"]["labels"][TIER], "batch");
    node
}

/// The chart's values for a pool with these settings, whose Nodes have the label [`TIER`].
fn values(settings: &Value, tier: &str) -> String {
    let mut config = settings.clone();

    config["bootstrap"] = json!({"pki": true, "tenant": true});
    config["resources"] = json!({"cpu": 2, "memory": "8Gi"});
    config["nodeLabels"] = json!({TIER: tier, "node.kubernetes.io/pool": "md0"});
    config["nodeTaints"] = json!([taint()]);
    config["talos"] = json!({"patches": [parse(CONTAINER_PATCH)]});
    json!({"config": config}).to_string()
}

fn taint() -> Value {
    json!({"key": "example.com/dedicated", "value": "batch", "effect": "NoSchedule"})
}

/// Asserts all that should follow a Ready Node, and returns that Node.
fn assert_serves(worker: &mut Worker, site: &Site, tenant: &Tenant, signer: &mut Running, tier: &str) -> Value {
    worker.await_running(site, tenant, signer);

    // Talos labels a Node only once it has registered.
    let node = until("the Node to be labelled, and to lose the taints of a newcomer", || {
        let node = tenant.server.admin.get(&worker.talos.path())?;
        let is_new = node["spec"]["taints"]
            .to_string()
            .contains("node.kubernetes.io/not-ready");
        (!is_new && node["metadata"]["labels"][TIER].is_string()).then_some(node)
    });
    let labels = &node["metadata"]["labels"];
    assert_eq!(labels[TIER], tier);
    assert_eq!(labels["node.kubernetes.io/pool"], "md0");
    assert_eq!(node["spec"]["taints"], json!([taint()]));

    assert_runs_a_pod(tenant, &worker.talos.name);
    node
}

fn assert_runs_a_pod(tenant: &Tenant, node_name: &str) {
    let admin = &tenant.server.admin;
    // The tenant has neither the controller that makes this account, nor a scheduler.
    admin.apply(&json!({
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"name": "default", "namespace": "default"},
        "automountServiceAccountToken": false,
    }));
    let pods = "/api/v1/namespaces/default/pods";
    let spec = json!({"nodeName": node_name, "containers": [{"name": "idle", "image": "pause:local"}]});
    admin.post(pods, &json!({"metadata": {"name": node_name}, "spec": spec}));

    eventually("a Pod on the worker to be Ready", || {
        let pod = admin.get(&format!("{pods}/{node_name}")).unwrap();
        has_condition(&pod, "Ready")
    });
}

#[track_caller]
fn assert_allocatable(node: &Value, reserved_millicores: u64, memory: &str) {
    let allocatable = &node["status"]["allocatable"];
    // The worker has as many cores as the machine that runs this test.
    let cores: u64 = node["status"]["capacity"]["cpu"].text().parse().unwrap();
    assert_eq!(allocatable["cpu"], format!("{}m", cores * 1000 - reserved_millicores));
    assert_eq!(allocatable["memory"], memory);
}

/// From the Job's first request to the answer to its last, by the management cluster's audit log.
fn agents_share(site: &Site) -> Duration {
    let mut requests = site.requests();
    // The others are helm's.
    requests.retain(|request| request["user"]["username"] == site.user("pool-talos-reconcile-agent"));
    let times = |field: &'static str| {
        let texts = requests.iter().map(move |request| request[field].text());
        texts.map(|text| text.parse::<Timestamp>().unwrap())
    };
    let first = times("requestReceivedTimestamp").min().unwrap();
    let last = times("stageTimestamp").max().unwrap();
    last.duration_since(first).unsigned_abs()
}

fn print_times(title: &str, until_ready: Duration, agents_share: Duration) {
    // The test runner would hide what `eprintln!` prints.
    let mut stderr = std::io::stderr();
    let total = format!("{until_ready:.1?} from helm install to a Ready Node");
    writeln!(stderr, "{title}: {total}, {agents_share:.2?} in the agent").unwrap();
}
