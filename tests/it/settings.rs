//! The pool keys of our own, as Talos reads them.

use crate::harness::*;

#[test]
fn node_settings_reach_talos() {
    let values = "
nodeLabels: {example.com/tier: 007, flag: '', gpu: off}
nodeTaints: [{key: a, effect: NoSchedule}, {key: example.com/b, value: 1_0.5, effect: NoExecute}]
sysctls: {vm.max_map_count: 1048576, net.ipv4.ip_local_port_range: 1024 65000}
time: {servers: [ntp.example.com, 192.0.2.123], bootTimeout: 1m30s}
installDisk: /dev/nvme0n1
gpus: [{name: a}]
kubelet: {imageRepository: r.example.com/kubelet, extraArgs: {max-pods: 250}}";
    let machine = &talos_reads(&rendered(values))[0]["machine"];
    assert_eq!(
        machine["nodeLabels"],
        json!({"example.com/tier": "007", "flag": "", "gpu": "off"})
    );
    let taints = json!([{"key": "a", "effect": "NoSchedule"}, {"key": "example.com/b", "value": "1_0.5", "effect": "NoExecute"}]);
    assert_eq!(
        (
            &machine["kubelet"]["extraConfig"]["registerWithTaints"],
            &machine["nodeTaints"]
        ),
        (&taints, &Value::Null)
    );
    assert_eq!(
        machine["sysctls"],
        json!({"vm.max_map_count": "1048576", "net.ipv4.ip_local_port_range": "1024 65000"})
    );
    assert_eq!(
        machine["time"],
        json!({"servers": ["ntp.example.com", "192.0.2.123"], "bootTimeout": "1m30s"})
    );
    assert_eq!(
        [&machine["install"]["disk"], &machine["kubelet"]["image"]],
        ["/dev/nvme0n1", "r.example.com/kubelet:v1.35.6"]
    );
    assert_eq!(machine["kubelet"]["extraArgs"], json!({"max-pods": "250"}));
}

#[test]
fn no_proxy_always_covers_the_apiserver_and_the_subnets() {
    let always = "localhost,127.0.0.1,kubernetes-demo.tenant-demo.svc,kubernetes-demo.tenant-demo.svc.cluster.local,10.96.0.34,10.243.0.0/16,10.95.0.0/16";
    assert_eq!(
        machine("proxy: {https: 'http://p:3128'}")["env"],
        json!({"https_proxy": "http://p:3128", "no_proxy": always})
    );
    for own in ["[.a.test, b.test]", "'.a.test, b.test'"] {
        assert_eq!(
            machine(&format!("proxy: {{http: 'http://p', noProxy: {own}}}"))["env"]["no_proxy"],
            format!(".a.test,b.test,{always}")
        );
    }
}

#[test]
fn registry_cas_come_as_pem_or_base64_and_the_pools_win() {
    let pem = Identity::authority("registry").certificate;
    let values = json!({
        "_cluster": {"kubernetes-registries": {"config": {"a.io": {"tls": {"ca": pem}}, "b.io": {"tls": {"insecureSkipVerify": true}}, "c.io": {"tls": {"insecureSkipVerify": true}}}}},
        "talos": {"registryConfig": {"b.io": {"tls": {"ca": encode(&pem)}}}},
    });
    let trusted = json!({"tls": {"ca": encode(&pem)}});
    assert_eq!(
        machine(&values.to_string())["registries"]["config"],
        json!({"a.io": trusted, "b.io": trusted, "c.io": {"tls": {"insecureSkipVerify": true}}})
    );
}

#[test]
fn registry_credentials_reach_the_template_and_nothing_else() {
    let site = STAND.site();
    let auths = json!({"auths": {"https://index.docker.io/v1/": {"auth": encode(&format!("hub:{PASSWORD}"))}, "b.io": {"username": "b", "password": PASSWORD}}});
    site.put_secret("docker", &[(".dockerconfigjson", &auths.to_string())]);
    site.put_secret("basic", &[("username", "a"), ("password", PASSWORD)]);
    let values = "talos: {registryConfig: {a.io: {authSecretName: basic}, b.io: {authSecretName: docker}, docker.io: {authSecretName: docker}}}";
    site.agent("apply --dry-run", values)
        .run()
        .exits(0)
        .says("password: <secret");
    site.apply(values)
        .did("created")
        .says("will be readable in the template");
    for (host, username) in [("a.io", "a"), ("b.io", "b"), ("docker.io", "hub")] {
        assert_eq!(
            site.config()["machine"]["registries"]["config"][host],
            json!({"auth": {"username": username, "password": PASSWORD}})
        );
    }
    site.apply("talos: {registryConfig: {c.io: {authSecretName: docker}}}")
        .failed(5, "UnusableInput")
        .says("no username and password for c.io");
}

#[test]
fn patches_are_stored_for_cabpt_and_talos_can_merge_them() {
    let values = r#"
talos:
  patches:
    - machine:
        network: {nameservers: [192.0.2.53]}
        files: [{path: /var/a, op: create, permissions: 0644, content: "a\n\tb"}]
        kubelet: {extraConfig: {maxPods: 200, evictionSoft: {imagefs.available: {$patch: delete}}}}
    - {}
    - ""
    - "  # nothing here"
    - null
    - |
      # kept as typed
      apiVersion: v1alpha1
      kind: TimeSyncConfig
      ntp: {servers: [ntp.example.com]}
      ---
      machine: {sysctls: {a.b: 1.30}}"#;
    let template = rendered(values);
    let patches = template["spec"]["template"]["spec"]["strategicPatches"]
        .as_array()
        .unwrap();
    assert_eq!(
        (
            patches.len(),
            patches[1].as_str().unwrap().starts_with("# kept as typed")
        ),
        (2, true)
    );
    assert_eq!(data_of(&template), data_of(&rendered("")), "merging is CABPT's");
    let documents = talos_reads(&template);
    let machine = &documents[0]["machine"];
    assert_eq!(machine["network"]["nameservers"], json!(["10.96.0.10", "192.0.2.53"]));
    assert_eq!(
        (&machine["files"][0]["permissions"], &machine["files"][0]["content"]),
        (&json!(0o644), &json!("a\n\tb"))
    );
    assert_eq!(
        (
            &machine["kubelet"]["extraConfig"]["maxPods"],
            &machine["sysctls"]["a.b"]
        ),
        (&json!(200), &json!("1.30"))
    );
    assert_eq!(documents[1]["kind"], "TimeSyncConfig");
    assert_eq!(rendered("talos: {patches: [{}, '']}"), rendered(""));
}

#[test]
fn every_document_kind_that_is_listed_up_to_talos_1_12_is_one_that_talosctl_knows() {
    let tables = parse(&std::fs::read_to_string(project("templates/versions.yaml")).unwrap());
    let is_known = |kind: &Value| {
        let document = scratch(format!("apiVersion: v1alpha1\nkind: {kind}\n"));
        let verdict = run(programs::command("talosctl")
            .args(["validate", "-m", "cloud", "-c"])
            .arg(document.path()));
        !verdict.stderr.contains("not registered")
    };
    for kind in ["10", "11", "12"]
        .iter()
        .flat_map(|minor| tables["documentKinds"][minor].as_array().unwrap())
    {
        assert!(is_known(kind), "{kind}");
    }
    assert!(!is_known(&tables["documentKinds"]["13"][0]));
}
