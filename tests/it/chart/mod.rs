//! The chart, installed by real helm, and its Pod's own arguments run under its own account.

mod config_map;
mod cozystack;
mod fleet;
mod own_config;
mod parent;
mod preview;
mod rbac;
mod revisions;
pub mod swapped;
mod text;
mod values;
mod volumes;
mod workloads;

use std::path::Path;
use std::process::Command;

use crate::harness::*;

/// The least that the chart needs.
fn minimal_values() -> Value {
    json!({"pool": "md0", "config": {"cluster": "demo"}})
}

/// Runs helm as an administrator. `words` are its subcommand and the release's name.
fn helm(site: &Site, words: &str, chart: &Path, values: &Value) -> Finished {
    let values_file = site.write("values.json", &values.to_string());

    let mut helm = as_administrator(site, "helm");
    helm.args(words.split(' ')).arg(chart);
    helm.arg("-f").arg(values_file);
    run(&mut helm)
}

/// Helm or kubectl, in the site's namespace. What it writes does not count among the agent's writes.
fn as_administrator(site: &Site, program: &'static str) -> Command {
    let kubeconfig = site.kubeconfig(&site.admin.url, &site.stand.server.admin_token);
    let mut command = programs::command(program);
    command.env("KUBECONFIG", site.write("admin-kubeconfig", &kubeconfig));
    command.env("HOME", &site.folder);
    // It ends too soon to need its memory back.
    command.env("GOGC", "off");
    command
}

/// Installs or upgrades the release `pool`, which must draw no Pod Security warning.
#[track_caller]
fn install(site: &Site, values: &Value) {
    let finished = helm(site, "upgrade --install pool", &project("deploy/chart"), values);
    finished.exits(0).omits("PodSecurity");
}

/// What `helm template` prints.
#[track_caller]
fn manifests(site: &Site, release: &str, values: &Value) -> Vec<Value> {
    let finished = helm(site, &format!("template {release}"), &project("deploy/chart"), values);
    serde_saphyr::from_multiple(&finished.exits(0).stdout).unwrap()
}

/// The first manifest of this kind.
#[track_caller]
fn of_kind<'a>(manifests: &'a [Value], kind: &str) -> &'a Value {
    manifests.iter().find(|manifest| manifest["kind"] == kind).unwrap()
}

/// The site's one object of this kind.
#[track_caller]
fn the_only(site: &Site, kind: &str) -> Value {
    let mut objects = site.list(kind);
    assert_eq!(objects.len(), 1, "objects of the kind {kind}");
    objects.remove(0)
}

/// The one Secret in which the chart keeps a pool file on this site.
#[track_caller]
fn pool_file_secret(site: &Site) -> Value {
    let mut secrets = site.list("Secret");
    secrets.retain(|secret| secret["data"]["pool.yaml"].is_string());
    assert_eq!(secrets.len(), 1, "Secrets with a pool file");
    secrets.remove(0)
}

/// The text of that pool file.
#[track_caller]
fn stored_pool_file(site: &Site) -> String {
    decode(&pool_file_secret(site)["data"]["pool.yaml"])
}

/// The text of the first pool file among what `helm template` printed.
#[track_caller]
fn printed_pool_file(rendered: &Finished) -> String {
    let manifests: Vec<Value> = serde_saphyr::from_multiple(&rendered.stdout).unwrap();
    decode(&of_kind(&manifests, "Secret")["data"]["pool.yaml"])
}

/// A site whose namespace enforces the strictest Pod Security level.
fn restricted_site() -> Site<'static> {
    let site = STAND.empty_site(json!({
        "pod-security.kubernetes.io/enforce": "restricted",
        "pod-security.kubernetes.io/warn": "restricted",
    }));
    site.install_parent(RELEASE);
    site
}

/// Starts the Pod of the site's one workload of this kind.
fn start_pod(site: &Site, kind: &str) -> Running {
    start_pod_of(site, &the_only(site, kind))
}

/// Does what the kubelet would with the workload's Pod, once the apiserver has admitted it.
fn start_pod_of(site: &Site, workload: &Value) -> Running {
    let spec = &workload["spec"]["template"]["spec"];
    let container = &spec["containers"][0];

    let pod = json!({"metadata": {"name": "admitted"}, "spec": spec});
    site.admin.post(&format!("{}?dryRun=All", site.path("Pod", "")), &pod);

    assert_eq!(spec["volumes"], Value::Null);

    let token = site.token_for(spec["serviceAccountName"].text());
    let kubeconfig = site.write("pod-kubeconfig", &site.kubeconfig(&site.admin.url, &token));

    let mut command = binary();
    for argument in container["args"].items() {
        command.arg(argument.text());
    }
    command.env("KUBECONFIG", kubeconfig);
    Running::start(&mut command)
}

/// Runs the Job's Pod, which must succeed.
#[track_caller]
fn run_job(site: &Site) -> Finished {
    start_pod(site, "Job").finish().exits(0)
}
