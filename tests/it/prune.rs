//! `template.prune`.

use crate::harness::*;

const NEW: &str = "template: {name: kubernetes-demo-md0-new, prune: true}";

fn names(site: &Site) -> Vec<String> {
    site.list(KIND)
        .iter()
        .map(|template| {
            template["metadata"]["name"]
                .as_str()
                .unwrap()
                .replace("kubernetes-demo-", "")
        })
        .collect()
}

fn superseded_pool() -> Site<'static> {
    let site = STAND.site();
    site.apply("").did("created");
    site.put_machine_group("MachineDeployment", TEMPLATE, "kubernetes-demo-md0-new");
    site
}

#[test]
fn a_template_goes_only_when_nothing_refers_to_it() {
    let site = superseded_pool();
    for (kind, name) in [("MachineSet", "draining"), ("MachineDeployment", "borrower")] {
        site.put_machine_group(kind, name, TEMPLATE);
        site.apply(NEW).exits(0);
        assert_eq!(names(&site), ["md0", "md0-new"]);
        site.delete(kind, name);
    }
    site.apply("template: {name: kubernetes-demo-md0-new}").did("unchanged");
    site.agent("apply --dry-run", NEW).run().exits(0).says("would prune");
    assert_eq!(names(&site), ["md0", "md0-new"]);
    site.apply(NEW).did("configured");
    assert_eq!(names(&site), ["md0-new"]);
}

#[test]
fn nothing_goes_until_the_deployment_refers_to_ours() {
    let site = superseded_pool();
    site.put_machine_group("MachineDeployment", TEMPLATE, "a-third");
    site.apply(NEW).did("created");
    site.delete("MachineDeployment", TEMPLATE);
    site.apply(NEW).did("unchanged");
    assert_eq!(names(&site), ["md0", "md0-new"]);
}

#[test]
fn only_this_pools_labels_count_and_never_a_prefix() {
    let site = superseded_pool();
    site.apply("pool: md0-a1b2c3").did("created");
    site.shell_template(|template| template["metadata"]["name"] = "kubernetes-demo-md0-shell".into());
    site.apply(NEW).did("created");
    assert_eq!(names(&site), ["md0-a1b2c3", "md0-new", "md0-shell"]);
}

#[test]
fn if_the_references_cannot_be_listed_nothing_goes() {
    stand::in_parallel(&["machinesets", "machinedeployments"], 2, |resource| {
        let site = superseded_pool();
        site.account("short", "", NEW, without("list", resource, ""));
        site.agent("apply", NEW)
            .by_account("short")
            .json()
            .run()
            .did("created")
            .says("were not pruned");
        assert_eq!(names(&site), ["md0", "md0-new"]);
    });
}

#[test]
fn a_reference_on_a_later_page_counts() {
    let site = superseded_pool();
    for index in 0..60 {
        site.put_machine_group(
            "MachineSet",
            &format!("set-{index:02}"),
            if index == 59 { TEMPLATE } else { "unrelated" },
        );
    }
    site.apply(NEW).did("created");
    assert_eq!(names(&site), ["md0", "md0-new"]);
}

#[test]
fn the_next_releases_template_is_not_superseded() {
    let site = superseded_pool();
    site.apply(NEW).did("created");
    // Creation times are whole seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    site.apply("template: {name: kubernetes-demo-md0-newer}").did("created");
    site.apply(NEW).did("unchanged");
    site.move_address();
    site.apply(NEW).did("replaced");
    assert_eq!(names(&site), ["md0-new", "md0-newer"]);
}
