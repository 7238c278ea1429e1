//! What `render -o merged` prints, and what a bad patch does to a cluster. `src/pool/tests` tests the verdicts.

use crate::harness::*;

fn with_patches(patches: &str) -> String {
    format!("talos: {{patches: [{patches}]}}")
}

/// The documents that a node gets, which talosctl has validated.
fn merged(values: &str) -> Vec<Value> {
    let text = offline(values, &["-o", "merged"]).exits(0).stdout;
    text.split("\n---\n").map(parse).collect()
}

#[test]
fn merged_is_what_a_node_gets_and_machineconfig_is_what_is_stored() {
    let deletions = "{machine: {network: {nameservers: {$patch: delete}, searchDomains: {$patch: delete}}}}";
    let resolver = "{apiVersion: v1alpha1, kind: ResolverConfig, nameservers: [{address: 192.0.2.53}]}";
    let reservation = "{machine: {kubelet: {extraConfig: {kubeReserved: {cpu: 200m}}}}}";
    let values = with_patches(&format!("{deletions}, {resolver}, {reservation}"));

    let documents = merged(&values);

    let machine = &documents[0]["machine"];
    assert_eq!(machine["network"]["nameservers"], Value::Null);
    let reserved = json!({"cpu": "200m", "memory": "256Mi"});
    assert_eq!(machine["kubelet"]["extraConfig"]["kubeReserved"], reserved);
    assert_eq!(documents[1..], [parse(resolver)]);
    let unmerged = offline(&values, &["-o", "machineconfig"]).exits(0);
    assert_eq!(unmerged.stdout, data_of(&DEFAULT_TEMPLATE));
}

#[test]
fn without_patches_merged_is_the_machineconfig() {
    assert_eq!(merged(""), [parse(data_of(&DEFAULT_TEMPLATE))]);
}

#[test]
fn a_bad_patch_leaves_a_good_template_and_its_pool_alone() {
    let site = STAND.site();
    site.agent("apply", "").run().exits(0);
    let good = site.template();

    each_row(["{machine: {sysctl: {a.b: c}}}", "{cluster: {etcd: {}}}"], |patch| {
        site.agent("apply", &with_patches(patch)).run().exits(2);
        assert_eq!(site.template(), good);
        site.agent("check", &with_patches(patch)).run().says("talos.patches[0]");
    });
}
