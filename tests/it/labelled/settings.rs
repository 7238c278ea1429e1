//! The layers of a labelled pool's settings, and the commands that must see the same.

use super::*;

const FLEET_SECRET: &str = "agent";

/// Stores the agent's own pool file as the chart does.
fn put_own_file(site: &Site, values: &str) {
    let labels = json!({"app.kubernetes.io/name": "talos-reconcile", "talos-reconcile/fleet": "true"});
    site.put(
        "Secret",
        FLEET_SECRET,
        json!({"metadata": {"labels": labels}, "data": {"pool.yaml": encode(values)}}),
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_deployments_file_wins_over_the_clusters_and_that_over_the_agents_for_every_command() {
    let site = healthy_site();
    put_labelled(&site, "md0");
    put_own_file(&site, "nodeLabels: {a: agent, b: agent, c: agent}");
    put_settings(&site, "Cluster", RELEASE, "nodeLabels: {b: cluster, c: cluster}");
    site.put_secret("own", &[("pool.yaml", "nodeLabels: {c: pool}")]);
    site.patch(
        "MachineDeployment",
        TEMPLATE,
        json!({"metadata": {"annotations": {"talos-reconcile/secret": "own"}}}),
    );

    let agent = FleetAgent::start(&site, &format!("--secret {FLEET_SECRET}"));
    agent.await_gauge("can_scale", TEMPLATE, 1);
    let labels = site.config()["machine"]["nodeLabels"].take();
    assert_eq!([&labels["a"], &labels["b"], &labels["c"]], ["agent", "cluster", "pool"]);
    put_own_file(&site, "nodeLabels: {a: edited}");
    site.await_config("edited");
    agent.stop(&site);

    run_without_file(&site, "status --strict").exits(0).says("current");
    run_without_file(&site, &format!("check {TEMPLATE} --strict"))
        .exits(0)
        .says("is up to date");
    run_without_file(&site, "apply --dry-run --all --exit-code").exits(0);
    let next = site.write("next.yaml", "nodeLabels: {a: previewed}");
    let preview = format!("apply --dry-run --all --exit-code -f {}", next.display());
    site.assert_no_writes(|| run_without_file(&site, &preview).exits(3).says("a: previewed"));

    put_settings(&site, "Cluster", RELEASE, "nodeLabels: {b: later}");
    run_without_file(&site, &format!("apply {TEMPLATE} -o json")).did("replaced");
    assert!(config_of(&site, TEMPLATE).contains("a: edited") && config_of(&site, TEMPLATE).contains("b: later"));
}

#[test]
fn a_file_on_the_agents_disk_is_followed_and_other_commands_ask_for_it() {
    let site = healthy_site();
    put_labelled(&site, "md0");
    let file = site.write("own.yaml", "installDisk: /dev/first");
    let agent = FleetAgent::start(&site, "-f own.yaml");
    site.await_config("/dev/first");
    site.write("own.yaml", "installDisk: /dev/second");
    site.await_config("/dev/second");
    agent.stop(&site);

    site.assert_no_writes(|| {
        run_without_file(&site, &format!("apply {TEMPLATE}"))
            .exits(2)
            .says("pass that file with -f")
    });
    run_without_file(&site, &format!("apply {TEMPLATE} -o json -f {}", file.display())).did("unchanged");
}

#[test]
fn after_a_bad_edit_the_last_good_settings_still_follow_the_cluster() {
    let site = healthy_site();
    put_labelled(&site, "md0");
    put_settings(&site, "MachineDeployment", TEMPLATE, CHANGED);
    let agent = FleetAgent::start(&site, "");
    agent.await_gauge("can_scale", TEMPLATE, 1);

    put_settings(&site, "MachineDeployment", TEMPLATE, "instalDisk: /dev/sdc");

    agent.await_gauge("pool_file_valid", TEMPLATE, 0);
    await_warning(&site, TEMPLATE, "did you mean installDisk?");
    site.await_config(&site.move_address());
    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
fn a_file_that_is_named_and_missing_is_waited_for() {
    let site = healthy_site();
    site.put_deployment(TEMPLATE);
    put_settings(&site, "MachineDeployment", TEMPLATE, CHANGED);
    site.delete("ConfigMap", &format!("{TEMPLATE}-settings"));
    put_labelled(&site, "md0");
    let _agent = FleetAgent::start(&site, "");

    await_warning(&site, TEMPLATE, "-settings does not exist");

    assert_eq!(site.get(KIND, TEMPLATE), None);
    put_settings(&site, "MachineDeployment", TEMPLATE, CHANGED);
    site.await_config("/dev/sdb");
}
