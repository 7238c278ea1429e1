//! The rules around deleting a template.

use crate::harness::*;

fn pool_with_template() -> (Site<'static>, Value) {
    let site = STAND.site();
    site.apply("").did("created");
    let template = site.template();
    (site, template)
}

fn hold(site: &Site, finalizers: Value) {
    site.patch(KIND, TEMPLATE, json!({"metadata": {"finalizers": finalizers}}));
}

#[test]
fn a_replace_is_a_refusal_a_rehearsal_a_delete_and_at_once_a_create() {
    let (site, old) = pool_with_template();
    let (finished, proxy) = run_intercepted(&site, site.agent("apply", CHANGED).json(), |_, _| Fault::None);
    finished.did("replaced");
    let calls: Vec<Call> = proxy
        .calls()
        .into_iter()
        .filter(|call| call.method != "GET" && !call.path.contains("reviews"))
        .collect();
    let [refusal, rehearsal, delete, create, _event] = &calls[..] else {
        panic!("{calls:#?}")
    };
    assert_eq!(refusal.status, Some(400));
    assert!(rehearsal.path.contains("md0.preflight?") && rehearsal.path.contains("dryRun=All"));
    let preconditions = json!({"uid": old["metadata"]["uid"], "resourceVersion": old["metadata"]["resourceVersion"]});
    assert_eq!(
        serde_json::from_str::<Value>(&delete.body).unwrap()["preconditions"],
        preconditions
    );
    assert!(create.creates_template());
    assert_eq!(site.list(KIND).len(), 1);
}

#[test]
fn no_other_refusal_deletes() {
    let (site, old) = pool_with_template();
    let cases = [
        (POLICY, 400, "TalosConfigTemplate.Spec is immutable"),
        (POLICY, 409, "field is immutable"),
        (CABPT, 400, "metadata.labels is immutable"),
        (CABPT, 422, "something else"),
    ];
    for (webhook, code, message) in cases {
        // Only the scripted webhook refuses, so that the apiserver has one answer to give.
        site.script_webhooks(
            move |review| match (review.operation.as_str(), review.webhook == webhook) {
                ("UPDATE", true) => Verdict::Deny(code, message.into()),
                ("UPDATE", false) => Verdict::Allow,
                _ => Verdict::Usual,
            },
        );
        site.apply(CHANGED).failed(5, "Denied").says(message);
        assert_eq!(site.template(), old);
    }
}

#[test]
fn cabpts_refusal_of_a_relabelling_deletes_nothing() {
    let site = STAND.site();
    let old = site.shell_template(|_| {});
    site.script_webhooks(|review| match review.webhook.as_str() {
        CABPT => Verdict::Deny(400, "TalosConfigTemplate.Spec is immutable".into()),
        _ => Verdict::Usual,
    });
    site.apply("").failed(5, "Denied");
    assert_eq!(site.template(), old);
}

#[test]
fn an_unreachable_webhook_is_ridden_out_and_deletes_nothing() {
    let (site, old) = pool_with_template();
    site.script_webhooks(|review| {
        if review.webhook == CABPT {
            Verdict::Unreachable
        } else {
            Verdict::Usual
        }
    });
    site.agent("apply --timeout 3s", CHANGED)
        .json()
        .run()
        .failed(1, "Unavailable")
        .says("failed calling webhook");
    assert_eq!(site.template(), old);
    let mut agent = site.agent("apply", CHANGED).json().start();
    agent.await_log("failed calling webhook");
    site.script_webhooks(|_| Verdict::Usual);
    agent.finish().did("replaced");
}

#[test]
fn a_refused_rehearsal_keeps_the_old_template() {
    let (site, old) = pool_with_template();
    site.script_webhooks(|review| {
        if review.operation == "CREATE" {
            Verdict::Deny(403, "frozen".into())
        } else {
            Verdict::Usual
        }
    });
    site.move_address();
    assert_eq!(
        site.writes_of(|| drop(
            site.apply("")
                .failed(5, "Denied")
                .says("kept the old template")
                .says("frozen")
        )),
        [""; 0]
    );
    site.agent("apply --dry-run", "").json().run().failed(5, "Denied");
    assert_eq!(site.template(), old);
}

#[test]
fn an_account_that_could_not_finish_the_replace_does_not_start_it() {
    let cases = [
        ("create", TEMPLATE),
        ("delete", TEMPLATE),
        ("create", "kubernetes-demo-md0.preflight"),
    ];
    stand::in_parallel(&cases, 3, |&(verb, name)| {
        let (site, old) = pool_with_template();
        site.account("short", "", "", without(verb, "talosconfigtemplates", name));
        let rule = format!("{verb} talosconfigtemplates.bootstrap.cluster.x-k8s.io named {name} in");
        site.agent("apply", CHANGED)
            .by_account("short")
            .json()
            .run()
            .failed(5, "Forbidden")
            .says(&rule);
        assert_eq!(site.template(), old);
    });
}

#[test]
fn other_peoples_metadata_is_carried_over_and_stays() {
    let site = STAND.site();
    let cluster_uid = site.get("Cluster", RELEASE).unwrap()["metadata"]["uid"].clone();
    let cluster =
        json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "name": RELEASE, "uid": cluster_uid});
    let old = site.shell_template(|template| {
        template["metadata"]["labels"]["team"] = "a".into();
        template["metadata"]["annotations"]["note"] = "b".into();
        template["metadata"]["ownerReferences"]
            .as_array_mut()
            .unwrap()
            .push(cluster.clone());
    });
    site.apply(CHANGED).did("replaced");
    site.patch(
        KIND,
        TEMPLATE,
        json!({"metadata": {"labels": {"talos-reconcile/pool": null}}}),
    );
    site.apply(CHANGED).did("configured");
    let metadata = &site.template()["metadata"];
    assert_eq!(
        (&metadata["labels"]["team"], &metadata["annotations"]),
        (
            &json!("a"),
            &json!({"note": "b", "talos-reconcile/first-created": old["metadata"]["creationTimestamp"]})
        )
    );
    assert_eq!(metadata["ownerReferences"][1], cluster);
}

#[test]
fn an_edit_just_before_the_delete_is_not_lost() {
    let (site, _) = pool_with_template();
    let (editor, first) = (site.clone(), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", CHANGED).json(), move |call, _| {
        if call.method == "DELETE" && first() {
            editor.patch(KIND, TEMPLATE, json!({"metadata": {"labels": {"late": "edit"}}}));
        }
        Fault::None
    });
    finished.did("replaced");
    assert_eq!(site.template()["metadata"]["labels"]["late"], "edit");
}

#[test]
fn finalizers_are_waited_out_and_never_stripped() {
    let (site, old) = pool_with_template();
    hold(&site, json!(["example.com/hold"]));
    let mut agent = site.agent("apply", CHANGED).json().start();
    agent.await_log("held by the finalizers example.com/hold");
    assert_eq!(
        (site.uid(), &site.template()["metadata"]["finalizers"]),
        (old["metadata"]["uid"].clone(), &json!(["example.com/hold"]))
    );
    hold(&site, Value::Null);
    agent.finish().did("replaced");
    assert_eq!(site.config()["machine"]["install"]["disk"], "/dev/sdb");
}

#[test]
fn a_finalizer_that_never_lets_go_is_named_and_the_next_run_finishes() {
    let (site, _) = pool_with_template();
    hold(&site, json!(["example.com/hold"]));
    site.agent("apply --timeout 4s", CHANGED)
        .json()
        .run()
        .failed(4, "Waiting")
        .says("example.com/hold");
    let mut agent = site.agent("apply", CHANGED).json().start();
    agent.await_log("held by the finalizers");
    hold(&site, Value::Null);
    agent.finish().did("created");
}

#[test]
fn a_create_that_is_refused_after_all_puts_the_old_template_back() {
    let (site, old) = pool_with_template();
    let sans = site.cert_sans();
    site.move_address();
    let spec = old["spec"].clone();
    site.script_webhooks(move |review| {
        match review.operation == "CREATE" && !review.dry_run && review.object["spec"] != spec {
            true => Verdict::Deny(403, "changed my mind".into()),
            false => Verdict::Usual,
        }
    });
    site.apply("")
        .failed(5, "Denied")
        .says("put the old template back")
        .says("changed my mind");
    assert_eq!((&site.template()["spec"], site.cert_sans()), (&old["spec"], sans));
}

#[test]
fn a_create_that_keeps_failing_puts_the_old_template_back() {
    let (site, old) = pool_with_template();
    let rule = |call: &Call, _| {
        if call.creates_template() && call.body.contains("sdb") {
            Fault::Status(500)
        } else {
            Fault::None
        }
    };
    run_intercepted(&site, site.agent("apply", CHANGED).json(), rule)
        .0
        .failed(1, "Unavailable")
        .says("put the old template back");
    assert_eq!(site.template()["spec"], old["spec"]);
}

#[test]
fn a_template_that_cannot_be_put_back_is_reported_missing() {
    let (site, _) = pool_with_template();
    site.script_webhooks(|review| {
        if review.operation == "CREATE" && !review.dry_run {
            Verdict::Deny(403, "no".into())
        } else {
            Verdict::Usual
        }
    });
    site.agent("apply --timeout 4s", CHANGED)
        .json()
        .run()
        .failed(5, "Denied")
        .says("may be MISSING");
}

#[test]
fn signals_between_delete_and_create_do_not_stop_the_create() {
    let (site, _) = pool_with_template();
    let first = once();
    let (finished, _) = run_intercepted(&site, site.agent("apply", CHANGED).json(), move |call, pid| {
        if call.method == "DELETE" || call.creates_template() {
            ["TERM", "INT", "HUP"].iter().for_each(|name| signal(pid, name));
        }
        if call.creates_template() && first() {
            Fault::Status(500)
        } else {
            Fault::None
        }
    });
    finished.did("replaced");
    assert_eq!(site.config()["machine"]["install"]["disk"], "/dev/sdb");
}

#[test]
fn the_deadline_between_delete_and_create_does_not_stop_the_create() {
    let (site, _) = pool_with_template();
    let start = std::time::Instant::now();
    let rule = move |call: &Call, _| {
        if call.creates_template() && start.elapsed().as_secs() < 5 {
            Fault::Status(500)
        } else {
            Fault::None
        }
    };
    run_intercepted(&site, site.agent("apply --timeout 4s", CHANGED).json(), rule)
        .0
        .did("replaced");
}

#[test]
fn a_signal_before_the_delete_keeps_the_old_template() {
    let (site, old) = pool_with_template();
    let (finished, _) = run_intercepted(&site, site.agent("apply", CHANGED).json(), |call, pid| {
        if !call.path.contains("preflight") {
            return Fault::None;
        }
        signal(pid, "TERM");
        Fault::Hang
    });
    finished.failed(1, "Interrupted");
    assert_eq!(site.template(), old);
}

#[test]
fn after_sigkill_between_delete_and_create_the_next_run_creates() {
    let (site, _) = pool_with_template();
    let (finished, _) = run_intercepted(
        &site,
        site.agent("apply", CHANGED).json(),
        kill_at(Call::creates_template),
    );
    assert_eq!((finished.code, site.get(KIND, TEMPLATE)), (None, None));
    site.apply(CHANGED).did("created");
}

#[test]
fn a_denial_that_passes_does_not_lose_the_template() {
    let (site, old) = pool_with_template();
    let denials = std::sync::Mutex::new(0..4);
    site.script_webhooks(move |review| {
        let is_denied = review.operation == "CREATE" && !review.dry_run && denials.lock().unwrap().next().is_some();
        if is_denied {
            Verdict::Deny(403, "exceeded quota".into())
        } else {
            Verdict::Usual
        }
    });
    site.apply(CHANGED)
        .failed(5, "Denied")
        .says("put the old template back");
    assert_eq!(site.template()["spec"], old["spec"]);
}

#[test]
fn a_delete_whose_reply_is_lost_is_followed_by_the_create_in_spite_of_sigterm() {
    let (site, _) = pool_with_template();
    let first = once();
    let (finished, _) = run_intercepted(&site, site.agent("apply", CHANGED).json(), move |call, pid| {
        if call.method != "DELETE" || !first() {
            return Fault::None;
        }
        signal(pid, "TERM");
        Fault::LoseReply
    });
    finished.did("replaced");
}
