//! What a render takes over from the template that it follows, so that a change of chart or agent replaces nothing.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use talos_config::{registries, yaml};

use crate::pool::SubstrateDefaults;
use crate::pool::file::{Kubelet, PoolFile, RegistryForm, Substrate};
use crate::pool::inputs::{Authority, Inherited};
use crate::pool::parsed_spec::TEMPLATE_SPEC;
use crate::pool::render::{NO_MODULES_ANNOTATION, POOL_LABEL};
use crate::support::certificate::{self, Certificate};
use crate::support::object::{Fields, Object};

/// For a pool whose `template` may be missing.
pub fn from_template(
    file: &PoolFile,
    substrate: Substrate,
    talos_ca: &Authority,
    template: Option<&Object>,
) -> Inherited {
    Inherited {
        reordered_talos_ca: reordered_talos_ca(talos_ca, template),
        registries: registry_form(file, template),
        defaults: substrate_defaults(file, substrate, template),
        skips_default_modules: file.has_default_modules() && has_done_without_modules(file, template),
    }
}

fn reordered_talos_ca(talos_ca: &Authority, template: Option<&Object>) -> Option<String> {
    // Most pools are spared the parsing.
    if talos_ca.certificates.len() == 1 {
        return None;
    }
    let documents = documents_of(template);
    let encoded = machine_in(&documents)["ca"]["crt"].as_str()?;
    let stored = certificate::parse_bundle(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let as_set = |bundle: &[Certificate]| -> BTreeSet<Vec<u8>> { bundle.iter().map(|each| each.der.clone()).collect() };
    let is_reordered = stored != talos_ca.certificates && as_set(&stored) == as_set(&talos_ca.certificates);
    is_reordered.then(|| encoded.to_owned())
}

/// A file that gives the address and the nameservers made a working template even when it was taken for KubeVirt's.
fn substrate_defaults(file: &PoolFile, substrate: Substrate, template: Option<&Object>) -> SubstrateDefaults {
    let mut defaults = substrate.defaults();
    let gives_the_way = file.network.apiserver_address.is_some() && !file.network.nameservers.is_empty();
    if !gives_the_way || file.substrate.is_some() || template.is_none() {
        return defaults;
    }

    let documents = documents_of(template);
    let machine = machine_in(&documents);
    let kubelet = &machine["kubelet"];
    let smallest = Kubelet::default().reservations(None);
    defaults.search_domains |= machine["network"]["searchDomains"] == json!(file.default_search_domains());
    defaults.reservations |= kubelet["extraConfig"]["kubeReserved"]["cpu"] == smallest.kube_cpu.text;
    defaults.cloud_provider &= !kubelet["extraArgs"]["cloud-provider"].is_null();
    defaults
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
