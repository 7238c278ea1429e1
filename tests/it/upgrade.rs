//! By default, a pool rolls only to finish an upgrade that its deployment began on the old template.

use crate::harness::*;

const OLD: &str = "v1.34.9";
const NEW: &str = "v1.35.6";

/// A pool at the old version, whose deployment has just been raised to the new one.
fn site_in_upgrade(values: &str) -> Site<'static> {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    site.set_deployment_version(OLD);
    site.apply(values).did("created");
    site.set_deployment_version(NEW);
    site
}

#[track_caller]
fn assert_kubelet(site: &Site, version: &str) {
    assert_eq!(
        site.config()["machine"]["kubelet"]["image"],
        format!("ghcr.io/siderolabs/kubelet:{version}")
    );
}

#[test]
fn the_kubelet_follows_the_deployment_and_the_pool_rolls_once() {
    let site = site_in_upgrade("");
    site.least_account("least", "");
    assert_kubelet(&site, OLD);

    let predicted = site.assert_no_writes(|| site.dry_run("").json().run().did("replaced").json());
    let done = site.apply_as("least", "").did("replaced").json();

    assert_kubelet(&site, NEW);
    assert_eq!(predicted["changes"], done["changes"]);
    let trigger = site.rollout_trigger();
    assert!(trigger.is_string());
    site.assert_no_writes(|| site.apply("").did("unchanged"));
    site.apply(CHANGED).did("replaced");
    assert_eq!(site.rollout_trigger(), trigger);
}

#[test]
fn a_template_that_is_raised_first_needs_no_rollout() {
    let site = site_in_upgrade("");
    site.set_deployment_version(OLD);
    let raised = format!("version: {NEW}");

    site.apply(&raised).did("replaced");
    site.set_deployment_version(NEW);
    site.apply(&raised).did("unchanged");

    assert_eq!(site.rollout_trigger(), Value::Null);
}

#[test]
fn a_killed_run_is_finished_by_the_next() {
    type Moment = fn(&Call) -> bool;
    let rows: [(&str, Moment); 3] = [
        ("replaced", |call| call.method == "DELETE"),
        ("created", Call::creates_template),
        ("configured", |call| call.body.contains("rolloutAfter")),
    ];
    each_row_at_once(rows, |(next_action, moment)| {
        let site = site_in_upgrade("");

        assert_eq!(apply_intercepted(&site, "", kill_at(moment)).code, None);

        assert_eq!(site.rollout_trigger(), Value::Null);
        assert_eq!(site.apply("").did(next_action).json()["rollout"], true);
        site.assert_no_writes(|| site.apply("").did("unchanged"));
    });
}

#[test]
fn never_only_says_how_to_roll() {
    let never = "rollout: never";
    let site = site_in_upgrade(never);

    let finished = site.apply(never).did("replaced");

    finished.says("so its Machines since then run kubelet v1.34.9, not v1.35.6");
    assert_eq!(site.rollout_trigger(), Value::Null);
}

#[test]
fn a_paused_deployment_keeps_its_template_until_the_upgrade_can_be_finished() {
    let site = site_in_upgrade("");
    site.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""));

    site.assert_no_writes(|| site.apply("").failed(4, "Paused"));

    site.set_pause_annotation("MachineDeployment", TEMPLATE, None);
    assert_eq!(site.apply("").did("replaced").json()["rollout"], true);
}
