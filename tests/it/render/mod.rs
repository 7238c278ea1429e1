//! What the chart's keys render to.

mod quoting;
mod sizes;

use std::path::PathBuf;

use crate::harness::*;

#[test]
#[ignore = "needs the shell Job's renders in $TALOS_RECONCILE_SHARED/parity"]
fn every_parity_case_matches_the_shell_job() {
    let mut cases = paths_in(shared("parity"));
    cases.retain(|path| path.is_dir());
    assert!(cases.len() >= 10);

    each_row(cases, |case| {
        let expected: Value = serde_json::from_str(&read(case.join("expected.json"))).unwrap();
        let mut command = binary();
        command.args(["render", "--pool", "md0", "-n", "tenant-demo", "-o", "json"]);
        command.arg("-f").arg(case.join("pool.yaml"));
        command.arg("--objects").arg(shared("parity/objects.yaml"));

        let template = run(&mut command).exits(0).json();

        validate(data_of(&template));
        let mut spec = template["spec"]["template"]["spec"].clone();
        spec["data"] = parse(data_of(&template));
        assert_eq!(spec, expected);
    });
}

/// If this fails, upgrading the agent would replace users' templates.
#[test]
fn the_default_render_never_changes() {
    let released = fixture("default-machineconfig.yaml");

    let config = offline("", &["-o", "machineconfig"]).exits(0).stdout;
    let template = parse(&offline("", &[]).stdout);

    assert_eq!(config, released);
    assert_eq!(data_of(&template), released);
    validate(&released);
}

#[test]
fn the_order_of_keys_does_not_change_the_bytes() {
    let a_first = "talos: {registryMirrors: {a.io: {endpoints: [https://a]}, b.io: {endpoints: [https://b]}}}";
    let b_first = "talos: {registryMirrors: {b.io: {endpoints: [https://b]}, a.io: {endpoints: [https://a]}}}";

    let one = offline(a_first, &[]).exits(0);
    let other = offline(b_first, &[]).exits(0);

    assert_eq!(one.stdout, other.stdout);
}

/// Saves what `kubectl get <what> -o <format>` prints, under this name in the site's folder.
fn save_from_kubectl(site: &Site, file_name: &str, what: &str, format: &str) -> PathBuf {
    let mut kubectl = programs::command("kubectl");
    kubectl.arg("get").args(what.split(' ')).args(["-o", format]);
    kubectl.env("KUBECONFIG", site.folder.join("kubeconfig"));
    kubectl.env("HOME", &site.folder);
    site.write(file_name, &run(&mut kubectl).exits(0).stdout)
}

#[test]
fn a_live_render_equals_one_from_kubectls_output() {
    let site = STAND.site();
    let kinds = "service,secret,kamajicontrolplane,clusters.cluster.x-k8s.io,virtualmachineclusterinstancetype";
    let live = site.render("", "").exits(0);

    each_row(["yaml", "json"], |format| {
        let parent = save_from_kubectl(&site, "parent", kinds, format);
        let dns = save_from_kubectl(&site, "dns", "service kube-dns -n kube-system", format);
        let mut render = site.agent("render", "");
        render.command.arg("--objects").arg(parent);
        render.command.arg("--objects").arg(dns);
        render.command.env_remove("KUBECONFIG");

        let from_files = render.start().finish().exits(0);

        assert_eq!(from_files.stdout, live.stdout);
    });
    site.assert_untouched();
}

#[test]
fn each_chart_key_has_its_effect() {
    let nvidia = json!([
        {"name": "nvidia", "parameters": ["NVreg_NvLinkDisable=1"]},
        {"name": "nvidia_uvm"},
        {"name": "nvidia_drm"},
        {"name": "nvidia_modeset"},
    ]);
    let platform = "_cluster: {kubernetes-registries: {mirrors: {a.io: {endpoints: [https://p]}}}}\n";
    let own_mirrors = "{b.io: {endpoints: [https://q], overridePath: false, skipFallback: yes}}";
    let reserved = "/kubelet/extraConfig/kubeReserved";
    // The values, a place under `machine`, and what must stand there.
    let rows = [
        (
            "version: v1.32",
            "/kubelet/image",
            json!("ghcr.io/siderolabs/kubelet:v1.32.13"),
        ),
        (
            "version: 1.34.1",
            "/kubelet/image",
            json!("ghcr.io/siderolabs/kubelet:v1.34.1"),
        ),
        (
            "talos: {version: v1.12.1, schematicID: abc, installerRepository: 'r.io:5000/t/'}",
            "/install/image",
            json!("r.io:5000/t/abc:v1.12.1"),
        ),
        (
            "talos: {schematicID: abc}\nosImage: {builtin: {version: v1.14.0}}",
            "/install/image",
            json!("factory.talos.dev/installer/abc:v1.14.0"),
        ),
        (
            "osImage: {factory: {schematicID: 0123, imageFactoryURL: x}}",
            "/install/image",
            json!("factory.talos.dev/installer/0123:v1.13.6"),
        ),
        (
            "_cluster: {cluster-domain: cluster.local}",
            "/network/searchDomains",
            json!(["svc.cluster.local", "cluster.local"]),
        ),
        (
            "network: {searchDomains: [a.test]}",
            "/network/searchDomains",
            json!(["a.test"]),
        ),
        ("network: {searchDomains: []}", "/network/searchDomains", Value::Null),
        (
            "network: {nameservers: [192.0.2.1, 'fd00::53']}",
            "/network/nameservers",
            json!(["192.0.2.1", "fd00::53"]),
        ),
        (
            &format!("{platform}talos: {{registryMirrors: {{}}}}"),
            "/registries/mirrors",
            json!({"a.io": {"endpoints": ["https://p"]}}),
        ),
        (
            &format!("{platform}talos: {{registryMirrors: {own_mirrors}}}"),
            "/registries/mirrors",
            json!({"b.io": {"endpoints": ["https://q"], "overridePath": false, "skipFallback": true}}),
        ),
        (
            "resources: {cpu: 2999m, memory: 10G}",
            reserved,
            json!({"cpu": "149m", "memory": "476Mi"}),
        ),
        (
            "resources: {cpu: 64, memory: 1Ti}\ninstanceType: absent",
            reserved,
            json!({"cpu": "500m", "memory": "1024Mi"}),
        ),
        (
            "instanceType: u1.xlarge",
            reserved,
            json!({"cpu": "200m", "memory": "819Mi"}),
        ),
        ("instanceType: ''", reserved, json!({"cpu": "50m", "memory": "256Mi"})),
        (
            "kubelet: {kubeReservedCpu: 0.10, kubeReservedMemory: 1Gi}",
            reserved,
            json!({"cpu": "0.10", "memory": "1Gi"}),
        ),
        ("gpus: [{name: nvidia.com/A}]", "/kernel/modules", nvidia),
        (
            "gpus: [{name: nvidia.com/A}]\nkernelModules: []",
            "/kernel",
            Value::Null,
        ),
        ("gpus: [{name: amd.com/A}]", "/kernel", Value::Null),
        ("gpus: [{name: amd.com/A}]", "/nodeLabels", json!({"gpu": "on"})),
        (
            "kernelModules: [{name: z, parameters: [a=1]}, {name: a}]",
            "/kernel/modules",
            json!([{"name": "z", "parameters": ["a=1"]}, {"name": "a"}]),
        ),
    ];

    each_row(rows, |(values, pointer, expected)| {
        let machine = machine(values);
        let found = machine.pointer(pointer).unwrap_or(&Value::Null);
        assert_eq!(*found, expected);
    });
}

#[test]
fn every_example_renders() {
    let mut examples = paths_in(project("examples"));
    examples.retain(|path| path.extension().unwrap() == "yaml");
    assert!(examples.len() >= 5);

    each_row(examples, |example| {
        let on_the_fixtures = format!("{}\n---\ncluster: demo\nclusterReleaseName: null", read(example));

        let documents = talos_reads(&rendered(&on_the_fixtures));

        assert_eq!(documents[0]["machine"]["type"], "worker");
    });
}
