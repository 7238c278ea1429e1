//! The broken pools of `tests/it/catalogue` whose state the real controllers write.

use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(
    a_machine_is_followed_from_stage_to_stage,
    the_machine_set_says_why_it_makes_no_machine,
    cabpt_says_why_a_machine_has_no_bootstrap_data,
);

/// Waits until `check` leads with these words, and returns the pool's row in `status`.
#[track_caller]
fn await_leading(site: &Site, words: &[&str]) -> Value {
    until(&format!("check to lead with {words:?}"), || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let leading = run_without_file(site, &format!("check {TEMPLATE} -o json")).json()["leading"].take();
        println!("{leading}");
        let message = leading["message"].as_str().unwrap_or_default();
        let is_expected = words.iter().all(|word| message.contains(word)) && words.is_empty() == message.is_empty();
        is_expected.then(|| run_without_file(site, "status -o json").json()["pools"][0].take())
    })
}

fn empty_pool(cluster_api: ClusterApi) -> Site<'static> {
    let site = running_pool(cluster_api, "", 0);
    site.put_good_trustd();
    put_pool_file(&site, "md0", "");
    site
}

fn a_machine_is_followed_from_stage_to_stage(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    await_leading(&site, &[]);

    site.scale(1);
    await_leading(&site, &["has had no infrastructure for"]);

    let machine = site.list("Machine").remove(0);
    let infrastructure = machine["spec"]["infrastructureRef"]["name"].text();
    let failure = json!({
        "type": "Ready",
        "status": "False",
        "severity": "Error",
        "reason": "NoCapacity",
        "message": "the hypervisor is full",
        "lastTransitionTime": "2020-01-01T00:00:00Z",
    });
    site.set_status("StandMachine", infrastructure, json!({"conditions": [failure]}));
    let row = await_leading(&site, &["has had no infrastructure for", "the hypervisor is full"]);
    assert_eq!(row["canScale"], false);

    site.set_status("StandMachine", infrastructure, json!({"conditions": null}));
    site.provision_machine(&machine);
    await_leading(&site, &["not checked: the tenant's bootstrap token"]);
    run_without_file(&site, "status").exits(0).says("has had no Node for");

    site.delete("Machine", machine["metadata"]["name"].text());
    site.await_running(1, "");
    let row = await_leading(&site, &[]);
    assert_eq!(row["machines"], json!({"wanted": 1, "ready": 1, "outdated": 0}));
}

fn the_machine_set_says_why_it_makes_no_machine(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    site.set_status(CONTROL_PLANE, RELEASE, json!({"version": "v1.35.0"}));

    site.scale(2);

    let row = await_leading(&site, &["has 0 of its 2 Machines, and MachineSet", "is upgrading"]);
    assert_eq!(row["canScale"], false);
}

fn cabpt_says_why_a_machine_has_no_bootstrap_data(cluster_api: ClusterApi) {
    let site = empty_pool(cluster_api);
    let mut spec = site.template()["spec"].take();
    spec["template"]["spec"]["strategicPatches"] = json!(["machine: {pasword: x}"]);
    site.delete(KIND, TEMPLATE);
    site.put(KIND, TEMPLATE, json!({"spec": spec}));

    site.scale(1);

    eventually("CABPT's verdict", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let findings = run_without_file(&site, &format!("check {TEMPLATE}")).stdout;
        let mut lines = findings.lines();
        lines.any(|line| line.contains("CABPT could not generate the config") && line.contains("pasword"))
    });
    // The agent's own verdict comes earlier on the way to a Node.
    let row = await_leading(&site, &["makes no Node", "pasword"]);
    assert_eq!(row["canScale"], false);
}
