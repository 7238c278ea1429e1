//! What becomes of the template, and of those that it supersedes.

use super::*;
use crate::agent::plan::prune;
use crate::agent::plan::template::{TemplateStep, fallback, successor};
use crate::kube::Edit;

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
    let merged = commented.replace("  type: worker", "  <<: {type: worker}");
    let other_pool = json!({"talos-reconcile/pool": "md1"});
    let other_cluster = json!({"cluster.x-k8s.io/cluster-name": "other"});
    let guessed = json!({"cluster.x-k8s.io/cluster-name": "other", "talos-reconcile/pool": "md0"});
    let of_class = json!({"topology.cluster.x-k8s.io/owned": ""});
    let class = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "name": "c", "uid": "c"});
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
        (
            "with a merge key",
            template_with(data, json!(merged)),
            "change by apply",
        ),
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
        (
            "a ClusterClass's own",
            template_with("/metadata/ownerReferences", json!([class])),
            refused,
        ),
        (
            "made from a ClusterClass",
            template_with("/metadata/labels", of_class),
            refused,
        ),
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
        (name, world.plan(describe_template_step), expected.to_owned())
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

    let [Edit::Apply(successor), Edit::Apply(fallback)] =
        [successor, fallback].map(|body| body(&world.desired, &object(old.clone())))
    else {
        panic!("only an apply can create");
    };

    assert_eq!(successor["spec"], template("")["spec"]);
    assert_eq!(fallback["spec"], old["spec"]);
    let carried = json!({"note": "b", "talos-reconcile/first-created": "2029-01-01T00:00:00Z"});
    let mut with_ours = carried.clone();
    with_ours["talos-reconcile/follows-version"] = json!("true");
    for (body, annotations) in [(&successor, with_ours), (&fallback, carried)] {
        assert_eq!(body["metadata"]["labels"]["team"], "a");
        assert_eq!(body["metadata"]["annotations"], annotations);
        assert_eq!(body["metadata"]["ownerReferences"][1], cluster);
    }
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
