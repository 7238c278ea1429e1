//! A pool that brings its own machineconfig.

use serde_json::{Value, json};
use talos_config::yaml;

use crate::fixtures::{self, Outcome, data_of, each_row, fixture, outcome, parse, talos_reads};
use crate::pool::machine_config::STAND_INS;

/// The fixture's config, with `more` under `machine` on its line 10.
pub fn own(more: &str) -> String {
    fixture("own-config.yaml").replace("# MORE", more)
}

pub fn with(config: &str, keys: &str) -> Outcome {
    outcome(&format!("{}\n---\n{keys}", json!({"machineConfig": config})))
}

pub fn machine(config: &str, keys: &str) -> Value {
    documents(&with(config, keys).accepted())[0]["machine"].take()
}

pub fn documents(outcome: &Outcome) -> Vec<Value> {
    yaml::parse_documents(data_of(&outcome.template)).unwrap()
}

#[test]
fn it_is_stored_with_the_clusters_values_and_none_of_our_defaults() {
    let built_in = outcome("").config();
    let defaults = "{gpus: [], substrate: kubevirt, version: v1.34, talos: {version: v1.13.6}}";

    let config = with(&own(""), defaults).accepted().has_warnings(0).config();

    let host = "kubernetes-demo.tenant-demo.svc";
    let expected = json!({
        "version": "v1alpha1",
        "machine": {
            "type": "worker",
            "token": "mach1n.e0token0forstand",
            "ca": built_in["machine"]["ca"],
            "kubelet": {"image": "registry.example.com/kubelet:v1.34.2"},
            "network": {"extraHostEntries": [{"ip": "10.96.0.34", "aliases": [host]}]},
        },
        "cluster": {
            "id": "StandClusterIdentifier0123456789",
            "secret": "StandClusterSharedSecret01234567",
            "token": "b00tst.rap0token0stand0",
            "ca": built_in["cluster"]["ca"],
            "controlPlane": {"endpoint": format!("https://{host}:6443")},
            "network": {"podSubnets": ["10.243.0.0/16"], "serviceSubnets": ["10.95.0.0/16"]},
        },
    });
    assert_eq!(config, expected);
}

#[test]
fn only_a_known_name_in_braces_is_filled_in_and_only_once() {
    let rows = [
        ("${COREDNS_IP}", "10.96.0.10"),
        ("a${NS}b${NS}", "atenant-demobtenant-demo"),
        ("$${NS}", "${NS}"),
        ("$$${NS}", "$tenant-demo"),
        ("$$$$", "$$"),
        ("$NS $(id) ${ ${NS:-a} $", "$NS $(id) ${ ${NS:-a} $"),
        (r#""\x24{TALOS_TOKEN}""#, "${TALOS_TOKEN}"),
        ("a # ${NOBODY}", "a"),
        ("1.10", "1.10"),
        ("0755", "0755"),
        ("True", "True"),
    ];
    each_row(rows, |(typed, expected)| {
        let outcome = with(&own(&format!("env:\n    A: {typed}")), "");
        assert_eq!(outcome.config()["machine"]["env"]["A"], expected);
    });
}

#[test]
fn each_name_gets_a_value_of_the_clusters() {
    each_row(STAND_INS, |(name, stand_in)| {
        let config = with(&own(&format!("env: {{A: ${{{name}}}}}")), "").config();
        let value = config["machine"]["env"]["A"].as_str().unwrap();
        assert!(!value.is_empty() && value != stand_in);
    });
}

#[test]
fn no_value_changes_the_structure_or_is_expanded_again() {
    let hostile = "a\n  type: controlplane\n${TALOS_TOKEN} $$ \"' #";
    let pool = fixtures::pool(&json!({"machineConfig": own("")}).to_string());
    let mut inputs = fixtures::inputs(&pool, &fixtures::objects(&pool));
    inputs.tokens.cluster_id = hostile.into();

    let desired = super::render(&pool, &inputs).unwrap();

    assert_eq!(parse(desired.spec["data"].as_str().unwrap())["cluster"]["id"], hostile);
}

#[test]
fn a_mistake_is_refused_with_its_own_line() {
    let second = |document: &str| format!("{}---\napiVersion: v1alpha1\n{document}", own(""));
    let mirror = "kind: RegistryMirrorConfig\nname: a.io\n";
    let rows = [
        (own("env: {A: ${SVCIP}}"), "machineConfig:10: ${SVCIP} is unknown"),
        (own("env:\n    A: |\n      a\n      ${B}"), "machineConfig:13: ${B} is"),
        (own("env: {A: ${B}}"), "${SVC_IP}, ${COREDNS_IP}, ${TALOS_TOKEN}"),
        (
            own("sysctl: {}"),
            "machineConfig:10: machineConfig.machine.sysctl: unknown key",
        ),
        (own("env: [a"), "machineConfig: is not valid YAML"),
        (own("type: worker"), "machineConfig:10: type: duplicate key"),
        (
            own("nodeLabels: {a b: c}"),
            "machineConfig:10: machineConfig.machine.nodeLabels.a b",
        ),
        (
            own("files: [{op: create, path: /etc/a, content: a}]"),
            "machineConfig:10: machineConfig.machine.files[0]: creates a file outside /var",
        ),
        (
            own("").replace("type: worker", "type: controlplane"),
            "machineConfig:3: machineConfig.machine.type: would not make a worker",
        ),
        (
            own("").replace("v1.34.2", "v1.20.2"),
            "machineConfig:7: machineConfig.machine.kubelet.image: Talos v1.13.6 runs",
        ),
        (
            own("").replace("  network:\n", "    extraArgs: {no-such-flag: a}\n  network:\n"),
            "machineConfig:8: machineConfig.machine.kubelet.extraArgs.no-such-flag",
        ),
        (
            second(&format!("{mirror}endpoint: []")),
            "machineConfig:22: machineConfig[1].endpoint: unknown",
        ),
        (second("kind: NoSuchConfig"), "machineConfig:19: machineConfig[1]"),
        (
            format!("{0}---\n{0}", own("")),
            "same kind and name as an earlier document",
        ),
        ("cluster: {}".to_owned(), "has no document with `machine`"),
        ("worker.yaml".to_owned(), "has no document with `machine`"),
    ];
    each_row(rows, |(config, words)| {
        with(&config, "").refused().says(words);
    });
}

#[test]
fn a_token_or_ca_that_is_not_the_clusters_is_reported_and_not_quoted() {
    let rows = [
        ("${TALOS_TOKEN}", "other1.0123456789abcdef", "machineConfig:4: ", true),
        ("${TALOS_CA_B64}", "${K8S_CA_B64}", "machineConfig:5: ", true),
        (
            "${BOOTSTRAP_TOKEN}",
            "other1.0123456789abcdef",
            "machineConfig:14: ",
            false,
        ),
        ("${BOOTSTRAP_TOKEN}", "", "machineConfig:14: ", true),
        ("${K8S_CA_B64}", "${TALOS_CA_B64}", "machineConfig:15: ", true),
    ];
    each_row(rows, |(placeholder, instead, place, is_refused)| {
        let outcome = with(&own("").replace(placeholder, instead), "");
        assert_eq!(outcome.reason.is_some(), is_refused);
        outcome.says(place).says(placeholder).omits("other1");
    });
}

#[test]
fn patches_come_last_and_each_value_is_blamed_on_who_gave_it() {
    let config = own("nodeLabels: {k8s.io/a: own, k8s.io/b: own, k8s.io/c: own}");
    let keys = "{nodeLabels: {k8s.io/b: pool, k8s.io/c: pool}, talos: {patches: [{machine: {nodeLabels: {k8s.io/c: patch}}}]}}";

    let outcome = with(&config, keys)
        .says(": machineConfig.machine.nodeLabels.k8s.io/a: ")
        .says(": nodeLabels.k8s.io/b: ")
        .says(": talos.patches[0].machine.nodeLabels.k8s.io/c: ");

    let labels = json!({"k8s.io/a": "own", "k8s.io/b": "pool", "k8s.io/c": "patch"});
    assert_eq!(talos_reads(&outcome.template)[0]["machine"]["nodeLabels"], labels);
}

#[test]
fn every_slip_in_what_a_worker_joins_with_is_named_at_once() {
    let config = own("")
        .replace("${TALOS_TOKEN}", "$TALOS_TOKEN")
        .replace("${SVC_IP}", "'${SVC_IP}:6443'")
        .replace("${BOOTSTRAP_TOKEN}", "|\n    ${BOOTSTRAP_TOKEN}");

    with(&config, "")
        .refused()
        .has_errors(3)
        .says("machineConfig.machine.token: does not give")
        .says("extraHostEntries[0].ip: is not an IP address")
        .says("machineConfig.cluster.token: is not a bootstrap token");
}

#[test]
fn a_services_name_that_nothing_resolves_is_refused_outside_the_management_cluster() {
    let config = own("").replace("aliases: [${RELEASE}", "aliases: [typo");

    with(&config, "substrate: other")
        .refused()
        .says("nothing in the config resolves");
    with(&config, "substrate: kubevirt").accepted();
}

#[test]
fn it_reads_alike_however_it_was_saved() {
    let clean = with(&own(""), "").template;
    let windows = format!("\u{feff}---\r\n{}---\r\n", own("").replace('\n', "\r\n"));

    assert_eq!(with(&windows, "").template, clean);
}

#[test]
fn what_a_shell_would_fill_in_and_we_do_not_is_a_warning() {
    each_row(["$SVC_IP", "${SVC_IP:-a}", "${SVC_IP"], |text| {
        let warned = with(&own(&format!("env: {{A: '{text}'}}")), "").accepted();

        warned.says("machineConfig:10: SVC_IP is not filled in").has_warnings(1);
    });
    with(&own("env: {A: '$$SVC_IP $HOME $NSA'}"), "")
        .accepted()
        .has_warnings(0);
}

#[test]
fn an_unknown_name_that_may_be_part_of_a_password_is_not_quoted() {
    let refused = with(&own("env: {A: 'pa${hunter2}'}"), "").refused();

    refused.says("machineConfig:10: ${...} is unknown").omits("hunter2");
}

#[test]
fn an_installer_of_another_minor_is_a_warning_until_the_pool_names_its_talos() {
    let config = own("install: {image: 'r.io/installer:v1.11.4'}");

    with(&config, "")
        .accepted()
        .says("installs Talos v1.11.4, but is judged");
    with(&config, "talos: {version: v1.11.4}").accepted().has_warnings(0);
}
