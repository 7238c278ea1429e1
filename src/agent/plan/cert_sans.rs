//! Decides how the control plane's certSANs change. Helm and every pool's agent share that list.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::MANAGER;
use crate::config::pool::file::CertSans;
use crate::config::render::NeededSans;
use crate::support::certificate;
use crate::support::failure::Advice;
use crate::support::object::{Fields, Object};

/// Where the control plane holds the list.
pub const LIST: &str = "/spec/network/certSANs";
/// Holds a [`Claim`] for each address that a pool needs.
const CLAIMS_ANNOTATION: &str = "talos-reconcile/cert-sans";
/// How often `auto` writes a list again that somebody has reset. Each write restarts the control plane twice.
const MOST_RESETS: u32 = 2;

/// A pool claims its address even where somebody else listed it: after a reset by Helm,
/// another pool's agent may add that address again, and must then know who else needs it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Claim {
    /// An agent put the address in the list, so an agent may take it out.
    added: bool,
    pools: BTreeSet<String>,
    /// How often the entries for this address had to be put back.
    #[serde(default, skip_serializing_if = "is_zero")]
    resets: u32,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// By address.
type Claims = BTreeMap<String, Claim>;

/// One write to the control plane.
pub struct CertSansChange<'a> {
    /// The state that the write expects.
    pub control_plane: &'a Object,
    pub edit: ListEdit,
    /// A merge patch of the list, the claims or both.
    pub patch: Value,
}

/// The list before and after a write. They are equal where only the claims change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListEdit {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl ListEdit {
    /// The entries that the list lacked.
    pub fn added(&self) -> Vec<&str> {
        difference(&self.after, &self.before)
    }

    /// The addresses that no pool needs any more.
    pub fn removed(&self) -> Vec<&str> {
        difference(&self.before, &self.after)
    }
}

/// Appends what the pool needs, and removes an address of the agents' own once its last pool has moved.
pub fn plan<'a>(needed: &NeededSans, control_plane: &'a Object) -> Option<CertSansChange<'a>> {
    if why_left_alone(needed, control_plane).is_some() {
        return None;
    }
    let listed = control_plane.texts(LIST);
    let before: Vec<String> = listed.into_iter().map(str::to_owned).collect();
    let claims_before = read_claims(control_plane);

    let mut after = before.clone();
    let mut claims = claims_before.clone();
    add_names(needed, &mut after);
    claim_address(needed, &mut after, &mut claims);
    // A list that an agent wrote last lacks an entry only because the pool has changed.
    if after != before && !was_last_written_by_us(control_plane) {
        count_reset(needed, &claims_before, &mut claims);
    }
    release_old_addresses(needed, &mut after, &mut claims);
    if after == before && claims == claims_before {
        return None;
    }

    let mut patch = json!({});
    if claims != claims_before {
        patch["metadata"]["annotations"][CLAIMS_ANNOTATION] = json!(claims).to_string().into();
    }
    if after != before {
        patch["spec"]["network"]["certSANs"] = json!(after);
    }
    Some(CertSansChange {
        control_plane,
        edit: ListEdit { before, after },
        patch,
    })
}

/// Why the agent does not write this list, if it does not.
pub fn why_left_alone(needed: &NeededSans, control_plane: &Object) -> Option<String> {
    match needed.policy {
        CertSans::Always => return None,
        CertSans::Never => return Some("certSANs is never".to_owned()),
        CertSans::Auto => {}
    }
    if let Some(manager) = applying_manager(control_plane) {
        return Some(format!("{manager} holds the list by server-side apply"));
    }
    let claims = read_claims(control_plane);
    let resets = claims.get(&needed.address.to_string())?.resets;
    (resets >= MOST_RESETS).then(|| "another writer keeps resetting the list".to_owned())
}

/// What is wrong, if the list lacks an entry that workers need.
pub fn missing_essential(needed: &NeededSans, control_plane: &Object) -> Option<Advice> {
    let host = needed.essential.as_ref()?;
    if certificate::covers(&control_plane.texts(LIST), host) {
        return None;
    }
    let name = control_plane.name_any();
    let problem = format!("the certSANs of the control plane {name} lack {host}, which workers dial");
    let fix = match why_left_alone(needed, control_plane) {
        Some(why) => format!("add it where the control plane is defined, since {why}"),
        None => "run apply".to_owned(),
    };
    Some(Advice::new(problem, fix))
}

/// Our write would make that manager's next apply fail with a conflict.
fn applying_manager(control_plane: &Object) -> Option<&str> {
    let mut appliers = list_managers(control_plane).filter(|entry| entry.operation.as_deref() == Some("Apply"));
    appliers.find_map(|entry| entry.manager.as_deref().filter(|manager| *manager != MANAGER))
}

/// The list is atomic, so whoever changes it takes it from all earlier managers.
fn was_last_written_by_us(control_plane: &Object) -> bool {
    list_managers(control_plane).any(|entry| entry.manager.as_deref() == Some(MANAGER))
}

fn list_managers(control_plane: &Object) -> impl Iterator<Item = &ManagedFieldsEntry> {
    let has_list = |fields: &FieldsV1| fields.0.pointer("/f:spec/f:network/f:certSANs").is_some();
    let entries = control_plane.managed_fields().iter();
    entries.filter(move |entry| entry.fields_v1.as_ref().is_some_and(has_list))
}

/// A pool that has already claimed its address had every entry in the list once.
fn count_reset(needed: &NeededSans, claims_before: &Claims, claims: &mut Claims) {
    let address = needed.address.to_string();
    let had_claimed = claims_before
        .get(&address)
        .is_some_and(|claim| claim.pools.contains(&needed.pool));
    if let Some(claim) = claims.get_mut(&address)
        && had_claimed
        && needed.policy == CertSans::Auto
    {
        claim.resets += 1;
    }
}

/// Unreadable claims count as none, so that nothing is removed on a guess.
fn read_claims(control_plane: &Object) -> Claims {
    let text = control_plane.annotation(CLAIMS_ANNOTATION).unwrap_or_default();
    serde_json::from_str(text).unwrap_or_default()
}

fn add_names(needed: &NeededSans, list: &mut Vec<String>) {
    for name in &needed.names {
        let is_listed = list.iter().any(|entry| entry.eq_ignore_ascii_case(name));
        if !is_listed {
            list.push(name.clone());
        }
    }
}

fn claim_address(needed: &NeededSans, list: &mut Vec<String>, claims: &mut Claims) {
    let claim = claims.entry(needed.address.to_string()).or_default();
    claim.pools.insert(needed.pool.clone());
    // Parsed, because an IPv6 address has many spellings.
    let is_listed = list.iter().any(|entry| entry.parse() == Ok(needed.address));
    if !is_listed {
        list.push(needed.address.to_string());
        claim.added = true;
    }
}

fn release_old_addresses(needed: &NeededSans, list: &mut Vec<String>, claims: &mut Claims) {
    let current_address = needed.address.to_string();
    for (address, claim) in claims.iter_mut() {
        if *address == current_address {
            continue;
        }
        let was_ours = claim.pools.remove(&needed.pool);
        if was_ours && claim.pools.is_empty() && claim.added {
            list.retain(|entry| entry != address);
        }
    }
    claims.retain(|_, claim| !claim.pools.is_empty());
}

fn difference<'a>(entries: &'a [String], without: &[String]) -> Vec<&'a str> {
    let remaining = entries.iter().filter(|entry| !without.contains(entry));
    remaining.map(String::as_str).collect()
}
