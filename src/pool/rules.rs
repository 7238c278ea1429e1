//! The rules that span several keys, or that concern the keys of a map.

use std::collections::HashSet;

use super::file::{Mirror, PoolFile, Substrate};
use super::problems::Problems;
use super::reservations::Reservations;
use super::scalars;
use super::version::TABLES;

/// Flags that Talos sets itself and refuses to merge.
const PROTECTED_KUBELET_FLAGS: [&str; 6] = [
    "bootstrap-kubeconfig",
    "kubeconfig",
    "container-runtime",
    "container-runtime-endpoint",
    "config",
    "cert-dir",
];
/// The labels under `kubernetes.io` that a kubelet may set, beside two whole subdomains.
const SELF_SET_LABELS: [&str; 10] = [
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];

pub fn check(file: &PoolFile, problems: &mut Problems) {
    substrate(file, problems);
    versions(file, problems);
    sizing(file, problems);
    registries(file, problems);
    labels_and_taints(file, problems);
    node_settings(file, problems);
}

fn substrate(file: &PoolFile, problems: &mut Problems) {
    if file.os_image.builtin.is_some() && file.os_image.factory.is_some() {
        problems.error("osImage", "has both builtin and factory; keep one");
    }
    if file.substrate != Substrate::Proxmox {
        return;
    }
    if file.image_source().is_some() {
        problems.error(
            "osImage",
            "has no effect on Proxmox; set talos.version and talos.schematicID instead",
        );
    }
    if file.proxmox.dns_servers.is_empty()
        && file.network.nameservers.is_empty()
        && problems.intact(&["proxmox", "network.nameservers"])
    {
        problems.error(
            "proxmox.dnsServers",
            "is required on Proxmox; list nameservers that the workers can reach",
        );
    }
}

fn versions(file: &PoolFile, problems: &mut Problems) {
    if !problems.intact(&["version", "talos.version", "osImage"]) {
        return;
    }
    let (talos, kubelet) = (file.talos_version(), file.kubelet_version());
    match TABLES.kubernetes_window.get(&talos.minor) {
        Some((oldest, newest)) if !(oldest..=newest).contains(&&kubelet.minor) => problems.error(
            "version",
            format!(
                "Talos {talos} runs Kubernetes v1.{oldest} to v1.{newest}, not {kubelet}; change \
                     this or the Talos version"
            ),
        ),
        Some(_) => {}
        None => problems.warn(
            "talos.version",
            &format!("the Kubernetes versions that Talos {talos} runs are unknown"),
            &format!("check its support matrix for {kubelet}"),
        ),
    }
}

fn sizing(file: &PoolFile, problems: &mut Problems) {
    let (kubelet, size) = (&file.kubelet, file.size());
    let reservations = Reservations::new(kubelet, size.as_ref());
    let thresholds_intact = problems.intact(&["kubelet.evictionHardMemory", "kubelet.evictionSoftMemory"]);
    if let Some(problem) = reservations.eviction_problem().filter(|_| thresholds_intact) {
        problems.error("kubelet.evictionHardMemory", problem);
    }
    if !problems.intact(&["resources"]) {
        return;
    }
    let overrides = [
        &kubelet.system_reserved_cpu,
        &kubelet.system_reserved_memory,
        &kubelet.kube_reserved_cpu,
        &kubelet.kube_reserved_memory,
    ];
    if let Some(size) = size {
        reservations
            .fit_problems(&size)
            .iter()
            .for_each(|problem| problems.error("kubelet", problem));
    } else if file.resources.cpu.is_some() || file.resources.memory.is_some() {
        problems.error("resources", "needs both cpu and memory, or neither");
    } else if file.substrate == Substrate::Proxmox {
        problems.error(
            "resources",
            "is required on Proxmox, which has no instance types; set cpu and memory",
        );
    } else if file.instance_type.as_deref() == Some("") && overrides.iter().any(|amount| amount.is_some()) {
        problems.error(
            "kubelet",
            "reservations need a known node size; set resources or instanceType",
        );
    }
}

fn registries(file: &PoolFile, problems: &mut Problems) {
    let (mirrors_key, mirrors) = file.mirrors();
    let is_url = |text: &String| {
        scalars::word(text).is_ok() && url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    };
    for (
        host,
        Mirror {
            endpoints,
            skip_fallback,
            ..
        },
    ) in mirrors
    {
        let key = format!("{mirrors_key}.{host}.endpoints");
        let endpoints = endpoints.as_deref().unwrap_or_default();
        if endpoints.is_empty() && *skip_fallback != Some(true) {
            problems.warn(&key, "is empty, so nothing is mirrored", "list the mirror's URLs");
        } else if !endpoints.iter().all(is_url) {
            problems.warn(
                &key,
                "has an entry that is not an http or https URL",
                "correct it, or pulls through it will fail",
            );
        }
    }
    for (host, registry) in &file.talos.registry_config {
        let key = format!("talos.registryConfig.{host}");
        if host.contains(['/', '*']) || scalars::word(host).is_err() {
            problems.error(&key, "is not a registry host; write it like registry.example.com:5000");
        }
        if registry.auth_secret_name.is_some() {
            problems.warn(
                &format!("{key}.authSecretName"),
                "these credentials will be readable in the template and in each TalosConfig",
                "use a pull-only account",
            );
        }
    }
}

fn labels_and_taints(file: &PoolFile, problems: &mut Problems) {
    for label in file.node_labels.keys() {
        let key = format!("nodeLabels.{label}");
        let prefix = label.split_once('/').map_or("", |(prefix, _)| prefix);
        let is_under = |domains: [&str; 2]| {
            domains
                .iter()
                .any(|domain| prefix == *domain || prefix.ends_with(&format!(".{domain}")))
        };
        if let Err(why) = scalars::label_key(label) {
            problems.error(&key, why);
        } else if is_under(["kubernetes.io", "k8s.io"])
            && !is_under(["node.kubernetes.io", "kubelet.kubernetes.io"])
            && !SELF_SET_LABELS.contains(&label.as_str())
        {
            problems.warn(
                &key,
                "under NodeRestriction a worker may not set this label, and then gets none",
                "use a prefix of your own",
            );
        }
    }
    let mut seen = HashSet::new();
    for taint in file
        .node_taints
        .iter()
        .filter(|taint| !seen.insert((&taint.key.0, taint.effect)))
    {
        problems.error(
            "nodeTaints",
            format!(
                "{}:{:?} is listed twice, so the Node could not register; keep one",
                taint.key.0, taint.effect
            ),
        );
    }
}

fn node_settings(file: &PoolFile, problems: &mut Problems) {
    for name in file.sysctls.keys() {
        let is_part =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if !name.contains(['.', '/']) || !name.split(['.', '/']).all(is_part) {
            problems.error(
                &format!("sysctls.{name}"),
                "is not a sysctl name; write it like vm.max_map_count",
            );
        }
    }
    for flag in file.kubelet.extra_args.keys() {
        let key = format!("kubelet.extraArgs.{flag}");
        if scalars::label(&flag.replace('_', "-")).is_err() {
            problems.error(
                &key,
                "is not a flag name; write it like max-pods, without leading dashes",
            );
        } else if PROTECTED_KUBELET_FLAGS.contains(&flag.as_str()) {
            problems.error(&key, "is set by Talos, which would not start the kubelet; remove it");
        }
    }
    if !file.proxy.no_proxy.is_empty() && !file.has_proxy() && problems.intact(&["proxy"]) {
        problems.warn(
            "proxy.noProxy",
            "has no effect without a proxy",
            "set proxy.http or proxy.https",
        );
    }
}
