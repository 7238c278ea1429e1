//! `check`.

use crate::harness::*;

const POOL_RELEASE: &str = "kubernetes-nodes-demo-md0";

pub fn healthy_site() -> Site<'static> {
    let site = STAND.site();
    site.apply("").did("created");
    site.make_healthy();
    site.put_deployment(TEMPLATE);
    site
}

/// Has the shared stand serve HelmReleases from now on. A test whose output depends on that must call this first.
fn install_flux() {
    let definition = stand::crds::schemaless("helm.toolkit.fluxcd.io", "HelmRelease", &["v2"]);
    STAND.install(&[definition]);
}

fn put_helm_release(site: &Site, name: &str, ready: &str, history: Value) {
    let condition = json!({"type": "Ready", "status": ready, "message": "install retries exhausted"});
    let status = json!({"conditions": [condition], "history": history});
    site.put("HelmRelease", name, json!({}));
    site.set_status("HelmRelease", name, status);
}

/// Stores a running Machine of this deployment.
pub fn put_machine(site: &Site, name: &str, deployment: &str) {
    let status = json!({"phase": "Running", "nodeRef": {"name": name}});
    put_machine_with(site, name, deployment, status);
}

/// Stores a Machine, and its TalosConfig as CABPT would copy it from today's template.
pub fn put_machine_with(site: &Site, name: &str, deployment: &str, status: Value) {
    let machine = json!({
        "metadata": {"labels": {"cluster.x-k8s.io/deployment-name": deployment}},
        "spec": site.machine_spec("TalosConfig", name),
    });
    let config = json!({"spec": site.template()["spec"]["template"]["spec"]});
    site.put("Machine", name, machine);
    site.set_status("Machine", name, status);
    site.put("TalosConfig", name, config);
}

/// Asserts the findings that are not ok, each as `status check: part of the message`, and that each has a fix.
#[track_caller]
fn assert_finds(check: Invocation, expected: &[&str]) -> Finished {
    let finished = check.json().run();

    let mut problems = finished.json()["findings"].items().to_vec();
    problems.retain(|finding| finding["status"] != "ok");

    assert_eq!(problems.len(), expected.len(), "{expected:#?} against {problems:#?}");
    for (problem, line) in problems.iter().zip(expected) {
        let (heading, words) = line.split_once(": ").unwrap();
        let (status, topic) = heading.split_once(' ').unwrap();
        assert_eq!(problem["status"], status, "{line:?} against {problem}");
        assert_eq!(problem["check"], topic, "{line:?} against {problem}");
        assert!(problem["message"].text().contains(words), "{line:?} against {problem}");
        assert_ne!(problem["fix"].text(), "", "{problem}");
    }

    let has_fault = expected.iter().any(|line| line.starts_with("fault"));
    finished.exits(if has_fault { 1 } else { 0 })
}

#[test]
fn a_healthy_pool_is_all_ok_and_nothing_is_written() {
    let site = healthy_site();
    install_flux();
    put_helm_release(&site, RELEASE, "True", json!([]));
    put_helm_release(&site, POOL_RELEASE, "True", json!([]));

    let report = site.assert_no_writes_or_events(|| {
        assert_finds(site.agent("check", ""), &[]);
        site.check("").exits(0)
    });

    let topics = [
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
    ];
    let text = &report.stdout;
    for topic in topics {
        assert!(text.contains(&format!("ok      {topic}")), "{topic} in {text}");
    }
    insta::assert_snapshot!("healthy", stable_stdout(&site, &report, None));
}

#[test]
fn it_carries_on_past_every_fault() {
    let site = STAND.site();
    install_flux();
    let pod_subnet = json!({"spec": {"clusterNetwork": {"pods": {"cidrBlocks": ["10.1.0.0/16"]}}}});
    let ending_ca = Identity::authority_for("ending", -1..9);
    site.set_cluster_paused(true);
    site.patch("Cluster", RELEASE, pod_subnet);
    // Of the stand's addresses, only an IPv6 one lies outside the pool's subnet below.
    site.delete("Service", RELEASE);
    site.put_service(RELEASE, json!({"ipFamilies": ["IPv6"]}));
    site.delete("Secret", TALOS_SECRETS);
    site.put_secret(KUBERNETES_CA, &[("ca.crt", &ending_ca.certificate)]);
    site.put_deployment(TEMPLATE);
    let values = "version: v1.31\nnetwork: {podSubnets: [10.96.0.0/16]}";

    let expected = [
        "fault paused: is paused",
        "warning inputs: CN=ending expires",
        "warning inputs: nameserver 10.96.0.10 lies inside",
        "fault inputs: talos-secrets does not exist",
        "fault inputs: more than three minors behind",
        "warning subnets: network.podSubnets differs",
        "warning apiserver: does not say whether it is ready",
        "fault trustd: does not exist",
        "fault template: is missing",
        "fault deployment: dangles",
    ];
    assert_finds(site.agent("check", values), &expected);

    let report = site.check(values).exits(1);
    insta::assert_snapshot!("broken", stable_stdout(&site, &report, None));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_trustd_certificate_must_chain_cover_and_be_in_date() {
    let site = healthy_site();
    let host = site.host();
    let from_impostor = Identity::authority("talos").issue(&[&host]);
    let for_other_name = site.talos_ca.issue(&["other.example.com"]);
    let expired = site.talos_ca.issue_for(&[&host], -9..-1);
    let ending = site.talos_ca.issue_for(&[&host], -9..9);
    let rows = [
        ("fault trustd: is not signed by the Talos CA", from_impostor.certificate),
        ("fault trustd: which workers dial", for_other_name.certificate),
        ("fault trustd: is not in date", expired.certificate),
        ("warning trustd: expires on", ending.certificate),
    ];

    each_row(rows, |(finding, certificate)| {
        site.put_secret(TRUSTD, &[("tls.crt", &certificate)]);
        assert_finds(site.agent("check", ""), &[finding]);
    });
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_trustd_certificate_must_cover_what_this_talos_dials() {
    let site = healthy_site();
    let host = site.host();
    let address = site.address();
    let rows = [
        ("v1.11.5", &address, &host),
        ("v1.12.2", &address, &host),
        ("v1.12.3", &host, &address),
        ("v1.13.0", &host, &address),
    ];

    each_row(rows, |(talos, dialled, other)| {
        let values = format!("version: v1.34\ntalos: {{version: {talos}}}");
        site.apply(&values).did("replaced");

        site.put_secret(TRUSTD, &[("tls.crt", &site.talos_ca.issue(&[dialled]).certificate)]);
        assert_finds(site.agent("check", &values), &[]);

        site.put_secret(TRUSTD, &[("tls.crt", &site.talos_ca.issue(&[other]).certificate)]);
        let fault = format!("fault trustd: does not cover {dialled},");
        assert_finds(site.agent("check", &values), &[&fault]);
    });
}

#[test]
fn drift_and_a_deployment_that_names_another_template_are_faults() {
    let site = healthy_site();
    site.apply("template: {name: other}").did("created");
    site.put_deployment("other");

    let expected = [
        "fault template: has drifted",
        "fault deployment: refers to another template, other",
    ];
    assert_finds(site.agent("check", CHANGED), &expected);
}

#[test]
fn outdated_and_failed_machines_are_named_with_cabpts_message() {
    let site = healthy_site();
    put_machine(&site, "old", TEMPLATE);
    put_machine(&site, "another-pools", "kubernetes-demo-md1");
    site.apply(CHANGED).did("replaced");
    put_machine(&site, "new", TEMPLATE);
    put_machine(&site, "broken", TEMPLATE);
    let failure = json!({
        "type": "DataSecretAvailable",
        "status": "False",
        "reason": "DataSecretGenerationFailed",
        "message": format!("unknown keys found during decoding:\nmachine:\n    pasword: {PASSWORD}\n"),
    });
    site.set_status("TalosConfig", "broken", json!({"conditions": [failure]}));

    let expected = [
        "fault machines: Machine broken: unknown keys at machine > pasword",
        "warning machines: today's template: old",
    ];
    let report = assert_finds(site.agent("check", CHANGED), &expected);
    report
        .omits("another-pools")
        .says("1 of 3 Machines")
        .omits("roll the pool");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_machine_that_says_another_version_than_its_kubelet_is_a_fault() {
    let outdated = "warning machines: differs from today's template";
    let rows: [(&str, &str, &[&str]); 4] = [
        (
            "v1.34.9",
            "v1.35.6",
            &[
                "fault machines: says v1.35.6, but its config runs kubelet v1.34.9",
                outdated,
            ],
        ),
        (
            "v1.35.1",
            "v1.35.6",
            &[
                "fault machines: says v1.35.6, but its config runs kubelet v1.35.1",
                outdated,
            ],
        ),
        ("v1.34.9", "v1.34.9", &[outdated]),
        ("v1.35.6", "v1.35.0", &[]),
    ];
    each_row(rows, |(kubelet, claimed, expected)| {
        let site = healthy_site();
        site.apply(&format!("version: {kubelet}")).exits(0);
        put_machine(&site, "worker", TEMPLATE);
        site.patch("Machine", "worker", json!({"spec": {"version": claimed}}));
        site.apply("").exits(0);

        assert_finds(site.agent("check", ""), expected);
    });
}

#[test]
fn each_missing_permission_is_a_fault_and_what_cannot_be_read_a_warning() {
    let site = healthy_site();
    site.account("job", "", "", without("delete", "talosconfigtemplates", TEMPLATE));
    site.reader_account("reader", "");

    let by_reader = site.agent("check --service-account job", "").by_account("reader");
    let expected = [
        "fault permissions: /job may not delete talosconfigtemplates",
        "warning tenant: not permitted to get secrets named kubernetes-demo-kubeconfig",
    ];
    assert_finds(by_reader, &expected);

    let by_job = site.agent("check", "").by_account("job");
    let expected = [
        "fault permissions: this account may not delete talosconfigtemplates",
        "warning webhook: not checked",
        "warning infrastructure: not checked",
        "warning tenant: not checked",
        "warning machines: not checked",
    ];
    assert_finds(by_job, &expected).says("is up to date");
}

#[test]
fn flux_releases_show_their_state_and_the_failures_in_their_history() {
    let site = healthy_site();
    install_flux();
    let recovered = json!([{"version": 3, "status": "deployed"}, {"version": 2, "status": "failed"}]);
    let uninstalled = json!([{"version": 1, "status": "uninstalled"}]);
    put_helm_release(&site, POOL_RELEASE, "True", recovered);
    put_helm_release(&site, RELEASE, "False", uninstalled);

    let expected = [
        "warning flux: md0 has a failed entry",
        "fault flux: not Ready: install retries exhausted",
        "warning flux: uninstalled entry",
    ];
    assert_finds(site.agent("check", ""), &expected);
}

#[test]
fn an_unreachable_apiserver_is_one_fault() {
    let site = STAND.site();
    let proxy = Proxy::start(&STAND.server, |_| Fault::DropBefore);

    let check = site.agent("check --timeout 1s", "").via(&proxy);

    assert_finds(check, &["fault apiserver: cannot get"]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn strict_also_fails_for_a_warning() {
    let site = healthy_site();
    let commands = [format!("check {TEMPLATE}"), "status".to_owned()];
    for command in &commands {
        run_without_file(&site, &format!("{command} --strict")).exits(0);
    }

    site.set_cert_sans(&["api.example.com:443"]);

    for command in &commands {
        run_without_file(&site, command).exits(0);
        run_without_file(&site, &format!("{command} --strict")).exits(1);
    }
}

#[test]
fn a_rollout_is_advised_only_onto_a_sound_template() {
    let site = healthy_site();
    put_machine(&site, "old", TEMPLATE);
    site.apply(CHANGED).did("replaced");
    site.check(CHANGED).says("roll the pool: kubectl");

    let mut spec = site.template()["spec"].take();
    spec["template"]["spec"]["strategicPatches"] = json!(["machine: {kubelet: {extraArg: {max-pods: '50'}}}"]);
    site.delete(KIND, TEMPLATE);
    site.put(KIND, TEMPLATE, json!({"spec": spec}));

    let report = run_without_file(&site, &format!("check {TEMPLATE}")).exits(1);
    report.says("differs from today's template").omits("roll the pool");
}
