//! The rules that span several keys, or that concern the keys of a map.

use std::collections::HashSet;

use url::Url;

use super::file::{Kubelet, PoolFile};
use super::problems::Problems;
use super::reservations::Reservations;
use super::restrictions::RESTRICTIONS;
use super::scalars;
use super::version::TABLES;

/// Adds to `problems` every rule that the file breaks.
pub fn check(file: &PoolFile, problems: &mut Problems) {
    check_os_image(file, problems);
    check_nameservers(file, problems);
    check_versions(file, problems);
    check_eviction(file, problems);
    check_size(file, problems);
    check_mirrors(file, problems);
    check_registry_config(file, problems);
    check_labels(file, problems);
    check_taints(file, problems);
    check_sysctls(file, problems);
    check_kubelet_flags(file, problems);
    check_proxy(file, problems);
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
    if file.listed_nameservers().is_empty() {
        let name = substrate.name;
        let message = format!("is required on {name}; list nameservers that the workers can reach");
        problems.error(required.key, message);
    }
}

fn check_versions(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["version", "talos.version", "osImage"]) {
        return;
    }
    let talos = file.talos_version();
    let kubelet = file.kubelet_version();
    let Some(&(oldest, newest)) = TABLES.kubernetes_window.get(&talos.minor) else {
        let problem = format!("the Kubernetes versions that Talos {talos} runs are unknown");
        let fix = format!("check its support matrix for {kubelet}");
        problems.warn("talos.version", &problem, &fix);
        return;
    };
    if !(oldest..=newest).contains(&kubelet.minor) {
        let message = format!(
            "Talos {talos} runs Kubernetes v1.{oldest} to v1.{newest}, not {kubelet}; change this or the Talos version"
        );
        problems.error("version", message);
    }
}

fn check_eviction(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["kubelet.evictionHardMemory", "kubelet.evictionSoftMemory"]) {
        return;
    }
    // The thresholds do not depend on the node's size.
    let reservations = Reservations::new(&file.kubelet, None);
    if let Some(problem) = reservations.eviction_problem() {
        problems.error("kubelet.evictionHardMemory", problem);
    }
}

fn check_size(file: &PoolFile, problems: &mut Problems) {
    if problems.any_rejected(&["resources"]) {
        return;
    }
    if let Some(size) = file.size() {
        let reservations = Reservations::new(&file.kubelet, Some(&size));
        for problem in reservations.fit_problems(&size) {
            problems.error("kubelet", problem);
        }
        return;
    }

    let substrate = file.substrate_facts();
    let declines_instance_type = file.instance_type.as_deref() == Some("");
    if file.has_resources() {
        problems.error("resources", "needs both cpu and memory, or neither");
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

fn check_mirrors(file: &PoolFile, problems: &mut Problems) {
    let (mirrors_key, mirrors) = file.mirrors();
    for (host, mirror) in mirrors {
        let key = format!("{mirrors_key}.{host}.endpoints");
        let endpoints = mirror.endpoints.as_deref().unwrap_or_default();
        let skips_fallback = mirror.skip_fallback == Some(true);
        if endpoints.is_empty() && !skips_fallback {
            problems.warn(&key, "is empty, so nothing is mirrored", "list the mirror's URLs");
        }
        if !endpoints.iter().all(|endpoint| is_http_url(endpoint)) {
            let problem = "has an entry that is not an http or https URL";
            problems.warn(&key, problem, "correct it, or pulls through it will fail");
        }
    }
}

fn is_http_url(text: &str) -> bool {
    let Ok(url) = Url::parse(text) else {
        return false;
    };
    scalars::is_word(text) && matches!(url.scheme(), "http" | "https")
}

fn check_registry_config(file: &PoolFile, problems: &mut Problems) {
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
        } else if !RESTRICTIONS.kubelet_may_set(label) {
            let problem = "under NodeRestriction a worker may not set this label, and then gets none";
            problems.warn(&key, problem, "use a prefix of your own");
        }
    }
}

fn check_taints(file: &PoolFile, problems: &mut Problems) {
    let mut seen = HashSet::new();
    for taint in &file.node_taints {
        let name = format!("{}:{:?}", taint.key, taint.effect);
        if seen.contains(&name) {
            let message = format!("{name} is listed twice, so the Node could not register; keep one");
            problems.error("nodeTaints", message);
        }
        seen.insert(name);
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

fn check_kubelet_flags(file: &PoolFile, problems: &mut Problems) {
    for flag in file.kubelet.extra_args.keys() {
        let key = format!("kubelet.extraArgs.{flag}");
        let with_hyphens = flag.replace('_', "-");
        if scalars::label(&with_hyphens).is_err() {
            let message = "is not a flag name; write it like max-pods, without leading dashes";
            problems.error(&key, message);
        } else if RESTRICTIONS.protected_kubelet_flags.contains(flag) {
            problems.error(&key, "is set by Talos, which would not start the kubelet; remove it");
        }
    }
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
