//! Flags, credentials and the commands that need no cluster.

use std::process::Command;

use crate::harness::*;

/// Runs the binary with these words, and with no cluster.
fn run_words(words: &str) -> Finished {
    run(binary().args(words.split(' ')))
}

#[test]
fn bad_flags_exit_2_and_still_give_json() {
    let bad_flags = ["--timeout soon", "--timeout 0", "--exit-code", "--pool A", "--unknown"];
    each_row(bad_flags, |flags| {
        run_words(&format!("apply -f x -o json {flags}")).failed(2, "BadUsage");
    });

    let bad_sources = ["", " -f x --config-map x", " --config-map Not_A_Name"];
    each_row(bad_sources, |flags| {
        run_words(&format!("apply -o json{flags}"))
            .failed(2, "BadUsage")
            .says("--config-map");
    });
    run_words("render --config-map x --objects x")
        .exits(2)
        .says("cannot be used with");

    let without_file = run_words("apply -f absent.yaml -o json").failed(2, "InvalidPool");
    without_file.says("absent.yaml: cannot be read");

    let without_kubeconfig = run(binary().args(["apply", "-f"]).arg(project("examples/minimal.yaml")));
    without_kubeconfig.exits(2).says("found no kubeconfig");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn credentials_are_found_as_kubectl_finds_them() {
    let site = STAND.site();
    let good = site.folder.join("kubeconfig");
    let dry_run = |kubeconfig: &str, flags: &str| {
        let mut invocation = site.agent(&format!("apply --dry-run {flags}"), "").json();
        invocation.command.env("KUBECONFIG", kubeconfig);
        invocation.command.env("HOME", &site.folder);
        invocation.run()
    };

    // Without KUBECONFIG, the file in the home folder counts.
    std::fs::create_dir(site.folder.join(".kube")).unwrap();
    std::fs::copy(&good, site.folder.join(".kube/config")).unwrap();
    dry_run("", "").did("created");

    // In a list, the first current context counts, unless a flag says otherwise.
    let elsewhere = json!({
        "current-context": "elsewhere",
        "contexts": [{
            "name": "elsewhere",
            "context": {"cluster": "stand", "user": "stand", "namespace": "elsewhere"},
        }],
    });
    let elsewhere = site.write("elsewhere", &elsewhere.to_string());
    let list = format!("/absent:{}:{}", elsewhere.display(), good.display());
    let misdirected = dry_run(&list, "").failed(4, "Waiting");
    misdirected.says("elsewhere/kubernetes-demo");
    dry_run(&list, "--context stand").did("created");
    dry_run(&list, &format!("-n {}", site.namespace)).did("created");
    dry_run(&list, &format!("--kubeconfig {}", good.display())).did("created");
    dry_run(&list, "--context absent").failed(2, "BadUsage");

    let wrong_token = site.dry_run("").connect(&site.admin.url, "wrong");
    wrong_token.json().run().failed(5, "Unauthorized");

    let right_ca = encode(&STAND.server.ca.certificate);
    let wrong_ca = encode(&site.talos_ca.certificate);
    let untrusting = site.write("untrusting", &read(&good).replace(&right_ca, &wrong_ca));
    dry_run(untrusting.to_str().unwrap(), "")
        .failed(1, "Unavailable")
        .says("correct the kubeconfig's server or CA");
}

#[test]
fn logs_are_json_on_request_and_obey_rust_log() {
    let site = STAND.site();

    let finished = site.agent("apply --log-format json", "").run().exits(0);

    let result = format!("TalosConfigTemplate {}/{TEMPLATE} created\n", site.namespace);
    assert_eq!(finished.stdout, result);
    let mut levels = Vec::new();
    for line in finished.stderr.lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        levels.push(entry["level"].clone());
    }
    assert!(levels.contains(&json!("DEBUG")), "{levels:?}");
    assert!(levels.contains(&json!("INFO")), "{levels:?}");

    let mut quiet = site.agent("apply", CHANGED);
    quiet.command.env("RUST_LOG", "warn");
    assert_eq!(quiet.run().exits(0).stderr, "");
}

#[test]
fn no_log_level_hides_why_a_run_failed() {
    each_row(["kube=debug", "off", "talos_reconcile=off", "nonsense=="], |level| {
        let mut render = binary();
        render.args(["render", "-f", "/nonexistent"]).env("RUST_LOG", level);
        run(&mut render).exits(2).says("/nonexistent: cannot be read");
    });
}

#[test]
fn a_level_for_another_crate_leaves_ours_at_the_default() {
    let site = STAND.site();
    let mut apply = site.agent("apply", "");
    apply.command.env("RUST_LOG", "kube=debug");
    apply.run().exits(0).says("done: create").omits("DEBUG");
}

#[test]
fn every_log_line_names_its_pool() {
    let site = STAND.site();
    let pool = format!("{}/{TEMPLATE}", site.namespace);
    let warns = "brandNewChartKey: 1";

    let json_log = site.agent("apply --log-format json", warns).run().exits(0).stderr;
    for line in json_log.lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        assert_eq!(entry["span"]["pool"], pool, "{line}");
        assert!(entry["time"].is_string(), "{line}");
        assert!(entry["message"].is_string(), "{line}");
    }

    let mut quiet = site.agent("apply", warns);
    quiet.command.env("RUST_LOG", "warn");
    let warning = format!(" WARN run{{pool={pool}}}: ");
    quiet.run().exits(0).says(&warning);
}

#[test]
fn bash_can_load_the_completions() {
    let completions = run_words("completions bash").exits(0).says("--dry-run");

    let script = format!("{}\ncomplete -p talos-reconcile", completions.stdout);
    run(Command::new("bash").args(["-c", &script])).exits(0);
}
