//! The pool file as text, and what Helm respells where it is given as values.

use super::{helm, manifests, of_kind, restricted_site, run_job, stored_pool_file};
use crate::harness::*;

/// Holds all that Helm would respell, erase or fold.
const POOL_FILE: &str = "---\r
# <no value> {{ .Release.Name }} é \\ \"\t\r
cluster: demo
pool: overridden
template: {name: own}
nodeLabels: {gpu: on, release: 1.30}
sysctls: {fs.file-max: 9223372036854775807}
talos:
  patches:
    - {apiVersion: v1alpha1, kind: HostnameConfig, auto: off, hostname: node-a}

";

/// Runs helm with `config` from a YAML file, since only YAML has the spellings in question.
fn helm_with_config(site: &Site, words: &str, config: &str) -> Finished {
    let file = site.write("config.yaml", &format!("config: {{cluster: demo, {config}}}"));
    let words = format!("{words} -f {}", file.display());
    helm(site, &words, &project("deploy/chart"), &json!({"pool": "md0"}))
}

#[test]
#[ignore = "slow: runs helm"]
fn the_text_reaches_the_workers_as_it_was_written() {
    let site = restricted_site();
    let file = site.write("own.yaml", POOL_FILE);
    let words = format!("install pool --set-file poolFile={}", file.display());

    let installed = helm(&site, &words, &project("deploy/chart"), &json!({"pool": "md0"}));
    installed.exits(0);
    run_job(&site).says(" created\n");

    let template = site.object(KIND, "own");
    let machine = &parse(data_of(&template))["machine"];
    let patch = template["spec"]["template"]["spec"]["strategicPatches"][0].text();
    assert_eq!(stored_pool_file(&site), POOL_FILE);
    assert_eq!(template["metadata"]["labels"]["talos-reconcile/pool"], "md0");
    assert_eq!(machine["nodeLabels"], json!({"gpu": "on", "release": "1.30"}));
    assert_eq!(machine["sysctls"]["fs.file-max"], "9223372036854775807");
    assert_eq!(parse(patch)["auto"], "off");
}

#[test]
fn the_text_gives_the_same_roles_as_values_do_and_a_new_job_when_it_changes() {
    let site = STAND.empty_site(json!({}));
    let text = "
cluster: demo
pool: md1
rollout: onChange
bootstrap: {pki: yes}
sources: {talosTokenSecret: a, keys: {token: b}}
talos: {registryConfig: {a.io: {authSecretName: c}, b.io: null}}";

    let from_text = manifests(&site, "pool", &json!({"poolFile": text}));
    let from_values = manifests(&site, "pool", &json!({"config": parse(text)}));
    let changed = manifests(
        &site,
        "pool",
        &json!({"poolFile": format!("{text}\ninstallDisk: /dev/sdb")}),
    );

    let job_name = |manifests: &[Value]| of_kind(manifests, "Job")["metadata"]["name"].clone();
    assert_eq!(of_kind(&from_text, "Role"), of_kind(&from_values, "Role"));
    assert_ne!(job_name(&from_text), job_name(&changed));
}

#[test]
#[ignore = "slow: runs helm"]
fn text_from_which_helm_would_derive_other_names_is_refused() {
    let site = STAND.empty_site(json!({}));
    let rows = [
        (
            json!({"poolFile": "cluster: a", "config": {"cluster": "b"}}),
            "keep one of them",
        ),
        (
            json!({"poolFile": "cluster: a\n---\ncluster: b"}),
            "several YAML documents",
        ),
        (json!({"poolFile": "pool.yaml"}), "--set-file"),
        (json!({"poolFile": "kind: KubernetesNodes"}), "only the values"),
        (json!({"poolFile": "version: v1.35"}), "cluster in poolFile"),
        (json!({"poolFile": "cluster: 007"}), "does not read cluster as text"),
        (
            json!({"poolFile": "cluster: a\nsources: {talosSecrets: no}"}),
            "sources.talosSecrets",
        ),
    ];

    each_row(rows, |(values, words)| {
        let refused = helm(&site, "template pool --set pool=md0", &project("deploy/chart"), &values);
        refused.exits(1).says(words);
    });
}

#[test]
fn values_that_helm_has_damaged_are_refused() {
    let site = STAND.empty_site(json!({}));
    let rows = [
        (
            "sysctls: {fs.file-max: 9223372036854775807}",
            "config.sysctls.fs.file-max",
        ),
        (
            "talos: {patches: [{a: [-9007199254740993]}]}",
            "config.talos.patches[0].a[0]",
        ),
        (
            "talos: {patches: [{kind: HostnameConfig, auto: off}]}",
            "config.talos.patches[0].auto",
        ),
    ];

    each_row(rows, |(config, path)| {
        let refused = helm_with_config(&site, "template pool", config);
        refused.exits(1).says(path).says("--set-file poolFile");
    });
}

#[test]
#[ignore = "slow: runs helm"]
fn a_boolean_or_a_number_where_text_is_wanted_is_refused() {
    let site = STAND.empty_site(json!({}));
    let rows = [
        ("nodeLabels: {gpu: on}", "config.nodeLabels.gpu"),
        ("nodeLabels: {release: 1.30}", "config.nodeLabels.release"),
        ("nodeLabels: {rack: 007}", "config.nodeLabels.rack"),
        ("version: 1.30", "config.version"),
        ("talos: {cabptVersion: 1.10}", "config.talos.cabptVersion"),
        ("sysctls: {a.b: off}", "config.sysctls.a.b"),
        ("kubelet: {extraArgs: {a: yes}}", "config.kubelet.extraArgs.a"),
        ("kubelet: {extraArgs: {a: 1.30}}", "config.kubelet.extraArgs.a"),
        ("nodeTaints: [{key: a, value: on}]", "config.nodeTaints[0].value"),
        (
            "talos: {patches: [{machine: {env: {A: on}}}]}",
            "config.talos.patches[0].machine.env.A",
        ),
    ];
    each_row(rows, |(config, path)| {
        let rendered = helm_with_config(&site, "template pool", config);
        rendered.exits(1).says(&format!("\"{path}\" wants text"));
    });

    let harmless = "nodeLabels: {gpu: 'on'}, sysctls: {a.b: 9007199254740991}, bootstrap: {pki: on}, \
                    resources: {cpu: 1.5, memory: 4Gi}, kubelet: {extraArgs: {max-pods: 200}}";
    helm_with_config(&site, "template pool --set config.nodeLabels.rack=7", harmless).exits(0);
}

#[test]
fn a_file_that_is_not_utf8_is_refused() {
    let site = STAND.empty_site(json!({}));
    let with_file = |key: &str, bytes: &[u8]| {
        let file = scratch(bytes);
        let words = format!("template pool --set-file {key}={}", file.path().display());
        let values = if key == "poolFile" {
            json!({"pool": "md0"})
        } else {
            super::minimal_values()
        };
        helm(&site, &words, &project("deploy/chart"), &values)
    };
    let latin_1 = b"cluster: demo # \xe9";
    let utf_16 = b"c\0l\0";

    each_row(["poolFile", "config.machineConfig"], |key| {
        for bytes in [&latin_1[..], utf_16] {
            with_file(key, bytes).exits(1).says(&format!("\"{key}\" is not UTF-8"));
        }
        with_file(key, "cluster: demo # é \u{fffd} \\ufffd".as_bytes()).exits(0);
    });
}
