//! `rollout: onChange` triggers exactly once for each real change.

use std::sync::{Arc, OnceLock};

use crate::harness::*;

/// `values`, with rollouts turned on.
fn rolling(values: &str) -> String {
    format!("rollout: onChange\n{values}")
}

fn site_with_deployment(stand: &Stand) -> Site<'_> {
    let site = stand.site();
    site.put_deployment(TEMPLATE);
    site
}

/// Runs `test` on a site of each stand, since the trigger's field differs between them.
#[track_caller]
fn on_either_api_version(test: impl Fn(&Site) + Sync) {
    each_row_at_once(["today's", "coming"], |versions| {
        let stand = if versions == "coming" { &NEXT_STAND } else { &STAND };
        test(&site_with_deployment(stand));
    });
}

fn triggers_rollout(call: &Call) -> bool {
    call.body.contains("rolloutAfter")
}

#[track_caller]
fn assert_rolls(site: &Site, values: &str, action: &str) {
    assert_rollout(site, values, action, true);
}

#[track_caller]
fn assert_does_not_roll(site: &Site, values: &str, action: &str) {
    assert_rollout(site, values, action, false);
}

/// Applies, and asserts whether that moved the trigger, that the dry run said so, and that a rerun is quiet.
#[track_caller]
fn assert_rollout(site: &Site, values: &str, action: &str, should_roll: bool) {
    let values = rolling(values);
    let trigger_before = site.rollout_trigger();

    let predicted = site.dry_run(&values).json().run().did(action).json();
    let done = site.apply(&values).did(action).json();

    let has_rolled = site.rollout_trigger() != trigger_before;
    assert_eq!(predicted["rollout"], should_roll, "in the dry run's report");
    assert_eq!(done["rollout"], should_roll, "in the report");
    assert_eq!(has_rolled, should_roll, "on the MachineDeployment");
    site.assert_no_writes(|| site.apply(&values).did("unchanged"));
}

#[test]
#[ignore = "slow: starts the apiserver with the coming API versions"]
fn only_a_real_change_rolls_on_either_api_version() {
    on_either_api_version(|site| {
        assert_does_not_roll(site, "", "created");
        assert_rolls(site, CHANGED, "replaced");
        assert_rolls(site, "", "replaced");

        site.delete(KIND, TEMPLATE);
        assert_does_not_roll(site, "", "created");

        site.delete(KIND, TEMPLATE);
        assert_rolls(site, CHANGED, "created");
    });
}

#[test]
fn adoption_does_not_roll() {
    let site = site_with_deployment(&STAND);
    site.shell_template(|_| {});

    assert_does_not_roll(&site, "", "configured");
}

#[test]
fn a_change_to_the_shell_jobs_template_rolls() {
    let site = site_with_deployment(&STAND);
    site.shell_template(|_| {});

    assert_rolls(&site, CHANGED, "replaced");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_change_of_name_leaves_the_rollout_to_cluster_api() {
    let renamed = format!("{CHANGED}\ntemplate: {{name: hashed}}");

    each_row(["deployment", "template"], |renamed_first| {
        let site = site_with_deployment(&STAND);
        assert_does_not_roll(&site, "", "created");

        if renamed_first == "deployment" {
            site.put_deployment("hashed");
            assert_does_not_roll(&site, &renamed, "created");
        } else {
            assert_does_not_roll(&site, &renamed, "created");
            site.put_deployment("hashed");
            assert_does_not_roll(&site, &renamed, "configured");
        }

        site.move_address();
        assert_rolls(&site, &renamed, "replaced");
    });
}

#[test]
fn a_run_killed_before_the_trigger_is_finished_by_the_next() {
    type Moment = fn(&Call) -> bool;
    let rows: [(&str, Moment, &str); 2] = [
        ("at the trigger", triggers_rollout, "configured"),
        ("at the create", Call::creates_template, "created"),
    ];

    each_row(rows, |(_, moment, next_action)| {
        let site = site_with_deployment(&STAND);
        site.shell_template(|_| {});

        let killed = apply_intercepted(&site, &rolling(CHANGED), kill_at(moment));

        assert_eq!(killed.code, None);
        assert_eq!(site.rollout_trigger(), Value::Null);
        assert_rolls(&site, CHANGED, next_action);
    });
}

/// Advice to roll by hand would have the pool roll a second time.
#[track_caller]
fn assert_reports_the_rollout(finished: Finished) {
    assert_eq!(finished.json()["rollout"], true, "{finished:?}");
    finished.omits("To roll the pool");
}

fn count_to_deployment(writes: &[String]) -> usize {
    let to_deployment = writes.iter().filter(|write| write.contains("machinedeployments"));
    to_deployment.count()
}

#[test]
fn a_trigger_whose_reply_is_lost_is_reported_and_not_repeated() {
    let site = site_with_deployment(&STAND);
    assert_does_not_roll(&site, "", "created");
    let is_first = once();
    let rule = inject(Fault::LoseReply, move |call| triggers_rollout(call) && is_first());

    let writes = site.writes_of(|| {
        assert_reports_the_rollout(apply_intercepted(&site, &rolling(CHANGED), rule).did("replaced"));
    });

    assert_eq!(count_to_deployment(&writes), 1, "{writes:?}");
}

#[test]
fn a_second_agent_between_delete_and_create_wakes_but_the_pool_rolls_once() {
    let site = site_with_deployment(&STAND);
    site.apply(&rolling("")).did("created");
    let may_create = Arc::new(OnceLock::new());
    let may_create_for_rule = Arc::clone(&may_create);
    let proxy = Proxy::start(&STAND.server, move |call| {
        if call.creates_template() {
            may_create_for_rule.wait();
        }
        Fault::None
    });

    let writes = site.writes_of(|| {
        let mut first = site.agent("apply", &rolling(CHANGED)).json().via(&proxy).start();
        eventually("the delete", || site.get(KIND, TEMPLATE).is_none());
        let mut second = site.start_apply(&rolling(CHANGED));
        site.await_config("/dev/sdb");
        may_create.set(()).unwrap();

        assert_reports_the_rollout(first.finish().did("replaced"));
        assert_reports_the_rollout(second.finish().did("created").says("wake MachineDeployment"));
    });

    assert_eq!(count_to_deployment(&writes), 2, "a wake and a trigger in {writes:?}");
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_paused_deployment_rolls_once_it_resumes() {
    let site = site_with_deployment(&STAND);
    site.apply("").did("created");

    site.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""));
    site.assert_no_writes(|| site.short_apply(&rolling(CHANGED)).json().run().failed(4, "Paused"));

    site.set_pause_annotation("MachineDeployment", TEMPLATE, None);
    assert_rolls(&site, CHANGED, "replaced");
}

#[test]
fn by_default_nothing_rolls_and_the_printed_command_does() {
    on_either_api_version(|site| {
        site.apply("").did("created");

        let report = site.apply(CHANGED).did("replaced").json();
        assert_eq!(site.rollout_trigger(), Value::Null);

        let advice = report["workers"].text();
        assert!(advice.contains("To roll the pool: kubectl"), "{advice}");
        site.run_kubectl_command_in(advice);
        assert!(site.rollout_trigger().is_string());
    });
}

#[test]
fn the_trigger_is_after_the_template_and_already_past_when_it_is_stored() {
    let site = site_with_deployment(&STAND);
    site.apply(&rolling("")).did("created");

    site.apply(&rolling(CHANGED)).did("replaced");

    let second = |time: &Value| time.text().parse::<jiff::Timestamp>().unwrap().as_second();
    let trigger = second(&site.rollout_trigger());
    let requests = site.requests();
    let is_trigger =
        |request: &&Value| request["verb"] == "patch" && request["objectRef"]["resource"] == "machinedeployments";
    let stored = requests.iter().rfind(is_trigger).unwrap();
    assert!(second(&site.template()["metadata"]["creationTimestamp"]) < trigger);
    assert!(trigger < second(&stored["requestReceivedTimestamp"]));
}

#[test]
#[ignore = "slow: waits for the agent to give up on the rollout"]
fn without_a_controller_the_run_succeeds_and_says_that_the_rollout_has_not_begun() {
    let rows = [
        (Value::Null, "has never made a MachineSet"),
        (json!("1"), "no new MachineSet appeared"),
    ];
    each_row_at_once(rows, |(revision, why)| {
        let site = site_with_deployment(&STAND);
        let annotations = json!({"machinedeployment.clusters.x-k8s.io/revision": revision});
        site.patch(
            "MachineDeployment",
            TEMPLATE,
            json!({"metadata": {"annotations": annotations}}),
        );
        site.apply(&rolling("")).did("created");

        let finished = site.apply(&rolling(CHANGED)).did("replaced");

        assert_eq!(finished.json()["rollout"], true);
        assert_eq!(finished.json()["rolloutBegun"], false);
        finished.says("The rollout has not begun").says(why);
    });
}

/// Starts a change, and has `rival` act while the agent waits to roll.
fn interrupt_the_wait(site: &Site<'static>, apply: &str, rival: impl Fn() + Send + Sync + 'static) -> Finished {
    site.apply(&rolling("")).did("created");
    let is_first = once();
    let rule = move |call: &Call, _| {
        if call.writes("PATCH", "kamajicontrolplanes") && is_first() {
            rival();
        }
        Fault::None
    };
    site.move_address();
    // The certSANs give the run a last write before its wait.
    let (finished, _) = run_intercepted(site, site.agent(apply, &rolling(ALL_SANS)).json(), rule);
    finished
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_pause_that_begins_during_the_wait_holds_the_rollout_back() {
    let site = site_with_deployment(&STAND);
    let operator = site.clone();
    let short_apply = format!("apply --timeout {}s", SHORT_TIMEOUT.as_secs());

    let finished = interrupt_the_wait(&site, &short_apply, move || operator.set_cluster_paused(true));

    finished.failed(4, "Paused");
    assert_eq!(site.rollout_trigger(), Value::Null);
    site.set_cluster_paused(false);
    assert_rolls(&site, "", "configured");
}

#[test]
fn a_run_that_is_overtaken_during_the_wait_does_not_replace_again() {
    let site = site_with_deployment(&STAND);
    let rival = site.clone();

    let finished = interrupt_the_wait(&site, "apply", move || {
        rival.apply(CHANGED).did("replaced");
    });

    finished.did("replaced").says("another writer changed");
    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
fn a_change_of_spelling_in_a_patch_is_shown_stored_and_rolled() {
    let site = site_with_deployment(&STAND);
    let labelled = |value: &str| format!("talos: {{patches: ['machine: {{nodeLabels: {{driver: {value}}}}}']}}");
    assert_does_not_roll(&site, &labelled("1.1"), "created");

    site.dry_run(&labelled("1.10")).run().says("driver: \"1.10\"");
    assert_rolls(&site, &labelled("1.10"), "replaced");

    assert!(site.template().to_string().contains("driver: 1.10"));
}
