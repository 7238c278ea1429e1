//! Objects from the output of `kubectl get`, for a render without a cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use talos_config::yaml;

use super::{Objects, cluster};
use crate::pool::Pool;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Kind, Target};
use crate::support::object::{Fields, Object};
use crate::support::text_file;

/// Every object in the files given with `--objects`.
pub struct ObjectFiles {
    /// In the order of the files.
    objects: Vec<Object>,
}

impl ObjectFiles {
    /// Reads files of YAML or JSON, each with single objects or lists of them.
    ///
    /// Fails at the first file that cannot be read, or that holds anything else.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut files = Self { objects: Vec::new() };
        for path in paths {
            if let Err(why) = files.add_file(path) {
                let problem = format!("{}: {why}", path.display());
                return Err(Reason::BadUsage.because(problem, "give --objects the output of `kubectl get -o yaml`"));
            }
        }
        Ok(files)
    }

    /// The namespace of the control plane with this name, if there is just one.
    pub fn namespace_of(&self, control_plane: &str) -> Option<String> {
        let mut namespaces = BTreeSet::new();
        for object in self.named(&kinds::CONTROL_PLANE, control_plane) {
            if let Some(namespace) = &object.metadata.namespace {
                namespaces.insert(namespace.clone());
            }
        }
        if namespaces.len() > 1 {
            return None;
        }
        namespaces.pop_first()
    }

    /// The API version of the first usable template in the files, else the one that every CABPT serves.
    pub fn template_version(&self) -> &str {
        for template in self.of_kind(&kinds::TEMPLATE) {
            let version = template.api_version().rsplit('/').next().unwrap_or_default();
            if kinds::TEMPLATE.is_usable_at(version) {
                return version;
            }
        }
        kinds::COMMON_TEMPLATE_VERSION
    }

    /// What reading the pool's objects from a cluster would give.
    pub fn objects_of(&self, pool: &Pool) -> Objects {
        let mut objects = Objects::default();
        for target in pool.targets() {
            objects.set(target, self.find(target));
        }
        if let Some(owner) = cluster::other_owner(&pool.names.cluster, &objects) {
            objects.set(&owner, self.find(&owner));
        }
        objects
    }

    /// A later file wins over an earlier one, as with `-f`.
    fn find(&self, target: &Target) -> Option<Object> {
        let namesakes = self.named(target.kind, &target.name);
        namesakes
            .filter(|object| may_be_in(object, &target.namespace))
            .last()
            .cloned()
    }

    fn of_kind(&self, kind: &Kind) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(move |object| is_kind(object, kind))
    }

    fn named(&self, kind: &Kind, name: &str) -> impl Iterator<Item = &Object> {
        self.of_kind(kind)
            .filter(move |object| object.metadata.name.as_deref() == Some(name))
    }

    fn add_file(&mut self, path: &Path) -> Result<(), String> {
        let text = text_file::read(path, yaml::OBJECTS_FILE.bytes)?;
        let documents = parse_json_or_yaml(&yaml::without_byte_order_marks(&text))?;
        self.add_all(documents)
    }

    fn add_all(&mut self, documents: Vec<Value>) -> Result<(), String> {
        for document in documents {
            match unwrap_list(document) {
                Value::Array(items) => self.add_all(items)?,
                single => self.add_object(single)?,
            }
        }
        Ok(())
    }

    fn add_object(&mut self, document: Value) -> Result<(), String> {
        match serde_json::from_value::<Object>(document) {
            Ok(object) if object.types.is_some() && object.metadata.name.is_some() => {
                self.objects.push(object);
                Ok(())
            }
            // serde's own message could quote a Secret's data.
            _ => {
                let position = self.objects.len() + 1;
                Err(format!(
                    "entry {position} is not an object with apiVersion, kind and valid metadata"
                ))
            }
        }
    }
}

/// Appending the output of several `kubectl get -o json` is JSON, but not YAML.
fn parse_json_or_yaml(text: &str) -> Result<Vec<Value>, String> {
    let as_json: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    if let Ok(documents) = as_json {
        return Ok(documents);
    }
    yaml::parse_documents(text).map_err(|why| format!("cannot be read as YAML: {why}"))
}

/// The items of a `List`, `SecretList` and so on. Any other document stays as it is.
fn unwrap_list(mut document: Value) -> Value {
    let kind = document["kind"].as_str().unwrap_or_default();
    if kind.ends_with("List") && document["items"].is_array() {
        return document["items"].take();
    }
    document
}

fn is_kind(object: &Object, kind: &Kind) -> bool {
    let Some(types) = &object.types else {
        return false;
    };
    let group = types.api_version.split_once('/').map_or("", |(group, _)| group);
    group == kind.group && types.kind == kind.name
}

/// An object that names no namespace stands for one in any.
fn may_be_in(object: &Object, namespace: &str) -> bool {
    match &object.metadata.namespace {
        Some(own) => own == namespace,
        None => true,
    }
}
