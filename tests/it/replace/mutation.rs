//! A mutating webhook that edits the spec must not make every run replace the template.

use std::sync::atomic::{AtomicUsize, Ordering};

use stand::webhook::{MUTATOR, Review};

use crate::harness::*;

const WARNING: &str = "admission changes TalosConfigTemplate";
const NOTE: &str = "talos-reconcile/mutated";
const ON_CHANGE: &str = "rollout: onChange";

/// A site whose webhook sets the install disk to what `disk_for` gives, if anything.
fn site_that_mutates(disk_for: impl Fn(&Review) -> Option<String> + Send + Sync + 'static) -> Site<'static> {
    let site = STAND.empty_site(json!({MUTATOR: "on"}));
    site.install_parent(RELEASE);
    site.put_deployment(TEMPLATE);
    site.script_webhooks(move |review| {
        let is_mutator = review.webhook == MUTATOR;
        let Some(disk) = is_mutator.then(|| disk_for(review)).flatten() else {
            return Verdict::Usual;
        };
        let mut config = parse(data_of(&review.object));
        config["machine"]["install"]["disk"] = disk.into();
        Verdict::Mutate(json!([{"op": "replace", "path": "/spec/template/spec/data", "value": config.to_string()}]))
    });
    site
}

fn site_that_mutates_on(operations: &'static str) -> Site<'static> {
    site_that_mutates(move |review| operations.contains(&review.operation).then(|| "/dev/policy".to_owned()))
}

fn remove_note(site: &Site) {
    site.patch(KIND, TEMPLATE, json!({"metadata": {"annotations": {NOTE: null}}}));
}

#[test]
fn the_second_run_writes_nothing_and_a_real_change_still_lands_and_rolls() {
    each_row_at_once(["CREATE", "CREATE UPDATE"], |operations| {
        let site = site_that_mutates_on(operations);
        site.put_good_trustd();

        let created = site.apply(ON_CHANGE).did("created");
        created.says(WARNING).says("at spec.data.machine.install.disk;");
        site.assert_no_writes(|| site.apply(ON_CHANGE).did("unchanged").says(WARNING));
        site.check(ON_CHANGE).exits(0).says(WARNING);
        assert_eq!(site.rollout_trigger(), Value::Null);

        let new_address = site.move_address();
        assert_eq!(site.apply(ON_CHANGE).did("replaced").json()["rollout"], true);
        assert_eq!(site.address_in_config(), new_address);
        site.assert_no_writes(|| site.apply(ON_CHANGE).did("unchanged"));
    });
}

#[test]
fn a_mutated_template_without_the_note_is_neither_replaced_nor_rolled() {
    each_row_at_once(["CREATE", "CREATE UPDATE"], |operations| {
        let site = site_that_mutates_on(operations);
        site.apply("").did("created");
        remove_note(&site);
        let uid = site.uid();

        let preview = site.dry_run("").json().run().did("unchanged").json();
        site.apply(ON_CHANGE).did("configured").says(WARNING);

        assert_eq!(preview["diff"], "");
        assert_eq!(site.uid(), uid);
        assert_eq!(site.rollout_trigger(), Value::Null);
        site.assert_no_writes(|| site.apply(ON_CHANGE).did("unchanged"));
    });
}

#[test]
fn a_mutation_that_differs_each_time_converges_too() {
    let count = AtomicUsize::new(0);
    let site = site_that_mutates(move |review| {
        (review.operation == "CREATE").then(|| format!("/dev/disk{}", count.fetch_add(1, Ordering::SeqCst)))
    });
    site.apply("").did("created");

    site.assert_no_writes(|| site.apply("").did("unchanged"));
}

#[test]
fn once_the_webhook_and_the_note_are_gone_the_render_is_stored() {
    let site = site_that_mutates_on("CREATE");
    site.apply("").did("created");
    site.script_webhooks(|_| Verdict::Usual);
    remove_note(&site);

    site.apply("").did("replaced").omits(WARNING);

    assert_ne!(site.install_disk(), "/dev/policy");
}

#[test]
fn a_note_that_was_copied_onto_another_spec_hides_no_drift() {
    let site = site_that_mutates_on("CREATE");
    site.apply("").did("created");
    let note = site.template()["metadata"]["annotations"][NOTE].take();
    site.script_webhooks(|_| Verdict::Usual);
    site.apply(CHANGED).did("replaced");
    site.patch(KIND, TEMPLATE, json!({"metadata": {"annotations": {NOTE: note}}}));

    site.apply("").did("replaced");
}
