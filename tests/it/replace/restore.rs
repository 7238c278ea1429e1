//! Putting the old template back when its successor cannot be created.

use std::sync::atomic::{AtomicUsize, Ordering};

use stand::webhook::Review;

use super::{forbid, site_with_template};
use crate::harness::*;

/// Whether this is a create that would be stored, and so not the rehearsal.
fn is_real_create(review: &Review) -> bool {
    review.operation == "CREATE" && !review.dry_run
}

#[test]
fn a_create_that_is_refused_after_all_puts_the_old_template_back() {
    let (site, old) = site_with_template();
    let old_cert_sans = site.cert_sans();
    let old_spec = old["spec"].clone();
    site.move_address();
    forbid(&site, "changed my mind", move |review| {
        is_real_create(review) && review.object["spec"] != old_spec
    });

    let refused = site.apply("").failed(5, "Denied");

    refused.says("put the old template back").says("changed my mind");
    assert_eq!(site.template()["spec"], old["spec"]);
    assert_eq!(site.cert_sans(), old_cert_sans);
}

#[test]
#[ignore = "slow: waits out the agent's pauses between retries"]
fn a_create_that_keeps_failing_puts_the_old_template_back() {
    let (site, old) = site_with_template();
    let creates_successor = |call: &Call| call.creates_template() && call.body.contains("sdb");

    let finished = apply_intercepted(&site, CHANGED, inject(Fault::Status(500), creates_successor));

    finished.failed(1, "Unavailable").says("put the old template back");
    assert_eq!(site.template()["spec"], old["spec"]);
}

#[test]
fn a_template_that_cannot_be_put_back_is_reported_missing() {
    let (site, _) = site_with_template();
    forbid(&site, "no", is_real_create);

    let finished = site.short_apply(CHANGED).json().run();

    finished.failed(5, "Denied").says("may be MISSING");
}

#[test]
fn a_denial_that_passes_does_not_lose_the_template() {
    let (site, old) = site_with_template();
    let creates = AtomicUsize::new(0);
    forbid(&site, "not just now", move |review| {
        is_real_create(review) && creates.fetch_add(1, Ordering::SeqCst) < 4
    });

    let finished = site.apply(CHANGED);

    finished.failed(5, "Denied").says("put the old template back");
    assert_eq!(site.template()["spec"], old["spec"]);
}
