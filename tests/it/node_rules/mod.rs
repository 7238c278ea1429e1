//! What Talos's validation passes and yet makes no working Node, whether a pool key or a patch gives it.

mod kubelet;
mod machine;
mod real_kubelet;

use crate::harness::*;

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
        let refused = offline(values, &[]).exits(2).says(words);
        assert_eq!(refused.stderr.matches("ERROR").count(), 1, "{}", refused.stderr);
        assert_eq!(refused.stdout, "");
    });
}

/// Asserts that each pool file renders with one warning, which holds these words.
#[track_caller]
fn assert_warned(rows: &[(String, &str)]) {
    each_row(rows, |(values, words)| {
        let warned = offline(values, &[]).exits(0).says(words);
        assert_eq!(warned.stderr.matches("WARN").count(), 1, "{}", warned.stderr);
    });
}

/// Asserts that each pool file renders without a warning.
#[track_caller]
fn assert_accepted(rows: &[String]) {
    each_row(rows, |values| {
        assert_eq!(offline(values, &[]).exits(0).stderr, "");
    });
}

#[test]
fn a_mistake_that_needs_no_cluster_is_refused_before_anything_is_awaited_or_created() {
    let site = STAND.site();
    site.delete_talos_pki();
    let rows = [
        "version: v1.30.4".to_owned(),
        "resources: {cpu: 1, memory: 550Mi}".to_owned(),
        "nodeTaints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]".to_owned(),
        extra_args("kubeconfig: x"),
        extra_config("port: 1"),
        patch("{files: [{op: create, path: /srv/a, content: a}]}"),
    ];

    each_row(rows, |mistake| {
        let values = format!("bootstrap: {{pki: true}}\n{mistake}");
        let refused = site.assert_no_writes(|| site.apply(&values));
        refused.failed(2, "InvalidPool");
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
        patch("{files: [{op: create, path: /srv/a, content: hunter2}]}"),
    ];

    each_row(rows, |values| {
        let messages = offline(&values, &[]).stderr;
        assert!(!messages.is_empty());
        assert!(!messages.contains("hunter2"), "{messages}");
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
