//! `template.prune`.

use std::time::Duration;

use crate::harness::*;

/// The pool under a new template name, with pruning on.
const NEW: &str = "template: {name: kubernetes-demo-md0-new, prune: true}";

/// The names of the site's templates, without the cluster's prefix.
fn templates(site: &Site) -> Vec<String> {
    let short_name = |template: &Value| template["metadata"]["name"].text().replace("kubernetes-demo-", "");
    site.list(KIND).iter().map(short_name).collect()
}

/// A site with the template `md0`, whose MachineDeployment has moved on to `md0-new`.
fn site_with_superseded_template() -> Site<'static> {
    let site = STAND.site();
    site.apply("").did("created");
    site.put_deployment("kubernetes-demo-md0-new");
    site
}

#[test]
fn a_template_goes_only_when_nothing_refers_to_it() {
    let site = site_with_superseded_template();

    let referrers = [("MachineSet", "draining"), ("MachineDeployment", "borrower")];
    each_row(referrers, |(kind, name)| {
        site.put_machine_group(kind, name, TEMPLATE);
        site.apply(NEW).exits(0);
        assert_eq!(templates(&site), ["md0", "md0-new"]);
        site.delete(kind, name);
    });

    let without_pruning = "template: {name: kubernetes-demo-md0-new}";
    site.apply(without_pruning).did("unchanged");
    site.dry_run(NEW).run().exits(0).says("would prune");
    assert_eq!(templates(&site), ["md0", "md0-new"]);

    site.apply(NEW).did("configured");
    assert_eq!(templates(&site), ["md0-new"]);
}

#[test]
fn nothing_goes_until_the_deployment_refers_to_ours() {
    let site = site_with_superseded_template();

    site.put_deployment("a-third");
    site.apply(NEW).did("created");
    site.delete("MachineDeployment", TEMPLATE);
    site.apply(NEW).did("unchanged");

    assert_eq!(templates(&site), ["md0", "md0-new"]);
}

#[test]
fn only_this_pools_labels_count_and_never_a_prefix() {
    let site = site_with_superseded_template();
    site.apply("pool: md0-a1b2c3").did("created");
    site.shell_template(|template| template["metadata"]["name"] = "kubernetes-demo-md0-shell".into());

    site.apply(NEW).did("created");

    assert_eq!(templates(&site), ["md0-a1b2c3", "md0-new", "md0-shell"]);
}

#[test]
#[ignore = "slow: waits out the agent's grace for new permissions"]
fn if_the_references_cannot_be_listed_nothing_goes() {
    each_row_at_once(["machinesets", "machinedeployments"], |resource| {
        let site = site_with_superseded_template();
        site.account("short", "", NEW, without("list", resource, ""));

        site.apply_as("short", NEW).did("created").says("were not pruned");

        assert_eq!(templates(&site), ["md0", "md0-new"]);
    });
}

#[test]
fn a_reference_on_a_later_page_counts() {
    let site = site_with_superseded_template();
    for index in 0..59 {
        site.put_machine_group("MachineSet", &format!("set-{index:02}"), "unrelated");
    }
    site.put_machine_group("MachineSet", "set-59", TEMPLATE);

    site.apply(NEW).did("created");

    assert_eq!(templates(&site), ["md0", "md0-new"]);
}

#[test]
fn the_next_releases_template_is_not_superseded() {
    let site = site_with_superseded_template();
    site.apply(NEW).did("created");
    // Creation times are whole seconds.
    std::thread::sleep(Duration::from_millis(1100));
    site.apply("template: {name: kubernetes-demo-md0-newer}").did("created");

    site.apply(NEW).did("unchanged");
    site.move_address();
    site.apply(NEW).did("replaced");

    assert_eq!(templates(&site), ["md0-new", "md0-newer"]);
}
