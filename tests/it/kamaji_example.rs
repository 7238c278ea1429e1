//! The complete example in docs/kamaji.md. The end-to-end tests take it on to a Machine.

use crate::harness::*;

fn is_accepted_and_healthy(stand: &Stand) {
    let site = stand.empty_site(json!({}));
    for object in example_objects(&site.namespace) {
        let path = format!("{}?fieldValidation=Strict", site.path(object["kind"].text(), ""));
        site.admin.post(&path, &object);
    }
    play_kamaji_for_example(&site, &stand.server);

    let report = run_on_example(&site, "apply").did("created").json();

    assert_eq!(report["template"], "prod-workers");
    let findings = run_on_example(&site, "check").json();
    let mut faults = findings["findings"].items().to_vec();
    // The example leaves the infrastructure provider to its reader, and no controller runs here.
    faults.retain(|finding| {
        finding["status"] == "fault" && finding["check"] != "infrastructure" && finding["check"] != "machines"
    });
    assert_eq!(faults, [] as [Value; 0]);
}

#[test]
fn the_example_works() {
    is_accepted_and_healthy(&NEXT_STAND);
}

#[test]
#[ignore = "needs TALOS_RECONCILE_SHARED"]
fn the_published_crds_accept_the_example() {
    is_accepted_and_healthy(&Stand::start(Crds {
        next: true,
        published: Some(shared("crds/next")),
        ..Crds::default()
    }));
}
