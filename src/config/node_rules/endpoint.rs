//! The apiserver must answer at the config's endpoint: on its port, under its name, and with no proxy in between.

use kube::ResourceExt;
use url::Url;

use super::NodeConfig;
use super::config::text;
use super::join::ENDPOINT;
use crate::config::inputs::Known;
use crate::config::problems::Problems;
use crate::support::object::Fields;
use crate::support::{certificate, no_proxy};

/// Whether the cluster is known to have the endpoint's name and port. Warns if it is known to lack one.
pub fn is_served(config: &NodeConfig<'_>, endpoint: &Url, known: &Known<'_>, problems: &mut Problems) -> bool {
    let (Some(names), Some(port)) = (names_of_apiserver(known), known.port) else {
        return false;
    };
    let key = config.nearest_key(&ENDPOINT);
    if let Some(name) = endpoint.domain()
        && !certificate::covers(&names, name)
    {
        let problem = format!("has the name {name}, which the apiserver's certificate is not known to cover");
        problems.warn(&key, &problem, "correct it, or add it to the control plane's certSANs");
        return false;
    }
    let own_port = endpoint.port_or_known_default().unwrap_or_default();
    if own_port != port {
        let problem = format!("has the port {own_port}, and the cluster {port}");
        problems.warn(&key, &problem, "correct it, or set network.apiserverPort");
    }
    own_port == port
}

fn names_of_apiserver(known: &Known<'_>) -> Option<Vec<String>> {
    let control_plane = known.control_plane?;
    // Kamaji adds these two by itself.
    let service = format!(
        "{}.{}.svc",
        control_plane.name_any(),
        control_plane.namespace().unwrap_or_default()
    );
    let mut names = vec![format!("{service}.cluster.local"), service];

    names.extend(
        control_plane
            .texts("/spec/network/certSANs")
            .into_iter()
            .map(str::to_owned),
    );
    names.extend(control_plane.text("/spec/controlPlaneEndpoint/host").map(str::to_owned));
    names.extend(known.added_name.map(str::to_owned));
    Some(names)
}

pub fn warn_of_proxy(config: &NodeConfig<'_>, endpoint: &Url, problems: &mut Problems) {
    let variable = |spellings: [&'static str; 2]| {
        let mut paths = spellings.map(|name| ["machine", "env", name]).into_iter();
        paths.find(|path| !text(config.at(path)).is_empty())
    };
    let Some(proxy) = variable(["HTTPS_PROXY", "https_proxy"]) else {
        return;
    };
    let exceptions = variable(["NO_PROXY", "no_proxy"]);
    let list = exceptions.map_or("", |path| text(config.at(&path)));
    if !no_proxy::exempts(list, endpoint.as_str()) {
        let key = config.nearest_key(&exceptions.unwrap_or(proxy));
        let problem = "has the kubelet dial its apiserver through the proxy";
        let fix = "add the endpoint's host to no_proxy, or use the pool's proxy keys";
        problems.warn(&key, problem, fix);
    }
}
