//! The rules that span several keys, or that concern the keys of a map.
//!
//! A rule about a value that a patch could give too belongs in `node_rules`.

use talos_config::problems::Problems;
use talos_config::text::syntax;
use talos_config::version::Version;

use super::file::{Kubelet, PoolFile, RegistryForm, Rollout, Substrate};
use super::machine_config::MachineConfig;

/// Adds to `problems` every rule that the file breaks.
pub fn check(file: &PoolFile, problems: &mut Problems) {
    check_os_image(file, problems);
    if let Some(substrate) = file.substrate {
        check_substrate(file, substrate, problems);
    }
    check_eviction(file, problems);
    check_size(file, problems);
    check_registry_config(file, problems);
    check_labels(file, problems);
    check_sysctls(file, problems);
    check_proxy(file, problems);
    if file.probe && file.rollout == Rollout::Never {
        let problem = "has no effect, since it holds only the agent's own rollouts";
        problems.warn("probe", problem, "set `rollout: onChange`, or remove it");
    }
}

/// Compares the versions in the images of a config of the pool's own with those that the pool file gives.
pub fn check_own_versions(file: &PoolFile, own: &MachineConfig, problems: &mut Problems) {
    if let Some(Err(why)) = own
        .kubelet_image
        .as_ref()
        .map(|image| file.changed_kubelet_image(image))
    {
        problems.error("version", why);
    }
    let talos = file.talos_version();
    if let Some(installed) = own.installer_image.as_deref().and_then(Version::of_image)
        && installed.minor != talos.minor
        && file.own_talos_version().is_none()
    {
        let problem = format!("installs Talos {installed}, but is judged and stored as if for {talos}");
        problems.warn("machineConfig", &problem, "set talos.version");
    }
}

fn check_os_image(file: &PoolFile, problems: &mut Problems) {
    if file.os_image.builtin.is_some() && file.os_image.factory.is_some() {
        problems.error("osImage", "has both builtin and factory; keep one");
    }
}

/// Adds what the file lacks for workers on this substrate.
pub fn check_substrate(file: &PoolFile, substrate: Substrate, problems: &mut Problems) {
    let is_proxmox = substrate == Substrate::Proxmox;
    if is_proxmox && file.image_source().is_some() {
        let message = "has no effect on Proxmox; set talos.version and talos.schematicID instead";
        problems.error("osImage", message);
    }

    // Elsewhere the built-in config leaves the workers their own network's.
    let needs_nameserver = file.needs("COREDNS_IP") && (is_proxmox || file.machine_config.is_some());
    let has_nameserver = substrate.reaches_cluster_ips() || !file.listed_nameservers(substrate).is_empty();
    if needs_nameserver && !has_nameserver && !problems.any_rejected(&["proxmox.dnsServers", "network.nameservers"]) {
        let key = if is_proxmox {
            "proxmox.dnsServers"
        } else {
            "network.nameservers"
        };
        let message = format!("is required on {substrate}; list nameservers that the workers can reach");
        problems.error(key, message);
    }

    // Only the built-in reservations depend on the size.
    if file.machine_config.is_some() || file.has_resources() || problems.any_rejected(&["resources"]) {
        return;
    }
    if is_proxmox {
        let message = "is required on Proxmox, which has no instance types; set cpu and memory";
        problems.error("resources", message);
    } else if !file.reads_instance_type(substrate) && sets_a_reservation(&file.kubelet) {
        let message = "reservations need a known node size; set resources or instanceType";
        problems.error("kubelet", message);
    }
}

fn check_eviction(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["kubelet.evictionHardMemory", "kubelet.evictionSoftMemory"]) {
        return;
    }
    let has_both = file.kubelet.eviction_hard_memory.is_some() && file.kubelet.eviction_soft_memory.is_some();
    if file.machine_config.is_some() && !has_both {
        return;
    }
    // The thresholds do not depend on the node's size.
    let reservations = file.kubelet.reservations(None);
    if let Some(problem) = reservations.eviction_problem() {
        problems.error("kubelet.evictionHardMemory", problem);
    }
}

fn check_size(file: &PoolFile, problems: &mut Problems) {
    if file.has_resources() && file.size().is_none() && !problems.any_rejected(&["resources"]) {
        problems.error("resources", "needs both cpu and memory, or neither");
    }
}

fn sets_a_reservation(kubelet: &Kubelet) -> bool {
    kubelet.system_reserved_cpu.is_some()
        || kubelet.system_reserved_memory.is_some()
        || kubelet.kube_reserved_cpu.is_some()
        || kubelet.kube_reserved_memory.is_some()
}

fn check_registry_config(file: &PoolFile, problems: &mut Problems) {
    if file.talos.registry_form == RegistryForm::Documents && !file.can_have_registry_documents() {
        let message = "documents need Talos 1.12 or later, on the workers and in CABPT; use inline";
        problems.error("talos.registryForm", message);
    }
    for (host, registry) in &file.talos.registry_config {
        let key = format!("talos.registryConfig.{host}");
        if host.contains(['/', '*']) || !syntax::is_word(host) {
            problems.error(&key, "is not a registry host; write it like registry.example.com:5000");
        }
        if registry.auth_secret_name.is_some() {
            let problem = "these credentials will be readable in the template and in each TalosConfig";
            problems.warn(&format!("{key}.authSecretName"), problem, "use a pull-only account");
        }
    }
}

fn check_labels(file: &PoolFile, problems: &mut Problems) {
    for label in file.node_labels.keys() {
        let key = format!("nodeLabels.{label}");
        if let Err(why) = syntax::label_key(label) {
            problems.error(&key, why);
        }
    }
}

fn check_sysctls(file: &PoolFile, problems: &mut Problems) {
    for name in file.sysctls.keys() {
        if !is_sysctl_name(name) {
            let key = format!("sysctls.{name}");
            problems.error(&key, "is not a sysctl name; write it like vm.max_map_count");
        }
    }
}

fn is_sysctl_name(name: &str) -> bool {
    let parts: Vec<&str> = name.split(['.', '/']).collect();
    parts.len() > 1 && parts.into_iter().all(is_sysctl_part)
}

fn is_sysctl_part(part: &str) -> bool {
    !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn check_proxy(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["proxy"]) {
        return;
    }
    if !file.proxy.no_proxy.is_empty() && !file.has_proxy() {
        let fix = "set proxy.http or proxy.https";
        problems.warn("proxy.noProxy", "has no effect without a proxy", fix);
    }
}
