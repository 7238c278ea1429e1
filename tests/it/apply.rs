//! Creating, adopting and owning the template.

use crate::harness::*;

/// A site where nothing refuses a change to a template's spec.
fn site_without_cabpts_webhook() -> Site<'static> {
    let site = STAND.empty_site(json!({CABPT: stand::webhook::OFF}));
    site.install_parent(RELEASE);
    site
}

#[test]
fn a_new_template_is_applied_owned_and_labelled() {
    let site = STAND.site();

    let report = site.apply("").did("created").json();

    assert_eq!(report["template"], TEMPLATE);
    assert_eq!(report["dryRun"], false);
    assert_eq!(report["warnings"], json!([]));

    let metadata = &site.template()["metadata"];
    let labels = json!({"cluster.x-k8s.io/cluster-name": RELEASE, "talos-reconcile/pool": "md0"});
    let owner = json!({
        "apiVersion": "controlplane.cluster.x-k8s.io/v1alpha1",
        "kind": CONTROL_PLANE,
        "name": RELEASE,
        "uid": site.uid_of(CONTROL_PLANE, RELEASE),
        "controller": true,
        "blockOwnerDeletion": true,
    });
    assert_eq!(metadata["labels"], labels);
    assert_eq!(metadata["ownerReferences"], json!([owner]));
    assert_eq!(metadata["managedFields"][0]["manager"], "talos-reconcile");
    assert_eq!(metadata["managedFields"][0]["operation"], "Apply");
}

#[test]
fn a_no_op_sends_nothing_but_reads() {
    let site = STAND.site();
    site.apply("").did("created");
    let before = site.requests().len();

    site.apply("").did("unchanged");

    for request in &site.requests()[before..] {
        assert_eq!(request["verb"], "get", "{request}");
    }
}

#[test]
fn the_shell_jobs_template_is_adopted_with_its_uid_and_its_text() {
    let site = STAND.site();
    let theirs = site.shell_template(|template| template["spec"]["template"]["spec"]["hostname"] = json!({}));

    site.apply("").did("configured");

    let ours = site.template();
    assert_eq!(ours["metadata"]["uid"], theirs["metadata"]["uid"]);
    assert_eq!(ours["spec"], theirs["spec"]);
    assert_eq!(ours["metadata"]["labels"]["talos-reconcile/pool"], "md0");
    site.apply("").did("unchanged");
}

#[test]
fn without_cabpts_webhook_a_change_is_made_in_place_and_forced() {
    let site = site_without_cabpts_webhook();
    let old = site.shell_template(|_| {});

    site.dry_run(CHANGED).json().run().did("configured");
    site.apply(CHANGED).did("configured");

    assert_eq!(site.uid(), old["metadata"]["uid"]);
    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
fn spec_fields_that_another_manager_set_are_removed() {
    let site = STAND.site();
    site.shell_template(|template| template["spec"]["template"]["spec"]["strategicPatches"] = json!(["machine: {}"]));

    site.apply("").did("replaced");

    let spec = &site.template()["spec"]["template"]["spec"];
    assert_eq!(spec["strategicPatches"], Value::Null);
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

    let refused = site.assert_no_writes(|| site.apply("cluster: a-b\npool: c"));

    refused
        .failed(5, "ForeignTemplate")
        .says("controlled by KamajiControlPlane kubernetes-a;");
}

#[test]
fn another_pools_template_is_refused() {
    let site = STAND.site();
    site.apply("").did("created");

    let refused = site.apply(&format!("pool: md1\ntemplate: {{name: {TEMPLATE}}}"));

    refused.failed(5, "ForeignTemplate").says("talos-reconcile/pool=md0");
}

#[test]
fn a_recreated_control_plane_takes_the_template_over() {
    let site = STAND.site();
    let old = site.shell_template(|_| {});

    each_row(["from the shell Job's owner", "from our own"], |_| {
        site.delete(CONTROL_PLANE, RELEASE);
        let control_plane = site.put_control_plane(RELEASE);

        site.apply("").did("configured");

        let metadata = &site.template()["metadata"];
        assert_eq!(metadata["uid"], old["metadata"]["uid"]);
        assert_eq!(metadata["ownerReferences"].items().len(), 1);
        assert_eq!(metadata["ownerReferences"][0]["uid"], control_plane["metadata"]["uid"]);
        site.apply("").did("unchanged");
    });
}

#[test]
fn a_given_template_name_is_the_only_one_used() {
    let site = STAND.site();
    let values = "template: {name: kubernetes-demo-md0-a1b2c3}";
    site.least_account("least", values);

    site.apply_as("least", values).did("created");
    site.move_address();
    site.apply_as("least", values).did("replaced");
    site.put_secret(TALOS_CA, &[("tls.crt", &Identity::authority("new").certificate)]);
    site.apply_as("least", values).did("replaced");

    // The deployment has that name too, and is read for the wake.
    let mut under_default_name = site.requests_for(TEMPLATE);
    under_default_name.retain(|request| request["objectRef"]["resource"] != "machinedeployments");
    assert_eq!(under_default_name.len(), 0);

    let with_flag = site.agent("apply --template-name flag-wins", values).json().run();
    assert_eq!(with_flag.did("created").json()["template"], "flag-wins");
}

#[test]
fn a_template_that_appears_between_read_and_create_is_not_overwritten() {
    let site = site_without_cabpts_webhook();
    let rival = site.clone();
    let rival_values = format!("pool: other\ntemplate: {{name: {TEMPLATE}}}");
    let rule = just_before(
        |call| call.writes("PATCH", "talosconfigtemplates"),
        move || {
            rival.apply(&rival_values).did("created");
        },
    );

    apply_intercepted(&site, "", rule).failed(5, "ForeignTemplate");
}
