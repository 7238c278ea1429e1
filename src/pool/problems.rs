//! Collects every mistake in a pool file, each with its key and its place.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::failure::Advice;

#[derive(Default)]
pub struct Problems {
    pub errors: Vec<String>,
    pub warnings: Vec<Advice>,
    places: HashMap<String, Rc<str>>,
    malformed: BTreeSet<String>,
}

impl Problems {
    pub fn locate(&mut self, key: &str, place: &Rc<str>) {
        self.places.insert(key.to_owned(), Rc::clone(place));
    }

    pub fn error(&mut self, key: &str, message: impl AsRef<str>) {
        self.errors.push(format!("{}: {}", self.name(key), message.as_ref()));
    }

    /// Reports a value that had to be dropped.
    pub fn malformed(&mut self, key: &str, message: impl AsRef<str>) {
        self.error(key, message);
        self.malformed.insert(key.to_owned());
    }

    /// Whether nothing at or under these keys was dropped, so that a rule across them means something.
    pub fn intact(&self, keys: &[&str]) -> bool {
        let is_under = |key: &str, parent: &str| {
            key.strip_prefix(parent)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        !keys.iter().any(|key| {
            self.malformed
                .iter()
                .any(|dropped| is_under(dropped, key) || is_under(key, dropped))
        })
    }

    pub fn warn(&mut self, key: &str, problem: &str, fix: &str) {
        self.warnings
            .push(Advice::new(format!("{}: {problem}", self.name(key)), fix));
    }

    fn name(&self, key: &str) -> String {
        let parents = key.rmatch_indices(['.', '[']).map(|(end, _)| &key[..end]);
        match std::iter::once(key).chain(parents).find_map(|key| self.places.get(key)) {
            Some(place) => format!("{place}: {key}"),
            None => key.to_owned(),
        }
    }
}
