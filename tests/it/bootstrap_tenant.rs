//! `bootstrap.tenant`, against a second real apiserver.

use stand::Server;
use stand::client::Client;

use crate::harness::*;

const BOTH: &str = "bootstrap: {pki: true, tenant: true}";
const TENANT: &str = "bootstrap: {tenant: true}";

/// Stores the tenant's kubeconfig where Kamaji does.
fn put_kubeconfig(site: &Site, kubeconfig: &Value) {
    site.put_secret(ADMIN_KUBECONFIG, &[("super-admin.svc", &kubeconfig.to_string())]);
}

/// Who the tenant takes a worker for that knows only the endpoint, the CA and the token of its config.
fn log_in_as_worker(tenant: &Server, config: &Value) -> Value {
    let cluster = &config["cluster"];
    let endpoint = cluster["controlPlane"]["endpoint"].text();
    let host_and_port = endpoint.strip_prefix("https://").unwrap();
    let host = host_and_port.strip_suffix(":6443").unwrap();
    let ca = decode(&cluster["ca"]["crt"]);
    let worker = Client::new(&tenant.admin.url, host, &ca, cluster["token"].text());

    until("the token to work", || {
        let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
        let (status, mut review) = worker.request("POST", path, "application/json", &json!({}));
        (status == 201).then(|| review["status"]["userInfo"].take())
    })
}

fn assert_nodes_may_read_endpoints(tenant: &Server) {
    for (group, resource) in [("", "endpoints"), ("discovery.k8s.io", "endpointslices")] {
        for verb in ["get", "list", "watch"] {
            let request = json!({
                "user": "system:node:a",
                "groups": ["system:nodes"],
                "resourceAttributes": {"namespace": "default", "group": group, "resource": resource, "verb": verb},
            });
            await_access(&tenant.admin, request);
        }
    }
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_worker_with_only_its_machineconfig_can_join() {
    let site = STAND.site();
    let tenant = Server::start(&[&site.host()]);
    site.delete_talos_pki();
    site.put_secret(KUBERNETES_CA, &[("ca.crt", &tenant.ca.certificate)]);
    site.least_account("least", BOTH);

    // The template comes first, and then the kubeconfig and the tenant are awaited.
    tenant.halt();
    let mut agent = site.agent("apply", BOTH).by_account("least").json().start();
    agent.await_log("admin-kubeconfig does not exist");
    let config = site.config();
    let (token_id, token_secret) = config["cluster"]["token"].text().split_once('.').unwrap();
    let kubeconfig = tenant.kubeconfig(&tenant.admin.url, &tenant.admin_token, "default");
    put_kubeconfig(&site, &kubeconfig);
    agent.await_log("retrying");
    tenant.resume();
    let finished = agent.finish().did("created");
    finished.omits(token_secret).omits(&tenant.admin_token);

    // The tenant now lets a worker in.
    let user = log_in_as_worker(&tenant, &config);
    let bootstrappers = json!("system:bootstrappers:kubeadm:default-node-token");
    assert!(user["groups"].items().contains(&bootstrappers), "{user}");
    let token_path = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{token_id}");
    let token = tenant.admin.get(&token_path).unwrap();
    assert_eq!(decode(&token["data"]["usage-bootstrap-signing"]), "true");
    assert_nodes_may_read_endpoints(&tenant);
    site.apply_as("least", BOTH).did("unchanged");
    // Kamaji binds these.
    for role in JOINING_ROLES {
        bind_to_bootstrappers(&tenant, role);
    }
    site.check(BOTH).exits(0).says("is in place in the tenant cluster");

    // A binding that was deleted is noticed, although a Node registers without it.
    let bindings = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings";
    tenant
        .admin
        .delete(&format!("{bindings}/talos:node-apiserver-endpoint-discovery"));
    site.check(BOTH).exits(1).says("is missing or was changed");
    site.apply(BOTH).did("configured");

    // A token that was changed is noticed.
    let other_secret = json!({"data": {"token-secret": encode("0000000000000000")}});
    tenant.admin.patch(&token_path, &other_secret);
    site.check(BOTH).exits(1).says("in the tenant cluster, differs");

    // A token that was deleted is noticed, and put back.
    tenant.admin.delete(&token_path);
    let preview = site.dry_run(BOTH).by_account("least").run().exits(0);
    preview
        .says("would apply Secret kube-system/bootstrap-token-")
        .omits(token_secret);
    site.check(BOTH).exits(1).says("in the tenant cluster, is missing");
    let _watcher = site.agent("watch", BOTH).by_account("least").start();
    until("watch to restore the token", || tenant.admin.get(&token_path));
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_tenant_that_is_down_does_not_hold_back_the_template() {
    let site = STAND.site();
    let tenant = Proxy::start(&STAND.server, |_| Fault::DropBefore);
    put_kubeconfig(&site, &STAND.server.kubeconfig(tenant.url(), PASSWORD, "default"));

    let preview = site.dry_run(TENANT).json().run();
    preview.did("created").says("the tenant cluster was not checked");

    let timed_out = site.short_apply(TENANT).json().run().failed(4, "Waiting");
    timed_out.says("the tenant apiserver is not answering");

    let _watcher = site.agent("watch", TENANT).start();
    let new_address = site.move_address();
    site.await_config(&new_address);
}

#[test]
fn a_kubeconfig_that_runs_programs_or_reads_files_is_refused() {
    let site = STAND.site();
    let tenant = Proxy::start(&STAND.server, |_| Fault::Status(401));
    let marker = site.folder.join("ran");
    let file = site.write("own-file", "text");
    let touch_marker = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "/usr/bin/touch",
        "args": [marker],
    });
    let rows = [
        ("user", "exec", touch_marker),
        ("user", "auth-provider", json!({"name": "oidc"})),
        ("user", "tokenFile", json!(file)),
        ("user", "client-certificate", json!(file)),
        ("user", "client-key", json!(file)),
        ("cluster", "certificate-authority", json!(file)),
    ];

    each_row(rows, |(section, field, value)| {
        let mut kubeconfig = STAND.server.kubeconfig(tenant.url(), PASSWORD, "default");
        kubeconfig[format!("{section}s")][0][section][field] = value;
        put_kubeconfig(&site, &kubeconfig);

        let refused = site.apply(TENANT).failed(5, "UnusableInput");
        refused.says(&format!("it has {field},"));
    });

    assert!(!marker.exists(), "the kubeconfig's program ran");
    assert_eq!(tenant.calls().len(), 0);
    assert!(site.get(KIND, TEMPLATE).is_some());
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn the_pool_rolls_only_once_the_token_is_in_the_tenant() {
    let site = STAND.site();
    let values = format!("{TENANT}\nrollout: onChange");
    site.put_deployment(TEMPLATE);
    site.apply("rollout: onChange").did("created");
    site.put_good_trustd();
    let down = Proxy::start(&STAND.server, |_| Fault::Status(503));
    put_kubeconfig(&site, &STAND.server.kubeconfig(down.url(), PASSWORD, "default"));
    let new_address = site.move_address();

    // The second run finds the template old enough to roll at once.
    for _ in 0..2 {
        site.short_apply(&values).json().run().failed(4, "Waiting");
    }
    assert_eq!(site.address_in_config(), new_address);
    assert_eq!(site.rollout_trigger(), Value::Null);

    put_kubeconfig(&site, &STAND.server.kubeconfig(&site.admin.url, &site.token, "default"));
    let writes = site.writes_of(|| {
        site.apply(&values).did("configured");
    });
    assert_eq!(writes.last().unwrap(), &format!("patch machinedeployments/{TEMPLATE}"));
}
