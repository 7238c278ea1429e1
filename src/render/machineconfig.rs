//! Sets the pool's values on the parsed tree of `templates/worker.yaml`. Nothing is spliced into text.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};

use crate::gather::Inputs;
use crate::pool::Pool;
use crate::pool::file::{PoolFile, Substrate, Tls};
use crate::pool::reservations::Reservations;
use crate::pool::version::TABLES;
use crate::yaml;

const APISERVER_PORT: u16 = 6443;

pub fn build(pool: &Pool, inputs: &Inputs) -> Value {
    let mut config: Value = yaml::embedded(include_str!("../../templates/worker.yaml"));
    cluster(&mut config["cluster"], pool, inputs);
    let (machine, file) = (&mut config["machine"], &pool.file);
    set(machine, &["token"], inputs.tokens.machine.expose_secret());
    set(machine, &["ca", "crt"], &inputs.talos_ca.base64);
    network(machine, pool, inputs);
    kubelet(&mut machine["kubelet"], file, inputs);
    operating_system(machine, file);
    registries(machine, file, inputs);
    proxy(machine, pool, inputs);
    config
}

/// Leaves out what is null or empty, so that a key which a pool does not use changes nothing.
fn set(tree: &mut Value, path: &[&str], value: impl Serialize) {
    let value = json!(value);
    if !(value.is_null() || value == json!([]) || value == json!({})) {
        *path.iter().fold(tree, |tree, key| &mut tree[key]) = value;
    }
}

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn cluster(cluster: &mut Value, pool: &Pool, inputs: &Inputs) {
    let Inputs { tokens, network, .. } = inputs;
    set(cluster, &["clusterName"], &pool.names.release);
    set(
        cluster,
        &["controlPlane", "endpoint"],
        format!("https://{}:{APISERVER_PORT}", pool.names.host()),
    );
    set(cluster, &["id"], tokens.cluster_id.expose_secret());
    set(cluster, &["secret"], tokens.cluster_secret.expose_secret());
    set(cluster, &["token"], tokens.bootstrap.expose_secret());
    set(cluster, &["ca", "crt"], &inputs.kubernetes_ca.base64);
    set(cluster, &["network", "dnsDomain"], &network.dns_domain);
    set(cluster, &["network", "podSubnets"], texts(&network.pod_subnets));
    set(cluster, &["network", "serviceSubnets"], texts(&network.service_subnets));
}

fn network(machine: &mut Value, pool: &Pool, inputs: &Inputs) {
    let management = pool
        .file
        .platform
        .cluster_domain
        .as_ref()
        .map_or("cozy.local", |domain| &domain.0);
    let search_domains: IndexSet<String> = match &pool.file.network.search_domains {
        Some(own) => own.iter().map(|domain| domain.0.clone()).collect(),
        None => [management, "cluster.local"]
            .iter()
            .flat_map(|domain| [format!("svc.{domain}"), (*domain).to_owned()])
            .collect(),
    };
    let aliases = pool.names.host_aliases(&inputs.network.dns_domain);
    set(machine, &["network", "nameservers"], &inputs.nameservers);
    set(machine, &["network", "searchDomains"], texts(search_domains));
    set(
        machine,
        &["network", "extraHostEntries"],
        json!([{"ip": inputs.address, "aliases": aliases}]),
    );
}

fn kubelet(kubelet: &mut Value, file: &PoolFile, inputs: &Inputs) {
    let repository = file
        .kubelet
        .image_repository
        .as_ref()
        .map_or(&TABLES.defaults.kubelet_repository, |own| &own.0);
    set(kubelet, &["image"], format!("{repository}:{}", file.kubelet_version()));
    let mut flags = file.kubelet.extra_args.clone();
    if file.substrate == Substrate::Proxmox {
        flags
            .entry("cloud-provider".to_owned())
            .or_insert_with(|| "external".to_owned());
    }
    set(kubelet, &["extraArgs"], flags);

    let (config, reserved) = (
        &mut kubelet["extraConfig"],
        Reservations::new(&file.kubelet, inputs.size.as_ref()),
    );
    set(
        config,
        &["systemReserved"],
        json!({"cpu": reserved.system_cpu.typed, "memory": reserved.system_memory.typed}),
    );
    set(
        config,
        &["kubeReserved"],
        json!({"cpu": reserved.kube_cpu.typed, "memory": reserved.kube_memory.typed}),
    );
    set(
        config,
        &["evictionHard", "memory.available"],
        &reserved.hard.amount.typed,
    );
    set(
        config,
        &["evictionSoft", "memory.available"],
        &reserved.soft.amount.typed,
    );
    // Under NodeRestriction a worker cannot apply `machine.nodeTaints`, but it can register with them.
    let taints = file.node_taints.iter().map(|taint| {
        let mut entry = json!({"key": taint.key.0, "effect": taint.effect});
        set(&mut entry, &["value"], taint.value.as_ref().map(|value| &value.0));
        entry
    });
    set(config, &["registerWithTaints"], taints.collect::<Value>());
}

fn operating_system(machine: &mut Value, file: &PoolFile) {
    let repository = file
        .talos
        .installer_repository
        .as_ref()
        .map_or(&TABLES.defaults.installer_repository, |own| &own.0);
    set(
        machine,
        &["install", "disk"],
        file.install_disk.as_ref().map_or("/dev/vda", |disk| &disk.0),
    );
    set(
        machine,
        &["install", "image"],
        format!("{repository}/{}:{}", file.schematic(), file.talos_version()),
    );
    let gpu_label = (!file.gpus.is_empty()).then_some(("gpu", "on"));
    let own_labels = file
        .node_labels
        .iter()
        .map(|(key, value)| (key.as_str(), value.0.as_str()));
    set(
        machine,
        &["nodeLabels"],
        gpu_label.into_iter().chain(own_labels).collect::<BTreeMap<_, _>>(),
    );
    set(machine, &["kernel", "modules"], kernel_modules(file));
    set(machine, &["sysctls"], &file.sysctls);
    set(
        machine,
        &["time", "servers"],
        texts(file.time.servers.iter().map(|server| &server.0)),
    );
    set(
        machine,
        &["time", "bootTimeout"],
        file.time.boot_timeout.as_ref().map(|timeout| &timeout.0),
    );
}

fn kernel_modules(file: &PoolFile) -> Value {
    match &file.kernel_modules {
        Some(modules) => (modules.iter())
            .map(|module| {
                let mut entry = json!({"name": module.name.0});
                set(&mut entry, &["parameters"], &module.parameters);
                entry
            })
            .collect(),
        None if file.gpus.iter().any(|gpu| gpu.name.starts_with("nvidia.com/")) => json!([
            {"name": "nvidia", "parameters": ["NVreg_NvLinkDisable=1"]},
            {"name": "nvidia_uvm"},
            {"name": "nvidia_drm"},
            {"name": "nvidia_modeset"},
        ]),
        None => Value::Null,
    }
}

fn registries(machine: &mut Value, file: &PoolFile, inputs: &Inputs) {
    set(machine, &["registries", "mirrors"], file.mirrors().1);
    let platform = file
        .platform
        .kubernetes_registries
        .config
        .iter()
        .map(|(host, registry)| (host, &registry.tls));
    let own = file
        .talos
        .registry_config
        .iter()
        .map(|(host, registry)| (host, &registry.tls));
    let tls: BTreeMap<&String, &Tls> = platform
        .chain(own)
        .filter_map(|(host, tls)| Some((host, tls.as_ref()?)))
        .collect();
    for (host, tls) in tls {
        set(
            machine,
            &["registries", "config", host, "tls", "ca"],
            tls.ca.as_ref().map(|ca| &ca.0),
        );
        set(
            machine,
            &["registries", "config", host, "tls", "insecureSkipVerify"],
            tls.insecure_skip_verify,
        );
    }
    for (host, login) in &inputs.logins {
        let auth = json!({"username": login.username, "password": login.password.expose_secret()});
        set(machine, &["registries", "config", host, "auth"], auth);
    }
}

fn proxy(machine: &mut Value, pool: &Pool, inputs: &Inputs) {
    if !pool.file.has_proxy() {
        return;
    }
    let proxy = &pool.file.proxy;
    let mut direct: IndexSet<String> = proxy.no_proxy.iter().map(|entry| entry.0.clone()).collect();
    direct.extend(texts(["localhost", "127.0.0.1"]));
    direct.extend(pool.names.host_aliases(&inputs.network.dns_domain));
    direct.insert(inputs.address.to_string());
    direct.extend(texts(inputs.network.subnets()));
    set(machine, &["env", "http_proxy"], proxy.http.as_ref().map(|url| &url.0));
    set(machine, &["env", "https_proxy"], proxy.https.as_ref().map(|url| &url.0));
    set(machine, &["env", "no_proxy"], texts(direct).join(","));
}
