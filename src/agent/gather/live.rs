//! The objects that the agent writes, as they now are.

use serde_json::Value;
use talos_config::credentials;

use super::Objects;
use crate::kube::ApiError;
use crate::pool::Names;
use crate::pool::inputs::Inputs;
use crate::pool::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// What a plan compares the desired state with.
pub struct Live<'a> {
    /// `None` if it is missing.
    pub template: Option<&'a LiveTemplate<'a>>,
    pub control_plane: &'a Object,
    /// A failed read is kept, because only some plans need this object.
    pub deployment: Result<Option<&'a Object>, ApiError>,
}

/// A stored template, and what it means.
pub struct LiveTemplate<'a> {
    pub object: &'a Object,
    pub spec: ParsedSpec,
}

impl<'a> LiveTemplate<'a> {
    /// `None` if it is missing. Fails if it could not be read.
    pub fn of(names: &Names, objects: &'a Objects) -> Result<Option<Self>, ApiError> {
        let parse = |object: &'a Object| Self {
            object,
            spec: read_stored_spec(object.at(TEMPLATE_SPEC)),
        };
        Ok(objects.optional(&names.template)?.map(parse))
    }
}

impl<'a> Live<'a> {
    /// The `template` comes parsed, since `check` has other uses for that.
    pub fn of(names: &Names, objects: &'a Objects, inputs: &'a Inputs, template: Option<&'a LiveTemplate<'a>>) -> Self {
        Self {
            template,
            control_plane: &inputs.control_plane,
            deployment: objects.optional(&names.machine_deployment),
        }
    }

    /// Whether the template exists, and makes other nodes than `spec` would.
    pub fn has_other_config_than(&self, spec: &ParsedSpec) -> bool {
        self.template.as_ref().is_some_and(|template| template.spec != *spec)
    }
}

/// Parses a stored spec, and registers its credentials: it may hold older ones, which a server could quote back.
pub fn read_stored_spec(spec: &Value) -> ParsedSpec {
    let parsed = ParsedSpec::new(spec);
    for field in ["data", "strategicPatches"] {
        secrets::register_all(credentials::in_config(&parsed.as_json()[field]));
    }
    parsed
}
