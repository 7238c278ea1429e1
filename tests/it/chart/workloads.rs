//! The Job and the Deployment.

use std::net::TcpListener;

use stand::client::Client;

use super::{install, minimal_values, restricted_site, run_job, start_pod, the_only};
use crate::harness::*;

#[test]
#[ignore = "slow: runs helm"]
fn the_job_creates_waits_and_replaces_under_its_own_account() {
    let site = restricted_site();
    let mut values = minimal_values();

    install(&site, &values);
    let job = the_only(&site, "Job");
    let container = &job["spec"]["template"]["spec"]["containers"][0];
    let fail_fast = json!({
        "action": "FailJob",
        "onExitCodes": {"containerName": "agent", "operator": "In", "values": [2]},
    });
    assert_eq!(job["metadata"]["annotations"]["helm.sh/hook"], Value::Null);
    assert_eq!(job["spec"]["ttlSecondsAfterFinished"], Value::Null);
    assert!(job["spec"]["podFailurePolicy"]["rules"].items().contains(&fail_fast));
    assert_eq!(container["resources"]["limits"]["memory"], "256Mi");
    assert_eq!(container["securityContext"]["readOnlyRootFilesystem"], true);

    site.delete("Secret", TALOS_SECRETS);
    let mut pod = start_pod(&site, "Job");
    pod.await_log("waiting: Secret");
    site.put_secret(TALOS_SECRETS, &TOKENS);
    pod.finish().exits(0).says(" created\n").omits("no Event");

    // New values make a new Job, and reach it unharmed by Helm or a shell.
    let awkward_url = "https://m.test/$(id)/`x`/{{ .Values }}/\"a\\b\u{2028}\n# é";
    values["config"]["talos"] = json!({"registryMirrors": {"*": {"endpoints": [awkward_url]}}});
    values["config"]["sysctls"] = json!({"vm.max_map_count": 1_048_576});
    install(&site, &values);
    assert_ne!(the_only(&site, "Job")["metadata"]["name"], job["metadata"]["name"]);
    run_job(&site).says(" replaced\n");
    let machine = &site.config()["machine"];
    assert_eq!(machine["registries"]["mirrors"]["*"]["endpoints"][0], awkward_url);
    assert_eq!(machine["sysctls"]["vm.max_map_count"], "1048576");
}

/// Below the ephemeral range, so that no other test's connection takes the port while helm runs.
fn free_port() -> u16 {
    let first = 32_000 + u16::try_from(std::process::id() % 700).unwrap();
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    (first..32_768).find(is_free).unwrap()
}

#[test]
#[ignore = "slow: runs helm"]
fn watch_mode_is_a_deployment_that_answers_its_probes() {
    let site = restricted_site();
    let port = free_port();
    let mut values = minimal_values();
    values["mode"] = "watch".into();
    values["watch"] = json!({"address": "127.0.0.1", "port": port});

    install(&site, &values);
    let mut pod = start_pod(&site, "Deployment");

    let spec = &the_only(&site, "Deployment")["spec"];
    let container = &spec["template"]["spec"]["containers"][0];
    let url = format!("http://127.0.0.1:{port}");
    let kubelet = Client::new(&url, "unused", &site.talos_ca.certificate, "");
    for probe in ["livenessProbe", "readinessProbe"] {
        let path = container[probe]["httpGet"]["path"].text();
        eventually(probe, || matches!(kubelet.try_get(path), (200, _)));
    }
    assert_eq!(site.list("Job").len(), 0);
    assert_eq!(site.list(KIND).len(), 1);

    values["config"]["installDisk"] = "/dev/sdb".into();
    install(&site, &values);
    site.await_config("/dev/sdb");
    assert!(pod.is_alive(), "the old Pod follows the new pool file");

    // Helm waits only for a Pod that is new, and the old one must outlast a new one that fails.
    let new_spec = &the_only(&site, "Deployment")["spec"];
    assert_ne!(new_spec["template"], spec["template"]);
    assert_eq!(new_spec["strategy"]["rollingUpdate"]["maxUnavailable"], 0);
}
