//! Reads a Cozystack release's values as the chart's helper, `talos-reconcile.cozystack`, would pass them on.
//!
//! `tests/it/chart/preview.rs` holds the two to the same verdict.

use std::sync::LazyLock;

use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};
use talos_config::text::syntax;
use talos_config::{registries, yaml};

use super::helm::{self, Release};
use crate::kube::{Api, Objects};
use crate::pool::file::Substrate;
use crate::pool::parsed_spec::TEMPLATE_SPEC;
use crate::support::kinds;
use crate::support::object::{Fields, Object};

static TENANT_KEYS: LazyLock<TenantKeys> =
    LazyLock::new(|| yaml::embedded(include_str!("../../../deploy/chart/tenant-keys.yaml")));

/// Where the chart's config has what the cluster supplies.
const SUPPLIED: [(&str, &str); 7] = [
    ("/machine/network/extraHostEntries/0/ip", "${SVC_IP}"),
    ("/machine/token", "${TALOS_TOKEN}"),
    ("/machine/ca/crt", "${TALOS_CA_B64}"),
    ("/cluster/token", "${BOOTSTRAP_TOKEN}"),
    ("/cluster/ca/crt", "${K8S_CA_B64}"),
    ("/cluster/id", "${CLUSTER_ID}"),
    ("/cluster/secret", "${CLUSTER_SECRET}"),
];
/// The same for the nameserver, which only a worker inside the management cluster is given.
const NAMESERVER: (&str, &str) = ("/machine/network/nameservers/0", "${COREDNS_IP}");

const IN_VPC: &str = "network.name puts this pool in a VPC, where the agent can neither find the apiserver's address \
                      nor have Kamaji advertise it; keep the shell Job for such pools";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TenantKeys {
    always: Keys,
    for_built_in_config: Keys,
}

#[derive(Deserialize)]
struct Keys {
    group: Vec<String>,
    kubelet: Vec<String>,
    talos: Vec<String>,
}

/// The pool file that the agent of `deployment` would get after the swap, or why the helper would give none.
///
/// `None` unless the values are those of a chart like Cozystack's, for this very deployment.
pub async fn pool_file(
    api: &Api,
    release: &Release,
    deployment: &Object,
    objects: &mut Objects,
) -> Option<Result<String, String>> {
    let values = &release.values;
    let cluster = deployment.text("/spec/clusterName")?;
    let name = deployment.name_any();
    let pool = name.strip_prefix(cluster)?.strip_prefix('-')?;
    let group = group_of(release, cluster, pool)?;
    let template = deployment.talos_template()?;
    let machine = deployment.at("/spec/template/spec");

    let mut file = json!({
        "cluster": cluster.strip_prefix("kubernetes-").unwrap_or(cluster),
        "clusterReleaseName": cluster,
        "version": machine.get("version").unwrap_or(&values["version"]),
        "_cluster": values["_cluster"],
    });
    let infrastructure = machine["infrastructureRef"]["kind"].as_str().unwrap_or_default();
    let is_on_proxmox = Substrate::of_infrastructure(infrastructure) == Substrate::Proxmox;
    file["substrate"] = json!(if is_on_proxmox { "proxmox" } else { "kubevirt" });
    copy_keys(&TENANT_KEYS.always, &group, values, &mut file);
    set_size(api, &group, &mut file, objects).await;

    let mut hashed_template = None;
    if template == name {
        file["rollout"] = "onChange".into();
    } else {
        // If this read fails, the run reports it.
        let target = kinds::TEMPLATE.named(&deployment.namespace()?, template);
        objects.read(api, [target.clone()]).await;
        hashed_template = objects.present(&target);
    }
    match hashed_template {
        Some(template) => take_charts_config(template, &mut file),
        None => copy_keys(&TENANT_KEYS.for_built_in_config, &group, values, &mut file),
    }

    if group["schematicID"].as_str().is_some_and(|id| !id.is_empty()) {
        file["talos"]["schematicID"] = group["schematicID"].clone();
    }
    for (host, registry) in values["talos"]["registryConfig"].as_object().into_iter().flatten() {
        file["talos"]["registryConfig"][host]["tls"] = registry["tls"].clone();
    }
    if let platforms @ Value::Object(_) = &values["_talosReconcile"]["config"] {
        helm::overlay(&mut file, platforms.clone());
    }
    file["pool"] = pool.into();
    if !yaml::is_blank(&values["network"]["name"]) {
        return Some(Err(IN_VPC.to_owned()));
    }
    Some(Ok(file.to_string()))
}

/// The pool's own values: all of its own chart's, or its entry in the parent's `nodeGroups`.
fn group_of(release: &Release, cluster: &str, pool: &str) -> Option<Value> {
    let values = &release.values;
    if let Some(groups) = values.get("nodeGroups")
        && !release.chart.ends_with("-nodes")
    {
        let default_group = json!({"instanceType": "u1.medium"});
        return Some(groups.get(pool).cloned().unwrap_or(default_group));
    }
    let default_name = values["cluster"].as_str().map(|name| format!("kubernetes-{name}"));
    let is_for_cluster = values["clusterReleaseName"] == cluster || default_name.as_deref() == Some(cluster);
    is_for_cluster.then(|| values.clone())
}

fn copy_keys(keys: &Keys, group: &Value, values: &Value, file: &mut Value) {
    for key in &keys.group {
        file[key] = group[key].clone();
    }
    for key in &keys.kubelet {
        file["kubelet"][key] = group["kubelet"][key].clone();
    }
    for key in &keys.talos {
        file["talos"][key] = values["talos"][key].clone();
    }
}

/// Each half of the size is the group's own, else its instance type's.
async fn set_size(api: &Api, group: &Value, file: &mut Value, objects: &mut Objects) {
    file["instanceType"] = "".into();
    let mut instance_type = None;
    if let Some(name) = group["instanceType"]
        .as_str()
        .filter(|name| syntax::object_name(name).is_ok())
    {
        let target = kinds::INSTANCE_TYPE.named("", name);
        objects.read(api, [target.clone()]).await;
        match objects.optional(&target) {
            Ok(found) => instance_type = found,
            // The run then reports what went wrong.
            Err(_) => file["instanceType"] = name.into(),
        }
    }
    for half in ["cpu", "memory"] {
        let own = &group["resources"][half];
        file["resources"][half] = match &instance_type {
            Some(object) if yaml::is_blank(own) => object.at("/spec")[half]["guest"].clone(),
            _ => own.clone(),
        };
    }
}

/// A template whose name is a hash of the chart's config holds that config, with the cluster's values of its day.
fn take_charts_config(template: &Object, file: &mut Value) {
    let spec = template.at(TEMPLATE_SPEC);
    let text = spec["data"].as_str().unwrap_or_default().replace('$', "$$");
    let mut documents = yaml::parse_documents(&text).unwrap_or_default();
    let nameserver = (file["substrate"] == "kubevirt").then_some(NAMESERVER);
    for (pointer, placeholder) in SUPPLIED.into_iter().chain(nameserver) {
        if let Some(value) = documents.first_mut().and_then(|main| main.pointer_mut(pointer)) {
            *value = placeholder.into();
        }
    }
    // Such a chart has chosen between the platform's registries and the tenant's.
    if documents.iter().any(registries::is_document) {
        file["_cluster"] = Value::Null;
        file["talos"]["registryMirrors"] = Value::Null;
    }
    // That config names its own kubelet.
    file["version"] = Value::Null;
    file["machineConfig"] = yaml::to_documents(&documents).into();
    file["talos"]["version"] = spec["talosVersion"].clone();
}
