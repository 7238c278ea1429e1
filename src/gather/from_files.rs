//! Objects from the output of `kubectl get`, for a render without a cluster.

use std::path::PathBuf;

use serde_json::Value;

use super::Objects;
use crate::api::{Fields, Kind, Object, Target, kinds};
use crate::failure::{Failure, Reason};
use crate::yaml;

pub struct ObjectFiles(Vec<Object>);

impl ObjectFiles {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut objects = Vec::new();
        for path in paths {
            let parse = |text: String| {
                // Appending the output of several `kubectl get -o json` is JSON, but not YAML.
                let json: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
                json.or_else(|_| yaml::parse_documents(&text))
                    .map_err(|why| format!("cannot be read as YAML: {why}"))
            };
            let documents = yaml::read_text(path, yaml::OBJECTS_FILE).and_then(parse);
            let added = documents.and_then(|documents| {
                documents
                    .into_iter()
                    .try_for_each(|document| add(document, &mut objects))
            });
            let fix = "give --objects the output of `kubectl get -o yaml`";
            added.map_err(|why| Reason::BadUsage.because(format!("{}: {why}", path.display()), fix))?;
        }
        Ok(Self(objects))
    }

    /// The namespace of the control plane with this name, if there is just one.
    pub fn namespace_of(&self, control_plane: &str) -> Option<String> {
        let mut namespaces = self
            .named(&kinds::CONTROL_PLANE, control_plane)
            .filter_map(|object| object.metadata.namespace.clone());
        namespaces
            .next()
            .filter(|first| namespaces.all(|other| other == *first))
    }

    /// The template's version, if the files hold any template.
    pub fn template_version(&self) -> &str {
        let templates = self.0.iter().filter(|object| is_kind(object, &kinds::TEMPLATE));
        let mut versions = templates.filter_map(|object| object.api_version().rsplit('/').next());
        versions
            .find(|version| kinds::TEMPLATE.is_usable_at(version))
            .unwrap_or(kinds::TEMPLATE.versions[0])
    }

    /// A later file wins over an earlier one, as with `-f`.
    pub fn select(&self, targets: &[&Target]) -> Objects {
        let mut objects = Objects::default();
        for target in targets {
            let in_namespace = |object: &&Object| {
                object
                    .metadata
                    .namespace
                    .as_ref()
                    .is_none_or(|own| *own == target.namespace)
            };
            objects.set(
                target,
                self.named(target.kind, &target.name)
                    .filter(in_namespace)
                    .last()
                    .cloned(),
            );
        }
        objects
    }

    fn named(&self, kind: &Kind, name: &str) -> impl Iterator<Item = &Object> {
        self.0
            .iter()
            .filter(move |object| is_kind(object, kind) && object.metadata.name.as_deref() == Some(name))
    }
}

fn is_kind(object: &Object, kind: &Kind) -> bool {
    let group = object.api_version().split_once('/').map_or("", |(group, _)| group);
    group == kind.group && object.types.as_ref().is_some_and(|types| types.kind == kind.name)
}

fn add(mut document: Value, objects: &mut Vec<Object>) -> Result<(), String> {
    let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) && document["items"].is_array();
    if is_list {
        document = document["items"].take();
    }
    if let Value::Array(items) = document {
        return items.into_iter().try_for_each(|item| add(item, objects));
    }
    // serde's own message could quote a Secret's data.
    let object = serde_json::from_value(document)
        .ok()
        .filter(|object: &Object| object.types.is_some() && object.metadata.name.is_some());
    objects.push(object.ok_or_else(|| {
        format!(
            "entry {} is not an object with apiVersion, kind and valid metadata",
            objects.len() + 1
        )
    })?);
    Ok(())
}
