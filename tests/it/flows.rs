//! The main flows on every generation of the providers' CRDs.

use crate::harness::*;

fn main_flows(stand: &Stand) {
    let (site, values) = (
        stand.site(),
        "rollout: onChange\ntemplate: {prune: true}\ntalos: {patches: [{machine: {sysctls: {a.b: c}}}]}",
    );
    let apply = || site.agent("apply", values).by_account("least").json().run();
    site.account("least", "", values, |_| {});
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);

    apply().did("created");
    let (first, control_plane) = (site.template(), site.get(CONTROL_PLANE, RELEASE).unwrap());
    let owner = &first["metadata"]["ownerReferences"][0];
    assert_eq!(
        (&owner["apiVersion"], &owner["uid"]),
        (&control_plane["apiVersion"], &control_plane["metadata"]["uid"])
    );
    assert_eq!(first["spec"]["template"]["spec"]["talosVersion"], "v1.13.6");
    assert_eq!(
        site.agent("render", values).json().start().finish().json()["apiVersion"],
        stand.crds.api_version(KIND)
    );
    assert_eq!(site.writes_of(|| drop(apply().did("unchanged"))), [""; 0]);

    let address = site.move_address();
    assert_eq!(
        site.writes_of(|| drop(
            site.agent("apply --dry-run", values)
                .by_account("least")
                .json()
                .run()
                .did("replaced")
        )),
        [""; 0]
    );
    assert_eq!(apply().did("replaced").json()["rollout"], true);
    assert_ne!(site.uid(), first["metadata"]["uid"]);
    assert_eq!(
        site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
        address
    );
    assert_eq!(site.cert_sans()[2..], [address]);
    let trigger = if stand.crds.next {
        "/spec/rollout/after"
    } else {
        "/spec/rolloutAfter"
    };
    assert!(
        site.get("MachineDeployment", TEMPLATE)
            .unwrap()
            .pointer(trigger)
            .is_some()
    );

    site.delete("Service", RELEASE);
    let mut waiting = site.agent("apply", values).by_account("least").json().start();
    waiting.await_log("waiting: Service");
    site.put_service(RELEASE, json!({}));
    waiting.finish().exits(0);
    site.put_secret(
        TRUSTD,
        &[("tls.crt", &site.talos_ca.issue(&[&site.host()]).certificate)],
    );
    site.agent("check", values)
        .run()
        .exits(0)
        .says("is up to date")
        .omits("warning crds");

    let other = stand.site();
    let uid = other.shell_template(|_| {})["metadata"]["uid"].clone();
    other.apply("").did("configured");
    assert_eq!(other.uid(), uid);
}

#[test]
fn on_todays_api_versions() {
    main_flows(&STAND);
}

#[test]
fn on_the_coming_api_versions() {
    main_flows(&NEXT_STAND);
}

#[test]
#[ignore = "needs the published CRDs in $TALOS_RECONCILE_SHARED/crds"]
fn on_the_published_crds() {
    main_flows(&Stand::start(Crds {
        next: false,
        published: Some(shared("crds")),
    }));
}

#[test]
#[ignore = "needs the published CRDs in $TALOS_RECONCILE_SHARED/crds/next"]
fn on_the_coming_published_crds() {
    main_flows(&Stand::start(Crds {
        next: true,
        published: Some(shared("crds/next")),
    }));
}

#[test]
fn missing_crds_are_named_with_their_provider_and_unknown_versions_are_discovered() {
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    let remove = |name: &str| {
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
        site.admin.delete(&path);
        eventually("the CRD to go", || site.admin.get(&path).is_none());
    };
    let (group, sized) = ("bootstrap.cluster.x-k8s.io", "resources: {cpu: 2, memory: 4Gi}");
    remove("talosconfigtemplates.bootstrap.cluster.x-k8s.io");
    remove("virtualmachineclusterinstancetypes.instancetype.kubevirt.io");
    site.apply("")
        .failed(5, "MissingCrd")
        .says("install the Cluster API bootstrap provider for Talos")
        .says("install KubeVirt");
    site.agent("check", sized)
        .run()
        .exits(1)
        .says("CRD talosconfigtemplates.bootstrap.cluster.x-k8s.io; fix: install");

    stand.install(&[stand::crds::schemaless(group, KIND, &["v1alpha2"])]);
    site.apply(sized).failed(5, "MissingCrd");

    remove("talosconfigtemplates.bootstrap.cluster.x-k8s.io");
    stand.install(&[stand::crds::schemaless(group, KIND, &["v1"])]);
    eventually("discovery", || site.admin.get(&format!("/apis/{group}/v1")).is_some());
    site.apply(sized).did("created");
    site.agent("check", sized)
        .run()
        .says("is served at v1, which this agent was not tested with");

    site.admin
        .delete("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/stand");
    site.agent("check", sized)
        .run()
        .says("vtalosconfigtemplate.cluster.x-k8s.io is not registered");
}
