//! Decides what is added to the control plane's certSANs. Each change restarts it, and Helm shares that list.

use std::net::IpAddr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::kube::MANAGER;
use crate::pool::file::CertSans;
use crate::pool::render::NeededSans;
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

/// Where the control plane holds the list.
pub const LIST: &str = "/spec/network/certSANs";

/// One write to the control plane.
pub struct CertSansChange {
    pub edit: ListEdit,
    /// A merge patch of the list.
    pub patch: Value,
}

/// The list before a write, and what that appends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListEdit {
    pub before: Vec<String>,
    pub added: Vec<String>,
}

impl ListEdit {
    /// The whole new list.
    pub fn after(&self) -> Vec<&String> {
        self.before.iter().chain(&self.added).collect()
    }
}

/// Appends what the pool needs. Fails if workers need an entry in a list that the agent must leave alone.
pub fn plan(needed: &NeededSans, control_plane: &Object) -> Result<Option<CertSansChange>, Failure> {
    if let Some(host) = &needed.essential
        && let Some(why) = why_left_alone(needed.policy, control_plane)
    {
        let name = control_plane.name_any();
        let problem = format!("the certSANs of the control plane {name} lack {host}, which workers dial");
        let fix = format!("add it where the control plane is defined, since {why}");
        return Err(Reason::UnusableInput.because(problem, fix));
    }

    let mut wanted = Vec::new();
    if needed.policy == CertSans::Always {
        wanted.extend(&needed.optional);
    }
    wanted.extend(&needed.essential);

    let mut edit = ListEdit {
        before: control_plane.texts(LIST).into_iter().map(str::to_owned).collect(),
        added: Vec::new(),
    };
    for entry in wanted {
        if !edit.after().iter().any(|listed| is_same(listed, entry)) {
            edit.added.push(entry.clone());
        }
    }
    if edit.added.is_empty() {
        return Ok(None);
    }
    Ok(Some(CertSansChange {
        patch: json!({"spec": {"network": {"certSANs": edit.after()}}}),
        edit,
    }))
}

/// An IPv6 address has many spellings.
fn is_same(one: &str, other: &str) -> bool {
    let address = one.parse::<IpAddr>();
    one.eq_ignore_ascii_case(other) || (address.is_ok() && address == other.parse())
}

fn why_left_alone(policy: CertSans, control_plane: &Object) -> Option<String> {
    match policy {
        CertSans::Always => None,
        CertSans::Never => Some("certSANs is never".to_owned()),
        CertSans::Auto => {
            // Our write would make that manager's next apply fail with a conflict.
            let applier = list_managers(control_plane).find(|entry| entry.operation.as_deref() == Some("Apply"))?;
            Some(format!(
                "{} holds the list by server-side apply",
                applier.manager.as_ref()?
            ))
        }
    }
}

/// The entries that the control plane's owner has listed. Once an agent has written the list, nothing tells which.
pub fn owners_entries(control_plane: &Object) -> Vec<&str> {
    // The list is atomic, so whoever changes it takes it from all earlier managers.
    if list_managers(control_plane).all(|entry| entry.manager.as_deref() == Some(MANAGER)) {
        return Vec::new();
    }
    control_plane.texts(LIST)
}

fn list_managers(control_plane: &Object) -> impl Iterator<Item = &ManagedFieldsEntry> {
    let has_list = |fields: &FieldsV1| fields.0.pointer("/f:spec/f:network/f:certSANs").is_some();
    let entries = control_plane.managed_fields().iter();
    entries.filter(move |entry| entry.fields_v1.as_ref().is_some_and(has_list))
}
