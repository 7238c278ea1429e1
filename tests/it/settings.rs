//! The pool keys of our own that read a cluster. `src/pool/render` tests the others.

use crate::harness::*;

#[test]
fn registry_credentials_reach_the_template_and_nothing_else() {
    let site = STAND.site();
    let docker_config = json!({
        "auths": {
            "https://index.docker.io/v1/": {"auth": encode(&format!("hub:{PASSWORD}"))},
            "b.io": {"username": "b", "password": PASSWORD},
        },
    });
    site.put_secret("docker", &[(".dockerconfigjson", &docker_config.to_string())]);
    site.put_secret("basic", &[("username", "a"), ("password", PASSWORD)]);
    let values = "
talos:
  registryConfig:
    a.io: {authSecretName: basic}
    b.io: {authSecretName: docker}
    docker.io: {authSecretName: docker}";

    site.dry_run(values).run().exits(0).says("password: <secret");
    let created = site.apply(values).did("created");

    created.says("will be readable in the template");
    let registries = &site.config()["machine"]["registries"]["config"];
    for (host, username) in [("a.io", "a"), ("b.io", "b"), ("docker.io", "hub")] {
        let expected = json!({"auth": {"username": username, "password": PASSWORD}});
        assert_eq!(registries[host], expected, "{host}");
    }

    site.apply("talos: {registryConfig: {c.io: {authSecretName: docker}}}")
        .failed(5, "UnusableInput")
        .says("no username and password for c.io");
}
