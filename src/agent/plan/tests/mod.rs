//! Every decision of the plan, without a server.

use serde_json::{Value, json};

use super::rollout::RolloutStep;
use super::template::{Edit, TemplateStep};
use super::{Plan, plan, prune};
use crate::agent::gather::{Live, Objects};
use crate::client::ApiError;
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::config::render::{Desired, render};
use crate::fixtures::{self, assert_rows};
use crate::support::object::Object;

const TEMPLATE: &str = "kubernetes-demo-md0";
const HOST: &str = "kubernetes-demo.tenant-demo.svc";
const LONG_HOST: &str = "kubernetes-demo.tenant-demo.svc.cluster.local";
const ADDRESS: &str = "10.96.0.34";
const ON_CHANGE: &str = "rollout: onChange";
const OLD_CONFIG: &str = "installDisk: /dev/old";
const MISSING: Value = Value::Null;

/// A pool and its cluster, which a test then edits.
struct World {
    pool: Pool,
    objects: Objects,
    inputs: Inputs,
    desired: Desired,
}

impl World {
    fn new(values: &str) -> Self {
        let pool = fixtures::pool(values);
        let objects = fixtures::objects(&pool);
        let inputs = fixtures::inputs(&pool, &objects);
        let desired = render(&pool, &inputs).unwrap();
        Self {
            pool,
            objects,
            inputs,
            desired,
        }
    }

    fn with_template(mut self, template: Value) -> Self {
        self.objects.set(&self.pool.names.template, object_or_missing(template));
        self
    }

    fn with_deployment(mut self, deployment: Value) -> Self {
        let target = &self.pool.names.machine_deployment;
        self.objects.set(target, object_or_missing(deployment));
        self
    }

    fn live(&self) -> Live<'_> {
        Live::of(&self.pool.names, &self.objects, &self.inputs).unwrap()
    }

    fn plan(&self) -> Plan<'_> {
        plan(&self.desired, &self.live(), fixtures::now())
    }
}

fn object_or_missing(value: Value) -> Option<Object> {
    serde_json::from_value(value).unwrap()
}

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

/// The template that the agent stores for these values.
fn template(values: &str) -> Value {
    World::new(values).desired.manifest("v1alpha3")
}

/// The current template, with the value at `pointer` set.
fn template_with(pointer: &str, value: Value) -> Value {
    let mut template = template("");
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    template.pointer_mut(parent).unwrap()[key] = value;
    template
}

fn describe_template_step(plan: &Plan<'_>) -> String {
    let verb = |edit: &Edit| match edit {
        Edit::Apply(_) => "apply",
        Edit::Merge(_) => "merge",
    };
    match &plan.template {
        Err(refusal) => format!("refuse: {:?}", refusal.reason),
        Ok(TemplateStep::Keep) => "keep".to_owned(),
        Ok(TemplateStep::Create(_)) => "create".to_owned(),
        Ok(TemplateStep::Adopt { edit, .. }) => format!("adopt by {}", verb(edit)),
        Ok(TemplateStep::Change { edit, .. }) => format!("change by {}", verb(edit)),
        Ok(TemplateStep::CreateAfterDelete(_)) => "create after delete".to_owned(),
    }
}

#[test]
fn the_template_gets_the_least_that_makes_it_right() {
    let data = "/spec/template/spec/data";
    let commented = format!("# a comment\n{}", template("").pointer(data).unwrap().as_str().unwrap());
    let other_pool = json!({"talos-reconcile/pool": "md1"});
    let other_cluster = json!({"cluster.x-k8s.io/cluster-name": "other"});
    let guessed = json!({"cluster.x-k8s.io/cluster-name": "other", "talos-reconcile/pool": "md0"});
    let of_class = json!({"topology.cluster.x-k8s.io/owned": ""});
    let refused = "refuse: ForeignTemplate";
    let rows = [
        ("missing", MISSING, "create"),
        ("current", template(""), "keep"),
        ("respelled", template_with(data, json!(commented)), "keep"),
        (
            "converted",
            template_with("/spec/template/spec/hostname", json!({})),
            "keep",
        ),
        (
            "unlabelled",
            template_with("/metadata/labels", json!({})),
            "adopt by apply",
        ),
        (
            "labelled by no agent",
            template_with("/metadata/labels", other_cluster),
            "adopt by apply",
        ),
        (
            "unowned",
            template_with("/metadata/ownerReferences", json!([])),
            "adopt by apply",
        ),
        (
            "stale owner",
            template_with("/metadata/ownerReferences/0/uid", json!("old")),
            "adopt by merge",
        ),
        ("other config", template(OLD_CONFIG), "change by apply"),
        ("unparsable", template_with(data, json!("a: [")), "change by apply"),
        (
            "surplus field",
            template_with("/spec/template/spec/strategicPatches", json!(["machine: {}"])),
            "change by merge",
        ),
        (
            "being deleted",
            template_with("/metadata/deletionTimestamp", json!("2029-01-01T00:00:00Z")),
            "create after delete",
        ),
        (
            "other controller",
            template_with("/metadata/ownerReferences/0/name", json!("other")),
            refused,
        ),
        ("a ClusterClass's", template_with("/metadata/labels", of_class), refused),
        (
            "our guess at the Cluster's name",
            template_with("/metadata/labels", guessed.clone()),
            "adopt by apply",
        ),
        (
            "another cluster's, without an owner",
            template_with("/metadata", json!({"labels": guessed})),
            refused,
        ),
        ("other pool", template_with("/metadata/labels", other_pool), refused),
    ];
    assert_rows(rows.map(|(name, live, expected)| {
        let world = World::new("").with_template(live);
        (name, describe_template_step(&world.plan()), expected.to_owned())
    }));
}

#[test]
fn a_replacement_carries_other_peoples_metadata_but_not_kubectls_copy_of_the_secrets() {
    let cluster = json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "name": "c", "uid": "c"});
    let mut old = template(OLD_CONFIG);
    old["metadata"]["creationTimestamp"] = json!("2029-01-01T00:00:00Z");
    old["metadata"]["labels"]["team"] = json!("a");
    old["metadata"]["annotations"] = json!({"note": "b", "kubectl.kubernetes.io/last-applied-configuration": "{}"});
    old["metadata"]["ownerReferences"]
        .as_array_mut()
        .unwrap()
        .push(cluster.clone());
    let world = World::new("");

    let successor = super::template::successor(&world.desired, &object(old.clone()));
    let fallback = super::template::fallback(&world.desired, &object(old.clone()));

    assert_eq!(successor["spec"], template("")["spec"]);
    assert_eq!(fallback["spec"], old["spec"]);
    let annotations = json!({"note": "b", "talos-reconcile/first-created": "2029-01-01T00:00:00Z"});
    for body in [&successor, &fallback] {
        assert_eq!(body["metadata"]["labels"]["team"], "a");
        assert_eq!(body["metadata"]["annotations"], annotations);
        assert_eq!(body["metadata"]["ownerReferences"][1], cluster);
    }
}

#[test]
fn the_cert_sans_gain_what_is_missing_and_lose_only_what_agents_added_and_no_pool_needs() {
    let old = "10.96.0.1";
    let claims = |address: &str, added: bool, pools: &[&str]| json!({address: {"added": added, "pools": pools}});
    let complete = vec![HOST, LONG_HOST, ADDRESS];
    let before_move = vec![HOST, LONG_HOST, old];
    let both = vec![HOST, LONG_HOST, old, ADDRESS];
    let rows = [
        ("empty", vec![], Value::Null, Some(complete.clone())),
        (
            "foreign entry",
            vec!["z.test"],
            Value::Null,
            Some(vec!["z.test", HOST, LONG_HOST, ADDRESS]),
        ),
        (
            "complete and claimed",
            complete.clone(),
            claims(ADDRESS, true, &["md0"]),
            None,
        ),
        (
            "complete but unclaimed",
            complete.clone(),
            Value::Null,
            Some(complete.clone()),
        ),
        (
            "moved",
            before_move.clone(),
            claims(old, true, &["md0"]),
            Some(complete.clone()),
        ),
        (
            "another pool stays",
            before_move.clone(),
            claims(old, true, &["md0", "md1"]),
            Some(both.clone()),
        ),
        (
            "listed by Helm",
            before_move.clone(),
            claims(old, false, &["md0"]),
            Some(both.clone()),
        ),
        (
            "unreadable claims",
            before_move.clone(),
            json!("garbage"),
            Some(both.clone()),
        ),
    ];
    assert_rows(rows.map(|(name, listed, claims, expected)| {
        let mut world = World::new("");
        let control_plane = &mut world.inputs.control_plane;
        control_plane.data["spec"]["network"]["certSANs"] = json!(listed);
        control_plane.metadata.annotations = Some([("talos-reconcile/cert-sans".into(), claims.to_string())].into());
        let after = world.plan().cert_sans.map(|change| change.edit.after);
        (name, json!(after), json!(expected))
    }));
}

/// A deployment that refers to `template`, and records the config of these values.
fn deployment(template: &str, recorded_values: Option<&str>) -> Value {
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

fn describe_rollout_step(plan: &Plan<'_>) -> &'static str {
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
        (name, describe_rollout_step(&world.plan()), expected)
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
        let Ok(RolloutStep::Roll { wait, patch, .. }) = world.plan().rollout else {
            panic!("{name}: nothing rolls");
        };
        assert_eq!(patch["spec"]["rolloutAfter"], "2029-12-31T23:59:59Z");
        (name, wait.as_secs(), seconds)
    }));
}

#[test]
fn a_kubelet_change_is_noted_only_where_no_rollout_follows() {
    let patched = "talos: {patches: [{machine: {kubelet: {image: 'r.io:5000/kubelet:v1.35.1-slim@sha256:ab'}}}]}";
    let rows = [
        ("minor", "version: v1.34", "", Some("v1.34.9")),
        ("by a patch", patched, "", Some("v1.35.1")),
        ("rolled", "version: v1.34", ON_CHANGE, None),
        ("another change", OLD_CONFIG, "", None),
    ];
    assert_rows(rows.map(|(name, stored_values, values, expected)| {
        let world = World::new(values).with_template(template(stored_values));
        let from = world
            .plan()
            .unrolled_kubelet_change
            .map(|change| change.from.to_string());
        (name, from, expected.map(str::to_owned))
    }));
}

#[test]
fn by_default_nothing_rolls() {
    let world = World::new("")
        .with_template(template(OLD_CONFIG))
        .with_deployment(deployment(TEMPLATE, Some(OLD_CONFIG)));
    assert_eq!(describe_rollout_step(&world.plan()), "keep");
    assert!(world.plan().changes_config);
}

#[test]
fn an_unreadable_deployment_holds_back_a_change_but_not_a_missing_template() {
    let rows = [
        ("missing", MISSING, "warn"),
        ("changed", template(OLD_CONFIG), "refuse"),
    ];
    assert_rows(rows.map(|(name, template, expected)| {
        let world = World::new(ON_CHANGE).with_template(template);
        let mut live = world.live();
        live.deployment = Err(ApiError::Forbidden("get".to_owned()));
        let plan = plan(&world.desired, &live, fixtures::now());
        (name, describe_rollout_step(&plan), expected)
    }));
}

#[test]
fn only_an_older_template_of_this_pool_that_nothing_refers_to_is_superseded() {
    let named = |name: &str, year: u32| {
        let mut template = template("");
        template["metadata"]["name"] = json!(name);
        template["metadata"]["creationTimestamp"] = json!(format!("{year}-01-01T00:00:00Z"));
        template
    };
    let mut paused = named("paused", 2028);
    paused["metadata"]["annotations"] = json!({"cluster.x-k8s.io/paused": ""});
    let mut foreign = named("foreign", 2028);
    foreign["metadata"]["ownerReferences"][0]["name"] = json!("other");
    let rows = [
        ("older", named("older", 2028), true),
        ("younger", named("younger", 2030), false),
        ("referenced", named("referenced", 2028), false),
        ("paused", paused, false),
        ("foreign", foreign, false),
    ];
    let world = World::new("");
    assert_rows(rows.map(|(name, candidate, expected)| {
        let labelled = [object(named(TEMPLATE, 2029)), object(candidate)];
        let superseded = prune::superseded(&world.desired, &labelled, &["referenced".to_owned()]);
        (name, superseded.len(), usize::from(expected))
    }));
}
