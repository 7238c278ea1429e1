//! Checks trustd, which signs each worker's certificate for the Talos API. Without it Talos never finishes its boot.

use std::fmt::Display;

use jiff::Timestamp;
use serde_json::Value;
use talos_config::judge::{Join, TrustdBy};

use super::{Finding, Found, Scene, State};
use crate::agent::gather::trustd::{Restart, require_restarted};
use crate::agent::probe::TRUSTD_PORT;
use crate::pool::inputs::Authority;
use crate::support::certificate::{self, Certificate};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// What becomes of a worker that trustd does not serve, although its Node is Ready.
pub const CONSEQUENCE: &str = "so workers never end their boot, and reboot after 70 minutes";

/// Checks that the control plane runs a signer, whose certificate a worker with this `join` would accept.
pub fn examine(scene: &Scene<'_>, join: Option<&Join>) -> Vec<Finding> {
    let Ok(control_plane) = scene.facts.control_plane else {
        return Vec::new();
    };
    let mut findings = vec![sidecar(&scene.names.control_plane, control_plane)];
    findings.extend(restart(scene));
    findings.extend(
        secret(scene, control_plane, join).unwrap_or_else(|failure| Finding::of_failure(&failure, State::Broken)),
    );
    findings
}

fn secret(scene: &Scene<'_>, control_plane: &Object, join: Option<&Join>) -> Found {
    let target = &scene.names.trustd;
    // Unless the control plane mounts this Secret, the signer may well show another.
    let volumes = control_plane.items("/spec/deployment/extraVolumes");
    let is_mounted = volumes
        .iter()
        .any(|volume| volume.to_string().contains(&format!("\"{}\"", target.name)));
    let mounts_others = !is_mounted && !volumes.is_empty();
    let at_stake = if is_mounted { State::Broken } else { State::Unknown };

    let Some(secret) = scene.objects.optional(target)? else {
        if !scene.subject.has_file && !is_mounted {
            let problem = format!("trustd's certificate is not in {target}, so it was not checked");
            return Ok(vec![Finding::unknown(
                problem,
                "give `check` a pool file that names it in sources.trustdSecret",
            )]);
        }
        let fix = "install the parent chart, set bootstrap.pki, or name it in sources.trustdSecret";
        return Ok(vec![
            Finding::fault(format!("{target} does not exist, {CONSEQUENCE}"), fix).showing(at_stake),
        ]);
    };
    let mut findings = Vec::new();
    if mounts_others {
        let problem = format!("the control plane mounts other volumes than {target}, so trustd may show another");
        findings.push(Finding::unknown(problem, "name its Secret in sources.trustdSecret"));
    }

    let is_ours = scene.subject.pool.file.bootstrap.pki;
    let fix = if is_ours {
        "run apply"
    } else {
        "have its issuer, usually cert-manager, reissue it"
    };
    let fault = |words: &str| Finding::fault(format!("{target} {words}"), fix);
    for judgement in judge(scene, secret, join) {
        match judgement {
            Judgement::Good(words) => findings.push(Finding::holds(format!("{target} {words}"))),
            Judgement::GoodForNow(words) => {
                findings.push(Finding::warning(format!("{target} {words}"), fix).showing(State::Holds));
            }
            Judgement::Bad(words) => findings.push(fault(&words).showing(at_stake)),
            Judgement::Useless(words) => findings.push(fault(&words).breaking_if(!mounts_others)),
            Judgement::Lacks(input) => findings.extend(Finding::of_failure(&input, State::Unknown)),
        }
    }
    Ok(findings)
}

fn judge(scene: &Scene<'_>, secret: &Object, join: Option<&Join>) -> Vec<Judgement> {
    let chain = match certificate::parse_bundle(&secret.secret_bytes("tls.crt").unwrap_or_default()) {
        Ok(chain) => chain,
        Err(error) => return vec![Judgement::Bad(format!("is unusable: tls.crt {error}"))],
    };
    let mut judgements = vec![issuer(&chain, scene.facts.talos_ca.clone(), scene.now)];
    judgements.extend(join.and_then(|join| dialled_name(join, &chain[0])));
    judgements.push(dates(&chain[0], scene.now));
    let key = secret.secret_bytes("tls.key").unwrap_or_default();
    if certificate::has_key(&chain[0], &key) == Some(false) {
        judgements.push(Judgement::Useless(
            "has a key that is not its certificate's, so trustd does not start".to_owned(),
        ));
    }
    judgements
}

/// The Secrets say what trustd serves only once it has restarted with them.
fn restart(scene: &Scene<'_>) -> Vec<Finding> {
    let Scene {
        names, objects, facts, ..
    } = scene;
    // The template's step reports these if they are unusable.
    let (Ok(ca), Ok(tokens)) = (&facts.talos_ca, &facts.tokens) else {
        return Vec::new();
    };
    match Restart::of(names, objects, ca, tokens, false) {
        Restart::NotNeeded => Vec::new(),
        Restart::Due(_) => {
            let problem = "trustd has not been restarted since its CA, token or certificate changed";
            vec![Finding::fault(problem, "run apply").showing(State::Unknown)]
        }
        Restart::AskedFor(annotation) => match require_restarted(names, objects, &annotation) {
            Ok(()) => vec![Finding::ok(
                "trustd has restarted since its CA, token or certificate changed",
            )],
            Err(failure) => Finding::of_failure(&failure, State::Unknown),
        },
    }
}

fn sidecars(control_plane: &Object) -> impl Iterator<Item = &Value> {
    let lists = [
        "/spec/deployment/extraContainers",
        "/spec/deployment/extraInitContainers",
    ];
    lists.into_iter().flat_map(|list| control_plane.items(list))
}

fn ports_of(container: &Value) -> impl Iterator<Item = &Value> {
    container["ports"].as_array().into_iter().flatten()
}

fn is_signer(container: &Value) -> bool {
    let label = format!("{} {}", container["name"], container["image"]);
    ports_of(container).any(|port| port["containerPort"] == TRUSTD_PORT)
        || label.contains("signer")
        || label.contains("trustd")
}

/// Checks that this `entry` of the Service's ports leads to the signer.
pub fn behind_port(scene: &Scene<'_>, entry: &Value) -> Finding {
    let service = &scene.names.service;
    let containers = scene
        .facts
        .control_plane
        .iter()
        .flat_map(|control_plane| sidecars(control_plane));
    let declared: Vec<&Value> = containers
        .filter(|container| is_signer(container))
        .flat_map(ports_of)
        .collect();
    let target = entry.get("targetPort").unwrap_or(&entry["port"]);

    let is_declared = declared
        .iter()
        .any(|port| port["containerPort"] == *target || port["name"] == *target);
    if is_declared || *target == TRUSTD_PORT {
        return Finding::holds(format!("{service} has trustd's port {TRUSTD_PORT}"));
    }
    let problem = format!("trustd's port in {service} leads to {target}, which is no port of the signer");
    let fix = "correct its targetPort, or declare that port on the sidecar";
    // A container may listen on a number that it does not declare.
    if declared.is_empty() && target.is_number() {
        return Finding::unknown(problem, fix);
    }
    Finding::broken(format!("{problem}, {CONSEQUENCE}"), fix)
}

fn sidecar(target: &Target, control_plane: &Object) -> Finding {
    if sidecars(control_plane).any(is_signer) {
        Finding::ok(format!("{target} has the signer's sidecar"))
    } else {
        Finding::broken(
            format!("{target} has no signer's sidecar, {CONSEQUENCE}"),
            "add talos-csr-signer to its spec.deployment.extraContainers",
        )
    }
}

/// What a worker would make of one side of the certificate. The words follow the Secret's name.
enum Judgement {
    Good(String),
    GoodForNow(String),
    /// Wrong for this pool. If nothing shows that trustd serves it, it may be meant for another use.
    Bad(String),
    /// Wrong for any use.
    Useless(String),
    /// Why there is nothing to compare it with.
    Lacks(Failure),
}

/// Whether workers trust the CA that signed it, and will still once a rotation is over.
fn issuer(chain: &[Certificate], authority: Result<Authority, Failure>, now: Timestamp) -> Judgement {
    let mut roots = match authority {
        Ok(authority) => authority.certificates,
        Err(failure) => return Judgement::Lacks(failure),
    };
    let is_signers = certificate::chains_to(chain, &roots[..1]);
    roots.retain(|root| root.is_in_date(now));
    if !certificate::chains_to(chain, &roots) {
        Judgement::Bad("is not signed by the Talos CA that workers trust".to_owned())
    } else if is_signers {
        Judgement::Good("chains to the Talos CA".to_owned())
    } else {
        let words = "is signed by a later certificate of the Talos CA, and fails once that is dropped";
        Judgement::GoodForNow(words.to_owned())
    }
}

/// Whether it covers what workers dial. `None` for a template that is too broken to tell.
fn dialled_name(join: &Join, leaf: &Certificate) -> Option<Judgement> {
    let host = join.endpoint.as_ref()?.host_str()?;
    let has_name = certificate::covers(&leaf.dns_names, host);
    let has_address = join.address.is_some_and(|address| leaf.addresses.contains(&address));
    let verdict = |dialled: &dyn Display, is_covered: bool| {
        if is_covered {
            Judgement::Good(format!("covers {dialled}"))
        } else {
            Judgement::Bad(format!("does not cover {dialled}, which workers dial"))
        }
    };
    let doubt = |problem: &str, fix: &str| Judgement::Lacks(Reason::UnusableInput.because(problem, fix));

    Some(match (join.trustd_by, join.address) {
        (TrustdBy::Name, _) => verdict(&host, has_name),
        (TrustdBy::Address, Some(address)) => verdict(&address, has_address),
        (TrustdBy::Address, None) => doubt(
            "this Talos dials trustd by its address, which only DNS knows",
            "make sure that trustd's certificate covers it",
        ),
        (TrustdBy::Either, _) if has_name && has_address => verdict(&host, true),
        (TrustdBy::Either, _) => doubt(
            "nothing says whether this Talos dials trustd by name or by address, and its certificate lacks one",
            "give `check` a pool file that has talos.version",
        ),
    })
}

fn dates(leaf: &Certificate, now: Timestamp) -> Judgement {
    let start = leaf.not_before.strftime("%F");
    let end = leaf.not_after.strftime("%F");
    if !leaf.is_in_date(now) {
        Judgement::Useless(format!("is not in date: it runs from {start} until {end}"))
    } else if leaf.ends_soon(now) {
        Judgement::GoodForNow(format!("expires on {end}"))
    } else {
        Judgement::Good(format!("is good until {end}"))
    }
}
