//! What a render takes over from the template that it follows, so that a change of chart or agent replaces nothing.

use serde_json::Value;

use crate::config::inputs::Inherited;
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::pool::file::{PoolFile, RegistryForm};
use crate::config::registries;
use crate::config::render::NO_MODULES_ANNOTATION;
use crate::config::render::POOL_LABEL;
use crate::support::object::{Fields, Object};
use crate::support::yaml;

/// For a pool whose `template` may be missing.
pub fn from_template(file: &PoolFile, template: Option<&Object>) -> Inherited {
    Inherited {
        registries: registry_form(file, template),
        skips_default_modules: file.has_default_modules() && has_done_without_modules(file, template),
    }
}

/// The form that the template has. The pool's key counts only where that has no registries.
fn registry_form(file: &PoolFile, template: Option<&Object>) -> RegistryForm {
    let wants_documents = file.talos.registry_form == RegistryForm::Documents;
    // Most pools are spared the parsing.
    let may_use_documents = wants_documents || config_text(template).contains("---");
    if !may_use_documents || !file.can_have_registry_documents() {
        return RegistryForm::Inline;
    }

    let documents = documents_of(template);
    let has_documents = documents.iter().any(registries::is_document);
    let has_inline = !machine_in(&documents)["registries"].is_null();
    if has_documents || (wants_documents && !has_inline) {
        RegistryForm::Documents
    } else {
        RegistryForm::Inline
    }
}

fn has_done_without_modules(file: &PoolFile, template: Option<&Object>) -> bool {
    let documents = documents_of(template);
    let machine = machine_in(&documents);
    if !machine["kernel"].is_null() {
        return false;
    }
    // Most revisions of the parent chart load none, so there only a template that has some shows otherwise.
    if file.has_gpus_of_node_group {
        return true;
    }
    let Some(template) = template else {
        return false;
    };
    let is_somebody_elses = template.label(POOL_LABEL).is_none();
    let was_somebody_elses = template.annotation(NO_MODULES_ANNOTATION).is_some();
    (is_somebody_elses || was_somebody_elses) && machine["nodeLabels"]["gpu"] == "on"
}

/// Empty for a missing template.
fn config_text(template: Option<&Object>) -> &str {
    let text = template.and_then(|template| template.at(TEMPLATE_SPEC)["data"].as_str());
    text.unwrap_or_default()
}

fn documents_of(template: Option<&Object>) -> Vec<Value> {
    yaml::parse_documents(config_text(template)).unwrap_or_default()
}

fn machine_in(documents: &[Value]) -> &Value {
    documents.first().map_or(&Value::Null, |main| &main["machine"])
}
