//! What is taken from a cluster's objects, and which of them are refused.

mod credentials;
mod deployment;
mod from_files;
mod network;

use serde_json::{Value, json};

use super::ObjectFiles;
use crate::fixtures::*;
use crate::support::failure::Reason;

/// An object of the pool's namespace, with these further `fields`.
fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": name, "namespace": "tenant-demo"});
    fields
}

/// What comes of `values`, once `objects` have replaced their namesakes among the fixtures.
fn outcome_with(objects: &[Value], values: &str) -> Outcome {
    let file = scratch(json!(objects).to_string());
    let mut paths = cluster_files();
    paths.push(file.path().to_owned());
    outcome_in(&ObjectFiles::read(&paths).unwrap(), values)
}

#[track_caller]
fn assert_unusable(objects: &[Value], values: &str, words: &str) {
    outcome_with(objects, values).failed(Reason::UnusableInput).says(words);
}
