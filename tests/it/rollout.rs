//! `rollout: onChange` triggers exactly once for each real change.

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
fn on_either_api_version(test: impl Fn(&Site)) {
    each_row(["today's", "coming"], |versions| {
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

#[test]
fn a_trigger_whose_reply_is_lost_is_not_repeated() {
    let site = site_with_deployment(&STAND);
    assert_does_not_roll(&site, "", "created");
    let is_first = once();
    let rule = inject(Fault::LoseReply, move |call| triggers_rollout(call) && is_first());

    let writes = site.writes_of(|| {
        apply_intercepted(&site, &rolling(CHANGED), rule).did("replaced");
    });

    let triggers = writes.iter().filter(|write| write.contains("machinedeployments"));
    assert_eq!(triggers.count(), 1, "{writes:?}");
}

#[test]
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
        let (_, arguments) = advice.split_once("To roll the pool: kubectl").unwrap();
        let mut shell = std::process::Command::new("sh");
        shell.arg("-c").arg(format!("\"$0\" {arguments}"));
        shell.arg(programs::path("kubectl"));
        shell.env("KUBECONFIG", site.folder.join("kubeconfig"));
        shell.env("HOME", &site.folder);
        run(&mut shell).exits(0);
        assert!(site.rollout_trigger().is_string());
    });
}
