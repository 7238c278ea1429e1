//! The writes that a run can make. They are worded only when printed.

use std::fmt;

use serde::Serialize;

use crate::agent::plan::cert_sans::ListEdit;
use crate::support::kinds::Target;

/// One write that was made, or in a dry run rehearsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// To the pool's template.
    Template {
        target: Target,
        how: TemplateChange,
        /// Whether running workers now have another config than the template.
        changes_config: bool,
    },
    /// To the control plane's certSANs.
    CertSans { control_plane: Target, edit: ListEdit },
    /// This control plane was told to restart its Pods, and trustd with them.
    RestartTrustd(Target),
    /// The deployment was told that its missing template now exists.
    Wake(Target),
    /// The deployment was told to replace every Machine.
    Roll(Target),
    /// The deployment now records which config its Machines have.
    RecordConfig(Target),
    /// A superseded template was deleted.
    Prune(Target),
    /// `bootstrap.pki` made a Secret that was missing.
    CreateSecret(Target),
    /// `bootstrap.pki` issued a certificate anew.
    RenewSecret(Target),
    /// `bootstrap.pki` made the Cluster an owner of a Secret that the agent had made.
    OwnSecret(Target),
    /// `bootstrap.tenant` wrote an object in the tenant cluster.
    ApplyInTenant(Target),
}

/// What became of the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateChange {
    /// It was missing.
    Create,
    /// Only in a dry run, which cannot wait for the finalizers that a real run would.
    CreateAfterFinalizers,
    /// It got our metadata, and kept its spec.
    Adopt,
    /// Its spec was edited, which only a cluster without CABPT's webhook allows.
    Edit,
    /// It was deleted and created anew.
    Replace,
}

/// A run in one word. Of several changes, the one that is latest in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Only in a dry run of many pools, for one that has no pool file.
    Skipped,
    Unchanged,
    Configured,
    Created,
    Replaced,
    Failed,
}

impl Action {
    /// As in the JSON report.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Change {
    /// What a run that made only this change would be called.
    pub fn action(&self) -> Action {
        let Self::Template { how, .. } = self else {
            return Action::Configured;
        };
        match how {
            TemplateChange::Create | TemplateChange::CreateAfterFinalizers => Action::Created,
            TemplateChange::Adopt | TemplateChange::Edit => Action::Configured,
            TemplateChange::Replace => Action::Replaced,
        }
    }
}

/// As an instruction, so that the same words serve after "done:" and after "would".
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template { target, how, .. } => match how {
                TemplateChange::Create => write!(f, "create {target}"),
                TemplateChange::CreateAfterFinalizers => write!(f, "await the finalizers of, then create, {target}"),
                TemplateChange::Adopt => write!(f, "set the metadata of {target}"),
                TemplateChange::Edit => write!(f, "change in place {target}"),
                TemplateChange::Replace => write!(f, "replace {target}"),
            },
            Self::CertSans { edit, .. } => write!(f, "add {} in the certSANs", edit.added.join(", ")),
            Self::RestartTrustd(target) => write!(f, "restart trustd, with the Pods of {target}"),
            Self::OwnSecret(target) => write!(f, "make the Cluster an owner of {target}"),
            Self::Wake(target) => write!(f, "wake {target}"),
            Self::Roll(target) => write!(f, "roll {target}"),
            Self::RecordConfig(target) => write!(f, "record the current config, without a rollout, on {target}"),
            Self::Prune(target) => write!(f, "prune {target}"),
            Self::CreateSecret(target) => write!(f, "create {target}"),
            Self::RenewSecret(target) => write!(f, "renew {target}"),
            Self::ApplyInTenant(target) => write!(f, "apply {target} in the tenant cluster"),
        }
    }
}
