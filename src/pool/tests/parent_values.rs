//! The values of Cozystack's parent chart, which serves several pools.

use super::overrides;
use crate::fixtures::*;

const VALUES: &str = "{
  version: v1.34, host: '', storageClass: replicated, addons: {cilium: {}}, controlPlane: {replicas: 2},
  oidc: {mode: None}, nodeHealthCheck: {}, images: {}, cozy-lib: {global: {}}, talos: {version: v1.12.6},
  nodeGroups: {
    md0: {minReplicas: 0, instanceType: u1.medium, resources: {}, roles: [ingress-nginx]},
    big: {resources: {cpu: 8, memory: 32Gi}, gpus: [{name: nvidia.com/L40S}], kubelet: {kubeReservedCpu: 1}}
  }
}";
const BIG: &str = "version: v1.34
talos: {version: v1.12.6}
resources: {cpu: 8, memory: 32Gi}
gpus: [{name: nvidia.com/L40S}]
kernelModules: []
kubelet: {kubeReservedCpu: 1}";

fn render(file: &str, flags: &str) -> Outcome {
    outcome_of_files(&[file], &overrides(flags))
}

fn resource(spec: &str) -> String {
    format!("kind: Kubernetes\nmetadata: {{name: demo}}\nspec: {spec}")
}

#[test]
fn each_form_gives_the_pool_that_is_named() {
    let release = format!("kind: HelmRelease\nmetadata: {{name: kubernetes-demo}}\nspec: {{values: {VALUES}}}");
    let rows = [
        (resource(VALUES), "--pool big"),
        (release, "--pool big"),
        (VALUES.to_owned(), "--pool big --cluster demo"),
    ];
    each_row(rows, |(file, flags)| {
        let outcome = render(&file, flags).accepted().omits("unknown key");

        assert_eq!(outcome.template["metadata"]["name"], "kubernetes-demo-big");
        assert_eq!(outcome.template["spec"], rendered(BIG)["spec"]);
    });
}

#[test]
fn without_groups_there_is_the_default_pool() {
    let release = "kind: HelmRelease\nmetadata: {name: kubernetes-demo}\nspec: {}".to_owned();
    each_row([resource("{}"), resource("{nodeGroups: {}}"), release], |file| {
        assert_eq!(render(&file, "--pool md0").accepted().template, *DEFAULT_TEMPLATE);
    });
}

#[test]
fn without_a_group_that_exists_the_groups_are_listed() {
    let rows = [
        (resource(VALUES), "", "pass --pool with one of these groups: md0, big"),
        (resource(VALUES), "--pool gpu", "\"gpu\" is not in nodeGroups"),
        (resource("{}"), "", "these groups: md0"),
        (resource("{nodeGroups: [a]}"), "--pool a", "nodeGroups is not a map"),
        (
            resource("{nodeGroups: {a: {resources: {cpu: x}}}}"),
            "--pool a",
            ":3: resources.cpu",
        ),
        (
            resource("{}").replace("demo", "Demo"),
            "--pool md0",
            "cluster: \"Demo\"",
        ),
        (VALUES.to_owned(), "--pool big", "or pass --cluster"),
    ];
    each_row(rows, |(file, flags, words)| {
        render(&file, flags).refused().says(words);
    });
}

#[test]
fn a_name_from_the_wrapper_is_blamed_on_no_line() {
    let refused = render(&resource("{}").replace("demo", "Demo"), "--pool md0").refused();

    assert!(refused.errors[0].starts_with("cluster: "), "{refused:?}");
}

#[test]
fn a_stray_key_of_the_parent_leaves_a_gpu_pool_its_modules() {
    let gpus = "gpus: [{name: nvidia.com/L40S}]";
    assert_eq!(machine(gpus)["kernel"]["modules"][0]["name"], "nvidia");
    let rows = [
        (
            "controlPlane: {replicas: 2}",
            Some("controlPlane: unknown key, ignored"),
        ),
        ("addons: {cilium: {}}", Some("addons: unknown key, ignored")),
        ("nodeGroups: {}", None),
    ];

    each_row(rows, |(stray, warning)| {
        let outcome = outcome(&format!("{gpus}\n{stray}")).accepted();

        assert_eq!(outcome.template, rendered(gpus));
        match warning {
            Some(words) => outcome.has_warnings(1).says(words),
            None => outcome.has_warnings(0),
        };
    });
}
