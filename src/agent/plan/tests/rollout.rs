//! When the deployment rolls.

use super::*;
use crate::agent::plan::rollout::RolloutStep;

const ON_CHANGE: &str = "rollout: onChange";

/// A deployment that refers to `template`, and records the config of these values.
pub fn deployment(template: &str, recorded_values: Option<&str>) -> Value {
    let mut deployment = json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment"});
    deployment["metadata"]["name"] = json!(TEMPLATE);
    deployment["spec"]["template"]["spec"]["bootstrap"]["configRef"] =
        json!({"kind": "TalosConfigTemplate", "name": template});
    if let Some(values) = recorded_values {
        let digest = World::new(values).desired.parsed_spec.digest();
        deployment["metadata"]["annotations"]["talos-reconcile/config"] = json!(format!("{template}@{digest}"));
    }
    deployment
}

pub fn describe_rollout_step(plan: &Plan<'_>) -> &'static str {
    match &plan.rollout {
        Err(_) => "refuse",
        Ok(RolloutStep::Keep) => "keep",
        Ok(RolloutStep::Skip(_)) => "warn",
        Ok(RolloutStep::Record { .. }) => "record",
        Ok(RolloutStep::Roll { record_first: None, .. }) => "roll",
        Ok(RolloutStep::Roll { .. }) => "record, then roll",
    }
}

#[test]
fn only_a_config_that_the_machines_do_not_have_rolls() {
    let current = Some("");
    let old = Some(OLD_CONFIG);
    let rows = [
        ("first creation", None, deployment(TEMPLATE, None), "record"),
        ("adoption", current, deployment(TEMPLATE, None), "record"),
        ("no-op", current, deployment(TEMPLATE, current), "keep"),
        ("recreation", None, deployment(TEMPLATE, current), "keep"),
        ("change", old, deployment(TEMPLATE, old), "roll"),
        (
            "change before any record",
            old,
            deployment(TEMPLATE, None),
            "record, then roll",
        ),
        ("killed before the trigger", current, deployment(TEMPLATE, old), "roll"),
        ("killed before the create", None, deployment(TEMPLATE, old), "roll"),
        ("another template", old, deployment("hashed", old), "keep"),
        ("no deployment", current, MISSING, "keep"),
        ("change without a deployment", old, MISSING, "warn"),
    ];
    assert_rows(rows.map(|(name, stored_values, deployment, expected)| {
        let world = World::new(ON_CHANGE)
            .with_template(stored_values.map_or(MISSING, template))
            .with_deployment(deployment);
        (name, world.plan(describe_rollout_step), expected)
    }));
}

#[test]
fn the_trigger_waits_until_the_template_is_two_seconds_old() {
    let created_at = |time: &str| template_with("/metadata/creationTimestamp", json!(time));
    let mut edited = created_at("2029-01-01T00:00:00Z");
    edited["metadata"]["managedFields"] = json!([{"time": "2030-01-01T00:00:00Z", "fieldsV1": {"f:spec": {}}}]);
    let rows = [
        ("missing", MISSING, 2),
        ("about to be replaced", template(OLD_CONFIG), 2),
        ("created in this second", created_at("2030-01-01T00:00:00Z"), 2),
        ("created a second ago", created_at("2029-12-31T23:59:59Z"), 1),
        ("created two seconds ago", created_at("2029-12-31T23:59:58Z"), 0),
        ("edited in this second", edited, 2),
        ("from a wrong clock", created_at("2031-01-01T00:00:00Z"), 0),
    ];
    assert_rows(rows.map(|(name, template, seconds)| {
        let world = World::new(ON_CHANGE)
            .with_template(template)
            .with_deployment(deployment(TEMPLATE, Some(OLD_CONFIG)));
        world.plan(|plan| {
            let Ok(RolloutStep::Roll { wait, patch, .. }) = &plan.rollout else {
                panic!("{name}: nothing rolls");
            };
            assert_eq!(patch["spec"]["rolloutAfter"], "2029-12-31T23:59:59Z");
            (name, wait.as_secs(), seconds)
        })
    }));
}

#[test]
fn a_change_of_spelling_rolls_although_its_digest_is_the_same() {
    let labelled =
        |value: &str| format!("{ON_CHANGE}\ntalos: {{patches: ['machine: {{nodeLabels: {{a: {value}}}}}']}}");
    let rows = [
        ("a digit more", "1.1", "1.10", "record, then roll"),
        ("a digit less", "1.10", "1.1", "record, then roll"),
        ("no change", "1.10", "1.10", "keep"),
        ("only a space", "1.10", " 1.10", "keep"),
    ];
    assert_rows(rows.map(|(name, stored, wanted, expected)| {
        let world = World::new(&labelled(wanted))
            .with_template(template(&labelled(stored)))
            .with_deployment(deployment(TEMPLATE, Some(&labelled(stored))));
        (name, world.plan(describe_rollout_step), expected)
    }));
}

#[test]
fn by_default_a_change_of_config_rolls_nothing() {
    let world = World::new("")
        .with_template(template(OLD_CONFIG))
        .with_deployment(deployment(TEMPLATE, Some(OLD_CONFIG)));
    assert_eq!(world.plan(describe_rollout_step), "keep");
    assert!(world.plan(|plan| plan.changes_config));
}

#[test]
fn an_unreadable_deployment_holds_back_a_change_but_not_a_missing_template() {
    let rows = [
        ("missing", MISSING, "warn"),
        ("changed", template(OLD_CONFIG), "refuse"),
    ];
    assert_rows(rows.map(|(name, template, expected)| {
        let mut world = World::new(ON_CHANGE).with_template(template);
        world.hides_deployment = true;
        (name, world.plan(describe_rollout_step), expected)
    }));
}
