//! What keeps a replace from starting.

use super::{forbid, site_with_template};
use crate::harness::*;

/// The one refusal that calls for a replace, and only from CABPT's webhook.
const IMMUTABLE: &str = "TalosConfigTemplate.Spec is immutable";

#[test]
fn no_other_refusal_deletes() {
    let (site, old) = site_with_template();
    let rows = [
        (POLICY, 400, IMMUTABLE),
        (POLICY, 409, "field is immutable"),
        (CABPT, 400, "metadata.labels is immutable"),
        (CABPT, 422, "something else"),
    ];

    each_row(rows, |(webhook, code, message)| {
        // Only the scripted webhook refuses, so that the apiserver has one answer to give.
        site.script_webhooks(move |review| match review.operation.as_str() {
            "UPDATE" if review.webhook == webhook => Verdict::Deny(code, message.into()),
            "UPDATE" => Verdict::Allow,
            _ => Verdict::Usual,
        });

        site.apply(CHANGED).failed(5, "Denied").says(message);

        assert_eq!(site.template(), old);
    });
}

#[test]
fn cabpts_refusal_of_a_relabelling_deletes_nothing() {
    let site = STAND.site();
    let old = site.shell_template(|_| {});
    site.script_webhooks(|review| match review.webhook.as_str() {
        CABPT => Verdict::Deny(400, IMMUTABLE.into()),
        _ => Verdict::Usual,
    });

    site.apply("").failed(5, "Denied");

    assert_eq!(site.template(), old);
}

#[test]
fn an_unreachable_webhook_is_ridden_out_and_deletes_nothing() {
    let (site, old) = site_with_template();
    site.script_webhooks(|review| match review.webhook.as_str() {
        CABPT => Verdict::Unreachable,
        _ => Verdict::Usual,
    });

    let timed_out = site.short_apply(CHANGED).json().run();
    timed_out.failed(1, "Unavailable").says("failed calling webhook");
    assert_eq!(site.template(), old);

    let mut agent = site.start_apply(CHANGED);
    agent.await_log("failed calling webhook");
    site.script_webhooks(|_| Verdict::Usual);
    agent.finish().did("replaced");
}

#[test]
fn a_refused_rehearsal_keeps_the_old_template() {
    let (site, old) = site_with_template();
    forbid(&site, "frozen", |review| review.operation == "CREATE");
    site.move_address();

    let refused = site.assert_no_writes(|| site.apply("").failed(5, "Denied"));

    refused.says("kept the old template").says("frozen");
    site.dry_run("").json().run().failed(5, "Denied");
    assert_eq!(site.template(), old);
}

#[test]
fn an_account_that_could_not_finish_the_replace_does_not_start_it() {
    let missing_rules = [
        ("create", TEMPLATE),
        ("delete", TEMPLATE),
        ("create", "kubernetes-demo-md0.preflight"),
    ];
    each_row_at_once(missing_rules, |(verb, name)| {
        let (site, old) = site_with_template();
        site.account("short", "", "", without(verb, "talosconfigtemplates", name));

        let refused = site.apply_as("short", CHANGED);

        let rule = format!("{verb} talosconfigtemplates.bootstrap.cluster.x-k8s.io named {name} in");
        refused.failed(5, "Forbidden").says(&rule);
        assert_eq!(site.template(), old);
    });
}
