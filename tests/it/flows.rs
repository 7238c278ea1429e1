//! The main flows on every generation of the providers' CRDs.

use crate::harness::*;

/// Uses each kind whose API version differs between the generations.
const VALUES: &str = "
certSANs: always
rollout: onChange
template: {prune: true}
talos: {patches: [{machine: {sysctls: {a.b: c}}}]}";

fn main_flows(stand: &Stand) {
    let site = stand.site();
    site.least_account("least", VALUES);
    site.put_deployment(TEMPLATE);

    it_creates(&site);
    it_replaces_and_rolls(&site);
    it_waits_for_an_input(&site);
    it_finds_the_pool_healthy(&site);
    it_adopts(&stand.site());
}

fn it_creates(site: &Site) {
    site.apply_as("least", VALUES).did("created");

    let template = site.template();
    let owner = &template["metadata"]["ownerReferences"][0];
    let control_plane = site.object(CONTROL_PLANE, RELEASE);
    assert_eq!(owner["apiVersion"], control_plane["apiVersion"]);
    assert_eq!(owner["uid"], control_plane["metadata"]["uid"]);
    assert_eq!(template["spec"]["template"]["spec"]["talosVersion"], "v1.13.6");

    let printed = site.render("-o json", VALUES).json();
    assert_eq!(printed["apiVersion"], site.stand.crds.api_version(KIND));
    site.assert_no_writes(|| site.apply_as("least", VALUES).did("unchanged"));
}

fn it_replaces_and_rolls(site: &Site) {
    let old_uid = site.uid();
    let new_address = site.move_address();

    site.assert_no_writes(|| site.dry_run(VALUES).by_account("least").json().run().did("replaced"));
    let report = site.apply_as("least", VALUES).did("replaced").json();

    assert_eq!(report["rollout"], true);
    assert_ne!(site.uid(), old_uid);
    assert_eq!(site.address_in_config(), new_address);
    assert_eq!(site.cert_sans()[3..], [new_address]);
    assert!(site.rollout_trigger().is_string());
}

fn it_waits_for_an_input(site: &Site) {
    site.delete("Service", RELEASE);
    let mut agent = site.agent("apply", VALUES).by_account("least").json().start();
    agent.await_log("waiting: Service");

    site.put_service(RELEASE, json!({}));

    agent.finish().exits(0);
}

fn it_finds_the_pool_healthy(site: &Site) {
    site.put_good_trustd();

    site.check(VALUES).exits(0).says("is up to date").omits("warning crds");
}

fn it_adopts(site: &Site) {
    let theirs = site.shell_template(|_| {});

    site.apply("").did("configured");

    assert_eq!(site.uid(), theirs["metadata"]["uid"]);
}

#[test]
fn on_todays_api_versions() {
    main_flows(&STAND);
}

#[test]
#[ignore = "slow: starts the apiserver with the coming API versions"]
fn on_the_coming_api_versions() {
    main_flows(&NEXT_STAND);
}

#[test]
#[ignore = "needs the published CRDs in $TALOS_RECONCILE_SHARED/crds"]
fn on_the_published_crds() {
    let crds = Crds {
        published: Some(shared("crds")),
        ..Crds::default()
    };
    main_flows(&Stand::start(crds));
}

#[test]
#[ignore = "needs the published CRDs in $TALOS_RECONCILE_SHARED/crds/next"]
fn on_the_coming_published_crds() {
    let crds = Crds {
        next: true,
        published: Some(shared("crds/next")),
        ..Crds::default()
    };
    main_flows(&Stand::start(crds));
}

fn remove_crd(site: &Site, name: &str) {
    let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
    site.admin.delete(&path);
    eventually("the CRD to go", || site.admin.get(&path).is_none());
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn missing_crds_are_named_with_their_provider_and_unknown_versions_are_discovered() {
    const GROUP: &str = "bootstrap.cluster.x-k8s.io";
    const TEMPLATE_CRD: &str = "talosconfigtemplates.bootstrap.cluster.x-k8s.io";
    const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/stand";
    // This test takes away what every other needs, so it has a stand of its own.
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    let without_kubevirt = "resources: {cpu: 2, memory: 4Gi}";

    remove_crd(&site, TEMPLATE_CRD);
    remove_crd(&site, "virtualmachineclusterinstancetypes.instancetype.kubevirt.io");
    site.apply("")
        .failed(5, "MissingCrd")
        .says("install the Cluster API bootstrap provider for Talos")
        .says("install KubeVirt");
    let report = site.check(without_kubevirt).exits(1);
    report.says(&format!("CRD {TEMPLATE_CRD}; fix: install"));

    // A version that is too old is as good as none.
    stand.install(&[stand::crds::schemaless(GROUP, KIND, &["v1alpha2"])]);
    site.apply(without_kubevirt).failed(5, "MissingCrd");

    // A version that is newer than the agent is used, with a warning.
    remove_crd(&site, TEMPLATE_CRD);
    stand.install(&[stand::crds::schemaless(GROUP, KIND, &["v1"])]);
    until("discovery", || site.admin.get(&format!("/apis/{GROUP}/v1")));
    site.apply(without_kubevirt).did("created");
    let report = site.check(without_kubevirt);
    report.says("is served at v1, which this agent was not tested with");

    site.admin.delete(WEBHOOKS);
    let report = site.check(without_kubevirt);
    report.says("vtalosconfigtemplate.cluster.x-k8s.io is not registered");
}
