//! Which objects are read, and what is taken from them.

use std::sync::Barrier;

use crate::harness::*;

#[test]
fn each_input_is_read_once_by_name_and_all_at_the_same_time() {
    let site = STAND.site();
    site.apply("").did("created");
    // No answer comes until ten reads are under way. The first read may open the connection alone.
    let ten_reads = Barrier::new(10);
    let is_first = once();
    // This stand's Cluster API and CABPT are too old for the versions that are asked for first.
    let is_repeat = |call: &Call| call.path.contains("/cluster.x-k8s.io/v1beta1/") || call.path.contains("/v1alpha3/");
    let rule = move |call: &Call, _| {
        if !is_first() && !is_repeat(call) {
            ten_reads.wait();
        }
        Fault::None
    };

    let (finished, proxy) = run_intercepted(&site, site.agent("apply", "substrate: kubevirt").json(), rule);

    finished.did("unchanged").omits("retrying");
    let calls = proxy.calls();
    assert_eq!(calls.len(), 14, "{calls:#?}");
    for call in calls {
        let names_one_object = call.path.matches('/').count() >= 5;
        assert_eq!(call.method, "GET", "{call:?}");
        assert!(names_one_object, "{call:?}");
    }
}

#[test]
fn a_bundle_is_kept_byte_for_byte_and_its_end_is_announced() {
    let site = STAND.site();
    let ending = Identity::authority_for("ending", -9..20).certificate;
    let bundle = format!("# rotating\r\n{ending}\n{}", site.kubernetes_ca.certificate);
    site.put_secret(KUBERNETES_CA, &[("tls.crt", &bundle)]);

    let report = site.apply("").did("created").json();

    let warning = report["warnings"][0].text();
    assert_eq!(decode(&site.config()["cluster"]["ca"]["crt"]), bundle);
    assert!(warning.contains("CN=ending expires on"), "{report}");
}

#[test]
fn ipv6_and_dual_stack_services_give_their_primary_address() {
    let rows = [
        (vec!["IPv6"], "SingleStack"),
        (vec!["IPv6", "IPv4"], "RequireDualStack"),
        (vec!["IPv4", "IPv6"], "RequireDualStack"),
    ];
    each_row(rows, |(families, policy)| {
        let site = STAND.site();
        site.delete("Service", RELEASE);
        site.put_service(RELEASE, json!({"ipFamilies": families, "ipFamilyPolicy": policy}));
        let address = site.address();

        site.apply(ALL_SANS).did("created");

        let family = if address.contains(':') { "IPv6" } else { "IPv4" };
        assert_eq!(family, families[0]);
        assert_eq!(site.address_in_config(), address);
        assert_eq!(site.cert_sans()[2], address);
    });
}

#[test]
fn proxmox_waits_for_a_load_balancer_and_reads_no_dns_service() {
    let site = STAND.site();
    let values = "
substrate: proxmox
resources: {cpu: 2, memory: 4Gi}
proxmox: {dnsServers: [192.0.2.53]}";
    site.put_service(RELEASE, json!({"type": "LoadBalancer"}));

    let mut agent = site.start_apply(values);
    agent.await_log("has no LoadBalancer IP");
    let ingress = json!([{"hostname": "lb.example.com"}, {"ip": "192.0.2.7"}]);
    site.set_status("Service", RELEASE, json!({"loadBalancer": {"ingress": ingress}}));
    agent.finish().did("created");

    let machine = &talos_reads(&site.template())[0]["machine"];
    assert_eq!(machine["network"]["extraHostEntries"][0]["ip"], "192.0.2.7");
    assert_eq!(machine["network"]["nameservers"], json!(["192.0.2.53"]));
    assert_eq!(machine["kubelet"]["extraArgs"], json!({"cloud-provider": "external"}));
    assert_eq!(site.requests_for("kube-dns").len(), 0);
    assert_eq!(site.requests_for("u1.medium").len(), 0);
}

#[test]
fn subnets_come_from_the_pool_then_the_cluster_then_the_defaults() {
    let site = STAND.site();
    let network_in_config = || site.config()["cluster"]["network"].take();

    let declared = json!({
        "pods": {"cidrBlocks": ["10.1.0.0/16", "fd01::/48"]},
        "serviceDomain": "k8s.test",
    });
    site.patch("Cluster", RELEASE, json!({"spec": {"clusterNetwork": declared}}));
    site.apply("").did("created");
    let from_cluster = json!({
        "dnsDomain": "k8s.test",
        "podSubnets": ["10.1.0.0/16", "fd01::/48"],
        "serviceSubnets": ["10.95.0.0/16"],
    });
    assert_eq!(network_in_config(), from_cluster);

    site.apply("network: {podSubnets: [10.96.0.0/12]}")
        .did("replaced")
        .says("nameserver 10.96.0.10 lies inside the tenant's subnet 10.96.0.0/12");

    site.patch("Cluster", RELEASE, json!({"spec": {"clusterNetwork": null}}));
    site.apply("").did("replaced");
    assert_eq!(network_in_config()["podSubnets"], json!(["10.244.0.0/16"]));
}

#[test]
fn sources_rename_every_object() {
    let site = STAND.empty_site(json!({}));
    site.install_parent("x");
    let values = "
sources:
  apiserverService: x
  controlPlane: x
  cluster: x
  talosCaSecret: x-talos-ca
  kubernetesCaSecret: x-ca
  talosSecrets: x-talos-secrets";

    site.apply(values).did("created");

    assert_eq!(site.template()["metadata"]["ownerReferences"][0]["name"], "x");
}
