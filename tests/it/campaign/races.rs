//! Scenarios that one injected fault does not make.

use std::sync::Arc;

use super::flow::Flow;
use super::*;

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn an_apiserver_that_dies_between_delete_and_create() {
    let stand = Arc::new(Stand::start(Crds::default()));
    let site = Flow::Replace.prepare(&stand);
    let shared = Arc::clone(&stand);
    let is_first_create = once();
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, _| {
        if call.creates_template() && is_first_create() {
            shared.server.halt();
            let restarting = Arc::clone(&shared);
            std::thread::spawn(move || restarting.server.resume());
        }
        Fault::None
    });
    assert!(site.get(KIND, TEMPLATE).is_some(), "{finished:?}");

    eventually("the apiserver", || site.admin.can_get("/readyz"));
    assert_recovers(&site, "");
    assert_keeps_foreign_metadata(&site, KIND, TEMPLATE);
}

#[test]
#[ignore = "slow: waits out the agent's pauses between retries"]
fn a_webhook_that_goes_down_between_delete_and_create() {
    let site = Flow::Replace.prepare(&STAND);
    site.script_webhooks(|review| {
        if review.operation == "CREATE" && !review.dry_run {
            Verdict::Unreachable
        } else {
            Verdict::Usual
        }
    });
    let mut agent = site.agent("apply", "").json().start();
    // The second warning is the restore's, after the create has used up its bound.
    eventually("the restore", || {
        agent.log().matches("failed calling webhook").count() >= 2
    });
    site.script_webhooks(|_| Verdict::Usual);
    keeps_secrets(&site, agent.finish())
        .failed(1, "Unavailable")
        .says("put the old template back");
    assert!(site.get(KIND, TEMPLATE).is_some());

    assert_recovers(&site, "");
    assert_keeps_foreign_metadata(&site, KIND, TEMPLATE);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_finalizer_with_a_lost_reply_and_sigterm() {
    let site = Flow::Replace.prepare(&STAND);
    site.patch(
        KIND,
        TEMPLATE,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    let controller = site.clone();
    let is_first_delete = once();
    let is_first_watch = once();
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, pid| {
        if call.method == "DELETE" && is_first_delete() {
            return Fault::LoseReply;
        }
        if call.path.contains("watch=true") && is_first_watch() {
            signal(pid, "TERM");
            controller.patch(KIND, TEMPLATE, json!({"metadata": {"finalizers": null}}));
        }
        Fault::None
    });
    assert!(data_of(&site.template()).contains(&site.address()), "{finished:?}");

    assert_recovers(&site, "");
    assert_keeps_foreign_metadata(&site, KIND, TEMPLATE);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn twenty_pools_racing_on_one_list() {
    let site = Flow::Create.prepare(&STAND);
    let mut addresses = Vec::new();
    let mut agents = Vec::new();
    for number in 1..=20 {
        let address = format!("192.0.2.{number}");
        let values = format!("{ALL_SANS}\nsubstrate: other\npool: p{number}\nnetwork: {{apiserverAddress: {address}}}");
        agents.push(site.agent("apply", &values).json().start());
        addresses.push(address);
    }
    for mut agent in agents {
        keeps_secrets(&site, agent.finish()).did("created");
    }

    let sans = site.cert_sans();
    assert_eq!(sans.len(), 23, "the foreign name, the two host names and 20 addresses");
    assert_eq!(sans[0], FOREIGN_SAN);
    for address in addresses {
        assert!(sans.contains(&address), "no {address} in {sans:?}");
    }
    assert_keeps_foreign_metadata(&site, CONTROL_PLANE, RELEASE);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn two_agents_with_different_configs_racing_on_one_template() {
    let site = Flow::Replace.prepare(&STAND);
    for round in 0..10 {
        let disks = [format!("/dev/a{round}"), format!("/dev/b{round}")];
        let mut agents = Vec::new();
        for disk in &disks {
            agents.push(site.agent("apply", &format!("installDisk: {disk}")).json().start());
        }
        for mut agent in agents {
            // One that reads between the other's delete and create finds no template to replace.
            let report = keeps_secrets(&site, agent.finish()).exits(0).json();
            assert!(["replaced", "created"].contains(&report["action"].text()), "{report}");
        }
        let config = site.config();
        let winner = &config["machine"]["install"]["disk"];
        assert!(
            disks.iter().any(|disk| winner == disk),
            "{winner} is neither of {disks:?}"
        );
    }
    assert_recovers(&site, CHANGED);
    assert_keeps_foreign_metadata(&site, KIND, TEMPLATE);
}
