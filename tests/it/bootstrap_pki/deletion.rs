//! A deleted cluster gets no new Secrets, and a new one still does.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

const SECRETS: [&str; 3] = [TALOS_CA, TALOS_SECRETS, TRUSTD];
const HELD_BACK: &str = "so bootstrap.pki creates no Secret";

type Step = fn(&Site);

/// As Cluster API does.
fn let_cluster_own_control_plane(site: &Site) {
    let owner = json!({
        "apiVersion": site.stand.crds.api_version("Cluster"),
        "kind": "Cluster",
        "name": RELEASE,
        "uid": site.uid_of("Cluster", RELEASE),
    });
    site.patch(
        CONTROL_PLANE,
        RELEASE,
        json!({"metadata": {"ownerReferences": [owner]}}),
    );
}

fn start_deleting(site: &Site, kind: &str) {
    site.add_finalizer(kind, RELEASE);
    site.delete(kind, RELEASE);
}

fn delete_secrets(site: &Site) {
    for secret in SECRETS {
        site.delete("Secret", secret);
    }
}

/// Starts a `watch` that remembers nothing, and returns it after its first pass.
fn watch_one_pass(site: &Site) -> Running {
    let watcher = site.agent("watch", PKI).start();
    let endings = ["waiting: ", "ERROR", "is up to date", "nothing to change"];
    eventually("the first pass", || {
        let log = watcher.log();
        endings.iter().any(|ending| log.contains(ending))
    });
    watcher
}

#[track_caller]
fn assert_no_secrets(site: &Site) {
    for secret in SECRETS {
        assert!(site.get("Secret", secret).is_none(), "{secret} was created");
    }
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn watch_makes_no_secret_in_whatever_order_the_cluster_goes() {
    let orders = [
        ["Cluster", CONTROL_PLANE, "Secret"],
        ["Cluster", "Secret", CONTROL_PLANE],
        [CONTROL_PLANE, "Cluster", "Secret"],
        [CONTROL_PLANE, "Secret", "Cluster"],
        ["Secret", "Cluster", CONTROL_PLANE],
        ["Secret", CONTROL_PLANE, "Cluster"],
    ];
    each_row(orders, |order| {
        let site = site_without_pki();
        let_cluster_own_control_plane(&site);
        let mut watchers = vec![watch_one_pass(&site)];

        for kind in order {
            match kind {
                "Secret" => delete_secrets(&site),
                _ => site.delete(kind, RELEASE),
            }
            if kind == CONTROL_PLANE {
                // As the garbage collector does.
                site.delete(KIND, TEMPLATE);
            }
            watchers.push(watch_one_pass(&site));
        }

        assert_no_secrets(&site);
    });
}

#[test]
fn a_cluster_on_its_way_out_gets_no_secret_from_watch_or_apply() {
    let rows: [(&str, Step); 3] = [
        ("is being deleted, so", |site| start_deleting(site, "Cluster")),
        ("is being deleted", |site| start_deleting(site, CONTROL_PLANE)),
        ("does not exist, so", |site| site.delete("Cluster", RELEASE)),
    ];
    each_row(rows, |(words, begin_deletion)| {
        let site = site_without_pki();
        let_cluster_own_control_plane(&site);
        begin_deletion(&site);

        watch_one_pass(&site).await_log(words);
        site.start_apply(PKI).await_log(words);

        assert_no_secrets(&site);
    });
}

#[test]
fn a_waiting_apply_serves_the_cluster_that_takes_a_deleted_ones_place() {
    let site = site_without_pki();
    start_deleting(&site, CONTROL_PLANE);
    let mut agent = site.start_apply(PKI);
    agent.await_log("is being deleted");
    site.remove_finalizers(CONTROL_PLANE, RELEASE);
    agent.await_log(HELD_BACK);
    assert_no_secrets(&site);

    site.put_control_plane(RELEASE);

    agent.finish().did("created");
    handshake(&site, &site.host()).unwrap();
}

#[test]
fn trustds_certificate_does_not_come_back_after_the_control_plane() {
    let site = STAND.site();
    site.delete(CONTROL_PLANE, RELEASE);

    watch_one_pass(&site).await_log(HELD_BACK);

    assert_eq!(site.get("Secret", TRUSTD), None);
}

#[test]
fn a_pass_that_read_the_control_plane_just_before_it_went_makes_no_secret() {
    let site = site_without_pki();
    let has_answered = Arc::new(AtomicBool::new(false));
    let (other, has_answered_for_rule) = (site.clone(), Arc::clone(&has_answered));
    let is_first = once();
    let proxy = Proxy::start(&STAND.server, move |call| {
        if call.path.contains(&format!("secrets/{TALOS_CA}")) && is_first() {
            eventually("the control plane's read", || {
                has_answered_for_rule.load(Ordering::SeqCst)
            });
            other.delete(CONTROL_PLANE, RELEASE);
        }
        Fault::None
    });
    let mut watcher = site.agent("watch", PKI).via(&proxy).start();
    let control_plane = site.path(CONTROL_PLANE, RELEASE);
    eventually("the control plane's read", || {
        let calls = proxy.calls();
        calls
            .iter()
            .any(|call| call.path.starts_with(&control_plane) && call.status == Some(200))
    });

    has_answered.store(true, Ordering::SeqCst);

    watcher.await_log("waiting: ");
    assert_no_secrets(&site);
}

#[test]
fn watch_serves_a_new_control_plane_before_it_is_ready() {
    let site = STAND.empty_site(json!({}));
    site.put("Cluster", RELEASE, json!({"spec": {"paused": false}}));
    let _watcher = watch_one_pass(&site);
    assert_no_secrets(&site);

    site.put_control_plane(RELEASE);

    until("trustd's certificate", || site.get("Secret", TRUSTD));
    assert_eq!(site.list("Secret").len(), 3);
}
