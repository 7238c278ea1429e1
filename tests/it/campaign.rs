//! Tries to lose a template: every fault at every request, and the races.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::sample::subsequence;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::harness::*;

const FOREIGN_SAN: &str = "foreign.example.com";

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
    is_replace: bool,
    request: usize,
    harm: Harm,
}

fn prepare(stand: &Stand, is_replace: bool) -> Site<'_> {
    let site = stand.site();
    site.patch(
        CONTROL_PLANE,
        RELEASE,
        json!({"spec": {"network": {"certSANs": [FOREIGN_SAN]}}}),
    );
    if is_replace {
        site.agent("apply", "").start().finish().exits(0);
        site.move_address();
    }
    site
}

fn all_cases() -> Vec<Case> {
    let cases = [false, true].map(|is_replace| {
        let site = prepare(&STAND, is_replace);
        let requests = run_intercepted(&site, site.agent("apply", ""), |_, _| Fault::None)
            .1
            .calls()
            .len();
        println!(
            "a {} makes {requests} requests",
            if is_replace { "replace" } else { "create" }
        );
        (0..requests).flat_map(move |request| {
            HARMS.map(|harm| Case {
                is_replace,
                request,
                harm,
            })
        })
    });
    cases.into_iter().flatten().collect()
}

/// One more run converges, nothing foreign is lost, and each delete came after a refusal of CABPT's.
fn assert_recovers(site: &Site, values: &str) {
    site.apply(values).exits(0);
    site.apply(values).did("unchanged");
    assert_eq!(
        site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
        site.address()
    );
    assert_eq!(
        site.cert_sans(),
        [
            FOREIGN_SAN.to_owned(),
            site.host(),
            format!("{}.cluster.local", site.host()),
            site.address()
        ]
    );
    let mut refusals = 0;
    for entry in site
        .requests()
        .iter()
        .filter(|entry| entry["objectRef"]["resource"] == "talosconfigtemplates")
    {
        let status = &entry["responseStatus"];
        refusals += i32::from(
            status["message"]
                .as_str()
                .is_some_and(|message| message.contains(CABPT) && message.contains("immutable")),
        );
        refusals -= i32::from(entry["verb"] == "delete" && status["code"] == 200);
        assert!(refusals >= 0, "a delete without a refusal in {}", site.namespace);
    }
}

/// Returns whether the template was absent after the harmed run.
fn attempt(case: &Case) -> bool {
    let (
        site,
        Case {
            is_replace,
            request,
            harm,
        },
    ) = (prepare(&STAND, case.is_replace), *case);
    let count = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&count);
    let (finished, proxy) = run_intercepted(&site, site.agent("apply", "").json(), move |_, pid| match harm {
        _ if counter.fetch_add(1, Ordering::SeqCst) != request => Fault::None,
        Harm::Network(fault) => fault,
        Harm::Signal(name) => {
            signal(pid, name);
            Fault::None
        }
    });
    assert!(count.load(Ordering::SeqCst) > request, "{case:?} was never injected");
    eventually("requests in flight", || {
        proxy.calls().iter().filter(|call| call.status.is_none()).count() <= usize::from(harm == HARMS[2])
    });
    let is_absent = site.get(KIND, TEMPLATE).is_none();
    match harm {
        Harm::Network(_) => assert_eq!((finished.code, is_absent), (Some(0), false), "{case:?}: {finished:?}"),
        Harm::Signal("TERM") => {
            assert!(
                matches!(finished.code, Some(0 | 1)) && !(is_replace && is_absent),
                "{case:?}: {finished:?}"
            )
        }
        Harm::Signal(_) => assert_eq!(finished.code, None, "{case:?}"),
    }
    assert_recovers(&site, "");
    is_replace && is_absent
}

#[test]
fn a_seeded_sample_of_the_faults() {
    let sample = subsequence(all_cases(), 20)
        .new_tree(&mut TestRunner::deterministic())
        .unwrap()
        .current();
    assert!(
        stand::in_parallel(&sample, 4, attempt)
            .into_iter()
            .filter(|was_absent| *was_absent)
            .count()
            <= 1
    );
}

#[test]
#[ignore = "takes minutes: cargo test campaign -- --include-ignored --nocapture"]
fn every_fault_at_every_request() {
    let cases = all_cases();
    let absent: Vec<&Case> = cases
        .iter()
        .zip(stand::in_parallel(&cases, 4, attempt))
        .filter(|(_, was_absent)| *was_absent)
        .map(|(case, _)| case)
        .collect();
    println!(
        "{} cases; the template was absent until the next run in {absent:?}",
        cases.len()
    );
    assert_eq!(absent.len(), 1, "only SIGKILL with the delete");
}

#[test]
fn an_apiserver_that_dies_between_delete_and_create() {
    let stand = Arc::new(Stand::start(Crds::default()));
    let (site, shared, first) = (prepare(&stand, true), Arc::clone(&stand), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, _| {
        if call.creates_template() && first() {
            shared.server.halt();
            let restarting = Arc::clone(&shared);
            std::thread::spawn(move || restarting.server.resume());
        }
        Fault::None
    });
    assert!(site.get(KIND, TEMPLATE).is_some(), "{finished:?}");
    eventually("the apiserver", || site.admin.try_get("/readyz").0 == 200);
    assert_recovers(&site, "");
}

#[test]
fn a_webhook_that_goes_down_between_delete_and_create() {
    let site = prepare(&STAND, true);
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
    site.template();
    assert_recovers(&site, "");
}

#[test]
fn a_finalizer_with_a_lost_reply_and_sigterm() {
    let site = prepare(&STAND, true);
    site.patch(
        KIND,
        TEMPLATE,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    let (holder, first, released) = (site.clone(), once(), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, pid| {
        if call.path.contains("watch=true") && released() {
            signal(pid, "TERM");
            holder.patch(KIND, TEMPLATE, json!({"metadata": {"finalizers": null}}));
        }
        if call.method == "DELETE" && first() {
            Fault::LoseReply
        } else {
            Fault::None
        }
    });
    assert!(data_of(&site.template()).contains(&site.address()), "{finished:?}");
    assert_recovers(&site, "");
}

#[test]
fn twenty_pools_racing_on_one_list() {
    let site = prepare(&STAND, false);
    let addresses: Vec<String> = (1..=20).map(|pool| format!("192.0.2.{pool}")).collect();
    let start = |address: &String| {
        site.agent(
            "apply",
            &format!("pool: p{}\nnetwork: {{apiserverAddress: {address}}}", &address[8..]),
        )
        .json()
        .start()
    };
    for mut agent in addresses.iter().map(start).collect::<Vec<_>>() {
        keeps_secrets(&site, agent.finish()).did("created");
    }
    let sans = site.cert_sans();
    assert_eq!((sans.len(), sans[0].as_str()), (23, FOREIGN_SAN));
    assert!(addresses.iter().all(|address| sans.contains(address)));
}

#[test]
fn two_agents_with_different_configs_racing_on_one_template() {
    let site = prepare(&STAND, true);
    for round in 0..10 {
        let disks = ["a", "b"].map(|agent| format!("/dev/{agent}{round}"));
        for mut agent in disks
            .each_ref()
            .map(|disk| site.agent("apply", &format!("installDisk: {disk}")).json().start())
        {
            keeps_secrets(&site, agent.finish()).did("replaced");
        }
        assert!(
            disks
                .iter()
                .any(|disk| site.config()["machine"]["install"]["disk"] == *disk)
        );
    }
    assert_recovers(&site, CHANGED);
}
