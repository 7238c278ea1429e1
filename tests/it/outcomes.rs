//! Events and the termination log.

use crate::harness::*;

/// By two minors, since one is awaited.
const AHEAD_OF_THE_CONTROL_PLANE: &str = "{version: v1.37.0, talos: {version: v1.14.0}}";

#[test]
fn changes_and_failures_are_events_and_nothing_else_is() {
    let site = STAND.site();

    site.apply("").did("created");
    site.apply("").did("unchanged");
    site.dry_run(AHEAD_OF_THE_CONTROL_PLANE).run().exits(5);
    site.apply(CHANGED).did("replaced");
    site.apply(AHEAD_OF_THE_CONTROL_PLANE).failed(5, "VersionSkew");
    site.apply("verison: v1.35").failed(2, "InvalidPool");

    let events = site.list("Event");
    let headline = |event: &Value| format!("{} {}", event["type"].text(), event["reason"].text());
    let headlines: Vec<String> = events.iter().map(headline).collect();
    let expected = [
        "Normal Created",
        "Normal Replaced",
        "Warning VersionSkew",
        "Warning InvalidPool",
    ];
    assert_eq!(headlines, expected);

    let replaced = &events[1];
    assert_eq!(replaced["involvedObject"]["name"], TEMPLATE);
    assert_eq!(replaced["involvedObject"]["uid"], site.uid());

    let invalid = &events[3];
    assert!(invalid["message"].text().contains("did you mean version?"), "{invalid}");
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn an_event_that_fails_does_not_fail_the_run() {
    each_row_at_once([Fault::Status(403), Fault::Hang], |fault| {
        let site = STAND.site();
        let rule = inject(fault, |call| call.path.contains("/events"));

        let finished = apply_intercepted(&site, "", rule);

        finished.did("created").says("no Event was recorded");
    });
}

#[test]
fn the_termination_log_holds_the_reason() {
    let site = STAND.site();
    let path = site.folder.join("termination-log");
    let flag = format!("--termination-log {}", path.display());

    let apply = site.agent("apply", AHEAD_OF_THE_CONTROL_PLANE).args(&flag);
    apply.run().exits(5);

    let log = read(path);
    let reason = "VersionSkew: kubelet v1.37.0 is ahead of KamajiControlPlane";
    assert!(log.starts_with(reason), "{log}");
}
