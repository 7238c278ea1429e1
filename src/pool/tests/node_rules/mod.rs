//! What Talos's validation passes and yet makes no working Node, whether a pool key or a patch gives it.

mod kubelet;
mod machine;
mod real_kubelet;
mod real_node;

use crate::fixtures::*;

/// A pool file with one patch, which holds `machine`.
fn patch(machine: &str) -> String {
    format!("talos: {{patches: [{{machine: {machine}}}]}}\n")
}

/// A pool file with one patch, which holds these fields of the kubelet's config.
fn extra_config(fields: &str) -> String {
    patch(&format!("{{kubelet: {{extraConfig: {{{fields}}}}}}}"))
}

/// A pool file with these flags under its own key.
fn extra_args(flags: &str) -> String {
    format!("kubelet: {{extraArgs: {{{flags}}}}}\n")
}

/// Asserts that each pool file is refused with one error, which holds these words.
#[track_caller]
fn assert_refused(rows: &[(String, &str)]) {
    each_row(rows, |(values, words)| {
        outcome(values).refused().says(words).has_errors(1);
    });
}

/// Asserts that each pool file renders with one warning, which holds these words.
#[track_caller]
fn assert_warned(rows: &[(String, &str)]) {
    each_row(rows, |(values, words)| {
        outcome(values).accepted().says(words).has_warnings(1);
    });
}

/// Asserts that each pool file renders without a warning.
#[track_caller]
fn assert_accepted(rows: &[String]) {
    each_row(rows, |values| {
        outcome(values).accepted().has_warnings(0);
    });
}

#[test]
fn a_patch_that_deletes_what_the_cluster_gives_does_not_hide_a_mistake() {
    let machine = "{network: {nameservers: {$patch: delete}}, kubelet: {extraArgs: {max-pod: '1'}}}";

    assert_refused(&[(patch(machine), "did you mean max-pods?")]);
}

#[test]
fn no_message_quotes_what_could_be_a_secret() {
    let rows = [
        "talos: {registryMirrors: {a.io: {endpoints: ['https://u:hunter2@m/v2/a', 'u:hunter2@m']}}}".to_owned(),
        extra_args("max-pods: hunter2, manifest-header: hunter2, system-reserved: memory=hunter2"),
        extra_args("node-labels: 'a=hunter2!', register-with-taints: a=hunter2"),
        extra_config("maxPods: hunter2"),
        patch("{registries: {config: {a.io: {auth: {password:hunter2}}}}}"),
        patch("{registries: {config: {a.io: {auth: {password: a,hunter2}}}}}"),
        "talos: {registryConfig: {a.io: {password:hunter2}}}".to_owned(),
        "talos: {registryMirrors: {a.io: {password:hunter2}}}".to_owned(),
        patch("{files: [{op: create, path: /srv/a, content: hunter2}]}"),
    ];

    each_row(rows, |values| {
        let outcome = outcome(&values).omits("hunter2");
        assert!(outcome.errors.len() + outcome.warnings.len() > 0);
    });
}

#[test]
fn the_stock_pools_draw_no_warning() {
    assert_accepted(&[
        fixture("cozystack-values.yaml"),
        read(project("examples/gpu.yaml")),
        read(project("examples/proxmox.yaml")),
    ]);
}
