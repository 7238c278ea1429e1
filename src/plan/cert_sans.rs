//! Decides how the control plane's certSANs change. Helm and every pool's agent share that list.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::{Fields, Object};

/// Holds a [`Claim`] for each address that a pool needs.
const CLAIMS: &str = "talos-reconcile/cert-sans";
const LIST: &str = "/spec/network/certSANs";

/// A pool claims its address even where somebody else listed it: after a reset by Helm,
/// another pool's agent may add that address again, and must then know who else needs it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Claim {
    /// An agent put the address in the list, so an agent may take it out.
    added: bool,
    pools: BTreeSet<String>,
}

type Claims = BTreeMap<String, Claim>;

#[derive(Debug)]
pub struct Change {
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub patch: Value,
}

pub fn plan(control_plane: &Object, pool: &str, aliases: &[String], address: IpAddr) -> Option<Change> {
    let before: Vec<String> = control_plane.texts(LIST).into_iter().map(str::to_owned).collect();
    // Unreadable claims count as none, so that nothing is removed on a guess.
    let old_claims: Claims = control_plane
        .annotation(CLAIMS)
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let (mut after, mut claims, own) = (before.clone(), old_claims.clone(), address.to_string());
    after.extend(
        aliases
            .iter()
            .filter(|alias| !before.iter().any(|entry| entry.eq_ignore_ascii_case(alias)))
            .cloned(),
    );
    let claim = claims.entry(own.clone()).or_default();
    claim.pools.insert(pool.to_owned());
    if !before.iter().any(|entry| entry.parse() == Ok(address)) {
        after.push(own.clone());
        claim.added = true;
    }
    claims.retain(|claimed, Claim { added, pools }| {
        if *claimed != own && pools.remove(pool) && pools.is_empty() && *added {
            after.retain(|entry| entry != claimed);
        }
        !pools.is_empty()
    });
    let mut patch = json!({});
    if claims != old_claims {
        patch["metadata"]["annotations"][CLAIMS] = json!(claims).to_string().into();
    }
    if after != before {
        patch["spec"]["network"]["certSANs"] = json!(after);
    }
    (patch != json!({})).then_some(Change { before, after, patch })
}

impl Change {
    pub fn added(&self) -> Vec<&str> {
        difference(&self.after, &self.before)
    }

    pub fn describe(&self) -> String {
        let parts = [("add", self.added()), ("remove", difference(&self.before, &self.after))];
        let parts = parts
            .iter()
            .filter(|(_, entries)| !entries.is_empty())
            .map(|(verb, entries)| format!("{verb} {}", entries.join(", ")));
        let text = parts.collect::<Vec<_>>().join(" and ");
        if text.is_empty() {
            "note this pool's address on the control plane".to_owned()
        } else {
            format!("{text} in the certSANs")
        }
    }
}

fn difference<'a>(entries: &'a [String], without: &[String]) -> Vec<&'a str> {
    entries
        .iter()
        .filter(|entry| !without.contains(entry))
        .map(String::as_str)
        .collect()
}
