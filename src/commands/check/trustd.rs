//! Checks trustd, which signs each worker's certificate for the Talos API. Without it Talos never finishes its boot.

use jiff::Timestamp;
use serde_json::Value;

use super::{Findings, Subject};
use crate::agent::gather::{self, Objects};
use crate::config::pool::Pool;
use crate::support::certificate::{self, Certificate};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Talos dials this port, and no setting changes it.
pub const PORT: u16 = 50001;
/// What becomes of a worker that trustd does not serve, although its Node is Ready.
pub const CONSEQUENCE: &str = "so workers never end their boot, and reboot after 70 minutes";

/// Checks that the control plane's Pods run a signer.
pub fn sidecar(target: &Target, control_plane: &Object, found: &mut Findings) {
    let is_signer = |container: &Value| {
        let mut ports = container["ports"].as_array().into_iter().flatten();
        let label = format!("{} {}", container["name"], container["image"]);
        ports.any(|port| port["containerPort"] == PORT) || label.contains("signer") || label.contains("trustd")
    };
    let lists = [
        "/spec/deployment/extraContainers",
        "/spec/deployment/extraInitContainers",
    ];
    if lists.iter().flat_map(|list| control_plane.items(list)).any(is_signer) {
        found.ok(format!("{target} has the signer's sidecar"));
    } else {
        found.broken_step(
            format!("{target} has no signer's sidecar, {CONSEQUENCE}"),
            "add talos-csr-signer to its spec.deployment.extraContainers",
        );
    }
}

/// Checks the certificate that trustd shows a worker, as the worker would.
pub fn certificate(subject: &Subject, objects: &Objects, now: Timestamp, found: &mut Findings) {
    let pool = &subject.pool;
    let target = &pool.names.trustd;
    let Some(secret) = found.or_report(objects.optional(target)) else {
        return;
    };
    // Without a pool file its name is a guess.
    if secret.is_none() && !subject.has_file {
        return;
    }
    let Some(secret) = secret else {
        found.fault(
            format!("{target} does not exist, {CONSEQUENCE}"),
            "install the parent chart, set bootstrap.pki, or name it in sources.trustdSecret",
        );
        return;
    };
    let fix = if pool.file.bootstrap.pki {
        "run apply, then restart the control plane's Pods"
    } else {
        "have its issuer, usually cert-manager, reissue it"
    };
    let chain = match certificate::parse_bundle(&secret.secret_bytes("tls.crt").unwrap_or_default()) {
        Ok(chain) => chain,
        Err(error) => {
            found.fault(format!("{target}: tls.crt {error}"), fix);
            return;
        }
    };

    if let Some(roots) = talos_roots(pool, objects, now) {
        issuer(target, &chain, roots, now, fix, found);
    }

    let leaf = &chain[0];
    if subject.has_file {
        dialled_name(pool, objects, leaf, fix, found);
    }

    let start = leaf.not_before.strftime("%F");
    let end = leaf.not_after.strftime("%F");
    if !leaf.is_in_date(now) {
        found.fault(
            format!("{target} is not in date: it runs from {start} until {end}"),
            fix,
        );
    } else if leaf.ends_soon(now) {
        found.warning(format!("{target} expires on {end}"), fix);
    } else {
        found.ok(format!("{target} is good until {end}"));
    }
}

/// Checks that workers trust the CA that signed trustd's certificate, and will still once a rotation is over.
fn issuer(
    target: &Target,
    chain: &[Certificate],
    mut roots: Vec<Certificate>,
    now: Timestamp,
    fix: &str,
    found: &mut Findings,
) {
    let is_signers = certificate::chains_to(chain, &roots[..1]);
    roots.retain(|root| root.is_in_date(now));
    if !certificate::chains_to(chain, &roots) {
        found.fault(
            format!("{target} is not signed by the Talos CA that workers trust"),
            fix,
        );
    } else if is_signers {
        found.ok(format!("{target} chains to the Talos CA"));
    } else {
        let problem =
            format!("{target} is signed by a later certificate of the Talos CA, and fails once that is dropped");
        found.warning(problem, fix);
    }
}

/// Checks that trustd's certificate covers what this pool's Talos dials.
fn dialled_name(pool: &Pool, objects: &Objects, leaf: &Certificate, fix: &str, found: &mut Findings) {
    let target = &pool.names.trustd;
    let (dialled, is_covered) = if pool.file.dials_trustd_by_address() {
        // The inputs' findings already say why there is no address.
        let Ok(address) = gather::apiserver_address(pool, objects) else {
            return;
        };
        (address.to_string(), leaf.addresses.contains(&address))
    } else {
        let host = pool.names.host();
        let is_covered = leaf.covers(&host);
        (host, is_covered)
    };

    if is_covered {
        found.ok(format!("{target} covers {dialled}"));
    } else {
        let talos = pool.file.talos_version();
        let problem = format!("{target} does not cover {dialled}, which workers dial on Talos {talos}");
        found.fault(problem, fix);
    }
}

/// `None` if the Talos CA is unusable, which the inputs' findings already say.
fn talos_roots(pool: &Pool, objects: &Objects, now: Timestamp) -> Option<Vec<Certificate>> {
    let target = &pool.names.talos_ca;
    let key = pool.file.sources.keys.talos_ca();
    let authority = gather::authority(target, objects.present(target)?, &key, now).ok()?;
    Some(authority.certificates)
}
