//! The real controllers judge `status`: a pool for which it says yes must grow, and one for which it says no must not.

use std::time::Duration;

use crate::diagnosis::{backdate_shortage, empty_pool};
use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(a_yes_grows_and_a_no_does_not);

/// Longer than the controllers take for one step. Some of these pools never come to rest.
const STEP: Duration = Duration::from_secs(3);
const GROWS: bool = true;
const STAYS: bool = false;
const JSON_PATCH: &str = "- {op: replace, path: /machine/sysctls, value: {vm.swappiness: '1'}}";

/// A way to spoil a pool of one Machine, and what then becomes of it.
type Way = (&'static str, bool, fn(&Site));

const WAYS: [Way; 24] = [
    ("healthy", GROWS, |_| {}),
    ("spec.paused", GROWS, |site| {
        site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"paused": true}}));
    }),
    ("a paused deployment", STAYS, |site| {
        site.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""))
    }),
    ("a paused MachineSet", STAYS, |site| {
        site.set_pause_annotation("MachineSet", &name_of_only(site, "MachineSet"), Some(""))
    }),
    ("a paused Cluster", STAYS, |site| site.set_cluster_paused(true)),
    ("a paused control plane", GROWS, |site| {
        site.set_pause_annotation(CONTROL_PLANE, RELEASE, Some(""))
    }),
    ("a paused Machine", GROWS, |site| {
        site.set_pause_annotation("Machine", &name_of_only(site, "Machine"), Some(""))
    }),
    ("a namespace that is being deleted", STAYS, |site| {
        site.admin.delete(&format!("/api/v1/namespaces/{}", site.namespace))
    }),
    ("a deployment that is being deleted", STAYS, |site| {
        site.add_finalizer("MachineDeployment", TEMPLATE);
        site.delete("MachineDeployment", TEMPLATE);
    }),
    ("a Node that went down", GROWS, |site| lose_node(site, "Unknown")),
    ("a Node that is not ready", GROWS, |site| lose_node(site, "False")),
    ("no template", STAYS, |site| site.delete(KIND, TEMPLATE)),
    ("no infrastructure template", STAYS, |site| {
        site.delete("StandMachineTemplate", TEMPLATE)
    }),
    ("infrastructure that is no longer ready", GROWS, |site| {
        let unready = json!({"type": "Ready", "status": "False", "severity": "Error", "reason": "Gone", "lastTransitionTime": "2020-01-01T00:00:00Z"});
        site.set_status("StandCluster", RELEASE, json!({"conditions": [unready]}));
    }),
    ("a control plane that is upgrading", STAYS, |site| {
        site.ask_control_plane_for("v1.36.0")
    }),
    ("the same, with that check skipped", GROWS, |site| {
        site.ask_control_plane_for("v1.36.0");
        skip_checks(site, "KubeadmVersionSkew, ControlPlaneIsStable");
    }),
    ("a control plane behind the deployment", STAYS, |site| {
        site.run_control_plane_at("v1.34.0")
    }),
    ("the same, with every check skipped", GROWS, |site| {
        site.run_control_plane_at("v1.34.0");
        skip_checks(site, "All");
    }),
    ("a patch that CABPT cannot decode", STAYS, |site| {
        let mut spec = site.template()["spec"]["template"]["spec"].take();
        spec["strategicPatches"] = json!(["machine: {pasword: x}"]);
        put_template(site, &spec);
    }),
    ("a generated config", GROWS, |site| {
        generate(site, json!({"generateType": "worker", "talosVersion": "v1.13"}))
    }),
    ("an unknown generateType", STAYS, |site| {
        generate(site, json!({"generateType": "workers"}))
    }),
    ("a talosVersion that is none", STAYS, |site| {
        generate(site, json!({"generateType": "worker", "talosVersion": "latest"}))
    }),
    ("a JSON patch for Talos 1.11", GROWS, |site| {
        generate(
            site,
            json!({"generateType": "join", "talosVersion": "v1.11", "strategicPatches": [JSON_PATCH]}),
        )
    }),
    ("a JSON patch for Talos 1.12", STAYS, |site| {
        generate(
            site,
            json!({"generateType": "worker", "talosVersion": "v1.12", "configPatches": parse(JSON_PATCH)}),
        )
    }),
];

fn a_yes_grows_and_a_no_does_not(cluster_api: ClusterApi) {
    let outcomes = stand::in_parallel(&WAYS, 8, |(way, grows, spoil)| {
        let site = empty_pool(cluster_api);
        site.scale(1);
        site.await_running(1, "");
        spoil(&site);
        let mut row = Value::Null;
        // The controllers' conditions follow a moment later.
        for _ in 0..4 {
            std::thread::sleep(STEP);
            row = status_of(&site);
            if row["canScale"] == *grows {
                break;
            }
        }
        let has_grown = scales_up(&site, *grows);

        let agrees = row["canScale"] == has_grown && has_grown == *grows;
        (!agrees).then(|| format!("{way}: grew is {has_grown}, and status says {row}"))
    });

    let disagreements: Vec<String> = outcomes.into_iter().flatten().collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
#[ignore = "runs with --all: waits a minute for Cluster API to give its connection up"]
fn a_cluster_whose_kubeconfig_has_stopped_working_is_a_no_and_does_not_grow() {
    let tenant = stand::Server::start(&[]);
    let site = management(ClusterApi::V1_10).site(&tenant, VERSION);
    site.put_pool(TEMPLATE, VERSION, 0);
    site.apply("").did("created");
    site.put_good_trustd();
    eventually("a yes", || status_of(&site)["canScale"] == true);

    drop(tenant);
    std::thread::sleep(Duration::from_secs(50));

    eventually("a no", || status_of(&site)["canScale"] == false);
    assert!(status_of(&site)["cause"].text().contains("Cluster API has not reached"));
    assert!(!scales_up(&site, STAYS));
}

/// Asked under the stand's admin, since the site's own account may be going with its namespace.
fn status_of(site: &Site) -> Value {
    let kubeconfig = site.write(
        "admin",
        &site.kubeconfig(&site.admin.url, &site.stand.server.admin_token),
    );
    let words = format!("status -o json --kubeconfig {}", kubeconfig.display());
    run_without_file(site, &words).json()["pools"][0].take()
}

/// Whether the pool gets a second Machine with a Node. One that `is_expected_to` is given much longer.
fn scales_up(site: &Site, is_expected_to: bool) -> bool {
    site.scale(2);
    let has_grown = || {
        site.boot_machines(&TENANT);
        std::thread::sleep(STEP);
        let machines = site.list("Machine");
        machines
            .iter()
            .filter(|machine| machine["status"]["nodeRef"].is_object())
            .count()
            == 2
    };
    let rounds = if is_expected_to { 30 } else { 4 };
    (0..rounds).any(|_| has_grown())
}

fn name_of_only(site: &Site, kind: &str) -> String {
    site.list(kind)[0]["metadata"]["name"].text().to_owned()
}

/// As if two hours ago.
fn lose_node(site: &Site, ready: &str) {
    let status = json!({"status": {"conditions": [{"type": "Ready", "status": ready}]}});
    TENANT.admin.patch(
        &format!("/api/v1/nodes/{}/status", name_of_only(site, "Machine")),
        &status,
    );
    backdate_shortage(site);
}

fn skip_checks(site: &Site, checks: &str) {
    let annotations = json!({"machineset.cluster.x-k8s.io/skip-preflight-checks": checks});
    site.patch(
        "MachineDeployment",
        TEMPLATE,
        json!({"metadata": {"annotations": annotations}}),
    );
}

fn put_template(site: &Site, spec: &Value) {
    site.delete(KIND, TEMPLATE);
    site.put(KIND, TEMPLATE, json!({"spec": {"template": {"spec": spec}}}));
}

/// Makes it a pool under a Talos control plane, with no pool file.
fn generate(site: &Site, spec: Value) {
    site.delete("Secret", "md0-agent");
    // CABPT makes its own PKI, and would take these for a part of it.
    site.delete("Secret", KUBERNETES_CA);
    site.put_talos_control_plane(VERSION);
    put_template(site, &spec);
}
