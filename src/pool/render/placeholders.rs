//! What only the agent can supply to a pool's own config.

use secrecy::ExposeSecret;
use talos_config::documents::Decoded;

use crate::pool::Pool;
use crate::pool::inputs::Inputs;
use crate::support::failure::{Failure, Reason};

/// The pool's own config with the cluster's values in it. Empty for a pool that has none.
pub fn filled_config(pool: &Pool, inputs: &Inputs) -> Result<Decoded, Failure> {
    let Some(own) = &pool.machine_config else {
        return Ok(Decoded::default());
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
        ("K8S_CA_PEM", &inputs.kubernetes_ca.pem),
        ("CLUSTER_ID", tokens.cluster_id.expose_secret()),
        ("CLUSTER_SECRET", tokens.cluster_secret.expose_secret()),
        ("BOOTSTRAP_TOKEN", tokens.bootstrap.expose_secret()),
        ("RELEASE", &pool.names.release),
        ("NS", &pool.names.namespace),
    ];
    let mut problems = pool.new_problems();
    let filled = own.fill(&values, &pool.file.releases(), &mut problems);
    // Loading the pool has given the warnings.
    Reason::InvalidPool.unless_none(problems.errors)?;
    Ok(filled)
}
