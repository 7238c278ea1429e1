//! Pools whose Machines wait, or keep being replaced.

use super::*;

fn put_young_machine(site: &Site) {
    set_replicas(site, 1);
    put_machine_with(site, "young", TEMPLATE, json!({"phase": "Provisioned"}));
}

fn set_available(site: &Site, status: &str, since: &str) {
    let available = condition("Available", status, since, "0 available replicas");
    site.set_status("MachineDeployment", TEMPLATE, json!({"conditions": [available]}));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_machine_that_has_waited_long() {
    assert_catalogue(&[
        (
            "fault machines: stuck has had no bootstrap data for",
            CANNOT_SCALE,
            |site| {
                put_stuck_machine(site, "Pending", "BootstrapConfigReady", "waiting");
            },
        ),
        ("fault machines: d: 0/3 nodes have the memory", CANNOT_SCALE, |site| {
            put_stuck_machine(site, "Provisioning", "InfrastructureReady", "0/3 nodes have the memory");
        }),
        ("fault machines: : quota exceeded", CANNOT_SCALE, |site| {
            put_machine_with(
                site,
                "failed",
                TEMPLATE,
                json!({"phase": "Failed", "failureMessage": "quota exceeded"}),
            );
        }),
        ("fault machines: stuck has had no Node for", CANNOT_SCALE, |site| {
            put_stuck_machine(site, "Provisioned", "NodeHealthy", "waiting");
        }),
        ("fault machines: stuck has had no Node for", CAN_SCALE, |site| {
            put_stuck_machine(site, "Provisioned", "NodeHealthy", "waiting");
            // Creation times are whole seconds.
            std::thread::sleep(std::time::Duration::from_millis(1100));
            put_machine(site, "running", TEMPLATE);
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_young_machine_is_judged_by_how_long_its_pool_has_been_short() {
    assert_catalogue(&[
        ("warning machines: young has had no Node for", CAN_SCALE, |site| {
            put_young_machine(site);
            set_available(site, "False", &format!("{:.0}", jiff::Timestamp::now()));
        }),
        ("fault machines: has been short of Machines for", CANNOT_SCALE, |site| {
            put_young_machine(site);
            set_available(site, "False", LONG_AGO);
        }),
        // With `maxUnavailable`, a pool can be short for ever and still be available.
        ("warning machines: young has had no Node for", UNKNOWN, |site| {
            put_young_machine(site);
            set_available(site, "True", LONG_AGO);
        }),
        ("warning machines: young has had no Node for", CAN_SCALE, |site| {
            put_machine(site, "running", TEMPLATE);
            put_young_machine(site);
            set_available(site, "False", LONG_AGO);
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_machine_that_has_had_its_node() {
    assert_catalogue(&[
        ("warning machines: has been updating in place for", CAN_SCALE, |site| {
            let conditions = json!([condition("Updating", "True", LONG_AGO, "no talosconfig")]);
            put_machine_with(
                site,
                "a",
                TEMPLATE,
                json!({"nodeRef": {"name": "a"}, "conditions": conditions}),
            );
            assert_eq!(
                run_without_file(site, "status -o json").json()["pools"][0]["machines"]["outdated"],
                1
            );
        }),
        ("fault machines: d: * Node.Ready: no CNI", CAN_SCALE, |site| {
            let conditions = json!([condition("NodeReady", "False", LONG_AGO, "* Node.Ready: no CNI")]);
            let status = json!({"phase": "Running", "nodeRef": {"name": "a"}, "conditions": conditions});
            put_machine_with(site, "unready", TEMPLATE, status);
        }),
        ("fault machines: d: Drain not completed yet", CAN_SCALE, |site| {
            let conditions = json!([condition("Deleting", "True", LONG_AGO, "Drain not completed yet")]);
            let status = json!({"phase": "Deleting", "nodeRef": {"name": "old"}, "conditions": conditions});
            put_machine_with(site, "old", TEMPLATE, status);
            site.add_finalizer("Machine", "old");
            site.delete("Machine", "old");
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_pool_that_has_its_machines_and_is_rolling() {
    assert_catalogue(&[
        (
            "fault machines: MachineSet new says: quota exceeded",
            CANNOT_SCALE,
            |site| {
                put_machine(site, "running", TEMPLATE);
                let labels = json!({"cluster.x-k8s.io/deployment-name": TEMPLATE});
                site.put(
                    "MachineSet",
                    "new",
                    json!({"metadata": {"labels": labels}, "spec": {"replicas": 1}}),
                );
                let refused = condition("MachinesCreated", "False", LONG_AGO, "quota exceeded");
                site.set_status("MachineSet", "new", json!({"conditions": [refused]}));
            },
        ),
        ("warning machines: young has been deleting for", UNKNOWN, |site| {
            put_machine(site, "running", TEMPLATE);
            put_young_machine(site);
            site.add_finalizer("Machine", "young");
            site.delete("Machine", "young");
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn an_old_node_that_is_down_says_nothing_of_new_ones() {
    let site = discoverable_site();
    let conditions = json!([condition("NodeReady", "Unknown", LONG_AGO, "Kubelet stopped posting")]);
    put_machine_with(
        &site,
        "down",
        TEMPLATE,
        json!({"nodeRef": {"name": "down"}, "conditions": conditions}),
    );
    put_machine(&site, "running", TEMPLATE);
    set_available(&site, "False", LONG_AGO);
    let can_scale = || run_without_file(&site, "status -o json").json()["pools"][0]["canScale"].as_bool();
    assert_eq!(can_scale(), CAN_SCALE);

    put_young_machine(&site);

    assert_eq!(can_scale(), UNKNOWN);
}
