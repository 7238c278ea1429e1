//! Finds what stands between a driver's volumes and their deletion.

use std::collections::BTreeSet;
use std::fmt;

use kube::ResourceExt;
use serde::Serialize;

use crate::api::{Api, ApiError, Fields, Object, Target, kinds};

/// One `PersistentVolume`, with all that an operator needs to find its disk later.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Volume {
    name: String,
    handle: String,
    /// As `namespace/name`.
    claim: Option<String>,
    #[serde(skip)]
    claim_uid: Option<String>,
    /// Its reclaim policy keeps the disk, so it is left alone.
    #[serde(skip)]
    pub is_retained: bool,
}

/// An object to delete.
pub struct Doomed {
    pub target: Target,
    pub uid: String,
    is_terminating: bool,
}

/// The driver's volumes. Fails rather than take a list that failed for an empty one.
pub async fn volumes(tenant: &Api, driver: &str) -> Result<Vec<Volume>, ApiError> {
    let of_driver = |volume: &Object| {
        let claim = volume.at("/spec/claimRef");
        let namespace_and_name = claim["namespace"].as_str().zip(claim["name"].as_str());
        (volume.text("/spec/csi/driver") == Some(driver)).then(|| Volume {
            name: volume.name_any(),
            handle: volume.text("/spec/csi/volumeHandle").unwrap_or_default().to_owned(),
            claim: namespace_and_name.map(|(namespace, name)| format!("{namespace}/{name}")),
            claim_uid: volume.text("/spec/claimRef/uid").map(str::to_owned),
            is_retained: volume.text("/spec/persistentVolumeReclaimPolicy") != Some("Delete"),
        })
    };
    tenant.list(&kinds::VOLUME.all_in(""), "", of_driver).await
}

/// What has yet to be deleted, in the order in which it must be.
///
/// Classes go first, so that a `StatefulSet` cannot have a new disk made. Claims go before Pods, so that
/// a recreated Pod cannot take its claim back.
pub async fn doomed(tenant: &Api, driver: &str, volumes: &[Volume]) -> Result<Vec<Doomed>, ApiError> {
    let class_if_drivers =
        |class: &Object| (class.text("/provisioner") == Some(driver)).then(|| Doomed::of(&kinds::STORAGE_CLASS, class));
    let classes = tenant
        .list(&kinds::STORAGE_CLASS.all_in(""), "", class_if_drivers)
        .await?;

    // By UID, since a claim that was recreated under the same name has another volume.
    let to_release = volumes.iter().filter(|volume| !volume.is_retained);
    let claim_uids: BTreeSet<&String> = to_release.filter_map(|volume| volume.claim_uid.as_ref()).collect();
    let claim_if_bound = |claim: &Object| {
        let is_bound = claim_uids.contains(claim.metadata.uid.as_ref()?);
        is_bound.then(|| Doomed::of(&kinds::CLAIM, claim))
    };
    let claims = tenant.list(&kinds::CLAIM.all_in(""), "", claim_if_bound).await?;

    let mut pods = Vec::new();
    let namespaces: BTreeSet<&str> = claims.iter().map(|claim| claim.target.namespace.as_str()).collect();
    for namespace in namespaces {
        let is_doomed = |name: &String| {
            claims
                .iter()
                .any(|claim| claim.target == kinds::CLAIM.named(namespace, name))
        };
        let pod_if_mounting = |pod: &Object| {
            claims_of(pod)
                .iter()
                .any(is_doomed)
                .then(|| Doomed::of(&kinds::POD, pod))
        };
        pods.extend(tenant.list(&kinds::POD.all_in(namespace), "", pod_if_mounting).await?);
    }

    let all = classes.into_iter().chain(claims).chain(pods);
    Ok(all.filter(|doomed| !doomed.is_terminating).collect())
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

impl Doomed {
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
