//! A rollout that is reported has begun, happens once, and ends with every Machine up to date.

use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(two_changes_in_a_row_roll_once_each_whatever_the_agents_clock_says);

const ON_CHANGE: &str = "rollout: onChange";

fn with_disk(disk: &str) -> String {
    format!("{ON_CHANGE}\ninstallDisk: {disk}")
}

/// Asserts that the run told the pool to roll, and that this makes the `revision`.
#[track_caller]
fn assert_rolls(site: &Site, finished: Finished, revision: usize) {
    let finished = finished.did("replaced");
    let report = finished.json();
    assert_eq!(report["rollout"], true, "{report}\n{}", finished.stderr);
    // On a busy machine the controller may take longer than the agent waits for it.
    if report["rolloutBegun"] == true {
        assert_eq!(site.revision(), revision, "it was reported, so it has begun");
        assert_eq!(report["warnings"], json!([]));
    } else {
        finished.says("no new MachineSet appeared");
    }
    eventually("the rollout to begin", || site.revision() == revision);
}

/// Waits for the pool to settle on `disk`, and asserts how often it has rolled since it was made.
#[track_caller]
fn assert_ends_on(site: &Site, disk: &str, rollouts: usize) {
    site.await_running(2, disk);
    site.assert_no_writes(|| site.apply(&with_disk(disk)).did("unchanged"));
    site.let_rest();
    assert_eq!(site.revision(), rollouts + 1);
}

/// Runs `apply` with the agent's clock off by `offset`.
fn apply_with_clock(site: &Site, offset: &str, values: &str) -> Finished {
    let mut apply = site.agent("apply", values).json();
    shift_clock(&mut apply, offset);
    let finished = apply.run();

    // The log shows that the library had its effect.
    let last_line = finished.stderr.lines().last().unwrap();
    let agents_time: jiff::Timestamp = last_line.split(' ').next().unwrap().parse().unwrap();
    let seconds_off = agents_time.duration_since(jiff::Timestamp::now()).as_secs();
    let wanted: i64 = offset.parse().unwrap();
    assert!((seconds_off - wanted).abs() < 5, "the clock is off by {seconds_off} s");
    finished
}

fn two_changes_in_a_row_roll_once_each_whatever_the_agents_clock_says(cluster_api: ClusterApi) {
    each_row_at_once(["+0", "+10", "-10"], |offset| {
        let site = running_pool(cluster_api, ON_CHANGE, 2);

        assert_rolls(&site, apply_with_clock(&site, offset, &with_disk("/dev/first")), 2);
        assert_rolls(&site, apply_with_clock(&site, offset, &with_disk("/dev/second")), 3);

        assert_ends_on(&site, "/dev/second", 2);
    });
}

#[test]
fn a_paused_deployment_is_reported_and_rolls_when_it_resumes() {
    let site = running_pool(ClusterApi::V1_10, ON_CHANGE, 2);
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"paused": true}}));

    let finished = site.apply(&with_disk("/dev/sdb")).did("replaced");

    assert_eq!(finished.json()["rolloutBegun"], false);
    finished.says("has not begun: it is paused");
    site.let_rest();
    assert_eq!(site.revision(), 1);
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"paused": false}}));
    assert_ends_on(&site, "/dev/sdb", 1);
}

#[test]
fn a_kill_neither_loses_the_rollout_nor_repeats_it() {
    type Moment = fn(&Call) -> bool;
    let rows: [(&str, Moment); 3] = [
        ("at the create", Call::creates_template),
        ("at the trigger", |call| call.body.contains("rolloutAfter")),
        ("after the trigger", |call| call.path.contains("machinedeployments?")),
    ];

    each_row_at_once(rows, |(_, moment)| {
        let site = running_pool(ClusterApi::V1_10, ON_CHANGE, 2);
        let values = with_disk("/dev/sdb");

        assert_eq!(apply_intercepted(&site, &values, kill_at(moment)).code, None);
        site.apply(&values).exits(0);

        assert_ends_on(&site, "/dev/sdb", 1);
    });
}
