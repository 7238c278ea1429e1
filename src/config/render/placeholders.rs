//! What only the agent can supply to a pool's own config.

use secrecy::ExposeSecret;

use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::config::pool::machine_config::Filled;
use crate::config::problems::Problems;

/// The pool's own config with the cluster's values in it. Empty for a pool that has none.
pub fn filled_config(pool: &Pool, inputs: &Inputs) -> Filled {
    let Some(own) = &pool.machine_config else {
        return Filled::default();
    };
    let tokens = &inputs.tokens;
    let address = inputs.address.to_string();
    let nameserver = inputs.nameservers.first().map(ToString::to_string).unwrap_or_default();
    let values = [
        ("SVC_IP", address.as_str()),
        ("COREDNS_IP", &nameserver),
        ("TALOS_TOKEN", tokens.machine.expose_secret()),
        ("TALOS_CA_B64", inputs.workers_talos_ca()),
        ("K8S_CA_B64", &inputs.kubernetes_ca.base64),
        ("CLUSTER_ID", tokens.cluster_id.expose_secret()),
        ("CLUSTER_SECRET", tokens.cluster_secret.expose_secret()),
        ("BOOTSTRAP_TOKEN", tokens.bootstrap.expose_secret()),
        ("RELEASE", &pool.names.release),
        ("NS", &pool.names.namespace),
    ];
    // Loading the pool has reported these, and the whole config is decoded again when it is judged.
    own.fill(&values, &pool.file, &mut Problems::default())
}
