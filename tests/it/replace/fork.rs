//! CABPT's community fork, whose answers the stand's webhook plays.

use super::site_with_template;
use crate::harness::*;

const IMMUTABLE: &str = "TalosConfigTemplate spec.template.spec is immutable";
const FROZEN_SPEC: [&str; 3] = ["FieldValueForbidden", "spec.template.spec", IMMUTABLE];
const BAD_LABEL: [&str; 3] = ["FieldValueInvalid", "spec.template.metadata.labels", "is no label"];

fn bad_request(message: &str) -> Value {
    json!({"code": 400, "reason": "BadRequest", "message": message})
}

/// Each cause is a reason, a field and a message.
fn invalid(causes: &[[&str; 3]]) -> Value {
    let mut details = Vec::new();
    let mut sentences = Vec::new();
    for [reason, field, message] in causes {
        details.push(json!({"reason": reason, "field": field, "message": message}));
        sentences.push(format!("{field}: {message}"));
    }
    let message = format!(
        "{KIND}.bootstrap.cluster.x-k8s.io \"{TEMPLATE}\" is invalid: {}",
        sentences.join(", ")
    );
    json!({"code": 422, "reason": "Invalid", "message": message, "details": {"causes": details}})
}

/// Only `webhook` refuses, so that the apiserver has one answer to give.
fn refuse_new_specs(site: &Site, webhook: &'static str, status: Value) {
    site.script_webhooks(move |review| {
        let changes_spec = review.operation == "UPDATE" && review.object["spec"] != review.old["spec"];
        if changes_spec && review.webhook == webhook {
            Verdict::DenyWith(status.clone())
        } else {
            Verdict::Allow
        }
    });
}

#[test]
fn each_form_of_its_refusal_leads_to_a_replace() {
    let forms = [
        bad_request(IMMUTABLE),
        invalid(&[FROZEN_SPEC]),
        invalid(&[BAD_LABEL, FROZEN_SPEC]),
    ];
    each_row(forms, |status| {
        let (site, old) = site_with_template();
        refuse_new_specs(&site, CABPT, status);

        site.apply(CHANGED).did("replaced");

        assert_ne!(site.uid(), old["metadata"]["uid"]);
        assert_eq!(site.install_disk(), "/dev/sdb");
    });
}

#[test]
fn its_other_refusals_and_its_words_from_another_webhook_delete_nothing() {
    let (site, old) = site_with_template();
    let quoting_label = ["FieldValueInvalid", "spec.template.metadata.labels", IMMUTABLE];
    let image_factory = ["FieldValueForbidden", "spec.template.spec.imageFactory", "is immutable"];
    let other_ban = ["FieldValueForbidden", "spec.template.spec", "may not have hooks"];
    let rows = [
        (POLICY, bad_request(IMMUTABLE)),
        (POLICY, invalid(&[FROZEN_SPEC])),
        (CABPT, invalid(&[BAD_LABEL])),
        (CABPT, invalid(&[quoting_label])),
        (CABPT, invalid(&[image_factory])),
        (CABPT, invalid(&[other_ban])),
        (CABPT, bad_request(&format!("the label {IMMUTABLE:?} is invalid"))),
    ];
    each_row(rows, |(webhook, status)| {
        refuse_new_specs(&site, webhook, status);

        site.apply(CHANGED).failed(5, "Denied");

        assert_eq!(site.template(), old);
    });
}

#[test]
fn its_own_fields_show_in_the_diff_and_its_metadata_outlives_a_replace() {
    let site = STAND.site();
    let metadata = json!({"labels": {"team": "a"}});
    site.shell_template(|template| {
        template["spec"]["template"]["metadata"] = metadata.clone();
        template["spec"]["template"]["spec"]["restrictJoin"] = true.into();
    });

    site.dry_run("").run().exits(0).says("-restrictJoin: true");
    site.apply("").did("replaced");

    assert_eq!(site.template()["spec"]["template"]["metadata"], metadata);
}
