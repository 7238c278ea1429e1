//! The keys of the pool file that choose one of a few words. Doc comments become the descriptions that editors show.

use schemars::JsonSchema;
use serde::Deserialize;

/// What the workers run on.
// Without `PartialEq`, so that what depends on it goes into the one match in `substrate.rs`.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Substrate {
    /// Virtual machines inside the management cluster.
    #[default]
    Kubevirt,
    /// Virtual machines on Proxmox VE, outside the management cluster's network.
    Proxmox,
}

/// Whether a change of config rolls the pool's Machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Rollout {
    /// Only new Machines get a changed config.
    #[default]
    Never,
    /// A changed config replaces the pool's Machines.
    OnChange,
}

/// Whether the agent adds its entries to the control plane's list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CertSans {
    /// Unless another manager holds the list by server-side apply, or keeps resetting it.
    #[default]
    Auto,
    /// Whoever else writes the list.
    Always,
    /// The control plane is never written.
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
