//! What a finding can be about, and what can be known of a step on the way to a Node.

use serde::{Serialize, Serializer};

/// In the order in which `check` reports them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    #[default]
    Pool,
    Permissions,
    Crds,
    Webhook,
    Paused,
    Inputs,
    Job,
    Subnets,
    Service,
    Apiserver,
    Trustd,
    CertSans,
    Template,
    Deployment,
    Infrastructure,
    Tenant,
    Probe,
    Machines,
    Flux,
}

impl Topic {
    /// As in the output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pool => "pool",
            Self::Permissions => "permissions",
            Self::Crds => "crds",
            Self::Webhook => "webhook",
            Self::Paused => "paused",
            Self::Inputs => "inputs",
            Self::Job => "job",
            Self::Subnets => "subnets",
            Self::Service => "service",
            Self::Apiserver => "apiserver",
            Self::Trustd => "trustd",
            Self::CertSans => "certSANs",
            Self::Template => "template",
            Self::Deployment => "deployment",
            Self::Infrastructure => "infrastructure",
            Self::Tenant => "tenant",
            Self::Probe => "probe",
            Self::Machines => "machines",
            Self::Flux => "flux",
        }
    }
}

impl Serialize for Topic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What is known of one step, or of the whole way. Of several, the greatest stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Holds,
    #[default]
    Unknown,
    Broken,
}

impl State {
    /// Yes, no, or no answer.
    pub fn can_scale(self) -> Option<bool> {
        match self {
            Self::Holds => Some(true),
            Self::Unknown => None,
            Self::Broken => Some(false),
        }
    }
}
