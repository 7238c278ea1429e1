//! The complete example in docs/kamaji.md.

use super::*;

/// Its Cluster, control plane and deployment, for `namespace`.
pub fn example_objects(namespace: &str) -> Vec<Value> {
    let text = &blocks_in("kamaji.md", "yaml")[1];
    serde_saphyr::from_multiple(&text.replace("namespace: tenants", &format!("namespace: {namespace}"))).unwrap()
}

/// Runs a `command` on its pool, with the agent's own pool file that the chart makes of its values.
pub fn run_on_example(site: &Site, command: &str) -> Finished {
    let values = site.write("values.yaml", &blocks_in("kamaji.md", "yaml")[0]);
    let mut helm = programs::command("helm");
    helm.arg("template").arg(project("deploy/chart")).arg("-f").arg(values);
    let manifests: Vec<Value> = serde_saphyr::from_multiple(&run(&mut helm).exits(0).stdout).unwrap();
    let secret = manifests.iter().find(|manifest| manifest["kind"] == "Secret");
    let file = site.write("own.yaml", &decode(&secret.unwrap()["data"]["pool.yaml"]));
    run_without_file(site, &format!("{command} prod-workers -o json -f {}", file.display()))
}

/// Stores what Kamaji makes for its control plane, with `tenant` as the apiserver.
pub fn play_kamaji_for_example(site: &Site, tenant: &stand::Server) {
    let kubeconfig = tenant.kubeconfig(&tenant.admin.url, &tenant.admin_token, "default");
    site.put_secret("prod-admin-kubeconfig", &[("super-admin.svc", &kubeconfig.to_string())]);
    site.put_secret("prod-ca", &[("ca.crt", &tenant.ca.certificate)]);
    site.put_service("prod", json!({"type": "LoadBalancer"}));
    site.set_status(
        "Service",
        "prod",
        json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}}),
    );
    for role in JOINING_ROLES {
        bind_to_bootstrappers(tenant, role);
    }
}
