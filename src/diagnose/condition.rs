//! What a controller says of an object, and since when.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// Longer than a virtual machine takes to be made, to boot and to join.
const TOO_LONG: SignedDuration = SignedDuration::from_mins(15);

/// One entry of an object's conditions.
pub struct Condition {
    pub is_true: bool,
    /// It is neither where the controller does not know.
    pub is_false: bool,
    /// Only the older form of Cluster API's conditions says so.
    pub is_error: bool,
    pub since: Option<Timestamp>,
    /// Its message, else its reason. Safe to print.
    pub words: String,
}

impl Condition {
    /// Reads any controller's condition.
    pub fn of(condition: &Value) -> Self {
        let text = |field: &str| condition[field].as_str().filter(|text| !text.is_empty());
        Self {
            is_true: condition["status"] == "True",
            is_false: condition["status"] == "False",
            is_error: condition["severity"] == "Error",
            since: text("lastTransitionTime").and_then(|time| time.parse().ok()),
            words: secrets::decoder_message(text("message").or(text("reason")).unwrap_or_default()),
        }
    }

    /// Those of these types, in that order. Each version of Cluster API has its own names.
    pub fn all(object: &Object, types: &[&str]) -> Vec<Self> {
        let entries = types.iter().flat_map(|name| object.conditions(name));
        entries.map(Self::of).collect()
    }

    /// The first of those.
    pub fn first(object: &Object, types: &[&str]) -> Option<Self> {
        Self::all(object, types).into_iter().next()
    }

    /// What follows the name of its state in a message, as in " for 2h: no datastore".
    pub fn describe(&self, now: Timestamp) -> String {
        describe(self.since, &self.words, now)
    }
}

/// As [`Condition::describe`]. Leaves out what is not known.
pub fn describe(since: Option<Timestamp>, words: &str, now: Timestamp) -> String {
    let mut text = String::new();
    if let Some(since) = since {
        text = format!(" for {}", roughly(now.duration_since(since)));
    }
    if !words.is_empty() {
        text = format!("{text}: {words}");
    }
    text
}

/// Whether more time is unlikely to help.
pub fn is_too_long(since: Timestamp, now: Timestamp) -> bool {
    now.duration_since(since) >= TOO_LONG
}

/// In the largest unit of which there are two or more, as kubectl prints an age.
fn roughly(duration: SignedDuration) -> String {
    let seconds = duration.as_secs().max(0);
    for (unit, length) in [("d", 86_400), ("h", 3_600), ("m", 60)] {
        if seconds >= 2 * length {
            return format!("{}{unit}", seconds / length);
        }
    }
    format!("{seconds}s")
}
