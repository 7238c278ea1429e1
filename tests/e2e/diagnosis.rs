//! The broken pools of `tests/it/catalogue` whose state the real controllers write.

use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(
    a_machine_is_followed_from_stage_to_stage,
    the_machine_set_says_why_it_makes_no_machine,
    cabpt_says_why_a_machine_has_no_bootstrap_data,
    a_pool_whose_health_check_replaces_each_machine_cannot_scale,
    cluster_api_says_why_a_node_is_not_ready_or_not_drained,
);

/// Waits until `check` leads with these words, and returns the pool's row in `status`.
#[track_caller]
fn await_leading(site: &Site, words: &[&str]) -> Value {
    until(&format!("check to lead with {words:?}"), || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let leading = run_without_file(site, &format!("check {TEMPLATE} -o json")).json()["leading"].take();
        println!("{leading}");
        let message = leading["message"].as_str().unwrap_or_default();
        let is_expected = words.iter().all(|word| message.contains(word)) && words.is_empty() == message.is_empty();
        is_expected.then(|| run_without_file(site, "status -o json").json()["pools"][0].take())
    })
}

/// Waits until some finding has all these words.
#[track_caller]
fn await_finding(site: &Site, words: &[&str]) {
    eventually(&format!("check to find {words:?}"), || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let findings = run_without_file(site, &format!("check {TEMPLATE}")).stdout;
        findings
            .lines()
            .any(|line| words.iter().all(|word| line.contains(word)))
    });
}

pub fn empty_pool(cluster_api: ClusterApi) -> Site<'static> {
    let site = running_pool(cluster_api, "", 0);
    site.put_good_trustd();
    site.put_tenant(&HEALTHY_TENANT);
    put_pool_file(&site, "md0", "");
    site
}

fn a_machine_is_followed_from_stage_to_stage(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    await_leading(&site, &[]);

    site.scale(1);
    await_leading(&site, &["has had no infrastructure for"]);

    let machine = site.list("Machine").remove(0);
    let infrastructure = machine["spec"]["infrastructureRef"]["name"].text();
    let failure = json!({
        "type": "Ready",
        "status": "False",
        "severity": "Error",
        "reason": "NoCapacity",
        "message": "the hypervisor is full",
        "lastTransitionTime": "2020-01-01T00:00:00Z",
    });
    site.set_status("StandMachine", infrastructure, json!({"conditions": [failure]}));
    let row = await_leading(&site, &["has had no infrastructure for", "the hypervisor is full"]);
    assert_eq!(row["canScale"], false);

    site.set_status("StandMachine", infrastructure, json!({"conditions": null}));
    site.provision_machine(&machine);
    let row = await_leading(&site, &["has had no Node for"]);
    assert_eq!(row["canScale"], true, "the pool has only just become short");

    site.delete("Machine", machine["metadata"]["name"].text());
    site.await_running(1, "");
    let row = await_leading(&site, &[]);
    assert_eq!(row["machines"], json!({"wanted": 1, "ready": 1, "outdated": 0}));
}

fn the_machine_set_says_why_it_makes_no_machine(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    site.set_status(CONTROL_PLANE, RELEASE, json!({"version": "v1.35.0"}));

    site.scale(2);

    await_finding(&site, &["has 0 of its 2 Machines, and MachineSet", "is upgrading"]);
    let row = await_leading(&site, &["runs v1.35.0 and not yet v1.35.6"]);
    assert_eq!(row["canScale"], false);
}

fn cabpt_says_why_a_machine_has_no_bootstrap_data(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    let mut spec = site.template()["spec"].take();
    spec["template"]["spec"]["strategicPatches"] = json!(["machine: {pasword: x}"]);
    site.delete(KIND, TEMPLATE);
    site.put(KIND, TEMPLATE, json!({"spec": spec}));

    site.scale(1);

    await_finding(&site, &["CABPT could not generate the config", "pasword"]);
    // The agent's own verdict comes earlier on the way to a Node.
    let row = await_leading(&site, &["makes no Node", "pasword"]);
    assert_eq!(row["canScale"], false);
}

fn a_pool_whose_health_check_replaces_each_machine_cannot_scale(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    site.scale(1);
    let first = provision_a_machine_other_than(&site, "");
    await_leading(&site, &["has had no Node for"]);
    // In place of waiting for two hours. The controller keeps the time for as long as the state lasts.
    backdate_shortage(&site);

    put_health_check(&site);
    let successor = provision_a_machine_other_than(&site, &first);

    await_finding(&site, &[&successor, "give it time"]);
    let row = await_leading(&site, &["has been short of Machines for 2h"]);
    assert_eq!(row["canScale"], false);
}

/// Returns the name of the Machine, whose Node never comes.
fn provision_a_machine_other_than(site: &Site, earlier: &str) -> String {
    let machine = until("a new Machine with its bootstrap data", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        let is_new = |machine: &Value| machine["metadata"]["name"] != earlier && site.bootstrap_data(machine).is_some();
        site.list("Machine").into_iter().find(is_new)
    });
    site.provision_machine(&machine);
    machine["metadata"]["name"].text().to_owned()
}

pub fn backdate_shortage(site: &Site) {
    site.let_rest();
    let mut status = site.deployment()["status"].take();
    // v1beta1 keeps the newer conditions apart.
    let pointer = if status["v1beta2"].is_object() {
        "/v1beta2/conditions"
    } else {
        "/conditions"
    };
    let conditions = status.pointer_mut(pointer).unwrap().as_array_mut().unwrap();
    let available = conditions
        .iter_mut()
        .find(|condition| condition["type"] == "Available")
        .unwrap();
    assert_eq!(available["status"], "False");
    let two_hours_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2);
    available["lastTransitionTime"] = format!("{two_hours_ago:.0}").into();
    site.set_status("MachineDeployment", TEMPLATE, status);
}

/// With the shortest time for a Node to come that Cluster API allows.
fn put_health_check(site: &Site) {
    let selector = json!({"matchLabels": {"cluster.x-k8s.io/deployment-name": TEMPLATE}});
    let mut spec = json!({"clusterName": RELEASE, "selector": selector});
    if site.stand.crds.next {
        spec["checks"] = json!({"nodeStartupTimeoutSeconds": 30});
    } else {
        spec["nodeStartupTimeout"] = "30s".into();
    }
    site.admin.apply(&json!({
        "apiVersion": site.stand.crds.api_version("Machine"),
        "kind": "MachineHealthCheck",
        "metadata": {"name": TEMPLATE, "namespace": site.namespace},
        "spec": spec,
    }));
}

fn cluster_api_says_why_a_node_is_not_ready_or_not_drained(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    site.scale(1);
    site.await_running(1, "");
    let machine = site.list("Machine").remove(0);
    let name = machine["metadata"]["name"].text();
    let set_ready = |status: &str| {
        let ready = json!({"type": "Ready", "status": status, "message": "cni plugin not initialized"});
        let patch = json!({"status": {"conditions": [ready]}});
        TENANT.admin.patch(&format!("/api/v1/nodes/{name}/status"), &patch);
    };

    set_ready("False");
    await_leading(
        &site,
        &[name, "has had no ready Node for", "cni plugin not initialized"],
    );

    set_ready("True");
    put_pod_that_may_not_be_evicted(name);
    site.scale(0);
    eventually("a blocked drain", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let report = check_an_hour_later(&site);
        report.contains(&format!("Machine {name} has been deleting for")) && report.contains("disruption budget")
    });
}

fn put_pod_that_may_not_be_evicted(node: &str) {
    let admin = &TENANT.admin;
    let metadata = json!({"name": node, "namespace": "default", "labels": {"on": node}});
    admin.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    let spec = json!({"nodeName": node, "serviceAccountName": node, "containers": [{"name": "a", "image": "a"}]});
    admin.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    admin.patch(
        &format!("/api/v1/namespaces/default/pods/{node}/status"),
        &json!({"status": status}),
    );

    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"on": node}}});
    admin.apply(&json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}));
    // The tenant has no controller that would say so.
    let path = format!("/apis/policy/v1/namespaces/default/poddisruptionbudgets/{node}/status");
    admin.patch(&path, &json!({"status": {"observedGeneration": 1}}));
}

fn check_an_hour_later(site: &Site) -> String {
    let mut check = site.agent("check", "");
    shift_clock(&mut check, "+3600");
    check.run().stdout
}
