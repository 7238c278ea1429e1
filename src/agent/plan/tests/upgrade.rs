//! When an upgrade that the deployment began is finished.

use super::rollout::{deployment, describe_rollout_step};
use super::*;

const OLD: &str = "version: v1.34.9";
const NEW: &str = "version: v1.35.6";

/// A deployment that says `version`, with these annotations.
fn saying(version: &str, annotations: Value) -> Value {
    let mut deployment = deployment(TEMPLATE, None);
    deployment["spec"]["template"]["spec"]["version"] = version.into();
    deployment["metadata"]["annotations"] = annotations;
    deployment
}

/// The step for a pool whose kubelet may come from its `deployment`.
fn step(values: &str, template: Value, deployment: Value) -> &'static str {
    let mut world = World::new(values).with_template(template).with_deployment(deployment);
    world.inputs = fixtures::inputs(&world.pool, &world.objects);
    world.desired = render(&world.pool, &world.inputs).unwrap();
    world.plan(describe_rollout_step)
}

#[test]
fn only_an_upgrade_that_began_on_the_old_template_rolls() {
    let plain = |version: &str| saying(version, json!({}));
    let noted = |version: &str| saying(version, json!({"talos-reconcile/old-kubelet": "v1.34.9"}));
    let paused = saying("v1.35.6", json!({"cluster.x-k8s.io/paused": ""}));
    let never = "version: v1.35.6\nrollout: never";
    let rows = [
        (
            "deployment first",
            NEW,
            template(OLD),
            plain("v1.35.6"),
            "record, then roll",
        ),
        (
            "patch release",
            NEW,
            template("version: v1.35.1"),
            plain("v1.35.6"),
            "record, then roll",
        ),
        ("template first", NEW, template(OLD), plain("v1.34.9"), "keep"),
        ("another minor still", NEW, template(OLD), plain("v1.33.1"), "keep"),
        (
            "patch releases that differ for good",
            NEW,
            template("version: v1.35.1"),
            plain("v1.35.0"),
            "keep",
        ),
        (
            "killed before the replace",
            NEW,
            template(OLD),
            noted("v1.35.6"),
            "roll",
        ),
        ("killed before the create", NEW, MISSING, noted("v1.35.6"), "roll"),
        (
            "killed before the trigger",
            NEW,
            template(NEW),
            noted("v1.35.6"),
            "roll",
        ),
        ("finished", NEW, template(NEW), plain("v1.35.6"), "keep"),
        ("taken back", OLD, template(OLD), noted("v1.34.9"), "record"),
        ("first creation", NEW, MISSING, plain("v1.35.6"), "keep"),
        ("paused", NEW, template(OLD), paused, "refuse"),
        ("never", never, template(OLD), plain("v1.35.6"), "warn"),
        ("never, with a note", never, template(NEW), noted("v1.35.6"), "keep"),
    ];
    assert_rows(
        rows.map(|(name, values, template, deployment, expected)| (name, step(values, template, deployment), expected)),
    );
}

#[test]
fn a_kubelet_that_an_older_agent_chose_is_no_upgrade() {
    let deployment = || saying("v1.34.9", json!({}));
    let mut of_this_release = template(NEW);
    of_this_release["metadata"]["annotations"] = json!(World::new(NEW).desired.annotations);

    assert_eq!(step("", template(NEW), deployment()), "warn");
    assert_eq!(step("", of_this_release, deployment()), "record, then roll");
}

#[test]
fn an_unreadable_deployment_holds_back_only_a_new_kubelet() {
    let rows = [
        ("new kubelet", template(OLD), "refuse"),
        ("another change", template(OLD_CONFIG), "keep"),
        ("missing", MISSING, "keep"),
    ];
    assert_rows(rows.map(|(name, template, expected)| {
        let mut world = World::new(NEW).with_template(template);
        world.hides_deployment = true;
        (name, world.plan(describe_rollout_step), expected)
    }));
}
