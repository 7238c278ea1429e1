//! Each fault at each write of a labelled pool's replace and rollout, and at the list that counts the places.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::faults::{HARMS, Harm};
use super::flow::Flow;
use super::*;

/// The reads of a pass are those of `apply`, which the other flows disturb.
fn is_covered(call: &Call) -> bool {
    let counts_places = call.path.contains("talos-reconcile%2Frollout");
    counts_places || (call.method != "GET" && !call.path.contains("/events"))
}

/// Returns once the pool has been rolled, with the requests that could have been harmed.
fn roll_with(harmed: Option<(usize, Harm)>) -> Vec<Call> {
    let site = Flow::Rollout.prepare(&STAND);
    put_labelled(&site, "md0");
    site.write("own.yaml", Flow::Rollout.values());
    let pid = Arc::new(OnceLock::new());
    let pid_for_rule = Arc::clone(&pid);
    let arrivals = AtomicUsize::new(0);
    let proxy = Proxy::start(&STAND.server, move |call| match harmed {
        Some((request, harm)) if is_covered(call) && arrivals.fetch_add(1, Ordering::SeqCst) == request => match harm {
            Harm::Network(fault) => fault,
            Harm::Signal(name) => {
                signal(*pid_for_rule.wait(), name);
                Fault::None
            }
        },
        _ => Fault::None,
    });
    let kubeconfig = site.write("proxied", &site.kubeconfig(proxy.url(), &site.token));
    let start = || {
        let mut command = binary();
        command.args(["watch", "--all", "--max-rollouts=1", "-f", "own.yaml"]);
        Running::start(command.env("KUBECONFIG", &kubeconfig).current_dir(&site.folder))
    };

    let mut agent = start();
    pid.set(agent.pid()).unwrap();
    if let Some((request, Harm::Signal(name))) = harmed {
        let finished = keeps_secrets(&site, agent.finish());
        let covered: Vec<Call> = proxy.calls().into_iter().filter(is_covered).collect();
        let may_be_lost = name == "KILL" && covered[request].method == "DELETE";
        eventually("the template", || may_be_lost || site.get(KIND, TEMPLATE).is_some());
        assert_eq!(finished.code, (name == "TERM").then_some(0), "{harmed:?}: {finished:?}");
        agent = start();
    }

    eventually(&format!("the rollout after {harmed:?}"), || {
        site.rollout_trigger().is_string()
    });
    signal(agent.pid(), "TERM");
    // It may have been too young to trap the signal.
    keeps_secrets(&site, agent.finish());
    Flow::Rollout.assert_done(&site);
    let labels = &site.object("MachineDeployment", TEMPLATE)["metadata"]["labels"];
    assert_eq!(labels["talos-reconcile/rollout"], "begun", "{harmed:?}");
    assert_each_delete_follows_a_refusal(&site);
    proxy.calls().into_iter().filter(is_covered).collect()
}

#[test]
#[ignore = "slow: runs the agent for each fault at each write"]
fn every_fault_at_every_write_of_a_labelled_pool() {
    // A busy machine can only add to them.
    let requests = (0..3).map(|_| roll_with(None).len()).min().unwrap();
    let cases: Vec<(usize, Harm)> = (0..requests)
        .flat_map(|request| HARMS.map(|harm| (request, harm)))
        .collect();

    stand::in_parallel(&cases, 8, |case| roll_with(Some(*case)));

    println!("{} cases", cases.len());
    assert!(requests >= 8, "{requests}");
}
