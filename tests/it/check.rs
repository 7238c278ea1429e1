//! `check`.

use crate::harness::*;

fn healthy() -> Site<'static> {
    let site = STAND.site();
    site.apply("").did("created");
    site.put_secret(
        TRUSTD,
        &[("tls.crt", &site.talos_ca.issue(&[&site.host()]).certificate)],
    );
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    site
}

/// Asserts the findings that are not ok, as `status check: part of the message`. Flux's are another test's.
#[track_caller]
fn finds(invocation: Invocation, expected: &[&str]) -> Finished {
    let finished = invocation.json().run();
    let findings = finished.json()["findings"].as_array().unwrap().clone();
    let wants_flux = expected.iter().any(|line| line.contains(" flux: "));
    let found: Vec<&Value> = findings
        .iter()
        .filter(|finding| finding["status"] != "ok" && (wants_flux || finding["check"] != "flux"))
        .collect();
    let matches = |(finding, line): (&&Value, &&str)| {
        let (head, words) = line.split_once(": ").unwrap();
        let text = |key: &str| finding[key].as_str().unwrap_or_default();
        format!("{} {}", text("status"), text("check")) == head
            && text("message").contains(words)
            && !text("fix").is_empty()
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(matches),
        "expected {expected:#?}, found {found:#?}"
    );
    finished.exits(expected.iter().any(|line| line.starts_with("fault")).into())
}

#[test]
fn a_healthy_pool_is_all_ok_and_nothing_is_written() {
    let site = healthy();
    let before = site.writes();
    finds(site.agent("check", ""), &[]);
    let text = site.agent("check", "").run().exits(0).stdout;
    for topic in [
        "permissions",
        "crds",
        "webhook",
        "paused",
        "inputs",
        "trustd",
        "certSANs",
        "template",
        "deployment",
        "machines",
    ] {
        assert!(text.contains(&format!("ok      {topic}")), "{topic} in {text}");
    }
    assert_eq!(site.writes(), before);
}

#[test]
fn it_carries_on_past_every_fault() {
    let site = STAND.site();
    site.patch(
        "Cluster",
        RELEASE,
        json!({"spec": {"paused": true, "clusterNetwork": {"pods": {"cidrBlocks": ["10.1.0.0/16"]}}}}),
    );
    site.delete("Secret", TALOS_SECRETS);
    site.put_secret(
        KUBERNETES_CA,
        &[("ca.crt", &Identity::authority_for("ending", -1..9).certificate)],
    );
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    let expected = [
        "fault paused: is paused",
        "warning inputs: CN=ending expires",
        "warning inputs: nameserver 10.96.0.10 lies inside",
        "fault inputs: talos-secrets does not exist",
        "fault inputs: more than three minors behind",
        "warning subnets: network.podSubnets differs",
        "fault trustd: does not exist",
        "fault certSANs: lack kubernetes-demo.",
        "fault template: is missing",
        "fault deployment: dangles",
    ];
    finds(
        site.agent("check", "version: v1.31\nnetwork: {podSubnets: [10.96.0.0/16]}"),
        &expected,
    );
}

#[test]
fn the_trustd_certificate_must_chain_cover_and_be_in_date() {
    let (site, impostor) = (healthy(), Identity::authority("talos"));
    let cases = [
        (
            impostor.issue(&[&site.host()]),
            "fault trustd: is not signed by the Talos CA",
        ),
        (
            site.talos_ca.issue(&["other.example.com"]),
            "fault trustd: which workers dial",
        ),
        (
            site.talos_ca.issue_for(&[&site.host()], -9..-1),
            "fault trustd: is not in date",
        ),
        (
            site.talos_ca.issue_for(&[&site.host()], -9..9),
            "warning trustd: expires on",
        ),
    ];
    for (identity, finding) in cases {
        site.put_secret(TRUSTD, &[("tls.crt", &identity.certificate)]);
        finds(site.agent("check", ""), &[finding]);
    }
}

#[test]
fn drift_and_a_deployment_that_names_another_template_are_faults() {
    let site = healthy();
    site.apply("template: {name: other}").did("created");
    site.put_machine_group("MachineDeployment", TEMPLATE, "other");
    finds(
        site.agent("check", CHANGED),
        &[
            "fault template: has drifted",
            "fault deployment: refers to another template, other",
        ],
    );
}

#[test]
fn outdated_and_failed_machines_are_named_with_cabpts_message() {
    let site = healthy();
    let add_machine = |name: &str, deployment: &str| {
        let labels = json!({"cluster.x-k8s.io/deployment-name": deployment});
        site.put(
            "Machine",
            name,
            json!({"metadata": {"labels": labels}, "spec": site.machine_spec("TalosConfig", name)}),
        );
        site.put(
            "TalosConfig",
            name,
            json!({"spec": site.template()["spec"]["template"]["spec"]}),
        );
    };
    add_machine("old", TEMPLATE);
    add_machine("another-pools", "kubernetes-demo-md1");
    site.apply(CHANGED).did("replaced");
    add_machine("new", TEMPLATE);
    add_machine("broken", TEMPLATE);
    let message = format!("unknown keys found during decoding:\nmachine:\n    pasword: {PASSWORD}\n");
    let condition = json!({"type": "DataSecretAvailable", "status": "False", "reason": "DataSecretGenerationFailed", "message": message});
    site.patch(
        "TalosConfig",
        "broken/status",
        json!({"status": {"conditions": [condition]}}),
    );
    let expected = [
        "fault machines: Machine broken: unknown keys at machine > pasword",
        "warning machines: today's template: old",
    ];
    finds(site.agent("check", CHANGED), &expected)
        .omits("another-pools")
        .says("1 of 3 Machines");
}

#[test]
fn each_missing_permission_is_a_fault_and_what_cannot_be_read_a_warning() {
    let site = healthy();
    site.account("job", "", "", without("delete", "talosconfigtemplates", TEMPLATE));
    site.account("reader", "--check", "", |_| {});
    finds(
        site.agent("check --service-account job", "").by_account("reader"),
        &["fault permissions: /job may not delete talosconfigtemplates"],
    );
    let expected = [
        "fault permissions: this account may not delete talosconfigtemplates",
        "warning crds: not checked: not permitted to get machinedeployments",
        "warning webhook: not checked",
        "warning trustd: not checked",
        "warning machines: not checked",
    ];
    finds(site.agent("check", "").by_account("job"), &expected).says("is up to date");
}

#[test]
fn flux_releases_show_their_state_and_the_failures_in_their_history() {
    let site = healthy();
    STAND.install(&[stand::crds::schemaless(
        "helm.toolkit.fluxcd.io",
        "HelmRelease",
        &["v2"],
    )]);
    let release = |name: &str, ready: &str, history: Value| {
        site.put("HelmRelease", name, json!({}));
        let status = json!({"conditions": [{"type": "Ready", "status": ready, "message": "install retries exhausted"}], "history": history});
        site.patch("HelmRelease", &format!("{name}/status"), json!({"status": status}));
    };
    release(
        "kubernetes-nodes-demo-md0",
        "True",
        json!([{"version": 3, "status": "deployed"}, {"version": 2, "status": "failed"}]),
    );
    release(RELEASE, "False", json!([{"version": 1, "status": "uninstalled"}]));
    let expected = [
        "warning flux: md0 has a failed entry",
        "fault flux: not Ready: install retries exhausted",
        "warning flux: uninstalled entry",
    ];
    finds(site.agent("check", ""), &expected);
}

#[test]
fn an_unreachable_apiserver_is_one_fault() {
    let site = STAND.site();
    let proxy = Proxy::start(&STAND.server, |_| Fault::DropBefore);
    finds(
        site.agent("check --timeout 1s", "").via(&proxy),
        &["fault apiserver: cannot get"],
    );
}
