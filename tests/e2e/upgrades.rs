//! A Kubernetes upgrade ends on the version that it names.

use crate::harness::*;
use crate::pool::*;

const OLD: &str = "v1.34.9";
const OLD_KUBELET: &str = "kubelet:v1.34.9";
const NEW_KUBELET: &str = "kubelet:v1.35.6";

/// A running pool on the old version, whose control plane has just been upgraded.
fn pool_to_upgrade(template: &str, values: &str) -> Site<'static> {
    let site = cluster();
    site.put_good_trustd();
    site.run_control_plane_at(OLD);
    site.put_pool(template, OLD, 2);
    site.apply(&format!("{values}\nversion: {OLD}")).did("created");
    site.await_running(2, OLD_KUBELET);
    site.run_control_plane_at(VERSION);
    site
}

/// Does what a chart does before its Job has run, and waits for the first Machine that says the new version.
fn raise_the_deployments_version(site: &Site) {
    site.put_pool(TEMPLATE, VERSION, 2);
    eventually("a third Machine", || site.machine_configs().len() == 3);
}

#[track_caller]
fn assert_upgraded(site: &Site, values: &str) {
    site.await_running(2, NEW_KUBELET);
    for machine in site.list("Machine") {
        assert_eq!(machine["spec"]["version"], VERSION);
    }
    site.check(values).exits(0).says("2 of 2 Machines have today's config");
}

#[test]
fn under_a_fixed_name_on_change_rolls_the_early_machines_too() {
    let values = "rollout: onChange";
    let site = pool_to_upgrade(TEMPLATE, values);
    raise_the_deployments_version(&site);

    let report = site.apply(values).did("replaced").json();

    assert_eq!(report["rolloutBegun"], true);
    assert_eq!(report["warnings"], json!([]));
    assert_upgraded(&site, values);
}

#[test]
fn under_a_fixed_name_without_a_rollout_the_run_warns_check_faults_and_their_command_fixes_it() {
    let site = pool_to_upgrade(TEMPLATE, "");
    raise_the_deployments_version(&site);

    let report = site.apply("").did("replaced").json();

    let warning = report["warnings"][0].text();
    assert!(warning.contains("run kubelet v1.34.9, not v1.35.6"), "{warning}");
    site.await_running(2, "");
    let check = site.check("").exits(1);
    check.says("says v1.35.6, but its config runs kubelet v1.34.9; fix: roll the pool: kubectl");

    site.let_rest();
    site.run_kubectl_command_in(warning);
    assert_upgraded(&site, "");
}

#[test]
fn under_a_fixed_name_the_template_first_needs_no_rollout() {
    let site = pool_to_upgrade(TEMPLATE, "");

    let report = site.apply("").did("replaced").json();
    site.put_pool(TEMPLATE, VERSION, 2);

    assert_eq!(report["warnings"], json!([]));
    assert_upgraded(&site, "");
}

#[test]
fn under_hashed_names_the_deployment_waits_for_its_template_and_the_old_one_is_pruned() {
    let named = |template: &str| format!("template: {{name: {template}, prune: true}}");
    let site = pool_to_upgrade("hash-old", &named("hash-old"));
    site.put_pool("hash-new", VERSION, 2);
    site.let_rest();
    assert_eq!(site.list("Machine").len(), 2, "nothing is made from the old template");

    site.apply(&named("hash-new"))
        .did("created")
        .says("wake MachineDeployment");

    assert_upgraded(&site, &named("hash-new"));
    assert!(
        site.get(KIND, "hash-old").is_some(),
        "its MachineSet still refers to it"
    );
    let forget_old_sets = json!({"spec": {"revisionHistoryLimit": 0}});
    site.patch("MachineDeployment", TEMPLATE, forget_old_sets);
    eventually("the old MachineSet to go", || site.list("MachineSet").len() == 1);
    site.apply(&named("hash-new")).did("configured");
    assert_eq!(site.get(KIND, "hash-old"), None);
}
