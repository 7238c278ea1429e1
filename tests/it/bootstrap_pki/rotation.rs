//! The procedures of docs/rotation.md. A worker is the config that it booted with.

use stand::Server;
use stand::client::Client;

use super::*;

const WITH_TENANT: &str = "bootstrap: {pki: true, tenant: true}\nrollout: onChange";

/// Plays the sidecar's restart: it serves the certificate that is stored now, until the next one.
fn restart_sidecar(site: &Site) -> Identity {
    stored_identity(site, TRUSTD)
}

/// Plays Kamaji: starts an apiserver under a new CA, and stores that CA and a kubeconfig.
fn start_tenant(site: &Site) -> Server {
    let tenant = Server::start(&[&site.host()]);
    let kubeconfig = tenant
        .kubeconfig(&tenant.admin.url, &tenant.admin_token, "default")
        .to_string();
    site.put_secret(
        KUBERNETES_CA,
        &[("ca.crt", &tenant.ca.certificate), ("ca.key", &tenant.ca.key)],
    );
    site.put_secret("kubernetes-demo-admin-kubeconfig", &[("super-admin.svc", &kubeconfig)]);
    tenant
}

/// Whether a worker with this config trusts the tenant, and the tenant knows its bootstrap token.
fn can_join(site: &Site, tenant: &Server, config: &Value) -> bool {
    let cluster = &config["cluster"];
    let ca = decode(&cluster["ca"]["crt"]);
    let worker = Client::new(&tenant.admin.url, &site.host(), &ca, cluster["token"].text());
    let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
    let (status, _) = worker.request("POST", path, "application/json", &json!({}));
    status == 201
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_talos_ca_rotates_without_a_worker_losing_trustd() {
    let site = site_without_pki();
    let reaches = |worker: &Value, sidecar: &Identity| handshake_between(worker, sidecar, &site.host()).is_ok();
    site.apply(PKI).did("created").omits(RESTART);
    let old = stored_identity(&site, TALOS_CA);
    let new = talosctl_ca("new");
    let first_worker = site.config();
    let first_sidecar = restart_sidecar(&site);

    // Trust both.
    put_talos_ca(&site, &[&old, &new], &old.key);
    site.apply(PKI).did("replaced").says(RESTART).omits("renew Secret");
    let second_worker = site.config();
    assert!(reaches(&first_worker, &restart_sidecar(&site)));
    assert!(reaches(&second_worker, &first_sidecar));

    // Sign with the new one.
    put_talos_ca(&site, &[&new, &old], &new.key);
    site.check(PKI).says("fails once that is dropped");
    site.apply(PKI).did("configured").says("renew Secret").says(RESTART);
    site.check(PKI).says("chains to the Talos CA");
    let second_sidecar = restart_sidecar(&site);
    assert!(reaches(&site.config(), &first_sidecar));
    assert!(reaches(&second_worker, &second_sidecar));
    assert!(!reaches(&first_worker, &second_sidecar), "it had to be rolled");

    // Drop the old one.
    put_talos_ca(&site, &[&new], &new.key);
    site.apply(PKI).did("replaced").says(RESTART).omits("renew Secret");
    assert!(reaches(&site.config(), &second_sidecar));
    assert!(!reaches(&site.config(), &first_sidecar), "it had to restart");

    site.assert_no_writes(|| site.apply(PKI).did("unchanged").omits(RESTART));
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_new_kubernetes_ca_shuts_out_old_workers_and_rolls_the_pool() {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    let tenant = start_tenant(&site);
    site.apply(WITH_TENANT).did("created");
    let old_worker = site.config();
    eventually("a worker to join", || can_join(&site, &tenant, &old_worker));
    drop(tenant);

    let tenant = start_tenant(&site);
    site.check(WITH_TENANT).exits(1).says("has drifted");
    let report = site.apply(WITH_TENANT).did("replaced").omits(RESTART).json();

    assert_eq!(report["rollout"], true);
    eventually("a new worker to join", || can_join(&site, &tenant, &site.config()));
    assert!(!can_join(&site, &tenant, &old_worker));
}

#[test]
fn a_bundle_in_the_kubernetes_ca_is_warned_of() {
    let site = STAND.site();
    let warning = "is a bundle, on which Kamaji replaces its CA";
    put_talos_ca(
        &site,
        &[&site.talos_ca, &Identity::authority("new")],
        &site.talos_ca.key,
    );
    site.apply("").did("created").omits(warning);

    let bundle = site.kubernetes_ca.certificate.clone() + &Identity::authority("new").certificate;
    site.put_secret(KUBERNETES_CA, &[("ca.crt", &bundle)]);

    site.check("").says(warning);
    site.apply("").did("replaced").says(warning);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn both_bootstrap_tokens_work_until_the_old_one_is_deleted() {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    let tenant = start_tenant(&site);
    site.apply(WITH_TENANT).did("created");
    let old_worker = site.config();

    let new_token = json!({"stringData": {"bootstrapToken": "r0tate.new0bootstrap000"}});
    site.patch("Secret", TALOS_SECRETS, new_token);
    let rotated = site.apply(WITH_TENANT).did("replaced");

    assert_eq!(rotated.omits(RESTART).omits("new0bootstrap000").json()["rollout"], true);
    let new_worker = site.config();
    eventually("a new worker to join", || can_join(&site, &tenant, &new_worker));
    assert!(can_join(&site, &tenant, &old_worker));

    let (old_id, _) = old_worker["cluster"]["token"].text().split_once('.').unwrap();
    let old_secret = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{old_id}");
    tenant.admin.delete(&old_secret);

    site.apply(WITH_TENANT).did("unchanged");
    eventually("the old token to fail", || !can_join(&site, &tenant, &old_worker));
    assert!(can_join(&site, &tenant, &new_worker));
}
