//! Events and the termination log.

use crate::harness::*;

#[test]
fn changes_and_failures_are_events_and_nothing_else_is() {
    let site = STAND.site();
    site.apply("").did("created");
    site.apply("").did("unchanged");
    site.agent("apply --dry-run", "version: v1.36.0").run().exits(5);
    site.apply(CHANGED).did("replaced");
    site.apply("version: v1.36.0").failed(5, "VersionSkew");
    site.apply("verison: v1.35").failed(2, "InvalidPool");
    let events = site.list("Event");
    let kinds: Vec<String> = events
        .iter()
        .map(|event| {
            format!(
                "{} {}",
                event["type"].as_str().unwrap(),
                event["reason"].as_str().unwrap()
            )
        })
        .collect();
    assert_eq!(
        kinds,
        [
            "Normal Created",
            "Normal Replaced",
            "Warning VersionSkew",
            "Warning InvalidPool"
        ]
    );
    assert_eq!(
        (
            &events[1]["involvedObject"]["name"],
            &events[1]["involvedObject"]["uid"]
        ),
        (&json!(TEMPLATE), &site.uid())
    );
    assert!(events[3]["message"].as_str().unwrap().contains("did you mean version?"));
}

#[test]
fn an_event_that_fails_does_not_fail_the_run() {
    for fault in [Fault::Status(403), Fault::Hang] {
        let site = STAND.site();
        let rule = move |call: &Call, _| {
            if call.path.contains("/events") {
                fault
            } else {
                Fault::None
            }
        };
        run_intercepted(&site, site.agent("apply", "").json(), rule)
            .0
            .did("created")
            .says("no Event was recorded");
    }
}

#[test]
fn the_termination_log_holds_the_reason() {
    let site = STAND.site();
    let log = site.folder.join("termination-log");
    site.agent("apply", "version: v1.36.0")
        .args(&format!("--termination-log {}", log.display()))
        .run()
        .exits(5);
    assert!(
        std::fs::read_to_string(log)
            .unwrap()
            .starts_with("VersionSkew: kubelet v1.36.0 is ahead of KamajiControlPlane")
    );
}
