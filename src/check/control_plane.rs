//! Checks that the control plane will accept a worker: its certificates and its subnets.

use ipnet::IpNet;
use jiff::Timestamp;

use super::Findings;
use crate::api::Fields;
use crate::certificate;
use crate::failure::Advice;
use crate::gather::{self, Network, Objects};
use crate::plan;
use crate::pool::Pool;

pub fn trustd(pool: &Pool, objects: &Objects, now: Timestamp, found: &mut Findings) {
    let (names, target, host) = (&pool.names, &pool.names.trustd, pool.names.host());
    let fix = if pool.file.bootstrap.pki {
        "run apply, then restart the control plane's Pods"
    } else {
        "have its issuer, usually cert-manager, reissue it"
    };
    let Some(secret) = found.read(objects.optional(target)) else {
        return;
    };
    let Some(secret) = secret else {
        let problem = format!("{target} does not exist, so workers get no Talos API certificate");
        return found.fault(Advice::new(
            problem,
            "install the parent chart, set bootstrap.pki, or name it in sources.trustdSecret",
        ));
    };
    let chain = match certificate::parse_bundle(&secret.secret_bytes("tls.crt").unwrap_or_default()) {
        Ok(chain) => chain,
        Err(error) => return found.fault(Advice::new(format!("{target}: tls.crt {error}"), fix)),
    };
    let mut judge = |is_good: bool, good: &str, bad: &str| {
        if is_good {
            found.ok(format!("{target} {good}"))
        } else {
            found.fault(Advice::new(format!("{target} {bad}"), fix))
        }
    };
    if let Some(Ok(ca)) = objects
        .present(&names.talos_ca)
        .map(|secret| gather::authority(&names.talos_ca, secret, &["tls.crt"], now))
    {
        judge(
            certificate::chains_to(&chain, &ca.certificates),
            "chains to the Talos CA",
            "is not signed by the Talos CA that workers trust",
        );
    }
    let (leaf, end) = (&chain[0], chain[0].not_after.strftime("%F"));
    judge(
        leaf.covers(&host),
        &format!("covers {host}"),
        &format!("does not cover {host}, which workers dial"),
    );
    if leaf.is_in_date(now) && leaf.ends_soon(now) {
        found.warning(Advice::new(format!("{target} expires on {end}"), fix));
    } else {
        judge(
            leaf.is_in_date(now),
            &format!("is good until {end}"),
            &format!(
                "is not in date: it runs from {} until {end}",
                leaf.not_before.strftime("%F")
            ),
        );
    }
}

pub fn cert_sans(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let names = &pool.names;
    // The inputs' findings already say why one of these is absent.
    let (Some(control_plane), Ok(network), Ok(address)) = (
        objects.present(&names.control_plane),
        Network::of(pool, objects),
        gather::apiserver_address(pool, objects),
    ) else {
        return;
    };
    let change = plan::cert_sans::plan(
        control_plane,
        &names.pool,
        &names.host_aliases(&network.dns_domain),
        address,
    );
    match change
        .map(|change| change.added().join(", "))
        .filter(|missing| !missing.is_empty())
    {
        Some(missing) => found.fault(Advice::new(
            format!("the certSANs of {} lack {missing}", names.control_plane),
            "run apply",
        )),
        None => found.ok("the certSANs cover the apiserver's names and address"),
    }
}

pub fn subnets(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &pool.names.cluster;
    let (Ok(cluster), Ok(network)) = (objects.optional(target), Network::of(pool, objects)) else {
        return;
    };
    let Some(cluster) = cluster else {
        return found.warning(Advice::new(
            format!("{target} does not exist, so its subnets are unknown"),
            "create it, or name it in sources.cluster",
        ));
    };
    for (part, key, used) in [
        ("pods", "podSubnets", &network.pod_subnets),
        ("services", "serviceSubnets", &network.service_subnets),
    ] {
        let declared = Network::declared(cluster, part);
        if declared
            .iter()
            .map(|block| block.parse::<IpNet>().ok())
            .eq(used.iter().copied().map(Some))
        {
            found.ok(format!("the subnets for {part} are those of {target}"));
        } else if !declared.is_empty() {
            let problem = format!("network.{key} differs from the {} of {target}", declared.join(", "));
            found.warning(Advice::new(
                problem,
                "remove that key, or workers may derive the wrong cluster addresses",
            ));
        }
    }
}
