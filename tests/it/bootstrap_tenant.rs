//! `bootstrap.tenant`, against a second real apiserver.

use stand::Server;
use stand::client::Client;

use crate::harness::*;

const BOTH: &str = "bootstrap: {pki: true, tenant: true}";
const TENANT: &str = "bootstrap: {tenant: true}";
const ADMIN_KUBECONFIG: &str = "kubernetes-demo-admin-kubeconfig";

fn publish(site: &Site, kubeconfig: &Value) {
    site.put_secret(ADMIN_KUBECONFIG, &[("super-admin.svc", &kubeconfig.to_string())]);
}

#[test]
fn a_worker_with_only_its_machineconfig_can_join() {
    let site = STAND.site();
    let tenant = Server::start(&[&site.host()]);
    site.delete("Secret", TALOS_CA);
    site.delete("Secret", TALOS_SECRETS);
    site.put_secret(KUBERNETES_CA, &[("ca.crt", &tenant.ca.certificate)]);
    site.account("least", "", BOTH, |_| {});
    let agent = |command: &str| site.agent(command, BOTH).by_account("least");

    // The template comes first, and then the kubeconfig and the tenant are awaited.
    tenant.halt();
    let mut running = agent("apply").json().start();
    running.await_log("admin-kubeconfig does not exist");
    let config = site.config();
    publish(
        &site,
        &tenant.kubeconfig(&tenant.admin.url, &tenant.admin_token, "default"),
    );
    running.await_log("retrying");
    tenant.resume();
    let token = config["cluster"]["token"].as_str().unwrap();
    running
        .finish()
        .did("created")
        .omits(&token[7..])
        .omits(&tenant.admin_token);

    let endpoint = config["cluster"]["controlPlane"]["endpoint"].as_str().unwrap();
    let name = endpoint
        .strip_prefix("https://")
        .unwrap()
        .strip_suffix(":6443")
        .unwrap();
    let worker = Client::new(&tenant.admin.url, name, &decode(&config["cluster"]["ca"]["crt"]), token);
    let whoami = || {
        worker.request(
            "POST",
            "/apis/authentication.k8s.io/v1/selfsubjectreviews",
            "application/json",
            &json!({}),
        )
    };
    let user = until("the token to work", || {
        Some(whoami()).filter(|(status, _)| *status == 201)
    })
    .1["status"]["userInfo"]
        .take();
    assert!(
        user["groups"]
            .as_array()
            .unwrap()
            .contains(&json!("system:bootstrappers:kubeadm:default-node-token")),
        "{user}"
    );
    let token_path = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{}", &token[..6]);
    assert_eq!(
        decode(&tenant.admin.get(&token_path).unwrap()["data"]["usage-bootstrap-signing"]),
        "true"
    );
    for (group, resource) in [("", "endpoints"), ("discovery.k8s.io", "endpointslices")] {
        for verb in ["get", "list", "watch"] {
            let attributes = json!({"namespace": "default", "group": group, "resource": resource, "verb": verb});
            let review = json!({"spec": {"user": "system:node:a", "groups": ["system:nodes"], "resourceAttributes": attributes}});
            eventually("the Role", || {
                tenant
                    .admin
                    .post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review)["status"]["allowed"]
                    == true
            });
        }
    }
    agent("apply").json().run().did("unchanged");
    site.agent("check", BOTH)
        .run()
        .exits(0)
        .says("is in place in the tenant cluster");

    tenant.admin.patch(
        &token_path,
        &json!({"data": {"token-secret": encode("0000000000000000")}}),
    );
    site.agent("check", BOTH)
        .run()
        .exits(1)
        .says("in the tenant cluster differs");
    tenant.admin.delete(&token_path);
    agent("apply --dry-run")
        .run()
        .exits(0)
        .says("would apply Secret kube-system/bootstrap-token-")
        .omits(&token[7..]);
    site.agent("check", BOTH)
        .run()
        .exits(1)
        .says("in the tenant cluster is missing");
    let _watcher = agent("watch").start();
    until("watch to restore the token", || tenant.admin.get(&token_path));
}

#[test]
fn a_tenant_that_is_down_does_not_hold_back_the_template() {
    let (site, down) = (STAND.site(), Proxy::start(&STAND.server, |_| Fault::DropBefore));
    publish(&site, &STAND.server.kubeconfig(down.url(), PASSWORD, "default"));
    site.agent("apply --dry-run", TENANT)
        .json()
        .run()
        .did("created")
        .says("the tenant cluster was not checked");
    site.agent("apply --timeout 4s", TENANT)
        .json()
        .run()
        .failed(4, "Waiting")
        .says("the tenant apiserver is not answering");
    assert_eq!(site.cert_sans().len(), 3);
    let _watcher = site.agent("watch", TENANT).start();
    let address = site.move_address();
    eventually("the new address", || {
        site.get(KIND, TEMPLATE)
            .is_some_and(|template| data_of(&template).contains(&address))
    });
}

#[test]
fn a_kubeconfig_that_runs_programs_or_reads_files_is_refused() {
    let (site, tenant) = (STAND.site(), Proxy::start(&STAND.server, |_| Fault::Status(401)));
    let (marker, file) = (site.folder.join("ran"), site.write("own-file", "text"));
    let cases = [
        (
            "user",
            "exec",
            json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/usr/bin/touch", "args": [marker]}),
        ),
        ("user", "auth-provider", json!({"name": "oidc"})),
        ("user", "tokenFile", json!(file)),
        ("user", "client-certificate", json!(file)),
        ("user", "client-key", json!(file)),
        ("cluster", "certificate-authority", json!(file)),
    ];
    for (section, field, value) in cases {
        let mut kubeconfig = STAND.server.kubeconfig(tenant.url(), PASSWORD, "default");
        kubeconfig[format!("{section}s")][0][section][field] = value;
        publish(&site, &kubeconfig);
        site.apply(TENANT)
            .failed(5, "UnusableInput")
            .says(&format!("it has {field},"));
    }
    assert_eq!(
        (
            marker.exists(),
            tenant.calls().len(),
            site.get(KIND, TEMPLATE).is_some()
        ),
        (false, 0, true)
    );
}
