//! What the chart's keys render to.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};

use crate::harness::*;

#[test]
#[ignore = "needs the shell Job's renders in $TALOS_RECONCILE_SHARED/parity"]
fn every_parity_case_matches_the_shell_job() {
    let cases: Vec<_> = std::fs::read_dir(shared("parity"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(cases.len() >= 10);
    for case in cases {
        let mut command = binary();
        command
            .args(["render", "--pool", "md0", "-n", "tenant-demo", "-o", "json", "-f"])
            .arg(case.join("pool.yaml"));
        let template = run(command.arg("--objects").arg(shared("parity/objects.yaml")))
            .exits(0)
            .json();
        validate(data_of(&template));
        let mut spec = template["spec"]["template"]["spec"].clone();
        spec["data"] = parse(data_of(&template));
        assert_eq!(
            spec,
            serde_json::from_slice::<Value>(&std::fs::read(case.join("expected.json")).unwrap()).unwrap(),
            "{case:?}"
        );
    }
}

/// If this fails, upgrading the agent would replace users' templates.
#[test]
fn the_default_render_never_changes() {
    let released = std::fs::read_to_string(project("tests/fixtures/default-machineconfig.yaml")).unwrap();
    assert_eq!(offline("", &["-o", "machineconfig"]).exits(0).stdout, released);
    assert_eq!(data_of(&parse(&offline("", &[]).stdout)), released);
    validate(&released);
}

#[test]
fn the_order_of_keys_does_not_change_the_bytes() {
    let [one, other] = [
        "a.io: {endpoints: [https://a]}, b.io: {endpoints: [https://b]}",
        "b.io: {endpoints: [https://b]}, a.io: {endpoints: [https://a]}",
    ]
    .map(|mirrors| {
        offline(&format!("talos: {{registryMirrors: {{{mirrors}}}}}"), &[])
            .exits(0)
            .stdout
    });
    assert_eq!(one, other);
}

#[test]
fn a_live_render_equals_one_from_kubectls_output() {
    let site = STAND.site();
    let live = site.agent("render", "").start().finish().exits(0).stdout;
    for format in ["yaml", "json"] {
        let mut render = site.agent("render", "");
        for (index, what) in [
            "service,secret,kamajicontrolplane,clusters.cluster.x-k8s.io,virtualmachineclusterinstancetype",
            "service kube-dns -n kube-system",
        ]
        .iter()
        .enumerate()
        {
            let mut kubectl = programs::command("kubectl");
            kubectl
                .arg("get")
                .args(what.split(' '))
                .args(["-o", format])
                .env("KUBECONFIG", site.folder.join("kubeconfig"))
                .env("HOME", &site.folder);
            render
                .command
                .arg("--objects")
                .arg(site.write(&format!("objects-{index}"), &run(&mut kubectl).exits(0).stdout));
        }
        render.command.env_remove("KUBECONFIG");
        assert_eq!(render.start().finish().exits(0).stdout, live);
    }
    assert_eq!(site.writes(), [""; 0]);
}

#[test]
fn each_chart_key_has_its_effect() {
    let nvidia = json!([{"name": "nvidia", "parameters": ["NVreg_NvLinkDisable=1"]}, {"name": "nvidia_uvm"}, {"name": "nvidia_drm"}, {"name": "nvidia_modeset"}]);
    let platform = "_cluster: {kubernetes-registries: {mirrors: {a.io: {endpoints: [https://p]}}}}\n";
    let reserved = "/kubelet/extraConfig/kubeReserved";
    let cases = [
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
            &format!(
                "{platform}talos: {{registryMirrors: {{b.io: {{endpoints: [https://q], overridePath: false, skipFallback: yes}}}}}}"
            ),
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
    for (values, pointer, expected) in cases {
        assert_eq!(
            machine(values).pointer(pointer).unwrap_or(&Value::Null),
            &expected,
            "{values}"
        );
    }
}

#[test]
fn every_example_renders() {
    let examples = std::fs::read_dir(project("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let examples: Vec<_> = examples.filter(|path| path.extension().unwrap() == "yaml").collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let values = format!(
            "{}\n---\ncluster: demo\nclusterReleaseName: null",
            std::fs::read_to_string(example).unwrap()
        );
        assert_eq!(talos_reads(&rendered(&values))[0]["machine"]["type"], "worker");
    }
}

/// Talos's own parser is the judge: whatever is typed must come out of it as that text, in that place.
#[test]
fn no_value_can_change_the_configs_structure() {
    let fragments = vec![
        "\n",
        "\r",
        "\t",
        " ",
        ": ",
        " #",
        "- ",
        "---",
        "...",
        "'",
        "\"",
        "\\",
        "{",
        "}",
        "[",
        "]",
        ",",
        "&a",
        "*a",
        "!!str",
        "|",
        ">",
        "%",
        "@",
        "`",
        "$(id)",
        "${HOME}",
        "<<",
        "?",
        "~",
        "null",
        "on",
        "no",
        "1_000",
        "0x1F",
        "1e3",
        "1:20",
        "2001-01-01",
        "\u{85}",
        "\u{2028}",
        "\u{feff}",
        "\u{1b}",
        "é",
        "😀",
        "\nmachine:\n  type: controlplane",
    ];
    let text = || {
        proptest::collection::vec(proptest::sample::select(fragments.clone()), 1..5).prop_map(|parts| parts.concat())
    };
    let escape = |text: &str| {
        format!(
            "\"{}\"",
            text.chars()
                .map(|c| format!("\\U{:08x}", u32::from(c)))
                .collect::<String>()
        )
    };
    let plain = talos_reads(&rendered("")).remove(0);
    let config = Config {
        cases: 8,
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm));
    let render = |pairs: &BTreeMap<String, String>, mut expected: Value| {
        let mut values = String::from("talos:\n registryMirrors:\n");
        for (host, url) in pairs {
            values += &format!("  {}: {{endpoints: [{}]}}\n", escape(host), escape(url));
            expected["machine"]["registries"]["mirrors"][host] = json!({"endpoints": [url]});
        }
        values += "kubelet:\n extraArgs:\n";
        for (index, value) in pairs.values().enumerate() {
            values += &format!("  f{index}: {}\n", escape(value));
            expected["machine"]["kubelet"]["extraArgs"][format!("f{index}")] = json!(value);
        }
        (rendered(&values), parse(&offline(&values, &[]).stdout), expected)
    };
    let outcome = runner.run(&proptest::collection::btree_map(text(), text(), 40), |mut pairs| {
        let (template, as_yaml, expected) = render(&pairs, parse(data_of(&rendered(""))));
        prop_assert_eq!(parse(data_of(&template)), expected);
        prop_assert_eq!(as_yaml, template);
        // Talos reads these, but its own encoder, which shows us what it read, writes them wrongly.
        let is_miswritten =
            |text: &str| text.contains('\u{2028}') || (text.starts_with(char::is_whitespace) && text.contains('\n'));
        pairs.retain(|host, url| !is_miswritten(host) && !is_miswritten(url));
        let (template, _, expected) = render(&pairs, plain.clone());
        prop_assert_eq!(talos_reads(&template), [expected]);
        Ok(())
    });
    outcome.unwrap();
}
