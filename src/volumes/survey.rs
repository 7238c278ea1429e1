//! Finds what stands between a driver's volumes and their deletion.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use kube::ResourceExt;
use serde::Serialize;

use crate::kube::{Api, ApiError};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// The Proxmox driver documents this, but from v0.18 deletes the disk all the same. So its claim must stay.
const LIFECYCLE_ANNOTATION: &str = "csi.proxmox.sinextra.dev/lifecycle";

/// One `PersistentVolume`, with all that an operator needs to find its disk later.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Volume {
    name: String,
    handle: String,
    /// As `namespace/name`.
    claim: Option<String>,
    #[serde(skip)]
    claim_uid: Option<String>,
    /// Its reclaim policy or an annotation asks to keep the disk, so it is left alone.
    #[serde(skip)]
    pub is_retained: bool,
}

/// An object to delete.
pub struct ToDelete {
    pub target: Target,
    pub uid: String,
    is_terminating: bool,
}

/// The driver's volumes. Fails rather than take a list that failed for an empty one.
pub async fn volumes(tenant: &Api, driver: &str) -> Result<Vec<Volume>, ApiError> {
    let keep = |volume: &Object| {
        let is_drivers = volume.text("/spec/csi/driver") == Some(driver);
        is_drivers.then(|| Volume::of(volume))
    };
    tenant.list(&kinds::VOLUME.all_in(""), "", keep).await
}

/// What has yet to be deleted, in the order in which it must be.
///
/// Classes go first, so that a `StatefulSet` cannot have a new disk made. Claims go before Pods, so that
/// a recreated Pod cannot take its claim back.
pub async fn to_delete(tenant: &Api, driver: &str, volumes: &[Volume]) -> Result<Vec<ToDelete>, ApiError> {
    let classes = classes_of(tenant, driver).await?;
    let claims = claims_to_release(tenant, volumes).await?;
    let pods = pods_mounting(tenant, &claims).await?;

    let mut all = classes;
    all.extend(claims);
    all.extend(pods);
    all.retain(|object| !object.is_terminating);
    Ok(all)
}

async fn classes_of(tenant: &Api, driver: &str) -> Result<Vec<ToDelete>, ApiError> {
    let keep = |class: &Object| {
        let is_drivers = class.text("/provisioner") == Some(driver);
        is_drivers.then(|| ToDelete::of(&kinds::STORAGE_CLASS, class))
    };
    tenant.list(&kinds::STORAGE_CLASS.all_in(""), "", keep).await
}

/// By UID, since a claim that was recreated under the same name has another volume.
async fn claims_to_release(tenant: &Api, volumes: &[Volume]) -> Result<Vec<ToDelete>, ApiError> {
    let mut uids = BTreeSet::new();
    for volume in volumes {
        if !volume.is_retained {
            uids.extend(&volume.claim_uid);
        }
    }
    let keep = |claim: &Object| {
        let is_bound = uids.contains(claim.metadata.uid.as_ref()?);
        is_bound.then(|| ToDelete::of(&kinds::CLAIM, claim))
    };
    tenant.list(&kinds::CLAIM.all_in(""), "", keep).await
}

async fn pods_mounting(tenant: &Api, claims: &[ToDelete]) -> Result<Vec<ToDelete>, ApiError> {
    let mut by_namespace: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for claim in claims {
        let Target { namespace, name, .. } = &claim.target;
        by_namespace.entry(namespace).or_default().insert(name);
    }

    let mut pods = Vec::new();
    for (namespace, names) in by_namespace {
        let keep = |pod: &Object| {
            let mounts_one = claims_of(pod).iter().any(|name| names.contains(name));
            mounts_one.then(|| ToDelete::of(&kinds::POD, pod))
        };
        pods.extend(tenant.list(&kinds::POD.all_in(namespace), "", keep).await?);
    }
    Ok(pods)
}

/// The names of all the claims that a Pod mounts.
fn claims_of(pod: &Object) -> Vec<String> {
    let mut names = Vec::new();
    for volume in pod.items("/spec/volumes") {
        if let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() {
            names.push(name.to_owned());
        } else if let (Some(_), Some(name)) = (volume.get("ephemeral"), volume["name"].as_str()) {
            names.push(format!("{}-{name}", pod.name_any()));
        }
    }
    names
}

impl Volume {
    fn of(volume: &Object) -> Self {
        let claim_namespace = volume.text("/spec/claimRef/namespace").unwrap_or_default();
        let claim_name = volume.text("/spec/claimRef/name");
        let is_deleted_with_claim = volume.text("/spec/persistentVolumeReclaimPolicy") == Some("Delete");
        Self {
            name: volume.name_any(),
            handle: volume.text("/spec/csi/volumeHandle").unwrap_or_default().to_owned(),
            claim: claim_name.map(|name| format!("{claim_namespace}/{name}")),
            claim_uid: volume.text("/spec/claimRef/uid").map(str::to_owned),
            is_retained: !is_deleted_with_claim || volume.annotation(LIFECYCLE_ANNOTATION) == Some("keep"),
        }
    }
}

impl ToDelete {
    fn of(kind: &'static kinds::Kind, object: &Object) -> Self {
        Self {
            target: kind.named(&object.namespace().unwrap_or_default(), &object.name_any()),
            uid: object.uid().unwrap_or_default(),
            is_terminating: object.is_terminating(),
        }
    }
}

impl fmt::Display for Volume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let claim = self.claim.as_deref().unwrap_or("none");
        write!(f, "{} (handle {}, claim {claim})", self.name, self.handle)
    }
}
