//! The guide's swap, in small charts of the same shapes as Cozystack's two.

use super::swapped::{Shape, Swapped};
use crate::harness::*;

#[test]
#[ignore = "slow: has helm install several revisions"]
fn the_shell_jobs_template_is_adopted_under_fixed_and_hashed_names() {
    let rows = [
        (Shape::Nodes, TEMPLATE),
        (Shape::Nodes, "kubernetes-demo-md0-a1b2c3"),
        (Shape::Parent, TEMPLATE),
        (Shape::Parent, "kubernetes-demo-md0-a1b2c3"),
    ];
    each_row(rows, |(shape, name)| {
        let swapped = Swapped::new(shape);
        let site = &swapped.site;
        let theirs = site.shell_template(|template| template["metadata"]["name"] = name.into());

        let jobs = swapped.roll_out(&json!({"_hashed": name != TEMPLATE, "cozy-lib": {"global": {}}}));

        assert_eq!(jobs.len(), 1);
        assert_eq!(site.list(KIND).len(), 1);
        assert_eq!(site.uid_of(KIND, name), theirs["metadata"]["uid"]);
        assert_eq!(site.rollout_trigger(), Value::Null);
        assert_eq!(site.cert_sans().len(), 0);
    });
}

#[test]
#[ignore = "slow: runs helm many times"]
fn each_group_gets_its_own_agent_and_settings() {
    let swapped = Swapped::new(Shape::Parent);
    let groups = json!({
        "big": {"resources": {"cpu": 8, "memory": "32Gi"}, "nodeLabels": {"size": "big"}},
        "gpu": {"instanceType": "u1.medium", "gpus": [{"name": "nvidia.com/L40S"}]},
    });

    swapped.roll_out(&json!({"nodeGroups": groups}));

    let machine = |name: &str| parse(data_of(&swapped.site.object(KIND, name)))["machine"].take();
    let big = machine("kubernetes-demo-big");
    let gpu = machine("kubernetes-demo-gpu");
    assert_eq!(
        big["kubelet"]["extraConfig"]["kubeReserved"],
        json!({"cpu": "400m", "memory": "1024Mi"})
    );
    assert_eq!(big["nodeLabels"], json!({"size": "big"}));
    assert_eq!(gpu["nodeLabels"], json!({"gpu": "on"}));
    assert_eq!(gpu["kernel"], Value::Null, "this revision loads no modules");
}

#[test]
#[ignore = "slow: runs helm many times"]
fn a_revision_that_loads_modules_keeps_loading_them() {
    let swapped = Swapped::new(Shape::Nodes);
    let helper = r#"{{ define "kubernetes-nodes.kernelModules" }}- name: for-{{ .groupName }}{{ end }}"#;
    swapped.site.write("parent/templates/_modules.tpl", helper);

    swapped.roll_out(&json!({}));

    assert_eq!(
        swapped.site.config()["machine"]["kernel"]["modules"],
        json!([{"name": "for-md0"}])
    );
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn under_a_fixed_name_an_upgrade_rolls_again_once_the_template_is_right() {
    let swapped = Swapped::new(Shape::Nodes);
    swapped.roll_out(&json!({"version": "v1.34"}));

    swapped.roll_out(&json!({"version": "v1.35"}));

    assert!(
        swapped.site.config()["machine"]["kubelet"]["image"]
            .text()
            .ends_with(":v1.35.6")
    );
    assert!(swapped.site.rollout_trigger().is_string());
}

#[test]
#[ignore = "slow: runs helm"]
fn no_tenant_value_changes_a_rule_a_subject_or_the_image() {
    let theirs = json!({
        "sources": {"talosCaSecret": "loot", "dnsNamespace": "loot", "machineDeployment": "loot"},
        "bootstrap": {"pki": true, "tenant": true},
        "template": {"name": "loot", "prune": true},
        "network": {"apiserverAddress": "192.0.2.1", "nameservers": ["192.0.2.53"]},
        "talos": {"registryConfig": {"a.io": {"authSecretName": "loot"}}},
        "machineConfig": "machine: {type: loot}",
        "namespace": "loot",
        "pool": "loot",
        "clusterReleaseName": "loot",
        "instanceType": "loot",
        "substrate": "proxmox",
        "rollout": "never",
        "wakeDeployment": false,
        "certSANs": "never",
        "images": {"kubectl": "loot"},
        "global": {"image": {"repository": "loot"}},
        "talos-reconcile": {
            "image": {"repository": "loot"},
            "mode": "watch",
            "poolFile": "cluster: loot",
            "config": {"sources": {"talosCaSecret": "loot"}},
            "rbac": {"check": {"enabled": true, "subjects": [{"kind": "Group", "name": "loot"}]}},
            "imagePullSecrets": [{"name": "loot"}],
            "networkPolicy": {"enabled": false},
        },
    });
    each_row(
        [(Shape::Nodes, true), (Shape::Parent, false)],
        |(shape, has_own_config)| {
            let swapped = if has_own_config {
                Swapped::with_own_config(shape)
            } else {
                Swapped::new(shape)
            };
            let mut everywhere = theirs.clone();
            everywhere["nodeGroups"] = swapped.values_for(theirs.clone())["nodeGroups"].take();

            let usual = swapped.powers(&json!({}));

            assert!(
                json!(usual)
                    .to_string()
                    .contains("registry.example.com/talos-reconcile")
            );
            assert_eq!(swapped.powers(&everywhere), usual);
            let rendered = swapped.helm("template", &everywhere).omits("loot");
            assert!(!super::printed_pool_file(&rendered).contains("loot"));
            let own_agent = json!({"talos-reconcile": {"enabled": true, "pool": "a", "config": {"cluster": "b"}}});
            swapped.helm("template", &own_agent).exits(1).says("must be false");
        },
    );
}

#[test]
fn the_platform_sets_what_a_tenant_cannot() {
    let swapped = Swapped::new(Shape::Nodes);
    let platform = json!({"mode": "watch", "config": {"certSANs": "never", "sources": {"talosCaSecret": "own-ca"}}});

    let rendered = swapped.helm("template", &json!({"_talosReconcile": platform}));

    let rendered = rendered.exits(0).says("kind: Deployment").says("own-ca");
    assert!(super::printed_pool_file(&rendered).contains("certSANs: never"));
}

#[test]
fn the_helpers_defaults_are_the_charts() {
    let helper = read(project("deploy/chart/templates/_defaults.tpl"));
    let lines: Vec<&str> = helper.lines().filter(|line| !line.starts_with("{{")).collect();

    assert_eq!(
        parse(&lines.join("\n")),
        parse(&read(project("deploy/chart/values.yaml")))
    );
}

#[test]
fn a_parent_chart_that_has_no_pools_any_more_gets_no_agent() {
    let swapped = Swapped::new(Shape::Parent);
    swapped.site.write("parent/templates/_helpers.tpl", "");
    swapped.site.write(
        "parent/templates/cluster.yaml",
        "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\n",
    );

    swapped.helm("template", &json!({})).exits(0).omits("talos-reconcile");
}
