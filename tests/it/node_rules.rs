//! When the node rules are applied. The rules themselves are tested in `src/pool/tests/node_rules`.

use crate::harness::*;

#[test]
fn a_mistake_that_needs_no_cluster_is_refused_before_anything_is_awaited_or_created() {
    let site = STAND.site();
    site.delete_talos_pki();
    let rows = [
        "version: v1.30.4",
        "resources: {cpu: 1, memory: 550Mi}",
        "nodeTaints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]",
        "kubelet: {extraArgs: {kubeconfig: x}}",
        "talos: {patches: [{machine: {kubelet: {extraConfig: {port: 1}}}}]}",
        "talos: {patches: [{machine: {files: [{op: create, path: /srv/a, content: a}]}}]}",
    ];

    each_row(rows, |mistake| {
        let values = format!("bootstrap: {{pki: true}}\n{mistake}");
        let refused = site.assert_no_writes(|| site.apply(&values));
        refused.failed(2, "InvalidPool");
    });
}

#[test]
fn a_patched_kubelet_may_not_be_ahead_of_the_control_plane() {
    let site = STAND.site();
    let values = "talos: {patches: [{machine: {kubelet: {image: 'r.example.com/kubelet:v1.36.2'}}}]}";

    let refused = site.assert_no_writes(|| site.dry_run(values).json().run());

    refused.failed(5, "VersionSkew").says("kubelet v1.36.2 is ahead");
}

#[test]
fn check_reports_a_doubtful_flag_although_the_control_plane_is_too_new() {
    let values = "kubelet: {extraArgs: {brand-new: a}}\nversion: v1.30.4\ntalos: {version: v1.12.6}";

    STAND.site().check(values).says("yours exits unless it has it");
}
