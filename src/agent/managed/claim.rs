//! Notes on a deployment which agent serves it.
//!
//! A second agent that selects it too then leaves it alone, and `status` finds the first one's own pool file.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use talos_config::text::syntax;

use crate::kube::{Api, ApiError, Edit, Expect, Objects};
use crate::pool::Source;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

const CLAIM_ANNOTATION: &str = "talos-reconcile/agent";

/// Marks a Secret as an agent's own pool file.
///
/// Anybody in a pool's namespace can write a claim, so no other Secret is ever read for one.
pub const FLEET_LABEL: &str = "talos-reconcile/fleet";

/// The agent's own pool file, which is the first layer of every pool's settings.
#[derive(Clone)]
pub enum OwnFile {
    /// From the command line. Empty if there is none.
    Given(Vec<Source>),
    /// In this Secret or ConfigMap.
    Stored(Target),
}

impl OwnFile {
    /// The object that holds it, if one does.
    pub fn holder(&self) -> Option<&Target> {
        match self {
            Self::Given(_) => None,
            Self::Stored(holder) => Some(holder),
        }
    }

    /// That of the agent which has claimed `deployment`. Fails if that has one which cannot be read from here.
    pub async fn of_claimant(api: &Api, deployment: &Object, objects: &mut Objects) -> Result<Self, Failure> {
        let Some(claim) = Claim::on(deployment).filter(|claim| claim.has_file) else {
            return Ok(Self::Given(Vec::new()));
        };
        let stored = claim.stored_file(api, objects).await?;
        stored.map(Self::Stored).ok_or_else(|| {
            let problem = format!("{claim} serves this pool, with a pool file that is not to be found in the cluster");
            Reason::BadUsage.because(problem, "pass that file with -f")
        })
    }
}

/// Tells one agent from another. Two replicas of one agent have the same.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Claim {
    /// Where it looks. Empty means everywhere.
    pub namespace: String,
    /// As given with `--selector`.
    pub selector: String,
    pub has_file: bool,
    /// The namespace and the name of the Secret with that file, if it has [`FLEET_LABEL`].
    pub secret: Option<(String, String)>,
}

impl Claim {
    fn on(deployment: &Object) -> Option<Self> {
        serde_json::from_str(deployment.annotation(CLAIM_ANNOTATION)?).ok()
    }

    /// Writes this claim on the deployment, if it lacks it. Fails while another agent's still holds.
    pub async fn stake(&self, api: &Api, target: &Target, objects: &mut Objects) -> Result<(), Failure> {
        let deployment = objects.required(target, "create it")?.clone();
        match Self::on(&deployment) {
            Some(claim) if claim == *self => return Ok(()),
            Some(claim) if !claim.is_same_agent_as(self) && claim.holds(api, target, objects).await? => {
                return Err(Reason::ForeignTemplate.because(
                    format!("{claim} selects {target} too, and had it first"),
                    format!(
                        "narrow one --selector, or if that agent is gone, remove the annotation {CLAIM_ANNOTATION}"
                    ),
                ));
            }
            _ => {}
        }
        if super::is_paused(target, objects) {
            return Ok(());
        }

        let patch = json!({"metadata": {"annotations": {CLAIM_ANNOTATION: json!(self).to_string()}}});
        match api
            .patch(target, &Edit::Merge(patch), Expect::AnyStatus(&deployment))
            .await
        {
            Ok(claimed) => objects.set(target, Some(claimed)),
            Err(ApiError::Conflict(_)) => {
                return Err(Failure::read_again(Duration::ZERO, "the deployment had just changed"));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// A release of the chart keeps its Secret when its selector changes.
    fn is_same_agent_as(&self, other: &Self) -> bool {
        let has_same_scope = self.namespace == other.namespace && self.selector == other.selector;
        self.secret == other.secret && (self.secret.is_some() || has_same_scope)
    }

    /// Whether that agent still selects the deployment, and is not known to be uninstalled.
    async fn holds(&self, api: &Api, target: &Target, objects: &mut Objects) -> Result<bool, Failure> {
        if self.secret.is_some() && self.stored_file(api, objects).await?.is_none() {
            return Ok(false);
        }
        let is_in_scope = self.namespace.is_empty() || self.namespace == target.namespace;
        Ok(is_in_scope && api.matches(target, &self.selector).await?)
    }

    async fn stored_file(&self, api: &Api, objects: &mut Objects) -> Result<Option<Target>, Failure> {
        let Some((namespace, name)) = &self.secret else {
            return Ok(None);
        };
        if syntax::label(namespace).is_err() || syntax::object_name(name).is_err() {
            return Ok(None);
        }
        let target = kinds::SECRET.named(namespace, name);
        objects.read(api, [target.clone()]).await;
        let is_marked = objects
            .optional(&target)?
            .is_some_and(|secret| secret.label(FLEET_LABEL).is_some());
        Ok(is_marked.then_some(target))
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.secret {
            Some((namespace, name)) => write!(f, "the agent {namespace}/{name}"),
            None => write!(f, "an agent with the selector {:?}", self.selector),
        }
    }
}
