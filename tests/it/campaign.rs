//! Tries to lose a template, or what others put on it: every fault at every request, and the races.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use proptest::sample::subsequence;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::Value;
use stand::proxy::Call;

use crate::harness::*;

const FOREIGN_SAN: &str = "foreign.example.com";
/// The key and the value of somebody else's label, and of their annotation.
const FOREIGN_KEY: &str = "example.com/team";
const FOREIGN_VALUE: &str = "platform";
const ALL_FOREIGN_METADATA: [&str; 3] = ["label", "annotation", "owner"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flow {
    Create,
    Replace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harm {
    Network(Fault),
    /// Sent as the request arrives, which then takes effect.
    Signal(&'static str),
}

const HARMS: [Harm; 7] = [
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

/// A site where the next `apply` takes this flow, and where somebody else has edited all that it writes.
fn prepare(stand: &Stand, flow: Flow) -> Site<'_> {
    let site = stand.site();
    let foreign_san = json!({"spec": {"network": {"certSANs": [FOREIGN_SAN]}}});
    site.patch(CONTROL_PLANE, RELEASE, foreign_san);
    add_foreign_metadata(&site, CONTROL_PLANE, RELEASE);
    if flow == Flow::Replace {
        site.agent("apply", "").start().finish().exits(0);
        add_foreign_metadata(&site, KIND, TEMPLATE);
        site.move_address();
    }
    site
}

/// An owner that is not a controller. No garbage collector runs, so it need not exist.
fn foreign_owner() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "inventory",
        "uid": "11111111-2222-3333-4444-555555555555",
    })
}

fn owners_of(object: &Value) -> Vec<Value> {
    let owners = object["metadata"]["ownerReferences"].as_array();
    owners.cloned().unwrap_or_default()
}

fn add_foreign_metadata(site: &Site, kind: &str, name: &str) {
    let mut owners = owners_of(&site.get(kind, name).unwrap());
    owners.push(foreign_owner());
    let metadata = json!({
        "labels": {FOREIGN_KEY: FOREIGN_VALUE},
        "annotations": {FOREIGN_KEY: FOREIGN_VALUE},
        "ownerReferences": owners,
    });
    site.patch(kind, name, json!({"metadata": metadata}));
}

/// Which of [`ALL_FOREIGN_METADATA`] the object has, unaltered.
fn foreign_metadata_on(object: &Value) -> Vec<&'static str> {
    let mut found = Vec::new();
    if object["metadata"]["labels"][FOREIGN_KEY] == FOREIGN_VALUE {
        found.push("label");
    }
    if object["metadata"]["annotations"][FOREIGN_KEY] == FOREIGN_VALUE {
        found.push("annotation");
    }
    if owners_of(object).contains(&foreign_owner()) {
        found.push("owner");
    }
    found
}

#[track_caller]
fn assert_keeps_foreign_metadata(site: &Site, kind: &str, name: &str) {
    let found = foreign_metadata_on(&site.get(kind, name).unwrap());
    assert_eq!(found, ALL_FOREIGN_METADATA, "on the {kind} in {}", site.namespace);
}

/// One more run converges, the control plane has lost nothing, and no delete came unprovoked.
fn assert_recovers(site: &Site, values: &str) {
    site.apply(values).exits(0);
    site.apply(values).did("unchanged");

    let address = site.address();
    assert_eq!(
        site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
        address
    );
    let host = site.host();
    let full_host = format!("{host}.cluster.local");
    assert_eq!(site.cert_sans(), [FOREIGN_SAN, &host, &full_host, &address]);
    assert_keeps_foreign_metadata(site, CONTROL_PLANE, RELEASE);
    assert_each_delete_follows_a_refusal(site);
}

fn assert_each_delete_follows_a_refusal(site: &Site) {
    let mut refusals = 0;
    let mut deletes = 0;
    for entry in site.requests() {
        if entry["objectRef"]["resource"] != "talosconfigtemplates" {
            continue;
        }
        let status = &entry["responseStatus"];
        let message = status["message"].as_str().unwrap_or_default();
        if message.contains(CABPT) && message.contains("immutable") {
            refusals += 1;
        }
        if entry["verb"] == "delete" && status["code"] == 200 {
            deletes += 1;
        }
        assert!(deletes <= refusals, "a delete without a refusal in {}", site.namespace);
    }
}

fn unharmed_requests(flow: Flow) -> Vec<Call> {
    let site = prepare(&STAND, flow);
    let (_, proxy) = run_intercepted(&site, site.agent("apply", ""), |_, _| Fault::None);
    proxy.calls()
}

fn all_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for flow in [Flow::Create, Flow::Replace] {
        let requests = unharmed_requests(flow).len();
        println!("{flow:?} makes {requests} requests");
        for request in 0..requests {
            for harm in HARMS {
                cases.push(Case { flow, request, harm });
            }
        }
    }
    cases
}

/// Runs `apply` with the case's harm, and returns how it ended and the request that was harmed.
fn run_harmed(site: &Site, case: Case) -> (Finished, Call) {
    let arrivals = AtomicUsize::new(0);
    let harmed_call = Arc::new(OnceLock::new());
    let recorded = Arc::clone(&harmed_call);
    let (finished, proxy) = run_intercepted(site, site.agent("apply", "").json(), move |call, pid| {
        if arrivals.fetch_add(1, Ordering::SeqCst) != case.request {
            return Fault::None;
        }
        recorded.set(call.clone()).unwrap();
        match case.harm {
            Harm::Network(fault) => fault,
            Harm::Signal(name) => {
                signal(pid, name);
                Fault::None
            }
        }
    });
    let Some(harmed_call) = harmed_call.get() else {
        panic!("{case:?} was never injected");
    };

    let hung_requests = usize::from(case.harm == Harm::Network(Fault::Hang));
    eventually("requests in flight", || {
        let calls = proxy.calls();
        let unanswered = calls.iter().filter(|call| call.status.is_none());
        unanswered.count() <= hung_requests
    });
    (finished, harmed_call.clone())
}

/// Checks the guarantees in one case. Returns whether the harmed run lost a template that it had.
fn check_case(case: &Case) -> bool {
    let site = prepare(&STAND, case.flow);
    let (finished, harmed_call) = run_harmed(&site, *case);

    let has_template = site.get(KIND, TEMPLATE).is_some();
    match case.harm {
        Harm::Network(_) => {
            assert_eq!(finished.code, Some(0), "{case:?}: {finished:?}");
            assert!(has_template, "{case:?}: {finished:?}");
        }
        Harm::Signal("TERM") => assert!(matches!(finished.code, Some(0 | 1)), "{case:?}: {finished:?}"),
        Harm::Signal(_) => assert_eq!(finished.code, None, "{case:?}"),
    }
    let lost_template = case.flow == Flow::Replace && !has_template;
    let killed_with_delete = case.harm == Harm::Signal("KILL") && harmed_call.method == "DELETE";
    assert_eq!(lost_template, killed_with_delete, "{case:?}: {finished:?}");

    assert_recovers(&site, "");
    if case.flow == Flow::Replace {
        // The one exception: only the killed process knew what the deleted template carried.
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
fn a_seeded_sample_of_the_faults() {
    let mut seeded = TestRunner::deterministic();
    let sample = subsequence(all_cases(), 20).new_tree(&mut seeded).unwrap().current();
    let losses = check_cases(&sample);
    assert!(losses.len() <= 1, "{losses:?}");
}

#[test]
#[ignore = "takes minutes: cargo test campaign -- --include-ignored --nocapture"]
fn every_fault_at_every_request() {
    let cases = all_cases();
    let losses = check_cases(&cases);
    println!(
        "{} cases; the template was absent until the next run in {losses:?}",
        cases.len()
    );
    assert_eq!(losses.len(), 1, "only SIGKILL with the delete");
}

#[test]
fn with_the_delete_only_sigkill_loses_the_template_and_its_foreign_metadata() {
    let requests = unharmed_requests(Flow::Replace);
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

#[test]
fn an_apiserver_that_dies_between_delete_and_create() {
    let stand = Arc::new(Stand::start(Crds::default()));
    let site = prepare(&stand, Flow::Replace);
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
fn a_webhook_that_goes_down_between_delete_and_create() {
    let site = prepare(&STAND, Flow::Replace);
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
fn a_finalizer_with_a_lost_reply_and_sigterm() {
    let site = prepare(&STAND, Flow::Replace);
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
fn twenty_pools_racing_on_one_list() {
    let site = prepare(&STAND, Flow::Create);
    let mut addresses = Vec::new();
    let mut agents = Vec::new();
    for number in 1..=20 {
        let address = format!("192.0.2.{number}");
        let values = format!("pool: p{number}\nnetwork: {{apiserverAddress: {address}}}");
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
fn two_agents_with_different_configs_racing_on_one_template() {
    let site = prepare(&STAND, Flow::Replace);
    for round in 0..10 {
        let disks = [format!("/dev/a{round}"), format!("/dev/b{round}")];
        let mut agents = Vec::new();
        for disk in &disks {
            agents.push(site.agent("apply", &format!("installDisk: {disk}")).json().start());
        }
        for mut agent in agents {
            keeps_secrets(&site, agent.finish()).did("replaced");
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
