//! Reading, waiting for and refusing inputs.

use crate::harness::*;

#[track_caller]
fn refuses(site: &Site, values: &str, words: &str) {
    assert_eq!(
        site.writes_of(|| drop(site.apply(values).failed(5, "UnusableInput").says(words))),
        [""; 0]
    );
}

#[test]
fn each_input_is_read_once_by_name_and_all_at_the_same_time() {
    let site = STAND.site();
    site.apply("").did("created");
    // No answer comes until eight reads are under way. The first read may open the connection alone.
    let (barrier, first) = (std::sync::Barrier::new(8), once());
    let (finished, proxy) = run_intercepted(&site, site.agent("apply", "").json(), move |_, _| {
        if !first() {
            barrier.wait();
        }
        Fault::None
    });
    finished.did("unchanged").omits("retrying");
    let calls = proxy.calls();
    assert_eq!(calls.len(), 9, "{calls:#?}");
    assert!(
        calls
            .iter()
            .all(|call| call.method == "GET" && call.path.matches('/').count() >= 5),
        "{calls:#?}"
    );
}

#[test]
fn missing_inputs_are_awaited_on_name_scoped_watches() {
    let site = STAND.empty_site(json!({}));
    let mut agent = site.agent("apply", "").json().start();
    agent.await_log(&format!(
        "waiting: Service {}/{RELEASE} does not exist; Secret",
        site.namespace
    ));
    site.put_service(RELEASE, json!({}));
    agent.await_log("waiting: Secret");
    site.put_secret(KUBERNETES_CA, &[]);
    agent.await_log("has no ca.crt or tls.crt yet");
    assert_eq!(site.writes(), [""; 0]);
    site.install_parent(RELEASE);
    agent.finish().did("created");

    let requests = site.requests();
    let is_list = |entry: &&Value| entry["verb"] == "list" || entry["verb"] == "watch";
    assert!(requests.iter().any(|entry| entry["verb"] == "watch"));
    assert!(requests.iter().filter(is_list).all(|entry| {
        entry["requestURI"]
            .as_str()
            .unwrap()
            .contains("fieldSelector=metadata.name%3D")
    }));
    let reads_of_ca = requests
        .iter()
        .filter(|entry| entry["verb"] == "get" && entry["objectRef"]["name"] == TALOS_CA);
    assert_eq!(reads_of_ca.count(), 2, "once before the wait and once after it");
}

#[test]
fn what_is_awaited_is_logged_again_after_thirty_seconds_without_polling() {
    let site = STAND.site();
    site.delete("Secret", TALOS_CA);
    let agent = site.agent("apply", "").start();
    eventually("a reminder", || agent.log().matches("waiting: Secret").count() == 2);
    assert_eq!(
        site.requests()
            .iter()
            .filter(|entry| entry["objectRef"]["name"] == TALOS_CA)
            .count(),
        3,
        "a get, a list, a watch"
    );
}

#[test]
fn the_timeout_names_each_thing_that_is_still_missing() {
    let site = STAND.site();
    site.delete("Secret", TALOS_CA);
    site.delete(CONTROL_PLANE, RELEASE);
    let finished = site
        .agent("apply --timeout 3s", "instanceType: u9.absent")
        .json()
        .run()
        .failed(4, "Waiting");
    finished
        .says("timed out")
        .says("talos-ca does not exist")
        .says("KamajiControlPlane")
        .says("u9.absent does not exist");
}

#[test]
fn nothing_is_written_while_paused() {
    let annotation = |value: Value| json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": value}}});
    let cases = [
        (
            "Cluster",
            RELEASE,
            json!({"spec": {"paused": true}}),
            json!({"spec": {"paused": false}}),
        ),
        ("Cluster", RELEASE, annotation(json!("")), annotation(Value::Null)),
        (
            CONTROL_PLANE,
            RELEASE,
            annotation(json!("false")),
            annotation(Value::Null),
        ),
        (KIND, TEMPLATE, annotation(json!("")), annotation(Value::Null)),
    ];
    stand::in_parallel(&cases, 4, |(kind, name, pause, resume)| {
        let site = STAND.site();
        site.apply("").did("created");
        site.patch(kind, name, pause.clone());
        let before = site.writes();
        site.agent("apply --timeout 3s", CHANGED)
            .json()
            .run()
            .failed(4, "Paused");
        site.apply("version: v1.36.0").failed(5, "VersionSkew");
        let mut agent = site.agent("apply", CHANGED).json().start();
        agent.await_log("is paused");
        assert_eq!(site.writes(), before, "not even an Event");
        site.patch(kind, name, resume.clone());
        agent.finish().did("replaced");
    });
}

#[test]
fn a_missing_rule_is_named_rather_than_awaited() {
    let cases = [
        (
            "get",
            "secrets",
            TALOS_CA,
            "get secrets named kubernetes-demo-talos-ca in namespace tenant-",
        ),
        (
            "get",
            "services",
            "kube-dns",
            "get services named kube-dns in namespace kube-system",
        ),
        (
            "create",
            "talosconfigtemplates",
            TEMPLATE,
            "create talosconfigtemplates.bootstrap.cluster.x-k8s.io named",
        ),
        (
            "update",
            "kamajicontrolplanes/finalizers",
            RELEASE,
            "update kamajicontrolplanes/finalizers",
        ),
        (
            "watch",
            "secrets",
            TALOS_SECRETS,
            "watch secrets named kubernetes-demo-talos-secrets",
        ),
    ];
    stand::in_parallel(&cases, 5, |&(verb, resource, name, rule)| {
        let site = STAND.site();
        site.account("short", "", "", without(verb, resource, name));
        if verb == "watch" {
            site.delete("Secret", name);
        }
        site.agent("apply", "")
            .by_account("short")
            .json()
            .run()
            .failed(5, "Forbidden")
            .says(&format!("not permitted to {rule}"));
    });
}

#[test]
fn rbac_that_arrives_a_moment_late_is_forgiven() {
    let site = STAND.site();
    site.put("ServiceAccount", "late", json!({}));
    let mut agent = site.agent("apply", "").by_account("late").json().start();
    agent.await_log("not permitted");
    let subjects = json!([{"kind": "ServiceAccount", "name": "late", "namespace": site.namespace}]);
    site.admin.patch(
        &format!(
            "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/{}",
            site.namespace
        ),
        &json!({"subjects": subjects}),
    );
    agent.finish().did("created");
}

#[test]
fn an_apiserver_that_keeps_failing_exits_1_at_the_timeout() {
    let site = STAND.site();
    let (finished, proxy) = run_intercepted(&site, site.agent("apply --timeout 2s", "").json(), |_, _| {
        Fault::Status(503)
    });
    finished.failed(1, "Unavailable").says("HTTP 503");
    assert!(proxy.calls().len() < 100, "retries back off");
}

#[test]
fn an_unusable_ca_is_refused() {
    let (site, good) = (STAND.site(), Identity::authority("good"));
    let cases = [
        ("not pem".to_owned(), "is not a PEM certificate"),
        (
            format!("{}-----BEGIN CERTIFICATE-----\nAAAA", good.certificate),
            "is not a PEM certificate",
        ),
        (
            format!("{}{}", site.talos_ca.certificate, site.talos_ca.key),
            "holds a private key",
        ),
        (good.issue(&["leaf"]).certificate, "which is not a CA"),
        (Identity::authority_for("old", -9..-1).certificate, "is not in date"),
        (Identity::authority_for("early", 1..9).certificate, "is not in date"),
    ];
    for (name, key) in [(TALOS_CA, "tls.crt"), (KUBERNETES_CA, "ca.crt")] {
        for (pem, words) in &cases {
            site.put_secret(name, &[(key, pem)]);
            refuses(&site, "", words);
        }
        site.put_secret(name, &[(key, &good.certificate)]);
    }
}

#[test]
fn a_bundle_is_kept_byte_for_byte_and_its_end_is_announced() {
    let site = STAND.site();
    let bundle = format!(
        "# rotating\r\n{}\n{}",
        Identity::authority_for("ending", -9..20).certificate,
        site.kubernetes_ca.certificate
    );
    site.put_secret(KUBERNETES_CA, &[("tls.crt", &bundle)]);
    let report = site.apply("").did("created").json();
    assert_eq!(decode(&site.config()["cluster"]["ca"]["crt"]), bundle);
    assert!(
        report["warnings"][0].as_str().unwrap().contains("CN=ending expires on"),
        "{report}"
    );
}

#[test]
fn empty_or_malformed_tokens_are_refused() {
    let site = STAND.site();
    let with_newline = format!("{}\n", TOKENS[1].1);
    let cases = [
        (0, "", "token is missing or empty"),
        (0, "UPPER1.0123456789abcdef", "token is malformed"),
    ];
    for (index, value, words) in cases.into_iter().chain([
        (1, with_newline.as_str(), "line break"),
        (2, "", "clusterId"),
        (3, "a b", "clusterSecret"),
    ]) {
        let mut tokens = TOKENS;
        tokens[index].1 = value;
        site.put_secret(TALOS_SECRETS, &tokens);
        refuses(&site, "", words);
    }
}

#[test]
fn a_headless_service_is_refused() {
    let site = STAND.site();
    site.put_service("headless", json!({"clusterIP": "None"}));
    refuses(&site, "sources: {apiserverService: headless}", "is headless");
    refuses(
        &site,
        &format!("sources: {{dnsService: headless, dnsNamespace: {}}}", site.namespace),
        "is headless",
    );
}

#[test]
fn ipv6_and_dual_stack_services_give_their_primary_address() {
    for families in [json!(["IPv6"]), json!(["IPv6", "IPv4"]), json!(["IPv4", "IPv6"])] {
        let site = STAND.site();
        site.delete("Service", RELEASE);
        let policy = if families[1].is_null() {
            "SingleStack"
        } else {
            "RequireDualStack"
        };
        site.put_service(RELEASE, json!({"ipFamilies": families, "ipFamilyPolicy": policy}));
        site.apply("").did("created");
        assert_eq!(site.address().contains(':'), families[0] == "IPv6");
        assert_eq!(
            site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
            site.address()
        );
        assert_eq!(site.cert_sans()[2], site.address());
    }
}

#[test]
fn proxmox_waits_for_a_load_balancer_and_reads_no_dns_service() {
    let (site, values) = (
        STAND.site(),
        "substrate: proxmox\nresources: {cpu: 2, memory: 4Gi}\nproxmox: {dnsServers: [192.0.2.53]}",
    );
    site.put_service(RELEASE, json!({"type": "LoadBalancer"}));
    let mut agent = site.agent("apply", values).json().start();
    agent.await_log("has no LoadBalancer IP");
    let status =
        json!({"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}, {"ip": "192.0.2.7"}]}}});
    site.patch("Service", &format!("{RELEASE}/status"), status);
    agent.finish().did("created");
    let machine = &talos_reads(&site.template())[0]["machine"];
    assert_eq!(machine["network"]["extraHostEntries"][0]["ip"], "192.0.2.7");
    assert_eq!(machine["network"]["nameservers"], json!(["192.0.2.53"]));
    assert_eq!(machine["kubelet"]["extraArgs"], json!({"cloud-provider": "external"}));
    assert!(
        site.requests()
            .iter()
            .all(|entry| entry["objectRef"]["name"] != "kube-dns" && entry["objectRef"]["name"] != "u1.medium")
    );
}

#[test]
fn subnets_come_from_the_pool_then_the_cluster_then_the_defaults() {
    let site = STAND.site();
    site.patch("Cluster", RELEASE, json!({"spec": {"clusterNetwork": {"pods": {"cidrBlocks": ["10.1.0.0/16", "fd01::/48"]}, "serviceDomain": "k8s.test"}}}));
    site.apply("").did("created");
    let expected = json!({"dnsDomain": "k8s.test", "podSubnets": ["10.1.0.0/16", "fd01::/48"], "serviceSubnets": ["10.95.0.0/16"]});
    assert_eq!(site.config()["cluster"]["network"], expected);
    assert_eq!(site.cert_sans()[1], format!("{}.k8s.test", site.host()));
    site.apply("network: {podSubnets: [10.96.0.0/12]}")
        .did("replaced")
        .says("nameserver 10.96.0.10 lies inside the tenant's subnet 10.96.0.0/12");
    site.delete("Cluster", RELEASE);
    site.apply("").did("replaced");
    assert_eq!(
        site.config()["cluster"]["network"]["podSubnets"],
        json!(["10.243.0.0/16"])
    );
}

#[test]
fn sources_rename_every_object() {
    let site = STAND.empty_site(json!({}));
    site.install_parent("x");
    let sources = "sources: {apiserverService: x, controlPlane: x, cluster: x, talosCaSecret: x-talos-ca, kubernetesCaSecret: x-ca, talosSecrets: x-talos-secrets}";
    site.apply(sources).did("created");
    assert_eq!(site.template()["metadata"]["ownerReferences"][0]["name"], "x");
}
