//! What a patch is told before it is stored.
//!
//! `tests/e2e/patches` holds these verdicts to Talos's own code.

use crate::fixtures::*;

fn with_patches(patches: &str) -> String {
    format!("talos: {{patches: [{patches}]}}")
}

/// A document of this kind, with these fields.
fn document(kind: &str, fields: &str) -> String {
    format!("{{apiVersion: v1alpha1, kind: {kind}, {fields}}}")
}

/// Asserts that each list of patches is refused with exactly one error, which holds these words.
#[track_caller]
fn assert_refused(rows: &[(&str, &str)]) {
    each_row(rows, |(patches, words)| {
        outcome(&with_patches(patches)).says(words).refused().has_errors(1);
    });
}

#[test]
fn unknown_keys_are_refused_with_their_path_and_a_suggestion() {
    assert_refused(&[
        (
            "{}, {machine: {kubelet: {extraMount: []}}}",
            "talos.patches[1].machine.kubelet.extraMount: unknown key in Talos 1.13; did you mean extraMounts?",
        ),
        (
            "{machine: {kernel: {modules: [{name: a}, {name: b, options: []}]}}}",
            "machine.kernel.modules[1].options: unknown key in Talos 1.13; the keys here are name, parameters",
        ),
        (
            &document("UserVolumConfig", "name: a"),
            "did you mean UserVolumeConfig?",
        ),
        (
            "{machine: {}, apiVersion: v1alpha1, kind: ZswapConfig}",
            "put a line with `---` between them",
        ),
    ]);
}

#[test]
fn wrong_types_are_refused() {
    let rule = "name: a, portSelector: {protocol: tcp, ports: ['80']}";
    assert_refused(&[
        ("{machine: {kernel: {modules: [zfs]}}}", "modules[0]: has another shape"),
        ("{machine: {time: {bootTimeout: 30}}}", "a duration with its unit"),
        ("{machine: {kubelet: {extraArgs: [--v=2]}}}", "give a map"),
        (
            "{machine: {kubelet: {extraArgs: {v: {a: 1}}}}}",
            "extraArgs.v: has another shape",
        ),
        (
            "{machine: {files: [{op: create, path: /var/a, permissions: '0600'}]}}",
            "files[0].permissions: has the wrong type",
        ),
        (&document("NetworkRuleConfig", rule), "a port without quotes"),
    ]);
}

#[test]
fn a_merge_that_would_fail_is_refused() {
    assert_refused(&[
        (
            "{machine: {kubelet: {extraConfig: {kubeReserved: {cpu: 1}}}}}",
            "kubeReserved.cpu: is a whole number, and Talos cannot merge that over text; quote it",
        ),
        (
            "{machine: {sysctls: {a.b: {$patch: delete}}}}",
            "names a key that the config does not have",
        ),
        (
            "{machine: {network: {extraHostEntries: [{ip: 192.0.2.1, $patch: delete}]}}}",
            "names an item that the config does not have",
        ),
        (
            &document("ZswapConfig", "$patch: delete"),
            "names a document that the config does not have",
        ),
    ]);
}

#[test]
fn a_config_that_a_node_would_not_validate_is_refused() {
    let volume = |provisioning: &str| {
        let fields = format!("name: a, provisioning: {{diskSelector: {{match: 'true'}}, {provisioning}}}");
        document("UserVolumeConfig", &fields)
    };
    assert_refused(&[
        (&volume("grow: true"), "needs provisioning.minSize or"),
        (
            &volume("minSize: 1GiB, maxSize: 1GB"),
            "has a minSize above its maxSize",
        ),
        (
            &document("RegistryMirrorConfig", "name: a, endpoints: [{url: example.com}]"),
            "RegistryMirrorConfig.endpoints[0].url: has the wrong form",
        ),
        (
            &document("RegistryTLSConfig", "name: a, ca: bm90IFBFTQ=="),
            "a certificate as PEM",
        ),
        (
            &document("HostnameConfig", "auto: stable, hostname: a"),
            "has both auto and hostname",
        ),
        ("{cluster: {etcd: {image: a}}}", "only allowed on a control plane"),
        ("{machine: {type: controlplane}}", "would not make a worker"),
        ("{machine: {ca: {$patch: delete}}}", "do not delete it"),
        (
            "{machine: {kubelet: {image: 'a/kubelet:latest'}}}",
            "whose tag is its version",
        ),
        (
            "{machine: {registries: {mirrors: {quay.io: null}}}}",
            "give its settings",
        ),
    ]);
}

#[test]
fn a_field_must_be_known_to_both_cabpt_and_the_pools_talos() {
    let patches = "patches: [{machine: {install: {grubUseUKICmdline: false}}}]";
    let render = |talos: &str| outcome(&format!("version: v1.33\ntalos: {{{talos}, {patches}}}"));

    render("version: v1.12.6").accepted();
    render("version: v1.11.5")
        .says("grubUseUKICmdline: needs Talos 1.12, and the pool runs v1.11.5")
        .refused();
    render("cabptVersion: v1.11")
        .says("needs Talos 1.12, and CABPT embeds Talos 1.11")
        .refused();
}

#[test]
fn an_unknown_field_is_a_warning_only_where_talos_and_cabpt_are_both_newer_than_the_table() {
    let patches = "patches: [{machine: {notYetInvented: true}}]";
    let render = |talos: &str| outcome(&format!("talos: {{{talos}, {patches}}}"));

    let stored = render("version: v1.15.0, cabptVersion: v1.15").accepted();
    let mentions = stored.warnings.join("\n").matches("notYetInvented").count();
    assert_eq!(mentions, 1, "{:?}", stored.warnings);
    assert!(stored.template.to_string().contains("notYetInvented"));

    render("version: v1.15.0").says("raise talos.cabptVersion").refused();
    render("cabptVersion: v1.15").says("notYetInvented").refused();
}

#[test]
fn every_mistake_is_a_line_of_its_own_and_no_value_is_quoted() {
    let while_decoding = "{machine: {time: {bootTimeout: hunter2}}}, {machine: {install: {wipe: hunter2}}}";
    let once_merged = "{cluster: {etcd: {image: hunter2}}}, {machine: {nodeTaints: {a: hunter2}}}";
    each_row([while_decoding, once_merged], |patches| {
        outcome(&with_patches(patches)).refused().has_errors(2).omits("hunter2");
    });
}

#[test]
fn a_key_that_looks_like_an_index_can_be_deleted() {
    let mirror = |value: &str| format!("{{machine: {{registries: {{mirrors: {{'[fd00::1]:5000': {value}}}}}}}}}");
    let patches = [mirror("{endpoints: ['https://mirror']}"), mirror("{$patch: delete}")];

    outcome(&with_patches(&patches.join(", "))).accepted();
    outcome(&with_patches(&patches[1]))
        .refused()
        .says("names a key that the config does not have");
}
