//! `rollout: onChange` triggers exactly once for each real change.

use crate::harness::*;

const ON: &str = "rollout: onChange\n";

fn trigger(site: &Site) -> Value {
    let spec = site.get("MachineDeployment", TEMPLATE).unwrap()["spec"].take();
    if site.stand.crds.next {
        spec["rollout"]["after"].clone()
    } else {
        spec["rolloutAfter"].clone()
    }
}

/// Applies, and asserts whether that moved the trigger, that the dry run said so, and that a rerun is quiet.
#[track_caller]
fn rolls(site: &Site, values: &str, action: &str, expected: bool) {
    let (values, before) = (format!("{ON}{values}"), trigger(site));
    assert_eq!(
        site.agent("apply --dry-run", &values).json().run().did(action).json()["rollout"],
        expected
    );
    assert_eq!(site.apply(&values).did(action).json()["rollout"], expected);
    assert_eq!(trigger(site) != before, expected);
    assert_eq!(site.writes_of(|| drop(site.apply(&values).did("unchanged"))), [""; 0]);
}

fn pool(stand: &Stand) -> Site<'_> {
    let site = stand.site();
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    site
}

#[test]
fn only_a_real_change_rolls_on_either_api_version() {
    for site in [pool(&STAND), pool(&NEXT_STAND)] {
        rolls(&site, "", "created", false);
        rolls(&site, CHANGED, "replaced", true);
        rolls(&site, "", "replaced", true);
        site.delete(KIND, TEMPLATE);
        rolls(&site, "", "created", false);
        site.delete(KIND, TEMPLATE);
        rolls(&site, CHANGED, "created", true);
    }
}

#[test]
fn adoption_does_not_roll_but_a_change_to_the_shell_jobs_template_does() {
    for (values, action, expected) in [("", "configured", false), (CHANGED, "replaced", true)] {
        let site = pool(&STAND);
        site.shell_template(|_| {});
        rolls(&site, values, action, expected);
    }
}

#[test]
fn a_change_of_name_leaves_the_rollout_to_cluster_api() {
    for is_deployment_first in [true, false] {
        let (site, renamed) = (pool(&STAND), format!("{CHANGED}\ntemplate: {{name: hashed}}"));
        rolls(&site, "", "created", false);
        if !is_deployment_first {
            rolls(&site, &renamed, "created", false);
        }
        site.put_machine_group("MachineDeployment", TEMPLATE, "hashed");
        rolls(
            &site,
            &renamed,
            if is_deployment_first { "created" } else { "configured" },
            false,
        );
        site.move_address();
        rolls(&site, &renamed, "replaced", true);
    }
}

#[test]
fn a_run_killed_before_the_trigger_is_finished_by_the_next() {
    let is_trigger: fn(&Call) -> bool = |call| call.body.contains("rolloutAfter");
    for (moment, action) in [(is_trigger, "configured"), (Call::creates_template, "created")] {
        let site = pool(&STAND);
        site.shell_template(|_| {});
        let (killed, _) = run_intercepted(&site, site.agent("apply", &format!("{ON}{CHANGED}")), kill_at(moment));
        assert_eq!((killed.code, trigger(&site)), (None, Value::Null));
        rolls(&site, CHANGED, action, true);
    }
}

#[test]
fn a_trigger_whose_reply_is_lost_is_not_repeated() {
    let site = pool(&STAND);
    rolls(&site, "", "created", false);
    let first = once();
    let rule = move |call: &Call, _| {
        if call.body.contains("rolloutAfter") && first() {
            Fault::LoseReply
        } else {
            Fault::None
        }
    };
    let writes = site.writes_of(|| {
        drop(
            run_intercepted(&site, site.agent("apply", &format!("{ON}{CHANGED}")).json(), rule)
                .0
                .did("replaced"),
        )
    });
    assert_eq!(
        writes
            .iter()
            .filter(|write| write.contains("machinedeployments"))
            .count(),
        1
    );
}

#[test]
fn a_paused_deployment_rolls_once_it_resumes() {
    let site = pool(&STAND);
    let pause = |value: Value| {
        site.patch(
            "MachineDeployment",
            TEMPLATE,
            json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": value}}}),
        )
    };
    site.apply("").did("created");
    pause(json!(""));
    let paused = || {
        drop(
            site.agent("apply --timeout 3s", &format!("{ON}{CHANGED}"))
                .json()
                .run()
                .failed(4, "Paused"),
        )
    };
    assert_eq!(site.writes_of(paused), [""; 0]);
    pause(Value::Null);
    rolls(&site, CHANGED, "replaced", true);
}

#[test]
fn by_default_nothing_rolls_and_the_printed_command_does() {
    for site in [pool(&STAND), pool(&NEXT_STAND)] {
        site.apply("").did("created");
        let advice = site.apply(CHANGED).did("replaced").json()["workers"].take();
        assert_eq!(trigger(&site), Value::Null);
        let command = advice
            .as_str()
            .unwrap()
            .split_once("To roll the pool: kubectl")
            .unwrap()
            .1;
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &format!("\"$0\" {command}")])
            .arg(programs::path("kubectl"));
        run(shell
            .env("KUBECONFIG", site.folder.join("kubeconfig"))
            .env("HOME", &site.folder))
        .exits(0);
        assert!(trigger(&site).is_string());
    }
}
