//! The port at which workers reach the apiserver.

use serde_json::Value;

use super::{Objects, cluster, unusable};
use crate::pool::Pool;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Kamaji's port for a Cluster that declares none.
pub const DEFAULT_PORT: u16 = 6443;
/// The pool's own port, else the Cluster's.
///
/// Fails if the Cluster is missing, if its port is malformed, or if the Service lacks that port.
pub fn apiserver_port(pool: &Pool, objects: &Objects) -> Result<u16, Failure> {
    if let Some(port) = pool.file.network.apiserver_port {
        return Ok(port);
    }
    let cluster = cluster::required(&pool.names.cluster, objects)?;
    let declared = cluster.at("/spec/clusterNetwork/apiServerPort");
    let cluster_target = cluster::target(&pool.names.cluster, objects);
    let port = parse_port(&cluster_target, declared)?;
    // A Service of the user's own may map the ports, and Kamaji's follows a change only after a moment.
    if let Some((target, service)) = service(pool, objects)
        && port != DEFAULT_PORT
        && lacks_port(service, port)
    {
        let problem = format!("{target} has no port {port}, which {cluster_target} declares");
        let fix = "wait for Kamaji to add it, or set network.apiserverPort to the port that workers dial";
        return Err(Reason::Waiting.because(problem, fix));
    }
    Ok(port)
}

fn service<'a>(pool: &'a Pool, objects: &'a Objects) -> Option<(&'a Target, &'a Object)> {
    let target = pool.names.apiserver.as_ref()?;
    let service = objects.present(target)?;
    Some((target, service))
}

/// A hand-written Service may list no ports at all, which says nothing.
fn lacks_port(service: &Object, port: u16) -> bool {
    let ports = service.items("/spec/ports");
    !ports.is_empty() && ports.iter().all(|entry| entry["port"] != port)
}

fn parse_port(owner: &Target, value: &Value) -> Result<u16, Failure> {
    // Kamaji's provider takes 0 for "not set".
    if value.is_null() || *value == 0 {
        return Ok(DEFAULT_PORT);
    }
    let port = value.as_u64().and_then(|number| u16::try_from(number).ok());
    let why = "is not a port; correct it, or set network.apiserverPort";
    port.ok_or_else(|| unusable(owner, &value.to_string(), why))
}
