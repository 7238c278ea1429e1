//! Sets the pool's values on a parsed config: `templates/worker.yaml`, or the pool's own. Nothing is spliced into text.
//!
//! Keys are printed in the order in which they are set, so moving a step changes the rendered bytes.

mod cluster_dns;
mod config;
mod registry_keys;

use std::collections::BTreeMap;

pub use config::Config;
use indexmap::IndexSet;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use talos_config::reservations::NodeSize;
use talos_config::version::{TABLES, Version};
use talos_config::yaml;

use crate::pool::file::{KernelModule, PoolFile, Substrate, Taint};
use crate::pool::inputs::{Inherited, Inputs};
use crate::pool::{Pool, SubstrateDefaults};

/// Makes `config` the workers' machineconfig, before CABPT merges the pool's patches into it.
pub fn build(config: &mut Config, pool: &Pool, inputs: &Inputs) {
    let file = &pool.file;
    set_cluster(config, pool, inputs);
    config.set_default("machine.token", inputs.tokens.machine.expose_secret());
    config.set_default("machine.ca.crt", inputs.workers_talos_ca());
    set_network(config, pool, inputs);
    // An image that a patch overrides keeps one version for good, since another would only replace the template.
    let of_cluster = match pool.kubelet() {
        Some(_) => &TABLES.defaults.kubernetes,
        None => &inputs.kubelet.version,
    };
    set_kubelet_image(config, file, Some(of_cluster));
    set_kubelet(config, file, inputs.size.as_ref(), inputs.inherited.defaults);
    config.set_default("machine.kubelet.clusterDNS", cluster_dns::addresses(pool, inputs));
    set_operating_system(config, file, &inputs.inherited);
    registry_keys::set(config, file, &inputs.logins, inputs.inherited.registries);
    set_proxy(config, pool, inputs);
}

/// The part of [`build`] that `node_rules` can judge before any cluster is read. The result is never stored.
pub fn build_without_inputs(config: &mut Config, file: &PoolFile) {
    let inherited = Inherited::default();
    let defaults = file.substrate.unwrap_or(Substrate::Kubevirt).defaults();
    set_kubelet_image(config, file, None);
    set_kubelet(config, file, file.size().as_ref(), defaults);
    set_operating_system(config, file, &inherited);
    registry_keys::set(config, file, &BTreeMap::new(), inherited.registries);
}

fn text(item: Option<&impl ToString>) -> Option<String> {
    item.map(ToString::to_string)
}

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn set_cluster(config: &mut Config, pool: &Pool, inputs: &Inputs) {
    let own = &pool.file.network;
    let tokens = &inputs.tokens;
    let network = &inputs.network;
    let endpoint = endpoint(config, pool, inputs.port);
    let pods = texts(&network.pod_subnets);
    let services = texts(&network.service_subnets);
    config.set_default("cluster.clusterName", &pool.names.release);
    config.choose("cluster.controlPlane.endpoint", endpoint, own.apiserver_port.is_some());
    config.set_default("cluster.id", tokens.cluster_id.expose_secret());
    config.set_default("cluster.secret", tokens.cluster_secret.expose_secret());
    config.set_default("cluster.token", tokens.bootstrap.expose_secret());
    config.set_default("cluster.ca.crt", &inputs.kubernetes_ca.base64);
    config.choose(
        "cluster.network.dnsDomain",
        &network.dns_domain,
        own.dns_domain.is_some(),
    );
    config.choose("cluster.network.podSubnets", pods, !own.pod_subnets.is_empty());
    config.choose(
        "cluster.network.serviceSubnets",
        services,
        !own.service_subnets.is_empty(),
    );
}

/// A config that has an endpoint keeps its host.
fn endpoint(config: &Config, pool: &Pool, port: u16) -> String {
    let present = config.text("cluster.controlPlane.endpoint");
    let url = present.and_then(|text| url::Url::parse(text).ok());
    let host = url.and_then(|url| url.host_str().map(str::to_owned));
    let host = host.unwrap_or_else(|| pool.names.host());
    format!("https://{host}:{port}")
}

fn set_network(config: &mut Config, pool: &Pool, inputs: &Inputs) {
    let file = &pool.file;
    let lists_nameservers = !file.listed_nameservers(inputs.substrate).is_empty();
    let lists_domains = file.network.search_domains.is_some();
    let aliases = pool.names.host_aliases(&inputs.network.dns_domain);
    let host_entries = json!([{"ip": inputs.address, "aliases": aliases}]);
    config.choose("machine.network.nameservers", &inputs.nameservers, lists_nameservers);
    config.choose(
        "machine.network.searchDomains",
        texts(search_domains(file, inputs.inherited.defaults)),
        lists_domains,
    );
    config.set_default("machine.network.extraHostEntries", host_entries);
}

fn search_domains(file: &PoolFile, defaults: SubstrateDefaults) -> IndexSet<String> {
    match &file.network.search_domains {
        Some(own) => own.iter().map(ToString::to_string).collect(),
        None if defaults.search_domains => file.default_search_domains(),
        None => IndexSet::new(),
    }
}

fn set_kubelet_image(config: &mut Config, file: &PoolFile, of_cluster: Option<&Version>) {
    let image = match config.text("machine.kubelet.image") {
        // Loading the pool reports a failure.
        Some(present) => file.changed_kubelet_image(present).ok(),
        None => file.new_kubelet_image(of_cluster),
    };
    let is_chosen = file.kubelet.image_repository.is_some() || file.version.is_some();
    config.choose("machine.kubelet.image", image, is_chosen);
}

fn set_kubelet(config: &mut Config, file: &PoolFile, size: Option<&NodeSize>, defaults: SubstrateDefaults) {
    config.add_entries("machine.kubelet.extraArgs", kubelet_flags(file, defaults));
    set_reservations(config, file, size, defaults);
    add_taints(config, &file.node_taints);
}

/// The pool's own flags win over the substrate's, which are for the built-in config.
fn kubelet_flags(file: &PoolFile, defaults: SubstrateDefaults) -> BTreeMap<&str, &str> {
    let mut flags = BTreeMap::new();
    if defaults.cloud_provider && file.machine_config.is_none() {
        flags.insert("cloud-provider", "external");
    }
    for (flag, value) in &file.kubelet.extra_args {
        flags.insert(flag, value);
    }
    flags
}

fn set_reservations(config: &mut Config, file: &PoolFile, size: Option<&NodeSize>, defaults: SubstrateDefaults) {
    let own = &file.kubelet;
    let reserved = own.reservations(size);
    let is_built_in = file.machine_config.is_none();
    let mut set = |map: &str, name: &str, value: &dyn ToString| {
        let path = format!("machine.kubelet.extraConfig.{map}");
        config.add_entries(&path, json!({name: value.to_string()}));
    };

    let sets_all_amounts = is_built_in && (size.is_some() || defaults.reservations);
    let amounts = [
        ("systemReserved", "cpu", &reserved.system_cpu, &own.system_reserved_cpu),
        (
            "systemReserved",
            "memory",
            &reserved.system_memory,
            &own.system_reserved_memory,
        ),
        ("kubeReserved", "cpu", &reserved.kube_cpu, &own.kube_reserved_cpu),
        (
            "kubeReserved",
            "memory",
            &reserved.kube_memory,
            &own.kube_reserved_memory,
        ),
    ];
    for (map, name, amount, chosen) in amounts {
        if sets_all_amounts || chosen.is_some() {
            set(map, name, amount);
        }
    }

    let thresholds = [
        ("evictionHard", &reserved.hard, &own.eviction_hard_memory),
        ("evictionSoft", &reserved.soft, &own.eviction_soft_memory),
    ];
    for (map, threshold, chosen) in thresholds {
        if is_built_in || chosen.is_some() {
            set(map, "memory.available", threshold);
        }
    }
}

/// Under `NodeRestriction` a worker cannot apply `machine.nodeTaints`, but it can register with them.
fn add_taints(config: &mut Config, taints: &[Taint]) {
    let path = "machine.kubelet.extraConfig.registerWithTaints";
    let added: Vec<Value> = taints.iter().map(taint_entry).collect();
    let mut all = config.at(path).as_array().cloned().unwrap_or_default();
    let is_same = |one: &Value, other: &Value| one["key"] == other["key"] && one["effect"] == other["effect"];
    all.retain(|present| !added.iter().any(|taint| is_same(taint, present)));
    all.extend(added);
    config.set(path, all);
}

fn taint_entry(taint: &Taint) -> Value {
    let mut entry = json!({"key": taint.key.to_string(), "effect": taint.effect});
    config::set(&mut entry, &["value"], text(taint.value.as_ref()));
    entry
}

fn set_operating_system(config: &mut Config, file: &PoolFile, inherited: &Inherited) {
    let installer = file.installer_image(config.text("machine.install.image"));
    let modules = kernel_modules(file, inherited);
    config.choose("machine.install.disk", file.install_disk(), file.install_disk.is_some());
    if file.install_disk.is_some() {
        // Talos would prefer it to the disk.
        config.take("machine.install.diskSelector");
    }
    config.choose("machine.install.image", installer, file.chooses_installer());
    config.add_entries("machine.nodeLabels", node_labels(file));
    config.choose("machine.kernel.modules", modules, file.kernel_modules.is_some());
    config.add_entries("machine.sysctls", &file.sysctls);
    config.set("machine.time.servers", texts(&file.time.servers));
    config.set("machine.time.bootTimeout", text(file.time.boot_timeout.as_ref()));
}

/// The pool's own labels win over `gpu=on`.
fn node_labels(file: &PoolFile) -> BTreeMap<&str, &str> {
    let mut labels = BTreeMap::new();
    if !file.gpus.is_empty() {
        labels.insert("gpu", "on");
    }
    for (key, value) in &file.node_labels {
        labels.insert(key, value.as_ref());
    }
    labels
}

fn kernel_modules(file: &PoolFile, inherited: &Inherited) -> Vec<Value> {
    if let Some(own) = &file.kernel_modules {
        return own.iter().map(kernel_module_entry).collect();
    }
    if file.has_default_modules() && !inherited.skips_default_modules {
        return yaml::embedded(include_str!("../../../templates/nvidia-modules.yaml"));
    }
    Vec::new()
}

fn kernel_module_entry(module: &KernelModule) -> Value {
    let mut entry = json!({"name": module.name.to_string()});
    config::set(&mut entry, &["parameters"], &module.parameters);
    entry
}

fn set_proxy(config: &mut Config, pool: &Pool, inputs: &Inputs) {
    if !pool.file.has_proxy() {
        return;
    }
    let proxy = &pool.file.proxy;
    for (name, url) in [("http_proxy", &proxy.http), ("https_proxy", &proxy.https)] {
        if let Some(url) = url {
            take_variable(config, name);
            config.add_entries("machine.env", json!({name: url.as_ref()}));
        }
    }
    let present = take_variable(config, "no_proxy");
    config.set(
        "machine.env.no_proxy",
        no_proxy(present.as_str().unwrap_or_default(), pool, inputs),
    );
}

/// Removes it in both spellings, and returns the one that Go would heed.
fn take_variable(config: &mut Config, name: &str) -> Value {
    let lower = config.take(&format!("machine.env.{name}"));
    let upper = config.take(&format!("machine.env.{}", name.to_uppercase()));
    if yaml::is_blank(&upper) { lower } else { upper }
}

/// The exceptions that are `present` in the config and the pool's, then the node itself, the apiserver and the subnets.
fn no_proxy(present: &str, pool: &Pool, inputs: &Inputs) -> String {
    let mut direct = IndexSet::new();
    direct.extend(texts(present.split_terminator(',')));
    direct.extend(texts(&pool.file.proxy.no_proxy));
    direct.extend(texts(["localhost", "127.0.0.1"]));
    direct.extend(pool.names.host_aliases(&inputs.network.dns_domain));
    direct.insert(inputs.address.to_string());
    direct.extend(texts(inputs.network.subnets()));
    texts(direct).join(",")
}
