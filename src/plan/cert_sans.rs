//! Decides how the control plane's certSANs change. Helm and every pool's agent share that list.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::{Fields, Object};
use crate::render::NeededSans;

/// Holds a [`Claim`] for each address that a pool needs.
const CLAIMS_ANNOTATION: &str = "talos-reconcile/cert-sans";

/// A pool claims its address even where somebody else listed it: after a reset by Helm,
/// another pool's agent may add that address again, and must then know who else needs it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Claim {
    /// An agent put the address in the list, so an agent may take it out.
    added: bool,
    pools: BTreeSet<String>,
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
    let listed = control_plane.texts("/spec/network/certSANs");
    let before: Vec<String> = listed.into_iter().map(str::to_owned).collect();
    let claims_before = read_claims(control_plane);

    let mut after = before.clone();
    let mut claims = claims_before.clone();
    add_names(needed, &mut after);
    claim_address(needed, &mut after, &mut claims);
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
