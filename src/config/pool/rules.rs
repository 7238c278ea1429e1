//! The rules that span several keys, or that concern the keys of a map.
//!
//! A rule about a value that a patch could give too belongs in `node_rules`.

use super::file::{Kubelet, PoolFile, RegistryForm, Rollout};
use super::machine_config::MachineConfig;
use super::reservations::Reservations;
use crate::config::problems::Problems;
use crate::config::scalars;
use crate::config::version::Version;

/// Adds to `problems` every rule that the file breaks.
pub fn check(file: &PoolFile, problems: &mut Problems) {
    check_os_image(file, problems);
    check_nameservers(file, problems);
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
    check_own_kubelet(file, own, problems);
    let talos = file.talos_version();
    if let Some(installed) = own.installer_image.as_deref().and_then(Version::of_image)
        && installed.minor != talos.minor
        && file.talos.version.is_none()
        && !file.chooses_installer()
    {
        let problem = format!("installs Talos {installed}, but is judged and stored as if for {talos}");
        problems.warn("machineConfig", &problem, "set talos.version");
    }
}

/// `version` gives the kubelet only where the config names none.
fn check_own_kubelet(file: &PoolFile, own: &MachineConfig, problems: &mut Problems) {
    let of_file = file.kubelet_version();
    match (own.kubelet_image.as_deref().and_then(Version::of_image), &file.version) {
        (None, None) => {
            let problem = format!("names no version of the kubelet, so the skew is checked as if it were {of_file}");
            problems.warn(
                "machineConfig",
                &problem,
                "give machine.kubelet.image, or set `version`",
            );
        }
        (Some(kubelet), Some(_)) if kubelet.minor != of_file.minor => {
            let problem = format!("has no effect, since the config's own image runs kubelet {kubelet}");
            problems.warn("version", &problem, "remove it, or change that image");
        }
        _ => {}
    }
}

fn check_os_image(file: &PoolFile, problems: &mut Problems) {
    if file.os_image.builtin.is_some() && file.os_image.factory.is_some() {
        problems.error("osImage", "has both builtin and factory; keep one");
    }
    let substrate = file.substrate_facts();
    if file.image_source().is_some() && !substrate.uses_os_image {
        let name = substrate.name;
        let message = format!("has no effect on {name}; set talos.version and talos.schematicID instead");
        problems.error("osImage", message);
    }
}

fn check_nameservers(file: &PoolFile, problems: &mut Problems) {
    let substrate = file.substrate_facts();
    let Some(required) = substrate.nameservers else {
        return;
    };
    if problems.any_rejected(&[required.key, "network.nameservers"]) {
        return;
    }
    if file.listed_nameservers().is_empty() && file.needs_nameserver() {
        let name = substrate.name;
        let message = format!("is required on {name}; list nameservers that the workers can reach");
        problems.error(required.key, message);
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
    let reservations = Reservations::new(&file.kubelet, None);
    if let Some(problem) = reservations.eviction_problem() {
        problems.error("kubelet.evictionHardMemory", problem);
    }
}

fn check_size(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["resources"]) || file.size().is_some() {
        return;
    }
    let substrate = file.substrate_facts();
    let declines_instance_type = file.instance_type.as_deref() == Some("");
    if file.has_resources() {
        problems.error("resources", "needs both cpu and memory, or neither");
    } else if file.machine_config.is_some() {
        // Only the built-in reservations depend on the size.
    } else if !substrate.has_instance_types {
        let name = substrate.name;
        let message = format!("is required on {name}, which has no instance types; set cpu and memory");
        problems.error("resources", message);
    } else if declines_instance_type && sets_a_reservation(&file.kubelet) {
        let message = "reservations need a known node size; set resources or instanceType";
        problems.error("kubelet", message);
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
        if host.contains(['/', '*']) || !scalars::is_word(host) {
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
        if let Err(why) = scalars::label_key(label) {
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
