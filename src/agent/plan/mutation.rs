//! Recognises a template that is our render, as a mutating webhook had it stored.
//!
//! It differs from the render, and yet a replace would only store the same again. So the template
//! notes which render it came from, which even a reader who may rehearse nothing can see.

use serde_json::Value;
use talos_config::text::words::some_of;

use crate::pool::parsed_spec::ParsedSpec;
use crate::support::failure::Problem;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// `<digest of the spec that was sent>:<digest of the spec that was stored>`, and perhaps `:<the first's spelling>`.
pub const ANNOTATION: &str = "talos-reconcile/mutated";
const MOST_PATHS_NAMED: usize = 5;

/// The value of [`ANNOTATION`].
pub fn note(sent: &ParsedSpec, stored: &ParsedSpec) -> String {
    let mut digests = vec![sent.digest(), stored.digest()];
    digests.extend(sent.spelling_digest());
    digests.join(":")
}

/// Whether admission is noted to have made `template`, whose spec is `stored`, of the spec `sent`.
pub fn came_from(template: &Object, stored: &ParsedSpec, sent: &ParsedSpec) -> bool {
    template
        .annotation(ANNOTATION)
        .is_some_and(|noted| noted == note(sent, stored))
}

/// The digest of the render that `template` came from, unless that is simply what it holds.
///
/// A note on another spec than the `stored` one was copied or is left over, and says nothing.
pub fn rendered_digest<'a>(template: &'a Object, stored: &ParsedSpec) -> Option<&'a str> {
    let (sent_digest, stored_digest) = template.annotation(ANNOTATION)?.split_once(':')?;
    stored_digest.starts_with(&stored.digest()).then_some(sent_digest)
}

/// Says what was changed. It names only paths, since a value may be a secret.
pub fn warning(template: &Target, sent: &ParsedSpec, stored: &ParsedSpec) -> Problem {
    let mut paths = Vec::new();
    find_differences("spec", sent.as_json(), stored.as_json(), &mut paths);
    Problem::new(
        format!("admission changes {template} at {}", some_of(&paths, MOST_PATHS_NAMED)),
        format!(
            "make sure that workers can join with that, and if the mutating webhook has changed, remove the \
             annotation {ANNOTATION}"
        ),
    )
}

fn find_differences(path: &str, sent: &Value, stored: &Value, paths: &mut Vec<String>) {
    let (Value::Object(sent_fields), Value::Object(stored_fields)) = (sent, stored) else {
        if sent != stored {
            paths.push(path.to_owned());
        }
        return;
    };
    let added_keys = stored_fields.keys().filter(|key| !sent_fields.contains_key(*key));
    for key in sent_fields.keys().chain(added_keys) {
        find_differences(&format!("{path}.{key}"), &sent[key], &stored[key], paths);
    }
}
