//! Every way of writing the same pool gives the same render.

use std::sync::LazyLock;

use serde_json::{Value, json};
use talos_config::yaml;

use super::overrides;
use crate::fixtures::*;
use crate::pool::Source;
use crate::support::failure::Reason;
use crate::support::text_file;

/// The pool in its plainest form.
const CLEAN: &str = "\
cluster: demo
version: v1.34
talos:
  registryMirrors:
    a.io: {endpoints: [https://é.test]}
    b.io: {endpoints: [https://é.test]}
";

/// Saves these pool files, and renders from them alone.
fn render(contents: &[impl AsRef<[u8]>], flags: &str) -> Outcome {
    let read_back = |content| text_file::read(scratch(content).path(), yaml::POOL_FILE.bytes).unwrap();
    let texts: Vec<String> = contents.iter().map(read_back).collect();
    let files: Vec<&str> = texts.iter().map(String::as_str).collect();
    outcome_of_files(&files, &overrides(flags))
}

#[track_caller]
fn assert_same_as_clean(contents: &[impl AsRef<[u8]>], flags: &str) {
    static FROM_CLEAN: LazyLock<Outcome> = LazyLock::new(|| render(&[CLEAN], "--pool md0"));

    assert_eq!(render(contents, flags).accepted(), *FROM_CLEAN);
}

#[test]
fn encodings_and_spellings() {
    each_row(encodings(CLEAN), |(_, bytes)| {
        assert_same_as_clean(&[bytes], "--pool md0");
    });

    let as_json = parse(CLEAN);
    let two_documents = CLEAN.replace("talos:", "---\ntalos:");
    // The first two lines continue the `talos` section.
    let empty_values = "  version:
  schematicID: ''
kubelet:
resources: {}
gpus: []
osImage: ''
rollout: ~
instanceType: null
kernelModules:
";
    let with_merge_key = "\
cluster: demo
version: v1.34
talos: {registryMirrors: {a.io: &m {endpoints: [https://é.test]}, b.io: {<<: *m}}}";
    let spellings = [
        as_json.to_string(),
        format!("{as_json:#}").replace("  ", "\t"),
        format!("USER-SUPPLIED VALUES:\n{CLEAN}"),
        format!("COMPUTED VALUES:\n{CLEAN}"),
        format!("---\n# nothing\n---\n{two_documents}---\n"),
        format!("{CLEAN}{empty_values}"),
        CLEAN.replace("v1.34", "1.34"),
        with_merge_key.to_owned(),
    ];
    each_row(spellings, |text| assert_same_as_clean(&[text], "--pool md0"));

    let kubelet = &machine("version: 1.32.10")["kubelet"];
    assert_eq!(kubelet["image"], "ghcr.io/siderolabs/kubelet:v1.32.10");
}

/// A changed patch release would replace templates when only the agent was upgraded.
#[test]
fn each_minor_that_the_default_talos_runs_stands_for_a_fixed_release() {
    let releases = ["v1.31.14", "v1.32.13", "v1.33.13", "v1.34.9", "v1.35.6", "v1.36.2"];

    each_row(releases, |release| {
        let (minor, _) = release.rsplit_once('.').unwrap();
        assert_eq!(
            pool(&format!("version: {minor}"))
                .kubelet()
                .unwrap()
                .version
                .to_string(),
            release
        );
    });
}

fn wrapper(kind: &str, name: &str, spec: &Value) -> Value {
    json!({
        "apiVersion": "x/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "tenant-demo"},
        "spec": spec,
    })
}

#[test]
fn wrappers_give_the_pool_and_the_namespace_and_flags_win() {
    let nodes = wrapper("KubernetesNodes", "demo-md0", &parse(CLEAN));
    let list = json!({"kind": "List", "items": [nodes]}).to_string();
    let nodes = nodes.to_string();
    let release_spec = json!({"interval": "5m", "values": parse(CLEAN)});
    let release = wrapper("HelmRelease", "kubernetes-nodes-demo-md0", &release_spec).to_string();
    each_row([&nodes, &release, &list], |text| assert_same_as_clean(&[text], ""));

    let elsewhere = nodes.replace("demo-md0", "demo-md1").replace("tenant-demo", "other");
    render(&[&elsewhere], "")
        .failed(Reason::Waiting)
        .says("other/kubernetes-demo");
    assert_same_as_clean(&[&elsewhere], "--pool md0 -n tenant-demo");
    render(&[&nodes, &elsewhere], "").refused().says("one pool at a time");

    let misnamed = nodes.replace("demo-md0", "md0");
    render(&[misnamed], "").refused().says("is not demo-<pool>");

    let with_values_from = release.replace("\"interval\"", "\"valuesFrom\"");
    render(&[&with_values_from], "")
        .refused()
        .says("spec.valuesFrom: is not followed");
    assert_same_as_clean(&["_cluster: {}", &with_values_from], "");
}

#[test]
fn files_merge_as_helm_merges_values() {
    let before = "
cluster: other
gpus: [{name: a}]
installDisk: /dev/sdb
talos: {registryMirrors: {a.io: {endpoints: [https://old]}, c.io: {endpoints: [https://c]}}}";
    let after = "
gpus: []
installDisk: null
talos: {registryMirrors: {c.io: null}}";

    assert_same_as_clean(&[before, CLEAN, after, ""], "--pool md0");
}

#[test]
fn windows_files_that_were_joined_with_cat_read_as_a_clean_one() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (first, second) = CLEAN.split_at(CLEAN.find("talos:").unwrap());
    let rows = [
        windows(CLEAN),
        windows(first) + &windows(second),
        windows(first) + &windows(&format!("---\n{second}")),
        windows(first) + "---\n" + &windows(second),
        windows("") + &windows(CLEAN),
        windows(first) + &windows("") + &windows(second),
    ];

    each_row(rows, |text| {
        assert_same_as_clean(&[&text], "--pool md0");

        // A ConfigMap's text is not decoded, so it still has its first mark.
        let object = serde_json::from_value(json!({"metadata": {}, "data": {"pool.yaml": text}})).unwrap();
        let any_target = pool("").names.template;
        let text = Source::from_object(&any_target, &object).unwrap().text.unwrap();
        let from_config_map = outcome_of_files(&[&text], &overrides("--pool md0"));
        assert_eq!(from_config_map, render(&[CLEAN], "--pool md0"));
    });
}

#[test]
fn crlf_does_not_reach_a_patch() {
    let values = "talos:\n  patches:\n  - |\n    machine:\n      sysctls: {a.b: c}\n";

    assert_eq!(rendered(&values.replace('\n', "\r\n")), rendered(values));
}
