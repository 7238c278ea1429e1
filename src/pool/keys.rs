//! Tells which pool key gave a value of the config, so that a problem with the value names the key and its line.

use super::file::PoolFile;

/// A path in the config, and its key. A longer path stands before the one that holds it.
const KEYS: [(&str, &str); 11] = [
    ("machine.kubelet.image", "version"),
    ("machine.kubelet.extraArgs", "kubelet.extraArgs"),
    (
        "machine.kubelet.extraConfig.systemReserved.cpu",
        "kubelet.systemReservedCpu",
    ),
    (
        "machine.kubelet.extraConfig.systemReserved.memory",
        "kubelet.systemReservedMemory",
    ),
    (
        "machine.kubelet.extraConfig.kubeReserved.cpu",
        "kubelet.kubeReservedCpu",
    ),
    (
        "machine.kubelet.extraConfig.kubeReserved.memory",
        "kubelet.kubeReservedMemory",
    ),
    (
        "machine.kubelet.extraConfig.evictionHard.memory.available",
        "kubelet.evictionHardMemory",
    ),
    (
        "machine.kubelet.extraConfig.evictionSoft.memory.available",
        "kubelet.evictionSoftMemory",
    ),
    ("machine.kubelet.extraConfig.registerWithTaints", "nodeTaints"),
    ("machine.kubelet.extraConfig", "kubelet"),
    ("machine.nodeLabels", "nodeLabels"),
];

/// Those, and the keys of the registries, which either the pool or the platform may give.
pub fn of_paths(file: &PoolFile) -> Vec<(String, String)> {
    let mut keys = KEYS.map(|(path, key)| (path.to_owned(), key.to_owned())).to_vec();
    let (mirrors_key, _) = file.mirrors();
    keys.push(("machine.registries.mirrors".to_owned(), mirrors_key.to_owned()));
    for host in file.talos.registry_config.keys() {
        keys.push((
            format!("machine.registries.config.{host}"),
            format!("talos.registryConfig.{host}"),
        ));
    }
    keys.push((
        "machine.registries.config".to_owned(),
        "_cluster.kubernetes-registries.config".to_owned(),
    ));
    keys
}
