//! Creating, adopting and owning the template.

use crate::harness::*;

#[test]
fn a_new_template_is_applied_owned_and_labelled() {
    let site = STAND.site();
    let report = site.apply("").did("created").json();
    assert_eq!(
        (&report["template"], &report["dryRun"], &report["warnings"]),
        (&json!(TEMPLATE), &json!(false), &json!([]))
    );
    let (metadata, uid) = (
        &site.template()["metadata"],
        &site.get(CONTROL_PLANE, RELEASE).unwrap()["metadata"]["uid"],
    );
    assert_eq!(
        metadata["labels"],
        json!({"cluster.x-k8s.io/cluster-name": RELEASE, "talos-reconcile/pool": "md0"})
    );
    let owner = json!({
        "apiVersion": "controlplane.cluster.x-k8s.io/v1alpha1", "kind": CONTROL_PLANE, "name": RELEASE, "uid": uid,
        "controller": true, "blockOwnerDeletion": true,
    });
    assert_eq!(metadata["ownerReferences"], json!([owner]));
    assert_eq!(
        [
            &metadata["managedFields"][0]["manager"],
            &metadata["managedFields"][0]["operation"]
        ],
        ["talos-reconcile", "Apply"]
    );
}

#[test]
fn a_no_op_sends_nothing_but_reads() {
    let site = STAND.site();
    site.apply("").did("created");
    let before = site.requests().len();
    site.apply("").did("unchanged");
    assert!(site.requests()[before..].iter().all(|entry| entry["verb"] == "get"));
}

#[test]
fn the_shell_jobs_template_is_adopted_with_its_uid_and_its_text() {
    let site = STAND.site();
    let theirs = site.shell_template(|template| template["spec"]["template"]["spec"]["hostname"] = json!({}));
    site.apply("").did("configured");
    let ours = site.template();
    assert_eq!(
        (&ours["metadata"]["uid"], &ours["spec"]),
        (&theirs["metadata"]["uid"], &theirs["spec"])
    );
    assert_eq!(ours["metadata"]["labels"]["talos-reconcile/pool"], "md0");
    site.apply("").did("unchanged");
}

#[test]
fn without_cabpts_webhook_a_change_is_made_in_place_and_forced() {
    let site = STAND.empty_site(json!({CABPT: stand::webhook::OFF}));
    site.install_parent(RELEASE);
    let uid = site.shell_template(|_| {})["metadata"]["uid"].clone();
    site.agent("apply --dry-run", CHANGED).json().run().did("configured");
    site.apply(CHANGED).did("configured");
    assert_eq!(
        (site.uid(), &site.config()["machine"]["install"]["disk"]),
        (uid, &json!("/dev/sdb"))
    );
}

#[test]
fn spec_fields_that_another_manager_set_are_removed() {
    let site = STAND.site();
    site.shell_template(|template| template["spec"]["template"]["spec"]["strategicPatches"] = json!(["machine: {}"]));
    site.apply("").did("replaced");
    assert_eq!(
        site.template()["spec"]["template"]["spec"]["strategicPatches"],
        Value::Null
    );
    site.apply("").did("unchanged");
}

#[test]
fn another_control_planes_template_is_refused() {
    let site = STAND.empty_site(json!({}));
    site.install_parent("kubernetes-a");
    site.install_parent("kubernetes-a-b");
    site.apply("cluster: a\npool: b-c").did("created");
    // As the shell Job leaves it, with only the owner to tell whose it is.
    site.patch(KIND, "kubernetes-a-b-c", json!({"metadata": {"labels": null}}));
    let refused = || {
        drop(
            site.apply("cluster: a-b\npool: c")
                .failed(5, "ForeignTemplate")
                .says("controlled by KamajiControlPlane kubernetes-a;"),
        )
    };
    assert_eq!(site.writes_of(refused), [""; 0]);
}

#[test]
fn another_pools_template_is_refused() {
    let site = STAND.site();
    site.apply("").did("created");
    site.apply(&format!("pool: md1\ntemplate: {{name: {TEMPLATE}}}"))
        .failed(5, "ForeignTemplate")
        .says("talos-reconcile/pool=md0");
}

#[test]
fn a_recreated_control_plane_takes_the_template_over() {
    let site = STAND.site();
    let uid = site.shell_template(|_| {})["metadata"]["uid"].clone();
    for _ in ["from the shell Job's owner", "from our own"] {
        site.delete(CONTROL_PLANE, RELEASE);
        let owner = site.put_control_plane(RELEASE)["metadata"]["uid"].clone();
        site.apply("").did("configured");
        let owners = site.template()["metadata"]["ownerReferences"].clone();
        assert_eq!(
            (site.uid(), &owners[0]["uid"], &owners[1]),
            (uid.clone(), &owner, &Value::Null)
        );
        site.apply("").did("unchanged");
    }
}

#[test]
fn a_given_template_name_is_the_only_one_used() {
    let (site, values) = (STAND.site(), "template: {name: kubernetes-demo-md0-a1b2c3}");
    site.account("least", "", values, |_| {});
    let apply = || site.agent("apply", values).by_account("least").json().run();
    apply().did("created");
    site.move_address();
    apply().did("replaced");
    site.put_secret(TALOS_CA, &[("tls.crt", &Identity::authority("new").certificate)]);
    apply().did("replaced");
    assert!(
        site.requests()
            .iter()
            .all(|entry| entry["objectRef"]["name"] != TEMPLATE)
    );
    assert_eq!(
        site.agent("apply --template-name flag-wins", values)
            .json()
            .run()
            .did("created")
            .json()["template"],
        "flag-wins"
    );
}

#[test]
fn a_template_that_appears_between_read_and_create_is_not_overwritten() {
    let site = STAND.empty_site(json!({CABPT: stand::webhook::OFF}));
    site.install_parent(RELEASE);
    let (other, first) = (site.clone(), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, _| {
        if call.writes("PATCH", "talosconfigtemplates") && first() {
            other
                .apply(&format!("pool: other\ntemplate: {{name: {TEMPLATE}}}"))
                .did("created");
        }
        Fault::None
    });
    finished.failed(5, "ForeignTemplate");
}

#[test]
fn what_the_first_release_stored_is_left_as_it_is() {
    let site = STAND.empty_site(json!({}));
    let read = |name: &str| std::fs::read_to_string(project(&format!("tests/fixtures/{name}"))).unwrap();
    let values = read("released-pool.yaml");
    // The stored names and digest hold the namespace, so this test has that one to itself.
    let site = Site {
        namespace: "tenant-demo".into(),
        ..site
    };
    site.admin
        .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tenant-demo"}}));
    let objects = [read("objects.yaml"), read("released-objects.yaml")]
        .map(|text| parse(&text)["items"].as_array().unwrap().clone());
    for mut object in objects
        .concat()
        .into_iter()
        .filter(|object| object["metadata"]["namespace"] == "tenant-demo")
    {
        object["metadata"].as_object_mut().unwrap().remove("uid");
        if let Some(uid) = object.pointer_mut("/metadata/ownerReferences/0/uid") {
            *uid = site.get(CONTROL_PLANE, RELEASE).unwrap()["metadata"]["uid"].clone();
        }
        site.admin.apply(&object);
    }
    site.apply(&values).did("unchanged");
    site.move_address();
    site.apply(&values).did("replaced").says("remove 10.96.0.34");
}
