//! The chart with a machineconfig that is the user's, or Cozystack's own.

use super::swapped::{Shape, Swapped};
use super::{as_administrator, restricted_site, run_job};
use crate::harness::*;

/// What a shell, Helm, YAML or the agent could take for something other than text.
const HOSTILE: &str = "${TALOS_TOKEN} $$ $(id) `id` \\$ \\\\ \\x24{NS} {{ . }} \"' #\nEOF\n---\nkind: Registry";

#[test]
#[ignore = "slow: runs helm"]
fn it_is_taken_from_a_file_and_needs_no_right_outside_its_namespace() {
    let site = restricted_site();
    let file = project("tests/fixtures/own-config.yaml");

    let mut helm = as_administrator(&site, "helm");
    helm.args(["install", "pool"]).arg(project("deploy/chart"));
    helm.args(["--set", "pool=md0,config.cluster=demo", "--set-file"]);
    helm.arg(format!("config.machineConfig={}", file.display()));
    run(&mut helm).exits(0);

    run_job(&site).says(" created\n");
    assert_eq!(
        site.config()["machine"]["kubelet"]["image"],
        "registry.example.com/kubelet:v1.34.2"
    );
    let mut manifest = as_administrator(&site, "helm");
    run(manifest.args(["get", "manifest", "pool"]))
        .exits(0)
        .omits("kube-system")
        .omits("ClusterRole");
}

#[test]
#[ignore = "slow: runs helm"]
fn a_setting_that_only_the_parent_knows_reaches_the_workers_as_the_shell_would_have_stored_it() {
    let swapped = Swapped::with_own_config(Shape::Nodes);
    let values = json!({"talos": {"sysctls": {"kernel.domainname": HOSTILE}}});
    swapped.install_without_agent(&values);
    let theirs = swapped.run_shell_job();
    let name = theirs["metadata"]["name"].text();

    swapped.roll_out(&values);
    assert_eq!(swapped.site.uid_of(KIND, name), theirs["metadata"]["uid"]);

    swapped.site.delete(KIND, name);
    run_job(&swapped.site).says(" created\n");
    let ours = parse(data_of(&swapped.site.object(KIND, name)));
    assert_eq!(ours["machine"]["sysctls"]["kernel.domainname"], HOSTILE);
    assert_eq!(ours, parse(data_of(&theirs)));
}

#[test]
fn a_value_that_the_parent_writes_bare_cannot_add_to_its_config() {
    let swapped = Swapped::with_own_config(Shape::Nodes);
    let repository = "a.io/a\n          env: {A: loot}\n          #";

    let rendered = swapped.helm("template", &json!({"talos": {"installerRepository": repository}}));

    rendered.exits(1).says("talos.installerRepository holds a space");
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn what_the_released_helper_stored_is_kept_with_its_tenant_keys() {
    let mirrors = json!({"docker.io": {"endpoints": ["https://mirror.example.com"]}});
    let tls = json!({"mirror.example.com": {"tls": {"insecureSkipVerify": true}}});
    let group = json!({
        "instanceType": "u1.medium",
        "gpus": [{"name": "nvidia.com/L40S"}],
        "kernelModules": [{"name": "zfs"}],
        "kubelet": {"kubeReservedCpu": "100m", "imageRepository": "a.io/kubelet", "extraArgs": {"v": "4"}},
        "osImage": {"factory": {"schematicID": "f".repeat(64), "version": "v1.13.2"}},
        "nodeLabels": {"tier": "batch"},
        "nodeTaints": [{"key": "batch", "effect": "NoSchedule"}],
        "sysctls": {"vm.max_map_count": "262144"},
        "time": {"servers": ["ntp.example.com"]},
        "proxy": {"https": "http://proxy.example.com:3128"},
        "installDisk": "/dev/sda",
    });
    let rows = [
        (Shape::Nodes, json!({}), json!({})),
        (
            Shape::Nodes,
            group.clone(),
            json!({"registryConfig": tls, "registryForm": "documents"}),
        ),
        (
            Shape::Parent,
            group,
            json!({"installerRepository": "a.io/i", "registryMirrors": mirrors, "patches": [{"debug": true}]}),
        ),
    ];
    each_row(rows, |(shape, group, talos)| {
        let swapped = Swapped::with_own_config(shape);
        let mut values = swapped.values_for(group);
        values["talos"] = talos;
        values["_cluster"]["kubernetes-registries"]["mirrors"]["ghcr.io"] = mirrors["docker.io"].clone();
        swapped.use_chart(&project("tests/fixtures/released-eec7701/chart.tgz"));
        swapped.roll_out(&values);
        let stored = swapped.site.list(KIND);

        swapped.use_chart(&project("deploy/chart"));
        swapped.roll_out(&values).remove(0).says(" unchanged\n");

        assert!(super::stored_pool_file(&swapped.site).contains("machineConfig"));
        assert_eq!(swapped.site.list(KIND), stored);
    });
}

#[test]
fn a_deployment_without_a_talos_template_gets_no_agent() {
    let swapped = Swapped::new(Shape::Parent);

    let rendered = swapped.helm("template", &json!({"nodeGroups": {"a": {"os": "kairos"}, "b": {}}}));

    rendered
        .exits(0)
        .says("kubernetes-demo-b-talos-reconcile-agent")
        .omits("kubernetes-demo-a-talos-reconcile-agent");
}
