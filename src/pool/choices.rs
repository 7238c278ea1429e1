//! The keys of the pool file that choose one of a few words. Doc comments become the descriptions that editors show.

use schemars::JsonSchema;
use serde::Deserialize;

/// What the workers run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Substrate {
    /// Virtual machines inside the management cluster.
    Kubevirt,
    /// Virtual machines on Proxmox VE, outside the management cluster's network.
    Proxmox,
    /// Any other machines outside the management cluster's network.
    Other,
}

/// Whether a change of config rolls the pool's Machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Rollout {
    /// Only new Machines get a changed config.
    Never,
    /// As never, except to finish a Kubernetes upgrade that the deployment began on the old template.
    #[default]
    OnUpgrade,
    /// A changed config replaces the pool's Machines.
    OnChange,
}

/// Whether the agent adds its entries to the control plane's list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CertSans {
    /// Only a name that workers dial and that Kamaji does not cover.
    #[default]
    Auto,
    /// Also the apiserver's two names and its address, whoever else writes the list.
    Always,
    /// The list is never written.
    Never,
}

/// How a config spells its registries. Both mean the same to a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RegistryForm {
    /// Under `machine.registries`.
    #[default]
    Inline,
    /// As documents of their own, which need Talos 1.12.
    Documents,
}
