//! A Kubernetes upgrade ends on the version that it names.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(
    under_a_fixed_name_without_a_rollout_the_run_warns_check_faults_and_their_command_fixes_it,
    under_hashed_names_the_deployment_waits_for_its_template_and_the_old_one_is_pruned,
    three_machines_are_upgraded_with_at_most_four_in_any_order_of_the_releases,
);

const OLD: &str = "v1.34.9";
const OLD_KUBELET: &str = "kubelet:v1.34.9";
const NEW_KUBELET: &str = "kubelet:v1.35.6";

/// A running pool that is on the old version, as its control plane is.
fn old_pool(cluster_api: ClusterApi, template: &str, values: &str, replicas: u32) -> Site<'static> {
    let site = cluster(cluster_api);
    site.put_good_trustd();
    site.run_control_plane_at(OLD);
    site.put_pool(template, OLD, replicas);
    site.apply(values).did("created");
    site.await_running(replicas, OLD_KUBELET);
    site
}

/// A running pool on the old version, whose control plane has just been upgraded.
fn pool_to_upgrade(cluster_api: ClusterApi, template: &str, values: &str) -> Site<'static> {
    let site = old_pool(cluster_api, template, values, 2);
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
    let site = pool_to_upgrade(ClusterApi::V1_10, TEMPLATE, values);
    raise_the_deployments_version(&site);

    let report = site.apply(values).did("replaced").json();

    assert_eq!(report["rolloutBegun"], true);
    assert_eq!(report["warnings"], json!([]));
    assert_upgraded(&site, values);
}

fn under_a_fixed_name_without_a_rollout_the_run_warns_check_faults_and_their_command_fixes_it(cluster_api: ClusterApi) {
    let site = pool_to_upgrade(cluster_api, TEMPLATE, "");
    raise_the_deployments_version(&site);

    let report = site.apply("rollout: never").did("replaced").json();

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
    let site = pool_to_upgrade(ClusterApi::V1_10, TEMPLATE, "");

    let report = site.apply(&format!("version: {VERSION}")).did("replaced").json();
    site.put_pool(TEMPLATE, VERSION, 2);

    assert_eq!(report["warnings"], json!([]));
    assert_upgraded(&site, "");
}

fn under_hashed_names_the_deployment_waits_for_its_template_and_the_old_one_is_pruned(cluster_api: ClusterApi) {
    let named = |template: &str| format!("template: {{name: {template}, prune: true}}");
    let site = pool_to_upgrade(cluster_api, "hash-old", &named("hash-old"));
    site.put_pool("hash-new", VERSION, 2);
    site.let_rest();
    assert_eq!(site.list("Machine").len(), 2, "nothing is made from the old template");

    site.apply(&named("hash-new"))
        .did("created")
        .says("wake MachineDeployment");

    assert_upgraded(&site, &named("hash-new"));
    assert!(
        site.get(KIND, "hash-old").is_some(),
        "its MachineSet still referred to it"
    );
    // Later releases keep no empty MachineSet.
    if matches!(cluster_api, ClusterApi::V1_10) {
        let forget_old_sets = json!({"spec": {"revisionHistoryLimit": 0}});
        site.patch("MachineDeployment", TEMPLATE, forget_old_sets);
    }
    eventually("the old MachineSet to go", || site.list("MachineSet").len() == 1);
    site.apply(&named("hash-new")).did("configured");
    assert_eq!(site.get(KIND, "hash-old"), None);
}

/// What one commit that raises the version sets off.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// The pool's release raises the deployment's version, and starts the agent.
    Pool,
    /// The control plane's release raises the version in its spec.
    Spec,
    /// Kamaji has upgraded the control plane.
    Status,
}

/// Prints a Machine's name whenever it changes, so that even one that lives for a moment is counted.
fn watch_machines(site: &Site) -> Running {
    let mut kubectl = programs::command("kubectl");
    kubectl.arg("--kubeconfig").arg(site.folder.join("kubeconfig"));
    kubectl.arg("--cache-dir").arg(site.folder.join("kubectl-cache"));
    kubectl.args([
        "get",
        "machines",
        "--watch",
        "--no-headers",
        "--output=custom-columns=:metadata.name",
    ]);
    Running::start(&mut kubectl)
}

/// Every Machine that `watcher` has seen, once it has caught up.
fn machines_seen(site: &Site, watcher: &Running) -> BTreeSet<String> {
    let machines = site.list("Machine");
    until("kubectl to see every Machine", || {
        let seen: BTreeSet<String> = watcher.stdout().split_whitespace().map(str::to_owned).collect();
        let is_seen = |machine: &Value| seen.contains(machine["metadata"]["name"].text());
        machines.iter().all(is_seen).then_some(seen)
    })
}

/// The fourth is the one that Cluster API may make from the old template, before the agent has replaced it.
fn three_machines_are_upgraded_with_at_most_four_in_any_order_of_the_releases(cluster_api: ClusterApi) {
    let pool_first = [Step::Pool, Step::Spec, Step::Status];
    let pool_between = [Step::Spec, Step::Pool, Step::Status];
    let pool_last = [Step::Spec, Step::Status, Step::Pool];
    let rows = [
        ("apply", "", pool_first),
        ("apply", "", pool_between),
        ("apply", "", pool_last),
        ("apply", "rollout: onChange", pool_last),
        ("watch", "", pool_first),
        ("watch", "", pool_last),
    ];

    each_row_at_once(rows, |(command, values, order)| {
        let site = old_pool(cluster_api, TEMPLATE, values, 3);
        let is_watch = command == "watch";
        let _watch = is_watch.then(|| site.agent("watch", values).start());
        let watcher = watch_machines(&site);
        let old_machines = machines_seen(&site, &watcher);

        let mut agent = None;
        for step in order {
            match step {
                Step::Pool => {
                    site.put_pool(TEMPLATE, VERSION, 3);
                    // A Job takes longer to start than Cluster API takes to act.
                    site.let_rest();
                    agent = (!is_watch).then(|| site.start_apply(values));
                }
                Step::Spec => site.ask_control_plane_for(VERSION),
                Step::Status => site.report_control_plane(RELEASE, VERSION),
            }
            site.let_rest();
        }
        // No Machine boots until the agent is done, since a real one takes far longer than its run.
        if let Some(mut agent) = agent {
            keeps_secrets(&site, agent.finish()).did("replaced");
        }
        eventually("the rollout", || site.rollout_trigger().is_string());
        site.await_running(3, NEW_KUBELET);

        site.assert_no_writes(|| site.apply(values).did("unchanged"));
        let made = machines_seen(&site, &watcher).len() - old_machines.len();
        println!("{cluster_api:?}, {command} {values}, {order:?}: {made} Machines were made");
        assert!(made <= 4, "{made} Machines were made");
    });
}
