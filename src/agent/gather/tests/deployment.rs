//! What the deployment tells: the kubelet, and where the workers are.

use super::*;

const SIZED: &str = "resources: {cpu: 4, memory: 16Gi}";
const TOLD: &str = "network: {apiserverAddress: 192.0.2.10, nameservers: [192.0.2.53]}";

fn deployment(infrastructure: &str, version: Option<&str>) -> Value {
    let machine =
        json!({"infrastructureRef": {"kind": format!("{infrastructure}MachineTemplate")}, "version": version});
    let fields = json!({"spec": {"template": {"spec": machine}}});
    object(
        "cluster.x-k8s.io/v1beta1",
        "MachineDeployment",
        "kubernetes-demo-md0",
        fields,
    )
}

fn control_plane(version: &str) -> Value {
    let api_version = "controlplane.cluster.x-k8s.io/v1alpha1";
    object(
        api_version,
        "KamajiControlPlane",
        "kubernetes-demo",
        json!({"spec": {"version": version}}),
    )
}

fn service(service_type: &str, ingress: &Value) -> Value {
    let spec = json!({"type": service_type, "clusterIP": "10.96.0.34"});
    let fields = json!({"spec": spec, "status": {"loadBalancer": {"ingress": ingress}}});
    object("v1", "Service", "kubernetes-demo", fields)
}

fn load_balancer() -> Value {
    service("LoadBalancer", &json!([{"ip": "192.0.2.7"}]))
}

#[test]
fn the_kubelet_is_the_files_else_the_deployments_else_the_control_planes() {
    let rows = [
        ("version: v1.34.1", Some("v1.36.1"), "v1.34.1"),
        ("", Some("v1.36.1"), "v1.36.1"),
        ("", Some("1.35.2+k0s"), "v1.35.2"),
        ("", Some("v1.36.0-rc.1"), "v1.36.0-rc.1"),
        ("", None, "v1.36.3"),
    ];
    each_row(rows, |(values, of_deployment, expected)| {
        let objects = [deployment("Kubevirt", of_deployment), control_plane("v1.36.3")];

        let config = outcome_with(&objects, values).accepted().config();

        assert_eq!(
            config["machine"]["kubelet"]["image"],
            format!("ghcr.io/siderolabs/kubelet:{expected}")
        );
    });
}

#[test]
fn a_version_from_the_cluster_must_fit_too() {
    outcome_with(&[deployment("Kubevirt", Some("v1.36.1"))], "")
        .failed(Reason::VersionSkew)
        .says("lower the deployment's version");
    outcome_with(&[control_plane("v1.37.0")], "")
        .refused()
        .says("not v1.37.0");
    assert_unusable(&[control_plane("latest")], "", "set `version`");
}

#[test]
fn an_image_that_a_patch_overrides_does_not_follow_the_deployment() {
    let values = "talos: {patches: [{machine: {kubelet: {image: 'a.io/kubelet:v1.34.1'}}}]}";

    let followed = outcome_with(&[deployment("Kubevirt", Some("v1.34.1"))], values).accepted();

    assert_eq!(followed.template, rendered(values));
}

#[test]
fn the_infrastructure_kind_stands_for_the_substrate() {
    let proxmox = format!("{SIZED}\nproxmox: {{dnsServers: [192.0.2.53]}}");
    let rows = [
        ("Kubevirt", "kubevirt", ""),
        ("Proxmox", "proxmox", &proxmox),
        ("VSphere", "other", ""),
    ];
    each_row(rows, |(kind, substrate, values)| {
        let told = outcome_with(&[load_balancer(), deployment(kind, None)], values).accepted();
        let named = format!("{values}\nsubstrate: {substrate}");

        assert_eq!(told, outcome_with(&[load_balancer()], &named));
        assert_eq!(
            told,
            outcome_with(&[load_balancer(), deployment("Other", None)], &named)
        );
    });

    outcome_with(&[load_balancer(), deployment("Proxmox", None)], SIZED)
        .refused()
        .says("proxmox.dnsServers: is required on Proxmox");
}

#[test]
fn workers_of_another_kind_get_nothing_of_the_management_cluster() {
    let objects = [load_balancer(), deployment("VSphere", None)];
    let machine = |values: &str| outcome_with(&objects, values).accepted().has_warnings(0).config()["machine"].take();

    let unsized_machine = machine("sources: {dnsService: absent}");

    let aliases = [
        "kubernetes-demo.tenant-demo.svc",
        "kubernetes-demo.tenant-demo.svc.cluster.local",
    ];
    assert_eq!(
        unsized_machine["network"],
        json!({"extraHostEntries": [{"ip": "192.0.2.7", "aliases": aliases}]})
    );
    let kubelet = &unsized_machine["kubelet"];
    assert_eq!(kubelet["extraArgs"], Value::Null);
    assert_eq!(kubelet["extraConfig"]["systemReserved"], Value::Null);
    assert_eq!(kubelet["extraConfig"]["kubeReserved"], Value::Null);
    assert_eq!(machine(SIZED)["kubelet"]["extraConfig"]["kubeReserved"]["cpu"], "200m");
}

#[test]
fn workers_of_another_kind_wait_for_a_load_balancer_and_are_given_no_dns_service() {
    let outside = deployment("VSphere", None);
    let own_config = fixture("own-config.yaml").replace("# MORE", "env: {DNS: ${COREDNS_IP}}");

    outcome_with(&[service("ClusterIP", &json!([])), outside.clone()], "")
        .failed(Reason::Waiting)
        .says("has no LoadBalancer IP");
    outcome_with(
        &[load_balancer(), outside],
        &json!({"machineConfig": own_config}).to_string(),
    )
    .refused()
    .says("network.nameservers: is required");
}

#[test]
fn a_missing_deployment_is_awaited_only_where_the_config_depends_on_it() {
    let own_config = json!({"machineConfig": fixture("own-config.yaml")}).to_string();
    let rows = [
        (load_balancer(), String::new(), true),
        (load_balancer(), TOLD.to_owned(), true),
        (load_balancer(), own_config.clone(), true),
        (load_balancer(), format!("{own_config}\n---\n{TOLD}"), false),
        (service("ClusterIP", &json!([])), String::new(), false),
    ];
    each_row(rows, |(service, values, is_awaited)| {
        let outcome = outcome_with(&[service], &values);
        if is_awaited {
            outcome
                .failed(Reason::Waiting)
                .says("to tell what the workers run on")
                .has_errors(1);
        } else {
            outcome.accepted();
        }
    });
}

#[test]
fn a_working_template_keeps_the_defaults_that_it_was_made_with() {
    each_row(
        [("VSphere", ""), ("VSphere", SIZED), ("Proxmox", SIZED)],
        |(kind, size)| {
            let values = format!("{TOLD}\n{size}");
            let as_for_kubevirt = rendered(&format!("{values}\nsubstrate: kubevirt"));
            let outside = deployment(kind, None);

            let kept = outcome_with(&[outside.clone(), as_for_kubevirt.clone()], &values).accepted();
            let fresh = outcome_with(std::slice::from_ref(&outside), &values).accepted();

            assert_eq!(kept.template, as_for_kubevirt);
            assert_ne!(fresh.template, as_for_kubevirt);
            assert_eq!(outcome_with(&[outside, fresh.template.clone()], &values), fresh);
        },
    );
}
