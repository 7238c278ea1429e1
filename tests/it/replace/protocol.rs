//! The steps of a replace that goes through, and what it carries over.

use super::site_with_template;
use crate::harness::*;

#[test]
fn a_replace_is_a_refusal_a_rehearsal_a_delete_and_at_once_a_create() {
    let (site, old) = site_with_template();

    let (finished, proxy) = run_intercepted(&site, site.agent("apply", CHANGED).json(), |_, _| Fault::None);

    finished.did("replaced");
    let mut writes = proxy.calls();
    writes.retain(|call| call.method != "GET" && !call.path.contains("reviews"));
    let [refusal, rehearsal, delete, create, _event] = &writes[..] else {
        panic!("not five writes: {writes:#?}");
    };
    let delete_options: Value = serde_json::from_str(&delete.body).unwrap();
    let preconditions = json!({
        "uid": old["metadata"]["uid"],
        "resourceVersion": old["metadata"]["resourceVersion"],
    });
    assert_eq!(refusal.status, Some(400));
    assert!(rehearsal.path.contains("md0.preflight?"), "{}", rehearsal.path);
    assert!(rehearsal.path.contains("dryRun=All"), "{}", rehearsal.path);
    assert_eq!(delete_options["preconditions"], preconditions);
    assert!(create.creates_template());
    assert_eq!(site.list(KIND).len(), 1);
}

#[test]
fn other_peoples_metadata_is_carried_over_and_stays() {
    let site = STAND.site();
    let other_owner = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta1",
        "kind": "Cluster",
        "name": RELEASE,
        "uid": site.uid_of("Cluster", RELEASE),
    });
    let old = site.shell_template(|template| {
        let metadata = &mut template["metadata"];
        metadata["labels"]["team"] = "a".into();
        metadata["annotations"]["note"] = "b".into();
        let owners = metadata["ownerReferences"].as_array_mut().unwrap();
        owners.push(other_owner.clone());
    });

    site.apply(CHANGED).did("replaced");
    let without_our_label = json!({"metadata": {"labels": {"talos-reconcile/pool": null}}});
    site.patch(KIND, TEMPLATE, without_our_label);
    site.apply(CHANGED).did("configured");

    let metadata = &site.template()["metadata"];
    let annotations = json!({
        "note": "b",
        "talos-reconcile/first-created": old["metadata"]["creationTimestamp"],
    "talos-reconcile/follows-version": "true",
    });
    assert_eq!(metadata["labels"]["team"], "a");
    assert_eq!(metadata["annotations"], annotations);
    assert_eq!(metadata["ownerReferences"][1], other_owner);
}

#[test]
fn an_edit_just_before_the_delete_is_not_lost() {
    let (site, _) = site_with_template();
    let editor = site.clone();
    let rule = just_before(
        |call| call.method == "DELETE",
        move || {
            editor.patch(KIND, TEMPLATE, json!({"metadata": {"labels": {"late": "edit"}}}));
        },
    );

    apply_intercepted(&site, CHANGED, rule).did("replaced");

    assert_eq!(site.template()["metadata"]["labels"]["late"], "edit");
}

#[test]
fn finalizers_are_waited_out_and_never_stripped() {
    let (site, old) = site_with_template();
    site.add_finalizer(KIND, TEMPLATE);

    let mut agent = site.start_apply(CHANGED);
    agent.await_log("held by the finalizers example.com/hold");
    let held = site.template();
    assert_eq!(held["metadata"]["uid"], old["metadata"]["uid"]);
    assert_eq!(held["metadata"]["finalizers"], json!(["example.com/hold"]));

    site.remove_finalizers(KIND, TEMPLATE);
    agent.finish().did("replaced");
    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
fn a_finalizer_that_never_lets_go_is_named_and_the_next_run_finishes() {
    let (site, _) = site_with_template();
    site.add_finalizer(KIND, TEMPLATE);

    let timed_out = site.short_apply(CHANGED).json().run();
    timed_out.failed(4, "Waiting").says("example.com/hold");

    let mut agent = site.start_apply(CHANGED);
    agent.await_log("held by the finalizers");
    site.remove_finalizers(KIND, TEMPLATE);
    agent.finish().did("created");
}

#[test]
fn metadata_that_is_added_while_finalizers_hold_the_template_is_carried_over() {
    let (site, _) = site_with_template();
    site.add_finalizer(KIND, TEMPLATE);
    let backup = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "backup", "uid": "1"});
    let owners = json!([site.template()["metadata"]["ownerReferences"][0], backup]);
    let proxy = Proxy::start(&STAND.server, |_| Fault::None);
    let mut agent = site.agent("apply", CHANGED).json().via(&proxy).start();
    eventually("the watch", || {
        proxy.calls().iter().any(|call| call.path.contains("watch=true"))
    });

    let late = json!({"labels": {"late": "label"}, "ownerReferences": owners});
    site.patch(KIND, TEMPLATE, json!({"metadata": late}));
    site.remove_finalizers(KIND, TEMPLATE);

    agent.finish().did("replaced");
    let metadata = &site.template()["metadata"];
    assert_eq!(metadata["labels"]["late"], "label");
    assert_eq!(metadata["ownerReferences"], owners);
}

#[test]
fn after_a_replace_other_people_still_manage_their_metadata() {
    let (site, _) = site_with_template();
    site.least_account("least", "");
    let apply_unforced = |metadata: Value| {
        let mut body = json!({"apiVersion": site.template()["apiVersion"], "kind": KIND, "metadata": metadata});
        body["metadata"]["name"] = TEMPLATE.into();
        let path = format!("{}?fieldManager=gitops", site.path(KIND, TEMPLATE));
        let (status, answer) = site
            .admin
            .request("PATCH", &path, "application/apply-patch+yaml", &body);
        assert_eq!(status, 200, "{answer}");
    };
    apply_unforced(json!({"labels": {"team": "a", "tier": "1"}, "annotations": {"note": "a"}}));

    site.apply_as("least", CHANGED).did("replaced");
    let report = site.apply_as("least", "").did("replaced").json();
    apply_unforced(json!({"labels": {"team": "b"}, "annotations": {"note": "b"}}));

    let metadata = &site.template()["metadata"];
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(metadata["labels"]["team"], "b");
    assert_eq!(metadata["labels"]["tier"], Value::Null, "what they drop goes");
    assert_eq!(metadata["annotations"]["note"], "b");
    site.apply("").did("unchanged");
}
