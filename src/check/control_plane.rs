//! Checks that the control plane will accept a worker: its certificates and its subnets.

use ipnet::IpNet;
use jiff::Timestamp;

use super::Findings;
use crate::api::{Fields, Target};
use crate::certificate::{self, Certificate};
use crate::gather::{self, KAMAJI_SUBNETS, Network, Objects};
use crate::plan::cert_sans;
use crate::pool::Pool;
use crate::render::NeededSans;

/// Checks the certificate that trustd shows a worker, as the worker would.
pub fn trustd(pool: &Pool, objects: &Objects, now: Timestamp, found: &mut Findings) {
    let target = &pool.names.trustd;
    let Some(secret) = found.or_report(objects.optional(target)) else {
        return;
    };
    let Some(secret) = secret else {
        found.fault(
            format!("{target} does not exist, so workers get no Talos API certificate"),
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
    dialled_name(pool, objects, leaf, fix, found);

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

/// Checks the list for what workers need, and says whether `apply` would add to it. It needs no token and no CA.
pub fn cert_sans(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &pool.names.control_plane;
    let (Some(control_plane), Ok(network), Ok(address)) = (
        objects.present(target),
        Network::of(pool, objects),
        gather::apiserver_address(pool, objects),
    ) else {
        return;
    };
    let needed = NeededSans::new(pool, &network, address);
    let change = cert_sans::plan(&needed, control_plane);
    let missing = change.as_ref().map(|change| change.edit.added()).unwrap_or_default();

    if let Some(essential) = cert_sans::missing_essential(&needed, control_plane) {
        found.fault(essential.problem, essential.fix);
    } else if let Some(why) = cert_sans::why_left_alone(&needed, control_plane) {
        found.ok(format!(
            "workers need no further certSANs, and none are added because {why}"
        ));
    } else if missing.is_empty() {
        found.ok("the certSANs cover the apiserver's names and address");
    } else {
        let missing = missing.join(", ");
        let problem = format!("the certSANs of {target} lack {missing}, though workers can join without");
        found.warning(problem, "run apply, or set `certSANs: never`");
    }
}

/// Compares the subnets that workers get with those that the control plane has from the Cluster.
pub fn subnets(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &pool.names.cluster;
    let (Ok(cluster), Ok(network)) = (objects.optional(target), Network::of(pool, objects)) else {
        return;
    };
    let Some(cluster) = cluster else {
        found.warning(
            format!("{target} does not exist, so its subnets are unknown"),
            "create it, or name it in sources.cluster",
        );
        return;
    };
    let kamaji = KAMAJI_SUBNETS;
    let parts = [
        ("pods", "podSubnets", &network.pod_subnets, kamaji.pods),
        ("services", "serviceSubnets", &network.service_subnets, kamaji.services),
    ];
    for (part, key, used, default) in parts {
        let mut blocks = Network::declared(cluster, part);
        if blocks.is_empty() {
            blocks.push(default);
        }
        let parsed: Result<Vec<IpNet>, _> = blocks.iter().map(|block| block.parse()).collect();
        if parsed.as_ref() == Ok(used) {
            found.ok(format!("the subnets for {part} are those of {target}"));
        } else {
            found.warning(
                format!("network.{key} differs from the {} of {target}", blocks.join(", ")),
                "remove that key, or workers may derive the wrong cluster addresses",
            );
        }
    }
}
