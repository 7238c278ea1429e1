//! The rules around deleting a template.

mod fork;
mod interruptions;
mod mutation;
mod protocol;
mod quota;
mod refusals;
mod restore;

use stand::webhook::Review;

use crate::harness::*;

/// A site on which the agent has created the template, and that template.
fn site_with_template() -> (Site<'static>, Value) {
    let site = STAND.site();
    site.apply("").did("created");
    let template = site.template();
    (site, template)
}

/// Has the webhooks refuse each matching review as forbidden, and answer the others as usual.
fn forbid(site: &Site, message: &'static str, matches: impl Fn(&Review) -> bool + Send + Sync + 'static) {
    site.script_webhooks(move |review| {
        if matches(review) {
            Verdict::Deny(403, message.into())
        } else {
            Verdict::Usual
        }
    });
}
