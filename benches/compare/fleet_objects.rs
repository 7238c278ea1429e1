//! Fills a namespace with healthy pools.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use stand::agent::run;
use stand::{RELEASE, Site, Stand, TEMPLATE, in_parallel};

use crate::setup::{KIND, agent, new_site};

const MACHINES_PER_POOL: usize = 3;
/// The bytes of a packed release, which are nearly all its chart's.
const RELEASE_SIZES: std::ops::Range<usize> = 20_000..150_000;

/// Where the pool files are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "the names are printed, and read as words")]
pub enum Files {
    InSecrets,
    InOwnReleases,
    /// As the `nodeGroups` of their cluster's.
    InOneRelease,
}

/// One cluster whose control plane is ready.
pub fn healthy_site(stand: &Stand) -> Site<'_> {
    let site = new_site(stand);
    let trustd = site.talos_ca.issue(&[&format!("{RELEASE}.{}.svc", site.namespace)]);
    site.put_secret(
        &format!("{RELEASE}-talos-tls-cert"),
        &[("tls.crt", &trustd.certificate)],
    );
    site.report_control_plane(RELEASE, "v1.35.6");
    site
}

/// One cluster with this many pools.
pub fn site_with_pools(stand: &Stand, count: usize, files: Files) -> Site<'_> {
    let site = healthy_site(stand);
    run(&mut agent(&site, "apply")).exits(0);
    let template = site.get(KIND, TEMPLATE).unwrap();

    let pools: Vec<String> = (0..count).map(|number| format!("md{number}")).collect();
    in_parallel(&pools, 4, |pool| put_pool(&site, pool, &template, files));
    if files == Files::InOneRelease {
        let groups = pools
            .into_iter()
            .map(|pool| (pool, json!({"instanceType": "u1.medium"})));
        put_release(&site, RELEASE, json!({"nodeGroups": Value::from_iter(groups)}));
    }
    site
}

fn put_pool(site: &Site, pool: &str, first_template: &Value, files: Files) {
    let name = format!("{RELEASE}-{pool}");
    let mut labels = first_template["metadata"]["labels"].clone();
    labels["talos-reconcile/pool"] = pool.into();
    let metadata = json!({"labels": labels, "ownerReferences": first_template["metadata"]["ownerReferences"]});
    site.put(
        KIND,
        &name,
        json!({"metadata": metadata, "spec": first_template["spec"]}),
    );
    site.put_machine_group("MachineDeployment", &name, &name);
    site.put_machine_group("MachineSet", &name, &name);

    for number in 0..MACHINES_PER_POOL {
        let machine = format!("{name}-{number}");
        let metadata = json!({"labels": {"cluster.x-k8s.io/deployment-name": name}});
        let spec = site.machine_spec("TalosConfig", &machine);
        site.put("Machine", &machine, json!({"metadata": metadata, "spec": spec}));
        let status = json!({"phase": "Running", "nodeRef": {"name": machine}});
        site.patch("Machine", &format!("{machine}/status"), json!({"status": status}));
        site.put("TalosConfig", &machine, first_template["spec"]["template"].clone());
    }

    let join_release = |release: &str| {
        let annotations = json!({"meta.helm.sh/release-name": release});
        site.patch(
            "MachineDeployment",
            &name,
            json!({"metadata": {"annotations": annotations}}),
        );
    };
    match files {
        Files::InSecrets => {
            let labels = json!({"app.kubernetes.io/name": "talos-reconcile"});
            let data = json!({"pool": pool, "pool.yaml": "cluster: demo"});
            site.put(
                "Secret",
                &name,
                json!({"metadata": {"labels": labels}, "stringData": data}),
            );
        }
        Files::InOwnReleases => {
            put_release(site, &name, json!({"cluster": "demo", "instanceType": "u1.medium"}));
            join_release(&name);
        }
        Files::InOneRelease => join_release(RELEASE),
    }
}

/// Stores a release as Helm does.
fn put_release(site: &Site, name: &str, values: Value) {
    let mut random = fastrand::Rng::with_seed(name.bytes().map(u64::from).sum());
    let mut chart = vec![0; random.usize(RELEASE_SIZES)];
    random.fill(&mut chart);
    let templates = json!([{"name": "all", "data": BASE64_STANDARD.encode(chart)}]);
    let release = json!({"name": name, "version": 1, "chart": {"templates": templates}, "config": values});

    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(release.to_string().as_bytes()).unwrap();
    let packed = BASE64_STANDARD.encode(gzip.finish().unwrap());
    let labels = json!({"owner": "helm", "name": name, "status": "deployed", "version": "1"});
    let secret = json!({"metadata": {"labels": labels}, "data": {"release": BASE64_STANDARD.encode(packed)}});
    site.put("Secret", &format!("sh.helm.release.v1.{name}.v1"), secret);
}
