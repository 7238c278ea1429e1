//! What a render takes over from the template that it follows, so that a change of chart or agent replaces nothing.

use std::cell::LazyCell;

use serde_json::Value;

use crate::api::{Fields, Object};
use crate::parsed_spec::TEMPLATE_SPEC;
use crate::pool::file::{PoolFile, RegistryForm};
use crate::render::POOL_LABEL;
use crate::{registries, yaml};

/// Keeps [`Form::skips_default_modules`] once the template is ours.
pub const NO_MODULES_ANNOTATION: &str = "talos-reconcile/no-default-modules";

/// The choices in which the live template wins over a default.
#[derive(Clone, Copy, Default)]
pub struct Form {
    pub registries: RegistryForm,
    /// The template is a GPU pool's, from a chart that loaded no modules. Its image may not even have them.
    pub skips_default_modules: bool,
}

impl Form {
    /// For a pool whose `template` may be missing.
    pub fn of(file: &PoolFile, template: Option<&Object>) -> Self {
        let data = template.and_then(|template| template.at(TEMPLATE_SPEC)["data"].as_str());
        let data = data.unwrap_or_default();
        // Most pools never need to parse it.
        let documents = LazyCell::new(|| yaml::parse_documents(data).unwrap_or_default());
        let machine = || documents.first().map_or(&Value::Null, |main| &main["machine"]);

        let has_documents = data.contains("---") && documents.iter().any(registries::is_document);
        let wants_documents = file.talos.registry_form == RegistryForm::Documents;
        let uses_documents = has_documents || (wants_documents && machine()["registries"].is_null());

        let is_taken_over = template.is_some_and(|template| {
            template.label(POOL_LABEL).is_none() || template.annotation(NO_MODULES_ANNOTATION).is_some()
        });
        // Most revisions of the parent chart load none, so there only a template that has some shows otherwise.
        let may_skip = || file.is_from_parent || (is_taken_over && machine()["nodeLabels"]["gpu"] == "on");
        Self {
            registries: if uses_documents && file.can_have_registry_documents() {
                RegistryForm::Documents
            } else {
                RegistryForm::Inline
            },
            skips_default_modules: file.has_default_modules() && may_skip() && machine()["kernel"].is_null(),
        }
    }
}
