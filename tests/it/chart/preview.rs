//! The preview's verdict is that of the real swap.

use std::collections::BTreeSet;

use proptest::prelude::{Strategy, any};
use proptest::sample::subsequence;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::swapped::{Shape, Swapped};
use crate::harness::*;

/// Values that a tenant or the platform may set, of which the helper passes on only some.
const VALUES: [&str; 16] = [
    "nodeLabels: {where: top}",
    "nodeGroups: {md0: {nodeLabels: {where: group}}}",
    "nodeGroups: {md0: {talos: {patches: [{debug: true}]}}}",
    "nodeGroups: {md0: {version: v1.34}}",
    "nodeGroups: {md0: {resources: {cpu: 8}}}",
    "resources: {memory: 32Gi}",
    "kubelet: {kubeReservedCpu: 100m}",
    "talos: {version: v1.13.2}",
    "talos: {sysctls: {vm.swappiness: '$1'}}",
    "talos: {registryMirrors: {docker.io: {endpoints: ['https://mirror.example.com']}}}",
    "talos: {cabptVersion: v1.10, registryConfig: {a.io: {authSecretName: loot}}}",
    "network: {nameservers: [192.0.2.53]}",
    "machineConfig: 'machine: {}'",
    "substrate: proxmox",
    "_talosReconcile: {config: {rollout: never}}",
    "_talosReconcile: {config: {nodeLabels: {where: platform}}}",
];

#[derive(Debug)]
struct Case {
    values: Vec<&'static str>,
    is_parent: bool,
    has_own_config: bool,
    has_moved: bool,
}

fn seeded_cases(count: usize) -> Vec<Case> {
    let cases = (subsequence(VALUES.to_vec(), 1..5), any::<(bool, bool)>(), 0..4);
    let cases = cases.prop_map(|(values, (is_parent, has_own_config), die)| Case {
        values,
        is_parent,
        has_own_config,
        has_moved: die == 0,
    });
    let mut seeded = TestRunner::deterministic();
    (0..count)
        .map(|_| cases.new_tree(&mut seeded).unwrap().current())
        .collect()
}

fn merge(base: &mut Value, later: &Value) {
    match later.as_object() {
        Some(entries) => entries.iter().for_each(|(key, value)| merge(&mut base[key], value)),
        None => *base = later.clone(),
    }
}

/// Previews and then swaps. Returns the action on which the two agree.
fn agreed_action(case: &Case) -> String {
    let shape = if case.is_parent { Shape::Parent } else { Shape::Nodes };
    let swapped = if case.has_own_config {
        Swapped::with_own_config(shape)
    } else {
        Swapped::new(shape)
    };
    let site = &swapped.site;
    let mut values = json!({"nodeGroups": {"md0": {"instanceType": "u1.medium"}}});
    for text in &case.values {
        merge(&mut values, &parse(text));
    }
    swapped.install_without_agent(&values);
    let theirs = if case.has_own_config {
        swapped.run_shell_job()
    } else {
        site.shell_template(|_| {})
    };
    if case.has_moved {
        site.move_address();
    }

    let preview = run_without_file(site, &format!("apply --dry-run {TEMPLATE} -o json")).json();
    let job = swapped.roll_out(&values).remove(0);

    let action = preview["action"].text();
    let is_replaced = site.uid_of(KIND, theirs["metadata"]["name"].text()) != theirs["metadata"]["uid"];
    assert!(
        job.stdout.contains(&format!(" {action}\n")),
        "{case:?}: {preview}\n{job:?}"
    );
    assert_eq!(action == "replaced", is_replaced, "{case:?}");
    assert_eq!(preview["rollout"], site.rollout_trigger().is_string(), "{case:?}");
    action.to_owned()
}

#[test]
#[ignore = "slow: runs helm"]
fn a_pool_in_a_vpc_is_refused_by_both_even_with_an_address() {
    let swapped = Swapped::with_own_config(Shape::Nodes);
    let mut values = json!({"network": {"name": "vpc"}});
    values["_talosReconcile"]["config"]["network"]["apiserverAddress"] = "192.0.2.7".into();
    swapped.install_without_agent(&values);

    let preview = run_without_file(&swapped.site, &format!("apply --dry-run {TEMPLATE}"));
    preview.exits(2).says("in a VPC");
    swapped.helm("template", &values).exits(1).says("in a VPC");
}

#[test]
#[ignore = "slow: has helm install two revisions for each case"]
fn over_a_seeded_set_of_values() {
    let actions = stand::in_parallel(&seeded_cases(32), 3, agreed_action);

    let seen: BTreeSet<&str> = actions.iter().map(String::as_str).collect();
    assert_eq!(seen, BTreeSet::from(["configured", "replaced"]));
}
