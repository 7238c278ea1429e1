//! Flags, credentials and the commands that need no cluster.

use crate::harness::*;

#[test]
fn bad_flags_exit_2_and_still_give_json() {
    for flags in ["--timeout soon", "--timeout 0", "--exit-code", "--pool A", "--unknown"] {
        run(binary().args(["apply", "-f", "x", "-o", "json"]).args(flags.split(' '))).failed(2, "BadUsage");
    }
    run(binary().args(["apply", "-f", "absent.yaml", "-o", "json"]))
        .failed(2, "InvalidPool")
        .says("absent.yaml: cannot be read");
    run(binary().args(["apply", "-f"]).arg(project("examples/minimal.yaml")))
        .exits(2)
        .says("found no kubeconfig");
}

#[test]
fn credentials_are_found_as_kubectl_finds_them() {
    let site = STAND.site();
    let good = site.folder.join("kubeconfig");
    let elsewhere = json!({"current-context": "elsewhere", "contexts": [{"name": "elsewhere", "context": {"cluster": "stand", "user": "stand", "namespace": "elsewhere"}}]});
    let list = format!(
        "/absent:{}:{}",
        site.write("elsewhere", &elsewhere.to_string()).display(),
        good.display()
    );
    std::fs::create_dir(site.folder.join(".kube")).unwrap();
    std::fs::copy(&good, site.folder.join(".kube/config")).unwrap();
    let with = |kubeconfig: &str, flags: &str| {
        let mut invocation = site.agent(format!("apply --dry-run {flags}").trim(), "").json();
        invocation
            .command
            .env("KUBECONFIG", kubeconfig)
            .env("HOME", &site.folder);
        invocation.run()
    };
    with("", "").did("created");
    with(&list, "").failed(4, "Waiting").says("elsewhere/kubernetes-demo");
    with(&list, "--context stand").did("created");
    with(&list, &format!("-n {}", site.namespace)).did("created");
    with(&list, &format!("--kubeconfig {}", good.display())).did("created");
    with(&list, "--context absent").failed(2, "BadUsage");
    site.agent("apply --dry-run", "")
        .connect(&site.admin.url, "wrong")
        .json()
        .run()
        .failed(5, "Unauthorized");
    let untrusting = std::fs::read_to_string(&good).unwrap().replace(
        &encode(&STAND.server.ca.certificate),
        &encode(&site.talos_ca.certificate),
    );
    with(site.write("untrusting", &untrusting).to_str().unwrap(), "")
        .failed(1, "Unavailable")
        .says("correct the kubeconfig's server or CA");
}

#[test]
fn logs_are_json_on_request_and_obey_rust_log() {
    let site = STAND.site();
    let finished = site.agent("apply --log-format json", "").run().exits(0);
    assert_eq!(
        finished.stdout,
        format!("TalosConfigTemplate {}/{TEMPLATE} created\n", site.namespace)
    );
    let levels: Vec<Value> = finished
        .stderr
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["level"].take())
        .collect();
    assert!(levels.contains(&json!("DEBUG")) && levels.contains(&json!("INFO")));
    let mut quiet = site.agent("apply", CHANGED);
    quiet.command.env("RUST_LOG", "warn");
    assert_eq!(quiet.run().exits(0).stderr, "");
}

#[test]
fn the_reference_names_every_key_of_the_schema() {
    fn keys(schema: &Value) -> Vec<String> {
        let own = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .flat_map(|(key, child)| [vec![key.clone()], keys(child)].concat());
        own.chain(
            ["items", "additionalProperties"]
                .iter()
                .filter(|key| schema[key].is_object())
                .flat_map(|key| keys(&schema[key])),
        )
        .collect()
    }
    let (keys, reference) = (
        keys(&run(binary().arg("schema")).exits(0).json()),
        std::fs::read_to_string(project("docs/pool-file.md")).unwrap(),
    );
    assert!(keys.contains(&"skipFallback".to_owned()));
    assert_eq!(
        keys.iter().filter(|key| !reference.contains(*key)).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn bash_can_load_the_completions() {
    let script = run(binary().args(["completions", "bash"]))
        .exits(0)
        .says("--dry-run")
        .stdout;
    run(std::process::Command::new("bash").args(["-c", &format!("{script}\ncomplete -p talos-reconcile")])).exits(0);
}
