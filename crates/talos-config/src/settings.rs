//! Where a config keeps each setting. Talos has moved many from the main document into documents of their own.
//!
//! A setting goes by its old path, such as `machine.kubelet.image`. As in Talos, its document counts if the config has
//! one, and else the old field.

use serde_json::{Value, json};

/// An old path, the kind of its document, and its path there. A longer path stands before the one that holds it.
const MOVED: [(&str, &str, &str); 25] = [
    ("cluster.ca.crt", "KubeAPIServerCAConfig", "acceptedCAs"),
    ("cluster.clusterName", "KubeClusterConfig", "clusterName"),
    ("cluster.controlPlane.endpoint", "KubeClusterConfig", "endpoint"),
    ("cluster.discovery", "DiscoveryServiceConfig", ""),
    ("cluster.id", "DiscoveryIdentityConfig", "clusterID"),
    ("cluster.network", "KubeNetworkConfig", ""),
    ("cluster.secret", "DiscoveryIdentityConfig", "clusterSecret"),
    ("machine.env", "EnvironmentConfig", "variables"),
    ("machine.features.hostDNS", "ResolverConfig", "hostDNS"),
    (
        INSTALL_DISK,
        "UnattendedInstallConfig",
        "provisioning.diskSelector.match",
    ),
    ("machine.install.image", "UnattendedInstallConfig", "installer.image"),
    ("machine.kubelet.extraConfig", "KubeletConfig", "config"),
    ("machine.kubelet.nodeIP", "KubeNodeConfig", "nodeIP"),
    (
        "machine.kubelet.skipNodeRegistration",
        "KubeNodeConfig",
        "skipNodeRegistration",
    ),
    ("machine.kubelet", "KubeletConfig", ""),
    ("machine.network.hostname", "HostnameConfig", "hostname"),
    ("machine.network.kubespan", "KubeSpanConfig", ""),
    (NAMESERVERS, "ResolverConfig", "nameservers"),
    (
        "machine.network.searchDomains",
        "ResolverConfig",
        "searchDomains.domains",
    ),
    ("machine.nodeLabels", "KubeNodeConfig", "labels"),
    ("machine.nodeTaints", "KubeNodeConfig", "taints"),
    ("machine.sysctls", "SysctlConfig", "params"),
    ("machine.time.bootTimeout", "TimeSyncConfig", "bootTimeout"),
    ("machine.time.servers", "TimeSyncConfig", "ntp.servers"),
    (KERNEL_MODULES, KERNEL_MODULE, ""),
];

// These three have another shape in their documents.
const INSTALL_DISK: &str = "machine.install.disk";
const NAMESERVERS: &str = "machine.network.nameservers";
const KERNEL_MODULES: &str = "machine.kernel.modules";
/// There is one such document for each module.
const KERNEL_MODULE: &str = "KernelModuleConfig";

/// The setting whose tag says which Kubernetes a worker runs.
pub const KUBELET_IMAGE: [&str; 3] = ["machine", "kubelet", "image"];

/// The keys of a dotted path.
pub fn keys(path: &str) -> Vec<&str> {
    path.split_terminator('.').collect()
}

/// Where this one document would have the setting. `None` if it is of a kind that cannot.
pub fn path_in<'a>(document: &Value, setting: &[&'a str]) -> Option<Vec<&'a str>> {
    let Some(kind) = document["kind"].as_str() else {
        return Some(setting.to_vec());
    };
    let (rest, of_setting, new) = MOVED
        .iter()
        .find_map(|(old, kind, new)| Some((setting.strip_prefix(keys(old).as_slice())?, kind, new)))?;
    (*of_setting == kind).then(|| [&keys(new), rest].concat())
}

/// What this one document, of a config or of a patch, gives for the setting. Null if nothing.
pub fn given_by<'a>(document: &'a Value, setting: &[&str]) -> &'a Value {
    let path = path_in(document, setting);
    path.map_or(&Value::Null, |path| {
        path.iter().fold(document, |value, key| &value[key])
    })
}

/// The index of the document that has the setting, or else would get it, and the path there. The main one is the first.
pub fn locate<'a>(documents: &[Value], setting: &[&'a str]) -> (usize, Vec<&'a str>) {
    let has_it = documents
        .iter()
        .rposition(|document| !given_by(document, setting).is_null());
    let index = has_it.unwrap_or_else(|| home_of(documents, setting));
    let path = documents.get(index).and_then(|document| path_in(document, setting));
    (index, path.unwrap_or_default())
}

fn home_of(documents: &[Value], setting: &[&str]) -> usize {
    documents
        .iter()
        .rposition(|document| path_in(document, setting).is_some())
        .unwrap_or_default()
}

/// The value in force, or null. Of a map that Talos merges from both forms, ask for one entry at a time.
pub fn get<'a>(documents: &'a [Value], setting: &[&str]) -> &'a Value {
    let mut given = documents.iter().rev().map(|document| given_by(document, setting));
    given.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// Sets it where this config keeps it. `value` has the shape of the old field.
pub fn set(documents: &mut Vec<Value>, setting: &[&str], value: Value) {
    let index = home_of(documents, setting);
    let items = value.as_array().into_iter().flatten();
    let value = match setting.join(".").as_str() {
        _ if index == 0 => value,
        NAMESERVERS => items.map(|address| json!({"address": address})).collect(),
        INSTALL_DISK => format!("disk.dev_path == {value}").into(),
        KERNEL_MODULES => {
            remove(&mut documents[..1], setting);
            documents.retain(|document| document["kind"] != KERNEL_MODULE);
            return documents.extend(items.map(kernel_module));
        }
        _ => value,
    };
    let path = path_in(&documents[index], setting).unwrap_or_default();
    *place_of(&mut documents[index], &path) = value;
}

fn kernel_module(module: &Value) -> Value {
    let mut document = json!({"apiVersion": "v1alpha1", "kind": KERNEL_MODULE});
    for (key, value) in module.as_object().into_iter().flatten() {
        document[key] = value.clone();
    }
    document
}

/// Removes it in both forms.
pub fn remove(documents: &mut [Value], setting: &[&str]) {
    for document in documents {
        let path = path_in(document, setting).unwrap_or_default();
        if let Some((last, parents)) = path.split_last()
            && let Some(Value::Object(map)) = parents.iter().try_fold(document, |value, key| value.get_mut(key))
        {
            map.shift_remove(*last);
        }
    }
}

/// The place that `keys` lead to in `tree`. Makes a map of whatever stands on the way there.
pub fn place_of<'a>(tree: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    let mut node = tree;
    for key in keys {
        if !node.is_object() {
            *node = json!({});
        }
        node = &mut node[key];
    }
    node
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_and_written_in_its_document_if_there_is_one() {
        let image = keys("machine.kubelet.image");
        let label = ["machine", "nodeLabels", "example.com/tier"];
        let mut documents = vec![json!({"machine": {}}), json!({"kind": "KubeletConfig", "image": "old"})];

        set(&mut documents, &image, "new".into());
        set(&mut documents, &label, "batch".into());

        assert_eq!(
            documents[0],
            json!({"machine": {"nodeLabels": {"example.com/tier": "batch"}}})
        );
        assert_eq!(documents[1], json!({"kind": "KubeletConfig", "image": "new"}));
        assert_eq!([get(&documents, &image), get(&documents, &label)], ["new", "batch"]);
    }

    #[test]
    fn of_a_map_in_both_forms_the_document_wins_entry_by_entry() {
        let mut documents = vec![
            json!({"machine": {"env": {"A": "old", "B": "old"}}}),
            json!({"kind": "EnvironmentConfig", "variables": {"A": "new"}}),
        ];
        let [a, b] = ["machine.env.A", "machine.env.B"].map(keys);

        assert_eq!([get(&documents, &a), get(&documents, &b)], ["new", "old"]);
        remove(&mut documents, &a);
        assert_eq!(get(&documents, &a), &Value::Null);
    }
}
