//! Sets the pool's values on the parsed tree of `templates/worker.yaml`. Nothing is spliced into text.
//!
//! Keys are printed in the order in which they are set, so moving a step changes the rendered bytes.

mod cluster_dns;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexSet;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::inputs::{Inherited, Inputs};
use crate::config::pool::Pool;
use crate::config::pool::file::{KernelModule, PoolFile, Taint, Tls};
use crate::config::pool::reservations::{NodeSize, Reservations};
use crate::config::quantity::Quantity;
use crate::support::yaml;

static BASE: LazyLock<Value> = LazyLock::new(|| yaml::embedded(include_str!("../../../templates/worker.yaml")));

/// The workers' machineconfig, before CABPT merges the pool's patches into it.
pub fn build(pool: &Pool, inputs: &Inputs) -> Value {
    let file = &pool.file;
    let mut config = BASE.clone();
    set_cluster(&mut config["cluster"], pool, inputs);

    let machine = &mut config["machine"];
    set(machine, &["token"], inputs.tokens.machine.expose_secret());
    set(machine, &["ca", "crt"], &inputs.talos_ca.base64);
    set_network(machine, pool, inputs);
    set_kubelet(&mut machine["kubelet"], file, inputs.size.as_ref());
    set(
        machine,
        &["kubelet", "clusterDNS"],
        cluster_dns::addresses(pool, inputs),
    );
    set_operating_system(machine, file, inputs.inherited);
    set_registries(machine, file, inputs);
    set_proxy(machine, pool, inputs);
    config
}

/// The part of [`build`]'s config that `node_rules` can judge before any cluster is read. It is never stored.
pub fn build_without_inputs(file: &PoolFile) -> Value {
    let mut config = BASE.clone();
    let machine = &mut config["machine"];
    set_kubelet(&mut machine["kubelet"], file, file.size().as_ref());
    set_operating_system(machine, file, Inherited::default());
    let (_key, mirrors) = file.mirrors();
    set(machine, &["registries", "mirrors"], mirrors);
    config
}

/// Leaves out what is null or empty, so that a key which a pool does not use changes nothing.
fn set(tree: &mut Value, path: &[&str], value: impl Serialize) {
    let value = json!(value);
    if value.is_null() || value == json!([]) || value == json!({}) {
        return;
    }
    let mut node = tree;
    for key in path {
        node = &mut node[key];
    }
    *node = value;
}

fn text(item: Option<&impl ToString>) -> Option<String> {
    item.map(ToString::to_string)
}

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn set_cluster(cluster: &mut Value, pool: &Pool, inputs: &Inputs) {
    let tokens = &inputs.tokens;
    let network = &inputs.network;
    let host = pool.names.host();
    let port = inputs.port;
    let endpoint = format!("https://{host}:{port}");
    set(cluster, &["clusterName"], &pool.names.release);
    set(cluster, &["controlPlane", "endpoint"], endpoint);
    set(cluster, &["id"], tokens.cluster_id.expose_secret());
    set(cluster, &["secret"], tokens.cluster_secret.expose_secret());
    set(cluster, &["token"], tokens.bootstrap.expose_secret());
    set(cluster, &["ca", "crt"], &inputs.kubernetes_ca.base64);
    set(cluster, &["network", "dnsDomain"], &network.dns_domain);
    set(cluster, &["network", "podSubnets"], texts(&network.pod_subnets));
    set(cluster, &["network", "serviceSubnets"], texts(&network.service_subnets));
}

fn set_network(machine: &mut Value, pool: &Pool, inputs: &Inputs) {
    let search_domains = search_domains(&pool.file);
    let aliases = pool.names.host_aliases(&inputs.network.dns_domain);
    let host_entries = json!([{"ip": inputs.address, "aliases": aliases}]);
    set(machine, &["network", "nameservers"], &inputs.nameservers);
    set(machine, &["network", "searchDomains"], texts(search_domains));
    set(machine, &["network", "extraHostEntries"], host_entries);
}

fn search_domains(file: &PoolFile) -> IndexSet<String> {
    if let Some(own) = &file.network.search_domains {
        return own.iter().map(ToString::to_string).collect();
    }
    let mut domains = IndexSet::new();
    for domain in [file.management_domain(), "cluster.local"] {
        domains.insert(format!("svc.{domain}"));
        domains.insert(domain.to_owned());
    }
    domains
}

fn set_kubelet(kubelet: &mut Value, file: &PoolFile, size: Option<&NodeSize>) {
    set(kubelet, &["image"], file.kubelet_image());
    set(kubelet, &["extraArgs"], kubelet_flags(file));

    let config = &mut kubelet["extraConfig"];
    let reserved = Reservations::new(&file.kubelet, size);
    let for_system = cpu_and_memory(&reserved.system_cpu, &reserved.system_memory);
    let for_kubernetes = cpu_and_memory(&reserved.kube_cpu, &reserved.kube_memory);
    set(config, &["systemReserved"], for_system);
    set(config, &["kubeReserved"], for_kubernetes);
    set(config, &["evictionHard", "memory.available"], reserved.hard.to_string());
    set(config, &["evictionSoft", "memory.available"], reserved.soft.to_string());

    // Under NodeRestriction a worker cannot apply `machine.nodeTaints`, but it can register with them.
    let taints: Vec<Value> = file.node_taints.iter().map(taint_entry).collect();
    set(config, &["registerWithTaints"], taints);
}

/// The pool's own flags win over the substrate's.
fn kubelet_flags(file: &PoolFile) -> BTreeMap<&str, &str> {
    let mut flags = BTreeMap::new();
    if let Some(provider) = file.substrate_facts().cloud_provider {
        flags.insert("cloud-provider", provider);
    }
    for (flag, value) in &file.kubelet.extra_args {
        flags.insert(flag, value);
    }
    flags
}

fn cpu_and_memory(cpu: &Quantity, memory: &Quantity) -> Value {
    json!({"cpu": cpu.to_string(), "memory": memory.to_string()})
}

fn taint_entry(taint: &Taint) -> Value {
    let mut entry = json!({"key": taint.key.to_string(), "effect": taint.effect});
    set(&mut entry, &["value"], text(taint.value.as_ref()));
    entry
}

fn set_operating_system(machine: &mut Value, file: &PoolFile, inherited: Inherited) {
    set(machine, &["install", "disk"], file.install_disk());
    set(machine, &["install", "image"], file.installer_image());
    set(machine, &["nodeLabels"], node_labels(file));
    set(machine, &["kernel", "modules"], kernel_modules(file, inherited));
    set(machine, &["sysctls"], &file.sysctls);
    set(machine, &["time", "servers"], texts(&file.time.servers));
    set(machine, &["time", "bootTimeout"], text(file.time.boot_timeout.as_ref()));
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

fn kernel_modules(file: &PoolFile, inherited: Inherited) -> Vec<Value> {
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
    set(&mut entry, &["parameters"], &module.parameters);
    entry
}

fn set_registries(machine: &mut Value, file: &PoolFile, inputs: &Inputs) {
    let (_key, mirrors) = file.mirrors();
    set(machine, &["registries", "mirrors"], mirrors);
    for (host, tls) in file.registry_tls() {
        set(machine, &["registries", "config", host, "tls"], tls_entry(tls));
    }
    for (host, login) in &inputs.logins {
        let auth = json!({"username": login.username, "password": login.password.expose_secret()});
        set(machine, &["registries", "config", host, "auth"], auth);
    }
}

fn tls_entry(tls: &Tls) -> Value {
    let mut entry = json!({});
    set(&mut entry, &["ca"], text(tls.ca.as_ref()));
    set(&mut entry, &["insecureSkipVerify"], tls.insecure_skip_verify);
    entry
}

fn set_proxy(machine: &mut Value, pool: &Pool, inputs: &Inputs) {
    if !pool.file.has_proxy() {
        return;
    }
    let proxy = &pool.file.proxy;
    set(machine, &["env", "http_proxy"], text(proxy.http.as_ref()));
    set(machine, &["env", "https_proxy"], text(proxy.https.as_ref()));
    set(machine, &["env", "no_proxy"], no_proxy(pool, inputs));
}

/// The pool's own exceptions, then the node itself, the apiserver and the tenant's subnets.
fn no_proxy(pool: &Pool, inputs: &Inputs) -> String {
    let mut direct = IndexSet::new();
    direct.extend(texts(&pool.file.proxy.no_proxy));
    direct.extend(texts(["localhost", "127.0.0.1"]));
    direct.extend(pool.names.host_aliases(&inputs.network.dns_domain));
    direct.insert(inputs.address.to_string());
    direct.extend(texts(inputs.network.subnets()));
    texts(direct).join(",")
}
