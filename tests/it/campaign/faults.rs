//! Each fault of the network, and each signal, at each request.

use proptest::sample::subsequence;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::flow::{FLOWS, Flow};
use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Network(Fault),
    /// Sent as the request arrives, which then takes effect.
    Signal(&'static str),
}

pub const HARMS: [Harm; 7] = [
    Harm::Network(Fault::Status(429)),
    Harm::Network(Fault::Status(500)),
    Harm::Network(Fault::Hang),
    Harm::Network(Fault::DropBefore),
    Harm::Network(Fault::LoseReply),
    Harm::Signal("TERM"),
    Harm::Signal("KILL"),
];

#[derive(Clone, Copy, Debug)]
struct Case {
    flow: Flow,
    /// Which request is harmed, counting from 0.
    request: usize,
    harm: Harm,
}

fn cases_of(flows: &[Flow]) -> Vec<Case> {
    let mut cases = Vec::new();
    for &flow in flows {
        let requests = flow.requests().len();
        println!("{flow:?} has {requests} requests");
        for request in 0..requests {
            for harm in HARMS {
                cases.push(Case { flow, request, harm });
            }
        }
    }
    cases
}

/// Runs `apply` with the case's harm, and returns how it ended, the request that was harmed, and the proxy.
fn run_harmed(site: &Site, case: Case) -> (Finished, Call, Proxy) {
    let mut run = case.flow.start(site, case.request, move |pid| match case.harm {
        Harm::Network(fault) => fault,
        Harm::Signal(name) => {
            signal(pid, name);
            Fault::None
        }
    });
    let finished = keeps_secrets(site, run.agent.finish());
    let harmed_call = until(&format!("{case:?} to be injected"), || run.call.get().cloned());

    let hung_requests = usize::from(case.harm == Harm::Network(Fault::Hang));
    eventually("requests in flight", || {
        let calls = run.proxy.calls();
        let unanswered = calls.iter().filter(|call| call.status.is_none());
        unanswered.count() <= hung_requests
    });
    (finished, harmed_call, run.proxy)
}

/// Checks the guarantees in one case. Returns whether the harmed run lost a template that it had.
fn check_case(case: &Case) -> bool {
    let flow = case.flow;
    let site = flow.prepare(&STAND);
    // The proxy also leads to the tenant, so it stays for the next run.
    let (finished, harmed_call, _proxy) = run_harmed(&site, *case);

    match case.harm {
        Harm::Network(_) => {
            assert_eq!(finished.code, Some(0), "{case:?}: {finished:?}");
            flow.assert_done(&site);
        }
        Harm::Signal("TERM") => assert!(matches!(finished.code, Some(0 | 1)), "{case:?}: {finished:?}"),
        Harm::Signal(_) => assert_eq!(finished.code, None, "{case:?}"),
    }
    let was_killed = case.harm == Harm::Signal("KILL");
    let lost_template = flow.replaces() && site.get(KIND, TEMPLATE).is_none();
    let killed_with_delete = flow.replaces() && was_killed && harmed_call.method == "DELETE";
    assert_eq!(lost_template, killed_with_delete, "{case:?}: {finished:?}");

    assert_recovers(&site, flow.values());
    flow.assert_done(&site);
    if flow.replaces() {
        // Only the killed process knew what the deleted template carried.
        let expected: &[&str] = if killed_with_delete { &[] } else { &ALL_FOREIGN_METADATA };
        assert_eq!(foreign_metadata_on(&site.template()), expected, "{case:?}");
    }
    lost_template
}

/// Checks each case, and returns those in which the template was lost until the next run.
fn check_cases(cases: &[Case]) -> Vec<Case> {
    let losses = stand::in_parallel(cases, 4, |case| check_case(case).then_some(*case));
    losses.into_iter().flatten().collect()
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_seeded_sample_of_the_faults() {
    let mut seeded = TestRunner::deterministic();
    let sample = subsequence(cases_of(&FLOWS), 8)
        .new_tree(&mut seeded)
        .unwrap()
        .current();
    let losses = check_cases(&sample);
    assert!(losses.len() <= 1, "{losses:?}");
}

#[test]
#[ignore = "slow: runs the agent for each fault at each request"]
fn every_fault_at_every_request() {
    let cases = cases_of(&FLOWS);
    let losses = check_cases(&cases);
    println!(
        "{} cases; the template was absent until the next run in {losses:?}",
        cases.len()
    );
    assert_eq!(losses.len(), 1, "only SIGKILL with the delete");
}

#[test]
fn with_the_delete_only_sigkill_loses_the_template_and_its_foreign_metadata() {
    let requests = Flow::Replace.requests();
    let delete = requests.iter().position(|call| call.method == "DELETE").unwrap();
    let cases = HARMS.map(|harm| Case {
        flow: Flow::Replace,
        request: delete,
        harm,
    });
    let losses = check_cases(&cases);
    assert_eq!(losses.len(), 1, "{losses:?}");
    assert_eq!(losses[0].harm, Harm::Signal("KILL"));
}
