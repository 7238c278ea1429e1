//! `release-volumes`.

mod no_tenant;
pub mod tenant;

use tenant::*;

use crate::harness::*;

const CONFIRM: &str = "--confirm kubernetes-demo";
const CLAIM: &str = "PersistentVolumeClaim";

/// The pool file names no pool.
fn release(tenant: &Tenant, flags: &str) -> Finished {
    let file = tenant.site.write("cluster.yaml", "cluster: demo");
    let words = format!("release-volumes -f {} --driver {} {flags}", file.display(), tenant.name);
    run_without_file(&tenant.site, &words)
}

fn tenant_with_one_claim() -> Tenant {
    let tenant = Tenant::new();
    tenant.put_claim("data", &tenant.name, "Delete");
    tenant
}

#[track_caller]
fn assert_untouched(tenant: &Tenant) {
    assert!(has_class(&tenant.name));
    assert_eq!(
        tenant.get(CLAIM, "data").unwrap()["metadata"]["deletionTimestamp"],
        Value::Null
    );
}

fn last_event(site: &Site) -> String {
    site.list("Event").pop().unwrap()["message"].text().to_owned()
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn every_kind_of_pod_lets_go_and_nothing_else_is_touched() {
    let tenant = Tenant::new();
    let ours = tenant.name.as_str();
    let other = format!("{ours}.other");
    put_class(&other);
    for claim in ["a", "b", "unused"] {
        tenant.put_claim(claim, ours, "Delete");
    }
    tenant.put_claim("kept", ours, "Retain");
    tenant.put_claim("nfs", &other, "Delete");
    tenant.put("v1", "Pod", "two", mounting(&["nfs", "a", "b"]));
    tenant.put("v1", "Pod", "bystander", mounting(&["nfs", "kept"]));
    let ephemeral = json!({"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec(ours)}}});
    tenant.put("v1", "Pod", "scratch", pod_spec(json!([ephemeral])));
    tenant.provision("scratch-tmp", ours, "Delete");
    let labels = json!({"app": "db"});
    let database = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod_spec(json!([]))},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(ours)}],
    });
    tenant.put("apps/v1", "StatefulSet", "db", database);
    tenant.provision("data-db-0", ours, "Delete");
    until("the StatefulSet's Pod", || tenant.get("Pod", "db-0"));
    let bystander = tenant.get("Pod", "bystander");

    let preview = release(&tenant, "--dry-run -o json").exits(0).json();
    assert_eq!(tenant.volumes().len(), 7);
    let report = tenant
        .with_driver(|| release(&tenant, &format!("{CONFIRM} --timeout 90s -o json")))
        .exits(0)
        .json();

    assert_eq!(tenant.volumes(), ["kept", "nfs"]);
    assert_eq!(tenant.get("Pod", "bystander"), bystander);
    assert_eq!((has_class(ours), has_class(&other)), (false, true));
    let kinds: Vec<&str> = preview["deleted"]
        .items()
        .iter()
        .map(|line| line.text().split(' ').next().unwrap())
        .collect();
    assert_eq!(kinds, [&["StorageClass"][..], &[CLAIM; 5], &["Pod"; 3]].concat());
    assert_eq!(report["deleted"].items()[..9], *preview["deleted"].items());
    let kept =
        json!({"name": format!("{ours}-kept"), "handle": "pve/local/vm-9999-kept", "claim": format!("{ours}/kept")});
    assert_eq!((&report["left"], &report["retained"]), (&json!([]), &json!([kept])));
    assert!(last_event(&tenant.site).contains("retained: "));

    let again = release(&tenant, &format!("{CONFIRM} -o json")).exits(0).json();
    assert_eq!(again["deleted"], json!([]));
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn it_needs_the_clusters_own_name() {
    let tenant = tenant_with_one_claim();

    each_row(["", "--confirm demo", "--confirm kubernetes-prod --dry-run"], |flags| {
        release(&tenant, &format!("{flags} --timeout 6s"))
            .exits(2)
            .says("pass --confirm kubernetes-demo");
    });

    assert_untouched(&tenant);
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn the_parents_values_need_no_group() {
    let tenant = tenant_with_one_claim();
    let file = tenant.site.write(
        "parent.yaml",
        "{kind: Kubernetes, metadata: {name: demo}, spec: {substrate: proxmox}}",
    );

    let words = format!(
        "release-volumes -f {} --driver {} --dry-run",
        file.display(),
        tenant.name
    );

    run_without_file(&tenant.site, &words).exits(0).says("would release: ");
    assert_untouched(&tenant);
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn a_paused_cluster_is_refused_even_if_the_pause_comes_during_a_retry() {
    let tenant = tenant_with_one_claim();
    let mover = tenant.site.clone();
    let is_first = once();
    let proxy = Proxy::start(server(), move |call| {
        if call.method != "DELETE" || !is_first() {
            return Fault::None;
        }
        mover.set_cluster_paused(true);
        Fault::Status(503)
    });
    tenant.connect_through(proxy.url());

    for _ in ["during a retry", "from the start"] {
        release(&tenant, CONFIRM).exits(4).says("is paused");
    }

    assert_untouched(&tenant);
    tenant.site.assert_untouched();
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn a_timeout_names_what_is_left_in_three_places_and_strips_no_finalizer() {
    let tenant = tenant_with_one_claim();
    let claim = stand::client::path("v1", CLAIM, &tenant.name, "data");
    server()
        .admin
        .patch(&claim, &json!({"metadata": {"finalizers": ["example.com/backup"]}}));
    let log = tenant.site.folder.join("termination-log");

    let flags = format!("{CONFIRM} --timeout 6s --termination-log {}", log.display());
    let finished = tenant
        .with_driver(|| release(&tenant, &flags))
        .exits(4)
        .says("timed out");

    let left = format!(
        "left: {0}-data (handle pve/local/vm-9999-data, claim {0}/data)",
        tenant.name
    );
    for record in [finished.stdout, read(log), last_event(&tenant.site)] {
        assert!(record.contains(&left), "{record}");
    }
    assert!(
        tenant.get(CLAIM, "data").unwrap()["metadata"]["finalizers"]
            .to_string()
            .contains("example.com/backup")
    );

    server().admin.patch(&claim, &json!({"metadata": {"finalizers": null}}));
    tenant
        .with_driver(|| release(&tenant, &format!("{CONFIRM} --timeout 90s")))
        .exits(0);
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn a_long_list_is_whole_in_the_event_and_counted_in_the_termination_log() {
    let tenant = Tenant::new();
    for number in 0..60 {
        server().admin.apply(&json!({
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": format!("{}-{number}", tenant.name)},
            "spec": {
                "accessModes": ["ReadWriteOnce"],
                "capacity": {"storage": "1Gi"},
                "storageClassName": "unclaimed",
                "csi": {"driver": tenant.name, "volumeHandle": format!("{number:0>50}")},
            },
        }));
    }
    let log = tenant.site.folder.join("termination-log");

    release(&tenant, &format!("{CONFIRM} --termination-log {}", log.display())).exits(0);

    assert_eq!(last_event(&tenant.site).matches("retained: ").count(), 60);
    assert!(read(&log).len() <= 4096 && read(&log).ends_with("more, in the log and the Event"));
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn a_list_that_fails_is_never_taken_for_an_empty_one() {
    let rows = [
        ("persistentvolumes?", 503, "could not be listed"),
        ("persistentvolumes?", 404, "could not be listed"),
        ("storageclasses?", 403, "vm-9999-data"),
        ("persistentvolumeclaims?", 500, "vm-9999-data"),
        ("pods?", 503, "vm-9999-data"),
    ];
    each_row_at_once(rows, |(list, status, words)| {
        let tenant = tenant_with_one_claim();
        let rule = inject(Fault::Status(status), move |call| call.path.contains(list));
        let proxy = Proxy::start(server(), move |call| rule(call, 0));
        tenant.connect_through(proxy.url());

        let finished = release(&tenant, &format!("{CONFIRM} --timeout 6s")).says(words);

        assert_ne!(finished.code, Some(0));
        assert!(last_event(&tenant.site).contains(words));
        assert_untouched(&tenant);
    });
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn a_volume_that_is_marked_to_be_kept_keeps_its_claim() {
    let tenant = tenant_with_one_claim();
    tenant.put_claim("kept", &tenant.name, "Delete");
    let keep = json!({"metadata": {"annotations": {"csi.proxmox.sinextra.dev/lifecycle": "keep"}}});
    let path = format!("/api/v1/persistentvolumes/{}-kept", tenant.name);
    server().admin.patch(&path, &keep);

    let released = tenant.with_driver(|| release(&tenant, CONFIRM)).exits(0);

    released.says(&format!("retained: {}-kept", tenant.name));
    assert_eq!(tenant.volumes(), ["kept"]);
    assert_eq!(
        tenant.get(CLAIM, "kept").unwrap()["metadata"]["deletionTimestamp"],
        Value::Null
    );
}
