//! The world changes while a write waits for its retry, at each write of each flow.

use super::flow::{FLOWS, Flow, SUPERSEDED};
use super::*;

/// Each write that a decision leads to, as its flow and its place among that flow's requests.
fn decided_writes(flows: &[Flow]) -> Vec<(Flow, usize)> {
    let mut writes = Vec::new();
    for &flow in flows {
        for (request, call) in flow.requests().iter().enumerate() {
            let finishes_replace = flow.replaces() && (call.creates_template() || call.body.contains("managedFields"));
            let is_event = call.path.contains("/events");
            if call.method != "GET" && !finishes_replace && !is_event {
                writes.push((flow, request));
            }
        }
    }
    println!("{} writes", writes.len());
    writes
}

fn check_pause(&(flow, request): &(Flow, usize)) {
    let site = flow.prepare(&STAND);
    let operator = site.clone();
    let mut run = flow.start(&site, request, move |_| {
        operator.set_cluster_paused(true);
        Fault::Status(503)
    });

    run.agent.await_log("is paused");

    let calls = run.proxy.calls();
    let after_pause = calls.iter().skip_while(|call| call.status != Some(503));
    for call in after_pause {
        let is_stored = call.status.is_some_and(|status| status < 300) && !call.path.contains("dryRun");
        let is_read = call.method == "GET" || call.path.contains("reviews");
        assert!(is_read || !is_stored, "{flow:?} wrote in a pause: {}", call.path);
    }
    site.set_cluster_paused(false);
    keeps_secrets(&site, run.agent.finish()).exits(0);
    flow.assert_done(&site);
}

fn check_new_address(&(flow, request): &(Flow, usize)) {
    let site = flow.prepare(&STAND);
    let operator = site.clone();
    let mut run = flow.start(&site, request, move |_| {
        operator.move_address();
        Fault::Status(503)
    });

    keeps_secrets(&site, run.agent.finish()).exits(0);

    flow.assert_done(&site);
    assert!(site.cert_sans().contains(&site.address()), "{flow:?} at {request}");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_pause_holds_back_a_replace() {
    let writes = decided_writes(&[Flow::Replace]);
    stand::in_parallel(&writes, 4, check_pause);
}

#[test]
#[ignore = "slow: runs the agent for each write of each flow"]
fn every_fault_that_hides_a_change() {
    let writes = decided_writes(&FLOWS);
    stand::in_parallel(&writes, 4, check_pause);
    stand::in_parallel(&writes, 4, check_new_address);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_template_that_a_rollback_needs_again_is_not_pruned() {
    let requests = Flow::Prune.requests();
    let delete = requests.iter().position(|call| call.method == "DELETE").unwrap();
    let site = Flow::Prune.prepare(&STAND);
    let helm = site.clone();
    let mut run = Flow::Prune.start(&site, delete, move |_| {
        helm.put_deployment(SUPERSEDED);
        Fault::Status(503)
    });

    run.agent.finish().did("created");

    assert!(site.get(KIND, SUPERSEDED).is_some());
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn a_pause_is_heeded_when_another_read_was_slow() {
    let site = Flow::Replace.prepare(&STAND);
    let old = site.template();
    let operator = site.clone();
    let is_first = once();
    let proxy = Proxy::start(&STAND.server, move |call| {
        if !call.path.contains(TALOS_SECRETS) || !is_first() {
            return Fault::None;
        }
        // By then the Cluster has been read.
        std::thread::sleep(std::time::Duration::from_secs(1));
        operator.set_cluster_paused(true);
        Fault::Hang
    });

    site.agent("apply", "").via(&proxy).start().await_log("is paused");

    assert_eq!(site.template(), old);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn status_updates_before_every_write_starve_nothing() {
    let site = Flow::Rollout.prepare(&STAND);
    let controllers = site.clone();
    let rule = move |call: &Call, _| {
        let status = json!({"phase": jiff::Timestamp::now().to_string()});
        if call.method == "PATCH" {
            controllers.set_status("MachineDeployment", TEMPLATE, status.clone());
            controllers.set_status(CONTROL_PLANE, RELEASE, status);
        }
        Fault::None
    };

    apply_intercepted(&site, Flow::Rollout.values(), rule).did("replaced");

    Flow::Rollout.assert_done(&site);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_trigger_is_not_written_over_a_deployment_that_has_moved_on() {
    type Edit = fn(&Site);
    let rows: [(&str, Edit); 2] = [
        ("another template", |site| site.put_deployment("hashed")),
        ("paused", |site| {
            site.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""))
        }),
    ];
    each_row_at_once(rows, |(_, edit)| {
        let site = Flow::Rollout.prepare(&STAND);
        let operator = site.clone();
        let rule = just_before(|call| call.body.contains("rolloutAfter"), move || edit(&operator));

        let proxy = Proxy::start(&STAND.server, move |call| rule(call, 0));

        let mut agent = site.agent("apply", Flow::Rollout.values()).via(&proxy).start();

        agent.await_log("starting over");
        assert_eq!(site.rollout_trigger(), Value::Null);
    });
}
